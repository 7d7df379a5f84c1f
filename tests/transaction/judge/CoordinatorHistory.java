// Requests, wrong ones too, among failing writes and markers, timeouts and changes of coordinator.

import static org.apache.kafka.common.protocol.Errors.*;

import java.util.*;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.*;
import org.apache.kafka.common.requests.TransactionResult;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.ProducerIdAndEpoch;
import org.apache.kafka.coordinator.transaction.*;
import org.apache.kafka.server.common.RequestLocal;
import org.apache.kafka.server.common.TransactionVersion;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;
import scala.runtime.BoxedUnit;

final class CoordinatorHistory {
  private static final RequestLocal LOCAL = RequestLocal.noCaching();

  private final Random random;
  private final World world;
  private final List<String> effects = new ArrayList<>();
  private final Set<String> deletedTopics = new HashSet<>();
  /** By transactional id, what it has been seen to have. */
  private final Map<String, LinkedList<ProducerIdAndEpoch>> identities = new HashMap<>();
  private Broker broker;
  private short version;
  private int coordinatorEpoch = 0;
  private int step = 0;
  private boolean hasProducerIds = true;

  CoordinatorHistory(Random random, World world, int kind) {
    this.random = random;
    this.world = world;
    version = (short) Math.min(kind, 2);
  }

  void play() throws Exception {
    System.out.println("history ->");
    if (random.nextBoolean()) storeOldProducer();
    finishStep(restart());
    for (step = 1; step <= 100; step++) finishStep(act());
  }

  /** One whose epochs will soon run out. */
  private void storeOldProducer() throws Exception {
    short epoch = (short) (Short.MAX_VALUE - 1 - random.nextInt(3));
    var state = new TxnTransitMetadata(5, -1, -1, epoch, (short) -1, 500, TransactionState.EMPTY,
        new HashSet<>(), -1, world.now, TransactionVersion.TV_0);
    var batch = MemoryRecords.withRecords(Compression.NONE,
        new SimpleRecord(world.now, TransactionLog.keyToBytes("a"),
            TransactionLog.valueToBytes(state, TransactionVersion.fromFeatureLevel(version))));
    System.out.println("log " + HexFormat.of().formatHex(Utils.toArray(batch.buffer())) + " ->");
    world.log.appendAsLeader(batch, 0);
  }

  private void finishStep(String command) {
    broker.advance();
    Collections.sort(effects);
    System.out.println((command + " -> " + String.join("; ", effects)).trim());
    effects.clear();
  }

  private String act() throws Exception {
    if (!broker.writes.isEmpty() && random.nextInt(4) > 0) return reportWrite();
    if (!broker.markers.isEmpty() && random.nextInt(5) > 0) return reportMarker();
    if (!hasProducerIds && random.nextInt(3) == 0) return toggleProducerIds();
    String id = random.nextInt(60) == 0 ? "" : pick("a", "a", "a", "b");
    int choice = random.nextInt(100);
    if (choice < 10) return initialize(id);
    if (choice < 38) return add(id);
    if (choice < 46) return verify(id);
    if (choice < 78) return end(id);
    if (choice < 83) return describe(id);
    if (choice < 86) return list();
    if (choice < 89 && !broker.hasFilledTable) return restart();
    if (choice < 91) return toggleProducerIds();
    if (choice == 91) {
      deletedTopics.add("gone");
      return "delete gone";
    }
    int time = pick(1, 100, 499, 500, 500, 501, 501, 3000);
    world.now += time;
    return "wait " + time;
  }

  private String restart() throws Exception {
    if (step > 0 && version < 2 && random.nextInt(4) == 0) version++;
    broker = new Broker(world, version, ++coordinatorEpoch, deletedTopics, () -> {
      if (!hasProducerIds) throw COORDINATOR_LOAD_IN_PROGRESS.exception();
      return 100 + step;
    }, effects);
    return "start " + version + " " + coordinatorEpoch;
  }

  private String toggleProducerIds() {
    hasProducerIds = !hasProducerIds;
    return "ids " + (hasProducerIds ? 1 : 0);
  }

  private String reportWrite() throws Exception {
    String id = pick(broker.writes.keySet().toArray(String[]::new));
    Broker.Write write = broker.writes.remove(id);
    Errors code = NONE;
    if (random.nextInt(7) == 0) {
      code = write.isCompletion() || random.nextBoolean()
          ? pick(REQUEST_TIMED_OUT, NOT_ENOUGH_REPLICAS, NOT_ENOUGH_REPLICAS_AFTER_APPEND)
          : pick(UNKNOWN_TOPIC_OR_PARTITION, NOT_LEADER_OR_FOLLOWER, KAFKA_STORAGE_ERROR,
                MESSAGE_TOO_LARGE, RECORD_LIST_TOO_LARGE, CORRUPT_MESSAGE);
    }
    if (code == NONE || code == REQUEST_TIMED_OUT) world.log.appendAsLeader(write.batch(), 0);
    write.report().accept(code);
    return "stored " + id + " " + code.code();
  }

  private String reportMarker() {
    String name = pick(broker.markers.keySet().toArray(String[]::new));
    Errors code = NONE;
    if (random.nextInt(6) == 0) {
      code = pick(UNKNOWN_TOPIC_OR_PARTITION, NOT_LEADER_OR_FOLLOWER, NOT_ENOUGH_REPLICAS,
          NOT_ENOUGH_REPLICAS_AFTER_APPEND, REQUEST_TIMED_OUT, KAFKA_STORAGE_ERROR,
          UNSUPPORTED_VERSION, UNSUPPORTED_FOR_MESSAGE_FORMAT,
          pick(INVALID_PRODUCER_EPOCH, TRANSACTION_COORDINATOR_FENCED));
    }
    broker.markers.remove(name).accept(code);
    return "marked " + code.code() + " " + name;
  }

  /** Mostly the right id and epoch; else those from before, or near ones. */
  private ProducerIdAndEpoch claim(String id) {
    var known = broker.coordinator.handleDescribeTransactions(id);
    var right = new ProducerIdAndEpoch(known.producerId(), known.producerEpoch());
    var seen = identities.computeIfAbsent(id, unused -> new LinkedList<>(List.of(right)));
    if (!seen.getFirst().equals(right)) seen.addFirst(right);
    return switch (random.nextInt(16)) {
      case 0, 1, 2 -> seen.get(Math.min(1, seen.size() - 1));
      case 3 -> seen.get(random.nextInt(seen.size()));
      case 4 -> new ProducerIdAndEpoch(right.producerId, (short) (right.epoch + pick(-1, 1)));
      default -> right;
    };
  }

  private String initialize(String id) {
    var claimed = claim(id);
    if (random.nextBoolean() || claimed.epoch == -1) claimed = ProducerIdAndEpoch.NONE;
    int timeout = random.nextInt(8) == 0 ? pick(-1, 0, 2000, 2001) : 500;
    int token = step;
    broker.coordinator.handleInitProducerId(id, timeout, false, false,
        claimed.epoch == -1 ? Option.empty() : Option.apply(claimed),
        result -> answer(token, result.error(), result.producerId(), result.producerEpoch()),
        LOCAL);
    return command("init", id, claimed) + " " + timeout;
  }

  private String add(String id) {
    var claimed = claim(id);
    var protocol = chooseProtocol();
    var partitions = choosePartitions();
    int token = step;
    try {
      broker.coordinator.handleAddPartitionsToTransaction(id, claimed.producerId, claimed.epoch,
          hashed(partitions), code -> answer(token, code), protocol, LOCAL);
    } catch (IllegalArgumentException noEpochYet) {
      answer(token, UNKNOWN_SERVER_ERROR);
    }
    return command("add", id, claimed) + " " + protocol.featureLevel() + words(partitions);
  }

  private String verify(String id) {
    var claimed = claim(id);
    var partition = new TopicPartition("t", random.nextInt(2));
    broker.coordinator.handleVerifyPartitionsInTransaction(id, claimed.producerId, claimed.epoch,
        Set.of(partition), result -> answer(step, forCode(result.topicResults().iterator().next()
            .resultsByPartition().iterator().next().partitionErrorCode())));
    return command("verify", id, claimed) + " 2" + words(List.of(partition));
  }

  private String end(String id) {
    var claimed = claim(id);
    var protocol = chooseProtocol();
    boolean commits = random.nextBoolean();
    int token = step;
    try {
      broker.coordinator.handleEndTransaction(id, claimed.producerId, claimed.epoch,
          TransactionResult.forId(commits), protocol,
          (code, producer, epoch) -> answer(token, code, producer, epoch), LOCAL);
    } catch (IllegalArgumentException noEpochLeft) {
      answer(token, UNKNOWN_SERVER_ERROR, -1, -1);
    }
    return command("end", id, claimed) + " " + protocol.featureLevel() + (commits ? " 1" : " 0");
  }

  private String describe(String id) {
    var known = broker.coordinator.handleDescribeTransactions(id);
    var partitions = new ArrayList<TopicPartition>();
    for (var topic : known.topics()) {
      topic.partitions().forEach(index -> partitions.add(new TopicPartition(topic.topic(), index)));
    }
    partitions.sort(
        Comparator.comparing(TopicPartition::topic).thenComparing(TopicPartition::partition));
    answer(step, forCode(known.errorCode()), known.producerId(), known.producerEpoch(),
        known.transactionTimeoutMs(), known.transactionStartTimeMs(),
        "'" + known.transactionState() + "'" + words(partitions));
    return "describe \"" + id + "\"";
  }

  private String list() {
    long duration = pick(-1, -1, 0, 500);
    String state = pick("", "", "Ongoing", "CompleteAbort", "Dead", "empty");
    long producer = random.nextInt(4) == 0 ? claim("a").producerId : -1;
    var listed = broker.coordinator.handleListTransactions(
        CollectionConverters.asScala(producer < 0 ? Set.<Object>of() : Set.<Object>of(producer))
            .toSet(),
        CollectionConverters.asScala(state.isEmpty() ? Set.<String>of() : Set.of(state)).toSet(),
        duration, null);
    String found = listed.transactionStates().stream()
        .map(one -> " " + one.transactionalId() + " " + one.producerId() + " "
            + one.transactionState())
        .sorted().collect(Collectors.joining());
    answer(step, forCode(listed.errorCode()), listed.unknownStateFilters().size() + found);
    return "list \"" + state + "\" " + producer + " " + duration;
  }

  /** Kafka cannot store a transaction of the newer protocol under version 0. */
  private TransactionVersion chooseProtocol() {
    boolean isNewer = version > 0 && (version == 2) == (random.nextInt(6) > 0);
    return isNewer ? TransactionVersion.TV_2 : TransactionVersion.TV_0;
  }

  /** Now and then enough of them for Java's hash tables to collide and to grow. */
  private List<TopicPartition> choosePartitions() {
    boolean isWide = random.nextInt(25) == 0;
    var partitions = new ArrayList<TopicPartition>();
    for (int count = 1 + random.nextInt(isWide ? 30 : 2); count > 0; count--) {
      String topic = pick("t", "t", "gone");
      if (isWide) topic = "t" + random.nextInt(count % 2 == 0 ? 2 : 99);
      if (deletedTopics.contains(topic)) topic = "t";
      partitions.add(new TopicPartition(topic, random.nextInt(isWide ? 99 : 2)));
    }
    return partitions;
  }

  /** As a broker collects them from a request. */
  private static Set<TopicPartition> hashed(List<TopicPartition> partitions) {
    var set = new HashSet<TopicPartition>();
    partitions.forEach(set::add);
    return set;
  }

  private BoxedUnit answer(int token, Errors code, Object... details) {
    var text = new StringBuilder("answer " + token + " " + code.name());
    for (Object detail : details) text.append(' ').append(detail);
    effects.add(text.toString());
    return BoxedUnit.UNIT;
  }

  private static String command(String name, String id, ProducerIdAndEpoch claimed) {
    return name + " \"" + id + "\" " + claimed.producerId + " " + claimed.epoch;
  }

  private static String words(List<TopicPartition> partitions) {
    return partitions.stream().map(one -> " " + one.topic() + " " + one.partition())
        .collect(Collectors.joining());
  }

  @SafeVarargs
  private <T> T pick(T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
