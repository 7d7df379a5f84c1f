// A hash of a message's values, each bound to its path. digest.hpp computes the same from kwire's
// structs.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Collection;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.types.RawTaggedField;

final class Digest {
  private static final long FNV_START = 0xcbf29ce484222325L;
  private static final byte[] NOTHING = {};

  /** A sum, because the order of members is no part of a message's value. */
  private long sum;

  static String of(Schema schema, Message message) {
    Digest digest = new Digest();
    digest.addStruct("", schema.fields, message);
    return hex(digest.sum, 12);
  }

  /** Short, because there is one for every pair of versions. */
  static String ofBytes(byte[] bytes) {
    return hex(mix(fnv(FNV_START, bytes)), 5);
  }

  private void addStruct(String prefix, List<Field> fields, Message struct) {
    for (Field field : fields) addValue(prefix + field.name, field, field.get(struct));
    int index = 0;
    for (RawTaggedField unknown : struct.unknownTaggedFields()) {
      add(prefix + "#" + index++, unknown.tag() + ":", unknown.data());
    }
  }

  private void addValue(String path, Field field, Object value) {
    if (value == null) {
      add(path, "null", NOTHING);
    } else if (value instanceof Collection<?> elements) {
      add(path, "array " + elements.size(), NOTHING);
      int index = 0;
      for (Object element : elements) addValue(path + "[" + index++ + "]", field, element);
    } else if (value instanceof Message struct) {
      add(path, "struct", NOTHING);
      addStruct(path + ".", field.fields, struct);
    } else if (value instanceof Boolean flag) {
      add(path, flag.toString(), NOTHING);
    } else if (value instanceof Double real) {
      add(path, "bits " + Double.doubleToRawLongBits(real), NOTHING);
    } else if (value instanceof Number number) {
      add(path, number.toString(), NOTHING);
    } else if (value instanceof Uuid id) {
      add(path, id.getMostSignificantBits() + " " + id.getLeastSignificantBits(), NOTHING);
    } else {
      add(path, "'", value instanceof String text ? text.getBytes(UTF_8) : Field.unwrap(value));
    }
  }

  private void add(String path, String text, byte[] bytes) {
    sum += mix(fnv(fnv(FNV_START, (path + "=" + text).getBytes(UTF_8)), bytes));
  }

  private static long fnv(long hash, byte[] bytes) {
    for (byte next : bytes) hash = (hash ^ (next & 0xff)) * 0x100000001b3L;
    return hash;
  }

  /** FNV is nearly linear in its last byte, so without this two swapped values could cancel out. */
  private static long mix(long hash) {
    hash = (hash ^ (hash >>> 32)) * 0x9e3779b97f4a7c15L;
    return hash ^ (hash >>> 29);
  }

  private static String hex(long hash, int digits) {
    return Long.toHexString(hash | Long.MIN_VALUE).substring(16 - digits);
  }
}
