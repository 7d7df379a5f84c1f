// Usage: coordinator|leader HISTORIES
// Prints seeded histories, a step on each line, with what Kafka's own classes do at that step.

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Random;

public final class Main {
  public static void main(String[] args) throws Exception {
    Path folder = Files.createTempDirectory("kwire-judge");
    try {
      for (int seed = 0; seed < Integer.parseInt(args[1]); seed++) {
        var random = new Random(seed);
        var world = new World(folder.resolve("log-" + seed));
        if (args[0].equals("leader")) {
          new LeaderHistory(random, world).play();
        } else {
          new CoordinatorHistory(random, world, seed % 4).play();
        }
        world.log.close();
      }
    } finally {
      try (var files = Files.walk(folder)) {
        files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
      }
    }
  }
}
