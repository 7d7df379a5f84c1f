// Fills one of Kafka's message objects with seeded values that a given version can carry.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Collection;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.types.RawTaggedField;

final class Filler {
  enum Shape {
    /** Every field has a value of its own, and every struct an unknown tag. */
    FULL,
    /** Null where that is allowed, else empty; numbers at their ends. */
    HOLLOW,
    /** A mix of those with defaults, and one length that needs two bytes as a varint. */
    MIXED,
    /** The same, with a length that needs three bytes or is the longest that a string may be. */
    LARGE
  }

  private static final String[] LETTERS = {"a", "Z", "7", "-", ".", "\"", "\0", "é", "語", "😀"};
  private static final double[] ODD_DOUBLES = {
      Double.NaN, -0.0, Double.NEGATIVE_INFINITY, Double.MAX_VALUE, Double.MIN_VALUE};
  private static final int[] FAR_TAGS = {
      127, 128, 16384, Integer.MAX_VALUE - 1}; // Kafka writes none higher.
  /** The first unknown tag, for a release that does not know which tags came after it. */
  private static final int BEYOND_ALL_TAGS = 32;

  private final Schema schema;
  private final int version;
  private final Shape shape;
  private final Random random;
  private boolean owesLongLength;

  Filler(Schema schema, int version, Shape shape, String seed) {
    this.schema = schema;
    this.version = version;
    this.shape = shape;
    random = new Random((schema.name + version + shape + seed).hashCode() * 0x9e3779b97f4a7c15L);
    owesLongLength = isMixed();
  }

  Message fillAll() {
    return fill(schema.create(), schema.fields);
  }

  /**
   * Only `target` is set, so that whether another version takes the message depends on it alone.
   */
  Message fillOnly(Field target) {
    return reach(schema.create(), schema.fields, target);
  }

  private Message reach(Message struct, List<Field> fields, Field target) {
    for (Field field : fields) {
      boolean leadsThere = target.path.startsWith(field.path + ".");
      if (field == target && shape == Shape.HOLLOW) {
        field.set(struct, null);
      } else if (field == target || leadsThere) {
        // A struct that is the target has to differ from its default, so its first field is set.
        Object value = field.isStruct() ? reach(newStruct(field), field.fields,
                                              leadsThere ? target : firstPresent(field.fields))
                                        : element(field);
        field.set(struct, field.isArray ? arrayOf(field, value) : value);
      }
    }
    return struct;
  }

  private Field firstPresent(List<Field> fields) {
    return fields.stream()
        .filter(field -> field.versions.contains(version))
        .findFirst()
        .orElseThrow();
  }

  private static Collection<Object> arrayOf(Field field, Object element) {
    Collection<Object> array = field.newArray();
    array.add(element);
    return array;
  }

  private static Message newStruct(Field field) {
    Message struct = (Message) Field.instantiate(field.elementClass());
    for (Field inner : field.fields) {
      if (inner.type.equals("records"))
        inner.set(struct, inner.wrap(new byte[0])); // kwire's default; Kafka's is null.
    }
    return struct;
  }

  private Message fill(Message struct, List<Field> fields) {
    for (Field field : fields) {
      if (!field.versions.contains(version))
        continue;
      boolean keepsDefault = field.get(struct) != null && sometimes(field.tag < 0 ? 8 : 2);
      if (!keepsDefault)
        field.set(struct, value(field));
    }
    if (schema.flexible.contains(version) && (shape == Shape.FULL || sometimes(6)))
      addUnknownTags(struct, fields);
    return struct;
  }

  private void addUnknownTags(Message struct, List<Field> fields) {
    int firstFree = fields.stream().mapToInt(field -> field.tag + 1).max().orElse(0);
    struct.unknownTaggedFields().add(
        new RawTaggedField(Main.isLegacy() ? BEYOND_ALL_TAGS : firstFree, bytes()));
    if (sometimes(2))
      struct.unknownTaggedFields().add(
          new RawTaggedField(FAR_TAGS[random.nextInt(FAR_TAGS.length)], bytes()));
  }

  private Object value(Field field) {
    // A hollow message keeps its arrays of structs, or nothing inside them would be tried.
    boolean keepsStructs = field.isArray && field.isStruct();
    boolean wantsNull = shape == Shape.HOLLOW && !keepsStructs || sometimes(4);
    if (wantsNull && field.nullable.contains(version))
      return null;
    if (!field.isArray)
      return element(field);

    Collection<Object> array = field.newArray();
    for (int left = count(field); left > 0; left--) array.add(element(field));
    return array;
  }

  private int count(Field field) {
    if (!field.isStruct())
      return length(field.type.equals("int8"));
    if (!isMixed())
      return 1;
    return sometimes(6) ? 0 : 1 + random.nextInt(shape == Shape.LARGE ? 3 : 2);
  }

  private Object element(Field field) {
    return switch (field.type) {
      case "bool" ->
        shape == Shape.FULL ? field.defaultValue().equals(false) : random.nextBoolean();
      case "int8" -> Byte.valueOf((byte) integer(8));
      case "int16" -> Short.valueOf((short) integer(16));
      case "uint16" -> Integer.valueOf((int) integer(16) & 0xffff);
      case "int32" -> Integer.valueOf((int) integer(32));
      case "int64" -> Long.valueOf(integer(64));
      case "float64" ->
        wantsExtreme() ? ODD_DOUBLES[random.nextInt(ODD_DOUBLES.length)] : random.nextDouble();
      case "uuid" ->
        wantsExtreme() && random.nextBoolean() ? Uuid.ZERO_UUID
                                               : new Uuid(integer(64), integer(64));
      case "string" -> text();
      case "bytes", "records" -> field.wrap(bytes());
      default -> fill(newStruct(field), field.fields);
    };
  }

  private long integer(int bits) {
    if (!wantsExtreme())
      return random.nextLong();
    long lowest = -1L << (bits - 1);
    return new long[] {lowest, ~lowest, -1, 0, 1}[random.nextInt(5)];
  }

  private String text() {
    int size = length(true);
    StringBuilder text = new StringBuilder();
    for (int used = 0; used < size;) {
      String letter = LETTERS[random.nextInt(LETTERS.length)];
      int width = letter.getBytes(UTF_8).length;
      if (used + width > size)
        continue;
      text.append(letter);
      used += width;
    }
    return text.toString();
  }

  private byte[] bytes() {
    byte[] bytes = new byte[length(true)];
    random.nextBytes(bytes);
    return bytes;
  }

  /** A compact length is stored plus one, so its varint grows at 127 and at 16383. */
  private int length(boolean ofBytes) {
    if (!owesLongLength || !(ofBytes || shape == Shape.LARGE) || !sometimes(5))
      return shortLength();
    owesLongLength = false;
    if (shape != Shape.LARGE || !ofBytes)
      return 126 + random.nextInt(3);
    return random.nextBoolean() ? Short.MAX_VALUE : 16382 + random.nextInt(3);
  }

  private int shortLength() {
    return shape == Shape.HOLLOW || sometimes(5) ? 0 : 1 + random.nextInt(4);
  }

  private boolean isMixed() {
    return shape == Shape.MIXED || shape == Shape.LARGE;
  }

  private boolean wantsExtreme() {
    return shape == Shape.HOLLOW || sometimes(3);
  }

  /** One time in `odds` for the mixed shapes, and never for the others. */
  private boolean sometimes(int odds) {
    return isMixed() && random.nextInt(odds) == 0;
  }
}
