// A client on plain `poll`: creates a topic, shows one of its settings, and lists a group's lag.
#include <iostream>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include <kwire/cluster/first_error.hpp>
#include <kwire/messages/constants.hpp>
#include <kwire/messages/create_topics.hpp>
#include <kwire/messages/describe_configs.hpp>
#include <kwire/messages/list_offsets.hpp>
#include <kwire/messages/offset_fetch.hpp>

#include "poll_loop.hpp"

namespace {

class admin {
 public:
  explicit admin(std::string servers) : network_({.bootstrap_servers = std::move(servers)}) {}

  /// Waits for the response, and throws at any error in it but `allowed`.
  template <class Target, class Request>
  auto ask(const Target& target, const Request& request,
           kwire::error_code allowed = kwire::error_code::none) {
    std::optional<kwire::result<kwire::response_to<Request>, kwire::client_error>> outcome;
    network_.request(target, request, [&](auto answer) { outcome = std::move(answer); });
    loop_.run_until([&] { return outcome.has_value(); });

    if (!*outcome) throw std::runtime_error(outcome->error().message());
    const std::optional<kwire::client_error> refusal = kwire::first_error(**outcome);
    if (refusal && refusal->code() != allowed) throw std::runtime_error(refusal->message());
    return std::move(**outcome);
  }

 private:
  kwire::network_client network_;
  poll_loop loop_{network_};
};

void create_topic(admin& cluster, const std::string& name) {
  const kwire::create_topics_request request{
      .topics = {{.name = name, .num_partitions = 3, .replication_factor = -1}}};
  cluster.ask(kwire::to_controller, request, kwire::error_code::topic_already_exists);
}

void print_setting(admin& cluster, const std::string& topic, const std::string& setting) {
  const kwire::describe_configs_request request{
      .resources = {{.resource_type = kwire::config_resource_type::topic, .resource_name = topic}}};
  const auto described = cluster.ask(kwire::to_any_broker, request);
  for (const auto& config : described.results.at(0).configs) {
    if (config.name == setting) std::cout << setting << '=' << config.value.value_or("") << '\n';
  }
}

void print_lag(admin& cluster, const std::string& group) {
  const kwire::offset_fetch_request all_offsets{.group_id = group, .topics = std::nullopt};
  const auto stored = cluster.ask(kwire::to_group_coordinator(group), all_offsets);

  std::map<kwire::topic_partition, std::int64_t> committed;
  kwire::list_offsets_request ends{.replica_id = kwire::replica_id::consumer};
  for (const auto& topic : stored.topics) {
    ends.topics.push_back({.name = topic.name});
    for (const auto& each : topic.partitions) {
      committed[{topic.name, each.partition_index}] = each.committed_offset;
      ends.topics.back().partitions.push_back(
          {.partition_index = each.partition_index, .timestamp = kwire::offset_spec::latest});
    }
  }

  const auto found = cluster.ask(kwire::to_leaders, ends);
  for (const auto& topic : found.topics) {
    for (const auto& end : topic.partitions) {
      const kwire::topic_partition name{topic.name, end.partition_index};
      std::cout << name << " lag=" << end.offset - committed.at(name) << '\n';
    }
  }
}

}  // namespace

int main(int count, char** arguments) try {
  const std::string command = count >= 4 ? arguments[2] : "";
  if (command == "create" && count == 4) {
    admin cluster(arguments[1]);
    create_topic(cluster, arguments[3]);
  } else if (command == "setting" && count == 5) {
    admin cluster(arguments[1]);
    print_setting(cluster, arguments[3], arguments[4]);
  } else if (command == "lag" && count == 4) {
    admin cluster(arguments[1]);
    print_lag(cluster, arguments[3]);
  } else {
    std::cerr << "usage: kwire-poll SERVERS create TOPIC | setting TOPIC NAME | lag GROUP\n";
    return 2;
  }
  if (!std::cout.flush()) throw std::runtime_error("standard output cannot be written");
} catch (const std::exception& failure) {
  std::cerr << "kwire-poll: " << failure.what() << '\n';
  return 1;
}
