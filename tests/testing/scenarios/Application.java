// Takes a scenario's steps with Kafka's Java client. application.hpp does the same with ours.
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

final class Application implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(20);
  private static final Duration PAUSE = Duration.ofMillis(200);
  private static final int MOST_ERRORS = 20;
  private static final TopicPartition FIRST = new TopicPartition("t", 0);

  private final Cluster cluster;
  private final Map<String, Object> settings = new HashMap<>();
  private KafkaProducer<String, String> producer;
  private KafkaConsumer<String, String> consumer;
  private Instant deadline;
  private String firstError;
  private int errors;
  private int written;
  private boolean mustAbort;
  private final Set<Integer> seen = new HashSet<>();
  private final Map<Integer, Integer> highest = new HashMap<>();
  private boolean repeats;
  private boolean reorders;

  Application(Cluster cluster, List<String> given) {
    this.cluster = cluster;
    settings.putAll(Map.of("bootstrap.servers", cluster.servers, "auto.offset.reset", "earliest",
        "enable.auto.commit", "false", "isolation.level", "read_committed",
        "max.block.ms", PATIENCE.toMillis()));
    for (String setting : given) settings.put(setting.split("=")[0], setting.split("=", 2)[1]);
  }

  String run(List<String> steps) throws Exception {
    if (!steps.get(0).startsWith("create-topic t ")) cluster.run("create-topic t 1");
    for (String step : steps) {
      deadline = Instant.now().plus(PATIENCE);
      if (!take(step)) return firstError == null ? "waits" : "stops " + firstError;
    }
    return (firstError == null ? "delivers" : "recovers " + firstError)
        + (repeats ? ", repeats" : "") + (reorders ? ", reorders" : "");
  }

  private boolean take(String step) throws Exception {
    String[] words = step.split(" ");
    String rest = step.substring(words[0].length()).strip();
    switch (words[0]) {
      case "send":
        return send(Integer.parseInt(words[1]), words.length > 2 ? Integer.parseInt(words[2]) : 0);
      case "init":
        producer = newProducer(true);
        return until(() -> call(producer::initTransactions));
      case "transact":
        return transact(rest);
      case "rival":
        try (KafkaProducer<String, String> rival = newProducer(true)) {
          return call(rival::initTransactions);
        }
      case "assign":
        consumer = newConsumer(false);
        return call(() -> consumer.assign(List.of(FIRST)));
      case "subscribe":
        consumer = newConsumer(true);
        return call(() -> consumer.subscribe(List.of(FIRST.topic())));
      case "read":
        return until(() -> seen.size() == written);
      case "commit":
        return until(() -> holdsPartition() && call(() -> consumer.commitSync(timeLeft())));
      case "leave":
        consumer.close(CloseOptions.timeout(PATIENCE));
        consumer = null;
        return true;
      case "hit":
        return until(() -> cluster.run("pending").equals("ok 0")) && sleep(500);
      case "sleep":
        return sleep(Integer.parseInt(rest));
      default:
        cluster.run(step);
        return true;
    }
  }

  private boolean send(int count, int partition) throws Exception {
    if (producer == null) producer = newProducer(false);
    List<Integer> left = new ArrayList<>();
    while (left.size() < count) left.add(written++);
    return until(() -> {
      List<Integer> values = List.copyOf(left);
      List<Future<RecordMetadata>> results = new ArrayList<>();
      for (int value : values) results.add(write(value, partition));
      for (int i = 0; i < values.size(); i++) {
        Future<RecordMetadata> result = results.get(i);
        if (attempt(() -> await(result))) left.remove(values.get(i));
      }
      return left.isEmpty();
    });
  }

  private boolean transact(String interruption) throws Exception {
    int value = written++;
    List<String> once = new ArrayList<>(interruption.isEmpty() ? List.of() : List.of(interruption));
    return until(() -> {
      if (mustAbort) producer.abortTransaction();
      mustAbort = true;
      producer.beginTransaction();
      await(write(value, 0));
      if (!once.isEmpty()) take(once.remove(0));
      producer.sendOffsetsToTransaction(Map.of(FIRST, new OffsetAndMetadata(value)), group());
      producer.commitTransaction();
      mustAbort = false;
      return true;
    });
  }

  @SuppressWarnings("removal")
  private static ConsumerGroupMetadata group() {
    return new ConsumerGroupMetadata("g");
  }

  private boolean sleep(int milliseconds) throws Exception {
    Instant end = Instant.now().plusMillis(milliseconds);
    deadline = deadline.plusMillis(milliseconds);
    return until(() -> Instant.now().isAfter(end));
  }

  /** Polls and tries again, until it is done, out of time, or plain that errors go on. */
  private boolean until(Callable<Boolean> isDone) throws Exception {
    while (!attempt(isDone)) {
      if (errors >= MOST_ERRORS || timeLeft().isZero()) return false;
      if (consumer == null || !attempt(this::poll)) Thread.sleep(PAUSE.toMillis());
    }
    return true;
  }

  private boolean attempt(Callable<Boolean> action) throws IOException {
    try {
      return action.call();
    } catch (Exception failure) {
      if (timeLeft().isZero()) return false;
      if (errors++ == 0) {
        firstError = nameOf(failure);
        cluster.run("heal");
      }
      return false;
    }
  }

  private boolean poll() {
    for (ConsumerRecord<String, String> record : consumer.poll(PAUSE)) {
      int value = Integer.parseInt(record.value());
      if (!seen.add(value)) {
        repeats = true;
      } else if (value < highest.merge(record.partition(), value, Math::max)) {
        reorders = true;
      }
    }
    return true;
  }

  private boolean holdsPartition() {
    return consumer.assignment().contains(FIRST) && consumer.position(FIRST, timeLeft()) >= 0;
  }

  /** The value is so long that with a `batch.size` of 0 each record has a batch of its own. */
  private Future<RecordMetadata> write(int value, int partition) {
    String text = String.format("%050d", value);
    return producer.send(new ProducerRecord<>(FIRST.topic(), partition, null, text));
  }

  private boolean await(Future<RecordMetadata> result) throws Exception {
    result.get(timeLeft().toMillis() + 1, TimeUnit.MILLISECONDS);
    return true;
  }

  private static boolean call(Runnable action) {
    action.run();
    return true;
  }

  /** None from a moment before the deadline, since Kafka's timers round down. */
  private Duration timeLeft() {
    Duration left = Duration.between(Instant.now(), deadline);
    return left.toMillis() < 20 ? Duration.ZERO : left;
  }

  private KafkaProducer<String, String> newProducer(boolean isTransactional) {
    Map<String, Object> all = new HashMap<>(settings);
    all.put("metric.reporters", "");
    if (isTransactional) all.put("transactional.id", "x");
    return new KafkaProducer<>(all, new StringSerializer(), new StringSerializer());
  }

  private KafkaConsumer<String, String> newConsumer(boolean isMember) {
    Map<String, Object> all = new HashMap<>(settings);
    all.put("metric.reporters", "");
    if (isMember) all.put("group.id", "g");
    return new KafkaConsumer<>(all, new StringDeserializer(), new StringDeserializer());
  }

  /** The error code that the deepest cause stands for or quotes, or else the name of its class. */
  private static String nameOf(Throwable failure) {
    while (failure.getCause() != null) failure = failure.getCause();
    String text = String.valueOf(failure.getMessage());
    for (Errors code : Errors.values()) {
      if (code == Errors.NONE) continue;
      if (code.exception().getClass() == failure.getClass()) return code.name();
    }
    for (Errors code : Errors.values()) {
      if (code == Errors.NONE) continue;
      if (text.contains(code.message()) || text.contains("error code " + code.code() + " ")) {
        return code.name();
      }
    }
    return failure.getClass().getSimpleName();
  }

  @Override
  public void close() {
    if (producer != null) producer.close(Duration.ZERO);
    try {
      if (consumer != null) consumer.close(CloseOptions.timeout(Duration.ZERO));
    } catch (RuntimeException unfinished) {
      // The outcome is known, and a consumer that has failed may throw its error again.
    }
  }
}
