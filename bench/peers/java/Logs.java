// The index and recovery rows.

package peer;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.storage.internals.checkpoint.LeaderEpochCheckpointFile;
import org.apache.kafka.storage.internals.epoch.LeaderEpochFileCache;
import org.apache.kafka.storage.internals.log.LogConfig;
import org.apache.kafka.storage.internals.log.LogDirFailureChannel;
import org.apache.kafka.storage.internals.log.LogFileUtils;
import org.apache.kafka.storage.internals.log.LogSegment;
import org.apache.kafka.storage.internals.log.OffsetIndex;
import org.apache.kafka.storage.internals.log.ProducerStateManager;
import org.apache.kafka.storage.internals.log.ProducerStateManagerConfig;

final class Logs {
  static Peer.Work named(String name) throws IOException {
    return name.equals("index-lookup") ? lookup() : recover();
  }

  private static Peer.Work lookup() throws IOException {
    var index = new OffsetIndex(Peer.path("index").toFile(), 0, -1, false);
    var encoded = Peer.input("index-offsets").asLongBuffer();
    long[] offsets = new long[encoded.remaining()];
    encoded.get(offsets);
    return new Peer.Work() {
      private int next;

      public long run() {
        next = next + 1 == offsets.length ? 0 : next + 1;
        return index.lookup(offsets[next]).position();
      }

      public long answer(long position) {
        long sum = 0;
        for (long offset : offsets) sum += index.lookup(offset).position();
        return sum;
      }
    };
  }

  /** Like kwire's side, it starts with no index and ends with the files synced. */
  private static Peer.Work recover() throws IOException {
    File folder = Peer.path("segment-0").toFile();
    var partition = new TopicPartition("segment", 0);
    var config = new LogConfig(Map.of());
    var offsetIndex = LogFileUtils.offsetIndexFile(folder, 0).toPath();
    var timeIndex = LogFileUtils.timeIndexFile(folder, 0).toPath();
    var checkpoint = new LeaderEpochCheckpointFile(
        Peer.path("java-epochs").toFile(), new LogDirFailureChannel(1));
    return new Peer.Work() {
      public long run() throws IOException {
        Files.delete(offsetIndex);
        Files.delete(timeIndex);
        var producers = new ProducerStateManager(
            partition, folder, 60000, new ProducerStateManagerConfig(86400000, false), Time.SYSTEM);
        var epochs = new LeaderEpochFileCache(partition, checkpoint, null);
        try (var segment = LogSegment.open(folder, 0, config, Time.SYSTEM, true, 0, false, "")) {
          int bytesCut = segment.recover(producers, epochs);
          segment.flush();
          return bytesCut;
        }
      }

      public long answer(long bytesCut) throws IOException {
        if (bytesCut != 0) throw new IllegalStateException("recovery cut the segment");
        byte[] offsets = Files.readAllBytes(offsetIndex);
        byte[] times = Files.readAllBytes(timeIndex);
        return Peer.crc(offsets, offsets.length) + Peer.crc(times, times.length);
      }
    };
  }
}
