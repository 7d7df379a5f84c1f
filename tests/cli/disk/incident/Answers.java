// Asks the Admin API, and prints each answer as a JSON line with the keys that `kwire` gives it.

import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.common.*;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.quota.ClientQuotaFilter;

final class Answers {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Admin admin;
  private final boolean isNewest;
  private final List<TopicPartition> partitions = new ArrayList<>();
  private final List<ConfigResource> resources = new ArrayList<>();
  private Map<TopicPartition, ListOffsetsResult.ListOffsetsResultInfo> ends;

  Answers(Admin admin, boolean isNewest) {
    this.admin = admin;
    this.isNewest = isNewest;
  }

  /** Delegation tokens are only for those who have logged in. */
  static Admin authenticated() {
    String login = "org.apache.kafka.common.security.plain.PlainLoginModule required "
        + "username=\"owner\" password=\"" + System.getenv("OWNER_PASSWORD") + "\";";
    return Admin.create(Map.of("bootstrap.servers", System.getenv("KAFKA_SASL_PLAINTEXT"),
        "security.protocol", "SASL_PLAINTEXT", "sasl.mechanism", "PLAIN", "sasl.jaas.config", login));
  }

  void print() throws Exception {
    printNodes();
    printTopics();
    printConfigs();
    printSecurity();
    for (GroupListing group : admin.listGroups().all().get()) printGroup(group);
    printTransactions();
  }

  private static void line(String type, Object... keysAndValues) throws Exception {
    Map<Object, Object> members = new HashMap<>(Map.of("type", type));
    for (int i = 0; i < keysAndValues.length; i += 2) {
      members.put(keysAndValues[i], keysAndValues[i + 1]);
    }
    System.out.write(JSON.writeValueAsBytes(members));
    System.out.println();
  }

  private static List<Integer> ids(List<Node> nodes) {
    return nodes == null ? List.of() : nodes.stream().map(Node::id).toList();
  }

  private void printNodes() throws Exception {
    var cluster = admin.describeCluster(new DescribeClusterOptions().includeFencedBrokers(isNewest));
    line("cluster", "clusterId", cluster.clusterId().get());
    for (Node node : cluster.nodes().get()) {
      line("broker", "brokerId", node.id(), "fenced", node.isFenced(), "rack", node.rack());
    }
    for (var voter : admin.describeMetadataQuorum().quorumInfo().get().voters()) {
      line("controller", "controllerId", voter.replicaId());
    }
    var features = admin.describeFeatures().featureMetadata().get().finalizedFeatures();
    for (var feature : features.entrySet()) {
      line("feature", "name", feature.getKey(), "level", feature.getValue().maxVersionLevel());
    }
  }

  private void printTopics() throws Exception {
    var names = admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get();
    for (TopicDescription topic : admin.describeTopics(names).allTopicNames().get().values()) {
      line("topic", "name", topic.name(), "topicId", topic.topicId().toString(), "partitions",
          topic.partitions().size());
      resources.add(new ConfigResource(ConfigResource.Type.TOPIC, topic.name()));
      for (var each : topic.partitions()) {
        partitions.add(new TopicPartition(topic.name(), each.partition()));
      }
    }
    Map<TopicPartition, OffsetSpec> latest = new HashMap<>();
    for (TopicPartition partition : partitions) latest.put(partition, OffsetSpec.latest());
    ends = admin.listOffsets(latest).all().get();
    for (TopicDescription topic : admin.describeTopics(names).allTopicNames().get().values()) {
      for (var each : topic.partitions()) {
        line("partition", "topic", topic.name(), "partition", each.partition(), "leader",
            each.leader().id(), "replicas", ids(each.replicas()), "isr", ids(each.isr()), "elr",
            ids(each.elr()), "leaderEpoch",
            ends.get(new TopicPartition(topic.name(), each.partition())).leaderEpoch().orElse(-1));
      }
    }
  }

  private void printConfigs() throws Exception {
    resources.add(new ConfigResource(ConfigResource.Type.BROKER, ""));
    resources.add(new ConfigResource(ConfigResource.Type.BROKER, "1"));
    if (isNewest) resources.add(new ConfigResource(ConfigResource.Type.GROUP, "queue"));
    for (var configs : admin.describeConfigs(resources).all().get().entrySet()) {
      ConfigResource resource = configs.getKey();
      String own = resource.name().isEmpty() ? "DEFAULT_BROKER" : resource.type().name();
      for (ConfigEntry entry : configs.getValue().entries()) {
        if (!entry.source().name().equals("DYNAMIC_" + own + "_CONFIG")) continue;
        line("config", "resourceType", resource.type().name(), "resourceName", resource.name(),
            "name", entry.name(), "value", entry.value(), "isSecret", entry.isSensitive());
      }
    }
  }

  private void printSecurity() throws Exception {
    for (var acl : admin.describeAcls(AclBindingFilter.ANY).values().get()) {
      line("acl", "resourceType", acl.pattern().resourceType(), "resourceName",
          acl.pattern().name(), "patternType", acl.pattern().patternType(), "principal",
          acl.entry().principal(), "host", acl.entry().host(), "operation", acl.entry().operation(),
          "permissionType", acl.entry().permissionType());
    }
    for (var quotas : admin.describeClientQuotas(ClientQuotaFilter.all()).entities().get().entrySet()) {
      List<Object> entity = new ArrayList<>();
      new TreeMap<>(quotas.getKey().entries()).forEach((type, name) -> {
        Map<String, String> part = new HashMap<>(Map.of("entityType", type));
        part.put("entityName", name);
        entity.add(part);
      });
      for (var quota : quotas.getValue().entrySet()) {
        line("quota", "entity", entity, "name", quota.getKey(), "value", quota.getValue());
      }
    }
    for (var user : admin.describeUserScramCredentials().all().get().values()) {
      for (var credential : user.credentialInfos()) {
        line("scramCredential", "name", user.name(), "mechanism",
            credential.mechanism().mechanismName(), "iterations", credential.iterations());
      }
    }
    for (var token : authenticated().describeDelegationToken().delegationTokens().get()) {
      var info = token.tokenInfo();
      line("delegationToken", "tokenId", info.tokenId(), "owner", info.ownerAsString(),
          "issueTimestamp", info.issueTimestamp(), "expirationTimestamp", info.expiryTimestamp(),
          "maxTimestamp", info.maxTimestamp());
    }
  }

  private void printGroup(GroupListing group) throws Exception {
    String id = group.groupId();
    GroupType type = group.type().orElse(GroupType.CLASSIC);
    line("group", "group", id, "groupType", type.name().toLowerCase(Locale.ROOT), "state",
        group.groupState().get().toString(), "protocolType",
        group.protocol().isEmpty() ? null : group.protocol());
    if (type == GroupType.SHARE) {
      printShareGroup(id);
      return;
    }
    if (type == GroupType.STREAMS) {
      for (var member : admin.describeStreamsGroups(List.of(id)).all().get().get(id).members()) {
        var tasks = member.assignment().activeTasks().stream().map(
            each -> Map.of("subtopology", each.subtopologyId(), "partitions", each.partitions()));
        printMember(id, member.memberId(), member.instanceId(), member.clientId(),
            member.clientHost(), Set.of(), tasks.toList());
      }
    } else {
      for (var member : admin.describeConsumerGroups(List.of(id)).all().get().get(id).members()) {
        printMember(id, member.consumerId(), member.groupInstanceId(), member.clientId(),
            member.host(), member.assignment().topicPartitions(), List.of());
      }
    }
    var offsets = admin.listConsumerGroupOffsets(id).partitionsToOffsetAndMetadata().get();
    for (var each : offsets.entrySet()) {
      long offset = each.getValue().offset();
      long end = ends.get(each.getKey()).offset();
      line("offset", "group", id, "topic", each.getKey().topic(), "partition",
          each.getKey().partition(), "offset", offset, "endOffset", end, "lag", end - offset,
          "metadata", each.getValue().metadata());
    }
  }

  private void printShareGroup(String id) throws Exception {
    for (var member : admin.describeShareGroups(List.of(id)).all().get().get(id).members()) {
      printMember(id, member.consumerId(), Optional.empty(), member.clientId(), member.host(),
          member.assignment().topicPartitions(), List.of());
    }
    var everything = Map.of(id, new ListShareGroupOffsetsSpec());
    for (var each : admin.listShareGroupOffsets(everything).all().get().get(id).entrySet()) {
      line("shareOffset", "group", id, "topic", each.getKey().topic(), "partition",
          each.getKey().partition(), "startOffset", each.getValue().startOffset(), "lag",
          each.getValue().lag().orElse(null));
    }
  }

  private static void printMember(String group, String id, Optional<String> instanceId,
      String clientId, String host, Set<TopicPartition> held, List<?> tasks) throws Exception {
    line("member", "group", group, "memberId", id, "instanceId", instanceId.orElse(null),
        "clientId", clientId, "clientHost", host, "held", names(held), "activeTasks", tasks);
  }

  private static List<String> names(Set<TopicPartition> partitions) {
    return partitions.stream().map(TopicPartition::toString).sorted().toList();
  }

  /** Hanging is what Kafka's own tool takes it to be: open, and in no coordinator's transaction. */
  private void printTransactions() throws Exception {
    Map<Long, String> ids = new HashMap<>();
    for (var each : admin.listTransactions().all().get()) {
      ids.put(each.producerId(), each.transactionalId());
    }
    var states = admin.describeTransactions(ids.values()).all().get();
    for (var each : states.entrySet()) {
      TransactionDescription state = each.getValue();
      line("transactionalId", "transactionalId", each.getKey(), "producerId", state.producerId(),
          "producerEpoch", state.producerEpoch(), "state", state.state().toString(), "timeoutMs",
          state.transactionTimeoutMs(), "partitions", names(state.topicPartitions()));
    }
    for (var each : admin.describeProducers(partitions).all().get().entrySet()) {
      TopicPartition partition = each.getKey();
      for (ProducerState producer : each.getValue().activeProducers()) {
        if (producer.currentTransactionStartOffset().isEmpty()) continue;
        String id = ids.get(producer.producerId());
        line("transaction", "topic", partition.topic(), "partition", partition.partition(),
            "producerId", producer.producerId(), "producerEpoch", producer.producerEpoch(),
            "firstOffset", producer.currentTransactionStartOffset().getAsLong(), "lastTimestamp",
            producer.lastTimestamp(), "transactionalId", id, "hanging",
            id == null || !states.get(id).topicPartitions().contains(partition));
      }
    }
  }
}
