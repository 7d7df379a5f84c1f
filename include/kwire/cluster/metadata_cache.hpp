// What a client knows of the cluster, and when it should ask again.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <kwire/cluster/backoff.hpp>
#include <kwire/cluster/client_event.hpp>
#include <kwire/cluster/cluster_info.hpp>
#include <kwire/cluster/detail/failures.hpp>
#include <kwire/cluster/detail/request_sender.hpp>
#include <kwire/cluster/detail/retry_timer.hpp>
#include <kwire/cluster/detail/throttle.hpp>
#include <kwire/cluster/detail/topic_listing.hpp>
#include <kwire/cluster/metadata_settings.hpp>
#include <kwire/cluster/outgoing.hpp>
#include <kwire/cluster/time.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/messages/metadata.hpp>
#include <kwire/protocol/negotiation.hpp>

namespace KWIRE_NAMESPACE {

/// What a client knows of the cluster. The parts of a client borrow one of these, which must
/// outlive them, and may share it. Any broker can answer its requests; until it knows one, ask a
/// bootstrap server, under a negative id of your choice. It has no timeout: close a connection that
/// does not answer.
class metadata_cache : public detail::request_sender {
 public:
  static constexpr api_range apis[] = {{api_key::metadata, {0, 13}}};

  /// What `next_request` gives. It may gain alternatives: see `outgoing`.
  using request = std::variant<outgoing<metadata_request>>;

  /// Starts with no brokers and no topics.
  explicit metadata_cache(const metadata_settings& settings = {})
      : settings_(settings),
        backoff_(settings.retry_backoff_ms, settings.retry_backoff_max_ms, settings.seed) {}

  // The parts point into it.
  metadata_cache(const metadata_cache&) = delete;
  metadata_cache& operator=(const metadata_cache&) = delete;
  ~metadata_cache() = default;

  /// Starts to follow a topic. Calls are counted: each needs its own `remove_topic`.
  /// The reference is valid until the last of those, and always shows the latest state.
  const topic_info& add_topic(std::string_view name) & {
    auto found = topics_.find(name);
    if (found == topics_.end()) {
      found = topics_.emplace(name, followed_topic{.info = {.name = std::string(name)}}).first;
      has_unasked_topic_ = true;
    }
    ++found->second.users;
    return found->second.info;
  }

  /// Undoes one `add_topic`.
  void remove_topic(std::string_view name) {
    const auto found = topics_.find(name);
    detail::precondition(found != topics_.end(), "a topic was removed that had not been added");
    if (--found->second.users == 0) topics_.erase(found);
  }

  /// A topic by its name, or null if it has not been added. It is valid until its last
  /// `remove_topic`.
  [[nodiscard]] const topic_info* find_topic(std::string_view name) const {
    const auto found = topics_.find(name);
    return found == topics_.end() ? nullptr : &found->second.info;
  }

  /// A topic by its id, or null until a broker has told that. It is valid until its last
  /// `remove_topic`.
  [[nodiscard]] const topic_info* find_topic(uuid id) const {
    if (id.is_zero()) return nullptr;
    for (const auto& [name, topic] : topics_) {
      if (topic.info.id == id) return &topic.info;
    }
    return nullptr;
  }

  /// A partition, or null if it is not known. It is valid until the cache next changes.
  [[nodiscard]] const partition_info* find_partition(std::string_view topic,
                                                     std::int32_t partition) const {
    const topic_info* found = find_topic(topic);
    if (found == nullptr || !has_index(found->partitions.size(), partition)) return nullptr;
    return &found->partitions[static_cast<std::size_t>(partition)];
  }

  /// A broker, or null if it is not known. It is valid until the cache next changes.
  [[nodiscard]] const broker_info* find_broker(std::int32_t id) const {
    const auto found = detail::lower_bound_by(brokers_, id, &broker_info::id);
    return found != brokers_.end() && found->id == id ? &*found : nullptr;
  }

  /// The brokers in order of id, valid until the cache next changes. Empty at first, and after a
  /// broker says REBOOTSTRAP_REQUIRED.
  [[nodiscard]] std::span<const broker_info> brokers() const noexcept { return brokers_; }

  /// The cluster's id, empty until a broker has told it. It never changes then: another cluster's
  /// answer is ignored, and shows in `last_failure`. It lives as long as the cache.
  [[nodiscard]] const std::optional<std::string>& cluster_id() const noexcept {
    return cluster_id_;
  }

  /// The broker that takes requests for the controller, or -1 if none is known.
  [[nodiscard]] std::int32_t controller_id() const noexcept { return controller_id_; }

  /// Why the last attempt to get metadata failed, until one succeeds. It is also set by each
  /// connection whose loss comes with a reason.
  [[nodiscard]] const std::optional<client_error>& last_failure() const noexcept {
    return last_failure_;
  }

  /// Passes an event on to the settings' observer, if there is one.
  void notify(const client_event& event) const {
    if (settings_.observer) settings_.observer(event);
  }

  /// Forgets the brokers, so that the next request has to go to a bootstrap server.
  void rebootstrap() {
    brokers_.clear();
    drop_unknown_leaders();
    request_refresh();
    ++revision_;
  }

  /// Rises with every answer and every accepted hint, so that a part can tell when to look again.
  [[nodiscard]] std::uint64_t revision() const noexcept { return revision_; }

  /// Says that what is known seems wrong. The request comes as soon as the backoff allows.
  void request_refresh() noexcept { refresh_at_ = detail::at_once; }

  /// Takes a broker's address from another response, such as FindCoordinator's or Fetch's.
  /// It lasts until a Metadata response lists the brokers again.
  void on_broker_hint(broker_info broker) {
    if (broker.id < 0) return;
    const auto place = detail::lower_bound_by(brokers_, broker.id, &broker_info::id);
    if (place == brokers_.end() || place->id != broker.id) {
      if (brokers_.size() == most_brokers) return;
      brokers_.insert(place, std::move(broker));
    } else {
      *place = std::move(broker);
    }
    ++revision_;
  }

  /// Takes the new leader that a Produce or Fetch response names. False if it is no newer than
  /// the one known, or if the partition or the broker is unknown.
  bool on_leader_hint(std::string_view topic, std::int32_t partition, std::int32_t leader,
                      std::int32_t leader_epoch) {
    const partition_info* known = find_partition(topic, partition);
    if (known == nullptr || leader_epoch <= known->leader_epoch) return false;
    if (find_broker(leader) == nullptr) return false;
    partition_info& changed =
        topics_.find(topic)->second.info.partitions[static_cast<std::size_t>(partition)];
    changed.leader = leader;
    changed.leader_epoch = leader_epoch;
    ++revision_;
    return true;
  }

  /// When a request will be due; `never` while one is in flight. If that time has passed and no
  /// connection is ready, open one.
  [[nodiscard]] time_point next_deadline() const noexcept {
    if (asked_broker_) return never;
    if (has_unasked_topic_) return throttle_.until();
    return (std::max)({refresh_at_, retry_.allowed_at(), throttle_.until()});
  }

  /// The request to send to this broker now, if one is due and the broker speaks `apis`.
  [[nodiscard]] std::optional<request> next_request(std::int32_t broker,
                                                    const negotiated_versions& versions,
                                                    time_point now) {
    if (now < next_deadline() || strangers_.contains(broker)) return std::nullopt;
    const auto version = detail::choose_version(versions, apis[0]);
    if (!version) return std::nullopt;

    outgoing<metadata_request> next{.broker = broker, .version = *version};
    name_topics(next.request, *version);
    asked_broker_ = broker;
    // Kafka sends epochs from v7, but before v9 they can be stale during a reassignment.
    trusts_epochs_ = version->value >= 9;
    has_unasked_topic_ = false;
    refresh_at_ = never;
    return next;
  }

  /// Takes a Metadata response, and copies what it keeps. One that is not awaited from this broker
  /// is ignored. One that cannot be used shows in `last_failure`, and is asked for again.
  template <class Form>
  void on_response(std::int32_t broker, const basic_metadata_response<Form>& response,
                   time_point now) {
    if (asked_broker_ != broker) return;
    last_failure_ = find_fault(response);
    if (last_failure_ && last_failure_->local() == local_error::wrong_cluster) {
      strangers_.insert(broker);
    } else {
      throttle_.extend(detail::throttle_of(response), now);
      if (response.error_code == error_code::rebootstrap_required) rebootstrap();
    }
    if (last_failure_) {
      request_refresh();
      return finish_request(false, now);
    }

    brokers_.clear();
    for (const auto& each : response.brokers) {
      on_broker_hint({each.node_id, std::string(each.host), each.port, owned(each.rack)});
    }
    if (!detail::text_of(response.cluster_id).empty()) cluster_id_ = owned(response.cluster_id);
    controller_id_ = response.controller_id;
    ++revision_;
    if (asks_for_listing_ && listing_.users > 0) listing_.update(response);
    bool has_news = false;
    for (const auto& topic : response.topics) {
      const auto found = topic.name ? topics_.find(std::string_view(*topic.name)) : topics_.end();
      if (found == topics_.end()) continue;
      // A repeat takes a few bytes, but would cost as much time as the topic has partitions.
      if (std::exchange(found->second.answered_in, revision_) == revision_) continue;
      has_news |= update(found->second, read_topic(topic), now);
    }
    has_news |= update_left_out(now);
    drop_unknown_leaders();
    finish_request(has_news, now);
  }

  /// Call it for every connection that is lost or cannot be made: its broker may have gone.
  void on_disconnect(std::int32_t broker, time_point now) {
    request_refresh();
    strangers_.erase(broker);
    if (asked_broker_ == broker) finish_request(false, now);
  }

  /// Says that a connection is lost or cannot be made, and why. The parts name the reason in their
  /// own errors.
  void on_disconnect(std::int32_t broker, time_point now, const client_error& reason) {
    last_failure_ = reason;
    on_disconnect(broker, now);
  }

 private:
  friend detail::all_topics_lease;

  /// Far above any real cluster. It bounds the time and the memory that a list of brokers costs.
  static constexpr std::size_t most_brokers = 10'000;

  /// How many partitions an answer may skip. It bounds the memory that a high index costs.
  static constexpr std::size_t most_unlisted_partitions = 10'000;

  struct followed_topic {
    topic_info info = {};
    std::vector<partition_info> before_error = {};  // Keeps the epochs while `info` has none.
    time_point behind_since = never;                // Since when answers have had older epochs.
    std::uint64_t answered_in = 0;                  // The revision of its last answer.
    std::size_t users = 0;
    bool is_asked = false;  // Whether the last request was about it.
    bool has_existed = false;
  };

  static bool has_index(std::size_t size, std::int32_t index) noexcept {
    return index >= 0 && static_cast<std::size_t>(index) < size;
  }

  template <class Text>
  static std::optional<std::string> owned(const Text& text) {
    if (!text) return std::nullopt;
    return std::string(*text);
  }

  template <class Form>
  [[nodiscard]] std::optional<client_error> find_fault(
      const basic_metadata_response<Form>& response) const {
    const std::string_view id = detail::text_of(response.cluster_id);
    if (cluster_id_ && !id.empty() && id != *cluster_id_) {
      return detail::wrong_cluster(id, *cluster_id_);
    }
    if (response.error_code != error_code::none) {
      return detail::request_failed(api_key::metadata, response.error_code);
    }
    if (!response.brokers.empty()) return std::nullopt;
    return client_error(error_code::network_exception,
                        "Metadata lists no brokers, as from a broker that is still starting",
                        local_error::bad_response);
  }

  void name_topics(metadata_request& asked, api_version version) {
    // A request for all topics creates none, and does not say why it leaves one out. So after it,
    // those that have never been seen are asked for by name.
    const bool is_follow_up = std::exchange(has_unlisted_topic_, false) && listing_.users > 0;
    // Before v4 a request cannot forbid creating what it names, but one for all topics names none.
    asks_for_all_ = !settings_.allow_auto_create_topics && version.value < 4 && !topics_.empty();
    asks_for_listing_ = listing_.users > 0 && (asks_for_all_ || !is_follow_up);
    if (version.value >= 4) asked.allow_auto_topic_creation = settings_.allow_auto_create_topics;
    const bool names_none = asks_for_all_ || asks_for_listing_;
    for (auto& [name, topic] : topics_) {
      topic.is_asked = names_none || !is_follow_up || !topic.has_existed;
      if (topic.is_asked && !names_none) asked.topics->push_back({.name = name});
    }
    // In v0 it is the empty list that means all.
    if (names_none && version.value >= 1) asked.topics.reset();
  }

  /// Deals with the topics that were asked for and not answered. Returns whether any changed.
  bool update_left_out(time_point now) {
    bool has_news = false;
    for (auto& [name, topic] : topics_) {
      if (!topic.is_asked || topic.answered_in == revision_) continue;
      if (asks_for_listing_ && !asks_for_all_ && !topic.has_existed) {
        has_unlisted_topic_ = true;
        request_refresh();
      } else if (asks_for_all_ || asks_for_listing_ || topic.info.partitions.empty()) {
        has_news |= update(topic, {.error_code = error_code::unknown_topic_or_partition}, now);
      } else {
        request_refresh();
      }
    }
    return has_news;
  }

  /// A partition that the answer skips has no leader.
  template <class Form>
  [[nodiscard]] topic_info read_topic(const basic_metadata_response_topic<Form>& topic) const {
    topic_info read{.id = topic.topic_id, .error_code = topic.error_code};
    if (read.error_code != error_code::none) return read;
    const std::size_t most = topic.partitions.size() + most_unlisted_partitions;
    read.partitions.reserve(topic.partitions.size());
    for (const auto& partition : topic.partitions) {
      if (!has_index(most, partition.partition_index)) continue;
      const auto index = static_cast<std::size_t>(partition.partition_index);
      if (index >= read.partitions.size()) read.partitions.resize(index + 1);
      read.partitions[index] = {
          .leader = partition.leader_id,
          .leader_epoch = trusts_epochs_ ? partition.leader_epoch : -1,
          .replicas = {partition.replica_nodes.begin(), partition.replica_nodes.end()},
          .offline_replicas = {partition.offline_replicas.begin(),
                               partition.offline_replicas.end()}};
    }
    return read;
  }

  /// Returns whether anything changed.
  bool update(followed_topic& topic, topic_info answer, time_point now) {
    topic_info& known = topic.info;
    answer.name = known.name;
    if (answer.error_code != error_code::none) {
      answer.id = known.id;
      if (!known.partitions.empty()) topic.before_error = known.partitions;
      // Without ids, this is the only sign that the topic will come back as a new one.
      const bool is_gone = answer.error_code == error_code::unknown_topic_or_partition;
      if (is_gone && known.id.is_zero()) topic.before_error.clear();
    } else {
      topic.has_existed = true;
      const bool is_same_topic = answer.id.is_zero() || answer.id == known.id;
      // Answers that stay behind for this long are about a new topic, whose birth we missed.
      const bool has_waited =
          now >= detail::later(topic.behind_since, settings_.metadata_max_age_ms);
      const auto& before = known.partitions.empty() ? topic.before_error : known.partitions;
      const bool is_behind = is_same_topic && !has_waited && keep_newer(before, answer.partitions);
      topic.behind_since = is_behind ? (std::min)(topic.behind_since, now) : never;
      topic.before_error.clear();
    }
    const bool has_changed = answer != known;
    known = std::move(answer);
    return has_changed;
  }

  static bool is_older(const partition_info& answer, const partition_info& known) {
    const bool is_unlisted = answer == partition_info{};
    return (is_unlisted || answer.leader_epoch >= 0) && answer.leader_epoch < known.leader_epoch;
  }

  /// Mends the answer of a broker that lags. Returns whether it had to.
  static bool keep_newer(const std::vector<partition_info>& known,
                         std::vector<partition_info>& answer) {
    bool is_behind = false;
    for (std::size_t index = 0; index < known.size(); ++index) {
      if (index == answer.size()) {
        if (known[index].leader_epoch < 0) break;
        answer.push_back(known[index]);
        is_behind = true;
      } else if (is_older(answer[index], known[index])) {
        answer[index] = known[index];
        is_behind = true;
      }
    }
    return is_behind;
  }

  void drop_unknown_leaders() {
    for (auto& [name, topic] : topics_) {
      for (partition_info& partition : topic.info.partitions) {
        if (find_broker(partition.leader) == nullptr) partition.leader = -1;
      }
    }
  }

  static bool is_unsettled(const topic_info& topic) {
    if (topic.error_code != error_code::none) return detail::topic_error_may_pass(topic.error_code);
    const auto has_no_leader = [](const partition_info& each) { return each.leader < 0; };
    return topic.partitions.empty() || detail::any_of(topic.partitions, has_no_leader);
  }

  void finish_request(bool has_news, time_point now) {
    asked_broker_.reset();
    for (const auto& [name, topic] : topics_) {
      if (is_unsettled(topic.info) || topic.behind_since != never) request_refresh();
    }
    // Only a quick run of requests counts, not a periodic one that finds all as it was.
    const bool is_in_run = now < detail::later(retry_.allowed_at(), settings_.retry_backoff_max_ms);
    if (has_news || !is_in_run) retry_.succeed();
    retry_.fail(backoff_, now);  // Even a good answer is followed by the shortest wait.
    refresh_at_ = (std::min)(refresh_at_, detail::later(now, settings_.metadata_max_age_ms));
  }

  metadata_settings settings_;
  backoff backoff_;
  std::vector<broker_info> brokers_;
  std::map<std::string, followed_topic, std::less<>> topics_;
  std::optional<std::string> cluster_id_;
  std::int32_t controller_id_ = -1;
  std::optional<client_error> last_failure_;
  std::set<std::int32_t> strangers_;  // Those whose connection leads to another cluster.
  detail::topic_listing listing_;
  std::uint64_t revision_ = 0;

  time_point refresh_at_ = detail::at_once;
  detail::retry_timer retry_;
  detail::throttle throttle_;
  std::optional<std::int32_t> asked_broker_;
  bool has_unasked_topic_ = false;
  bool asks_for_all_ = false;
  bool asks_for_listing_ = false;
  bool has_unlisted_topic_ = false;
  bool trusts_epochs_ = false;
};

}  // namespace KWIRE_NAMESPACE
