// The message rows. The outermost object and the output buffer are reused.

package peer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.ObjectSerializationCache;

final class Messages {
  static Peer.Work named(String name) throws IOException {
    String subject = name.substring(0, name.indexOf('-'));
    ByteBuffer bytes = Peer.input(name.replaceFirst("-(de|en)code", ""));
    boolean encodes = name.contains("-encode");
    return switch (subject) {
      case "metadata" ->
        work(new MetadataResponseData(), (short) 12, bytes, encodes, Messages::sum);
      case "fetch" -> work(new FetchRequestData(), (short) 15, bytes, encodes, Messages::sum);
      default -> work(new ProduceRequestData(), (short) 9, bytes, encodes, Messages::sum);
    };
  }

  private static <M extends Message> Peer.Work work(
      M message, short version, ByteBuffer bytes, boolean encodes, ToLongFunction<M> sum) {
    var accessor = new ByteBufferAccessor(bytes);
    Peer.Work decode = () -> {
      bytes.rewind();
      message.read(accessor, version);
      return sum.applyAsLong(message);
    };
    if (!encodes) return decode;

    message.read(accessor, version);
    var out = new ByteBufferAccessor(ByteBuffer.allocate(bytes.capacity()));
    return new Peer.Work() {
      public long run() {
        var sizes = new ObjectSerializationCache();
        out.buffer().clear().limit(message.size(sizes, version));
        message.write(out, sizes, version);
        return out.buffer().position();
      }

      public long answer(long size) {
        return Peer.crc(out.buffer().array(), (int) size);
      }
    };
  }

  private static long of(String text) { return text == null ? 0 : text.length(); }

  private static long of(Uuid id) {
    return id.getMostSignificantBits() + id.getLeastSignificantBits();
  }

  private static long of(List<Integer> numbers) {
    long sum = 0;
    for (int i = 0; i < numbers.size(); i++) sum += numbers.get(i);
    return sum;
  }

  private static long sum(MetadataResponseData response) {
    long sum = of(response.clusterId()) + response.throttleTimeMs() + response.controllerId();
    for (var broker : response.brokers())
      sum += of(broker.host()) + broker.nodeId() + broker.port() + of(broker.rack());
    for (var topic : response.topics()) {
      sum += of(topic.name()) + topic.errorCode() + of(topic.topicId())
          + (topic.isInternal() ? 1 : 0) + topic.topicAuthorizedOperations();
      for (var each : topic.partitions()) {
        sum += of(each.replicaNodes()) + of(each.isrNodes()) + of(each.offlineReplicas());
        sum +=
            (long) each.errorCode() + each.partitionIndex() + each.leaderId() + each.leaderEpoch();
      }
    }
    return sum;
  }

  private static long sum(FetchRequestData request) {
    long sum = of(request.rackId()) + request.maxWaitMs() + request.minBytes() + request.maxBytes()
        + request.isolationLevel() + request.sessionId() + request.sessionEpoch();
    for (var topic : request.topics()) {
      sum += of(topic.topicId());
      for (var each : topic.partitions()) {
        sum += each.fetchOffset() + each.partition() + each.currentLeaderEpoch()
            + each.lastFetchedEpoch() + each.logStartOffset() + each.partitionMaxBytes();
      }
    }
    for (var topic : request.forgottenTopicsData())
      sum += of(topic.topicId()) + of(topic.partitions());
    return sum;
  }

  private static long sum(ProduceRequestData request) {
    long sum = of(request.transactionalId()) + request.acks() + request.timeoutMs();
    for (var topic : request.topicData()) {
      sum += of(topic.name());
      for (var each : topic.partitionData()) sum += each.index() + each.records().sizeInBytes();
    }
    return sum;
  }
}
