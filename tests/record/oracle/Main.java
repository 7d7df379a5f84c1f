// Kafka's own classes as the judge of record batches. Lines are `NAME PAYLOAD`; bytes are base64.
//   write SEED ROUNDS   prints batches that Kafka built, and what it reads from them
//   read FILE           prints what Kafka reads from the bytes on each line of FILE
//   mutants             judges the damaged batches on standard input
//   clients BOOTSTRAP   plays the Java producer and consumer against a broker
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;

public final class Main {
  public static void main(String[] args) throws Exception {
    switch (args[0]) {
      case "write" -> new Writer(Long.parseLong(args[1])).write(Integer.parseInt(args[2]));
      case "read" -> read(Path.of(args[1]));
      case "mutants" -> Mutants.compare();
      case "clients" -> new Clients(args[1]).run();
      default -> throw new IllegalArgumentException("unknown command " + args[0]);
    }
  }

  private static void read(Path file) throws Exception {
    for (String line : Files.readAllLines(file)) {
      String[] parts = line.split(" ", 2);
      Describer.print(parts[0], ByteBuffer.wrap(Base64.getDecoder().decode(parts[1])));
    }
  }
}
