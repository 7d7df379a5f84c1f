// Reads a table of fault scenarios. README.md describes the form.
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

final class Table {
  /** One row, with the script above it and the row's own words in place of each `$`. */
  record Scenario(Table table, int line, String words, List<String> flags, List<String> settings,
      List<String> steps, String expected) {
    String place() {
      return table.path.getFileName() + ":" + (line + 1) + " " + words;
    }
  }

  final List<Scenario> scenarios = new ArrayList<>();
  private final Path path;
  private final List<String> lines;

  Table(Path path) throws IOException {
    this.path = path;
    lines = Files.readAllLines(path);
    List<String> script = new ArrayList<>();
    for (int i = 0; i < lines.size(); i++) {
      String line = lines.get(i);
      if (line.isBlank()) {
        script.clear();
      } else if (line.startsWith("|")) {
        String[] cells = line.substring(1).split("\\|");
        String words = cells[0].strip();
        scenarios.add(new Scenario(this, i, words, items(script, "cluster:", words),
            items(script, "settings:", words), items(script, "steps:", words),
            cells[1].strip().replace("$", words)));
      } else {
        script.add(line);
      }
    }
  }

  /** Writes Java's outcome into the scenario's row. */
  synchronized void record(Scenario scenario, String outcome) throws IOException {
    String[] cells = lines.get(scenario.line).split("\\|");
    cells[2] = " " + outcome.replace(" " + scenario.words, " $") + " ";
    lines.set(scenario.line, String.join("|", cells).strip());
    Files.write(path, lines);
  }

  private static List<String> items(List<String> script, String heading, String words) {
    List<String> found = new ArrayList<>();
    for (String line : script) {
      if (!line.startsWith(heading)) continue;
      for (String item : line.substring(heading.length()).replace("$", words).split("; ")) {
        found.add(item.strip());
      }
    }
    return found;
  }
}
