// The clients of a tiered broker, which KAFKA_BOOTSTRAP names.

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

// Usage:
//   classes                    prints the folder that holds FolderStorage
//   write FIRST END TOPIC...   writes those offsets, and creates the topics if FIRST is 0
//   read TOPIC...              prints "TOPIC OFFSET VALUE", from offset 0 as far as it is served
//   samples                    see Serde
//   fields                     see Serde
public final class Main {
  private static final long FIRST_TIME = 1_700_000_000_000L;
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  /** Records are a second apart, so a segment holds ten. Only the newest segment stays local. */
  private static final Map<String, String> TIERED =
      Map.of("remote.storage.enable", "true", "retention.ms", "-1", "local.retention.bytes", "1",
          "segment.ms", "9500", "index.interval.bytes", "100");

  public static void main(String[] args) throws Exception {
    List<String> rest = List.of(args).subList(1, args.length);
    switch (args[0]) {
      case "classes" -> System.out.println(
          Path.of(Main.class.getProtectionDomain().getCodeSource().getLocation().toURI()));
      case "write" -> write(
          Integer.parseInt(args[1]), Integer.parseInt(args[2]), rest.subList(2, rest.size()));
      case "read" -> rest.forEach(Main::read);
      case "samples" -> Serde.printSamples();
      case "fields" -> Serde.printFields();
      default -> throw new IllegalArgumentException(args[0]);
    }
  }

  private static String bootstrap() { return System.getenv("KAFKA_BOOTSTRAP"); }

  private static void write(int first, int end, List<String> topics) throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", bootstrap(), "linger.ms", 0);
    if (first == 0) {
      try (Admin admin = Admin.create(settings)) {
        var wanted = topics.stream().map(name -> new NewTopic(name, 1, (short) 1).configs(TIERED));
        admin.createTopics(wanted.toList()).all().get();
      }
    }
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<String, String>(settings, text, text)) {
      for (String topic : topics) {
        for (int offset = first; offset < end; offset++) {
          long time = FIRST_TIME + 1000L * offset;
          producer.send(new ProducerRecord<>(topic, 0, time, null, "value-" + offset)).get();
        }
      }
    }
  }

  private static void read(String topic) {
    Map<String, Object> settings = Map.of(
        "bootstrap.servers", bootstrap(), "auto.offset.reset", "none", "fetch.max.wait.ms", 10);
    var text = new StringDeserializer();
    var partition = new TopicPartition(topic, 0);
    try (var consumer = new KafkaConsumer<String, String>(settings, text, text)) {
      consumer.assign(List.of(partition));
      consumer.seek(partition, 0);
      long end = consumer.endOffsets(List.of(partition)).get(partition);
      long deadline = System.nanoTime() + PATIENCE.toNanos();
      while (consumer.position(partition) < end && System.nanoTime() < deadline) {
        for (var record : consumer.poll(Duration.ofMillis(100)))
          System.out.println(topic + " " + record.offset() + " " + record.value());
      }
    } catch (OffsetOutOfRangeException refusal) {
      System.err.println(refusal.getMessage());
    }
  }
}
