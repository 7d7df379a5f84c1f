// Asks each leader for what its partitions need next. It is a `kwire::client_part`.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <stdexcept>
#include <utility>
#include <variant>
#include <vector>

#include <kwire/cluster/metadata_cache.hpp>

#include "partition_copy.hpp"

namespace backup {

class topic_copy {
 public:
  /// From v12, a leader says whether our last batch is still part of its log.
  static constexpr kwire::api_range apis[] = {{kwire::api_key::list_offsets, 1, 7},
                                              {kwire::api_key::fetch, 12, 13}};
  using request = std::variant<kwire::outgoing<kwire::list_offsets_request>,
                               kwire::outgoing<kwire::fetch_request>>;

  topic_copy(const copy_options& options, kwire::metadata_cache& cache, kwire::time_point now)
      : options_(options),
        cache_(cache),
        topic_(cache.add_topic(options.topic)),
        progress_at_(now) {}

  /// Opens the partitions once the cluster has described the topic. Throws if the topic is lost.
  void on_timeout(kwire::time_point now) {
    now_ = now;
    const bool is_missing = topic_.error_code == kwire::error_code::unknown_topic_or_partition;
    if (topic_.error_code != kwire::error_code::none &&
        (!is_retriable(topic_.error_code) || (is_missing && copies_.empty()))) {
      throw std::runtime_error(topic_.name + ": " + std::string(to_string(topic_.error_code)));
    }
    if (copies_.empty()) id_ = topic_.id;
    if (topic_.id != id_) throw std::runtime_error(topic_.name + " was deleted and created again");
    while (copies_.size() < topic_.partitions.size()) {
      copies_.emplace_back(options_, id_, static_cast<std::int32_t>(copies_.size()));
    }
  }

  [[nodiscard]] bool is_finished() const {
    return !copies_.empty() && std::ranges::all_of(copies_, &partition_copy::is_finished);
  }
  [[nodiscard]] kwire::time_point last_progress() const { return progress_at_; }

  /// Returns whether every partition is complete.
  bool close() {
    if (copies_.empty()) throw std::runtime_error("no broker has described " + topic_.name);
    bool is_complete = true;
    for (partition_copy& copy : copies_) is_complete = copy.close() && is_complete;
    return is_complete;
  }

  [[nodiscard]] bool wants(std::int32_t broker) const {
    return std::ranges::any_of(copies_, [&](const auto& copy) { return is_for(broker, copy); });
  }

  [[nodiscard]] kwire::time_point next_deadline() const {
    kwire::time_point first = kwire::never;
    for (const auto& [broker, time] : ask_at_) {
      if (time > now_) first = std::min(first, time);
    }
    return first;
  }

  std::optional<request> next_request(std::int32_t broker,
                                      const kwire::negotiated_versions& versions,
                                      kwire::time_point now) {
    if (now < ask_at_[broker] || !wants(broker)) return std::nullopt;
    ask_at_[broker] = kwire::never;

    kwire::list_offsets_request_topic offsets{.name = topic_.name};
    kwire::fetch_request_topic records{.topic = topic_.name, .topic_id = id_};
    for (partition_copy& copy : copies_) {
      if (!is_for(broker, copy)) continue;
      const std::int32_t epoch = cache_.find_partition(topic_.name, copy.index())->leader_epoch;
      if (copy.knows_offsets()) {
        records.partitions.push_back(copy.records_to_ask(epoch));
      } else {
        offsets.partitions.push_back(copy.offset_to_ask(epoch));
      }
    }
    // The two kinds take turns, so that one partition's trouble does not hold up the others.
    const bool lists = records.partitions.empty() || ++turns_[broker] % 2 == 0;
    if (lists && !offsets.partitions.empty()) {
      for (const auto& each : offsets.partitions) asked_of_[each.partition_index] = broker;
      return to(broker, versions,
                kwire::list_offsets_request{.replica_id = -1, .topics = {std::move(offsets)}});
    }
    // Only the first partition is sure to get a batch that is over the limits, so that rotates.
    auto& list = records.partitions;
    std::ranges::rotate(list, list.begin() + turns_[broker] % std::ssize(list));
    for (const auto& each : list) asked_of_[each.partition] = broker;
    return to(broker, versions,
              kwire::fetch_request{.max_bytes = 16 << 20, .topics = {std::move(records)}});
  }

  void on_response(std::int32_t broker, const kwire::list_offsets_response_view& response,
                   kwire::time_point now) {
    take(broker, response.topics, now);
  }
  void on_response(std::int32_t broker, const kwire::fetch_response_view& response,
                   kwire::time_point now) {
    take(broker, response.responses, now);
  }
  void on_disconnect(std::int32_t broker, kwire::time_point now) { release(broker, now); }

  /// Throws if the cluster refuses us, as for a wrong password.
  void on_disconnect(std::int32_t broker, kwire::time_point now,
                     const kwire::client_error& reason) {
    if (!is_retriable(reason.code())) throw std::runtime_error(reason.message());
    on_disconnect(broker, now);
  }

 private:
  static constexpr std::chrono::milliseconds retry_pause{100};

  /// A partition whose leader moves is not asked of the new one until the old one has answered.
  [[nodiscard]] bool is_for(std::int32_t broker, const partition_copy& copy) const {
    const kwire::partition_info* partition = cache_.find_partition(topic_.name, copy.index());
    if (copy.is_finished() || asked_of_.contains(copy.index())) return false;
    return partition != nullptr && partition->leader == broker;
  }

  template <class Request>
  static request to(std::int32_t broker, const kwire::negotiated_versions& versions, Request body) {
    const auto version = versions.highest(kwire::key_of<Request>);
    if (!version) throw std::runtime_error(version.error().message());
    return kwire::outgoing<Request>{broker, *version, std::move(body)};
  }

  template <class Topics>
  void take(std::int32_t broker, const Topics& topics, kwire::time_point now) {
    bool has_progress = false;
    for (const auto& topic : topics) {
      for (const auto& answer : topic.partitions) {
        const auto asked = asked_of_.find(answer.partition_index);
        if (asked == asked_of_.end() || asked->second != broker) continue;
        asked_of_.erase(asked);
        partition_copy& copy = copies_[static_cast<std::size_t>(answer.partition_index)];
        has_progress = copy.take(answer) || has_progress;
        if (answer.error_code != kwire::error_code::none) cache_.request_refresh();
      }
    }
    if (has_progress) progress_at_ = now;
    release(broker, has_progress ? now : now + retry_pause);
  }

  void release(std::int32_t broker, kwire::time_point next_request_at) {
    std::erase_if(asked_of_, [broker](const auto& asked) { return asked.second == broker; });
    ask_at_[broker] = next_request_at;
  }

  const copy_options& options_;
  kwire::metadata_cache& cache_;
  const kwire::topic_info& topic_;
  kwire::uuid id_;
  std::deque<partition_copy> copies_;
  std::map<std::int32_t, kwire::time_point> ask_at_;  // For each broker; `never` while it is asked.
  std::map<std::int32_t, std::int32_t> asked_of_;     // For each partition in flight, its broker.
  std::map<std::int32_t, std::ptrdiff_t> turns_;      // For each broker.
  kwire::time_point progress_at_;
  kwire::time_point now_;
};

}  // namespace backup
