// The batch rows, with the consumer's streaming iterator and reused buffers.

package peer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.BufferSupplier;

final class Batches {
  private record Sample(long timestamp, byte[] key, byte[] value) {}

  static Peer.Work named(String name) throws IOException {
    String[] words = name.split("-");
    String codec = words.length > 2 ? words[2] : "none";
    ByteBuffer bytes = Peer.input("batch-" + codec);
    BufferSupplier buffers = BufferSupplier.create();
    if (words[1].equals("read")) return () -> read(MemoryRecords.readableRecords(bytes), buffers);

    List<Sample> samples = new ArrayList<>();
    for (var record : MemoryRecords.readableRecords(bytes).records())
      samples.add(new Sample(
          record.timestamp(), Utils.toArray(record.key()), Utils.toArray(record.value())));
    // gzip is at level 1, as on kwire's side.
    Compression compression =
        codec.equals("gzip") ? Compression.gzip().level(1).build() : Compression.of(codec).build();
    ByteBuffer out = ByteBuffer.allocate(samples.size() * 256);
    return new Peer.Work() {
      private MemoryRecords built;

      public long run() {
        var builder = MemoryRecords.builder(out.clear(), compression, TimestampType.CREATE_TIME, 0);
        for (Sample sample : samples)
          builder.append(sample.timestamp(), sample.key(), sample.value());
        built = builder.build();
        return built.sizeInBytes();
      }

      public long answer(long size) {
        if (!contents(built).equals(contents(MemoryRecords.readableRecords(bytes))))
          throw new IllegalStateException("built another batch than it was given");
        return read(built, buffers);
      }
    };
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

  private static long read(MemoryRecords records, BufferSupplier buffers) {
    long sum = 0;
    for (var batch : records.batches()) {
      batch.ensureValid();
      try (var each = batch.streamingIterator(buffers)) {
        while (each.hasNext()) {
          var record = each.next();
          sum += record.offset() + record.timestamp() + of(record.key()) + of(record.value());
        }
      }
    }
    return sum;
  }

  private static long of(ByteBuffer bytes) {
    return bytes.remaining() + (bytes.get(bytes.limit() - 1) & 0xff);
  }
}
