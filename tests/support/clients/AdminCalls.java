// Lists, describes, grows and deletes with Kafka's admin client, and checks each answer.
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringSerializer;

public class AdminCalls {
  static final TopicPartition FIRST = new TopicPartition("t", 0);
  static final TopicPartition ADDED = new TopicPartition("t", 4);

  public static void main(String[] args) throws Exception {
    Map<String, Object> config = Map.of("bootstrap.servers", args[0]);
    try (Admin admin = Admin.create(config)) {
      expect(args[0].split(",").length, admin.describeCluster().nodes().get().size());
      makeTopic(admin);
      var text = new StringSerializer();
      try (var producer = new KafkaProducer<>(config, text, text)) {
        for (int n = 0; n < 3; n++) producer.send(new ProducerRecord<>("t", 4, "key", "v")).get();
      }
      admin.deleteRecords(Map.of(ADDED, RecordsToDelete.beforeOffset(2))).all().get();
      var starts = admin.listOffsets(Map.of(ADDED, OffsetSpec.earliest()));
      expect(2L, starts.partitionResult(ADDED).get().offset());
      makeGroup(admin);

      admin.deleteTopics(List.of("t")).all().get();
      expect(Set.of(), admin.listTopics().names().get());
      expect(Set.of(), committedPartitions(admin));
    }
  }

  static void makeTopic(Admin admin) throws Exception {
    admin.createTopics(List.of(new NewTopic("t", Optional.of(2), Optional.empty()))).all().get();
    expect(Set.of("t"), admin.listTopics().names().get());
    admin.createPartitions(Map.of("t", NewPartitions.increaseTo(5))).all().get();
    expect(5, admin.describeTopics(List.of("t")).allTopicNames().get().get("t").partitions().size());
    var topic = new ConfigResource(ConfigResource.Type.TOPIC, "t");
    var settings = admin.describeConfigs(List.of(topic)).all().get().get(topic);
    expect("604800000", settings.get("retention.ms").value());
  }

  static void makeGroup(Admin admin) throws Exception {
    var offsets = Map.of(FIRST, new OffsetAndMetadata(0), ADDED, new OffsetAndMetadata(3));
    admin.alterConsumerGroupOffsets("g", offsets).all().get();
    expect(List.of("g"), admin.listGroups().all().get().stream().map(g -> g.groupId()).toList());
    expect(0, admin.describeConsumerGroups(List.of("g")).all().get().get("g").members().size());
    admin.deleteConsumerGroupOffsets("g", Set.of(FIRST)).all().get();
    expect(Set.of(ADDED), committedPartitions(admin));
  }

  static Set<TopicPartition> committedPartitions(Admin admin) throws Exception {
    return admin.listConsumerGroupOffsets("g").partitionsToOffsetAndMetadata().get().keySet();
  }

  static void expect(Object expected, Object found) {
    if (!expected.equals(found)) throw new AssertionError("expected " + expected + ", got " + found);
  }
}
