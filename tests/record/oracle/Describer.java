// What Kafka reads from record bytes, in the words that tests/record/describe.hpp uses for kwire.
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.*;
import org.apache.kafka.common.record.internal.*;
import org.apache.kafka.common.utils.Utils;

final class Describer {
  static void print(String name, ByteBuffer bytes) {
    List<String> lines;
    try {
      lines = describe(bytes);
    } catch (RuntimeException | OutOfMemoryError refused) {
      lines = List.of("error");
    }
    for (String line : lines) System.out.println(name + " " + line);
  }

  static List<String> describe(ByteBuffer bytes) {
    MemoryRecords records = MemoryRecords.readableRecords(bytes.duplicate());
    List<String> lines = new ArrayList<>();
    for (RecordBatch batch : records.batches()) {
      batch.ensureValid();
      lines.add(header(batch));
      for (var record : batch) {
        record.ensureValid();
        lines.add(
            record(
                record.offset(),
                record.timestamp(),
                Utils.toNullableArray(record.key()),
                Utils.toNullableArray(record.value()),
                record.headers()));
      }
    }
    lines.add("tail " + (records.sizeInBytes() - records.validBytes()));
    return lines;
  }

  private static String header(RecordBatch batch) {
    String text =
        "magic %d %s next %d time %d"
            .formatted(
                batch.magic(), batch.compressionType().name, batch.nextOffset(), batch.maxTimestamp());
    if (batch.timestampType() == TimestampType.LOG_APPEND_TIME) text += " appended";
    if (batch.magic() < 2) return text;
    text +=
        " base %d count %d leader %d producer %d %d"
            .formatted(
                batch.baseOffset(),
                batch.countOrNull(),
                batch.partitionLeaderEpoch(),
                batch.producerId(),
                batch.producerEpoch());
    if (batch.baseSequence() >= 0 && batch.lastOffset() >= batch.baseOffset()) {
      text += " sequence " + batch.baseSequence() + " " + batch.lastSequence();
    }
    if (batch.isTransactional()) text += " transactional";
    if (batch.isControlBatch()) text += " control";
    if (batch.deleteHorizonMs().isPresent()) {
      text += " horizon " + batch.deleteHorizonMs().getAsLong();
    }
    return text;
  }

  static String record(long offset, long timestamp, byte[] key, byte[] value, Header[] headers) {
    StringBuilder text = new StringBuilder();
    text.append(offset).append(' ').append(timestamp);
    text.append(' ').append(bytes(key)).append(' ').append(bytes(value));
    for (Header header : headers) {
      text.append(' ').append(bytes(header.key().getBytes(StandardCharsets.UTF_8)));
      text.append('=').append(bytes(header.value()));
    }
    return text.toString();
  }

  private static String bytes(byte[] bytes) {
    if (bytes == null) return "null";
    if (bytes.length <= 8) return "[" + HexFormat.of().formatHex(bytes) + "]";
    CRC32 crc = new CRC32();
    crc.update(bytes);
    return bytes.length + "#" + crc.getValue();
  }
}
