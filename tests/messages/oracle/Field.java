// One field of a schema, bound to its member in Kafka's generated class.

import com.fasterxml.jackson.databind.JsonNode;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

final class Field {
  /** As in Kafka's JSON. */
  final String name;
  final String path;
  /** The schema's type, without the brackets of an array. */
  final String type;
  final boolean isArray;
  final boolean isTopicName;
  final int tag;
  /** The versions that have the field and every struct around it. */
  final Versions versions;
  final Versions nullable;
  /** Whether the struct around the field has versions that lack it, or that differ on null. */
  final boolean varies;
  final List<Field> fields = new ArrayList<>();
  private final java.lang.reflect.Field member;

  private interface Reflective<T> {
    T call() throws ReflectiveOperationException;
  }

  Field(JsonNode json, Class<?> owner, String prefix, String name, Versions outer) {
    this.name = lowerFirst(name);
    path = prefix + this.name;
    isArray = json.get("type").asText().startsWith("[]");
    type = json.get("type").asText().replace("[]", "");
    isTopicName = json.path("entityType").asText().equals("topicName");
    tag = json.path("tag").asInt(-1);
    versions = Versions.parse(json.path("versions").asText(json.path("taggedVersions").asText()))
                   .within(outer);
    nullable = Versions.parse(json.path("nullableVersions").asText()).within(versions);
    varies = !versions.equals(outer) || !(nullable.isEmpty() || nullable.equals(versions));

    member = reflect(() -> owner.getDeclaredField(lowerFirst(json.get("name").asText())));
    member.setAccessible(true);
  }

  static Object instantiate(Class<?> type) {
    return reflect(() -> type.getConstructor().newInstance());
  }

  boolean isStruct() {
    return Character.isUpperCase(type.charAt(0));
  }

  /**
   * The class of the value, or of an array's elements. An array is a List or a keyed collection.
   */
  Class<?> elementClass() {
    if (!isArray)
      return member.getType();
    Type generic = member.getType() == List.class ? member.getGenericType()
                                                  : member.getType().getGenericSuperclass();
    return (Class<?>) ((ParameterizedType) generic).getActualTypeArguments()[0];
  }

  @SuppressWarnings("unchecked")
  Collection<Object> newArray() {
    return member.getType() == List.class ? new ArrayList<>()
                                          : (Collection<Object>) instantiate(member.getType());
  }

  /** Bytes, in whichever of its three types Kafka uses for them here. */
  Object wrap(byte[] bytes) {
    if (member.getType() == byte[].class)
      return bytes;
    if (member.getType() == ByteBuffer.class)
      return ByteBuffer.wrap(bytes);
    String records =
        member.getType().getPackageName() + ".MemoryRecords"; // The package moved in Kafka 4.
    return reflect(()
                       -> Class.forName(records)
                           .getMethod("readableRecords", ByteBuffer.class)
                           .invoke(null, ByteBuffer.wrap(bytes)));
  }

  static byte[] unwrap(Object value) {
    if (value instanceof byte[] bytes)
      return bytes;
    if (!(value instanceof ByteBuffer buffer))
      return unwrap(reflect(() -> value.getClass().getMethod("buffer").invoke(value)));
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return bytes;
  }

  Object defaultValue() {
    return get(instantiate(member.getDeclaringClass()));
  }

  Object get(Object struct) {
    return reflect(() -> member.get(struct));
  }

  void set(Object struct, Object value) {
    reflect(() -> {
      member.set(struct, value);
      return null;
    });
  }

  private static String lowerFirst(String name) {
    return Character.toLowerCase(name.charAt(0)) + name.substring(1);
  }

  private static <T> T reflect(Reflective<T> action) {
    try {
      return action.call();
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException(failure);
    }
  }
}
