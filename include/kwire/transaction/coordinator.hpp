// The broker's side of transactions: who holds each transactional id, and how its transaction ends.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/cluster/coordinator_partition.hpp>
#include <kwire/cluster/detail/internal_topic_names.hpp>
#include <kwire/cluster/time.hpp>
#include <kwire/protocol/api_range.hpp>
#include <kwire/protocol/dispatch.hpp>
#include <kwire/transaction/coordinator_types.hpp>
#include <kwire/transaction/detail/coordinator/changes.hpp>
#include <kwire/transaction/detail/coordinator/completion.hpp>
#include <kwire/transaction/detail/coordinator/listing.hpp>

namespace KWIRE_NAMESPACE {

/// Give it what a partition of `__transaction_state` holds, `start` it, and then pass it requests.
/// After any call, drain `next_write`, `next_marker` and `next_response`. Every request gets
/// exactly one response: at once, or when its write is reported. So before you drop a coordinator,
/// report its writes as NOT_LEADER_OR_FOLLOWER.
class transaction_coordinator {
 public:
  /// What it answers, for the broker to advertise. Later releases may add to it.
  static constexpr api_range apis[] = {
      {api_key::init_producer_id, 0, 5},      {api_key::add_partitions_to_txn, 0, 5},
      {api_key::add_offsets_to_txn, 0, 4},    {api_key::end_txn, 0, 5},
      {api_key::describe_transactions, 0, 0}, {api_key::list_transactions, 0, 1},
  };

  /// `kwire::dispatch` over the view of each request in `apis`, so that a broker need not list
  /// them. `handle(header, request)` should be generic, and call `on_request`.
  template <class Handler>
  static auto dispatch(const request_frame& frame, Handler&& handle) {
    return kwire::dispatch<init_producer_id_request_view, add_partitions_to_txn_request_view,
                           add_offsets_to_txn_request_view, end_txn_request_view,
                           describe_transactions_request_view, list_transactions_request_view>(
        frame, std::forward<Handler>(handle));
  }

  /// It knows no transactional id until `load` gives it some.
  explicit transaction_coordinator(transaction_coordinator_settings settings = {})
      : context_(std::move(settings)) {}

  // A copy would answer each waiting request a second time.
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): moving a std::deque may allocate.
  transaction_coordinator(transaction_coordinator&&) = default;
  transaction_coordinator& operator=(transaction_coordinator&&) = default;
  ~transaction_coordinator() = default;

  /// Takes the partition's batches in order, and borrows nothing. It passes over records of later
  /// versions. It fails on a damaged batch or record, and keeps the records before that.
  result<> load(const batch_view& batch, codec_ref codecs = {}, const limits& bounds = {}) {
    detail::precondition(!is_started_, "a coordinator was loaded after its start");
    if (const result<> crc = batch.check_crc(); !crc || batch.is_control()) return crc;
    result<> outcome;
    const auto replay = [&](const record_view& record) {
      outcome = detail::load_transaction(transactions_, record, bounds);
      return outcome.has_value();
    };
    byte_buffer scratch;
    const result<> walked = batch.for_each_record(replay, codecs, scratch, bounds);
    return walked ? outcome : walked;
  }

  /// Ends the loading, and sends the markers of every transaction that was prepared. `timestamp` is
  /// the wall clock at `now`, in milliseconds since 1970. From here on, `partition_exists` must
  /// know every partition.
  void start(std::int64_t timestamp, time_point now) {
    detail::precondition(!is_started_, "a coordinator was started twice");
    is_started_ = true;
    set_time(now);
    context_.clock.set(timestamp, now);
    for (auto& entry : transactions_) {
      transaction& loaded = entry.second;
      context_.highest_producer_id = (std::max)(
          {context_.highest_producer_id, loaded.state.producer_id, loaded.state.next_producer_id});
      if (loaded.state.is_prepared()) completion(loaded).begin_markers();
      context_.schedule(loaded);
    }
  }

  /// Takes a request of any of `apis`, and borrows nothing of it. If the transactional id has an
  /// open transaction, that is aborted, and the producer gets CONCURRENT_TRANSACTIONS until it has
  /// ended. A request with no transactional id gets a producer id at once.
  void on_request(const coordinator_caller& caller, const init_producer_id_request_view& request,
                  time_point now) {
    set_time(now);
    const detail::change_asker asker = detail::asker_for(caller, init_producer_id_response{});
    if (const error_code code = check(request); code != error_code::none) {
      return context_.answer(asker, {code});
    }
    if (!request.transactional_id || !transactions_.contains(*request.transactional_id)) {
      const std::optional<std::int64_t> id = context_.new_producer_id();
      if (!id) return context_.answer(asker, {error_code::coordinator_load_in_progress});
      if (!request.transactional_id) return context_.answer(asker, {error_code::none, *id, 0});
      detail::find_or_add(transactions_, *request.transactional_id).state = {
          .producer_id = *id,
          .timeout_ms = request.transaction_timeout_ms,
          .update_timestamp = context_.timestamp()};
    }
    change(*request.transactional_id, asker, [&](detail::change_rules rules) {
      rules.initialize({request.producer_id, request.producer_epoch},
                       request.transaction_timeout_ms);
    });
  }

  /// Up to v3 it is from a producer. From v4 it is from a partition's leader, which adds the
  /// partition for the producer or, with `verify_only`, asks whether the transaction has it: if
  /// not, the answer is TRANSACTION_ABORTABLE. Let only brokers send those versions.
  void on_request(const coordinator_caller& caller,
                  const add_partitions_to_txn_request_view& request, time_point now) {
    set_time(now);
    if (caller.version < api_version{4}) {
      return add_partitions(detail::asker_for(caller, add_partitions_to_txn_response{}),
                            {.transactional_id = request.v3_and_below_transactional_id,
                             .producer_id = request.v3_and_below_producer_id,
                             .producer_epoch = request.v3_and_below_producer_epoch,
                             .topics = request.v3_and_below_topics},
                            false);
    }
    add_partitions_to_txn_response blank;
    for (const auto asked : request.transactions) {
      blank.results_by_transaction.push_back(
          {.transactional_id = std::string(asked.transactional_id)});
    }
    const std::size_t parts = blank.results_by_transaction.size();
    if (parts == 0) return context_.responses.push_back({caller.token, std::move(blank)});
    detail::change_asker asker = detail::asker_for(caller, std::move(blank), parts);
    for (const auto asked : request.transactions) {
      add_partitions(asker, asked, true);
      ++asker.part;
    }
  }

  /// Adds the group's partition of `__consumer_offsets` to the transaction.
  void on_request(const coordinator_caller& caller, const add_offsets_to_txn_request_view& request,
                  time_point now) {
    set_time(now);
    const std::int32_t partition =
        coordinator_partition(request.group_id, context_.settings.offsets_topic_num_partitions);
    change(request.transactional_id, detail::asker_for(caller, add_offsets_to_txn_response{}),
           [&](detail::change_rules rules) {
             rules.add({request.producer_id, request.producer_epoch},
                       {{std::string(detail::offsets_topic_name), partition}}, 0);
           });
  }

  /// The response comes when the decision is stored, and the markers follow it. From v5 it has the
  /// id and the epoch for the next transaction.
  void on_request(const coordinator_caller& caller, const end_txn_request_view& request,
                  time_point now) {
    set_time(now);
    const detail::claimed_producer claimed{request.producer_id, request.producer_epoch};
    change(request.transactional_id, detail::asker_for(caller, end_txn_response{}),
           [&](detail::change_rules rules) {
             if (caller.version < api_version{5}) {
               rules.end_in_epoch(claimed, request.committed);
             } else {
               rules.end_with_epoch(claimed, request.committed);
             }
           });
  }

  /// An id that is named twice gets one answer.
  void on_request(const coordinator_caller& caller,
                  const describe_transactions_request_view& request, time_point now) {
    set_time(now);
    describe_transactions_response response;
    std::set<std::string_view> answered;
    for (const bytes_view id : request.transactional_ids) {
      if (!answered.insert(id).second) continue;
      response.transaction_states.push_back(detail::describe_transaction(transactions_, id));
    }
    context_.responses.push_back({caller.token, std::move(response)});
  }

  /// It lists by id. The pattern of v2, which is not in `apis`, gets UNSUPPORTED_VERSION.
  void on_request(const coordinator_caller& caller, const list_transactions_request_view& request,
                  time_point now) {
    set_time(now);
    context_.responses.push_back(
        {caller.token, detail::list_transactions(transactions_, request, context_.timestamp())});
  }

  /// A response that is ready, with the token of its caller.
  [[nodiscard]] std::optional<transaction_coordinator_response> next_response() {
    return detail::take_first(context_.responses);
  }

  /// A batch for `__transaction_state`. Append them in this order, and report each to `on_stored`.
  [[nodiscard]] std::optional<coordinator_write> next_write() { return context_.writes.next(); }

  /// `outcome` is what a produce with acks=all would have got. Reports may come in any order, one
  /// for each write. A write that failed is tried again, by its client or else by the coordinator.
  void on_stored(std::uint64_t write_id, error_code outcome, time_point now) {
    set_time(now);
    detail::unstored_change write = context_.writes.finish(write_id);
    transaction& named = *write.transaction;
    if (!write.next && outcome == error_code::none) {
      transactions_.erase(transactions_.find(named.id));
      return;
    }
    completion(named).finish_write(std::move(write), outcome);
    context_.schedule(named);
  }

  /// A marker to bring to its partition's leader. Report each to `on_marker_stored`.
  [[nodiscard]] std::optional<marker_write> next_marker() { return context_.markers.next(); }

  /// `outcome` is the leader's answer, or NETWORK_EXCEPTION if there was none. Reports may come in
  /// any order, one for each marker. After a failure that may pass, the marker comes again with
  /// another id. After any other, such as TRANSACTION_COORDINATOR_FENCED, the transaction stays
  /// prepared for the next coordinator to finish.
  void on_marker_stored(std::uint64_t marker_id, error_code outcome, time_point now) {
    set_time(now);
    detail::unstored_marker marker = context_.markers.finish(marker_id);
    completion(*marker.transaction).finish_marker(std::move(marker.partition), outcome);
  }

  /// When to call `advance`, or `never`.
  [[nodiscard]] time_point next_deadline() const noexcept {
    const time_point retry = context_.retries.empty() ? never : context_.retries.begin()->first;
    if (context_.timeouts.empty()) return retry;
    const std::chrono::milliseconds wait(
        detail::saturating_difference(context_.timeouts.begin()->first, context_.timestamp()));
    return (std::min)(retry, detail::later(context_.now, wait));
  }

  /// Tries again what has failed, aborts transactions that have been open for too long, and forgets
  /// ids that have been idle for too long. `timestamp` is as for `start`.
  void advance(std::int64_t timestamp, time_point now) {
    set_time(now);
    context_.clock.set(timestamp, now);
    while (!context_.retries.empty() && context_.retries.begin()->first <= now) {
      transaction& due = transactions_.find(context_.retries.begin()->second)->second;
      context_.stop_waiting(due);
      if (due.state.is_prepared()) completion(due).resume();
      context_.schedule(due);
    }
    while (!context_.timeouts.empty() && context_.timeouts.begin()->first <= timestamp) {
      time_out(transactions_.find(context_.timeouts.begin()->second)->second);
    }
  }

 private:
  using transaction = detail::coordinated_transaction;

  detail::completion_rules completion(transaction& named) noexcept { return {context_, named}; }

  void set_time(time_point now) noexcept {
    detail::precondition(is_started_, "a coordinator was used before its start");
    context_.now = now;
  }

  /// Every change that a request asks for goes through here, so that its timeout follows.
  template <class Change>
  void change(std::string_view id, const detail::change_asker& asker, const Change& apply) {
    if (id.empty()) return context_.answer(asker, {error_code::invalid_request});
    const auto found = transactions_.find(id);
    if (found == transactions_.end()) {
      return context_.answer(asker, {error_code::invalid_producer_id_mapping});
    }
    apply(detail::change_rules(context_, found->second, asker));
    context_.schedule(found->second);
  }

  void time_out(transaction& due) {
    if (due.state.status == detail::stored_status::ongoing) {
      detail::change_rules(context_, due).fence();
    } else {
      static_cast<void>(context_.write({.transaction = &due}));
    }
    if (!due.is_writing) context_.retry_later(due);
    context_.schedule(due);
  }

  [[nodiscard]] error_code check(const init_producer_id_request_view& request) const noexcept {
    if ((request.producer_id == -1) != (request.producer_epoch == -1)) {
      return error_code::invalid_request;
    }
    if (!request.transactional_id) return error_code::none;
    if (request.transactional_id->empty()) return error_code::invalid_request;
    // As from a Kafka that has two-phase commit turned off.
    if (request.enable2_pc) return error_code::transactional_id_authorization_failed;
    if (request.keep_prepared_txn) return error_code::unsupported_version;
    const std::chrono::milliseconds timeout(request.transaction_timeout_ms);
    if (timeout.count() <= 0 || timeout > context_.settings.transaction_max_timeout_ms) {
      return error_code::invalid_transaction_timeout;
    }
    return error_code::none;
  }

  [[nodiscard]] error_code check(std::string_view topic, std::int32_t partition,
                                 bool is_from_broker) const {
    if (detail::is_internal_topic_name(topic) && !is_from_broker) {
      return error_code::topic_authorization_failed;
    }
    return context_.partition_exists(topic, partition) ? error_code::none
                                                       : error_code::unknown_topic_or_partition;
  }

  /// One transaction's part of AddPartitionsToTxn. If one partition is refused, none is added.
  void add_partitions(const detail::change_asker& asker,
                      const add_partitions_to_txn_request_transaction_view& asked,
                      bool is_from_broker) {
    std::vector<topic_partition> partitions;
    bool is_refused = false;
    for (const auto topic : asked.topics) {
      auto& answer = asker.response->topics(asker.part).emplace_back();
      answer.name = topic.name;
      for (const std::int32_t partition : topic.partitions) {
        const error_code code = check(topic.name, partition, is_from_broker);
        answer.results_by_partition.push_back({partition, code});
        is_refused |= code != error_code::none;
        if (!is_refused && !asked.verify_only) partitions.push_back({answer.name, partition});
      }
    }
    if (is_refused) return context_.answer(asker, {error_code::operation_not_attempted});
    const detail::claimed_producer claimed{asked.producer_id, asked.producer_epoch};
    change(asked.transactional_id, asker, [&](detail::change_rules rules) {
      if (asked.verify_only) return rules.verify(claimed);
      rules.add(claimed, partitions,
                is_from_broker ? detail::epoch_per_transaction : std::int16_t{});
    });
  }

  detail::transaction_context context_;
  detail::coordinated_transactions transactions_;
  bool is_started_ = false;
};

}  // namespace KWIRE_NAMESPACE
