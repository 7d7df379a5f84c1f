// Kafka's coordinator as the judge of groups with the consumer protocol.
//   play COUNT   prints that many seeded histories: requests, Kafka's responses, and its records
//   load FILE    loads the logs that kwire wrote, and fails unless it sees the same groups in them

import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.*;
import org.apache.kafka.common.protocol.*;
import org.apache.kafka.common.requests.TransactionResult;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;
import org.apache.kafka.coordinator.common.runtime.*;
import org.apache.kafka.coordinator.group.*;
import org.apache.kafka.coordinator.group.generated.OffsetCommitKey;
import org.apache.kafka.coordinator.group.metrics.GroupCoordinatorMetrics;
import org.apache.kafka.coordinator.group.modern.share.ShareGroupConfig;
import org.apache.kafka.server.authorizer.AuthorizableRequestContext;
import org.apache.kafka.timeline.SnapshotRegistry;

@SuppressWarnings("unchecked")
public final class ConsumerJudge {
  static final Random RANDOM = new Random(1);
  static final HexFormat HEX = HexFormat.of();
  static final GroupCoordinatorConfig CONFIG = GroupCoordinatorConfig.fromProps(Map.of());
  static final GroupCoordinatorMetrics METRICS = new GroupCoordinatorMetrics();
  static final GroupCoordinatorRecordSerde SERDE = new GroupCoordinatorRecordSerde();
  static final long LATEST = Long.MAX_VALUE;
  static final long PRODUCER = 7;

  record Topic(String name, Uuid id, int partitionCount)
      implements CoordinatorMetadataImage.TopicMetadata {
    public List<String> partitionRacks(int partition) {
      return new ArrayList<>();
    }
  }

  record Image(Collection<Topic> all, long version) implements CoordinatorMetadataImage {
    public Set<Uuid> topicIds() {
      return Set.copyOf(all.stream().map(Topic::id).toList());
    }

    public Set<String> topicNames() {
      return Set.copyOf(all.stream().map(Topic::name).toList());
    }

    public Optional<TopicMetadata> topicMetadata(String name) {
      return all.stream().filter(topic -> topic.name.equals(name)).findAny().map(topic -> topic);
    }

    public Optional<TopicMetadata> topicMetadata(Uuid id) {
      return all.stream().filter(topic -> topic.id.equals(id)).findAny().map(topic -> topic);
    }

    public CoordinatorMetadataDelta emptyDelta() {
      return CoordinatorMetadataDelta.EMPTY;
    }

    public boolean isEmpty() {
      return all.isEmpty();
    }
  }

  record Delta(List<Uuid> createdTopicIds, List<Uuid> changedTopicIds, Set<Uuid> deletedTopicIds,
      CoordinatorMetadataImage image) implements CoordinatorMetadataDelta {}

  record Timeout(long due, CoordinatorTimer.TimeoutOperation<CoordinatorRecord> operation) {}

  static final class Member {
    String id;
    String instance;
    int epoch;
    List<ConsumerGroupHeartbeatRequestData.TopicPartitions> given = List.of();
    List<ConsumerGroupHeartbeatRequestData.TopicPartitions> owned = List.of();
  }

  final Map<String, Topic> topics = new TreeMap<>();
  final Map<String, Timeout> timeouts = new TreeMap<>();
  final List<Runnable> log = new ArrayList<>();
  final List<Object[]> tasks = new ArrayList<>();
  GroupCoordinatorShard shard;
  long now = 1_700_000_000_000L;
  int lastNumber = 0;
  /** Kafka matches patterns later and kwire at once, so only the records can be compared. */
  boolean usesPatterns = false;

  public static void main(String[] args) throws Throwable {
    if (args[0].equals("load")) {
      load(Files.readAllLines(Path.of(args[1])));
      return;
    }
    for (int history = 0; history < Integer.parseInt(args[1]); history++) {
      new ConsumerJudge().play(history % 6 == 5);
    }
  }

  static void load(List<String> lines) {
    var judge = new ConsumerJudge();
    int compared = 0;
    for (String line : lines) {
      String[] words = line.split(" ");
      switch (words[0]) {
        case "start" -> judge = new ConsumerJudge();
        case "topic" -> judge.setTopic(words[1], Long.valueOf(words[2]), Integer.valueOf(words[3]));
        case "record" -> judge.store(-1, SERDE.deserialize(bytes(words[1]), bytes(words[2])));
        default -> {
          String seen = hex(judge.describe(), 1);
          if (!seen.equals(words[1])) throw new AssertionError(line + ", but " + judge.describe());
          compared++;
        }
      }
    }
    if (compared == 0) throw new AssertionError("no group to compare");
    System.out.println("Kafka sees the same " + compared + " times");
  }

  static ByteBuffer bytes(String hex) {
    return hex.equals("-") ? null : ByteBuffer.wrap(HEX.parseHex(hex));
  }

  static String hex(byte[] bytes) {
    return bytes == null ? "-" : HEX.formatHex(bytes);
  }

  static String hex(Message message, int version) {
    return hex(MessageUtil.byteBufferToArray(
        MessageUtil.toByteBufferAccessor(message, (short) version).buffer()));
  }

  static <T> T fake(Class<T> type, BiFunction<String, Object[], Object> answer) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type},
        (proxy, method, arguments) -> answer.apply(method.getName(), arguments)));
  }

  static AuthorizableRequestContext context(int version) {
    return fake(AuthorizableRequestContext.class, (method, arguments) -> switch (method) {
      case "requestVersion" -> version;
      case "clientAddress" -> InetAddress.getLoopbackAddress();
      default -> "client";
    });
  }

  ConsumerJudge() {
    restart();
  }

  void restart() {
    var settings = new GroupConfigManager(CONFIG, ShareGroupConfig.fromProps(Map.of()));
    var builder = new GroupCoordinatorShard.Builder(CONFIG, settings);
    builder.withAuthorizerPlugin(Optional.empty());
    builder.withSnapshotRegistry(new SnapshotRegistry(new LogContext()));
    builder.withTime(fake(Time.class, (method, arguments) -> now));
    builder.withTimer(fake(CoordinatorTimer.class, this::setTimer));
    builder.withExecutor(fake(CoordinatorExecutor.class,
        (method, arguments) -> method.equals("schedule") && tasks.add(arguments)));
    builder.withCoordinatorMetrics(METRICS);
    builder.withTopicPartition(new TopicPartition("__consumer_offsets", 0));
    shard = builder.build();
    timeouts.clear();
    log.forEach(Runnable::run);
    shard.onLoaded(image());
  }

  Object setTimer(String method, Object[] arguments) {
    if (method.equals("cancel")) timeouts.remove(arguments[0]);
    if (method.equals("schedule")) {
      var operation = arguments[arguments.length - 1];
      timeouts.put((String) arguments[0], new Timeout(now + (long) arguments[1],
          (CoordinatorTimer.TimeoutOperation<CoordinatorRecord>) operation));
    }
    return false;
  }

  Image image() {
    return new Image(List.copyOf(topics.values()), ++lastNumber);
  }

  /** With no partitions, it is deleted. */
  void setTopic(String name, long number, int count) {
    Image before = image();
    Uuid id = new Uuid(1, number);
    Topic old = count == 0 ? topics.remove(name) : topics.put(name, new Topic(name, id, count));
    Set<Uuid> deleted = old == null || count > 0 && old.id.equals(id) ? Set.of() : Set.of(old.id);
    shard.onMetadataUpdate(new Delta(List.of(id), List.of(id), deleted, before), image());
  }

  void store(long producer, CoordinatorRecord record) {
    long offset = log.size();
    append(() -> shard.replay(offset, producer, (short) 0, record));
  }

  void append(Runnable entry) {
    log.add(entry);
    entry.run();
  }

  <T> T apply(long producer, CoordinatorResult<T, CoordinatorRecord> result) {
    for (CoordinatorRecord record : result.records()) {
      store(producer, record);
      if (record.key() instanceof OffsetCommitKey) continue;
      say("record", hex(SERDE.serializeKey(record)), hex(SERDE.serializeValue(record)));
    }
    return result.response();
  }

  void say(Object... words) {
    if (usesPatterns && !Set.of("start", "topic", "record", "loaded").contains(words[0])) return;
    System.out.println(String.join(" ", List.of(words).stream().map(Object::toString).toList()));
  }

  static boolean chance(int percent) {
    return RANDOM.nextInt(100) < percent;
  }

  void play(boolean withPatterns) throws Throwable {
    usesPatterns = withPatterns;
    say("start");
    changeTopic("a", 1, 4);
    List<Member> members = List.of(new Member(), new Member(), new Member(), new Member());
    members.get(0).instance = "z";
    members.get(1).instance = "y";
    for (int step = 1; step <= 80; step++) {
      Member member = members.get(RANDOM.nextInt(members.size()));
      int choice = RANDOM.nextInt(100);
      if (choice < 58) heartbeat(member);
      else if (choice < 72) pass(List.of(300, 1000, 1000, 9000, 30000).get(RANDOM.nextInt(5)));
      else if (choice < 76) changeTopic("b", 2 + RANDOM.nextInt(2), RANDOM.nextInt(4));
      else if (choice < 98) useOffsets(member, step);
      else {
        say("restart");
        restart();
      }
      for (Object[] task : List.copyOf(tasks)) {
        Object outcome = ((CoordinatorExecutor.TaskRunnable<?>) task[1]).run();
        var operation = (CoordinatorExecutor.TaskOperation<CoordinatorRecord, Object>) task[2];
        apply(-1, operation.onComplete(outcome, null));
      }
      tasks.clear();
      if (step % 20 == 0) {
        say("describe", hex(describe(), 1));
        say("loaded", hex(describe(), 1));
      }
    }
  }

  void changeTopic(String name, long number, int count) {
    Topic old = topics.get(name);
    if (old != null && count > 0 && old.id.getLeastSignificantBits() == number) {
      count += old.partitionCount;
    }
    say("topic", name, number, count);
    setTopic(name, number, count);
  }

  void pass(long span) {
    long end = now + span;
    while (true) {
      var first = timeouts.entrySet().stream().min(Comparator.comparing(one -> one.getValue().due));
      if (first.isEmpty() || first.get().getValue().due > end) break;
      Timeout timeout = timeouts.remove(first.get().getKey());
      now = timeout.due;
      apply(-1, timeout.operation.generateRecords());
    }
    now = end;
    say("wait", span);
  }

  /** It may ask for another epoch, keep what it should give up, or miss the response. */
  void heartbeat(Member member) {
    boolean joins = member.epoch <= 0;
    if (joins && (member.id == null || member.instance != null || chance(50))) {
      member.id = "m" + ++lastNumber;
    }
    if (joins) member.given = List.of();
    if (joins || chance(75)) member.owned = member.given;
    var request = new ConsumerGroupHeartbeatRequestData().setGroupId("g").setMemberId(member.id)
        .setMemberEpoch(joins ? 0 : member.epoch);
    if (!joins && chance(4)) request.setMemberEpoch(member.epoch + 1);
    if (!joins && chance(10)) {
      request.setMemberEpoch(member.instance != null && chance(70) ? -2 : -1);
    }
    if (request.memberEpoch() <= 0 || chance(50)) request.setInstanceId(member.instance);
    if (!joins && chance(3)) request.setMemberId("stranger");
    if (joins || chance(80)) request.setTopicPartitions(member.owned);
    if (joins || chance(12)) {
      var wanted = List.of(List.of("a"), List.of("b", "a"), List.of("a", "b"), List.of("b"),
          List.<String>of());
      // Kafka may take a member that joins with no topic to want what the others want.
      request.setSubscribedTopicNames(wanted.get(RANDOM.nextInt(joins ? 4 : 5)));
      request.setRebalanceTimeoutMs(20_000).setServerAssignor("range");
      if (usesPatterns) request.setSubscribedTopicRegex(chance(70) ? ".*" : "");
    }
    var response = new ConsumerGroupHeartbeatResponseData();
    try {
      response = apply(-1, shard.consumerGroupHeartbeat(context(1), request));
    } catch (ApiException refusal) {
      response.setErrorCode(Errors.forException(refusal).code());
    }
    List<ConsumerGroupHeartbeatRequestData.TopicPartitions> given = null;
    if (response.assignment() != null) {
      var all = new ArrayList<>(response.assignment().topicPartitions());
      all.sort(Comparator.comparing(one -> one.topicId()));
      all.forEach(one -> one.setPartitions(one.partitions().stream().sorted().toList()));
      response.assignment().setTopicPartitions(all);
      given = all.stream().map(one -> new ConsumerGroupHeartbeatRequestData.TopicPartitions()
          .setTopicId(one.topicId()).setPartitions(one.partitions())).toList();
    }
    say("heartbeat", hex(request, 1), hex(response, 1));
    if (!joins && chance(8)) return;
    member.epoch = response.memberEpoch();
    if (given != null) member.given = given;
  }

  static short codeOf(Supplier<Short> request) {
    try {
      return request.get();
    } catch (ApiException refusal) {
      return Errors.forException(refusal).code();
    }
  }

  /** Prints the action, the member, its epoch, the partition of topic a, an offset and a code. */
  void useOffsets(Member member, long offset) {
    boolean isNamed = member.id != null && chance(85);
    String id = isNamed ? member.id : "";
    int epoch = isNamed ? member.epoch + List.of(0, 0, -1, -1, -2, 1).get(RANDOM.nextInt(6)) : -1;
    int index = RANDOM.nextInt(4);
    Uuid topicId = topics.get("a").id;
    String action = List.of("commit", "commit", "txn-commit", "txn-commit", "marker", "fetch",
        "fetch", "fetch", "delete").get(RANDOM.nextInt(9));
    long[] shown = {offset};
    short code = codeOf(() -> switch (action) {
      case "commit" -> {
        var partition = new OffsetCommitRequestData.OffsetCommitRequestPartition()
            .setPartitionIndex(index).setCommittedOffset(offset);
        var topic = new OffsetCommitRequestData.OffsetCommitRequestTopic().setName("a")
            .setTopicId(topicId).setPartitions(List.of(partition));
        apply(-1, shard.commitOffset(context(9), new OffsetCommitRequestData().setGroupId("g")
            .setMemberId(id).setGenerationIdOrMemberEpoch(epoch).setTopics(List.of(topic))));
        yield (short) 0;
      }
      case "txn-commit" -> {
        var partition = new TxnOffsetCommitRequestData.TxnOffsetCommitRequestPartition()
            .setPartitionIndex(index).setCommittedOffset(offset);
        var topic = new TxnOffsetCommitRequestData.TxnOffsetCommitRequestTopic().setName("a")
            .setTopicId(topicId).setPartitions(List.of(partition));
        var request = new TxnOffsetCommitRequestData().setGroupId("g").setMemberId(id)
            .setGenerationIdOrMemberEpoch(epoch).setTopics(List.of(topic));
        apply(PRODUCER, shard.commitTransactionalOffset(context(5 + index % 2), request));
        yield (short) 0;
      }
      case "marker" -> {
        var outcome = index > 0 ? TransactionResult.COMMIT : TransactionResult.ABORT;
        append(() -> shard.replayEndTransactionMarker(PRODUCER, (short) 0, outcome));
        yield (short) 0;
      }
      case "fetch" -> {
        shown[0] = -1;
        var topic = new OffsetFetchRequestData.OffsetFetchRequestTopics().setName("a")
            .setPartitionIndexes(List.of(index));
        var request = new OffsetFetchRequestData.OffsetFetchRequestGroup().setGroupId("g")
            .setMemberId(isNamed ? id : null).setMemberEpoch(epoch).setTopics(List.of(topic));
        var answer = shard.fetchOffsets(request, LATEST).topics().get(0).partitions().get(0);
        shown[0] = answer.committedOffset();
        yield answer.errorCode();
      }
      default -> {
        var topic = new OffsetDeleteRequestData.OffsetDeleteRequestTopic().setName("a");
        topic.partitions().add(new OffsetDeleteRequestData.OffsetDeleteRequestPartition());
        var request = new OffsetDeleteRequestData().setGroupId("g");
        request.topics().add(topic);
        var response = apply(-1, shard.deleteOffsets(context(0), request));
        yield response.topics().find("a").partitions().find(0).errorCode();
      }
    });
    say(action, isNamed ? id : "-", epoch, index, shown[0], code);
  }

  /** In order, and without the texts that kwire has its own words for. */
  ConsumerGroupDescribeResponseData describe() {
    var groups = shard.consumerGroupDescribe(List.of("g"), LATEST);
    groups.get(0).setErrorMessage(null).members().sort(Comparator.comparing(one -> one.memberId()));
    for (var member : groups.get(0).members()) {
      member.setClientHost("");
      member.setSubscribedTopicNames(member.subscribedTopicNames().stream().sorted().toList());
      for (var assignment : List.of(member.assignment(), member.targetAssignment())) {
        var all = new ArrayList<>(assignment.topicPartitions());
        all.sort(Comparator.comparing(one -> one.topicId()));
        all.forEach(one -> one.setPartitions(one.partitions().stream().sorted().toList()));
        assignment.setTopicPartitions(all);
      }
    }
    return new ConsumerGroupDescribeResponseData().setGroups(groups);
  }
}
