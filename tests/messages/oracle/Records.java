// Finds the messages that are not requests or responses: the records of the internal topics,
// KRaft's control records, and the consumer protocol.

import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

final class Records {
  /** For each jar, the package of its classes. */
  private static final Map<String, String> PACKAGES = Map.of("kafka-clients", "common.message",
      "kafka-metadata", "common.metadata", "kafka-group-coordinator", "coordinator.group.generated",
      "kafka-transaction-coordinator", "coordinator.transaction.generated",
      "kafka-share-coordinator", "coordinator.share.generated",
      "kafka-storage", "server.log.remote.metadata.storage.generated");

  private static final Set<String> FROM_CLIENTS =
      Set.of("ConsumerProtocolSubscription", "ConsumerProtocolAssignment", "LeaderChangeMessage",
          "SnapshotHeaderRecord", "SnapshotFooterRecord", "KRaftVersionRecord", "VotersRecord");

  /** Kafka 4 added fields to versions that 3.9 has, and there the newer release wins. */
  private static final Set<String> EXTENDED = Set.of("OffsetCommitValue", "TransactionLogValue",
      "ConsumerGroupMetadataValue", "ConsumerGroupTargetAssignmentMetadataValue",
      "ConsumerGroupCurrentMemberAssignmentValue", "ShareGroupMetadataValue",
      "RemoteLogSegmentMetadataRecord", "RemoteLogSegmentMetadataSnapshotRecord");

  static List<Schema> schemas() throws IOException, ClassNotFoundException {
    List<Schema> found = new ArrayList<>();
    for (String path : System.getProperty("java.class.path").split(File.pathSeparator)) {
      String artifact = new File(path).getName().replaceFirst("-[0-9].*", "");
      if (!PACKAGES.containsKey(artifact)) continue;
      try (ZipFile jar = new ZipFile(path)) {
        for (ZipEntry entry : jar.stream().filter(e -> e.getName().endsWith(".json")).toList()) {
          JsonNode json = Schema.JSON.readTree(jar.getInputStream(entry));
          String name = json.get("name").asText();
          if (isWanted(artifact, name))
            found.add(new Schema(json, "org.apache.kafka." + PACKAGES.get(artifact) + "." + name));
        }
      }
    }
    found.sort(Comparator.comparing(schema -> schema.name));
    return found;
  }

  private static boolean isWanted(String artifact, String name) {
    if (artifact.equals("kafka-clients")) return FROM_CLIENTS.contains(name);
    if (name.equals("ProducerSnapshot")) return false; // A file, which tests/log/log_files checks.
    // In 3.9 a key's version is its type. tests/log/log_files reads the keys that its broker writes.
    return !Main.isLegacy() || !(name.endsWith("Key") || EXTENDED.contains(name));
  }
}
