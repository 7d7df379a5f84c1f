// Usage: Assignors.java COUNT
// Prints seeded groups, one a line, with the answers of Kafka's four assignors. See assignor_cases.hpp.
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.*;
import org.apache.kafka.common.*;

public class Assignors {
  // The last three sort differently in UTF-8 and in UTF-16.
  static final String[] LETTERS = {"a", "B", "-", "\u00e9", "\ue000", "\uff5e", "\ud83d\ude00"};

  static class Member {
    String id, instance, rack;
    int generation;
    List<String> topics = new ArrayList<>();
    List<TopicPartition> owned = new ArrayList<>();
  }

  final Random random;
  final List<String> topics = new ArrayList<>();
  final List<PartitionInfo> partitions = new ArrayList<>();
  final List<Member> members = new ArrayList<>();
  final StringBuilder line = new StringBuilder();

  Assignors(int seed) {
    random = new Random(seed * 7919L);
    boolean racks = seed % 4 == 3;
    makeTopics(racks);
    for (int count = 1 + random.nextInt(8); count > 0; count--) makeMember(seed % 2 == 0 || seed % 8 == 3, racks);
    if (seed % 3 == 0) ownAtRandom();
    else ownAsBeforeSomeJoined();
  }

  String name(int unique) {
    return LETTERS[random.nextInt(LETTERS.length)] + LETTERS[random.nextInt(LETTERS.length)] + unique;
  }

  void makeTopics(boolean racks) {
    int common = 1 + random.nextInt(9);
    int count = 1 + random.nextInt(5);
    line.append(count);
    for (int t = 0; t < count; t++) {
      String topic = name(t);
      topics.add(topic);
      int size = random.nextBoolean() ? common : 1 + random.nextInt(12);
      line.append(' ').append(topic).append(' ').append(size).append(' ');
      for (int p = 0; p < size; p++) {
        int mask = racks ? random.nextInt(8) : 0;
        line.append(mask);
        List<Node> replicas = new ArrayList<>();
        for (int r = 0; r < 3; r++) if ((mask >> r & 1) != 0) replicas.add(new Node(r, "", 0, "" + r));
        partitions.add(new PartitionInfo(topic, p, null, replicas.toArray(new Node[0]), new Node[0]));
      }
    }
  }

  void makeMember(boolean allTopics, boolean racks) {
    Member member = new Member();
    member.id = name(members.size());
    if (random.nextInt(3) == 0) member.instance = name(members.size());
    if (racks && random.nextInt(5) > 0) member.rack = "" + random.nextInt(4);
    member.generation = 5;
    for (String topic : topics) if (allTopics || random.nextBoolean()) member.topics.add(topic);
    if (member.topics.isEmpty()) member.topics.add(topics.get(0));
    members.add(member);
  }

  // Some claims are stale, and some are for topics that the member has dropped. None is both:
  // Kafka's sticky assignor then throws, or assigns to a member that does not subscribe.
  void ownAtRandom() {
    Member stale = members.get(random.nextInt(members.size()));
    stale.generation = 4;
    for (PartitionInfo info : partitions) {
      Member owner = members.get(random.nextInt(members.size()));
      if (random.nextInt(5) > 0) owner.owned.add(key(info));
      if (owner != stale && random.nextInt(8) == 0) stale.owned.add(key(info));
    }
    stale.owned.removeIf(claim -> !stale.topics.contains(claim.topic()));
  }

  void ownAsBeforeSomeJoined() {
    List<Member> before = members.subList(0, 1 + random.nextInt(members.size()));
    Map<String, Assignment> shares = assign(new StickyAssignor(), before);
    for (Member member : before) {
      if (random.nextInt(6) > 0) member.owned = shares.get(member.id).partitions();
    }
  }

  static TopicPartition key(PartitionInfo info) {
    return new TopicPartition(info.topic(), info.partition());
  }

  Map<String, Assignment> assign(ConsumerPartitionAssignor assignor, List<Member> group) {
    Map<String, Subscription> subscriptions = new HashMap<>();
    for (Member member : group) {
      StickyAssignor memory = new StickyAssignor();
      @SuppressWarnings("removal")
      var generation = new ConsumerGroupMetadata("g", member.generation, member.id, Optional.empty());
      memory.onAssignment(new Assignment(member.owned), generation);
      Subscription subscription = new Subscription(member.topics, memory.subscriptionUserData(Set.of()),
          member.owned, member.generation, Optional.ofNullable(member.rack));
      subscription.setGroupInstanceId(Optional.ofNullable(member.instance));
      subscriptions.put(member.id, subscription);
    }
    Cluster cluster = new Cluster("", List.of(), partitions, Set.of(), Set.of());
    return assignor.assign(cluster, new GroupSubscription(subscriptions)).groupAssignment();
  }

  String describe() {
    line.append(' ').append(members.size());
    for (Member member : members) {
      line.append(String.format(" %s %s %s %d ", member.id, Objects.toString(member.instance, "."),
          Objects.toString(member.rack, "."), member.generation));
      for (String topic : topics) line.append(member.topics.contains(topic) ? 1 : 0);
      line.append(' ');
      for (PartitionInfo info : partitions) line.append(member.owned.contains(key(info)) ? 1 : 0);
    }
    for (var assignor : List.of(new RangeAssignor(), new RoundRobinAssignor(), new StickyAssignor(),
        new CooperativeStickyAssignor())) {
      Map<String, Assignment> shares = assign(assignor, members);
      line.append(' ');
      for (PartitionInfo info : partitions) {
        char owner = '.';
        for (int m = 0; m < members.size(); m++) {
          if (shares.get(members.get(m).id).partitions().contains(key(info))) owner = (char) ('0' + m);
        }
        line.append(owner);
      }
    }
    return line.append('\n').toString();
  }

  public static void main(String[] args) throws Exception {
    for (int seed = 0; seed < Integer.parseInt(args[0]); seed++) {
      System.out.write(new Assignors(seed).describe().getBytes(StandardCharsets.UTF_8));
    }
    System.out.flush();
  }
}
