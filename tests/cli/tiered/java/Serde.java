// Kafka's own reader and writer of the values in __remote_log_metadata.

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.server.log.remote.metadata.storage.RemoteLogSegmentMetadataSnapshot;
import org.apache.kafka.server.log.remote.metadata.storage.serialization.RemoteLogMetadataSerde;
import org.apache.kafka.server.log.remote.storage.*;

final class Serde {
  private static final RemoteLogMetadataSerde SERDE = new RemoteLogMetadataSerde();

  /** Prints a record of each type, in hex. remote_log_metadata_test.cpp has the same values. */
  static void printSamples() {
    var partition = new TopicIdPartition(new Uuid(1, 2), 3, "orders");
    var id = new RemoteLogSegmentId(partition, new Uuid(4, 5));
    var epochs = new TreeMap<>(Map.of(0, 10L, 2, 15L));
    var custom = Optional.of(new RemoteLogSegmentMetadata.CustomMetadata(new byte[] {-1, -2}));
    var segment = new RemoteLogSegmentMetadata(id, 10, 19, 1000, 7, 2000, 4096, Optional.empty(),
        RemoteLogSegmentState.COPY_SEGMENT_STARTED, epochs, true);
    var update = new RemoteLogSegmentMetadataUpdate(
        id, 3000, custom, RemoteLogSegmentState.COPY_SEGMENT_FINISHED, 7);
    var deletion = new RemotePartitionDeleteMetadata(
        partition, RemotePartitionDeleteState.DELETE_PARTITION_FINISHED, 4000, 7);
    var snapshot = RemoteLogSegmentMetadataSnapshot.create(segment.createWithUpdates(update));
    for (RemoteLogMetadata each : List.of(segment, update, deletion, snapshot))
      System.out.println(HexFormat.of().formatHex(SERDE.serialize(each)));
  }

  /** Prints a line of fields for each segment or update that standard input has in base64. */
  static void printFields() {
    new BufferedReader(new InputStreamReader(System.in)).lines().forEach(line -> {
      RemoteLogMetadata record = SERDE.deserialize(Base64.getDecoder().decode(line));
      String own;
      if (record instanceof RemoteLogSegmentMetadata segment) {
        own = segment.remoteLogSegmentId().id() + " " + segment.state().id() + " "
            + segment.startOffset() + " " + segment.endOffset() + " "
            + segment.segmentSizeInBytes() + " " + segment.segmentLeaderEpochs();
      } else {
        var update = (RemoteLogSegmentMetadataUpdate) record;
        own = update.remoteLogSegmentId().id() + " " + update.state().id();
      }
      System.out.println(
          record.topicIdPartition().topic() + " " + record.eventTimestampMs() + " " + own);
    });
  }
}
