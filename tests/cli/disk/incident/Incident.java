// The workload: something of each kind is made, changed, deleted and left unfinished.

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.*;
import org.apache.kafka.common.acl.*;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.quota.*;
import org.apache.kafka.common.resource.*;

final class Incident {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final TopicPartition ORDERS = new TopicPartition("orders", 0);
  private static final TopicPartition MORE_ORDERS = new TopicPartition("orders", 1);

  private final Admin admin;
  private final boolean isNewest;
  private final List<String> stopCommand;
  private final Producer<String, String> plain =
      new KafkaProducer<>(Main.settings(Map.of("acks", "1")));

  Incident(Admin admin, boolean isNewest, List<String> stopCommand) {
    this.admin = admin;
    this.isNewest = isNewest;
    this.stopCommand = stopCommand;
  }

  void run() throws Exception {
    for (String topic : List.of("orders", "doomed", "remade", "stuck", "strict")) create(topic);
    configure(ConfigResource.Type.TOPIC, "strict", "min.insync.replicas", "3");
    configure(ConfigResource.Type.TOPIC, "doomed", "retention.ms", "123456789");
    for (String topic : List.of("orders", "doomed", "remade", "strict")) send(plain, topic, 30);
    var payments = transactional("payments");
    finishTransactions(payments);
    compact();
    deleteThings();
    administer();
    if (!stopCommand.isEmpty()) stopOneBroker();

    send(plain, "strict", 5); // With a broker down, these stay past the high watermark.
    send(plain, "orders", 7);
    commit("simple", MORE_ORDERS, 9);
    hangTransactions();
    payments.beginTransaction();
    send(payments, "orders", 4);
    sendOffset(payments, "billing", 7777);
    sendOffset(payments, "only-pending", 1);
    stopCompacting();
    joinGroups();
  }

  private void create(String name) throws Exception {
    var topic = new NewTopic(name, 2, (short) (stopCommand.isEmpty() ? 1 : 3));
    Main.await(name, () -> admin.createTopics(List.of(topic)).topicId(name).get() != null);
    var ends = Map.of(new TopicPartition(name, 0), OffsetSpec.latest(),
        new TopicPartition(name, 1), OffsetSpec.latest());
    Main.await("the leaders of " + name, () -> admin.listOffsets(ends).all().get() != null);
  }

  private void configure(ConfigResource.Type type, String resource, String name, String value)
      throws Exception {
    var kind = value == null ? AlterConfigOp.OpType.DELETE : AlterConfigOp.OpType.SET;
    var change = new AlterConfigOp(new ConfigEntry(name, value), kind);
    var changes = Map.<ConfigResource, Collection<AlterConfigOp>>of(
        new ConfigResource(type, resource), List.of(change));
    admin.incrementalAlterConfigs(changes).all().get();
  }

  private static void send(Producer<String, String> producer, String topic, int count) {
    for (int i = 0; i < count; i++) producer.send(new ProducerRecord<>(topic, i % 2, "k", "v"));
    producer.flush();
  }

  private void commit(String group, TopicPartition partition, long offset) throws Exception {
    var offsets = Map.of(partition, new OffsetAndMetadata(offset, "né " + offset));
    Main.await("a commit", () -> admin.alterConsumerGroupOffsets(group, offsets).all().get() == null);
  }

  private static Producer<String, String> transactional(String id) {
    var producer = new KafkaProducer<String, String>(Main.settings(
        Map.of("transactional.id", id, "transaction.timeout.ms", 900_000, "max.block.ms", 180_000)));
    producer.initTransactions();
    return producer;
  }

  @SuppressWarnings("removal")
  private static void sendOffset(Producer<String, String> producer, String group, long offset) {
    producer.sendOffsetsToTransaction(
        Map.of(ORDERS, new OffsetAndMetadata(offset)), new ConsumerGroupMetadata(group));
  }

  /** The group `billing` ends at 10, and a plain commit overtakes a transaction in `overtaken`. */
  private void finishTransactions(Producer<String, String> producer) throws Exception {
    producer.beginTransaction();
    send(producer, "orders", 6);
    sendOffset(producer, "billing", 10);
    sendOffset(producer, "overtaken", 3);
    commit("overtaken", ORDERS, 4);
    producer.commitTransaction();
    producer.beginTransaction();
    send(producer, "orders", 5);
    sendOffset(producer, "billing", 9000);
    producer.abortTransaction();
  }

  private void compact() throws Exception {
    for (String topic : List.of("__consumer_offsets", "__transaction_state")) {
      configure(ConfigResource.Type.TOPIC, topic, "min.cleanable.dirty.ratio", "0.01");
      configure(ConfigResource.Type.TOPIC, topic, "segment.ms", "200");
    }
    Path cleaned = Path.of(System.getenv("KAFKA_LOG_DIR"), "cleaner-offset-checkpoint");
    Main.await("a compaction", () -> {
      for (String group : List.of("billing", "simple")) commit(group, MORE_ORDERS, 2);
      return Files.readString(cleaned).contains("__consumer_offsets");
    });
  }

  /** A kill between a compaction and its checkpoint leaves a gap that looks like a lost segment. */
  private void stopCompacting() throws Exception {
    for (String topic : List.of("__consumer_offsets", "__transaction_state")) {
      configure(ConfigResource.Type.TOPIC, topic, "min.cleanable.dirty.ratio", "1.0");
    }
  }

  private void deleteThings() throws Exception {
    for (String topic : List.of("doomed", "remade", "strict")) {
      for (int index : List.of(0, 1)) commit("simple", new TopicPartition(topic, index), 12);
    }
    commit("deleted", ORDERS, 1);
    commit("simple", ORDERS, 1);
    admin.deleteConsumerGroups(List.of("deleted")).all().get();
    admin.deleteConsumerGroupOffsets("simple", Set.of(ORDERS)).all().get();
    admin.deleteRecords(Map.of(ORDERS, RecordsToDelete.beforeOffset(12))).all().get();
    admin.deleteTopics(List.of("doomed", "remade")).all().get();
    Main.await("the offsets of deleted topics to go", () -> {
      var left = admin.listConsumerGroupOffsets("simple").partitionsToOffsetAndMetadata().get();
      return left.size() == 3;
    });
    create("remade");
    send(plain, "remade", 6);
    commit("simple", new TopicPartition("remade", 1), 1);
    admin.createPartitions(Map.of("stuck", NewPartitions.increaseTo(3))).all().get();
  }

  private void administer() throws Exception {
    configure(ConfigResource.Type.TOPIC, "orders", "retention.ms", "-1");
    configure(ConfigResource.Type.TOPIC, "orders", "max.message.bytes", "99999");
    configure(ConfigResource.Type.TOPIC, "orders", "max.message.bytes", null);
    configure(ConfigResource.Type.BROKER, "", "log.retention.ms", "86400000");
    configure(ConfigResource.Type.BROKER, "1", "listener.name.other.ssl.key.password", secret());

    var kept = acl(ResourceType.TOPIC, PatternType.PREFIXED, AclOperation.READ);
    var dropped = acl(ResourceType.GROUP, PatternType.LITERAL, AclOperation.DESCRIBE);
    var other = acl(ResourceType.TRANSACTIONAL_ID, PatternType.LITERAL, AclOperation.WRITE);
    admin.createAcls(List.of(kept, dropped, other)).all().get();
    admin.deleteAcls(List.of(dropped.toFilter())).all().get();

    setQuota(Map.of("user", "app", "client-id", "web"), "producer_byte_rate", 1e6);
    setQuota(Collections.singletonMap("ip", null), "connection_creation_rate", 5000.0);
    setQuota(Map.of("user", "gone"), "request_percentage", 12.5);
    setQuota(Map.of("user", "gone"), "request_percentage", null);

    var scram = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4097);
    for (var change : List.of(new UserScramCredentialUpsertion("app", scram, secret()),
             new UserScramCredentialUpsertion("gone", scram, secret()),
             new UserScramCredentialDeletion("gone", scram.mechanism()))) {
      admin.alterUserScramCredentials(List.of(change)).all().get();
    }
    try (Admin owner = Answers.authenticated()) {
      owner.createDelegationToken().delegationToken().get();
      byte[] hmac = owner.createDelegationToken().delegationToken().get().hmac();
      Main.await("a token to expire", () -> owner.expireDelegationToken(hmac).expiryTimestamp().get() > 0);
    }
  }

  private static String secret() {
    return UUID.randomUUID().toString();
  }

  private static AclBinding acl(ResourceType type, PatternType pattern, AclOperation operation) {
    return new AclBinding(new ResourcePattern(type, "private", pattern),
        new AccessControlEntry("User:app", "*", operation, AclPermissionType.ALLOW));
  }

  private void setQuota(Map<String, String> entity, String name, Double value) throws Exception {
    var change = new ClientQuotaAlteration(
        new ClientQuotaEntity(entity), List.of(new ClientQuotaAlteration.Op(name, value)));
    admin.alterClientQuotas(List.of(change)).all().get();
  }

  private void stopOneBroker() throws Exception {
    var stop = new ProcessBuilder(stopCommand).redirectError(ProcessBuilder.Redirect.INHERIT);
    if (stop.start().waitFor() != 0) throw new IllegalStateException("the broker did not stop");
    Main.await("a broker to leave", () -> admin.describeCluster().nodes().get().size() == 2);
  }

  /** One of a producer that its coordinator knows, and one of a producer that none does. */
  private void hangTransactions() throws Exception {
    transactional("late");
    var late = admin.describeTransactions(List.of("late")).description("late").get();
    for (long producerId : List.of(late.producerId(), 424242L)) {
      Main.await("a stray write", () -> {
        var topic = admin.describeTopics(List.of("stuck")).allTopicNames().get().get("stuck");
        Node leader = topic.partitions().get(0).leader();
        return RawClient.hang(leader, "stuck", producerId, late.producerEpoch());
      });
    }
  }

  private void joinGroups() throws Exception {
    join("classic", Map.of("group.instance.id", "first", "session.timeout.ms", 600_000));
    join("left", Map.of()).close();
    if (isNewest || System.getenv("HAS_CONSUMER_PROTOCOL") != null) {
      join("upgraded", Map.of()).close();
      join("upgraded", Map.of("group.protocol", "consumer"));
    }
    if (!isNewest) return;

    configure(ConfigResource.Type.GROUP, "queue", "share.auto.offset.reset", "earliest");
    var sharer = new KafkaShareConsumer<String, String>(Main.settings(Map.of("group.id", "queue")));
    sharer.subscribe(List.of("remade"));
    int[] taken = {0};
    Main.await("a share", () -> (taken[0] += sharer.poll(POLL).count()) == 6);
    sharer.commitSync();

    commit("streams", ORDERS, 14);
    var group = admin.describeConsumerGroups(List.of("streams")).all().get().get("streams");
    RawClient.joinStreams(group.coordinator(), "streams", "orders");
  }

  private Consumer<String, String> join(String group, Map<String, Object> more) throws Exception {
    Map<String, Object> all = Main.settings(more);
    all.putAll(Map.of("group.id", group, "enable.auto.commit", false, "client.id", group + "-app"));
    var consumer = new KafkaConsumer<String, String>(all);
    consumer.subscribe(List.of("orders", "stuck"));
    Main.await("the assignment of " + group, () -> {
      consumer.poll(POLL);
      var described = admin.describeConsumerGroups(List.of(group)).all().get().get(group);
      return consumer.assignment().size() == 5 && described.groupState() == GroupState.STABLE;
    });
    consumer.commitSync(Map.of(ORDERS, new OffsetAndMetadata(13)));
    return consumer;
  }
}
