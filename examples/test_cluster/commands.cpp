// Each command reads all of its words before it touches the cluster, and returns its answer.
#include "commands.hpp"

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "edits.hpp"
#include "server.hpp"
#include "words.hpp"

namespace test_server {
namespace {

using kwire::test_cluster;

template <class Value>
Value checked(const kwire::result<Value, kwire::broker_error>& outcome) {
  if (!outcome) throw std::runtime_error(outcome.error().message());
  return outcome.value();
}

std::optional<std::int32_t> last_broker(words& line) {
  const auto broker = line.empty() ? std::nullopt : std::optional(line.broker());
  line.expect_end();
  return broker;
}

template <void (test_cluster::*Change)(std::int32_t)>
std::string change_broker(test_cluster& cluster, words& line) {
  const std::int32_t broker = line.broker();
  line.expect_end();
  (cluster.*Change)(broker);
  return {};
}

template <void (test_cluster::*Change)(std::int32_t, std::int32_t)>
std::string change_link(test_cluster& cluster, words& line) {
  const std::int32_t one = line.link_end();
  const std::int32_t other = line.link_end();
  line.expect_end();
  (cluster.*Change)(one, other);
  return {};
}

std::string delay_link(test_cluster& cluster, words& line) {
  const std::int32_t one = line.link_end();
  const std::int32_t other = line.link_end();
  const auto time = line.time();
  line.expect_end();
  cluster.delay_link(one, other, time);
  return {};
}

std::string move_leader(test_cluster& cluster, words& line) {
  const std::string topic = line.text("a topic");
  const std::int32_t partition = line.number("a partition", 0);
  return std::to_string(checked(cluster.move_leader(topic, partition, last_broker(line))));
}

std::string move_coordinator(test_cluster& cluster, words& line) {
  const std::int8_t type = line.coordinator_type();
  const std::string id = line.text("an id");
  return std::to_string(checked(cluster.move_coordinator(id, type, last_broker(line))));
}

std::string throttle(test_cluster& cluster, words& line) {
  const std::int32_t broker = line.broker();
  const auto time = line.time();
  line.expect_end();
  cluster.throttle(broker, time);
  return {};
}

std::string limit_versions(test_cluster& cluster, words& line) {
  const std::int32_t broker = line.broker();
  const kwire::api_key api = line.api();
  kwire::version_range versions;
  if (line.skip("none")) {
    versions = kwire::no_versions;
  } else if (!line.skip("all")) {
    versions.min = static_cast<std::int16_t>(line.number("all, none or a version", 0, INT16_MAX));
    versions.max = static_cast<std::int16_t>(line.number("a version", versions.min, INT16_MAX));
  }
  line.expect_end();
  if (api == kwire::api_key::api_versions && (versions.empty() || versions.min > 0)) {
    throw std::runtime_error("a broker has to offer version 0 of ApiVersions");
  }
  cluster.limit_versions(broker, api, versions);
  return {};
}

kwire::request_fault::fate read_fate(words& line) {
  if (line.skip("lost")) return kwire::request_fault::fate::lost;
  if (line.skip("disconnected")) return kwire::request_fault::fate::disconnected;
  line.reject("lost or disconnected");
}

bool read_truth(words& line) {
  if (line.skip("true")) return true;
  if (line.skip("false")) return false;
  line.reject("true or false");
}

std::size_t read_times(words& line) {
  if (line.skip("always")) return SIZE_MAX;
  return static_cast<std::size_t>(line.number("always or a number", 1));
}

std::string inject(test_cluster& cluster, words& line) {
  kwire::request_fault fault{.api = line.api()};
  do {
    line.split_setting();
    if (line.skip("error")) {
      fault.error = line.error();
    } else if (line.skip("response")) {
      fault.response = read_fate(line);
    } else if (line.skip("set")) {
      line.split_setting();
      const std::string pointer = line.text("a JSON pointer");
      add_edit(fault, pointer, line.text("a value"));
    } else if (line.skip("remove")) {
      add_edit(fault, line.text("a JSON pointer"), std::nullopt);
    } else if (line.skip("delay-ms")) {
      fault.delay = line.time();
    } else if (line.skip("throttle-ms")) {
      fault.throttle_time = line.time();
    } else if (line.skip("carried-out")) {
      fault.is_carried_out = read_truth(line);
    } else if (line.skip("broker")) {
      fault.broker = line.broker();
    } else if (line.skip("client-id")) {
      fault.client_id = line.text("an id");
    } else if (line.skip("times")) {
      fault.times = read_times(line);
    } else {
      line.reject(
          "error, response, set, remove, delay-ms, throttle-ms, carried-out, broker, client-id "
          "or times");
    }
  } while (!line.empty());
  cluster.inject(std::move(fault));
  return {};
}

std::string pending(test_cluster& cluster, words& line) {
  line.expect_end();
  return std::to_string(cluster.pending_faults());
}

std::string heal(test_cluster& cluster, words& line) {
  line.expect_end();
  cluster.heal();
  return {};
}

std::string create_topic(test_cluster& cluster, words& line) {
  const std::string topic = line.text("a topic");
  const std::int32_t partitions = line.number("a number of partitions", 1, most_new_partitions);
  kwire::topic_configs configs;
  while (!line.empty()) {
    line.split_setting();
    const std::string name = line.text("a name");
    configs[name] = line.text("a value");
  }
  checked(cluster.create_topic(topic, partitions, configs));
  return {};
}

std::string add_partitions(test_cluster& cluster, words& line) {
  const std::string topic = line.text("a topic");
  const std::int32_t count = line.number("a number of partitions", 1, most_new_partitions);
  line.expect_end();
  checked(cluster.add_partitions(topic, count));
  return {};
}

std::string delete_topic(test_cluster& cluster, words& line) {
  const std::string topic = line.text("a topic");
  line.expect_end();
  checked(cluster.delete_topic(topic));
  return {};
}

const kwire::partition_leadership& read_partition(test_cluster& cluster, words& line) {
  const std::string name = line.text("a topic");
  const auto index = static_cast<std::size_t>(line.number("a partition", 0));
  line.expect_end();
  const kwire::hosted_topic* topic = cluster.find_topic(name);
  if (topic == nullptr || index >= topic->partitions.size()) {
    throw std::runtime_error("there is no " + name + '-' + std::to_string(index));
  }
  return topic->partitions[index];
}

std::string leader(test_cluster& cluster, words& line) {
  return std::to_string(read_partition(cluster, line).leader);
}

std::string isr(test_cluster& cluster, words& line) {
  std::string brokers;
  for (const std::int32_t id : read_partition(cluster, line).isr) {
    if (!brokers.empty()) brokers += ' ';
    brokers += std::to_string(id);
  }
  return brokers;
}

std::string coordinator(test_cluster& cluster, words& line) {
  const std::int8_t type = line.coordinator_type();
  const std::string id = line.text("an id");
  line.expect_end();
  return std::to_string(cluster.coordinator(id, type));
}

std::string quit(test_cluster& /*cluster*/, words& line) {
  line.expect_end();
  return {};
}

std::string help(test_cluster& cluster, words& line);

struct command {
  std::string_view name;
  std::string_view arguments;
  std::string (*run)(test_cluster&, words&);

  [[nodiscard]] std::string usage() const {
    return std::string(name) + (arguments.empty() ? "" : " ") + std::string(arguments);
  }
};

constexpr command commands[] = {
    {"stop", "BROKER", change_broker<&test_cluster::stop>},
    {"crash", "BROKER", change_broker<&test_cluster::crash>},
    {"restart", "BROKER", change_broker<&test_cluster::restart>},
    {"move-leader", "TOPIC PARTITION [BROKER]", move_leader},
    {"move-coordinator", "group|transaction ID [BROKER]", move_coordinator},
    {"delay", "END END MS", delay_link},
    {"drop", "END END", change_link<&test_cluster::drop_link>},
    {"cut", "END END", change_link<&test_cluster::cut_link>},
    {"restore", "END END", change_link<&test_cluster::restore_link>},
    {"throttle", "BROKER MS", throttle},
    {"limit-versions", "BROKER API all|none|MIN MAX", limit_versions},
    {"inject", "API NAME=VALUE...", inject},
    {"pending", "", pending},
    {"heal", "", heal},
    {"create-topic", "TOPIC PARTITIONS [NAME=VALUE...]", create_topic},
    {"add-partitions", "TOPIC COUNT", add_partitions},
    {"delete-topic", "TOPIC", delete_topic},
    {"leader", "TOPIC PARTITION", leader},
    {"isr", "TOPIC PARTITION", isr},
    {"coordinator", "group|transaction ID", coordinator},
    {"help", "", help},
    {"quit", "", quit},
};

std::string help(test_cluster& /*cluster*/, words& line) {
  line.expect_end();
  std::string all;
  for (const command& each : commands) all += (all.empty() ? "" : "; ") + each.usage();
  return all;
}

const command& read_command(words& line) {
  for (const command& each : commands) {
    if (line.skip(each.name)) return each;
  }
  line.reject("a command; help lists them");
}

/// A cause may quote a line, and some readers end theirs at other characters than a newline.
reply refusal(std::string cause) {
  std::ranges::replace_if(cause, [](unsigned char byte) { return byte < ' '; }, '?');
  return {"error: " + cause};
}

}  // namespace

reply run_command(test_cluster& cluster, std::int32_t brokers, std::string_view line) {
  if (line.size() > longest_command) {
    return refusal("the line is longer than " + std::to_string(longest_command) + " bytes");
  }
  if (line.find('\0') != std::string_view::npos) {
    return refusal("the line has a zero byte; commands are UTF-8, not UTF-16");
  }
  if (line.substr(0, line.find_last_not_of('\r') + 1).find('\r') != std::string_view::npos) {
    return refusal("the line has a carriage return inside it; end each command with a newline");
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  std::string hint;
  try {
    words rest(line, brokers);
    if (rest.empty()) return {"ok"};
    const command& chosen = read_command(rest);
    hint = "; usage: " + chosen.usage();
    const std::string answer = chosen.run(cluster, rest);
    return {answer.empty() ? "ok" : "ok " + answer, chosen.name == "quit"};
  } catch (const bad_usage& mistake) {
    return refusal(mistake.what() + hint);
  } catch (const std::runtime_error& failure) {
    return refusal(failure.what());
  }
}

}  // namespace test_server
