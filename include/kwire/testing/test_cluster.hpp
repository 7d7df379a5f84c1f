// A Kafka cluster in memory, on a simulated clock, for tests.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/testing/connection_event.hpp>
#include <kwire/testing/detail/client_driver.hpp>
#include <kwire/testing/detail/cluster_nodes.hpp>
#include <kwire/testing/detail/inspection.hpp>
#include <kwire/testing/request_fault.hpp>
#include <kwire/testing/settings.hpp>
#include <kwire/testing/test_record.hpp>

namespace KWIRE_NAMESPACE {

/// Brokers and a controller, made of the library's own rules, with no socket, thread or file. Time
/// passes only in `run_for`, `run_until` and `advance`. Naming a broker that it does not have is a
/// bug of the caller's, and aborts.
class test_cluster {
 public:
  /// As one end of a link: the controller.
  static constexpr std::int32_t controller = detail::controller_node;
  /// As one end of a link: each client, also one that comes later.
  static constexpr std::int32_t clients = detail::every_client;
  /// As one end of a link: each broker and client, and the controller.
  static constexpr std::int32_t everyone = detail::every_node;

  /// Its brokers are up, and it has no topic. It aborts on settings that cannot work.
  explicit test_cluster(test_cluster_settings settings = {}) : nodes_(std::move(settings)) {
    nodes_.lines.inboxes[detail::first_client_node];
  }

  test_cluster(const test_cluster&) = delete;
  test_cluster& operator=(const test_cluster&) = delete;
  ~test_cluster() = default;

  /// For `network_settings::bootstrap_servers`.
  [[nodiscard]] std::string bootstrap_servers() const {
    std::string servers;
    for (const detail::simulated_broker& each : nodes_.brokers) {
      if (!servers.empty()) servers += ',';
      servers += each.info.host + ':' + std::to_string(each.info.port);
    }
    return servers;
  }

  /// Runs this client's event loop from now on. Destroying the client is like killing its process.
  /// Returns the number that stands for it in `freeze`, and as one end of a link.
  std::int32_t attach(network_client& client) { return driver_.attach(client); }

  /// Lets time pass until `is_done` says so, or for `limit` at most; returns which. `is_done` is
  /// the test's turn in the event loop, where it may use its parts and this cluster. It is called
  /// whenever a client has news or the controller changes something, and at least every 100 ms.
  [[nodiscard]] bool run_until(const std::function<bool()>& is_done,
                               std::chrono::milliseconds limit = std::chrono::minutes(10)) {
    return driver_.run_until(is_done, limit);
  }

  /// Lets this much time pass. `turn` is called as `is_done` is by `run_until`.
  void run_for(std::chrono::milliseconds time, const std::function<void()>& turn = {}) {
    const auto never_done = [&turn] {
      if (turn) turn();
      return false;
    };
    driver_.run_until(never_done, time);
  }

  /// The simulated time, to give to the parts.
  [[nodiscard]] time_point now() const noexcept { return nodes_.world.now; }
  /// The simulated wall clock, in milliseconds since 1970.
  [[nodiscard]] std::int64_t timestamp() const noexcept { return nodes_.world.timestamp(); }

  /// Creates a topic. It fails as CreateTopics does, such as when too few brokers are live.
  result<void, broker_error> create_topic(std::string_view name, std::int32_t partitions = 1,
                                          const topic_configs& configs = {}) {
    return detail::create_topic_in(nodes_, name, partitions, configs);
  }

  /// Gives a topic `count` more partitions. It fails if there is no such topic.
  result<void, broker_error> add_partitions(std::string_view name, std::int32_t count) {
    hosted_topic* topic = nodes_.controller.topics.find(name);
    if (topic == nullptr) return no_topic(name);
    const auto placed = detail::place_partitions(
        nodes_, count, static_cast<std::int32_t>(topic->partitions.front().replicas.size()),
        static_cast<std::int32_t>(topic->partitions.size()));
    if (!placed) return placed.error();
    nodes_.controller.add_partitions(*topic, *placed);
    nodes_.settle();
    return {};
  }

  /// Deletes a topic. It fails if there is no such topic, or if coordinators need it.
  result<void, broker_error> delete_topic(std::string_view name) {
    const hosted_topic* topic = nodes_.controller.topics.find(name);
    if (topic == nullptr) return no_topic(name);
    if (detail::is_coordinator_topic(name)) {
      return broker_error{error_code::invalid_request, "the coordinators need this topic"};
    }
    nodes_.controller.delete_topic(*topic);
    nodes_.settle();
    return {};
  }

  /// A topic as the controller has it, with each partition's leader and ISR; or null. The pointer
  /// lasts until time passes or the cluster is changed.
  [[nodiscard]] const hosted_topic* find_topic(std::string_view name) {
    return nodes_.controller.topics.find(name);
  }

  /// The broker that leads a partition; -1 if none does, or there is no such partition.
  [[nodiscard]] std::int32_t leader(std::string_view topic, std::int32_t partition = 0) {
    const partition_leadership* state = detail::find_partition(find_topic(topic), partition);
    return state == nullptr ? -1 : state->leader;
  }

  /// The broker that coordinates a group or, with `coordinator_type::transaction`, a transactional
  /// id; -1 if none does. It creates the coordinators' topic if no client has caused that yet.
  [[nodiscard]] std::int32_t coordinator(std::string_view id,
                                         std::int8_t type = coordinator_type::group) {
    const auto [topic, partition] = home_of(id, type);
    return leader(topic, partition);
  }

  /// What a read_committed consumer would get from the start of a partition; nothing if there is no
  /// such partition. It has what was acknowledged once a new leader has heard from its followers.
  [[nodiscard]] std::vector<test_record> records(std::string_view topic,
                                                 std::int32_t partition = 0) {
    const detail::replica* source = detail::best_replica(nodes_, topic, partition);
    if (source == nullptr) return {};
    return detail::committed_records(*source, nodes_.world.settings.codecs);
  }

  /// Shuts a broker down cleanly: its partitions get other leaders first.
  void stop(std::int32_t broker) { nodes_.halt(broker, /*is_crash=*/false); }
  /// Kills a broker. Its partitions get other leaders when its session has timed out.
  void crash(std::int32_t broker) { nodes_.halt(broker, /*is_crash=*/true); }
  /// Starts a broker again with its logs, as soon as it can reach the controller. One that is up is
  /// stopped first.
  void restart(std::int32_t broker) { nodes_.restart(broker); }
  /// Whether a broker is up, and so takes connections.
  [[nodiscard]] bool is_running(std::int32_t broker) const {
    return nodes_.world.running.contains(broker);
  }

  /// Gives a partition to `broker`, or to the next replica in sync, and returns the new leader. It
  /// fails if there is no such partition, or no such replica in its ISR.
  result<std::int32_t, broker_error> move_leader(std::string_view topic, std::int32_t partition = 0,
                                                 std::optional<std::int32_t> broker = {}) {
    auto moved = nodes_.controller.move_leader(topic, partition, broker);
    nodes_.settle();
    return moved;
  }

  /// As `move_leader`, for the partition that holds a group or a transactional id.
  result<std::int32_t, broker_error> move_coordinator(std::string_view id,
                                                      std::int8_t type = coordinator_type::group,
                                                      std::optional<std::int32_t> broker = {}) {
    const auto [topic, partition] = home_of(id, type);
    return move_leader(topic, partition, broker);
  }

  /// From now on all takes this much longer between the two, each way. An end of a link is a
  /// broker, a number from `attach`, `controller`, `clients` or `everyone`. It replaces any other
  /// fault of that link.
  void delay_link(std::int32_t one, std::int32_t other, std::chrono::milliseconds delay) {
    set_link({one, other, link_mode::open, delay});
  }
  /// From now on all between the two vanishes, and neither is told.
  void drop_link(std::int32_t one, std::int32_t other) {
    set_link({one, other, link_mode::dropping});
  }
  /// Resets the connections between the two, and refuses new ones.
  void cut_link(std::int32_t one, std::int32_t other) { set_link({one, other, link_mode::cut}); }
  /// Ends a link's fault. A connection that has lost bytes is reset.
  void restore_link(std::int32_t one, std::int32_t other) { set_link({one, other}); }

  /// Gives an attached client no turn for this long, as in a long pause of its process.
  void freeze(std::int32_t client, std::chrono::milliseconds time) { driver_.freeze(client, time); }

  /// Throttles each Produce and Fetch at this broker by so much, until it is set to zero.
  void throttle(std::int32_t broker, std::chrono::milliseconds time) {
    nodes_.broker(broker).throttle_time = time;
  }

  /// Makes a broker offer only these versions of an API; `no_versions` withdraws it. It closes a
  /// connection that uses another. It aborts if that leaves no version of ApiVersions.
  void limit_versions(std::int32_t broker, api_key api, version_range versions) {
    detail::simulated_broker& limited = nodes_.broker(broker);
    limited.version_limits[api] = versions;
    if (limited.handler) limited.handler->limit_versions(api, versions);
  }

  /// Applies a fault to the next requests that it matches. A request gets the first that does.
  void inject(request_fault fault) {
    if (fault.times != 0) nodes_.lines.faults.push_back(std::move(fault));
  }

  /// How many injected faults have requests left to hit.
  [[nodiscard]] std::size_t pending_faults() const noexcept { return nodes_.lines.faults.size(); }

  /// Ends all faults of links and requests, and all throttles, and starts each broker that is down.
  void heal() {
    nodes_.lines.faults.clear();
    restore_link(everyone, everyone);
    for (detail::simulated_broker& each : nodes_.brokers) {
      each.throttle_time = {};
      if (!each.handler) restart(each.info.id);
    }
  }

  /// Opens a connection for a client that is not a `network_client`. `next_event` says how it went.
  connection_id connect(std::int32_t broker) {
    return nodes_.lines.connect(detail::first_client_node, nodes_.broker(broker).info.id);
  }
  /// Copies bytes, cut anywhere, into a connection from `connect`. A closed one takes nothing.
  void send(connection_id connection, any_bytes bytes) {
    nodes_.lines.send(connection, std::string(bytes.data(), bytes.size()));
  }
  /// Closes a connection from `connect`. Events that were on their way may still come.
  void close(connection_id connection) { nodes_.lines.close(connection); }

  /// The next thing that has happened to a connection from `connect`.
  [[nodiscard]] std::optional<connection_event> next_event() {
    auto& inbox = nodes_.lines.inboxes[detail::first_client_node];
    if (inbox.empty()) return std::nullopt;
    connection_event first = std::move(inbox.front());
    inbox.pop_front();
    return first;
  }

  /// When the cluster itself next has something to do.
  [[nodiscard]] time_point next_deadline() const noexcept { return nodes_.next_deadline(); }

  /// Lets time pass up to `time`, for the cluster alone: attached clients get no turn.
  void advance(time_point time) {
    while (nodes_.take_step((std::max)(time, now()))) {
    }
    nodes_.world.now = (std::max)(now(), time);
  }

 private:
  using link_mode = detail::link_rule::mode;

  static broker_error no_topic(std::string_view name) {
    return {error_code::unknown_topic_or_partition, "there is no topic " + std::string(name)};
  }

  void set_link(const detail::link_rule& rule) {
    detail::precondition((std::max)(rule.one, rule.other) <= nodes_.world.settings.brokers,
                         "the test cluster has no such broker");
    nodes_.set_link(rule);
  }

  std::pair<std::string_view, std::int32_t> home_of(std::string_view id, std::int8_t type) {
    const std::string_view name = type == coordinator_type::group ? detail::offsets_topic_name
                                                                  : detail::transaction_topic_name;
    const std::int32_t count = nodes_.world.settings.internal_partitions;
    // It fails if the topic exists, or if too few brokers are live to make it.
    static_cast<void>(create_topic(name, count, {{"cleanup.policy", "compact"}}));
    const hosted_topic* topic = find_topic(name);
    return {name, topic == nullptr ? -1 : detail::home_partition(*topic, id)};
  }

  detail::cluster_nodes nodes_;
  detail::client_driver driver_{nodes_};
};

}  // namespace KWIRE_NAMESPACE
