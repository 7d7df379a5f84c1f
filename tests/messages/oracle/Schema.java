// A message of the Kafka release on the class path: its fields by its schema, its objects by
// reflection.

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.ObjectSerializationCache;

final class Schema {
  /** Where Kafka 4 renamed something, kwire has the new name. The keys are what 3.9 says. */
  private static final Map<String, String> RENAMED = Map.of("ListClientMetricsResources",
      "ListConfigResources", "ListClientMetricsResourcesRequest", "ListConfigResourcesRequest",
      "ListClientMetricsResourcesResponse", "ListConfigResourcesResponse",
      "ListClientMetricsResourcesResponse.ClientMetricsResources", "ConfigResources",
      "ListClientMetricsResourcesResponse.Name", "ResourceName",
      "TxnOffsetCommitRequest.GenerationId", "GenerationIdOrMemberEpoch",
      "VoteRequest.CandidateEpoch", "ReplicaEpoch", "VoteRequest.CandidateId", "ReplicaId",
      "VoteRequest.CandidateDirectoryId", "ReplicaDirectoryId");

  static final ObjectMapper JSON = new ObjectMapper().enable(JsonParser.Feature.ALLOW_COMMENTS);

  final String name;
  final Versions versions;
  final Versions flexible;
  final List<Field> fields;
  private final String kafkaName;
  private final JsonNode json;
  private final Class<?> type;

  Schema(String kafkaName) throws ClassNotFoundException {
    this(load(kafkaName), "org.apache.kafka.common.message." + kafkaName + "Data");
  }

  Schema(JsonNode json, String className) throws ClassNotFoundException {
    this.json = json;
    kafkaName = json.get("name").asText();
    type = Class.forName(className);
    name = kwireName(kafkaName);
    versions = new Versions(create().lowestSupportedVersion(), create().highestSupportedVersion());
    flexible = Versions.parse(json.path("flexibleVersions").asText());
    fields = fieldsOf(json, type, "", versions);
  }

  static String kwireName(String kafkaName) { return RENAMED.getOrDefault(kafkaName, kafkaName); }

  Message create() { return (Message) Field.instantiate(type); }

  /** The fields at every depth, each before those inside it. */
  List<Field> allFields() { return flatten(fields); }

  Message read(byte[] bytes, int version) {
    Message message = create();
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    message.read(new ByteBufferAccessor(buffer), (short) version);
    if (buffer.hasRemaining())
      throw new IllegalStateException(buffer.remaining() + " bytes are left over");
    return message;
  }

  static byte[] write(Message message, int version) {
    var cache = new ObjectSerializationCache();
    ByteBuffer buffer = ByteBuffer.allocate(message.size(cache, (short) version));
    message.write(new ByteBufferAccessor(buffer), cache, (short) version);
    return buffer.array();
  }

  private static JsonNode load(String kafkaName) {
    try (var text = Message.class.getResourceAsStream("/common/message/" + kafkaName + ".json")) {
      return JSON.readTree(text);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static List<Field> flatten(List<Field> fields) {
    List<Field> all = new ArrayList<>();
    for (Field field : fields) {
      all.add(field);
      all.addAll(flatten(field.fields));
    }
    return all;
  }

  private List<Field> fieldsOf(JsonNode struct, Class<?> owner, String prefix, Versions outer) {
    List<Field> found = new ArrayList<>();
    for (JsonNode entry : struct.path("fields")) {
      String written = entry.get("name").asText();
      Field field = new Field(
          entry, owner, prefix, RENAMED.getOrDefault(kafkaName + "." + written, written), outer);
      if (field.isStruct()) {
        field.fields.addAll(fieldsOf(
            definition(entry, field.type), field.elementClass(), field.path + ".", field.versions));
      }
      found.add(field);
    }
    return found;
  }

  private JsonNode definition(JsonNode entry, String structName) {
    for (JsonNode common : json.path("commonStructs")) {
      if (common.get("name").asText().equals(structName)) return common;
    }
    return entry;
  }
}
