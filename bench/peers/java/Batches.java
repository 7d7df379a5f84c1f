// The batch rows, with the consumer's streaming iterator and reused buffers.

package peer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.BufferSupplier;

final class Batches {
  record Sample(long timestamp, byte[] key, byte[] value, Header[] headers) {}

  static Peer.Work named(String name) throws IOException {
    String[] words = name.split("-");
    ByteBuffer bytes = Peer.input("batch-" + (words.length > 2 ? words[2] : "none"));
    BufferSupplier buffers = BufferSupplier.create();
    if (words[1].equals("read")) return () -> read(MemoryRecords.readableRecords(bytes), buffers);

    MemoryRecords given = MemoryRecords.readableRecords(bytes);
    Sample[] samples = samplesOf(given);
    CompressionType codec = given.firstBatch().compressionType();
    // gzip is at level 1, as on kwire's side.
    Compression compression = codec == CompressionType.GZIP ? Compression.gzip().level(1).build()
                                                            : Compression.of(codec).build();
    ByteBuffer out = ByteBuffer.allocate(bytes.capacity() + samples.length * 256);
    return new Peer.Work() {
      private MemoryRecords built;

      public long run() {
        built = build(samples, compression, out);
        return built.sizeInBytes();
      }

      public long answer(long size) {
        if (!contents(built).equals(contents(given)))
          throw new IllegalStateException("built another batch than it was given");
        return read(built, buffers);
      }
    };
  }

  static Sample[] samplesOf(MemoryRecords records) {
    List<Sample> samples = new ArrayList<>();
    for (var record : records.records()) {
      Header[] headers = record.headers().clone();
      for (int i = 0; i < headers.length; i++)
        headers[i] = new RecordHeader(headers[i].key(), headers[i].value());
      samples.add(new Sample(record.timestamp(), Utils.toNullableArray(record.key()),
          Utils.toArray(record.value()), headers));
    }
    return samples.toArray(Sample[]::new);
  }

  static MemoryRecords build(Sample[] samples, Compression compression, ByteBuffer out) {
    var builder = MemoryRecords.builder(out.clear(), compression, TimestampType.CREATE_TIME, 0);
    for (Sample sample : samples)
      builder.append(sample.timestamp(), sample.key(), sample.value(), sample.headers());
    return builder.build();
  }

  /** The codec of each batch, and its records. */
  private static List<Object> contents(MemoryRecords records) {
    List<Object> all = new ArrayList<>();
    for (var batch : records.batches()) {
      all.add(batch.compressionType());
      batch.forEach(all::add);
    }
    return all;
  }

  static long read(MemoryRecords records, BufferSupplier buffers) {
    long sum = 0;
    for (var batch : records.batches()) {
      batch.ensureValid();
      try (var each = batch.streamingIterator(buffers)) {
        while (each.hasNext()) {
          var record = each.next();
          sum += record.offset() + record.timestamp() + of(record.key()) + of(record.value())
              + record.headers().length;
        }
      }
    }
    return sum;
  }

  private static long of(ByteBuffer bytes) {
    return bytes == null ? 0 : bytes.remaining() + (bytes.get(bytes.limit() - 1) & 0xff);
  }
}
