// A Java consumer, producer and admin client in one process. Takes a command a line, and answers
// each with a line. Prints "record TOPIC PARTITION OFFSET" for what its consumer reads.
import java.io.*;
import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.serialization.*;

public class Peer {
  static final String BOOTSTRAP = System.getenv("KAFKA_BOOTSTRAP");
  static final Admin admin = Admin.create(config());
  static final Producer<String, String> producer = newProducer(config());
  static Thread reader;
  static volatile boolean reading;

  static Map<String, Object> config(Object... pairs) {
    Map<String, Object> config = new HashMap<>(Map.of("bootstrap.servers", BOOTSTRAP));
    for (int i = 0; i < pairs.length; i += 2) config.put((String) pairs[i], pairs[i + 1]);
    return config;
  }

  static Producer<String, String> newProducer(Map<String, Object> config) {
    return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
  }

  static void send(Producer<String, String> to, String topic, int partitions, String value) throws Exception {
    for (int p = 0; p < partitions; p++) to.send(new ProducerRecord<>(topic, p, null, value)).get();
  }

  static void join(String name, String assignor) {
    var config = config("group.id", name, "auto.offset.reset", "earliest", "fetch.max.wait.ms", 100);
    if (assignor.endsWith("consumer")) {
      config.put("group.protocol", "consumer");
      if (assignor.equals("static-consumer")) config.put("group.instance.id", "java");
    } else {
      config.put("heartbeat.interval.ms", 200);
      config.put("partition.assignment.strategy", "org.apache.kafka.clients.consumer." + Map.of(
          "range", "Range", "roundrobin", "RoundRobin", "sticky", "Sticky",
          "cooperative-sticky", "CooperativeSticky").get(assignor) + "Assignor");
    }
    reading = true;
    reader = new Thread(() -> {
      try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
        consumer.subscribe(List.of(name));
        while (reading) {
          for (var record : consumer.poll(Duration.ofMillis(100))) {
            System.out.println("record " + name + " " + record.partition() + " " + record.offset());
          }
        }
      }
    });
    reader.start();
  }

  // Such as "Stable 2 2 2 on 1": the state, each member's partition count, and the coordinator.
  @SuppressWarnings({"deprecation", "removal"})
  static String describe(String name) {
    try {
      var group = admin.describeConsumerGroups(List.of(name)).all().get().get(name);
      StringBuilder line = new StringBuilder(group.state().toString());
      group.members().forEach(member -> line.append(' ').append(member.assignment().topicPartitions().size()));
      return line + " on " + group.coordinator().id();
    } catch (Exception failure) {
      return "Unknown";
    }
  }

  // The command's second word names both a topic and a group.
  static String run(String[] words) throws Exception {
    String name = words[1];
    switch (words[0]) {
      case "create" -> {
        int nodes = BOOTSTRAP.split(",").length;
        admin.createTopics(List.of(new NewTopic(name, Integer.parseInt(words[2]), (short) nodes))).all().get();
      }
      case "grow" -> admin.createPartitions(Map.of(name, NewPartitions.increaseTo(Integer.parseInt(words[2])))).all().get();
      case "produce" -> send(producer, name, Integer.parseInt(words[2]), "v");
      case "transact" -> {
        try (var writer = newProducer(config("transactional.id", name, "compression.type", "gzip"))) {
          writer.initTransactions();
          for (String value : List.of("kept", "aborted", "kept")) {
            writer.beginTransaction();
            send(writer, name, 1, value);
            if (value.equals("kept")) writer.commitTransaction();
            else writer.abortTransaction();
          }
        }
      }
      case "join" -> join(name, words[2]);
      case "leave" -> {
        reading = false;
        reader.join();
      }
      case "describe" -> {
        return describe(name);
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
    return "done";
  }

  public static void main(String[] args) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in));
    try {
      for (String line; (line = in.readLine()) != null; ) System.out.println("answer " + run(line.split(" ")));
    } catch (Exception failure) {
      failure.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }
}
