// Kafka's own classes under JMH. Usage: Peer SECONDS WORK...
// With 0 seconds it times nothing, and only gives its answers.

package peer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

@State(Scope.Thread)
public class Peer {
  /** One operation. `answer` turns what it returned into the number that every side must give. */
  interface Work {
    long run() throws IOException;

    default long answer(long returned) throws IOException { return returned; }
  }

  @Param("") public String name;
  private Work work;

  static Path path(String name) { return Path.of(System.getenv("KWIRE_BENCH_INPUTS"), name); }

  static ByteBuffer input(String name) throws IOException {
    return ByteBuffer.wrap(Files.readAllBytes(path(name)));
  }

  static long crc(byte[] bytes, int size) {
    var crc = new CRC32C();
    crc.update(bytes, 0, size);
    return crc.getValue();
  }

  private static Work named(String name) throws IOException {
    if (name.startsWith("batch-")) return Batches.named(name);
    if (name.startsWith("index-") || name.startsWith("segment-")) return Logs.named(name);
    if (name.equals("fetch-response-read")) return Traffic.readFetchResponse();
    if (name.equals("produce-request-build")) return Traffic.buildProduceRequest();
    if (!name.startsWith("crc32")) return Messages.named(name);
    byte[] bytes = input(name).array();
    if (name.startsWith("crc32c-")) return () -> crc(bytes, bytes.length);
    return () -> {
      var crc = new CRC32();
      crc.update(bytes, 0, bytes.length);
      return crc.getValue();
    };
  }

  @Setup
  public void prepare() throws IOException {
    work = named(name);
  }

  @Benchmark
  public long run() throws IOException {
    return work.run();
  }

  /**
   * Each piece of work has a JVM of its own, so that the JIT sees no other. Its heap is touched
   * first, so that no page fault is timed.
   */
  private static double leastTime(String name, double seconds) throws RunnerException {
    var options = new OptionsBuilder()
                      .param("name", name)
                      .mode(Mode.AverageTime)
                      .timeUnit(TimeUnit.NANOSECONDS)
                      .forks(1)
                      .jvmArgs("-Xms384m", "-Xmn256m", "-XX:+AlwaysPreTouch", "-XX:+UseParallelGC",
                          "-Dorg.slf4j.simpleLogger.defaultLogLevel=error")
                      .warmupIterations(2)
                      .warmupTime(TimeValue.seconds(1))
                      .measurementIterations(name.startsWith("segment-") ? 10 : 60)
                      .measurementTime(TimeValue.milliseconds((long) (seconds * 1000 / 5)))
                      .shouldFailOnError(true)
                      .verbosity(VerboseMode.SILENT)
                      .build();
    return new Runner(options).runSingle().getPrimaryResult().getStatistics().getMin();
  }

  public static void main(String[] args) throws Exception {
    double seconds = Double.parseDouble(args[0]);
    for (String name : Arrays.copyOfRange(args, 1, args.length)) {
      double best = seconds > 0 ? leastTime(name, seconds) : Double.POSITIVE_INFINITY;
      Work once = named(name);
      System.out.println(name + " " + best + " " + Long.toUnsignedString(once.answer(once.run())));
    }
  }
}
