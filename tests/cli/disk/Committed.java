// Interleaves transactions on a broker, and prints what a read_committed consumer then gets.

import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

// The output is that of the format `%p %o %T %K %k %S %s\n`.
public final class Committed {
  private static final int PARTITIONS = 4;
  private static final Random CHANCE = new Random(1);

  // Each record is a second after the last, so that segments roll by time.
  private static long clock = 1_700_000_000_000L;

  public static void main(String[] args) throws Exception {
    try (Admin admin = Admin.create(settings(Map.of()))) {
      var configs = Map.of("segment.ms", "90000", "retention.ms", "-1");
      admin.createTopics(List.of(new NewTopic("orders", PARTITIONS, (short) 1).configs(configs)))
          .all()
          .get();
      var consumer = new KafkaConsumer<byte[], byte[]>(settings(Map.of("isolation.level",
          "read_committed", "auto.offset.reset", "earliest", "fetch.max.wait.ms", 20)));
      List<TopicPartition> partitions = new ArrayList<>();
      for (int n = 0; n < PARTITIONS; n++) partitions.add(new TopicPartition("orders", n));
      consumer.endOffsets(partitions); // Waits for the leaders.

      var plain = new KafkaProducer<byte[], byte[]>(settings(Map.of("linger.ms", 5000)));
      List<Producer<byte[], byte[]>> producers =
          List.of(transactional("none"), transactional("lz4"), transactional("zstd"));
      for (int step = 0; step < 120; step++) {
        Producer<byte[], byte[]> producer = producers.get(CHANCE.nextInt(producers.size()));
        send(step % 5 == 0 ? plain : producer, CHANCE.nextInt(PARTITIONS));
        if (CHANCE.nextInt(4) > 0) continue;
        if (CHANCE.nextBoolean())
          producer.commitTransaction();
        else
          producer.abortTransaction();
        producer.beginTransaction();
      }
      // Each next transaction can begin only once the markers of the last are written.
      for (var producer : producers) {
        producer.commitTransaction();
        producer.beginTransaction();
        send(producer, 0);
      }
      // Partitions 0 and 1 end in open transactions. That of 3 starts among deleted records.
      send(producers.get(0), 1);
      long hanging = send(producers.get(1), 3);
      for (int n = 0; n < PARTITIONS; n++) send(plain, n);
      admin
          .deleteRecords(Map.of(partitions.get(1), RecordsToDelete.beforeOffset(7),
              partitions.get(2), RecordsToDelete.beforeOffset(58), partitions.get(3),
              RecordsToDelete.beforeOffset(hanging + 1)))
          .all()
          .get();
      print(consumer, partitions);
    }
    Runtime.getRuntime().halt(0); // Closing a producer would abort its transaction.
  }

  private static Map<String, Object> settings(Map<String, Object> more) {
    Map<String, Object> all = new HashMap<>(more);
    all.put("bootstrap.servers", System.getenv("KAFKA_BOOTSTRAP"));
    all.put("retry.backoff.ms", 20);
    all.put("key.serializer", ByteArraySerializer.class);
    all.put("value.serializer", ByteArraySerializer.class);
    all.put("key.deserializer", ByteArrayDeserializer.class);
    all.put("value.deserializer", ByteArrayDeserializer.class);
    return all;
  }

  private static Producer<byte[], byte[]> transactional(String codec) {
    var producer = new KafkaProducer<byte[], byte[]>(settings(Map.of("transactional.id", codec,
        "compression.type", codec, "linger.ms", 5000, "transaction.timeout.ms", 900_000)));
    producer.initTransactions();
    producer.beginTransaction();
    return producer;
  }

  private static byte[] anyBytes() {
    int size = CHANCE.nextInt(12) - 1;
    if (size < 0) return null;
    byte[] bytes = new byte[size];
    CHANCE.nextBytes(bytes);
    return bytes;
  }

  /** Sends one batch, and returns its last offset. */
  private static long send(Producer<byte[], byte[]> producer, int partition) throws Exception {
    java.util.concurrent.Future<RecordMetadata> last = null;
    for (int n = 0; n < 4; n++) {
      var record = new ProducerRecord<>("orders", partition, clock += 1000, anyBytes(), anyBytes());
      if (n % 2 == 0) record.headers().add("trace", new byte[] {'x'}).add("flag", null);
      last = producer.send(record);
    }
    producer.flush();
    return last.get().offset();
  }

  private static void print(Consumer<byte[], byte[]> consumer, List<TopicPartition> partitions) {
    consumer.assign(partitions);
    Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
    Map<Integer, ByteArrayOutputStream> texts = new TreeMap<>();
    while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
      for (var record : consumer.poll(Duration.ofMillis(100))) {
        var text = texts.computeIfAbsent(record.partition(), n -> new ByteArrayOutputStream());
        text.writeBytes(
            (record.partition() + " " + record.offset() + " " + record.timestamp()).getBytes());
        for (byte[] bytes : new byte[][] {record.key(), record.value()}) {
          text.writeBytes((" " + (bytes == null ? -1 : bytes.length) + " ").getBytes());
          if (bytes != null) text.writeBytes(bytes);
        }
        text.write('\n');
      }
    }
    for (var text : texts.values()) System.out.writeBytes(text.toByteArray());
    System.out.flush();
  }
}
