// Clients that commit, abort, are refused and lose a topic. At the end it prints the names that
// Kafka gives to the topic ids and to the error codes.

import com.fasterxml.jackson.databind.ObjectMapper;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.*;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.*;

// Usage: Traffic HOST:PORT
public final class Traffic {
  private static final TopicPartition ORDERS = new TopicPartition("orders", 0);
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Map<String, String> topics = new HashMap<>();
  private static String broker;

  public static void main(String[] args) throws Exception {
    broker = args[0];
    try (Admin admin = Admin.create(settings("admin", Map.of()))) {
      create(admin, "orders", Map.of());
      create(admin, "strict", Map.of("max.message.bytes", "200"));
      create(admin, "doomed", Map.of());
      askTheImpossible(admin);
      transact();
      produce();
      consumeThroughDeletion(admin);
    }
    Map<Short, String> errors = new HashMap<>();
    for (Errors error : Errors.values()) errors.put(error.code(), error.name());
    var names = Map.of("topics", topics, "errors", errors);
    System.out.println(new ObjectMapper().writeValueAsString(names));
  }

  private static Map<String, Object> settings(String client, Map<String, Object> more) {
    Map<String, Object> all = new HashMap<>(more);
    all.putAll(Map.of("bootstrap.servers", broker, "client.id", client));
    all.putAll(Map.of("key.serializer", StringSerializer.class,
        "value.serializer", StringSerializer.class, "key.deserializer", StringDeserializer.class,
        "value.deserializer", StringDeserializer.class));
    return all;
  }

  private static void create(Admin admin, String name, Map<String, String> configs) throws Exception {
    var topic = new NewTopic(name, 2, (short) 1).configs(configs);
    topics.put(admin.createTopics(List.of(topic)).topicId(name).get().toString(), name);
  }

  private static void expectRefusal(Callable<?> call) throws Exception {
    try {
      call.call();
    } catch (ExecutionException | KafkaException refusal) {
      return;
    }
    throw new IllegalStateException("the broker did not refuse");
  }

  private static void askTheImpossible(Admin admin) throws Exception {
    var taken = new NewTopic("orders", 1, (short) 1);
    var wide = new NewTopic("wide", 1, (short) 5);
    expectRefusal(() -> admin.createTopics(List.of(taken, wide)).all().get());
    expectRefusal(() -> admin.describeTopics(List.of("orders", "absent")).allTopicNames().get());
    Uuid stranger = new Uuid(7, 7);
    expectRefusal(() -> admin.deleteTopics(TopicCollection.ofTopicIds(List.of(stranger))).all().get());
    topics.put(stranger.toString(), stranger.toString());
  }

  @SuppressWarnings("removal")
  private static void transact() throws Exception {
    Map<String, Object> id = Map.of("transactional.id", "payments");
    try (var first = new KafkaProducer<String, String>(settings("payer", id));
         var second = new KafkaProducer<String, String>(settings("usurper", id))) {
      first.initTransactions();
      for (boolean commits : List.of(true, false, true)) {
        first.beginTransaction();
        for (String topic : List.of("orders", "doomed")) first.send(record(topic, 10)).get();
        first.sendOffsetsToTransaction(
            Map.of(ORDERS, new OffsetAndMetadata(1)), new ConsumerGroupMetadata("billing"));
        if (commits) first.commitTransaction();
        else first.abortTransaction();
      }
      first.beginTransaction();
      first.send(record("orders", 10)).get();
      second.initTransactions();
      expectRefusal(() -> first.send(record("orders", 10)).get());
    }
  }

  private static ProducerRecord<String, String> record(String topic, int size) {
    return new ProducerRecord<>(topic, 0, "key", "v".repeat(size));
  }

  /** One request has a topic that takes its record, and one that refuses. */
  private static void produce() throws Exception {
    try (var mixed = new KafkaProducer<String, String>(settings("mixed", Map.of("linger.ms", 60_000)));
         var silent = new KafkaProducer<String, String>(settings("silent", Map.of("acks", "0")))) {
      mixed.send(record("orders", 10_000));
      var tooLarge = mixed.send(record("strict", 1000));
      mixed.flush();
      expectRefusal(tooLarge::get);
      silent.send(record("orders", 10)).get();
    }
  }

  private static void consumeThroughDeletion(Admin admin) throws Exception {
    Map<String, Object> group = Map.of("group.id", "readers", "isolation.level", "read_committed",
        "auto.offset.reset", "earliest", "fetch.max.wait.ms", 100, "enable.auto.commit", false);
    try (var reader = new KafkaConsumer<String, String>(settings("reader", group))) {
      reader.subscribe(List.of("orders", "doomed"));
      for (int taken = 0; taken < 6;) taken += reader.poll(POLL).count();
      reader.commitSync();
      reader.seek(ORDERS, 1000);
      while (reader.poll(POLL).isEmpty()) continue;
      admin.deleteTopics(List.of("doomed")).all().get();
      while (reader.assignment().size() != 2) reader.poll(POLL);
      create(admin, "doomed", Map.of());
    }
  }
}
