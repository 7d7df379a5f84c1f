// Compares Kafka's reading of damaged messages with kwire's, for tests/project/fuzz/against-java.

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.types.RawTaggedField;

final class Mutants {
  private final int version;
  private boolean replacesText;

  private Mutants(int version) {
    this.version = version;
  }

  /**
   * A line is a name, a version, the bytes in hex, and then either "refused" and the cause or the
   * size and the JSON. It is answered by a verdict, a cause and the line, with tabs between.
   */
  static void compare(List<Schema> schemas) throws IOException {
    Map<String, Schema> byName = new HashMap<>();
    for (Schema schema : schemas) byName.put(schema.name, schema);
    var lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = lines.readLine()) != null;) {
      String[] words = line.split(" ", 5);
      Schema schema = byName.get(words[0]);
      int version = Integer.parseInt(words[1]);
      if (schema == null || !schema.versions.contains(version)) continue;
      System.out.println(new Mutants(version).judge(schema, words) + "\t" + line);
    }
  }

  private String judge(Schema schema, String[] words) throws IOException {
    boolean isRefused = words[3].equals("refused");
    ByteBuffer bytes = ByteBuffer.wrap(HexFormat.of().parseHex(words[2]));
    Message message = schema.create();
    try {
      message.read(new ByteBufferAccessor(bytes), (short) version);
    } catch (RuntimeException | OutOfMemoryError refusal) {
      return isRefused ? "neither\t" : "kwire\t" + refusal.getMessage();
    }
    if (isRefused) return "Java\t" + words[4];
    boolean isEqual = bytes.position() == Integer.parseInt(words[3])
        && sameStruct(schema.fields, message, Schema.JSON.readTree(words[4]));
    return !isEqual ? "unequal\t" : replacesText ? "both\tnot UTF-8" : "both\t";
  }

  private boolean sameStruct(List<Field> fields, Message struct, JsonNode json) {
    for (Field field : fields) {
      if (!field.versions.contains(version)) continue;
      JsonNode member = json.get(field.name);
      boolean isSame = member == null ? field.tag >= 0 && isDefault(field, field.get(struct))
                                      : sameValue(field, field.get(struct), member);
      if (!isSame) return false;
    }
    JsonNode tags = json.path("_unknownTaggedFields");
    int index = 0;
    for (RawTaggedField unknown : struct.unknownTaggedFields()) {
      JsonNode tag = tags.path(index++);
      if (tag.path("tag").asLong(-1) != Integer.toUnsignedLong(unknown.tag())) return false;
      if (!Arrays.equals(unknown.data(), decoded(tag.get("data")))) return false;
    }
    return index == tags.size();
  }

  private static boolean isDefault(Field field, Object value) {
    return Objects.deepEquals(value, field.defaultValue());
  }

  private boolean sameValue(Field field, Object value, JsonNode json) {
    if (value == null || json.isNull()) return value == null && json.isNull();
    if (value instanceof Collection<?> elements) {
      int index = 0;
      for (Object element : elements) {
        if (index == json.size() || !sameValue(field, element, json.get(index++))) return false;
      }
      return index == json.size();
    }
    if (value instanceof Message struct) return sameStruct(field.fields, struct, json);
    if (value instanceof Double real) {
      double ours = json.isObject() ? ByteBuffer.wrap(decoded(json.get("base64"))).getDouble()
                                    : Double.parseDouble(json.asText());
      return Double.doubleToRawLongBits(real) == Double.doubleToRawLongBits(ours);
    }
    if (value instanceof String text && json.isObject()) {
      replacesText = true;
      return text.equals(new String(decoded(json.get("base64")), UTF_8));
    }
    if (field.type.equals("bytes") || field.type.equals("records"))
      return Arrays.equals(Field.unwrap(value), decoded(json));
    return value.toString().equals(json.asText());
  }

  private static byte[] decoded(JsonNode base64) {
    return Base64.getDecoder().decode(base64.asText());
  }
}
