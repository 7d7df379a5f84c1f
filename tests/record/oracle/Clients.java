// The Java producer and consumer, at the other end of a broker from kwire. The topics exist.
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

final class Clients {
  private static final String[] CODECS = {"none", "gzip", "snappy", "lz4", "zstd"};

  private final String bootstrap;

  Clients(String bootstrap) {
    this.bootstrap = bootstrap;
  }

  void run() throws Exception {
    for (String codec : CODECS) produce(codec);
    interleaveTransactions();
    print("from-kwire", "read_uncommitted", 0);
    print("from-java", "read_uncommitted", 0);
    print("transactions", "read_uncommitted", 0);
    print("transactions", "read_committed", 0);
    print("transactions", "read_committed", 51);
  }

  private KafkaProducer<byte[], byte[]> producer(Map<String, Object> settings) {
    Map<String, Object> all = new HashMap<>(settings);
    all.put("bootstrap.servers", bootstrap);
    all.put("retry.backoff.ms", 10);
    return new KafkaProducer<>(all, new ByteArraySerializer(), new ByteArraySerializer());
  }

  private static ProducerRecord<byte[], byte[]> record(String topic, int number, int repeats) {
    byte[] key = number % 3 == 0 ? null : ("key-" + number).getBytes(StandardCharsets.UTF_8);
    byte[] value = ("value-" + number).repeat(repeats).getBytes(StandardCharsets.UTF_8);
    var record = new ProducerRecord<>(topic, 0, key, number % 7 == 0 ? null : value);
    if (number % 2 == 0) record.headers().add("a", key).add("b", new byte[0]).add("a", key);
    return record;
  }

  private void produce(String codec) {
    try (var producer =
        producer(Map.of("compression.type", codec, "batch.size", 500_000, "linger.ms", 60_000))) {
      for (int i = 0; i < 50; i++) producer.send(record("from-java", i, 500));
    }
  }

  /** Three transactional producers and a plain one. One transaction is open at the end. */
  private void interleaveTransactions() throws Exception {
    List<KafkaProducer<byte[], byte[]>> producers = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      producers.add(producer(Map.of("transactional.id", "t" + i, "compression.type", CODECS[i * 2])));
      producers.get(i).initTransactions();
      producers.get(i).beginTransaction();
    }
    Random random = new Random(1);
    int number = 0;
    try (var plain = producer(Map.of())) {
      for (int step = 0; step < 80; step++) {
        int who = random.nextInt(4);
        var producer = who == 3 ? plain : producers.get(who);
        for (int i = random.nextInt(3); i >= 0; i--) producer.send(record("transactions", number++, 1));
        producer.flush();
        if (who == 3 || random.nextInt(3) != 0) continue;
        if (random.nextBoolean()) {
          producer.commitTransaction();
        } else {
          producer.abortTransaction();
        }
        producer.beginTransaction();
      }
    }
    for (var producer : producers) {
      producer.abortTransaction();
      producer.beginTransaction();
      // This succeeds only once the last marker is written, so the log then stands still.
      producer.send(record("transactions", number++, 1)).get();
    }
  }

  private void print(String topic, String isolation, long start) {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", bootstrap, "isolation.level", isolation, "fetch.max.wait.ms", 10);
    try (var consumer =
        new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      var partition = new TopicPartition(topic, 0);
      consumer.assign(List.of(partition));
      consumer.seek(partition, start);
      long end = consumer.endOffsets(List.of(partition)).get(partition);
      String name = topic + "/" + isolation + "/" + start + " ";
      while (consumer.position(partition) < end) {
        for (var got : consumer.poll(Duration.ofMillis(50))) {
          System.out.println(
              name
                  + Describer.record(
                      got.offset(), got.timestamp(), got.key(), got.value(), got.headers().toArray()));
        }
      }
      System.out.println(name + "next " + consumer.position(partition));
    }
  }
}
