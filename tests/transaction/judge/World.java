// What Kafka's classes stand on here: a clock that is set by hand, no threads, and one real log.

import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ScheduledFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.server.util.Scheduler;
import org.apache.kafka.storage.internals.log.*;
import org.apache.kafka.storage.log.metrics.BrokerTopicStats;

final class World implements Time, Scheduler {
  final UnifiedLog log;
  long now = 1_000_000;

  World(Path folder) throws IOException {
    log = UnifiedLog.create(Files.createDirectories(folder).toFile(),
        new LogConfig(Map.of("segment.index.bytes", "4096")), 0, 0, this, new BrokerTopicStats(),
        this, 60_000, new ProducerStateManagerConfig(Integer.MAX_VALUE, true), 600_000,
        new LogDirFailureChannel(1), true, Optional.empty());
  }

  @Override public long milliseconds() { return now; }
  @Override public long nanoseconds() { return now * 1_000_000; }
  @Override public void sleep(long time) {}
  @Override public void waitObject(Object object, Supplier<Boolean> condition, long deadline) {}

  @Override public void startup() {}
  @Override public void shutdown() {}
  @Override public void resizeThreadPool(int size) {}

  /** A single task runs at once, and a periodic one never. */
  @Override
  public ScheduledFuture<?> schedule(String name, Runnable task, long delay, long period) {
    if (period < 0) task.run();
    return (ScheduledFuture<?>) Proxy.newProxyInstance(
        null, new Class<?>[] {ScheduledFuture.class}, (proxy, method, arguments) -> true);
  }
}
