// Prints seeded cases of placement, election and idempotence, each with Kafka's answer.

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.admin.AdminUtils;
import org.apache.kafka.admin.BrokerMetadata;
import org.apache.kafka.common.DirectoryId;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.metadata.PartitionChangeRecord;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.MemoryRecords;
import org.apache.kafka.common.record.SimpleRecord;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.controller.PartitionChangeBuilder;
import org.apache.kafka.controller.PartitionChangeBuilder.Election;
import org.apache.kafka.metadata.LeaderRecoveryState;
import org.apache.kafka.metadata.PartitionRegistration;
import org.apache.kafka.server.common.MetadataVersion;
import org.apache.kafka.storage.internals.log.AppendOrigin;
import org.apache.kafka.storage.internals.log.ProducerStateManager;
import org.apache.kafka.storage.internals.log.ProducerStateManagerConfig;

public final class Judge {
  private static final Random RANDOM = new Random(1);

  public static void main(String[] args) throws Exception {
    for (int i = 0; i < 150; i++) placement();
    for (int i = 0; i < 60; i++) elections();
    batches();
  }

  /** A count, then the numbers. */
  private static String list(List<Integer> numbers) {
    return numbers.size() + numbers.stream().map(n -> " " + n).collect(Collectors.joining());
  }

  private static List<Integer> boxed(int[] numbers) {
    return Arrays.stream(numbers).boxed().toList();
  }

  private static void print(Object... words) {
    System.out.println(Arrays.stream(words).map(String::valueOf).collect(Collectors.joining(" ")));
  }

  private static void placement() {
    int count = 1 + RANDOM.nextInt(7);
    int rackCount = RANDOM.nextInt(4);
    List<Integer> racks = IntStream.range(0, count)
                              .mapToObj(id -> rackCount == 0 ? -1 : RANDOM.nextInt(rackCount))
                              .toList();
    List<BrokerMetadata> brokers =
        IntStream.range(0, count)
            .mapToObj(id
                -> new BrokerMetadata(
                    id, Optional.of(racks.get(id)).filter(rack -> rack >= 0).map(String::valueOf)))
            .toList();
    int partitions = 1 + RANDOM.nextInt(12);
    int factor = 1 + RANDOM.nextInt(Math.min(count, 4));
    int start = RANDOM.nextInt(count);
    int first = RANDOM.nextInt(9);
    var placed = new TreeMap<>(
        AdminUtils.assignReplicasToBrokers(brokers, partitions, factor, start, first));
    print("place", list(racks), partitions, factor, first, start,
        list(placed.values().stream().flatMap(List::stream).toList()));
  }

  /** One partition through a series of failures, returns and changes of its ISR. */
  private static void elections() {
    List<Integer> replicas = new ArrayList<>(List.of(0, 1, 2, 3));
    Collections.shuffle(replicas, RANDOM);
    int[] ids = replicas.stream().mapToInt(id -> id).toArray();
    int minIsr = 1 + RANDOM.nextInt(3);
    boolean unclean = RANDOM.nextInt(3) == 0;
    var partition = new PartitionRegistration.Builder()
                        .setReplicas(ids)
                        .setIsr(ids)
                        .setLeader(ids[0])
                        .setDirectories(DirectoryId.migratingArray(ids.length))
                        .setLeaderEpoch(0)
                        .setPartitionEpoch(0)
                        .setLeaderRecoveryState(LeaderRecoveryState.RECOVERED)
                        .build();
    print("partition", list(replicas), minIsr, unclean ? 1 : 0);

    for (int step = 0; step < 10; step++) {
      List<Integer> active = replicas.stream().filter(id -> RANDOM.nextInt(3) > 0).toList();
      var change = new PartitionChangeBuilder(
          partition, Uuid.ONE_UUID, 0, active::contains, MetadataVersion.latestTesting(), minIsr)
                       .setDefaultDirProvider(id -> DirectoryId.MIGRATING)
                       .setEligibleLeaderReplicasEnabled(true)
                       .setUseLastKnownLeaderInBalancedRecovery(false);
      if (active.contains(partition.leader) && RANDOM.nextBoolean()) {
        change.setTargetIsr(active);
        print("alter", list(active));
      } else {
        boolean preferred = RANDOM.nextInt(4) == 0;
        List<Integer> lost =
            replicas.stream().filter(id -> !active.contains(id) && RANDOM.nextInt(4) == 0).toList();
        change.setTargetIsr(boxed(partition.isr).stream().filter(active::contains).toList())
            .setUncleanShutdownReplicas(lost)
            .setElection(preferred ? Election.PREFERRED
                    : unclean      ? Election.UNCLEAN
                                   : Election.ONLINE);
        print("elect", list(active), list(lost), preferred ? 1 : 0);
      }
      var record = change.build();
      if (record.isPresent())
        partition = partition.merge((PartitionChangeRecord) record.get().message());
      print("expect", partition.leader, partition.leaderEpoch, list(boxed(partition.isr)),
          list(boxed(partition.elr).stream().sorted().toList()));
    }
  }

  /** Batches of three producers, mostly in order, some near the wrap of the sequence. */
  private static void batches() throws Exception {
    var folder = Files.createTempDirectory("producers").toFile();
    folder.deleteOnExit();
    var state = new ProducerStateManager(new TopicPartition("t", 0), folder, 60000,
        new ProducerStateManagerConfig(86400000, false), Time.SYSTEM);
    int[] next = {0, 7, Integer.MAX_VALUE - 20};
    int[] epochs = new int[3];
    long offset = 0;
    for (int step = 0; step < 600; step++) {
      int id = RANDOM.nextInt(3);
      int epoch = Math.max(
          0, epochs[id] + (step > 150 && RANDOM.nextInt(6) == 0 ? RANDOM.nextInt(3) - 1 : 0));
      int slip = RANDOM.nextBoolean() ? 0 : 2 * (RANDOM.nextInt(9) - 7);
      int sequence =
          epoch > epochs[id] && RANDOM.nextBoolean() ? 0 : (next[id] + slip) & Integer.MAX_VALUE;
      var record = new SimpleRecord(0, (ByteBuffer) null, null);
      var batch = MemoryRecords
                      .withIdempotentRecords(
                          offset, Compression.NONE, id, (short) epoch, sequence, 0, record, record)
                      .batches()
                      .iterator()
                      .next();

      var duplicate = state.lastEntry(id).flatMap(entry -> entry.findDuplicateBatch(batch));
      Errors error = Errors.NONE;
      try {
        if (duplicate.isEmpty()) {
          var update = state.prepareUpdate(id, AppendOrigin.CLIENT);
          update.append(batch, Optional.empty());
          state.update(update);
          epochs[id] = epoch;
          next[id] = (sequence + 2) & Integer.MAX_VALUE;
        }
      } catch (RuntimeException refusal) {
        error = Errors.forException(refusal);
      }
      print("batch", offset, id, epoch, sequence, error.code(),
          duplicate.map(found -> found.firstOffset()).orElse(-1L));
      offset += 2;
    }
  }
}
