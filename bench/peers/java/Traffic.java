// The rows that go from a whole message down to its records, or up from them.

package peer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.utils.internals.BufferSupplier;

final class Traffic {
  private record Partition(PartitionProduceData data, Batches.Sample[] samples, ByteBuffer batch) {}

  static Peer.Work readFetchResponse() throws IOException {
    ByteBuffer bytes = Peer.input("fetch-response");
    var accessor = new ByteBufferAccessor(bytes);
    var response = new FetchResponseData();
    BufferSupplier buffers = BufferSupplier.create();
    return () -> {
      bytes.rewind();
      response.read(accessor, (short) 15);
      long sum = 0;
      for (var topic : response.responses()) {
        for (var each : topic.partitions()) {
          sum += each.highWatermark() + each.partitionIndex() + each.errorCode();
          sum += Batches.read((MemoryRecords) each.records(), buffers);
        }
      }
      return sum;
    };
  }

  static Peer.Work buildProduceRequest() throws IOException {
    ByteBuffer given = Peer.input("produce-request").position(Integer.BYTES);
    RequestHeader header = RequestHeader.parse(given);
    var request = new ProduceRequestData(new ByteBufferAccessor(given), header.apiVersion());
    List<Partition> partitions = new ArrayList<>();
    for (var topic : request.topicData()) {
      for (var each : topic.partitionData()) {
        var records = (MemoryRecords) each.records();
        var batch = ByteBuffer.allocate(records.sizeInBytes());
        partitions.add(new Partition(each, Batches.samplesOf(records), batch));
        each.setRecords(null);
      }
    }
    var out = new ByteBufferAccessor(ByteBuffer.allocate(given.capacity()));
    return new Peer.Work() {
      public long run() {
        for (Partition each : partitions)
          each.data().setRecords(Batches.build(each.samples(), Compression.NONE, each.batch()));
        var sizes = new ObjectSerializationCache();
        out.buffer().clear();
        out.writeInt(header.data().size(sizes, header.headerVersion())
            + request.size(sizes, header.apiVersion()));
        header.data().write(out, sizes, header.headerVersion());
        request.write(out, sizes, header.apiVersion());
        return out.buffer().position();
      }

      public long answer(long size) {
        return Peer.crc(out.buffer().array(), (int) size);
      }
    };
  }
}
