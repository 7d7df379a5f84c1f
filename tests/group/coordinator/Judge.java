// Prints seeded histories of one group's records, with the offsets that Kafka has after each step.

import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.requests.TransactionResult;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;
import org.apache.kafka.coordinator.common.runtime.CoordinatorExecutor;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorTimer;
import org.apache.kafka.coordinator.group.GroupConfigManager;
import org.apache.kafka.coordinator.group.GroupCoordinatorConfig;
import org.apache.kafka.coordinator.group.GroupCoordinatorShard;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupMetadataKey;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupMetadataValue;
import org.apache.kafka.coordinator.group.generated.GroupMetadataKey;
import org.apache.kafka.coordinator.group.generated.GroupMetadataValue;
import org.apache.kafka.coordinator.group.generated.OffsetCommitKey;
import org.apache.kafka.coordinator.group.generated.OffsetCommitValue;
import org.apache.kafka.coordinator.group.metrics.GroupCoordinatorMetrics;
import org.apache.kafka.coordinator.group.modern.share.ShareGroupConfig;
import org.apache.kafka.server.common.ApiMessageAndVersion;
import org.apache.kafka.timeline.SnapshotRegistry;

public final class Judge {
  private static final Random RANDOM = new Random(1);
  private static final GroupCoordinatorConfig CONFIG = GroupCoordinatorConfig.fromProps(Map.of());
  private static final GroupCoordinatorMetrics METRICS = new GroupCoordinatorMetrics();
  private static final GroupMetadataKey GROUP = new GroupMetadataKey().setGroup("g");

  private final SnapshotRegistry snapshots = new SnapshotRegistry(new LogContext());
  private final GroupCoordinatorShard shard;
  private long logEnd = 0;

  public static void main(String[] args) {
    for (int history = 0; history < 40; history++) {
      System.out.println("start 0 0 -1 -1");
      Judge judge = new Judge();
      for (int step = 0; step < 20; step++) {
        int producer = RANDOM.nextInt(3) - 1;
        int partition = RANDOM.nextInt(2);
        String action = judge.act(producer, partition, step);
        System.out.println(action + " " + producer + " " + partition + judge.offsets());
      }
    }
  }

  @SuppressWarnings("unchecked")
  private Judge() {
    var settings = new GroupConfigManager(CONFIG, ShareGroupConfig.fromProps(Map.of()));
    var builder = new GroupCoordinatorShard.Builder(CONFIG, settings);
    builder.withAuthorizerPlugin(Optional.empty());
    builder.withSnapshotRegistry(snapshots);
    builder.withTime(Time.SYSTEM);
    builder.withTimer(idle(CoordinatorTimer.class));
    builder.withExecutor(idle(CoordinatorExecutor.class));
    builder.withCoordinatorMetrics(METRICS);
    builder.withTopicPartition(new TopicPartition("__consumer_offsets", 0));
    shard = builder.build();
  }

  private static <T> T idle(Class<T> type) {
    return type.cast(Proxy.newProxyInstance(
        type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> null));
  }

  private String act(int producer, int partition, int offset) {
    var key = new OffsetCommitKey().setGroup("g").setTopic("t").setPartition(partition);
    int choice = RANDOM.nextInt(24);
    if (choice < 10) {
      replay(producer, key, new OffsetCommitValue().setOffset(offset));
      return "offset";
    }
    if (choice < 17) {
      var result = choice < 15 ? TransactionResult.COMMIT : TransactionResult.ABORT;
      shard.replayEndTransactionMarker(Math.max(producer, 0), (short) 0, result);
      return choice < 15 ? "commit" : "abort";
    }
    if (choice < 19) {
      replay(producer, key, null);
      return "tombstone";
    }
    if (choice == 19) {
      replay(-1, GROUP, new GroupMetadataValue().setProtocolType("consumer").setGeneration(1));
      return "group";
    }
    if (choice == 20) {
      replay(-1, GROUP, null);
      return "group-tombstone";
    }
    if (choice == 21) {
      replay(-1, GROUP, null);
      replay(-1, new ConsumerGroupMetadataKey().setGroupId("g"), new ConsumerGroupMetadataValue());
      return "upgrade";
    }
    if (choice == 22) {
      var topic = new GroupCoordinatorShard.DeletedTopic(Uuid.ONE_UUID, "t");
      shard.onTopicsDeleted(List.of(topic)).records().forEach(record -> replay(-1, record));
      return "delete-topic";
    }
    shard.deleteGroups(null, List.of("g")).records().forEach(record -> replay(-1, record));
    return "delete-group";
  }

  private void replay(int producer, ApiMessage key, ApiMessage value) {
    replay(producer,
        value == null ? CoordinatorRecord.tombstone(key)
                      : CoordinatorRecord.record(key, new ApiMessageAndVersion(value, (short) 0)));
  }

  private void replay(int producer, CoordinatorRecord record) {
    shard.replay(logEnd++, producer, (short) 0, record);
  }

  /** Read from a snapshot, as for a client that does not wait for open transactions. */
  private String offsets() {
    snapshots.idempotentCreateSnapshot(++logEnd);
    var topic = new OffsetFetchRequestTopics().setName("t").setPartitionIndexes(List.of(0, 1));
    var request = new OffsetFetchRequestGroup().setGroupId("g").setTopics(List.of(topic));
    var partitions = shard.fetchOffsets(request, logEnd).topics().get(0).partitions();
    return " " + partitions.get(0).committedOffset() + " " + partitions.get(1).committedOffset();
  }
}
