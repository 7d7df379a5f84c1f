// Kafka's transaction coordinator, with its writes and markers held back until they are reported.

import java.lang.reflect.Proxy;
import java.util.*;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.zip.CRC32C;
import kafka.coordinator.transaction.*;
import kafka.server.KafkaConfig;
import kafka.server.ReplicaManager;
import org.apache.kafka.clients.ClientResponse;
import org.apache.kafka.common.*;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.protocol.*;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.requests.*;
import org.apache.kafka.common.requests.ProduceResponse.PartitionResponse;
import org.apache.kafka.common.utils.internals.LogContext;
import org.apache.kafka.coordinator.transaction.*;
import org.apache.kafka.metadata.MetadataCache;
import org.apache.kafka.server.common.*;
import org.apache.kafka.storage.internals.log.*;
import scala.Function1;
import scala.Option;
import scala.runtime.BoxedUnit;

final class Broker {
  record Write(MemoryRecords batch, boolean isCompletion, Consumer<Errors> report) {}

  private static final KafkaConfig NODE = new KafkaConfig(Map.of("node.id", "1",
      "process.roles", "broker", "controller.listener.names", "CONTROLLER",
      "controller.quorum.voters", "2@localhost:9093"), false);

  final TransactionCoordinator coordinator;
  /** By transactional id. */
  final TreeMap<String, Write> writes = new TreeMap<>();
  /** By partition and producer ids. Each partition has a leader of its own. */
  final TreeMap<String, Consumer<Errors>> markers = new TreeMap<>();
  /** A hash table was exactly full. After a load, its size would depend on the version of Java. */
  boolean hasFilledTable = false;

  private final World world;
  private final List<String> effects;
  private final TransactionMarkerChannelManager channel;

  Broker(World world, short version, int epoch, Set<String> deletedTopics, LongSupplier producerIds,
      List<String> effects) throws Exception {
    this.world = world;
    this.effects = effects;
    var features = FinalizedFeatures.of(
        MetadataVersion.latestProduction(), Map.of("transaction.version", version), 0);
    Map<String, Node> leaders = new HashMap<>();
    var metadata = (MetadataCache) Proxy.newProxyInstance(MetadataCache.class.getClassLoader(),
        new Class<?>[] {MetadataCache.class}, (proxy, method, arguments) -> {
          if (method.getName().equals("features")) return features;
          if (deletedTopics.contains(arguments[0])) return Optional.empty();
          return Optional.of(leaders.computeIfAbsent(
              arguments[0] + " " + arguments[1], name -> new Node(leaders.size(), name, 1)));
        });

    var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    var replicas = (Replicas) ((sun.misc.Unsafe) field.get(null)).allocateInstance(Replicas.class);
    replicas.broker = this;

    var config = new TransactionConfig(
        3000, 2000, 1, (short) 1, 1 << 20, 1 << 16, 1, 1, 1, false, 1000);
    var states =
        new TransactionStateManager(1, world, replicas, metadata, config, world, new Metrics());
    channel = new TransactionMarkerChannelManager(NODE, metadata, null, states, world) {
      @Override public void start() {}
      @Override public void wakeup() {}
    };
    ProducerIdManager ids = producerIds::getAsLong;
    coordinator = new TransactionCoordinator(
        config, world, () -> ids, states, channel, world, new LogContext());
    coordinator.startup(() -> 1, false);
    coordinator.onElection(0, epoch);
  }

  /** Does what Kafka's timers and its sending thread would. */
  void advance() {
    coordinator.abortTimedOutTransactions(aborted -> (code, id, epoch) -> BoxedUnit.UNIT);
    coordinator.transactionManager().removeExpiredTransactionalIds();
    for (var sent : channel.generateRequests()) {
      var request = (WriteTxnMarkersRequest) sent.request.build();
      var producers = new TreeSet<Long>();
      for (var marker : request.markers()) {
        producers.add(marker.producerId());
        effects.add(String.format("marker %s %d %d %s %d %d", sent.destination.host(),
            marker.producerId(), marker.producerEpoch(), marker.transactionResult(),
            marker.coordinatorEpoch(), marker.transactionVersion()));
      }
      var header = new RequestHeader(ApiKeys.WRITE_TXN_MARKERS, request.version(), "", 0);
      String name = sent.destination.host();
      for (long producer : producers) name += " " + producer;
      markers.put(name, code -> sent.handler.onComplete(
          new ClientResponse(header, null, "", 0, 0, false, null, null, answer(request, code))));
    }
  }

  private static WriteTxnMarkersResponse answer(WriteTxnMarkersRequest request, Errors code) {
    Map<Long, Map<TopicPartition, Errors>> codes = new HashMap<>();
    for (var marker : request.markers()) {
      codes.put(marker.producerId(), Map.of(marker.partitions().get(0), code));
    }
    return new WriteTxnMarkersResponse(codes);
  }

  private void hold(MemoryRecords batch, Consumer<Errors> report) {
    var record = batch.records().iterator().next();
    var read = TransactionLog.read(record.key(), record.value());
    String id;
    String state = "Tombstone";
    if (read instanceof TransactionLog.TxnRecord stored) {
      id = stored.transactionId();
      state = stored.metadata().state().stateName();
      int count = stored.metadata().topicPartitions().size();
      hasFilledTable |= count % 12 == 0 && Integer.bitCount(count / 12) == 1;
    } else {
      id = ((TransactionLog.TxnTombstone) read).transactionId();
    }
    var crc = new CRC32C();
    crc.update(batch.buffer());
    effects.add(String.format("write %s %x", id, crc.getValue()));
    writes.put(id, new Write(batch, state.startsWith("Complete"), report));
  }

  /** Its constructor never runs. */
  private static final class Replicas extends ReplicaManager {
    Broker broker;

    Replicas() {
      super(null, null, null, null, null, null, null, null, null, null, null, null, null, null,
          null, null, null, null, null, null, null);
    }

    @Override
    public Option<UnifiedLog> getLog(TopicPartition name) {
      return Option.apply(broker.world.log);
    }

    @Override
    public Option<Object> getLogEndOffset(TopicPartition name) {
      return Option.apply(broker.world.log.logEndOffset());
    }

    /** So small that each tombstone gets a batch of its own. */
    @Override
    public Option<LogConfig> getLogConfig(TopicPartition name) {
      return Option.apply(SMALL_BATCHES);
    }

    private static final LogConfig SMALL_BATCHES = new LogConfig(Map.of("max.message.bytes", "70"));

    @Override
    public org.apache.kafka.common.TopicIdPartition topicIdPartition(TopicPartition name) {
      return new org.apache.kafka.common.TopicIdPartition(Uuid.ONE_UUID, name);
    }

    @Override
    @SuppressWarnings({"rawtypes", "unchecked"})
    public void appendRecords(long timeout, short acks, boolean mayBeInternal, AppendOrigin origin,
        scala.collection.Map batches, Function1 respond, Function1 count, RequestLocal local,
        scala.collection.Map guards, short version) {
      var entry = (scala.Tuple2) batches.head();
      broker.hold((MemoryRecords) entry._2(),
          code -> respond.apply(Map.of(entry._1(), new PartitionResponse(code))));
    }
  }
}
