// One broker's copy of a partition, as leader or as follower.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <kwire/broker/leader_log.hpp>
#include <kwire/replication/partition_leader.hpp>
#include <kwire/testing/detail/memory_log.hpp>
#include <kwire/testing/detail/simulation.hpp>

namespace KWIRE_NAMESPACE::detail {

class replica final : public leader_log {
 public:
  replica(simulation& world, std::int32_t broker, partition_id id) noexcept
      : world_(world), broker_(broker), id_(id) {}

  memory_log log;
  std::int64_t high_watermark = 0;
  std::optional<partition_leader> leader;
  std::optional<isr_proposal> unsent_proposal;  ///< The controller cannot be reached.
  std::set<std::int32_t> idle_followers;        ///< They have all, and would be polling.
  timer_queue::handle lag_check;
  bool is_fetch_due = false;

  /// Takes the role that the controller has given it.
  void follow_state(const partition_leadership& state, const replication_settings& settings) {
    if (leader && leader->partition().leader_epoch != state.leader_epoch) resign();
    if (leader) {
      if (state.partition_epoch > leader->partition().partition_epoch) unsent_proposal.reset();
      leader->on_update(state, world_.now);
    } else if (state.leader == broker_) {
      log.epochs.assign(state.leader_epoch, log.end_offset());
      leader.emplace(state, leader_start{log.end_offset(), high_watermark}, settings, world_.now);
    }
    if (leader) set_high_watermark(leader->high_watermark());
    stir();
  }

  void resign() {
    leader.reset();
    unsent_proposal.reset();
    idle_followers.clear();
  }

  /// Returns whether it has moved.
  bool set_high_watermark(std::int64_t offset) {
    log.producers.set_high_watermark(offset);
    return std::exchange(high_watermark, offset) != offset;
  }

  /// Idle followers cost no events. This stands in for their polls, whenever it matters.
  void note_polls() {
    for (const std::int32_t follower : idle_followers) {
      if (!world_.can_talk(broker_, follower)) continue;
      const std::int32_t epoch = leader->partition().leader_epoch;
      static_cast<void>(leader->on_fetch(follower, epoch, log.end_offset(), world_.now));
    }
  }

  void stir() { world_.stirred.emplace(broker_, id_); }

  [[nodiscard]] extent offsets() const override {
    return {log.start_offset, high_watermark, log.end_offset()};
  }
  [[nodiscard]] const leader_epoch_cache& leader_epochs() const override { return log.epochs; }
  [[nodiscard]] const producer_state& producers() const override { return log.producers; }
  [[nodiscard]] std::int64_t max_timestamp() const override { return log.max_timestamp(); }

  [[nodiscard]] error_code check_produce(std::int16_t acks) const override {
    return leader->check_produce(acks);
  }

  [[nodiscard]] error_code append(const batch_view& batch) override {
    note_polls();
    idle_followers.clear();
    log.append(memory_batch(batch));
    leader->on_append(log.end_offset(), world_.now);
    set_high_watermark(leader->high_watermark());
    stir();
    return error_code::none;
  }

  [[nodiscard]] std::optional<error_code> acknowledgement(std::int64_t end_offset) const override {
    return leader->acknowledgement(-1, end_offset);
  }

  result<slice, broker_error> read(std::int64_t offset, const log_read_options& options,
                                   bool /*needs_bytes*/) override {
    return log.read(offset, options);
  }

  result<std::optional<timestamped_offset>, broker_error> find_by_time(
      std::int64_t timestamp) override {
    const auto found = log.find_by_time(timestamp, world_.settings.codecs);
    if (!found) return broker_error{error_code::corrupt_message, found.error().message()};
    return *found;
  }

  result<std::vector<transaction_index_entry>, broker_error> aborted_transactions(
      std::int64_t from, std::int64_t to) override {
    return log.aborted_transactions(from, to);
  }

  [[nodiscard]] error_code delete_before(std::int64_t offset) override {
    log.start_offset = offset;
    stir();
    return error_code::none;
  }

 private:
  simulation& world_;
  std::int32_t broker_;
  partition_id id_;
};

}  // namespace KWIRE_NAMESPACE::detail
