import java.lang.reflect.Field;
import java.lang.reflect.Modifier;

/** Prints each named class's enumerators and numeric constants, with their numbers on the wire. */
public class ListConstants {
  public static void main(String[] names) throws ReflectiveOperationException {
    for (String name : names) {
      for (Field field : Class.forName("org.apache.kafka." + name).getFields()) {
        if (!Modifier.isStatic(field.getModifiers())) continue;
        Object value = field.isEnumConstant() ? numberOf(field.get(null)) : field.get(null);
        if (value instanceof Number) System.out.println(name + " " + field.getName() + " " + value);
      }
    }
  }

  /** Kafka's enums keep it in their one byte, which they call id, code or value. */
  private static Object numberOf(Object enumerator) throws ReflectiveOperationException {
    for (Field field : enumerator.getClass().getDeclaredFields()) {
      if (field.getType() != byte.class) continue;
      field.setAccessible(true);
      return field.get(enumerator);
    }
    throw new NoSuchFieldException(enumerator.getClass() + " holds no byte");
  }
}
