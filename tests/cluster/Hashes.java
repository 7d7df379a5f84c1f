// Prints what Kafka makes of seeded bytes: as a record's key, as a group's id and as a topic's name.
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.Random;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.internals.Topic;
import org.apache.kafka.common.utils.Utils;

public class Hashes {
  static final Random random = new Random(7);

  static byte[] sample(int kind) {
    int length = random.nextInt(14);
    byte[] bytes = new byte[length];
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < length; i++) {
      switch (kind) {
        case 0 -> bytes[i] = (byte) random.nextInt(256);
        case 1 -> bytes[i] = HexFormat.of().parseHex("41808f909fa0bfc1c2e0edeff0f4f5")[random.nextInt(15)];
        case 2 -> text.append("azAZ09._-..._-/ ".charAt(random.nextInt(16)));
        default -> text.appendCodePoint(random.nextInt(1 << (7 + random.nextInt(14))));
      }
    }
    return kind < 2 ? bytes : text.toString().getBytes(UTF_8);
  }

  static void print(byte[] bytes) {
    int partitions = 1 + random.nextInt(1 << random.nextInt(31));
    String text = new String(bytes, UTF_8);
    System.out.printf("x%s %d %d %d %d%n", HexFormat.of().formatHex(bytes), partitions,
        BuiltInPartitioner.partitionForKey(bytes, partitions),
        Utils.abs(text.hashCode()) % partitions, Topic.isValid(text) ? 1 : 0);
  }

  public static void main(String[] arguments) {
    for (String text : new String[] {"", ".", "..", "...", "polygenelubricants", "a".repeat(249), "a".repeat(250)}) {
      print(text.getBytes(UTF_8));
    }
    for (int i = 0; i < Integer.parseInt(arguments[0]); i++) print(sample(i % 4));
  }
}
