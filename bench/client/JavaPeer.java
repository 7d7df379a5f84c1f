// The Java client at its cheapest. It does its work twice and prints the CPU seconds of the second
// pass, so that neither the start of the JVM nor its compiler counts.
// Usage: JavaPeer produce|consume TOPIC PARTITIONS COUNT VALUES_FILE [SETTING=VALUE...]
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;

public class JavaPeer {
  static void measure(Runnable pass) {
    pass.run();
    Duration before = ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    pass.run();
    Duration after = ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    System.out.println(after.minus(before).toNanos() / 1e9);
  }

  static void produce(Properties settings, String topic, int count, byte[][] values) {
    Callback onResult = (place, failure) -> {
      if (failure == null) return;
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    };
    try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
      measure(() -> {
        for (int i = 0; i < count; i++) {
          producer.send(new ProducerRecord<>(topic, values[i % values.length]), onResult);
        }
        producer.flush();
      });
    }
  }

  static void consume(Properties settings, List<TopicPartition> partitions, int count) {
    try (var consumer = new KafkaConsumer<>(settings, new ByteBufferDeserializer(), new ByteBufferDeserializer())) {
      consumer.assign(partitions);
      measure(() -> {
        consumer.seekToBeginning(partitions);
        for (int seen = 0; seen < count; ) seen += consumer.poll(Duration.ofSeconds(1)).count();
      });
    }
  }

  public static void main(String[] words) throws Exception {
    Properties settings = new Properties();
    for (int i = 5; i < words.length; i++) settings.put(words[i].split("=")[0], words[i].split("=")[1]);
    int count = Integer.parseInt(words[3]);
    if (words[0].equals("produce")) {
      var lines = Files.readAllLines(Path.of(words[4]));
      produce(settings, words[1], count, lines.stream().map(String::getBytes).toArray(byte[][]::new));
    } else {
      var numbers = IntStream.range(0, Integer.parseInt(words[2]));
      consume(settings, numbers.mapToObj(each -> new TopicPartition(words[1], each)).toList(), count);
    }
  }
}
