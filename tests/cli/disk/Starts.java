// Starts a broker on one set of log directories after another, and says what it serves. The starts
// share a JVM, which makes each several times cheaper.

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.Exit;

/**
 * Usage: Starts SETTINGS BOOTSTRAP TOPIC... Each line of input is a value of log.dirs. Each answer
 * is a JSON array: the offsets of each topic's partition 0 by its name, or null if the broker died;
 * and then whether this process can start another.
 */
public final class Starts {
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static volatile CompletableFuture<Void> death;

  public static void main(String[] args) throws Exception {
    Exit.setHaltProcedure((status, message) -> die());
    Exit.setExitProcedure((status, message) -> die());
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null;) {
      Properties settings = Utils.loadProps(args[0]);
      settings.put("log.dirs", line);
      if (!start(settings, args[1], List.of(args).subList(2, args.length))) break;
    }
    Runtime.getRuntime().halt(0);
  }

  private static void die() {
    var cause = new IllegalStateException("the broker ends its process");
    death.completeExceptionally(cause);
    throw cause;
  }

  private static <T> CompletableFuture<T> inThread(java.util.function.Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, task -> new Thread(task).start());
  }

  private static boolean start(Properties settings, String bootstrap, List<String> topics)
      throws Exception {
    death = new CompletableFuture<>();
    KafkaRaftServer server;
    try {
      server = new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
    } catch (RuntimeException failure) {
      failure.printStackTrace();
      return answer("null", true);
    }

    var starter = new CompletableFuture<Thread>();
    var started = inThread(() -> {
      starter.complete(Thread.currentThread());
      server.startup();
      return null;
    });
    String served = "null";
    try {
      CompletableFuture.anyOf(started, death).get();
      var reads = topics.stream().map(topic -> inThread(() -> read(bootstrap, topic))).toList();
      var all = CompletableFuture.allOf(reads.toArray(CompletableFuture[] ::new));
      CompletableFuture.anyOf(death, all).get();
      served =
          reads.stream().map(CompletableFuture::join).collect(Collectors.joining(",", "{", "}"));
    } catch (ExecutionException failure) {
      failure.printStackTrace();
      starter.get().interrupt();
    }

    var stopped = started.handle((none, failure) -> none).thenCompose(none -> inThread(() -> {
      server.shutdown();
      return true;
    }));
    return answer(served,
        stopped.exceptionally(failure -> false)
            .completeOnTimeout(false, 15, TimeUnit.SECONDS)
            .get());
  }

  private static boolean answer(String served, boolean goesOn) {
    System.out.println("[" + served + "," + goesOn + "]");
    return goesOn;
  }

  /** As far as a consumer gets. A partition that is not served at all has the one offset -1. */
  private static String read(String bootstrap, String topic) {
    var partition = List.of(new TopicPartition(topic, 0));
    Map<String, Object> settings = Map.of("bootstrap.servers", bootstrap, "fetch.max.wait.ms", 20,
        "allow.auto.create.topics", false, "auto.offset.reset", "earliest");
    var bytes = new ByteArrayDeserializer();
    List<Long> offsets = new ArrayList<>();
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    CompletableFuture<Void> ownDeath = death;
    try (var consumer = new KafkaConsumer<>(settings, bytes, bytes)) {
      consumer.assign(partition);
      while (consumer.currentLag(partition.get(0)).orElse(1) > 0) {
        if (System.nanoTime() > deadline || ownDeath.isDone())
          throw new KafkaException("gave up on " + topic);
        consumer.poll(Duration.ofMillis(50)).forEach(record -> offsets.add(record.offset()));
      }
    } catch (KafkaException failure) {
      failure.printStackTrace();
      if (offsets.isEmpty()) offsets.add(-1L);
    }
    return "\"" + topic + "\":" + offsets;
  }
}
