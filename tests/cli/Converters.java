// Kafka's own JSON converters. Each line of input has a message's name, a version, its bytes and
// kwire's JSON. Each line of output has Kafka's JSON for the bytes, and its bytes for kwire's JSON.

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.ObjectSerializationCache;

public final class Converters {
  private static final ObjectMapper JSON = new ObjectMapper();

  public static void main(String[] args) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      System.out.writeBytes(JSON.writeValueAsBytes(judge(JSON.readTree(line))));
      System.out.println();
    }
  }

  private static JsonNode judge(JsonNode item) throws Exception {
    String name = "org.apache.kafka.common.message." + item.get("name").asText() + "Data";
    Class<?> data = Class.forName(name);
    Class<?> converter = Class.forName(name + "JsonConverter");
    short version = item.get("version").shortValue();

    Message message = (Message) data.getConstructor().newInstance();
    message.read(new ByteBufferAccessor(ByteBuffer.wrap(item.get("bytes").binaryValue())), version);
    ObjectNode verdict = JSON.createObjectNode();
    verdict.set("json", (JsonNode) converter.getMethod("write", data, short.class).invoke(null, message, version));
    try {
      Object ours = converter.getMethod("read", JsonNode.class, short.class).invoke(null, item.get("json"), version);
      verdict.put("bytes", bytesOf((Message) ours, version));
    } catch (InvocationTargetException refusal) {
      verdict.put("refusal", refusal.getCause().toString());
    }
    return verdict;
  }

  private static byte[] bytesOf(Message message, short version) {
    var cache = new ObjectSerializationCache();
    ByteBuffer buffer = ByteBuffer.allocate(message.size(cache, version));
    message.write(new ByteBufferAccessor(buffer), cache, version);
    return buffer.array();
  }
}
