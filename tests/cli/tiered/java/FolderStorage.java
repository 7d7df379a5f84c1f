// Tiered storage in a local folder, for a broker under test.

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.server.log.remote.storage.*;

/** Keeps each segment as TOPIC/FIRST_OFFSET_ID/, below the setting `rsm.config.folder`. */
public final class FolderStorage implements RemoteStorageManager {
  private static final String LOG = "LOG";

  private Path root;

  @Override
  public void configure(Map<String, ?> settings) {
    root = Path.of((String) settings.get("folder"));
  }

  @Override
  public Optional<RemoteLogSegmentMetadata.CustomMetadata> copyLogSegmentData(
      RemoteLogSegmentMetadata segment, LogSegmentData data) throws RemoteStorageException {
    try {
      Files.createDirectories(folderOf(segment));
      Files.copy(data.logSegment(), fileOf(segment, LOG));
      Files.copy(data.offsetIndex(), fileOf(segment, IndexType.OFFSET));
      Files.copy(data.timeIndex(), fileOf(segment, IndexType.TIMESTAMP));
      Files.copy(data.producerSnapshotIndex(), fileOf(segment, IndexType.PRODUCER_SNAPSHOT));
      if (data.transactionIndex().isPresent())
        Files.copy(data.transactionIndex().get(), fileOf(segment, IndexType.TRANSACTION));
      ByteBuffer epochs = data.leaderEpochIndex().duplicate();
      byte[] bytes = new byte[epochs.remaining()];
      epochs.get(bytes);
      Files.write(fileOf(segment, IndexType.LEADER_EPOCH), bytes);
    } catch (IOException failure) {
      throw new RemoteStorageException(failure);
    }
    return Optional.of(new RemoteLogSegmentMetadata.CustomMetadata(new byte[] {-1, -2, -128}));
  }

  @Override
  public InputStream fetchLogSegment(RemoteLogSegmentMetadata segment, int first)
      throws RemoteStorageException {
    return fetchLogSegment(segment, first, Integer.MAX_VALUE);
  }

  @Override
  public InputStream fetchLogSegment(RemoteLogSegmentMetadata segment, int first, int last)
      throws RemoteStorageException {
    byte[] log = read(fileOf(segment, LOG));
    return new ByteArrayInputStream(log, first, Math.min(last, log.length - 1) - first + 1);
  }

  @Override
  public InputStream fetchIndex(RemoteLogSegmentMetadata segment, IndexType type)
      throws RemoteStorageException {
    return new ByteArrayInputStream(read(fileOf(segment, type)));
  }

  @Override
  public void deleteLogSegmentData(RemoteLogSegmentMetadata segment) throws RemoteStorageException {
    try {
      Files.deleteIfExists(fileOf(segment, LOG));
      for (IndexType type : IndexType.values()) Files.deleteIfExists(fileOf(segment, type));
      Files.deleteIfExists(folderOf(segment));
    } catch (IOException failure) {
      throw new RemoteStorageException(failure);
    }
  }

  @Override
  public void close() {}

  private Path folderOf(RemoteLogSegmentMetadata segment) {
    return root.resolve(segment.topicIdPartition().topic())
        .resolve(segment.startOffset() + "_" + segment.remoteLogSegmentId().id());
  }

  private Path fileOf(RemoteLogSegmentMetadata segment, Object kind) {
    return folderOf(segment).resolve(kind.toString());
  }

  private static byte[] read(Path file) throws RemoteStorageException {
    if (!Files.exists(file)) throw new RemoteResourceNotFoundException(file.toString());
    try {
      return Files.readAllBytes(file);
    } catch (IOException failure) {
      throw new RemoteStorageException(failure);
    }
  }
}
