// The judge of kwire's messages: Kafka's own generated classes. One source serves both releases.

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.Message;

// Usage:
//   write SEED SHAPE...   prints vectors, with a case of each shape for every message and version
//   check FILE            reads cases that kwire wrote
//   mutants               judges the damaged messages on standard input
public final class Main {
  public static void main(String[] args) throws IOException, ClassNotFoundException {
    if (args[0].equals("check")) System.exit(check(Path.of(args[1])) ? 0 : 1);
    if (args[0].equals("mutants")) {
      Mutants.compare(schemas());
      return;
    }

    try (var out = new PrintStream(new BufferedOutputStream(System.out))) {
      var vectors = new Vectors(
          out, args[1], Arrays.stream(args).skip(2).map(Filler.Shape::valueOf).toList());
      apis().forEach(vectors::printApi);
      Arrays.stream(Errors.values()).forEach(vectors::printError);
      vectors.printMessage(new Schema("RequestHeader"));
      vectors.printMessage(new Schema("ResponseHeader"));
      schemas().forEach(vectors::printMessage);
    }
  }

  static boolean isLegacy() {
    return ApiMessageType.FETCH.lowestSupportedVersion() == 0; // Kafka 4 dropped it.
  }

  /** Kafka 4 keeps the keys of the APIs that it removed, with no versions. */
  private static List<ApiMessageType> apis() {
    return Arrays.stream(ApiMessageType.values())
        .filter(api -> api.lowestSupportedVersion() <= api.highestSupportedVersion(true))
        .toList();
  }

  private static List<Schema> schemas() throws IOException, ClassNotFoundException {
    List<String> names = new ArrayList<>();
    for (ApiMessageType api : apis())
      names.addAll(List.of(api.name + "Request", api.name + "Response"));
    // Kafka 4 added a field to version 0 of this one, and there the newer release wins.
    if (isLegacy()) names.remove("ReadShareGroupStateSummaryResponse");

    List<Schema> schemas = new ArrayList<>();
    for (String name : names) schemas.add(new Schema(name));
    schemas.addAll(Records.schemas());
    return schemas;
  }

  /**
   * Each line is a message's name, a version, a digest and the bytes. Every message has to appear.
   */
  private static boolean check(Path file) throws IOException, ClassNotFoundException {
    Map<String, List<String[]>> cases = Files.readAllLines(file)
                                            .stream()
                                            .map(line -> line.split(" ", -1))
                                            .collect(Collectors.groupingBy(words -> words[0]));
    int agreed = 0;
    int failed = 0;
    for (Schema schema : schemas()) {
      if (!cases.containsKey(schema.name))
        throw new IllegalStateException("no case of " + schema.name);
      for (String[] words : cases.get(schema.name)) {
        try {
          checkCase(
              schema, Integer.parseInt(words[1]), words[2], Base64.getDecoder().decode(words[3]));
          agreed++;
        } catch (RuntimeException failure) {
          System.out.println(schema.name + " v" + words[1] + ": " + failure);
          failed++;
        }
      }
    }
    System.out.println("Kafka agrees on " + agreed + " cases, and not on " + failed);
    return failed == 0;
  }

  private static void checkCase(Schema schema, int version, String digest, byte[] bytes) {
    Message message = schema.read(bytes, version);
    if (!Digest.of(schema, message).equals(digest))
      throw new IllegalStateException("Kafka reads other values: " + message);
    if (!Arrays.equals(Schema.write(message, version), bytes))
      throw new IllegalStateException("Kafka writes other bytes: " + message);
  }
}
