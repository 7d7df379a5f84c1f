// Usage: KAFKA_JVM_FLAGS=-Xmx2g tools/kafka/java newest bench/AssignorPeer.java
// Kafka's assignors on the groups of assignor_bench.cpp. Prints the best CPU time of each row.
// The last three rows, sticky on unequal subscriptions, take very long.
import java.lang.management.*;
import java.util.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.*;
import org.apache.kafka.common.*;

public class AssignorPeer {
  static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
  static final Cluster CLUSTER = cluster();

  static Cluster cluster() {
    List<PartitionInfo> all = new ArrayList<>();
    for (int topic = 0; topic < 500; topic++) {
      String name = "topic-" + topic;
      for (int p = 0; p < 200; p++) all.add(new PartitionInfo(name, p, null, new Node[0], new Node[0]));
    }
    return new Cluster("", List.of(), all, Set.of(), Set.of());
  }

  @SuppressWarnings("removal")
  static Map<String, Subscription> group(int size, boolean equal, Map<String, Assignment> before) {
    Map<String, Subscription> members = new HashMap<>();
    int random = 1;
    for (int member = 0; member < size; member++) {
      List<String> topics = new ArrayList<>();
      for (int topic = 0; topic < 500; topic++) {
        random = random * 1664525 + 1013904223;
        if (equal || (random >>> 16) % 10 == 0) topics.add("topic-" + topic);
      }
      String id = "member-" + member;
      Assignment owned = before.getOrDefault(id, new Assignment(List.of()));
      StickyAssignor memory = new StickyAssignor();
      memory.onAssignment(owned, new ConsumerGroupMetadata("g", 1, id, Optional.empty()));
      members.put(id, new Subscription(topics, memory.subscriptionUserData(Set.of()), owned.partitions(), 1, Optional.empty()));
    }
    return members;
  }

  static Map<String, Assignment> assign(ConsumerPartitionAssignor assignor, Map<String, Subscription> members) {
    return assignor.assign(CLUSTER, new GroupSubscription(members)).groupAssignment();
  }

  static void row(ConsumerPartitionAssignor assignor, boolean equal, boolean grown) {
    Map<String, Assignment> before = grown ? assign(new RoundRobinAssignor(), group(900, equal, Map.of())) : Map.of();
    Map<String, Assignment> shares = null;
    long best = Long.MAX_VALUE;
    for (long round = 0, spent = 0; round < 10 && spent < 3_000_000_000L; round++) {
      Map<String, Subscription> members = group(1000, equal, before);
      long start = CLOCK.getCurrentThreadCpuTime();
      shares = assign(assignor, members);
      long time = CLOCK.getCurrentThreadCpuTime() - start;
      best = Math.min(best, time);
      spent += time;
    }
    int moved = 0;
    for (var owner : before.entrySet()) {
      Set<TopicPartition> gone = new HashSet<>(owner.getValue().partitions());
      shares.get(owner.getKey()).partitions().forEach(gone::remove);
      moved += gone.size();
    }
    var loads = shares.values().stream().mapToInt(share -> share.partitions().size()).summaryStatistics();
    System.out.printf("assign-%s-%s%s/java %d ns least=%d most=%d moved=%d%n", assignor.name(),
        equal ? "equal" : "unequal", grown ? "-grown" : "", best, loads.getMin(), loads.getMax(), moved);
  }

  public static void main(String[] args) {
    for (boolean equal : new boolean[] {true, false}) {
      row(new RangeAssignor(), equal, false);
      row(new RoundRobinAssignor(), equal, false);
      row(new StickyAssignor(), equal, false);
      row(new StickyAssignor(), equal, true);
      row(new CooperativeStickyAssignor(), equal, true);
    }
  }
}
