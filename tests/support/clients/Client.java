// Kafka's Java client, with the command line of README.md.
import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

public class Client {
  static final Duration PATIENCE = Duration.ofMinutes(2);

  static String bootstrap;
  static String topic;
  static int nextNumber;
  static Map<String, String> settings;

  public static void main(String[] args) throws Exception {
    bootstrap = args[0];
    topic = args[1];
    for (int at = 2; at < args.length; ) {
      String command = args[at++];
      settings = new HashMap<>();
      while (at < args.length && args[at].contains("=")) {
        String[] pair = args[at++].split("=", 2);
        settings.put(pair[0], pair[1]);
      }
      nextNumber = Integer.parseInt(setting("first", "" + nextNumber));
      int count = Integer.parseInt(setting("count", "100"));
      switch (command) {
        case "produce" -> produce(count);
        case "transact" -> transact(count);
        case "consume" -> consume(count);
        default -> throw new IllegalArgumentException("unknown command " + command);
      }
      if (!settings.isEmpty()) throw new IllegalArgumentException("unknown settings " + settings);
    }
  }

  static String setting(String name, String fallback) {
    return settings.containsKey(name) ? settings.remove(name) : fallback;
  }

  static void print(String what, int partition, long offset, String key, String value) {
    System.out.println(what + " " + partition + " " + offset + " " + key + " " + value);
  }

  static KafkaProducer<String, String> producer(Map<String, Object> extra) {
    Map<String, Object> config = new HashMap<>(extra);
    config.put("bootstrap.servers", bootstrap);
    config.put("compression.type", setting("codec", "none"));
    return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
  }

  static void send(KafkaProducer<String, String> producer, int count, String what)
      throws Exception {
    List<Future<RecordMetadata>> outcomes = new ArrayList<>();
    for (int n = nextNumber; n < nextNumber + count; n++) {
      var record = new ProducerRecord<>(topic, "key-" + n, "value-" + n);
      record.headers().add("number", ("" + n).getBytes(UTF_8));
      outcomes.add(producer.send(record));
    }
    for (var outcome : outcomes) {
      RecordMetadata stored = outcome.get();
      int n = nextNumber++;
      print(what, stored.partition(), stored.offset(), "key-" + n, "value-" + n);
    }
  }

  static void produce(int count) throws Exception {
    Map<String, Object> config =
        Map.of("enable.idempotence", setting("idempotence", "true"), "acks", setting("acks", "-1"));
    try (var producer = producer(config)) {
      send(producer, count, "produced");
    }
  }

  static void transact(int count) throws Exception {
    Map<String, Object> config =
        Map.of("transactional.id", setting("id", topic), "max.block.ms", PATIENCE.toMillis());
    try (var producer = producer(config)) {
      producer.initTransactions();
      for (String end : setting("ends", "commit,abort,commit").split(",")) {
        boolean commits = end.equals("commit");
        producer.beginTransaction();
        send(producer, count, commits ? "committed" : "aborted");
        if (commits) producer.commitTransaction();
        else producer.abortTransaction();
      }
    }
  }

  static void consume(int count) {
    Map<String, Object> config =
        Map.of(
            "bootstrap.servers", bootstrap,
            "group.id", setting("group", topic),
            "group.protocol", setting("protocol", "classic"),
            "isolation.level", setting("isolation", "read_committed"),
            "auto.offset.reset", "earliest",
            "enable.auto.commit", false,
            "fetch.max.wait.ms", 100);
    var text = new StringDeserializer();
    try (var consumer = new KafkaConsumer<>(config, text, text)) {
      consumer.subscribe(List.of(topic));
      Map<TopicPartition, OffsetAndMetadata> reached = new HashMap<>();
      Instant deadline = Instant.now().plus(PATIENCE);
      int left = count;
      while (left > 0) {
        if (Instant.now().isAfter(deadline)) throw new AssertionError(left + " records never came");
        for (var record : consumer.poll(Duration.ofMillis(200))) {
          if (left-- <= 0) break;
          String number = new String(record.headers().lastHeader("number").value(), UTF_8);
          if (!record.key().equals("key-" + number)) throw new AssertionError("header of " + record);
          print("consumed", record.partition(), record.offset(), record.key(), record.value());
          var partition = new TopicPartition(topic, record.partition());
          reached.put(partition, new OffsetAndMetadata(record.offset() + 1));
        }
      }
      consumer.commitSync(reached);
    }
  }
}
