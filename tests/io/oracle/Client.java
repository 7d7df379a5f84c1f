import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.*;

/**
 * Usage: Client create, or Client use START TIME... The second prints what the broker serves of
 * orders-0 as read_committed from START, and the offset of each time. Then it adds records.
 */
public class Client {
  private static final TopicPartition PARTITION = new TopicPartition("orders", 0);

  public static void main(String[] args) throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", System.getenv("KAFKA_BOOTSTRAP"));
    if (args[0].equals("create")) {
      create(settings);
    } else {
      consume(settings, args);
      produce(settings);
    }
  }

  private static void create(Map<String, Object> settings) throws Exception {
    try (Admin admin = Admin.create(settings)) {
      NewTopic topic = new NewTopic(PARTITION.topic(), 1, (short) 1)
          .configs(Map.of("retention.ms", "-1", "preallocate", "true", "segment.bytes", "1048576"));
      admin.createTopics(List.of(topic)).all().get();
    }
    // Once it answers for the partition, the broker has made its directory.
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.endOffsets(List.of(PARTITION));
    }
  }

  private static void consume(Map<String, Object> common, String[] args) {
    Map<String, Object> settings = new HashMap<>(common);
    settings.put("isolation.level", "read_committed");
    settings.put("auto.offset.reset", "none");
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(PARTITION));
      consumer.seek(PARTITION, Long.parseLong(args[1]));
      long end = consumer.endOffsets(List.of(PARTITION)).get(PARTITION);
      while (consumer.position(PARTITION) < end) {
        for (var record : consumer.poll(Duration.ofMillis(200))) {
          System.out.println(record.offset() + " " + record.value());
        }
      }
      for (int i = 2; i < args.length; i++) {
        var found = consumer.offsetsForTimes(Map.of(PARTITION, Long.parseLong(args[i]))).get(PARTITION);
        System.out.println(args[i] + " is at " + (found == null ? -1 : found.offset()));
      }
    }
  }

  private static void produce(Map<String, Object> settings) throws Exception {
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      for (int i = 0; i < 12; i++) {
        producer.send(new ProducerRecord<>(PARTITION.topic(), "java", "j".repeat(200_000))).get();
      }
    }
  }
}
