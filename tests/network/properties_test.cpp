#include "network/read_properties.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("each name reaches its own member") {
  const client_settings read = settings_in(R"(
    bootstrap.servers=a:1, b:2
    client.id=till
    socket.connection.setup.timeout.ms=1
    connections.max.idle.ms=-1
    reconnect.backoff.max.ms=3
    reconnect.backoff.ms=2
    metadata.recovery.rebootstrap.trigger.ms=4
    allow.auto.create.topics=FALSE
    acks=1
    enable.idempotence=false
    retries=5
    max.in.flight.requests.per.connection=6
    batch.size=7
    buffer.memory=8
    max.request.size=9
    compression.type=zstd
    linger.ms=10
    delivery.timeout.ms=11
    metadata.max.idle.ms=5012
    max.block.ms=9223372036854775807
    partitioner.adaptive.partitioning.enable=false
    partitioner.ignore.keys=true
    auto.offset.reset=earliest
    isolation.level=read_committed
    fetch.min.bytes=13
    fetch.max.bytes=14
    max.partition.fetch.bytes=15
    fetch.max.wait.ms=16
    group.id=billing
    group.instance.id=one
    session.timeout.ms=18
    heartbeat.interval.ms=17
    max.poll.interval.ms=19
    enable.auto.commit=false
    auto.commit.interval.ms=20)");
  const auto& [network, producer, consumer, member, tls, max_block_ms] = read;
  CHECK(network.bootstrap_servers == "a:1, b:2");
  CHECK(network.client_id == "till");
  CHECK(network.socket_connection_setup_timeout_ms == 1ms);
  CHECK(network.connections_max_idle_ms == -1ms);
  CHECK(network.reconnect_backoff_ms == 2ms);
  CHECK(network.reconnect_backoff_max_ms == 3ms);
  CHECK(network.metadata_recovery_rebootstrap_trigger_ms == 4ms);
  CHECK_FALSE(network.metadata.allow_auto_create_topics);
  CHECK(network.sasl.name.empty());
  CHECK(producer.acks == 1);
  CHECK(producer.enable_idempotence == false);
  CHECK(producer.retries == 5);
  CHECK(producer.max_in_flight_requests_per_connection == 6);
  CHECK(producer.batch_size == 7);
  CHECK(producer.buffer_memory == 8);
  CHECK(producer.max_request_size == 9);
  CHECK(producer.compression == compression_type::zstd);
  CHECK(producer.linger_ms == 10ms);
  CHECK(producer.delivery_timeout_ms == 11ms);
  CHECK(producer.metadata_max_idle_ms == 5012ms);
  CHECK_FALSE(producer.partitioner_adaptive_partitioning_enable);
  CHECK(producer.partitioner("key", 3) == any_partition);
  CHECK(max_block_ms == std::chrono::milliseconds::max());
  CHECK(consumer.auto_offset_reset == offset_reset::earliest);
  CHECK(consumer.isolation_level == isolation_level::read_committed);
  CHECK(consumer.fetch_min_bytes == 13);
  CHECK(consumer.fetch_max_bytes == 14);
  CHECK(consumer.max_partition_fetch_bytes == 15);
  CHECK(consumer.fetch_max_wait_ms == 16ms);
  CHECK(member.group_id == "billing");
  CHECK(member.group_instance_id == "one");
  CHECK(member.heartbeat_interval_ms == 17ms);
  CHECK(member.session_timeout_ms == 18ms);
  CHECK(member.max_poll_interval_ms == 19ms);
  CHECK_FALSE(member.enable_auto_commit);
  CHECK(member.auto_commit_interval_ms == 20ms);
  CHECK_FALSE(tls.enabled);
}

TEST_CASE("a name that several parts have reaches them all") {
  const client_settings read = settings_in(
      "request.timeout.ms=1\nretry.backoff.ms=2\nretry.backoff.max.ms=3\nmetadata.max.age.ms=4\n"
      "default.api.timeout.ms=5\nclient.rack=r\nreconnect.backoff.ms=6000");
  const auto has_backoff = [](const auto&... parts) {
    return ((parts.retry_backoff_ms == 2ms && parts.retry_backoff_max_ms == 3ms) && ...);
  };
  const auto has_timeout = [](const auto&... parts) {
    return ((parts.request_timeout_ms == 1ms) && ...);
  };
  CHECK(has_backoff(read.network.metadata, read.producer, read.consumer, read.member));
  CHECK(has_timeout(read.network, read.producer, read.consumer, read.member));
  CHECK(read.network.metadata.metadata_max_age_ms == 4ms);
  CHECK(read.consumer.metadata_max_age_ms == 4ms);
  CHECK(read.consumer.default_api_timeout_ms == 5ms);
  CHECK(read.member.default_api_timeout_ms == 5ms);
  CHECK(read.consumer.client_rack + read.member.client_rack == "rr");
  CHECK(read.network.reconnect_backoff_max_ms == 6000ms);
}

TEST_CASE("a file is read however it was saved") {
  const std::string_view files[] = {
      "group.id=caf\u00e9\nbootstrap.servers=a:1,b:2\n",
      "\xEF\xBB\xBFgroup.id = caf\u00e9 \t\r\n\r\n# a note\\\r\nbootstrap.servers : a:1,b:2 \r\n",
      "bootstrap.servers a:1,\\\r    b:2\r! a note\rgroup.id=caf\\u00E9",
      "group.id=caf\xE9\nbootstrap.servers=a:1,\\  \n  b:2\\",
      "group.id=old\nmetadata.broker.list=a:1,b:2\ngroup.id=caf\u00e9"};
  for (const std::string_view file : files) {
    CAPTURE(file);
    const client_settings read = settings_in(file);
    CHECK(read.member.group_id == "caf\u00e9");
    CHECK(read.network.bootstrap_servers == "a:1,b:2");
  }
}

TEST_CASE("a file that cannot be read with certainty is refused") {
  CHECK(faults_in(std::string("\xFF\xFE"
                              "a\0=\0",
                              6))
            .find("UTF-16") != std::string::npos);
  CHECK(faults_in(std::string(5 << 20, '#')) == "the properties are over 4 MiB");
  CHECK(faults_in("\nssl.ca.location=C:\\users\\ca.pem").starts_with("line 2: a \\u escape"));
  CHECK(faults_in("group.id=a\\ \nacks=1").starts_with("line 1: group.id: a blank follows"));
  CHECK(faults_in("bootstrap.servers=a:1 # ours").starts_with("line 1: bootstrap.servers: "));
}

TEST_CASE("a transactional id is read, and needs idempotence") {
  const producer_settings producer =
      settings_in("transactional.id=till-1\ntransaction.timeout.ms=21").producer;
  CHECK(producer.transactional_id == "till-1");
  CHECK(producer.transaction_timeout_ms == 21ms);
  CHECK(faults_in("acks=1\ntransactional.id=t")
            .starts_with("line 2: transactional.id: transactions need idempotence"));
}

TEST_CASE("each fault is named with its line, in the order of the lines") {
  CHECK(faults_in("# ours\nlinger.sm=5\nbootstrap.servers=a:1,\\\n b:2\nretries=1e3\nacks=2\n"
                  "max.poll.records=1\nFETCH_MIN_BYTES=1\ncolour=red\ncheck.crcs=false") ==
        "line 2: unknown setting \"linger.sm\"; did you mean linger.ms?\n"
        "line 5: retries: expected a whole number from 0 to 2147483647, but found \"1e3\"\n"
        "line 6: acks: expected one of all, -1, 0, 1, but found \"2\"\n"
        "line 7: max.poll.records: Kafka has this setting, but kwire does not support it\n"
        "line 8: unknown setting \"FETCH_MIN_BYTES\"; did you mean fetch.min.bytes?\n"
        "line 9: unknown setting \"colour\"\n"
        "line 10: check.crcs: Kafka has this setting, but kwire supports only true");
}

TEST_CASE("a file of something else gets a short answer") {
  std::string file;
  for (int line = 0; line < 5000; ++line) file += "name" + std::to_string(line) + "=1\n";
  CHECK(faults_in(file).ends_with("line 10: unknown setting \"name9\"\nand 4990 more"));
}

TEST_CASE("values that do not go together are refused") {
  CHECK(faults_in("acks=1\nenable.idempotence=true").starts_with("line 2: enable.idempotence: "));
  CHECK(faults_in("linger.ms=120000").starts_with("line 1: linger.ms: "));
  CHECK(faults_in("session.timeout.ms=3000").starts_with("line 1: session.timeout.ms: "));
  CHECK(faults_in("group.remote.assignor=uniform").ends_with("unless group.protocol is consumer"));
  CHECK(faults_in("heartbeat.interval.ms=1\ngroup.protocol=consumer").ends_with("is classic"));
  const member_settings member =
      settings_in("group.remote.assignor=uniform\ngroup.protocol=CONSUMER").member;
  CHECK(member.group_protocol == group_protocol::consumer);
  CHECK(member.group_remote_assignor == "uniform");
}

TEST_CASE("assignors go by Java's classes and by librdkafka's names") {
  const auto names_in = [](const std::string& list) {
    const client_settings read = settings_in("partition.assignment.strategy=" + list);
    std::string names;
    for (const auto& each : read.member.partition_assignment_strategy) names += each.name + ' ';
    return names;
  };
  const std::string package = "org.apache.kafka.clients.consumer.";
  CHECK(names_in(package + "StickyAssignor, " + package + "CooperativeStickyAssignor," + package +
                 "RoundRobinAssignor," + package + "RangeAssignor") ==
        "sticky cooperative-sticky roundrobin range ");
  CHECK(names_in("roundrobin,range,cooperative-sticky,range") ==
        "roundrobin range cooperative-sticky ");
  CHECK(faults_in("partition.assignment.strategy=com.shop.Own").ends_with("\"com.shop.Own\""));
  CHECK(faults_in("partition.assignment.strategy=").starts_with("line 1: "));
}

TEST_CASE("what only says what kwire does anyway is accepted") {
  const std::string package = "org.apache.kafka.common.serialization.";
  settings_in("key.serializer=" + package + "StringSerializer\nvalue.deserializer=" + package +
              "ByteArrayDeserializer\nclient.dns.lookup=use_all_dns_ips\ninterceptor.classes=");
  CHECK(faults_in("key.serializer=" + package + "LongSerializer").ends_with("LongSerializer\""));
}

TEST_CASE("pairs come after a file, and have no escapes") {
  client_properties properties("acks=0\nclient.id=a");
  properties.set("acks", "all");
  properties.set("client.id=C:\\users=1");
  const client_settings read = ok(read_client_properties(properties, {}));
  CHECK(read.producer.acks == -1);
  CHECK(read.network.client_id == "C:\\users=1");

  properties.set("linger.ms=");
  CHECK(failure(read_client_properties(properties, {})).cause().starts_with("linger.ms: expected"));
  properties.set("a-stray-password");
  CHECK(failure(read_client_properties(properties, {})).cause() == "a setting is not NAME=VALUE");
}

}  // namespace
}  // namespace kwire::test
