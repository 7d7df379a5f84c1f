import java.io.*;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.Supplier;
import java.util.zip.CRC32;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.server.util.Scheduler;
import org.apache.kafka.storage.internals.log.*;
import org.apache.kafka.storage.internals.utils.Throttler;
import org.apache.kafka.storage.log.metrics.BrokerTopicStats;

/**
 * Usage: Replay SCRIPT FOLDER. Runs the steps of tests/io/script.cpp on Kafka's own log and
 * cleaner, and prints a line for each of them.
 */
public class Replay implements Time, Scheduler {
  private final ScheduledExecutorService idle = Executors.newSingleThreadScheduledExecutor();
  private final Path root;
  private long now = 0;
  private File directory;
  private LogConfig config;
  private UnifiedLog log;
  private boolean followsEnd;

  Replay(Path root) {
    this.root = root;
  }

  public static void main(String[] args) {
    try {
      Replay replay = new Replay(Path.of(args[1]));
      StringBuilder out = new StringBuilder();
      for (String line : Files.readAllLines(Path.of(args[0]))) {
        String[] words = line.split(" ");
        String answer = replay.step(words);
        out.append(words[0] + " " + answer + " | " + replay.describe() + "\n");
      }
      System.out.print(out);
      System.exit(0);
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private String step(String[] words) throws Exception {
    long number = words.length > 1 && !words[0].equals("append") ? Long.parseLong(words[1]) : 0;
    switch (words[0]) {
      case "create" -> create(words);
      case "append" -> log.appendAsFollower(
          MemoryRecords.readableRecords(ByteBuffer.wrap(HexFormat.of().parseHex(words[1]))),
          Integer.MAX_VALUE);
      case "roll" -> log.roll();
      case "epoch" -> log.assignEpochStartOffset((int) number, log.logEndOffset());
      case "truncate" -> {
        // Kafka loses the greatest timestamp of a segment that it cuts before it has loaded it.
        for (LogSegment segment : log.logSegments()) segment.maxTimestampSoFar();
        log.truncateTo(number);
      }
      case "watermark" -> {
        followsEnd = false;
        log.updateHighWatermark(number);
      }
      case "reopen" -> {
        return reopen();
      }
      case "crash" -> crash(number, Long.parseLong(words[2]));
      case "retain" -> {
        now = number;
        log.deleteOldSegments();
      }
      case "compact" -> {
        return compact(number, Long.parseLong(words[2]));
      }
      case "time" -> {
        return log.fetchOffsetByTimestamp(number, Optional.empty()).timestampAndOffsetOpt()
            .map(found -> found.offset + "," + found.timestamp + "," + found.leaderEpoch.orElse(-1))
            .orElse("none");
      }
      case "epoch-end" -> {
        return log.endOffsetForEpoch((int) number)
            .map(end -> end.epoch() + "," + end.offset()).orElse("-1,-1");
      }
      case "aborted" -> {
        StringBuilder text = new StringBuilder();
        for (var aborted : log.collectAbortedTransactions(number, Long.parseLong(words[2]))) {
          // Kafka also lists those that ended earlier in the same segment.
          if (aborted.lastOffset() < number) continue;
          text.append(aborted.producerId() + "@" + aborted.firstOffset() + ",");
        }
        return text.toString();
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
    if (followsEnd) log.updateHighWatermark(log.logEndOffset());
    return "";
  }

  private void create(String[] words) throws IOException {
    if (log != null) log.close();
    Map<String, String> settings = new HashMap<>(Map.of("cleanup.policy", "compact,delete"));
    for (int i = 2; i < words.length; i += 2) settings.put(words[i], words[i + 1]);
    config = new LogConfig(settings);
    directory = Files.createDirectories(root.resolve("script-" + words[1])).toFile();
    now = 0;
    open(0, 0, true);
  }

  private void open(long start, long recoveryPoint, boolean wasClean) throws IOException {
    log = UnifiedLog.create(directory, config, start, recoveryPoint, this, new BrokerTopicStats(),
        this, 60_000, new ProducerStateManagerConfig(Integer.MAX_VALUE, false), 600_000,
        new LogDirFailureChannel(1), wasClean, Optional.empty());
    followsEnd = true;
    log.updateHighWatermark(log.logEndOffset());
  }

  private void close() {
    log.prepareActiveSegmentForClose();
    log.close();
  }

  /** Answers with the checksum of the snapshot that closing wrote. */
  private String reopen() throws IOException {
    long end = log.logEndOffset();
    close();
    String snapshot = end == log.logStartOffset()
        ? "" : checksum(LogFileUtils.producerSnapshotFile(directory, end), Integer.MAX_VALUE);
    open(log.logStartOffset(), end, true);
    return snapshot;
  }

  private void crash(long lostBytes, long recoveryPoint) throws IOException {
    File last = log.activeSegment().log().file();
    close();
    try (RandomAccessFile file = new RandomAccessFile(last, "rw")) {
      file.setLength(file.length() - lostBytes);
    }
    open(log.logStartOffset(), recoveryPoint, false);
  }

  private String compact(long time, long firstDirty) throws Exception {
    Cleaner cleaner = new Cleaner(0, new SkimpyOffsetMap(1 << 16), 1 << 16, 1 << 20, 0.9,
        new Throttler(Double.MAX_VALUE, Long.MAX_VALUE, "io", "bytes", this), this, ignored -> {});
    long limit = Math.min(log.lastStableOffset(), log.activeSegment().baseOffset());
    return cleaner.doClean(new LogToClean(log, firstDirty, limit, true), time).getKey().toString();
  }

  private static String checksum(File file, int size) throws IOException {
    CRC32 crc = new CRC32();
    try (InputStream in = new FileInputStream(file)) {
      crc.update(in.readNBytes(size));
    }
    return Long.toString(crc.getValue());
  }

  /** The indexes of the active segment are read without their padding. */
  private String describe() throws IOException {
    StringBuilder text = new StringBuilder();
    text.append(log.logStartOffset() + " " + log.lastStableOffset() + " " + log.logEndOffset());
    for (LogSegment segment : log.logSegments()) {
      boolean isActive = segment == log.activeSegment();
      File aborts = segment.txnIndex().file();
      int all = Integer.MAX_VALUE;
      text.append(" [" + segment.baseOffset() + " " + checksum(segment.log().file(), all) + " "
          + checksum(segment.offsetIndexFile(), isActive ? segment.offsetIndex().sizeInBytes() : all) + " "
          + checksum(segment.timeIndexFile(), isActive ? segment.timeIndex().sizeInBytes() : all) + " "
          + (aborts.exists() ? checksum(aborts, all) : "0") + "]");
    }
    for (EpochEntry entry : log.leaderEpochCache().epochEntries()) {
      text.append(" e" + entry.epoch() + "@" + entry.startOffset());
    }
    Map<Long, Integer> sequences = log.activeProducersWithLastSequence();
    for (ProducerStateEntry entry : new TreeMap<>(log.producerStateManager().activeProducers()).values()) {
      text.append(" p" + entry.producerId() + "," + entry.producerEpoch() + "," + sequences.get(entry.producerId())
          + "," + entry.lastDataOffset() + "," + entry.currentTxnFirstOffset().orElse(-1) + ","
          + entry.coordinatorEpoch() + "," + entry.lastTimestamp());
    }
    return text.toString();
  }

  // The script sets the time.

  public long milliseconds() {
    return now;
  }

  public long nanoseconds() {
    return now * 1_000_000;
  }

  public void sleep(long ms) {
    now += ms;
  }

  public void waitObject(Object monitor, Supplier<Boolean> condition, long deadlineMs) {
    throw new UnsupportedOperationException();
  }

  // A single task runs at once, and a periodic one never.

  public ScheduledFuture<?> schedule(String name, Runnable task, long delayMs, long periodMs) {
    if (periodMs <= 0) task.run();
    return idle.schedule(() -> {}, 1, TimeUnit.DAYS);
  }

  public void startup() {}

  public void shutdown() {}

  public void resizeThreadPool(int size) {}
}
