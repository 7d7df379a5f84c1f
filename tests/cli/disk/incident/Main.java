// Leaves a cluster in the middle of its work, and prints what its Admin API says of it then.

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

// Usage: Main newest|legacy [COMMAND...], with the variables of `broker start`. The first argument
// is the release of the brokers. The command stops one of three, part of the way through.
public final class Main {
  public static void main(String[] args) {
    int status = 0;
    try {
      Admin admin = Admin.create(settings(Map.of()));
      boolean isNewest = args[0].equals("newest");
      new Incident(admin, isNewest, java.util.List.of(args).subList(1, args.length)).run();
      new Answers(admin, isNewest).print();
    } catch (Throwable failure) {
      failure.printStackTrace();
      status = 1;
    }
    System.out.flush();
    Runtime.getRuntime().halt(status); // No member leaves, and no transaction ends.
  }

  static Map<String, Object> settings(Map<String, Object> more) {
    Map<String, Object> all = new HashMap<>();
    all.put("bootstrap.servers", System.getenv("KAFKA_BOOTSTRAP"));
    all.put("retry.backoff.ms", 50);
    all.put("key.serializer", StringSerializer.class);
    all.put("value.serializer", StringSerializer.class);
    all.put("key.deserializer", StringDeserializer.class);
    all.put("value.deserializer", StringDeserializer.class);
    all.putAll(more);
    return all;
  }

  /** A refusal counts as not yet. */
  static void await(String what, Callable<Boolean> isDone) throws Exception {
    long deadline = System.nanoTime() + java.time.Duration.ofMinutes(3).toNanos();
    for (Exception last = null; System.nanoTime() < deadline || fail(what, last);) {
      try {
        if (isDone.call()) return;
      } catch (ExecutionException refusal) {
        last = refusal;
      }
      Thread.sleep(100);
    }
  }

  private static boolean fail(String what, Exception cause) {
    throw new IllegalStateException("gave up waiting for " + what, cause);
  }
}
