// Runs Kafka's DumpLogSegments many times in one JVM.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Base64;
import org.apache.kafka.common.utils.internals.Exit;
import org.apache.kafka.tools.DumpLogSegments;

// Each line of the input is the arguments of one run, with tabs between them. Each line of the
// output is its exit status, and then its standard output and standard error in base64.
public final class DumpLogs {
  public static void main(String[] args) throws Exception {
    PrintStream results = System.out;
    // The tool exits by itself only after wrong usage, and then with 1.
    Exit.setExitProcedure((status, message) -> { throw new IllegalStateException(message); });
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = input.readLine()) != null;) {
      var out = new ByteArrayOutputStream();
      var err = new ByteArrayOutputStream();
      System.setOut(new PrintStream(out, true, UTF_8));
      System.setErr(new PrintStream(err, true, UTF_8));
      int status = 0;
      try {
        DumpLogSegments.main(line.split("\t", -1));
      } catch (Exception uncaught) {
        status = 1;
      }
      var base64 = Base64.getEncoder();
      results.println(status + " " + base64.encodeToString(out.toByteArray()) + " "
          + base64.encodeToString(err.toByteArray()));
    }
  }
}
