// Compares Kafka's reading of damaged batches with kwire's, for tests/project/fuzz/against-java.
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.util.HexFormat;

final class Mutants {
  /**
   * A line is the bytes in hex, and then either "refused" and the cause, or "read" or "bad-key" and
   * the description. It is answered by a verdict, a cause and the line, with tabs between.
   */
  static void compare() throws IOException {
    var lines = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = lines.readLine()) != null; ) {
      String[] words = line.split(" ", 3);
      System.out.println(judge(HexFormat.of().parseHex(words[0]), words[1], words[2]) + "\t" + line);
    }
  }

  private static String judge(byte[] bytes, String outcome, String ours) {
    String theirs;
    try {
      theirs = String.join(";", Describer.describe(ByteBuffer.wrap(bytes))) + ";";
    } catch (RuntimeException | Error refusal) {
      Throwable root = refusal;
      while (root.getCause() != null) root = root.getCause();
      String cause = root.getMessage() == null ? root.getClass().getName() : root.getMessage();
      return outcome.equals("refused") ? "neither\t" : "kwire\t" + cause;
    }
    // Java does not look at what follows a count of 0, whatever is wrong with it.
    if (outcome.equals("refused")) {
      return "Java\t" + (theirs.contains(" count 0 ") ? "record_count is zero" : ours);
    }
    if (theirs.equals(ours)) return "both\t";
    boolean isKeyReplaced = outcome.equals("bad-key") && noKeys(theirs).equals(noKeys(ours));
    return isKeyReplaced ? "both\tnot UTF-8" : "unequal\t" + theirs;
  }

  private static String noKeys(String description) {
    return description.replaceAll("\\S+=", "=");
  }
}
