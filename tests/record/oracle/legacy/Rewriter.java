// Usage: Rewriter FILE. Prints what Kafka 3 makes of the uncompressed batches that the oracle wrote
// to FILE, by filtering them and by converting them down. Kafka 4 no longer converts.
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.MemoryRecords;
import org.apache.kafka.common.record.Record;
import org.apache.kafka.common.record.RecordBatch;
import org.apache.kafka.common.utils.BufferSupplier;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;

public final class Rewriter {
  public static void main(String[] args) throws Exception {
    for (String line : Files.readAllLines(Path.of(args[0]))) {
      String[] parts = line.split("/bytes ");
      if (parts.length != 2 || !parts[0].contains("-none-")) continue;
      var records = MemoryRecords.readableRecords(ByteBuffer.wrap(Base64.getDecoder().decode(parts[1])));
      print(parts[0] + "/filtered", filtered(records, true));
      print(parts[0] + "/emptied", filtered(records, false));
      byte magic = records.batches().iterator().next().magic();
      for (byte older = 0; older < magic; older++) {
        print(parts[0] + "/as-v" + older, records.downConvert(older, 0, Time.SYSTEM).records().buffer());
      }
    }
  }

  private static void print(String name, ByteBuffer bytes) {
    System.out.println(name + " " + Base64.getEncoder().encodeToString(Utils.toArray(bytes)));
  }

  /** Keeps the records that have an even offset and a value, or none. */
  private static ByteBuffer filtered(MemoryRecords records, boolean keepsSome) {
    var filter =
        new MemoryRecords.RecordFilter(0, 0) {
          @Override
          protected BatchRetentionResult checkBatchRetention(RecordBatch batch) {
            return new BatchRetentionResult(
                batch.magic() == 2 ? BatchRetention.RETAIN_EMPTY : BatchRetention.DELETE_EMPTY, false);
          }

          @Override
          protected boolean shouldRetainRecord(RecordBatch batch, Record record) {
            return keepsSome && record.offset() % 2 == 0 && record.hasValue();
          }
        };
    ByteBuffer out = ByteBuffer.allocate(records.sizeInBytes() * 2);
    records.filterTo(new TopicPartition("t", 0), filter, out, out.capacity(), BufferSupplier.NO_CACHING);
    return out.flip();
  }
}
