// Makes a broker write a little of everything. One source serves both releases.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

// Usage: Workload newest|legacy, under `broker run`.
public final class Workload {
  private static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");
  private static final Duration POLL = Duration.ofMillis(50);
  private static final Path LOG_DIR = Path.of(System.getenv("KAFKA_LOG_DIR"));

  // Each record is a second after the last, so that segments roll by time.
  private static long clock = 1_700_000_000_000L;

  public static void main(String[] args) throws Exception {
    try (Admin admin = Admin.create(settings(Map.of()))) {
      createTopics(admin);
      for (String codec : CODECS) produce("codecs", codec, 40);
      produce("compacted", "lz4", 120);
      produce("stamped", "none", 10);
      produce("preallocated", "none", 10);
      produce("trimmed", "none", 10);
      consume("range", Map.of());
      consume("sticky", assignor(StickyAssignor.class));
      consume("cooperative", assignor(CooperativeStickyAssignor.class));
      transact();
      if (args[0].equals("newest")) {
        consume("modern", Map.of("group.protocol", "consumer"));
        share(admin);
        var upgrade = new FeatureUpdate((short) 1, FeatureUpdate.UpgradeType.UPGRADE);
        admin.updateFeatures(Map.of("kraft.version", upgrade), new UpdateFeaturesOptions())
            .all()
            .get();
      }
      administer(admin);
      Path cleaned = LOG_DIR.resolve("cleaner-offset-checkpoint");
      await(() -> Files.readString(cleaned).contains("compacted"));
    }
  }

  private static Map<String, Object> settings(Map<String, Object> more) {
    Map<String, Object> all = new HashMap<>(more);
    all.put("bootstrap.servers", System.getenv("KAFKA_BOOTSTRAP"));
    all.put("retry.backoff.ms", 20);
    all.put("key.serializer", StringSerializer.class);
    all.put("value.serializer", StringSerializer.class);
    all.put("key.deserializer", StringDeserializer.class);
    all.put("value.deserializer", StringDeserializer.class);
    return all;
  }

  private static Map<String, Object> assignor(Class<?> type) {
    return Map.of("partition.assignment.strategy", type.getName());
  }

  private static void await(Callable<Boolean> isDone) throws Exception {
    long deadline = System.nanoTime() + Duration.ofMinutes(2).toNanos();
    while (!isDone.call()) {
      if (System.nanoTime() > deadline)
        throw new IllegalStateException("the broker did not get there");
      Thread.sleep(20);
    }
  }

  private static NewTopic topic(String name, Map<String, String> more) {
    Map<String, String> configs = new HashMap<>(more);
    configs.putAll(Map.of("segment.ms", "45000", "retention.ms", "-1"));
    configs.put("index.interval.bytes", "200");
    return new NewTopic(name, 1, (short) 1).configs(configs);
  }

  private static void createTopics(Admin admin) throws Exception {
    var topics = List.of(topic("codecs", Map.of()), topic("transactions", Map.of()),
        topic("trimmed", Map.of()), topic("empty", Map.of()), topic("doomed", Map.of()),
        topic("compacted", Map.of("cleanup.policy", "compact", "min.cleanable.dirty.ratio", "0")),
        topic("stamped", Map.of("message.timestamp.type", "LogAppendTime")),
        topic("preallocated", Map.of("preallocate", "true", "segment.bytes", "1048576")));
    admin.createTopics(topics).all().get();
    // A producer that starts before its partition has a leader can be refused for good.
    Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
    for (NewTopic topic : topics)
      ends.put(new TopicPartition(topic.name(), 0), OffsetSpec.latest());
    await(()
              -> admin.listOffsets(ends)
                  .all()
                  .toCompletionStage()
                  .toCompletableFuture()
                  .handle((offsets, failure) -> failure == null)
                  .get());
  }

  private static void send(Producer<String, String> producer, String topic, int count) {
    for (int i = 0; i < count; i++) {
      String key = i % 9 == 8 && !topic.equals("compacted") ? null : "key-" + i % 17;
      String value = i % 7 == 6 ? null : "value-" + i + "-".repeat(i % 30);
      var record = new ProducerRecord<>(topic, 0, clock += 1000, key, value);
      if (i % 3 == 0) record.headers().add("trace", ("id-" + i).getBytes(UTF_8)).add("flag", null);
      producer.send(record);
      if (i % 5 == 4) producer.flush();
    }
    producer.flush();
  }

  private static void produce(String topic, String codec, int count) {
    try (var producer = new KafkaProducer<String, String>(
             settings(Map.of("compression.type", codec, "linger.ms", 5000)))) {
      send(producer, topic, count);
    }
  }

  /** Commits and aborts in turn, and leaves the last transaction open. */
  private static void transact() {
    var producer = new KafkaProducer<String, String>(
        settings(Map.of("transactional.id", "payments", "linger.ms", 5000)));
    producer.initTransactions();
    try (var member = new KafkaConsumer<>(settings(Map.of("group.id", "transactional")))) {
      for (int round = 0; round < 6; round++) {
        producer.beginTransaction();
        send(producer, "transactions", 15);
        producer.sendOffsetsToTransaction(
            Map.of(new TopicPartition("codecs", 0), new OffsetAndMetadata(round, "note")),
            member.groupMetadata());
        if (round % 2 == 0)
          producer.commitTransaction();
        else
          producer.abortTransaction();
      }
    }
    producer.beginTransaction();
    send(producer, "transactions", 5);
  }

  private static void consume(String group, Map<String, Object> more) throws Exception {
    Map<String, Object> all = settings(more);
    all.putAll(Map.of("group.id", group, "auto.offset.reset", "earliest", "fetch.max.wait.ms", 20));
    try (var consumer = new KafkaConsumer<String, String>(all)) {
      consumer.subscribe(List.of("codecs"));
      await(() -> !consumer.poll(POLL).isEmpty());
      consumer.commitSync();
      if (group.equals("sticky")) { // Its user data is empty until it has had an assignment.
        int generation = consumer.groupMetadata().generationId();
        consumer.enforceRebalance();
        await(() -> {
          consumer.poll(POLL);
          return consumer.groupMetadata().generationId() > generation
              && !consumer.assignment().isEmpty();
        });
      }
    }
  }

  private static void configure(Admin admin, ConfigResource resource, String name, String value)
      throws Exception {
    var change = new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
    admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all().get();
  }

  /** By reflection, because 3.9 has no share groups. */
  private static void share(Admin admin) throws Exception {
    var group = new ConfigResource(ConfigResource.Type.valueOf("GROUP"), "queue");
    configure(admin, group, "share.auto.offset.reset", "earliest");
    Class<?> type = Class.forName("org.apache.kafka.clients.consumer.KafkaShareConsumer");
    var all = settings(Map.of("group.id", "queue", "fetch.max.wait.ms", 20));
    try (var consumer = (AutoCloseable) type.getConstructor(Map.class).newInstance(all)) {
      type.getMethod("subscribe", Collection.class).invoke(consumer, List.of("codecs"));
      var poll = type.getMethod("poll", Duration.class);
      await(() -> !((ConsumerRecords<?, ?>) poll.invoke(consumer, POLL)).isEmpty());
      type.getMethod("commitSync").invoke(consumer);
    }
  }

  private static void administer(Admin admin) throws Exception {
    var scram = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096);
    admin.alterUserScramCredentials(List.of(new UserScramCredentialUpsertion("app", scram, "test")))
        .all()
        .get();
    var quota = new ClientQuotaAlteration(new ClientQuotaEntity(Map.of("user", "app")),
        List.of(new ClientQuotaAlteration.Op("request_percentage", 12.5)));
    admin.alterClientQuotas(List.of(quota)).all().get();
    admin.deleteRecords(Map.of(new TopicPartition("trimmed", 0), RecordsToDelete.beforeOffset(3)))
        .all()
        .get();
    admin.deleteConsumerGroups(List.of("cooperative")).all().get();
    admin.deleteTopics(List.of("doomed")).all().get();
    // Enough bytes of metadata for one more snapshot.
    var topic = new ConfigResource(ConfigResource.Type.TOPIC, "empty");
    configure(admin, topic, "leader.replication.throttled.replicas",
        String.join(
            ",", java.util.stream.IntStream.range(0, 900).mapToObj(n -> n + ":1").toList()));
  }
}
