// Which change a producer may make to its transaction, and the state that follows from it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <kwire/transaction/detail/coordinator/context.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Who a request says that it is from. An InitProducerId that says nothing has -1 for both.
struct claimed_producer {
  std::int64_t id = -1;
  std::int16_t epoch = -1;
};

/// Each change is either answered at once, or written and answered by `completion_rules`. The order
/// of the checks is Kafka's, since it decides which error a request with two faults gets.
class change_rules {
 public:
  change_rules(transaction_context& context, coordinated_transaction& named,
               change_asker asker = {}) noexcept
      : context_(context), named_(named), state_(named.state), asker_(std::move(asker)) {}

  /// InitProducerId: fences earlier producers with a higher epoch.
  void initialize(claimed_producer claimed, std::int32_t timeout_ms) {
    if (named_.is_busy()) return answer(error_code::concurrent_transactions);
    const bool is_claimed = claimed.id != -1;
    if (is_claimed && !may_resume(claimed)) return answer(error_code::producer_fenced);
    if (state_.status == stored_status::ongoing) return fence();

    stored_transaction next = successor(stored_status::empty);
    next.timeout_ms = timeout_ms;
    next.partitions.clear();
    next.start_timestamp = -1;
    if (!is_claimed || claimed.epoch == state_.epoch || state_.epoch == -1) {
      next.last_epoch = is_claimed ? state_.epoch : std::int16_t{-1};
      if (!advance_epoch(next)) return answer(error_code::coordinator_load_in_progress);
    } else if (is_exhausted()) {
      return answer(error_code::unknown_server_error);
    } else if (claimed.epoch != state_.last_epoch) {
      return answer(error_code::producer_fenced);
    }
    write(std::move(next));
  }

  /// AddPartitionsToTxn and AddOffsetsToTxn. The first of them opens the transaction.
  void add(claimed_producer claimed, const std::vector<topic_partition>& partitions,
           std::int16_t client_version) {
    if (named_.is_busy()) return answer(error_code::concurrent_transactions);
    if (const error_code code = identify(claimed); code != error_code::none) return answer(code);
    const bool is_open = state_.status == stored_status::ongoing;
    if (is_open && has_all(partitions)) return answer(error_code::none);

    stored_transaction next = successor(stored_status::ongoing);
    if (!is_open) next.start_timestamp = context_.timestamp();
    next.client_version = client_version;
    for (const topic_partition& added : partitions) {
      next.partitions.try_emplace(added, next.partitions.size());
    }
    write(std::move(next));
  }

  /// AddPartitionsToTxn with `verify_only`. It goes by what is stored, whatever is being written.
  void verify(claimed_producer claimed) {
    if (const error_code code = identify(claimed); code != error_code::none) return answer(code);
    if (state_.is_prepared()) return answer(error_code::concurrent_transactions);
    for (auto& topic : asker_.response->topics(asker_.part)) {
      for (auto& partition : topic.results_by_partition) {
        if (state_.partitions.contains({topic.name, partition.partition_index})) continue;
        partition.partition_error_code = error_code::transaction_abortable;
      }
    }
    answer(error_code::none);
  }

  /// EndTxn below v5, which keeps the epoch.
  void end_in_epoch(claimed_producer claimed, bool commits) {
    if (const error_code code = identify(claimed); code != error_code::none) return answer(code);
    if (named_.is_busy()) return answer(error_code::concurrent_transactions);
    if (state_.status == stored_status::ongoing) return write(prepared(commits, 0));
    answer(has_ended_so(commits) ? error_code::none : error_code::invalid_txn_state);
  }

  /// EndTxn from v5, which raises the epoch. So a retry is known by its old one.
  void end_with_epoch(claimed_producer claimed, bool commits) {
    if (named_.is_busy()) return answer(error_code::concurrent_transactions);
    const bool has_old_id = claimed.id == state_.previous_producer_id &&
                            claimed.epoch == last_usable_epoch && state_.epoch == 0;
    if (claimed.id != state_.producer_id && !has_old_id) {
      return answer(error_code::invalid_producer_id_mapping);
    }
    const bool has_ended = has_ended_so(true) || has_ended_so(false);
    if (has_ended && (has_old_id || claimed.epoch + 1 == state_.epoch)) {
      if (!has_ended_so(commits)) return answer(error_code::invalid_txn_state);
      return context_.answer(asker_, {error_code::none, state_.producer_id, state_.epoch});
    }
    if (claimed.epoch != state_.epoch) return answer(error_code::producer_fenced);
    // A producer cannot know whether a partition was added for it, so it may abort with none.
    if (commits && state_.status != stored_status::ongoing) {
      return answer(error_code::invalid_txn_state);
    }
    prepare_with_next_epoch(commits);
  }

  /// Aborts the open transaction under a higher epoch, for a timeout or for the next producer.
  void fence() {
    is_fence_ = true;
    if (context_.settings.transaction_version >= epoch_per_transaction) {
      return prepare_with_next_epoch(false);
    }
    // The producer is fenced from here on, since a write that fails may yet reach the log.
    if (!named_.has_unstored_fence && state_.epoch < INT16_MAX) ++state_.epoch;
    named_.has_unstored_fence = true;
    state_.last_epoch = -1;
    write(prepared(false, 0));
  }

 private:
  void answer(error_code code) { context_.answer(asker_, {code}); }

  void write(stored_transaction next) {
    if (!context_.write({&named_, std::move(next), asker_, is_fence_})) {
      answer(error_code::unknown_server_error);
    }
  }

  [[nodiscard]] error_code identify(claimed_producer claimed) const noexcept {
    if (claimed.id != state_.producer_id) return error_code::invalid_producer_id_mapping;
    return claimed.epoch == state_.epoch ? error_code::none : error_code::producer_fenced;
  }

  /// Any producer may go on under an id that had expired. One whose epochs ran out may have missed
  /// the answer with its next id.
  [[nodiscard]] bool may_resume(claimed_producer claimed) const noexcept {
    return state_.epoch == -1 || claimed.id == state_.producer_id ||
           (claimed.id == state_.previous_producer_id && claimed.epoch >= last_usable_epoch);
  }

  [[nodiscard]] bool is_exhausted() const noexcept { return state_.epoch >= last_usable_epoch; }

  [[nodiscard]] bool has_ended_so(bool commits) const noexcept {
    return state_.status ==
           (commits ? stored_status::complete_commit : stored_status::complete_abort);
  }

  [[nodiscard]] bool has_all(const std::vector<topic_partition>& partitions) const {
    return std::all_of(partitions.begin(), partitions.end(),
                       [&](const topic_partition& one) { return state_.partitions.contains(one); });
  }

  [[nodiscard]] stored_transaction successor(stored_status status) const {
    stored_transaction next = state_;
    next.status = status;
    next.previous_producer_id = state_.producer_id;
    next.update_timestamp = context_.timestamp();
    return next;
  }

  /// Gives false if that takes another producer id, and there is none.
  [[nodiscard]] bool advance_epoch(stored_transaction& next) {
    if (!is_exhausted()) {
      ++next.epoch;
      return true;
    }
    const std::optional<std::int64_t> id = context_.new_producer_id();
    next.producer_id = id.value_or(-1);
    next.epoch = 0;
    return id.has_value();
  }

  [[nodiscard]] stored_transaction prepared(bool commits, std::int16_t client_version) const {
    stored_transaction next =
        successor(commits ? stored_status::prepare_commit : stored_status::prepare_abort);
    if (state_.status != stored_status::ongoing) next.start_timestamp = context_.timestamp();
    next.next_producer_id = -1;
    next.client_version = client_version;
    return next;
  }

  /// The markers must have the old id, so one that replaces it waits for the completion.
  void prepare_with_next_epoch(bool commits) {
    stored_transaction next = prepared(commits, epoch_per_transaction);
    if (is_exhausted()) {
      const std::optional<std::int64_t> id = context_.new_producer_id();
      if (!id) return answer(error_code::coordinator_load_in_progress);
      next.next_producer_id = *id;
    }
    if (commits && state_.epoch == INT16_MAX) return answer(error_code::unknown_server_error);
    next.last_epoch = state_.epoch;
    if (state_.epoch < INT16_MAX) ++next.epoch;
    write(std::move(next));
  }

  transaction_context& context_;
  coordinated_transaction& named_;
  stored_transaction& state_;
  change_asker asker_;
  bool is_fence_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
