// Takes a producer's transactions through their coordinators, one request at a time.
//
// EndTxn waits until every record has its result and no Produce is in flight. If an abort gives up
// batches that have sequence numbers, or offsets that may still be on the wire, a new epoch follows
// it: from EndTxn in Kafka 4's protocol, and from InitProducerId in the earlier one. No other abort
// asks for one, because a coordinator that has taken over fences a repeated InitProducerId.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/cluster/detail/coordinator_lookup.hpp>
#include <kwire/cluster/detail/throttle.hpp>
#include <kwire/producer/detail/transaction_requests.hpp>
#include <kwire/producer/producer.hpp>

namespace KWIRE_NAMESPACE::detail {

enum class transaction_stage : std::uint8_t { none, open, committing, committed, aborting };

class transaction_manager {
 public:
  using stage = transaction_stage;

  transaction_manager(producer& records, metadata_cache& cache)
      : producer_(&records),
        cache_(&cache),
        context_(&records.sender_.become_transactional()),
        id_(context_->settings.transactional_id.value_or("")),
        lookup_(cache, coordinator_type::transaction, id_, context_->waits),
        short_waits_((std::min)(first_short_wait, context_->settings.retry_backoff_ms),
                     context_->settings.retry_backoff_max_ms, context_->settings.seed) {}

  [[nodiscard]] stage current() const noexcept { return stage_; }
  [[nodiscard]] bool has_producer_id() const noexcept { return context_->producer_id.has_id(); }
  /// Why the transaction cannot commit, if so.
  [[nodiscard]] const std::optional<client_error>& failure() const noexcept { return failure_; }
  /// What went wrong with the last request, if it is to be made again.
  [[nodiscard]] const std::optional<client_error>& obstacle() const noexcept { return obstacle_; }

  [[nodiscard]] bool may_be_committed() const noexcept {
    if (stage_ != stage::committing) return stage_ == stage::committed;
    return !producer_->fatal_error() || is_end_in_doubt_ || awaits(api_key::end_txn);
  }

  /// Until EndTxn has left, no coordinator knows that a commit is wanted.
  [[nodiscard]] bool can_fail() const noexcept {
    return stage_ == stage::open || (stage_ == stage::committing && !has_sent_end_);
  }

  void initialize() noexcept { wants_id_ = true; }

  void begin() noexcept {
    initialize();
    stage_ = stage::open;
    attempts_before_ = context_->attempts_made;
  }

  void add_offsets(unsent_offsets offsets) { offsets_.push_back(std::move(offsets)); }

  void commit() noexcept {
    stage_ = stage::committing;
    producer_->flush();
  }

  /// The caller has heard of the commit.
  void forget_commit() noexcept { stage_ = stage::none; }

  void abort() {
    fail({error_code::transaction_abortable, "the program has aborted it", local_error::cancelled});
    stage_ = stage::aborting;
  }

  /// Dooms the transaction, and gives up all of it that has no result yet.
  void fail(const client_error& reason) {
    if (failure_ || producer_->fatal_error()) return;
    failure_ = reason;
    stage_ = stage::open;
    offsets_.clear();
    scope().unadded.clear();
    producer_->discard({error_code::transaction_abortable,
                        "the record's transaction cannot commit: " + reason.message(),
                        local_error::cancelled});
  }

  void advance(time_point now) {
    now_ = now;
    if (producer_->fatal_error()) return;
    if (!offsets_.empty() && now >= offsets_.front().expires_at) fail(offsets_timeout());
    if (in_flight_) return;
    if (!offsets_.empty() && (!group_lookup_ || group_ != offsets_.front().group.group_id)) {
      group_ = offsets_.front().group.group_id;
      group_lookup_.emplace(*cache_, coordinator_type::group, group_, context_->waits);
    }
    // A coordinator would refuse to end a transaction that it has not heard of.
    if (is_ready_to_end() && !may_have_started()) finish();
  }

  [[nodiscard]] bool wants(std::int32_t broker) const {
    if (in_flight_) return in_flight_->broker == broker;
    const std::optional<api_key> work = next_work();
    return work && lookup_for(*work).target() == broker;
  }

  [[nodiscard]] bool is_overdue(std::int32_t broker, time_point now) const noexcept {
    return in_flight_ && in_flight_->broker == broker && now >= in_flight_->overdue_at;
  }

  /// A request that waits only for a connection sets no deadline.
  [[nodiscard]] time_point next_deadline() const {
    if (producer_->fatal_error()) return never;
    time_point due = never;
    if (in_flight_) {
      due = in_flight_->overdue_at;
    } else if (const std::optional<api_key> work = next_work()) {
      due = allowed_at(*work);
    }
    return (std::min)(due > now_ ? due : never,
                      offsets_.empty() ? never : offsets_.front().expires_at);
  }

  [[nodiscard]] std::optional<transaction_request> next_request(std::int32_t broker,
                                                                const negotiated_versions& versions,
                                                                time_point now) {
    const std::optional<api_key> work = in_flight_ ? std::nullopt : next_work();
    if (!work || now < allowed_at(*work) || lookup_for(*work).target() != broker) {
      return std::nullopt;
    }
    const api_key key = lookup_for(*work).coordinator() ? *work : api_key::find_coordinator;
    if (key == api_key::init_producer_id) is_version_2_offered_ = offers_version_2(versions);
    const api_range wanted = transaction_versions(key, scope().is_version_2);
    const std::optional<api_version> version = choose_version(versions, wanted);
    if (!version) {
      producer_->abort(no_common_version(broker, wanted));
      return std::nullopt;
    }
    in_flight_ = {broker, key, *work, *version, later(now, context_->settings.request_timeout_ms)};
    return build(*in_flight_);
  }

  template <class Response>
  void on_response(std::int32_t broker, const Response& response, time_point now) {
    if (!awaits(key_of<Response>) || in_flight_->broker != broker) return;
    // After a fatal error the request stays in flight, so that what was in doubt remains so.
    if (producer_->fatal_error()) return;
    now_ = now;
    pause_.extend(throttle_of(response), now);
    const sent_request sent = *std::exchange(in_flight_, std::nullopt);
    read(sent, response);
  }

  void on_disconnect(std::int32_t broker, time_point now, const client_error& reason) {
    if (producer_->fatal_error()) return;
    const std::optional<api_key> work = in_flight_ ? in_flight_->work : next_work();
    if (!work) return;
    coordinator_lookup& lookup = lookup_for(*work);
    const bool is_ours = wants(broker);
    const bool is_in_the_way = is_ours || (broker < 0 && !lookup.coordinator());
    if (!is_in_the_way) return;
    if (is_refusal(reason)) return producer_->abort(reason);
    obstacle_ = reason;
    if (!is_ours) return;
    if (awaits(api_key::end_txn)) is_end_in_doubt_ = true;
    if (awaits(api_key::txn_offset_commit)) are_offsets_in_doubt_ = true;
    in_flight_.reset();
    lookup.look_again(now);
    cache_->request_refresh();
  }

 private:
  struct sent_request {
    std::int32_t broker;
    api_key key;
    api_key work;  ///< Differs from `key` while its coordinator is looked for.
    api_version version;
    time_point overdue_at;
  };

  /// The markers of the transaction before take only a few milliseconds.
  static constexpr std::chrono::milliseconds first_short_wait{20};

  static bool offers_version_2(const negotiated_versions& versions) {
    return versions.feature_level("transaction.version") >= 2 &&
           choose_version(versions, transaction_versions(api_key::end_txn, true));
  }

  [[nodiscard]] transaction_scope& scope() const noexcept { return *context_->transaction; }

  [[nodiscard]] bool awaits(api_key key) const noexcept {
    return in_flight_ && in_flight_->key == key;
  }

  [[nodiscard]] bool may_have_started() const noexcept {
    return has_asked_to_add_ || context_->attempts_made != attempts_before_;
  }

  [[nodiscard]] bool is_ready_to_end() const {
    const bool may_commit = stage_ == stage::committing && offsets_.empty() && has_producer_id();
    return (may_commit || stage_ == stage::aborting) && producer_->pending() == 0 &&
           !producer_->sender_.awaits_responses();
  }

  [[nodiscard]] std::optional<api_key> next_work() const {
    if (producer_->fatal_error() || !wants_id_) return std::nullopt;
    if (!has_producer_id()) return api_key::init_producer_id;
    if (!scope().unadded.empty()) return api_key::add_partitions_to_txn;
    if (!offsets_.empty()) {
      const unsent_offsets& next = offsets_.front();
      if (!group_lookup_ || next.group.group_id != group_) return std::nullopt;  // Until `advance`.
      const bool is_added = scope().is_version_2 || next.is_group_added;
      return is_added ? api_key::txn_offset_commit : api_key::add_offsets_to_txn;
    }
    if (is_ready_to_end() && may_have_started()) return api_key::end_txn;
    return std::nullopt;
  }

  [[nodiscard]] const coordinator_lookup& lookup_for(api_key work) const noexcept {
    return work == api_key::txn_offset_commit ? *group_lookup_ : lookup_;
  }
  [[nodiscard]] coordinator_lookup& lookup_for(api_key work) noexcept {
    return work == api_key::txn_offset_commit ? *group_lookup_ : lookup_;
  }

  [[nodiscard]] time_point allowed_at(api_key work) const noexcept {
    return (std::max)({lookup_for(work).allowed_at(), short_retry_.allowed_at(), pause_.until()});
  }

  transaction_request build(const sent_request& sent) {
    const auto send = [&]<class Request>(Request request) -> transaction_request {
      return outgoing<Request>{sent.broker, sent.version, std::move(request)};
    };
    const producer_id_and_epoch own = context_->producer_id.current();
    if (sent.key == api_key::find_coordinator) {
      return send(lookup_for(sent.work).request(sent.version));
    }
    if (sent.key == api_key::init_producer_id) {
      return send(init_producer_id_request_view{
          .transactional_id = id_,
          .transaction_timeout_ms = wire_milliseconds(context_->settings.transaction_timeout_ms),
          .producer_id = spent_.id,
          .producer_epoch = spent_.epoch});
    }
    if (sent.key == api_key::end_txn) {
      has_sent_end_ = true;
      return send(end_txn_request{id_, own.id, own.epoch, stage_ == stage::committing});
    }
    has_asked_to_add_ = true;
    if (sent.key == api_key::add_partitions_to_txn) {
      return send(add_partitions_request(id_, own, scope().unadded));
    }
    if (sent.key == api_key::add_offsets_to_txn) {
      return send(add_offsets_to_txn_request{id_, own.id, own.epoch, group_});
    }
    return send(commit_offsets_request(id_, own, offsets_.front()));
  }

  template <class Form>
  void read(const sent_request& sent, const basic_find_coordinator_response<Form>& response) {
    const auto found = lookup_for(sent.work).on_response(response, sent.version, now_);
    if (found) return;
    if (coordinator_lookup::may_pass(found.error().code())) return note_retry(sent, found.error());
    const bool is_for_group = sent.work == api_key::txn_offset_commit;
    if (!is_for_group || !is_abortable(sent.key, found.error().code())) {
      return producer_->abort(found.error());
    }
    // The transaction that needed the group may have been aborted since.
    if (!offsets_.empty() && offsets_.front().group.group_id == group_) fail(found.error());
  }

  template <class Form>
  void read(const sent_request& sent, const basic_init_producer_id_response<Form>& response) {
    if (response.error_code != error_code::none) return on_error(sent, {response.error_code});
    if (response.producer_id < 0 || response.producer_epoch < 0) return on_incomplete(sent);
    on_success(sent);
    adopt({response.producer_id, response.producer_epoch});
    // Between two epochs is the only time to change protocols.
    scope().is_version_2 = is_version_2_offered_;
    if (scope().is_version_2) scope().unadded.clear();
  }

  template <class Form>
  void read(const sent_request& sent, const basic_add_partitions_to_txn_response<Form>& response) {
    worst_error worst;
    bool has_added = false;
    for (const auto& topic : response.results_by_topic_v3_and_below) {
      for (const auto& each : topic.results_by_partition) {
        const topic_partition name{std::string(topic.name), each.partition_index};
        worst.note(each.partition_error_code, name);
        if (each.partition_error_code != error_code::none) continue;
        if (scope().unadded.erase(name) != 0) has_added = scope().added.insert(name).second;
      }
    }
    if (worst.code != error_code::none) return on_error(sent, worst);
    if (!has_added && !failure_) return on_incomplete(sent);
    on_success(sent);
  }

  template <class Form>
  void read(const sent_request& sent, const basic_add_offsets_to_txn_response<Form>& response) {
    if (response.error_code != error_code::none) return on_error(sent, {response.error_code});
    on_success(sent);
    if (!offsets_.empty()) offsets_.front().is_group_added = true;
  }

  template <class Form>
  void read(const sent_request& sent, const basic_txn_offset_commit_response<Form>& response) {
    worst_error worst;
    for (const auto& topic : response.topics) {
      for (const auto& each : topic.partitions) {
        const topic_partition name{std::string(topic.name), each.partition_index};
        worst.note(each.error_code, name);
        if (each.error_code == error_code::none && !failure_) offsets_.front().offsets.erase(name);
      }
    }
    const bool is_stored = !failure_ && offsets_.front().offsets.empty();
    if (is_stored) offsets_.pop_front();
    if (!is_retriable(worst.code)) are_offsets_in_doubt_ = false;
    if (worst.code != error_code::none) return on_error(sent, worst);
    if (!is_stored && !failure_) return on_incomplete(sent);
    on_success(sent);
  }

  template <class Form>
  void read(const sent_request& sent, const basic_end_txn_response<Form>& response) {
    const error_code code = response.error_code;
    const bool aborts = stage_ == stage::aborting;
    // No request to add anything has reached the coordinator, so there is nothing to abort.
    const bool was_empty = aborts && code == error_code::invalid_txn_state &&
                           !scope().is_version_2 && context_->attempts_made == attempts_before_;
    if (code != error_code::none && !was_empty) {
      if (!is_sure_refusal(code)) is_end_in_doubt_ = true;
      return on_error(sent, {code});
    }
    on_success(sent);
    if (response.producer_id >= 0 && response.producer_epoch >= 0) {
      adopt({response.producer_id, response.producer_epoch});
    } else if (scope().needs_new_epoch || are_offsets_in_doubt_ || scope().is_version_2) {
      spent_ = context_->producer_id.current();
      adopt({});
      scope().is_version_2 = false;  // Until InitProducerId shows that partitions need no adding.
    }
    finish();
  }

  void adopt(producer_id_and_epoch next) {
    context_->producer_id.adopt(next);
    scope().idle_sequences.clear();
  }

  void finish() {
    stage_ = stage_ == stage::committing ? stage::committed : stage::none;
    scope().added.clear();
    scope().needs_new_epoch = false;
    failure_.reset();
    has_asked_to_add_ = has_sent_end_ = is_end_in_doubt_ = are_offsets_in_doubt_ = false;
  }

  void on_success(const sent_request& sent) {
    lookup_for(sent.work).on_success();
    short_retry_.succeed();
    obstacle_.reset();
  }

  void note_retry(const sent_request& sent, const client_error& reason) {
    obstacle_ = reason;
    cache_->notify({.type = event_type::retrying, .broker = sent.broker, .error = &reason});
  }

  void on_incomplete(const sent_request& sent) {
    lookup_for(sent.work).back_off(now_);
    note_retry(sent, {error_code::network_exception,
                      broker_name(sent.broker) + " left out a part of its " + to_string(sent.key) +
                          " response",
                      local_error::bad_response});
  }

  void on_error(const sent_request& sent, const worst_error& worst) {
    const error_code code = worst.code;
    coordinator_lookup& lookup = lookup_for(sent.work);
    const std::string subject =
        (worst.subject.empty() ? "" : worst.subject + " of ") + lookup.subject();
    if (means_fenced(code)) {
      return producer_->abort(request_failed(
          sent.key, error_code::producer_fenced, subject,
          "another producer has taken the transactional id, or the transaction has timed out"));
    }
    if (code == error_code::unknown_producer_id) scope().needs_new_epoch = true;
    const client_error reason = request_failed(sent.key, code, subject);
    if (code == error_code::concurrent_transactions) {
      short_retry_.fail(short_waits_, now_);
      obstacle_ = reason;
    } else if (is_retriable(code)) {
      lookup.retry_after(code, now_);
      note_retry(sent, reason);
    } else if (is_abortable(sent.key, code) && !is_past_aborting(sent)) {
      fail(reason);
    } else {
      producer_->abort(reason);
    }
  }

  /// An abort can mend neither one that has failed, nor a commit that may have succeeded.
  [[nodiscard]] bool is_past_aborting(const sent_request& sent) const noexcept {
    return sent.key == api_key::end_txn && (stage_ == stage::aborting || is_end_in_doubt_);
  }

  [[nodiscard]] client_error offsets_timeout() const {
    std::string cause =
        "delivery_timeout_ms ran out for the offsets of group " + offsets_.front().group.group_id;
    if (obstacle_) cause += "; at the last attempt, " + obstacle_->message();
    return {error_code::request_timed_out, std::move(cause), local_error::timed_out};
  }

  producer* producer_;
  metadata_cache* cache_;
  sending_context* context_;
  std::string id_;
  coordinator_lookup lookup_;
  std::string group_;  // What `group_lookup_` is for.
  std::optional<coordinator_lookup> group_lookup_;
  backoff short_waits_;
  retry_timer short_retry_;
  throttle pause_;
  std::optional<sent_request> in_flight_;
  std::optional<client_error> obstacle_;
  time_point now_ = at_once;

  bool wants_id_ = false;
  bool is_version_2_offered_ = false;
  producer_id_and_epoch spent_;  // What InitProducerId is to replace.

  stage stage_ = stage::none;
  std::optional<client_error> failure_;
  std::deque<unsent_offsets> offsets_;
  std::uint64_t attempts_before_ = 0;  // How many batches had been sent when it began.
  bool has_asked_to_add_ = false;
  bool has_sent_end_ = false;
  bool is_end_in_doubt_ = false;
  bool are_offsets_in_doubt_ = false;  // A TxnOffsetCommit has had no answer, nor has its retry.
};

}  // namespace KWIRE_NAMESPACE::detail
