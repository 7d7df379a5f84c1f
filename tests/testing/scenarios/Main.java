// Usage: Main CLUSTER_PROGRAM [--record] TABLE...
// Holds Kafka's Java client to the tables. With --record it runs only the rows whose outcome is
// `?`, and writes what it sees there.
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

public final class Main {
  /** A scenario mostly waits. */
  private static final int AT_ONCE = 24;

  public static void main(String[] arguments) throws Exception {
    String program = arguments[0];
    boolean records = arguments[1].equals("--record");
    ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE);
    List<Future<Boolean>> runs = new ArrayList<>();
    for (String path : List.of(arguments).subList(records ? 2 : 1, arguments.length)) {
      for (Table.Scenario scenario : new Table(Path.of(path)).scenarios) {
        if (records && !scenario.expected().equals("?")) continue;
        runs.add(threads.submit(() -> run(program, scenario, records)));
      }
    }
    int failures = 0;
    for (Future<Boolean> run : runs) {
      if (!run.get()) failures++;
    }
    System.out.println(runs.size() + " scenarios, " + failures + " failures");
    System.exit(failures == 0 && !runs.isEmpty() ? 0 : 1);
  }

  private static boolean run(String program, Table.Scenario scenario, boolean records) {
    try (Cluster cluster = new Cluster(program, scenario.flags());
        Application application = new Application(cluster, scenario.settings())) {
      String outcome = application.run(scenario.steps());
      if (records) scenario.table().record(scenario, outcome);
      if (records || outcome.equals(scenario.expected())) return true;
      System.out.println(scenario.place() + ": " + outcome + ", not " + scenario.expected());
    } catch (Exception | AssertionError mistake) {
      System.out.println(scenario.place() + ": " + mistake);
    }
    return false;
  }
}
