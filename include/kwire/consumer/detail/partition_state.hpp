// What a consumer knows of one assigned partition, and what it has to ask next.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>

#include <kwire/cluster/detail/topic_lease.hpp>
#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/cluster/offset_lookup.hpp>
#include <kwire/cluster/topic_partition.hpp>
#include <kwire/consumer/detail/in_flight_records.hpp>
#include <kwire/consumer/partition_counters.hpp>
#include <kwire/core/detail/algorithms.hpp>

namespace KWIRE_NAMESPACE::detail {

/// In the order in which a broker is asked: a fetch may keep the others waiting.
enum class partition_need : std::uint8_t { offset, validation, records };

struct partition_state;
using partition_list = std::list<partition_state*>;
using partition_timers = std::multimap<time_point, partition_state*>;

struct partition_state {
  /// Null until the metadata has it.
  [[nodiscard]] const partition_info* info() const {
    const auto index = static_cast<std::size_t>(name.partition);
    return index < topic->partitions.size() ? &topic->partitions[index] : nullptr;
  }

  [[nodiscard]] std::int32_t leader_epoch() const {
    return info() != nullptr ? info()->leader_epoch : -1;
  }

  /// A new leader may have cut off the records that led to the position.
  [[nodiscard]] partition_need need() const {
    if (offset < 0) return partition_need::offset;
    const std::int32_t current = leader_epoch();
    const bool is_trusted =
        offset_epoch < 0 || current < 0 || current == offset_epoch || current == validated_epoch;
    return is_trusted ? partition_need::records : partition_need::validation;
  }

  [[nodiscard]] bool is_stopped() const { return is_paused || is_draining; }

  /// When time alone next changes what a partition that is not being asked for has to do.
  [[nodiscard]] time_point next_review(time_point now) const {
    if (is_stopped()) return never;
    return (std::min)({report_at, retry_at > now ? retry_at : never,
                       read_replica >= 0 ? read_replica_until : never});
  }

  /// Negative if there is nobody to ask.
  [[nodiscard]] std::int32_t broker() const {
    const partition_info* known = info();
    if (is_stopped() || known == nullptr) return -1;
    return read_replica >= 0 && need() == partition_need::records ? read_replica : known->leader;
  }

  [[nodiscard]] bool has_lost_read_replica(const metadata_cache& metadata, time_point now) const {
    return now >= read_replica_until || info() == nullptr ||
           metadata.find_broker(read_replica) == nullptr ||
           !has_element(info()->replicas, read_replica) ||
           has_element(info()->offline_replicas, read_replica);
  }

  /// Whether the topic has been created anew since the position was reached or asked for.
  [[nodiscard]] bool is_of_deleted_topic() const {
    return !topic_id.is_zero() && !topic->id.is_zero() && topic->id != topic_id;
  }

  [[nodiscard]] bool has_position() const { return offset >= 0 && !is_of_deleted_topic(); }

  /// Whatever is in flight is about the old position, and will be ignored.
  void move_to(std::int64_t new_offset, std::int32_t new_epoch) {
    if (is_of_deleted_topic()) in_flight = {};
    offset = new_offset;
    offset_epoch = new_epoch;
    validated_epoch = -1;
    topic_id = topic->id;
    asked.reset();
    retry_at = at_once;
  }

  void look_up(std::int64_t timestamp) {
    move_to(-1, -1);
    wanted_timestamp = timestamp;
  }

  void note_success() {
    failures = 0;
    redirects = 0;
    last_error.clear();
    report_at = never;
  }

  topic_partition name;
  topic_lease topic;
  uuid topic_id = {};  ///< Of the topic in which the position was reached.

  std::int64_t offset = -1;
  std::int32_t offset_epoch = -1;
  std::int32_t validated_epoch = -1;
  std::optional<std::int64_t> wanted_timestamp = {};  ///< Used while there is no offset.
  std::int64_t end_offset = -1;
  bool is_paused = false;
  bool is_draining = false;
  in_flight_records in_flight = {};
  partition_counters counters = {};

  std::optional<std::int32_t> asked = {};  ///< The broker whose answer counts.
  std::int32_t asked_epoch = -1;
  std::uint64_t served_turn = 0;
  std::int32_t read_replica = -1;
  time_point read_replica_until = at_once;

  std::int64_t failures = 0;
  std::int64_t redirects = 0;  ///< Answers in a row that sent it on, to another offset or broker.
  std::string last_error = {};
  time_point retry_at = at_once;
  time_point report_at = never;

  // Where `fetch_queues` keeps it.
  partition_list* list = nullptr;
  partition_list::iterator place = {};
  std::optional<partition_timers::iterator> timer = {};
  std::int32_t routed_to = -1;  ///< What `broker` last gave.
  std::int32_t in_session_of = -1;
};

}  // namespace KWIRE_NAMESPACE::detail
