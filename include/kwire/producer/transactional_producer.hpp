// A producer whose records, and a group's offsets, are stored all together or not at all.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <kwire/cluster/group_metadata.hpp>
#include <kwire/cluster/partition_offset.hpp>
#include <kwire/producer/detail/transaction_manager.hpp>
#include <kwire/producer/producer.hpp>
#include <kwire/producer/transaction_error.hpp>

namespace KWIRE_NAMESPACE {

/// Sends records in transactions, to Kafka 2.5 or later. Attach it to a `network_client`, and call
/// `take_results` on each turn of the event loop; or drive it by hand, like a `producer`.
///
/// A call that takes `on_done` calls it once, from `take_results`, unless the producer is destroyed
/// first. If `timeout` runs out, the error is retriable and the work goes on: call again.
class transactional_producer : public detail::request_sender {
 public:
  /// The APIs that it speaks, and their versions.
  static constexpr const auto& apis = detail::transaction_apis;

  /// A variant of `outgoing` Produce, InitProducerId, FindCoordinator, AddPartitionsToTxn,
  /// AddOffsetsToTxn, TxnOffsetCommit and EndTxn requests. It borrows until the next call of the
  /// producer, and may gain alternatives.
  using request = detail::transaction_request;

  /// Is given the outcome of a call. It may call the producer, and must not throw.
  using completion = std::function<void(const result<void, transaction_error>&)>;

  /// Borrows `cache` and `codecs`. `settings` need a `transactional_id`; those that cannot work
  /// show in `fatal_error`.
  transactional_producer(metadata_cache& cache, const producer_settings& settings,
                         codec_ref codecs = {})
      : producer_(cache, settings, codecs),
        manager_(producer_, cache),
        delivery_timeout_(settings.delivery_timeout_ms) {}

  transactional_producer(const transactional_producer&) = delete;
  transactional_producer& operator=(const transactional_producer&) = delete;
  ~transactional_producer() = default;

  /// Fences every earlier producer with this transactional id, and waits until its last transaction
  /// has ended. The first `begin_transaction` starts that too. Any error but a timeout is fatal.
  void init_transactions(time_point now, completion on_done,
                         std::chrono::milliseconds timeout = default_timeout) {
    manager_.initialize();
    await({goal::init, std::move(on_done), detail::later(now, timeout)}, now);
  }

  /// Opens a transaction, and sends nothing yet. It fails until the last one has ended.
  result<void, transaction_error> begin_transaction() {
    const bool has_ended = stage() == stages::none || stage() == stages::committed;
    if (fatal_error() || !has_ended) return refusal("begin_transaction");
    manager_.begin();
    has_news_ = true;
    return {};
  }

  /// Copies a record into the transaction, where it ends in exactly one result; or refuses it. The
  /// error is retriable if the buffer is full or the partition is not known yet. Any other refusal
  /// of the record, and any failure of it later, makes the commit fail.
  result<void, transaction_error> send(const producer_record& record, time_point now) {
    if (!is_open()) [[unlikely]] {
      return refusal("send");
    }
    const result<void, client_error> sent = producer_.send(record, now);
    if (sent) [[likely]] {
      return {};
    }
    return refusal_for(sent.error());
  }

  /// Puts a group's offsets into the transaction, each that of the next record to read. They are
  /// sent as records are: if they are refused, now or later, or are not stored within
  /// `delivery_timeout_ms`, the commit fails.
  result<void, transaction_error> send_offsets(const std::vector<partition_offset>& offsets,
                                               const group_metadata& group, time_point now) {
    if (!is_open() || fatal_error()) return refusal("send_offsets");
    if (const auto valid = detail::check_group(group); !valid) return refusal_for(valid.error());
    detail::unsent_offsets unsent{group, {}, detail::later(now, delivery_timeout_)};
    for (const partition_offset& place : offsets) {
      if (const auto valid = detail::check_offset(place); !valid) return refusal_for(valid.error());
      unsent.offsets[place.partition] = place;
    }
    if (!offsets.empty()) manager_.add_offsets(std::move(unsent));
    has_news_ = true;
    return {};
  }

  /// Sends all that is left of the transaction, and commits it if none of it has failed. Every
  /// record has had its result by then. After an error, see `transaction_error::may_be_committed`.
  void commit_transaction(time_point now, completion on_done,
                          std::chrono::milliseconds timeout = default_timeout) {
    waiter next{goal::commit, std::move(on_done), detail::later(now, timeout)};
    if (is_open() && !fatal_error()) manager_.commit();
    if (stage() != stages::committing && stage() != stages::committed) {
      next.outcome = refusal("commit_transaction");
    }
    await(std::move(next), now);
  }

  /// Fails the transaction's records that have no result yet, and aborts it. With no transaction it
  /// succeeds. It is refused once a commit is under way, unless that has failed as abortable.
  void abort_transaction(time_point now, completion on_done,
                         std::chrono::milliseconds timeout = default_timeout) {
    waiter next{goal::abort, std::move(on_done), detail::later(now, timeout)};
    if (fatal_error() || stage() == stages::committing || stage() == stages::committed) {
      next.outcome = refusal("abort_transaction");
    } else if (stage() == stages::open) {
      manager_.abort();
    }
    await(std::move(next), now);
  }

  /// Makes the open transaction's commit fail as abortable with `reason`, as when its input's
  /// partitions are lost. It also stops a commit that is under way, unless the group has taken its
  /// offsets and the coordinator has been asked to end it.
  void fail_transaction(const client_error& reason) {
    if (manager_.can_fail()) fail(reason);
  }

  /// Whether a transaction has begun, and its end is not known yet.
  [[nodiscard]] bool in_transaction() const noexcept {
    return stage() != stages::none && stage() != stages::committed;
  }

  /// Ends the linger of every record that has been accepted. They are done when `pending()` is 0.
  void flush() noexcept { producer_.flush(); }

  /// How many accepted records have not had their result taken.
  [[nodiscard]] std::size_t pending() const noexcept { return producer_.pending(); }

  /// Calls `on_result` with each `record_result` that is new, in order for each partition, and then
  /// the `on_done` of each call that has ended. A record that succeeds is visible to read_committed
  /// consumers only after the commit. `on_result` may call the producer, and must not throw.
  template <class OnResult>
  void take_results(time_point now, OnResult&& on_result) {
    advance(now);
    producer_.take_results(now, [&](const record_result& each) {
      if (each.error != nullptr) [[unlikely]] {
        fail(*each.error);
      }
      on_result(each);
    });
    advance(now);
    for (const waiter& each : take_ended()) {
      if (each.on_done) each.on_done(*each.outcome);
    }
  }

  /// Lets time pass: what has run out of time gets its result. `take_results` does that too.
  void on_timeout(time_point now) {
    producer_.on_timeout(now);
    advance(now);
  }

  /// Whether there should be a connection to this broker.
  [[nodiscard]] bool wants(std::int32_t broker) const {
    return producer_.wants(broker) || manager_.wants(broker);
  }

  /// Whether this broker has passed `request_timeout_ms`. If so, close the connection.
  [[nodiscard]] bool is_overdue(std::int32_t broker, time_point now) const {
    return producer_.is_overdue(broker, now) || manager_.is_overdue(broker, now);
  }

  /// What to send to this broker now, if anything.
  [[nodiscard]] std::optional<request> next_request(std::int32_t broker,
                                                    const negotiated_versions& versions,
                                                    time_point now) {
    advance(now);
    std::optional<request> next = manager_.next_request(broker, versions, now);
    if (next) return next;
    if (const auto batches = producer_.next_request(broker, versions, now)) {
      next = std::get<outgoing<produce_request_view>>(*batches);
    }
    settle(now);
    return next;
  }

  /// Takes a broker's responses in the order of its requests, in any form. One that is not awaited
  /// is ignored.
  template <message_struct Response>
    requires(!versions_of(detail::transaction_apis, key_of<Response>).empty())
  void on_response(std::int32_t broker, const Response& response, time_point now) {
    if constexpr (key_of<Response> == api_key::produce) {
      producer_.on_response(broker, response, now);
    } else {
      manager_.on_response(broker, response, now);
    }
    advance(now);
  }

  /// Says that whatever was in flight to this broker will have no response.
  void on_disconnect(std::int32_t broker, time_point now) {
    producer_.on_disconnect(broker, now);
    manager_.on_disconnect(broker, now, detail::connection_failed(broker));
    advance(now);
  }

  /// Says that the connection is lost, and why. A refusal, such as for a wrong password, fails the
  /// records that wait for this broker, and is fatal if a coordinator has to be asked through it.
  void on_disconnect(std::int32_t broker, time_point now, const client_error& reason) {
    manager_.on_disconnect(broker, now, reason);
    producer_.on_disconnect(broker, now, reason);
    advance(now);
  }

  /// When the event loop should take another turn, if nothing happens before.
  [[nodiscard]] time_point next_deadline() const {
    if (has_news_) return detail::at_once;
    time_point first = (std::min)(producer_.next_deadline(), manager_.next_deadline());
    for (const waiter& each : waiters_) {
      first = (std::min)(first, each.outcome ? detail::at_once : each.deadline);
    }
    return first;
  }

  /// Stops the producer: fails every record and call that has no result, and refuses all that
  /// follow. It tells no broker, so an open transaction lasts until it times out or the
  /// transactional id is used again. To end a transaction, use `abort_transaction`.
  void abort(client_error reason) {
    producer_.abort(std::move(reason));
    has_news_ = true;
  }

  /// Why this producer can do no more, if so. The code is PRODUCER_FENCED if it is fenced.
  [[nodiscard]] const std::optional<client_error>& fatal_error() const noexcept {
    return producer_.fatal_error();
  }

 private:
  using stages = detail::transaction_stage;
  using kind = transaction_error_kind;
  enum class goal : std::uint8_t { init, commit, abort };

  struct waiter {
    goal awaits;
    completion on_done;
    time_point deadline;
    std::optional<result<void, transaction_error>> outcome = {};
  };

  static constexpr std::chrono::milliseconds default_timeout{60'000};

  [[nodiscard]] stages stage() const noexcept { return manager_.current(); }
  [[nodiscard]] bool is_open() const noexcept {
    return stage() == stages::open && !manager_.failure();
  }

  [[nodiscard]] transaction_error error_of(client_error cause, kind what) const {
    return {std::move(cause), what, manager_.may_be_committed()};
  }

  /// Why a call cannot be made at this stage.
  [[nodiscard]] KWIRE_COLD transaction_error refusal(const char* call) const {
    if (fatal_error()) return error_of(*fatal_error(), kind::fatal);
    if (stage() == stages::open && manager_.failure()) {
      return error_of(*manager_.failure(), kind::abortable);
    }
    const char* why = " needs an open transaction";
    if (stage() == stages::open) why = " came while a transaction is open";
    if (stage() == stages::committing) why = " came before commit_transaction had ended";
    if (stage() == stages::committed) why = " came after the transaction was committed";
    if (stage() == stages::aborting) why = " came before abort_transaction had ended";
    return error_of(
        {error_code::invalid_txn_state, std::string(call) + why, local_error::wrong_state},
        kind::misuse);
  }

  KWIRE_COLD transaction_error refusal_for(const client_error& cause) {
    if (fatal_error()) return error_of(*fatal_error(), kind::fatal);
    if (is_retriable(cause.code())) return error_of(cause, kind::retriable);
    fail(cause);
    return error_of(cause, kind::abortable);
  }

  KWIRE_COLD void fail(const client_error& cause) {
    manager_.fail(cause);
    settle(detail::at_once);
  }

  /// It may be called among a batch's results, so it must not let the transaction end.
  void await(waiter next, time_point now) {
    waiters_.push_back(std::move(next));
    settle(now);
    has_news_ = true;
  }

  void advance(time_point now) {
    has_news_ = false;
    manager_.advance(now);
    settle(now);
  }

  /// Call it after each change of stage, so that no call gets the outcome of a later transaction.
  void settle(time_point now) {
    bool has_heard_of_commit = false;
    for (waiter& each : waiters_) {
      if (each.outcome) continue;
      if (is_reached(each.awaits)) {
        each.outcome.emplace();
        has_heard_of_commit |= each.awaits == goal::commit;
      } else if (fatal_error() || (each.awaits == goal::commit && manager_.failure())) {
        each.outcome = refusal("commit_transaction");
      } else if (now >= each.deadline) {
        each.outcome = error_of(timeout_of(each.awaits), kind::retriable);
      }
    }
    if (has_heard_of_commit) manager_.forget_commit();
  }

  std::vector<waiter> take_ended() {
    std::vector<waiter> ended;
    for (auto next = waiters_.begin(); next != waiters_.end();) {
      if (next->outcome) {
        ended.push_back(std::move(*next));
        next = waiters_.erase(next);
      } else {
        ++next;
      }
    }
    return ended;
  }

  [[nodiscard]] bool is_reached(goal awaited) const noexcept {
    if (awaited == goal::init) return manager_.has_producer_id() && !fatal_error();
    return stage() == (awaited == goal::commit ? stages::committed : stages::none);
  }

  [[nodiscard]] client_error timeout_of(goal awaited) const {
    std::string cause = "init_transactions";
    if (awaited != goal::init) cause = awaited == goal::commit ? "the commit" : "the abort";
    cause += " has not ended in time, and goes on";
    if (pending() > 0) cause += "; " + std::to_string(pending()) + " records have no result yet";
    if (manager_.obstacle()) cause += "; at the last attempt, " + manager_.obstacle()->message();
    return {error_code::request_timed_out, std::move(cause), local_error::timed_out};
  }

  producer producer_;
  detail::transaction_manager manager_;
  std::chrono::milliseconds delivery_timeout_;
  std::vector<waiter> waiters_;
  bool has_news_ = false;  // Since the last turn.
};

}  // namespace KWIRE_NAMESPACE
