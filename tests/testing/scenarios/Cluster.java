// A running kwire-test-cluster.
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;

final class Cluster implements AutoCloseable {
  final String servers;
  private final Process process;
  private final BufferedReader replies;
  private final PrintWriter commands;

  /** Each of `flags` is NAME=VALUE. */
  Cluster(String program, List<String> flags) throws IOException {
    List<String> words = new ArrayList<>(List.of(program, "--session-timeout-ms=1000"));
    if (flags.stream().noneMatch(flag -> flag.startsWith("brokers="))) words.add("--brokers=1");
    for (String flag : flags) words.add("--" + flag);
    process = new ProcessBuilder(words).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    replies = process.inputReader();
    commands = new PrintWriter(process.outputWriter(), true);
    servers = replies.readLine();
  }

  /** Returns the reply. A refusal is a mistake in the table, and so no `Exception`. */
  String run(String command) throws IOException {
    commands.println(command);
    String reply = replies.readLine();
    if (reply == null || !reply.startsWith("ok")) throw new AssertionError(command + ": " + reply);
    return reply;
  }

  @Override
  public void close() {
    process.destroy();
  }
}
