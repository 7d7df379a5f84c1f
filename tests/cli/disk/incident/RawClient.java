// Sends what no client in these jars would: a streams heartbeat, and a write outside its transaction.

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.requests.*;

final class RawClient {
  private RawClient() {}

  private static AbstractResponse send(Node node, AbstractRequest request) throws Exception {
    try (var socket = new Socket(node.host(), node.port())) {
      var header = new RequestHeader(request.apiKey(), request.version(), "raw", 1);
      ByteBuffer bytes = request.serializeWithHeader(header);
      var out = new DataOutputStream(socket.getOutputStream());
      out.writeInt(bytes.remaining());
      out.write(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
      var in = new DataInputStream(socket.getInputStream());
      return AbstractResponse.parseResponse(ByteBuffer.wrap(in.readNBytes(in.readInt())), header);
    }
  }

  /** Opens a transaction in partition 0, which no coordinator hears of. */
  static boolean hang(Node leader, String topic, long producerId, int epoch) throws Exception {
    var record = new SimpleRecord(System.currentTimeMillis(), new byte[] {1});
    var records =
        MemoryRecords.withTransactionalRecords(Compression.NONE, producerId, (short) epoch, 0, record);
    var partition = new ProduceRequestData.PartitionProduceData().setRecords(records);
    var data = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(60_000);
    data.setTransactionalId("late").topicData().add(
        new ProduceRequestData.TopicProduceData().setName(topic).setPartitionData(
            List.of(partition)));
    return send(leader, new ProduceRequest(data, (short) 9)).errorCounts().containsKey(Errors.NONE);
  }

  /** Joins a streams group that reads `topic`, and takes its tasks. */
  static void joinStreams(Node coordinator, String group, String topic) throws Exception {
    var subtopology = new StreamsGroupHeartbeatRequestData.Subtopology().setSubtopologyId("0");
    subtopology.setSourceTopics(List.of(topic));
    var beat = new StreamsGroupHeartbeatRequestData().setGroupId(group).setMemberId("painter");
    beat.setProcessId("process").setRebalanceTimeoutMs(600_000).setClientTags(List.of());
    beat.setActiveTasks(List.of()).setStandbyTasks(List.of()).setWarmupTasks(List.of());
    beat.setTopology(
        new StreamsGroupHeartbeatRequestData.Topology().setSubtopologies(List.of(subtopology)));
    Main.await("the tasks of a streams group", () -> {
      var request = new StreamsGroupHeartbeatRequest(beat, (short) 0);
      var answer = (StreamsGroupHeartbeatResponseData) send(coordinator, request).data();
      if (answer.errorCode() != 0) throw new IllegalStateException(answer.toString());
      beat.setMemberEpoch(answer.memberEpoch()).setTopology(null);
      return answer.activeTasks() != null && !answer.activeTasks().isEmpty();
    });
  }
}
