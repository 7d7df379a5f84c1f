// Seeded batches in every magic and codec, built by Kafka's classes.
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.*;
import org.apache.kafka.common.record.internal.*;
import org.apache.kafka.common.utils.*;
import org.apache.kafka.common.utils.internals.*;

final class Writer {
  private static final long NOW = 1_700_000_000_000L;
  private static final int ROOM = 1 << 20;
  private static final String[] HEADER_KEYS = {"a", "b", "a", "", "größe"};

  private final long seed;
  private Random random;

  Writer(long seed) {
    this.seed = seed;
  }

  void write(int rounds) {
    for (byte magic = 0; magic <= 2; magic++) {
      for (CompressionType codec : CompressionType.values()) {
        if (magic < 2 && codec == CompressionType.ZSTD) continue;
        String prefix = "v" + magic + "-" + codec.name + "-";
        for (int round = 0; round < rounds; round++) {
          random = new Random(seed * 1000 + round); // Every codec gets the same records.
          print(prefix + round, seeded(magic, codec, round));
        }
        if (codec != CompressionType.NONE) print(prefix + "large", large(magic, codec));
      }
    }
    for (var type : new ControlRecordType[] {ControlRecordType.COMMIT, ControlRecordType.ABORT}) {
      var marker = new EndTransactionMarker(type, 9);
      print(
          "marker-" + type.name().toLowerCase(),
          MemoryRecords.withEndTransactionMarker(41, NOW, 5, 7, (short) 3, marker));
    }
  }

  /** The round's number picks the header's features, so that a few rounds have them all. */
  private MemoryRecords seeded(byte magic, CompressionType codec, int round) {
    boolean appended = magic > 0 && round % 4 == 1;
    boolean idempotent = magic == 2 && round % 2 == 0;
    long offset = round == 0 ? 0 : random.nextLong(1L << (round % 3 * 30 + 2));
    var builder =
        new MemoryRecordsBuilder(
            new ByteBufferOutputStream(ROOM),
            magic,
            Compression.of(codec).build(),
            appended ? TimestampType.LOG_APPEND_TIME : TimestampType.CREATE_TIME,
            offset,
            appended ? NOW + 5 : -1,
            idempotent ? random.nextLong(Long.MAX_VALUE) : -1,
            (short) (idempotent ? random.nextInt(1 << 15) : -1),
            idempotent ? Integer.MAX_VALUE - random.nextInt(4) : -1,
            idempotent && round % 4 == 2,
            false,
            random.nextInt(100) - 1,
            ROOM,
            magic == 2 && round % 4 == 3 ? NOW + 86_400_000 : -1);
    for (int left = 4 + random.nextInt(4); left > 0; left--) {
      Header[] headers = new Header[magic == 2 && random.nextBoolean() ? random.nextInt(6) : 0];
      Arrays.setAll(headers, i -> new RecordHeader(HEADER_KEYS[i], bytes(4)));
      builder.appendWithOffset(offset, timestamp(), bytes(8), bytes(round < 4 ? 90 : 9000), headers);
      offset += round == 0 ? 1 : 1 + random.nextInt(1 << random.nextInt(18));
    }
    return builder.build();
  }

  private long timestamp() {
    return switch (random.nextInt(8)) {
      case 0 -> -1;
      case 1 -> NOW + (1L << 35);
      case 2 -> Long.MAX_VALUE;
      default -> NOW + random.nextInt(1 << random.nextInt(16));
    };
  }

  private byte[] bytes(int longest) {
    int kind = random.nextInt(6);
    if (kind == 0) return null;
    byte[] bytes = new byte[kind == 1 ? 0 : random.nextInt(longest + 1)];
    random.nextBytes(bytes);
    return bytes;
  }

  /** More than one block in each codec's framing. */
  private static MemoryRecords large(byte magic, CompressionType codec) {
    byte[] value = "abcdefg".repeat(10_000).getBytes(StandardCharsets.UTF_8);
    return MemoryRecords.withRecords(
        magic, 10, Compression.of(codec).build(), new SimpleRecord(NOW, value));
  }

  private static void print(String name, MemoryRecords records) {
    String bytes = Base64.getEncoder().encodeToString(Utils.toArray(records.buffer()));
    System.out.println(name + "/bytes " + bytes);
    Describer.print(name + "/text", records.buffer());
  }
}
