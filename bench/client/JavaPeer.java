// The Java client's side of bench/client/run, at its cheapest: it copies no consumed key or value.
// Usage: JavaPeer RECORDS_FILE < PASSES
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Properties;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;

public class JavaPeer {
  static final long INTERVAL_NANOS = 1_000_000;

  record Sample(byte[] key, byte[] value) {}

  record Pass(String work, String topic, int partitions, int count, Properties settings) {
    static Pass of(String line) {
      String[] words = line.split(" ");
      Properties settings = new Properties();
      for (int i = 4; i < words.length; i++) settings.put(words[i].split("=")[0], words[i].split("=")[1]);
      return new Pass(words[0], words[1], Integer.parseInt(words[2]), Integer.parseInt(words[3]), settings);
    }

    KafkaProducer<byte[], byte[]> producer() {
      return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    }
  }

  static double cpuSeconds() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
  }

  static void requireNo(Exception failure) {
    if (failure == null) return;
    failure.printStackTrace();
    Runtime.getRuntime().halt(1);
  }

  static double[] produce(Pass pass, Sample[] samples) {
    double started = cpuSeconds();
    Callback onResult = (place, failure) -> requireNo(failure);
    try (var producer = pass.producer()) {
      for (int i = 0; i < pass.count; i++) {
        Sample next = samples[i % samples.length];
        producer.send(new ProducerRecord<>(pass.topic, next.key, next.value), onResult);
      }
      producer.flush();
      return new double[] {cpuSeconds() - started};
    }
  }

  static int weightOf(ByteBuffer bytes) {
    return bytes.remaining() + bytes.get(bytes.limit() - 1);
  }

  static double[] consume(Pass pass) {
    double started = cpuSeconds();
    var consumer = new KafkaConsumer<>(pass.settings, new ByteBufferDeserializer(), new ByteBufferDeserializer());
    try (consumer) {
      consumer.assign(IntStream.range(0, pass.partitions).mapToObj(each -> new TopicPartition(pass.topic, each)).toList());
      long checksum = 0;
      for (int seen = 0; seen < pass.count; ) {
        for (var record : consumer.poll(Duration.ofSeconds(1))) {
          checksum += weightOf(record.key()) + weightOf(record.value());
          seen++;
        }
      }
      return new double[] {cpuSeconds() - started, checksum};
    }
  }

  static double[] latency(Pass pass, Sample[] samples) {
    double[] waits = new double[pass.count];
    try (var producer = pass.producer()) {
      long due = System.nanoTime();
      for (int i = 0; i < pass.count; i++) {
        due += INTERVAL_NANOS;
        while (System.nanoTime() < due) LockSupport.parkNanos(due - System.nanoTime());
        Sample next = samples[i % samples.length];
        int index = i;
        long sentAt = System.nanoTime();
        producer.send(new ProducerRecord<>(pass.topic, next.key, next.value), (place, failure) -> {
          waits[index] = (System.nanoTime() - sentAt) / 1e9;
          requireNo(failure);
        });
      }
    }
    return waits;
  }

  public static void main(String[] arguments) throws Exception {
    Sample[] samples = Files.readAllLines(Path.of(arguments[0])).stream()
        .map(line -> new Sample(line.split(" ")[0].getBytes(), line.split(" ")[1].getBytes()))
        .toArray(Sample[]::new);
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      Pass pass = Pass.of(line);
      double[] numbers = switch (pass.work) {
        case "produce" -> produce(pass, samples);
        case "consume" -> consume(pass);
        default -> latency(pass, samples);
      };
      System.out.println(Arrays.stream(numbers).mapToObj(Double::toString).collect(Collectors.joining(" ")));
    }
  }
}
