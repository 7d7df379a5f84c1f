// One partition's batches, from their first attempt to their results.
//
// While all goes well, several are in flight. After any failure the queue waits for the rest to
// come back, then retries one at a time. A batch keeps its sequence number for as long as it may
// be in the log, so that the broker can tell a repeat. Only when the broker has refused all such
// batches are they numbered anew, under a new epoch: no number ever names two different batches.
//
// A batch succeeds only by an answer of its own. A broker forgets a producer by the timestamps of
// its batches, so at any moment, and then takes any number: a later success proves nothing.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include <kwire/cluster/backoff.hpp>
#include <kwire/cluster/detail/topic_lease.hpp>
#include <kwire/producer/detail/producer_id_manager.hpp>
#include <kwire/producer/detail/split_batch.hpp>
#include <kwire/producer/detail/transaction_scope.hpp>
#include <kwire/producer/settings.hpp>
#include <kwire/record/sequence.hpp>

namespace KWIRE_NAMESPACE::detail {

/// What the queues of one sender share.
struct sending_context {
  producer_settings settings;
  codec_ref codecs;
  backoff waits;
  bool is_idempotent;
  producer_id_manager producer_id = {};
  std::uint64_t attempts_made = 0;
  std::deque<batch_result> results = {};
  std::optional<transaction_scope> transaction = {};  ///< Set for a transactional producer.
};

/// What came of one attempt.
struct attempt_outcome {
  std::optional<client_error> error = {};
  std::int64_t base_offset = -1;
  std::int64_t log_append_time = -1;
  std::map<std::size_t, client_error> record_errors = {};
};

/// Where a `queue_table` has filed a queue.
struct queue_filing {
  std::uint64_t serial = 0;  ///< Orders queues that have the same deadline.
  std::optional<std::int32_t> leader = {};
  time_point expires_at = never;
  time_point retry_at = never;
};

class partition_queue {
 public:
  struct attempt {
    std::uint64_t id;
    bytes_view bytes;
  };

  partition_queue(sending_context& context, metadata_cache& cache, const topic_partition& name)
      : context_(&context), topic_(cache, name.topic), partition_(name.partition) {
    if (!context.transaction) return;
    if (const auto kept = context.transaction->idle_sequences.extract(name)) {
      producer_ = context.producer_id.current();
      next_sequence_ = kept.mapped();
    }
  }

  [[nodiscard]] const topic_lease& topic() const noexcept { return topic_; }
  [[nodiscard]] std::int32_t partition() const noexcept { return partition_; }
  [[nodiscard]] std::int32_t leader() const noexcept { return topic_.partition(partition_).leader; }
  [[nodiscard]] std::size_t size() const noexcept { return batches_.size(); }
  [[nodiscard]] bool is_idle() const noexcept { return batches_.empty() && in_flight_ == 0; }
  [[nodiscard]] time_point retry_at() const noexcept { return retry_at_; }

  [[nodiscard]] bool has_waiting_batch() const noexcept { return first_waiting() < size(); }

  /// When the oldest batch runs out of time; when the queue has been idle too long, if it is idle.
  [[nodiscard]] time_point expires_at() const noexcept {
    if (is_idle()) return later(last_used_, context_->settings.metadata_max_idle_ms);
    if (batches_.empty()) return never;
    return later(batches_.front().result.batch.created_at, context_->settings.delivery_timeout_ms);
  }

  void add(pending_batch batch) {
    last_used_ = batch.created_at;
    batches_.push_back({.result = {.batch = std::move(batch)}});
  }

  /// Whether a batch that is added now would be the next to go, and could go at once.
  [[nodiscard]] bool awaits_batch(time_point now) const noexcept {
    return sequenced_ == batches_.size() && !is_recovering_ && may_send(now);
  }

  /// The batch to send to the leader now, or null.
  [[nodiscard]] const pending_batch* peek(time_point now) const noexcept {
    const std::size_t next = first_waiting();
    return next < batches_.size() && may_send(now) ? &batches_[next].result.batch : nullptr;
  }

  /// Seals the batch that `peek` gave, and counts it as in flight.
  result<attempt> send() {
    const std::size_t index = first_waiting();
    entry& next = batches_[index];
    batch_builder& records = next.result.batch.records;
    if (index >= sequenced_) assign_sequence(index);
    if (context_->is_idempotent) records.set_producer(producer_.id, producer_.epoch, next.sequence);
    const auto sealed = records.finish(context_->codecs, context_->settings.compression);
    if (!sealed) return sealed.error();

    next.state = stage::in_flight;
    next.attempt_id = ++context_->attempts_made;
    ++in_flight_;
    connection_failure_.reset();
    retry_at_ = at_once;  // A new leader may have cut the backoff short.
    sent_to_ = leader();
    sent_at_epoch_ = topic_.partition(partition_).leader_epoch;
    return attempt{next.attempt_id, sealed->bytes()};
  }

  void on_outcome(std::uint64_t attempt_id, attempt_outcome outcome, time_point now) {
    --in_flight_;
    // It is gone if it ran out of time on the way.
    for (std::size_t index = 0; index < sequenced_; ++index) {
      const entry& each = batches_[index];
      if (each.state != stage::in_flight || each.attempt_id != attempt_id) continue;
      if (outcome.error) {
        on_failure(index, std::move(outcome), now);
      } else {
        succeed(batches_[index], outcome.base_offset, outcome.log_append_time);
        trusted_until_ = later(now, broker_memory);
        trusted_topic_ = topic_->id;
      }
      return settle();
    }
    if (outcome.error) spoil_transaction_epoch();
    settle();
  }

  void expire(time_point now) {
    while (!batches_.empty() && now >= expires_at()) {
      give_up(0, timeout_of(batches_.front()));
      settle();
    }
  }

  void fail_all(const client_error& failure) {
    for (std::size_t index = 0; index < batches_.size(); ++index) give_up(index, failure);
    settle();
  }

  /// The reason is kept for the error at `delivery_timeout_ms`, unless waiting is of no use.
  void on_connection_failure(const client_error& reason) {
    if (is_refusal(reason)) return fail_all(reason);
    if (!batches_.empty()) connection_failure_ = reason;
  }

  /// Call it before the queue is forgotten. Its successor counts from 0 again, under a new epoch,
  /// unless that epoch is a transaction coordinator's to give.
  void retire() {
    if (context_->transaction && has_current_epoch()) {
      context_->transaction->idle_sequences[{topic_->name, partition_}] = next_sequence_;
    }
    retire_epoch();
  }

  queue_filing filing;

 private:
  enum class stage : std::uint8_t {
    waiting,
    in_flight,
    refused,  // Out of sequence, though nothing before it is still to be written.
    done,
  };

  struct entry {
    batch_result result;  // Until it is done, `error` is that of the last attempt.
    stage state = stage::waiting;
    std::int32_t sequence = -1;
    retry_timer retry = {};
    std::uint64_t attempt_id = 0;
  };

  /// How long after a success the broker is likely to remember this producer. It is only a guess,
  /// which makes overtaking rare.
  static constexpr std::chrono::minutes broker_memory{1};

  [[nodiscard]] bool has_current_epoch() const noexcept {
    return producer_.id >= 0 && producer_ == context_->producer_id.current();
  }

  /// In a transaction a gap comes with a failed batch, and the abort brings the new epoch.
  void retire_epoch() noexcept {
    if (!context_->transaction && has_current_epoch()) context_->producer_id.bump_epoch();
  }

  void spoil_transaction_epoch() noexcept {
    if (context_->transaction) context_->transaction->needs_new_epoch = true;
  }

  [[nodiscard]] std::size_t first_waiting() const noexcept {
    std::size_t index = 0;
    while (index < batches_.size() && batches_[index].state != stage::waiting) ++index;
    return index;
  }

  [[nodiscard]] bool may_send(time_point now) const noexcept {
    if (in_flight_ == 0) {
      return now >= retry_at_ || topic_.partition(partition_).leader_epoch > sent_at_epoch_;
    }
    if (is_recovering_ || leader() != sent_to_) return false;
    // With no sequence numbers, a retry would land behind the batches that followed it.
    if (!context_->is_idempotent) return context_->settings.retries == 0;
    // A broker that does not know the producer takes any number, so a batch could overtake there.
    const bool is_known = now < trusted_until_ && topic_->id == trusted_topic_;
    return is_known && producer_ == context_->producer_id.current() &&
           sequenced_ < batches_remembered;
  }

  void assign_sequence(std::size_t index) noexcept {
    entry& next = batches_[index];
    if (std::exchange(sequenced_, index + 1) == 0 && producer_ != context_->producer_id.current()) {
      producer_ = context_->producer_id.current();
      next_sequence_ = 0;
      trusted_until_ = at_once;
    }
    next.sequence = next_sequence_;
    next_sequence_ = advance_sequence(next_sequence_, next.result.batch.records.record_count());
  }

  /// Even NOT_LEADER_OR_FOLLOWER may come after the append, while the leader awaits its followers.
  static bool may_follow_append(error_code code) noexcept {
    if (code == error_code::not_enough_replicas || code == error_code::corrupt_message)
      return false;
    return is_retriable(code) || code == error_code::unknown_server_error;
  }

  void on_failure(std::size_t index, attempt_outcome outcome, time_point now) {
    entry& failed = batches_[index];
    const error_code code = outcome.error->code();
    const std::int32_t retries = context_->settings.retries;
    is_recovering_ = true;
    failed.state = stage::waiting;
    failed.result.may_be_written |= may_follow_append(code);
    failed.result.error = outcome.error;

    const bool is_too_large =
        code == error_code::message_too_large || code == error_code::record_list_too_large;
    if (is_too_large && retries > 0 && split(index)) return;

    const bool is_out_of_sequence =
        code == error_code::out_of_order_sequence_number || code == error_code::unknown_producer_id;
    if (is_out_of_sequence && context_->is_idempotent) {
      // Behind a batch that is yet to be retried, this answer says nothing.
      if (first_waiting() < index) return;
      // A transaction has one epoch, so its batches cannot be numbered anew.
      if (context_->transaction) return give_up(index, *outcome.error);
      failed.state = stage::refused;
    } else if (!is_retriable(code) || failed.retry.failures() >= retries) {
      failed.result.record_errors = std::move(outcome.record_errors);
      give_up(index, *outcome.error);
      return;
    }
    topic_.cache().notify({.type = event_type::retrying,
                           .broker = sent_to_,
                           .error = &*outcome.error,
                           .partitions = {&failed.result.batch.destination, 1}});
    failed.retry.fail(context_->waits, now);
    retry_at_ = failed.retry.allowed_at();
  }

  /// The halves share the numbers of the whole, so those of later batches stay right.
  bool split(std::size_t index) {
    entry& whole = batches_[index];
    if (whole.result.batch.tokens.size() < 2) return false;
    auto half = split_batch(whole.result.batch, context_->codecs);
    if (!half) return false;

    entry first{.result = {.batch = std::move(*half)}, .sequence = whole.sequence};
    first.retry = whole.retry;
    first.result.error = whole.result.error;
    first.result.may_be_written = whole.result.may_be_written;
    whole.sequence = advance_sequence(whole.sequence, first.result.batch.records.record_count());
    batches_.insert(batches_.begin() + static_cast<std::ptrdiff_t>(index), std::move(first));
    ++sequenced_;
    return true;
  }

  static void succeed(entry& batch, std::int64_t base_offset, std::int64_t log_append_time) {
    batch.state = stage::done;
    batch.result.base_offset = base_offset;
    batch.result.log_append_time = log_append_time;
    batch.result.error.reset();
    batch.result.may_be_written = false;
  }

  [[nodiscard]] bool has_later_success(std::size_t index) const noexcept {
    for (std::size_t next = index + 1; next < sequenced_; ++next) {
      if (batches_[next].state == stage::done && !batches_[next].result.error) return true;
    }
    return false;
  }

  void give_up(std::size_t index, client_error failure) {
    entry& batch = batches_[index];
    if (batch.state == stage::done) return;
    // One in flight may yet be stored, which `on_outcome` will see.
    if (index < sequenced_ && batch.state != stage::in_flight) spoil_transaction_epoch();
    batch.result.may_be_written |= batch.state == stage::in_flight;
    batch.state = stage::done;
    batch.result.error = std::move(failure);
    if (index < sequenced_) has_gap_ = is_recovering_ = true;
  }

  [[nodiscard]] client_error timeout_of(const entry& batch) const {
    std::string cause =
        "delivery_timeout_ms ran out for " + to_string(batch.result.batch.destination);
    if (batch.state == stage::in_flight) {
      cause += ", with no answer yet from broker " + std::to_string(sent_to_);
    } else if (connection_failure_) {
      cause += "; at the last attempt, " + connection_failure_->message();
    } else if (batch.result.error) {
      cause += "; at the last attempt, " + batch.result.error->message();
    } else if (leader() >= 0) {
      cause += " before it could be sent to broker " + std::to_string(leader());
    } else {
      cause += ", which has no known leader";
    }
    return {error_code::request_timed_out, std::move(cause), local_error::timed_out};
  }

  /// Whether a later batch is in the log, and no repeat of this one can show that it came first.
  /// To send it anew would break the order, and might store it twice.
  [[nodiscard]] bool is_overtaken(std::size_t index) const noexcept {
    const entry& batch = batches_[index];
    const bool is_unwritten = batch.state == stage::waiting && !batch.result.may_be_written;
    if (batch.state != stage::refused && !is_unwritten) return false;
    return context_->is_idempotent && batch.result.error && has_later_success(index);
  }

  [[nodiscard]] static client_error overtaking_of(const entry& batch) {
    const client_error& last = *batch.result.error;
    return {error_code::out_of_order_sequence_number,
            "the broker has stored a later batch for " + to_string(batch.result.batch.destination) +
                ", and does not know of this one; at the last attempt, " + last.message(),
            local_error::overtaken};
  }

  /// Gives out results in order, and once nothing is in flight decides how to go on.
  void settle() {
    for (std::size_t index = 0; index < sequenced_; ++index) {
      if (is_overtaken(index)) give_up(index, overtaking_of(batches_[index]));
    }
    while (!batches_.empty() && batches_.front().state == stage::done) {
      context_->results.push_back(std::move(batches_.front().result));
      batches_.pop_front();
      if (sequenced_ > 0) --sequenced_;
    }
    // An empty queue sets no deadline for a retry, so it must not make a new batch wait for one.
    if (batches_.empty()) retry_at_ = at_once;
    if (in_flight_ > 0) return;
    if (sequenced_ > 0 && batches_.front().state == stage::refused && !is_worth_probing()) {
      reset_sequences();
    }
    if (sequenced_ > 0) return;
    if (std::exchange(has_gap_, false)) retire_epoch();
    is_recovering_ = false;
  }

  /// After a restart a broker may remember only its last batch, and refuse repeats of those before
  /// it. So refused batches may be in the log after all, unless the next one is refused too.
  [[nodiscard]] bool is_worth_probing() const noexcept {
    for (std::size_t index = 0; index < sequenced_; ++index) {
      const entry& each = batches_[index];
      if (each.state == stage::done) continue;
      if (!each.result.may_be_written) return false;
      if (each.state == stage::waiting) return true;
    }
    return false;
  }

  void reset_sequences() noexcept {
    for (std::size_t index = 0; index < sequenced_; ++index) {
      entry& each = batches_[index];
      if (each.state != stage::done) each.state = stage::waiting;
    }
    sequenced_ = 0;
    has_gap_ = true;
  }

  sending_context* context_;
  topic_lease topic_;
  std::int32_t partition_;

  std::deque<entry> batches_;
  std::size_t sequenced_ = 0;  // The first so many batches have been sent, and have a sequence.
  std::size_t in_flight_ = 0;  // With attempts whose batch has run out of time.
  bool is_recovering_ = false;
  bool has_gap_ = false;  // A number may be missing in the log, so the epoch cannot go on.

  producer_id_and_epoch producer_;  // What the sequence numbers count under.
  std::int32_t next_sequence_ = 0;
  time_point trusted_until_ = at_once;
  uuid trusted_topic_;

  std::optional<client_error> connection_failure_;  // Since a batch was last sent.
  std::int32_t sent_to_ = -1;
  std::int32_t sent_at_epoch_ = -1;
  time_point retry_at_ = at_once;
  time_point last_used_ = at_once;
};

}  // namespace KWIRE_NAMESPACE::detail
