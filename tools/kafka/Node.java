// One node of a test cluster, for `broker`. Formatting and serving share a JVM, which saves
// starting a second one.

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;

/** Usage: Node SETTINGS READY_FILE OWNER_PID [STORAGE_TOOL_ARGUMENTS...], where 0 is no owner. */
public final class Node {
  public static void main(String[] args) {
    try {
      endWith(Long.parseLong(args[2]));
      if (args.length > 3)
        format(Arrays.copyOfRange(args, 3, args.length));

      var server =
          new KafkaRaftServer(KafkaConfig.fromProps(Utils.loadProps(args[0]), false), Time.SYSTEM);
      Runtime.getRuntime().addShutdownHook(new Thread(server::shutdown));
      server.startup();
      Files.createFile(Path.of(args[1]));
      server.awaitShutdown();
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  /** A test that is killed for taking too long must not leave its broker behind. */
  private static void endWith(long owner) {
    if (owner == 0)
      return;
    ProcessHandle.of(owner).orElseThrow().onExit().thenRun(() -> Runtime.getRuntime().halt(1));
  }

  private static void format(String[] arguments) {
    if (StorageTool.execute(arguments, System.out) != 0)
      throw new IllegalStateException("formatting failed");
  }
}
