// The group coordinator: clients that do anything, a log that may fail, and any log to load.
#include <map>
#include <set>

#include <kwire/group/coordinator.hpp>
#include <kwire/record/batch_reader.hpp>

#include "batches.hpp"
#include "script.hpp"

namespace kwire::fuzz {
namespace {

/// Version 0 of a subscription to the topic `t`.
constexpr bytes_view subscription_to_t{"\0\0\0\0\0\1\0\1t\xff\xff\xff\xff", 13};
constexpr uuid coordinated_topic_id{1, 1};

std::optional<known_topic> find_coordinated_topic(std::string_view name, uuid id) {
  if (id.is_zero() ? name != "t" : id != coordinated_topic_id) return std::nullopt;
  return known_topic{"t", coordinated_topic_id, 2};
}

std::optional<std::vector<std::string>> match_coordinated_topic(std::string_view pattern) {
  if (pattern == "(") return std::nullopt;
  return std::vector<std::string>{"t"};
}

class coordinator_run : public script {
 public:
  explicit coordinator_run(bytes_view input) : script(input), coordinator_(choose_settings()) {}

  /// Goes on after a bad batch, as a broker may.
  void start(bytes_view stored) {
    is_own_log_ = stored.empty();
    copying_codec codec;
    for (const batch_view& batch : batch_reader(stored)) {
      is_log_sound &= accepted(coordinator_.load(batch, codec), batch.bytes());
    }
    coordinator_.start(timestamp(), now);
  }

  void play() {
    while (!has_ended()) {
      send_request();
      if (next() < 128) pass_time();
      if (is_rare() && is_rare()) coordinator_.on_topic_deleted(topic_name(), {}, now);
      if (is_rare()) end_transaction();
      if (is_rare() && is_rare()) coordinator_.on_topics_changed();
      drain();
      while (!unstored_.empty() && !is_rare()) report_write(is_rare() ? code() : error_code::none);
    }
    if (is_own_log_) require_single_owners();
    // Nobody speaks any more. The longest rebalance timeout is 25 days.
    for (int round = 0; round < 8 && (!awaited_.empty() || !unstored_.empty()); ++round) {
      if (round > 0) now += std::chrono::days(25);
      coordinator_.advance(timestamp(), now);
      for (drain(); !unstored_.empty();) report_write(error_code::none);
    }
    require(awaited_.empty(), "every request is answered in the end");
  }

  offset_fetch_response all_offsets() {
    const offset_fetch_request_group_view groups[] = {{.group_id = "g", .topics = null},
                                                      {.group_id = "h", .topics = null}};
    coordinator_.on_request({.version = api_version{8}},
                            offset_fetch_request_view{.groups = groups}, now);
    return std::get<offset_fetch_response>(coordinator_.next_response()->message);
  }

  void require_single_owners() {
    const bytes_view groups[] = {"g", "h"};
    coordinator_.on_request({}, consumer_group_describe_request_view{.group_ids = groups}, now);
    const auto response = coordinator_.next_response();
    for (const auto& group : std::get<consumer_group_describe_response>(response->message).groups) {
      std::set<std::int32_t> held;
      for (const auto& member : group.members) {
        for (const auto& topic : member.assignment.topic_partitions) {
          for (const std::int32_t index : topic.partitions) {
            require(held.insert(index).second, "no partition has two owners");
          }
        }
      }
    }
  }

  std::string log;
  bool is_log_sound = true;  ///< No write has failed, and no batch was refused.

 private:
  struct client {
    std::string member_id;
    std::int32_t generation = -1;
  };
  struct awaited_response {
    api_key key;
    api_version version;
    client* sender;
  };

  coordinator_settings choose_settings() {
    coordinator_settings settings;
    if (is_rare()) settings.group_initial_rebalance_delay_ms = {};
    if (is_rare()) settings.group_max_size = next() % 3;
    if (is_rare()) settings.message_max_bytes = 60U + next();
    if (is_rare()) settings.offsets_retention_minutes = std::chrono::minutes(1);
    if (!is_rare()) settings.find_topic = find_coordinated_topic;
    if (!is_rare()) settings.match_topics = match_coordinated_topic;
    if (is_rare()) settings.group_consumer_max_size = next() % 3;
    settings.has_transactions = !is_rare();
    settings.offset_metadata_max_bytes = 4;
    favours_consumers_ = next() % 2 == 0;
    return settings;
  }

  [[nodiscard]] std::int64_t timestamp() const {
    return std::chrono::floor<std::chrono::milliseconds>(now.time_since_epoch()).count();
  }

  void pass_time() {
    let_time_pass(coordinator_.next_deadline());
    coordinator_.advance(timestamp(), now);
    require(coordinator_.next_deadline() > now, "an event loop does not spin");
  }

  void drain() {
    while (const auto write = coordinator_.next_write()) {
      must(must(read_batch(write->batch), "a write is a batch").records(), "its records read");
      log += write->batch.view();
      unstored_.push_back(write->id);
    }
    while (const auto response = coordinator_.next_response()) {
      const auto awaited = awaited_.extract(response->token);
      require(!awaited.empty(), "no request is answered twice");
      std::visit([&](const auto& message) { take(awaited.mapped(), message); }, response->message);
    }
  }

  void report_write(error_code outcome) {
    std::swap(unstored_.back(), unstored_[next() % unstored_.size()]);
    is_log_sound &= outcome == error_code::none;
    coordinator_.on_stored(unstored_.back(), outcome, now);
    unstored_.pop_back();
    drain();
  }

  template <class Response>
  void take(const awaited_response& awaited, const Response& response) {
    require(key_of<Response> == awaited.key, "a response is of its request's API");
    must(encoded_size(response, awaited.version), "a response is valid at its request's version");
    if constexpr (std::is_same_v<Response, join_group_response>) {
      require(response.members.empty() || response.member_id == response.leader,
              "only the leader learns the members");
      *awaited.sender = {response.member_id, response.generation_id};
    }
    if constexpr (std::is_same_v<Response, consumer_group_heartbeat_response>) {
      *awaited.sender = {response.member_id.value_or(""), response.member_epoch};
    }
  }

  /// Chooses the API, its version, and who asks.
  void send_request() {
    sender_ = &clients_[next() % std::size(clients_)];
    api_key key = pick({api_key::join_group, api_key::join_group, api_key::join_group,
                        api_key::sync_group, api_key::sync_group, api_key::heartbeat,
                        api_key::offset_commit, api_key::offset_commit, api_key::offset_fetch,
                        api_key::leave_group, api_key::describe_groups, api_key::list_groups,
                        api_key::delete_groups, api_key::offset_delete, api_key::txn_offset_commit,
                        api_key::consumer_group_heartbeat});
    if (favours_consumers_ && next() < 160) key = api_key::consumer_group_heartbeat;
    const int version_count =
        1 + (std::max)({versions_of(group_coordinator::apis, key).max,
                        versions_of(group_coordinator::transaction_apis, key).max,
                        versions_of(group_coordinator::consumer_group_apis, key).max});
    version_ = api_version{static_cast<std::int16_t>(next() % version_count)};
    const bytes_view groups[] = {group_id(), group_id()};
    const bytes_view filter[] = {pick<bytes_view>({"stable", "Empty", "CLASSIC"})};
    switch (key) {
      case api_key::join_group:
        return join();
      case api_key::sync_group:
        return sync();
      case api_key::heartbeat:
        return send(heartbeat_request_view{groups[0], generation(), member_id(), instance_id(3)});
      case api_key::offset_commit:
        return commit();
      case api_key::txn_offset_commit:
        return commit_in_transaction();
      case api_key::offset_delete:
        return delete_offset();
      case api_key::consumer_group_heartbeat:
        return beat();
      case api_key::offset_fetch:
        return fetch();
      case api_key::leave_group:
        return leave();
      case api_key::describe_groups:
        return send(describe_groups_request_view{.groups = groups});
      case api_key::list_groups:
        return send(list_groups_request_view{since<array_view<bytes_view>>(4, filter),
                                             since<array_view<bytes_view>>(5, filter)});
      default:
        return send(delete_groups_request_view{.groups_names = groups});
    }
  }

  template <class Request>
  void send(const Request& request) {
    awaited_[++last_token_] = {key_of<Request>, version_, sender_};
    coordinator_.on_request({last_token_, version_, "client", "host"}, request, now);
  }

  /// For a field that older versions lack.
  template <class T>
  T since(std::int16_t first_version, T value, T otherwise = {}) const {
    return version_.value >= first_version ? value : otherwise;
  }

  bytes_view group_id() { return is_rare() ? pick<bytes_view>({"h", ""}) : "g"; }
  std::int32_t generation() { return number(sender_->generation); }
  bytes_view member_id() {
    return is_rare() ? pick<bytes_view>({"", "stranger", clients_[0].member_id})
                     : bytes_view(sender_->member_id);
  }
  /// The first client is static, and at times another claims its place.
  nullable<bytes_view> instance_id(std::int16_t first_version) {
    if ((sender_ == clients_) == is_rare()) return null;
    return since<nullable<bytes_view>>(first_version, "static");
  }
  bytes_view topic_name() { return is_rare() ? bytes_view("unknown") : "t"; }
  uuid topic_id() { return since(10, uuid{number(coordinated_topic_id.high), 1}); }

  void join() {
    const join_group_request_protocol_view protocols[] = {
        {pick<bytes_view>({"range", "sticky"}), subscription_to_t.substr(is_rare() ? 1 : 0)},
        {"range", subscription_to_t}};
    const auto offered = std::span(protocols).first(is_rare() ? next() % 2U : 2U);
    send(join_group_request_view{.group_id = group_id(),
                                 .session_timeout_ms = number(45'000),
                                 .rebalance_timeout_ms = since(1, number(60'000), -1),
                                 .member_id = member_id(),
                                 .group_instance_id = instance_id(5),
                                 .protocol_type = is_rare() ? bytes_view("other") : "consumer",
                                 .protocols = offered});
  }

  void sync() {
    const sync_group_request_assignment_view shares[] = {{member_id(), "mine"},
                                                         {clients_[1].member_id, "yours"}};
    sync_group_request_view request{group_id(), generation(), member_id(), instance_id(3)};
    if (is_rare()) request.protocol_name = since<nullable<bytes_view>>(5, "sticky");
    request.assignments = shares;
    send(request);
  }

  void leave() {
    const leave_group_request_member_view members[] = {{member_id(), instance_id(3)}};
    leave_group_request_view request{.group_id = group_id()};
    if (version_.value < 3) request.member_id = member_id();
    if (version_.value >= 3) request.members = members;
    send(request);
  }

  void commit() {
    const offset_commit_request_partition_view partitions[] = {
        {.partition_index = number(0),
         .committed_offset = number<std::int64_t>(next()),
         .commit_timestamp = version_.value == 1 ? number<std::int64_t>(-1) : -1},
        {.partition_index = number(1), .committed_metadata = pick<bytes_view>({"", "too long"})}};
    const offset_commit_request_topic_view topics[] = {
        {since<bytes_view>(10, "", topic_name()), topic_id(), partitions}};
    const bool has_retention = version_.value >= 2 && version_.value <= 4;
    send(offset_commit_request_view{group_id(), since(1, generation(), -1), since(1, member_id()),
                                    instance_id(7), has_retention ? number<std::int64_t>(-1) : -1,
                                    topics});
  }

  void commit_in_transaction() {
    const txn_offset_commit_request_partition_view partitions[] = {{number(0), next()}};
    const txn_offset_commit_request_topic_view topics[] = {
        {since<bytes_view>(6, "", topic_name()), since(6, coordinated_topic_id), partitions}};
    send(txn_offset_commit_request_view{"id", group_id(), number<std::int64_t>(next() % 2),
                                        number<std::int16_t>(0), since(3, generation(), -1),
                                        since(3, member_id()), instance_id(3), topics});
  }

  void end_transaction() {
    drain();
    const transaction_marker marker{.producer_id = next() % 2, .is_commit = !is_rare()};
    byte_buffer bytes;
    write_transaction_marker(bytes, marker).value();
    log += bytes.view();
    coordinator_.on_transaction_ended(marker.producer_id, marker.is_commit, now);
  }

  void delete_offset() {
    const offset_delete_request_partition_view partitions[] = {{number(0)}, {number(1)}};
    const offset_delete_request_topic_view topics[] = {{topic_name(), partitions}};
    send(offset_delete_request_view{group_id(), topics});
  }

  void beat() {
    const bytes_view names[] = {topic_name()};
    const std::int32_t indexes[] = {next() % 2};
    const consumer_group_heartbeat_request_topic_partition_view owned[] = {
        {coordinated_topic_id, indexes}};
    consumer_group_heartbeat_request_view request{
        group_id(), member_id(), number((std::max)(sender_->generation, 0)), instance_id(0)};
    const std::string new_id = std::to_string(next() % 4);
    if (request.member_id.empty() && version_.value > 0) request.member_id = new_id;
    if (is_rare()) request.member_epoch = pick({-1, -2});
    const bool joins = request.member_epoch == 0;
    if (joins || is_rare()) request.subscribed_topic_names = names;
    if (joins || is_rare()) request.rebalance_timeout_ms = number(20'000);
    if (joins || !is_rare())
      request.topic_partitions = std::span(owned).first(joins ? 0U : next() % 2U);
    if (is_rare()) request.subscribed_topic_regex = pick<bytes_view>({"", ".*", "t+", "("});
    if (is_rare()) request.server_assignor = pick<bytes_view>({"range", "uniform", "other"});
    send(request);
  }

  void fetch() {
    const std::int32_t indexes[] = {number(0), number(1)};
    const bool wants_all = version_.value >= 2 && is_rare();
    const offset_fetch_request_topic_view old_topics[] = {{topic_name(), indexes}};
    const offset_fetch_request_group_topic_view topics[] = {
        {since<bytes_view>(10, "", topic_name()), topic_id(), indexes}};
    offset_fetch_request_group_view groups[] = {{.group_id = group_id(), .topics = topics}};
    offset_fetch_request_view request{.group_id = group_id(), .topics = old_topics};
    request.require_stable = since(7, is_rare());
    if (wants_all) request.topics = null;
    if (wants_all) groups[0].topics = null;
    send(since(8, offset_fetch_request_view{.groups = groups}, request));
  }

  bool favours_consumers_ = false;
  bool is_own_log_ = false;
  group_coordinator coordinator_;
  client clients_[3];
  client* sender_ = nullptr;
  api_version version_;
  std::uint64_t last_token_ = 0;
  std::map<std::uint64_t, awaited_response> awaited_;
  std::vector<std::uint64_t> unstored_;
};

void check_coordinator(bytes_view input) {
  coordinator_run first(input);
  first.start({});
  first.play();
  coordinator_run successor(input);
  successor.start(first.log);
  successor.require_single_owners();
  require(successor.is_log_sound, "a coordinator loads what another wrote");
  require(!first.is_log_sound || successor.all_offsets() == first.all_offsets(),
          "a successor has the same offsets");
}

/// The first byte chooses what the clients do after the load.
void check_offsets_topic(bytes_view input) {
  const std::string clients = noise(200, take_choice(input));
  coordinator_run run(clients);
  run.start(input);
  run.play();
}

/// A stored log's first batch again, in a transaction that commits.
std::string as_transaction(bytes_view log) {
  byte_buffer bytes;
  batch_builder builder(bytes, {.producer_id = 7, .producer_epoch = 0, .is_transactional = true});
  const record_range records = read_batch(log).value().records().value();
  for (const record_view record : records) builder.append(record);
  builder.finish().value();
  write_transaction_marker(bytes, {.producer_id = 7, .is_commit = true}).value();
  return std::string(bytes.view());
}

seed_list offsets_topic_seeds() {
  seed_list seeds;
  for (const std::string& clients : script_seeds()) {
    coordinator_run run(clients);
    run.start({});
    run.play();
    if (run.log.empty()) continue;
    seeds.push_back(choice(seeds.size()) + run.log.substr(0, 600));
    seeds.push_back(choice(seeds.size()) + as_transaction(run.log));
  }
  return seeds;
}

const registration coordinator_target({"coordinator", check_coordinator, script_seeds});
const registration offsets_topic_target({"offsets_topic", check_offsets_topic, offsets_topic_seeds,
                                         repair_batches_after_choice});

}  // namespace
}  // namespace kwire::fuzz
