// Appends to a leader's log, and waits until the followers have the records too.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include <kwire/broker/detail/context.hpp>
#include <kwire/broker/detail/waiting_fetches.hpp>
#include <kwire/record/patch.hpp>
#include <kwire/replication/idempotence.hpp>

namespace KWIRE_NAMESPACE::detail {

inline constexpr std::int16_t acks_all = -1;

class appender {
 public:
  using on_done = std::function<void(error_code)>;

  appender(broker_context& context, waiting_fetches& fetches) noexcept
      : context_(context), fetches_(fetches) {}

  /// For a batch that has its offsets and its leader epoch.
  error_code append(const led_partition& target, const batch_view& batch) {
    const error_code code = target.log->append(batch);
    if (code != error_code::none) return code;
    if (const auto found = verifiers_.find(target.id); found != verifiers_.end()) {
      found->second.on_appended(batch);
    }
    fetches_.on_append(target.id, batch.size());
    context_.changed_partitions.insert(target.id);
    return error_code::none;
  }

  /// Calls `done` once, at once or later, with what acks=all gives for the offsets below this one.
  void await(const led_partition& target, std::int64_t end_offset, time_point deadline,
             on_done done) {
    // An earlier append must not be overtaken, since a coordinator applies them in order.
    if (!is_about(first_of(target.id), target.id)) {
      if (const auto answer = target.log->acknowledgement(end_offset)) return done(*answer);
    }
    const key place{target.id, end_offset, ++last_number_};
    const auto timer = context_.timers.schedule(
        deadline, [this, place] { finish(waiting_.find(place), error_code::request_timed_out); });
    waiting_.emplace(place, waiter{target.leader_epoch, timer, std::move(done)});
    context_.changed_partitions.insert(target.id);
  }

  /// Numbers, appends and awaits a batch of the broker's own.
  void replicate(const led_partition& target, byte_buffer batch, on_done done) {
    const batch_view placed = patch_batch(batch, {.base_offset = target.log->offsets().end_offset,
                                                  .partition_leader_epoch = target.leader_epoch})
                                  .value();
    error_code code = target.log->check_produce(acks_all);
    if (code == error_code::none) code = append(target, placed);
    if (code != error_code::none) return done(code);
    const auto timeout = context_.settings.offsets_commit_timeout_ms;
    await(target, placed.next_offset(), later(context_.now, timeout), std::move(done));
  }

  transaction_verifier& verifier(const partition_id& id) {
    if (context_.now >= next_expiry_) {
      next_expiry_ = later(context_.now, std::chrono::minutes(10));
      for (auto& each : verifiers_) each.second.expire(context_.timestamp);
    }
    return verifiers_[id];
  }

  void on_changed(const partition_id& id) {
    if (verifiers_.contains(id) && !context_.lead(id)) verifiers_.erase(id);
    for (auto first = first_of(id); is_about(first, id); first = first_of(id)) {
      const auto target = context_.lead_still(id, first->second.leader_epoch);
      if (!target) {
        finish(first, target.error().code);
      } else if (const auto answer = target->log->acknowledgement(std::get<1>(first->first))) {
        finish(first, *answer);
      } else {
        return;
      }
    }
  }

 private:
  struct waiter {
    std::int32_t leader_epoch;
    timer_queue::handle timer;
    on_done done;
  };
  using key = std::tuple<partition_id, std::int64_t, std::uint64_t>;
  using place_in_line = std::map<key, waiter>::iterator;

  place_in_line first_of(const partition_id& id) { return waiting_.lower_bound({id, 0, 0}); }

  [[nodiscard]] bool is_about(place_in_line place, const partition_id& id) const {
    return place != waiting_.end() && std::get<0>(place->first) == id;
  }

  void finish(place_in_line place, error_code code) {
    const auto finished = waiting_.extract(place);
    context_.timers.cancel(finished.mapped().timer);
    finished.mapped().done(code);
  }

  broker_context& context_;
  waiting_fetches& fetches_;
  std::map<key, waiter> waiting_;
  std::uint64_t last_number_ = 0;
  std::map<partition_id, transaction_verifier> verifiers_;
  time_point next_expiry_;
};

}  // namespace KWIRE_NAMESPACE::detail
