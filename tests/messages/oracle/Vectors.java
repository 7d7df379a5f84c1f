// Prints what Kafka does with each message, in the format that ../README.md describes.

import java.io.PrintStream;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.Message;

record Vectors(PrintStream out, String seed, List<Filler.Shape> shapes) {
  void printApi(ApiMessageType api) {
    StringBuilder requestHeaders = new StringBuilder();
    StringBuilder responseHeaders = new StringBuilder();
    for (short version = api.lowestSupportedVersion(); version <= api.highestSupportedVersion(true);
        version++) {
      requestHeaders.append(api.requestHeaderVersion(version));
      responseHeaders.append(api.responseHeaderVersion(version));
    }
    print("api", api.apiKey(), Schema.kwireName(api.name), api.lowestSupportedVersion(),
        api.highestSupportedVersion(true), requestHeaders, responseHeaders);
  }

  void printError(Errors error) {
    print("error", error.code(), error.name(),
        error.exception() instanceof RetriableException ? "retriable" : "final");
  }

  void printMessage(Schema schema) {
    print("message", schema.name, schema.versions.first(), schema.versions.last());
    print("fields",
        schema.allFields().stream().map(field -> field.path).collect(Collectors.joining(" ")));
    Message untouched = schema.create();
    print("default", Digest.of(schema, untouched), conversions(schema, untouched));

    for (int version = schema.versions.first(); version <= schema.versions.last(); version++) {
      for (int index = 0; index < shapes.size(); index++) {
        printCase(schema, version,
            new Filler(schema, version, shapes.get(index), seed + "/" + index).fillAll());
      }
    }
    for (Field field : schema.allFields()) {
      if (field.varies && !field.versions.isEmpty())
        printAlone(schema, field, field.versions.first(), Filler.Shape.FULL);
      if (!field.nullable.isEmpty())
        printAlone(schema, field, field.nullable.first(), Filler.Shape.HOLLOW);
    }
  }

  private void printAlone(Schema schema, Field field, int version, Filler.Shape shape) {
    printCase(
        schema, version, new Filler(schema, version, shape, seed + field.path).fillOnly(field));
  }

  private void printCase(Schema schema, int version, Message message) {
    byte[] bytes = Schema.write(message, version);
    String digest = Digest.of(schema, message);
    Message decoded = schema.read(bytes, version);
    if (!digest.equals(Digest.of(schema, decoded))) {
      throw new IllegalStateException(
          "version " + version + " cannot carry " + message + ": it reads as " + decoded);
    }
    print("case", version, digest, conversions(schema, decoded),
        Base64.getEncoder().encodeToString(bytes));
  }

  private static String conversions(Schema schema, Message message) {
    StringJoiner outcomes = new StringJoiner(",");
    for (int version = schema.versions.first(); version <= schema.versions.last(); version++) {
      try {
        String hash = Digest.ofBytes(Schema.write(message, version));
        outcomes.add(losesTopic(schema.fields, message, version) ? "!" : hash);
      } catch (UnsupportedVersionException | NullPointerException refusal) {
        outcomes.add("-");
      }
    }
    return outcomes.toString();
  }

  /**
   * Whether the version would drop a topic's name while its id is zero. Kafka allows that; kwire
   * does not.
   */
  private static boolean losesTopic(List<Field> fields, Object value, int version) {
    if (value instanceof Collection<?> elements)
      return elements.stream().anyMatch(next -> losesTopic(fields, next, version));
    if (!(value instanceof Message struct))
      return false;
    boolean lacksId = fields.stream().anyMatch(
        field -> field.name.equals("topicId") && Uuid.ZERO_UUID.equals(field.get(struct)));
    for (Field field : fields) {
      if (field.versions.contains(version)) {
        if (losesTopic(field.fields, field.get(struct), version))
          return true;
      } else if (lacksId && field.isTopicName && field.get(struct) instanceof String name
          && !name.isEmpty()) {
        return true;
      }
    }
    return false;
  }

  private void print(Object... words) {
    StringJoiner line = new StringJoiner(" ");
    for (Object word : words) line.add(word.toString());
    out.println(line.toString().strip());
  }
}
