// Each kind of metadata record, transactions, and records that make no sense.
#include <kwire/state/metadata_replayer.hpp>

#include "written_log.hpp"

namespace kwire::test {
namespace {

using nodes = std::vector<std::int32_t>;
constexpr uuid orders_id{1, 1};

struct cluster_log : written_log {
  metadata_replayer replayer;

  cluster_log() {
    add(topic_record{.name = "orders", .topic_id = orders_id},
        partition_record{.partition_id = 0,
                         .topic_id = orders_id,
                         .replicas = {1, 2},
                         .isr = {1, 2},
                         .leader = 1,
                         .leader_epoch = 0,
                         .partition_epoch = 0});
  }

  const metadata_image& image() {
    ok(replay(replayer));
    return replayer.image();
  }

  const partition_record& change(partition_change_record record) {
    record.partition_id = 0;
    record.topic_id = orders_id;
    add(record);
    return *image().find_partition("orders", 0);
  }
};

TEST_CASE("a change moves the partition epoch, and the leader epoch if it names a leader") {
  cluster_log log;
  const partition_record& partition = log.change({.isr = nodes{1}});
  CHECK(partition.isr == nodes{1});
  CHECK(partition.replicas == nodes{1, 2});
  CHECK((partition.leader == 1 && partition.leader_epoch == 0 && partition.partition_epoch == 1));
  log.change({.leader = 1, .replicas = nodes{1, 2, 3}, .adding_replicas = nodes{3}});
  CHECK((partition.leader_epoch == 1 && partition.adding_replicas == nodes{3}));
  log.change({.leader = -1, .leader_recovery_state = 1, .eligible_leader_replicas = nodes{1}});
  CHECK((partition.leader == -1 && partition.leader_epoch == 2));
  CHECK((partition.leader_recovery_state == 1 && partition.eligible_leader_replicas == nodes{1}));

  log.add(clear_elr_record{.topic_name = "orders"}, clear_elr_record{});
  log.image();
  CHECK(partition.eligible_leader_replicas == nodes{});
  CHECK(partition.partition_epoch == 4);  // The second found nothing to clear.
}

TEST_CASE("a topic that is made again has nothing of the old one") {
  cluster_log log;
  log.add(config_record{config_resource_type::topic, "orders", "retention.ms", "1"},
          config_record{config_resource_type::group, "orders", "a", "b"},
          remove_topic_record{.topic_id = orders_id},
          topic_record{.name = "orders", .topic_id = {2, 2}});
  const metadata_image& image = log.image();
  CHECK(image.find_topic("orders")->id == uuid{2, 2});
  CHECK(image.find_partition("orders", 0) == nullptr);
  CHECK_FALSE(image.find_config({config_resource_type::topic, "orders"}, "retention.ms"));
  CHECK(image.find_config({config_resource_type::group, "orders"}, "a") == "b");
}

TEST_CASE("a broker's registration follows its changes") {
  cluster_log log;
  log.add(register_broker_record{.broker_id = 1, .broker_epoch = 5, .log_dirs = {{7, 7}}},
          unfence_broker_record{.id = 1, .epoch = 5},
          broker_registration_change_record{
              .broker_id = 1, .broker_epoch = 5, .in_controlled_shutdown = 1});
  const register_broker_record& broker = log.image().brokers.at(1);
  CHECK((!broker.fenced && broker.in_controlled_shutdown && broker.log_dirs.size() == 1));
  log.add(fence_broker_record{.id = 1, .epoch = 4});
  CHECK(failure(log.replay(log.replayer)).cause() == "broker 1 is not registered in epoch 4");
  CHECK_FALSE(broker.fenced);
  log.add(unregister_broker_record{.broker_id = 1}, register_controller_record{.controller_id = 3},
          register_controller_record{.controller_id = 4},
          unregister_controller_record{.controller_id = 3});
  CHECK(log.image().brokers.empty());
  CHECK((log.image().controllers.size() == 1 && log.image().controllers.contains(4)));
}

TEST_CASE("what is removed leaves nothing behind") {
  cluster_log log;
  log.add(client_quota_record{.entity = {{"user", "a"}, {"client-id", null}}, .key = "k"},
          feature_level_record{.name = "f", .feature_level = 2},
          config_record{config_resource_type::broker, "", "a", ""});
  const metadata_image& image = log.image();
  CHECK((image.quotas.size() == 1 && image.features.at("f") == 2 && image.configs.size() == 1));
  log.add(
      client_quota_record{
          .entity = {{"client-id", null}, {"user", "a"}}, .key = "k", .remove = true},
      feature_level_record{.name = "f"},
      config_record{config_resource_type::broker, "", "a", null});
  log.image();
  CHECK((image.quotas.empty() && image.features.empty() && image.configs.empty()));
}

TEST_CASE("a metadata transaction counts once it ends, and never if it is aborted") {
  cluster_log log;
  log.add(begin_transaction_record{}, remove_topic_record{.topic_id = orders_id});
  CHECK(log.image().topics.size() == 1);
  CHECK(log.replayer.transaction_first_offset() == 2);
  log.add(abort_transaction_record{}, begin_transaction_record{}, no_op_record{},
          topic_record{.name = "more", .topic_id = {2, 2}});
  CHECK(log.image().topics.size() == 1);
  log.add(end_transaction_record{});
  CHECK(log.image().topics.size() == 2);
  CHECK_FALSE(log.replayer.transaction_first_offset());
}

TEST_CASE("a metadata record that makes no sense is named, and changes nothing") {
  cluster_log log;
  const auto refusal = [&] { return failure(log.replay(log.replayer)).message(); };
  log.add(partition_change_record{.partition_id = 9, .topic_id = orders_id});
  CHECK(refusal() == "records[0]: the topic has no partition 9, at byte 0");
  log.add(partition_record{.topic_id = {9, 9}});
  CHECK(refusal() == "records[0]: the topic does not exist, at byte 0");
  log.add(topic_record{.name = "orders", .topic_id = {9, 9}});
  CHECK(refusal() == "records[0]: a topic of this name or id exists already, at byte 0");
  log.add(end_transaction_record{});
  CHECK(refusal() == "records[0]: it ends a transaction, but none has begun, at byte 0");
  log.append(null, bytes_view("\1\x63\0\0", 4));
  CHECK(refusal() == "records[0]: record type 99 is unknown, at byte 0");
  CHECK(
      (log.image().topics.size() == 1 && log.image().topics.at(orders_id).partitions.size() == 1));
}

TEST_CASE("only a secret config is secret") {
  for (const char* name :
       {"ssl.key.password", "listener.name.a.plain.sasl.jaas.config", "ssl.keystore.key",
        "ssl.keystore.certificate.chain", "ssl.truststore.certificates", "rsm.config.AWS_SECRET"}) {
    CHECK(is_secret_config(name));
  }
  for (const char* name : {"retention.ms", "ssl.keystore.location", "ssl.keymanager.algorithm",
                           "sasl.oauthbearer.token.endpoint.url"}) {
    CHECK_FALSE(is_secret_config(name));
  }
}

}  // namespace
}  // namespace kwire::test
