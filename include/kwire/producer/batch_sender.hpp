// Takes batches to their leaders, and retries until each has a result.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <kwire/cluster/detail/request_sender.hpp>
#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/cluster/outgoing.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/messages/init_producer_id.hpp>
#include <kwire/producer/detail/produce_exchange.hpp>

namespace KWIRE_NAMESPACE {

class producer;

namespace detail {
class transaction_manager;
}

/// Takes batches to their leaders and retries them, as the second half of a `producer`. On each
/// turn of the event loop: take `next_result` until there is none, ask `next_request` for each
/// ready connection until there is none, and sleep until `next_deadline`.
class batch_sender : public detail::request_sender {
 public:
  /// The APIs that it speaks, and their versions.
  static constexpr api_range apis[] = {{api_key::produce, 3, 13},
                                       {api_key::init_producer_id, 0, 5}};

  /// A variant of `outgoing` InitProducerId and Produce requests. It borrows until the next call of
  /// the sender, and may gain alternatives.
  using request =
      std::variant<outgoing<init_producer_id_request_view>, outgoing<produce_request_view>>;

  /// Borrows `cache` and `codecs`. Settings that cannot work show in `fatal_error`.
  explicit batch_sender(metadata_cache& cache, const producer_settings& settings = {},
                        codec_ref codecs = {})
      : cache_(&cache),
        context_{.settings = settings,
                 .codecs = codecs,
                 .waits = {settings.retry_backoff_ms, settings.retry_backoff_max_ms, settings.seed},
                 .is_idempotent = detail::is_idempotent(settings)},
        fatal_error_(detail::find_fault(settings, /*is_transactional=*/false)) {}

  batch_sender(const batch_sender&) = delete;
  batch_sender& operator=(const batch_sender&) = delete;
  ~batch_sender() = default;

  /// Queues a batch, which must have a record, and must not be finished. It ends in exactly one
  /// result, unless it is too large for the broker: then it is halved, and each half has one.
  void add(pending_batch batch) {
    const auto count = static_cast<std::size_t>(batch.records.record_count());
    detail::precondition(count > 0 && count == batch.tokens.size(),
                         "a batch needs records, and a token for each");
    detail::partition_queue& queue = queues_.find_or_add(batch.destination);
    queue.add(std::move(batch));
    if (queue.leader() < 0) cache_->request_refresh();
    if (fatal_error_) queue.fail_all(*fatal_error_);
    queues_.refile(queue);
    reviewed_at_.reset();
  }

  /// How many batches of this partition have no result yet.
  [[nodiscard]] std::size_t backlog(const topic_partition& name) const {
    const detail::partition_queue* queue = queues_.find(name);
    return queue == nullptr ? 0 : queue->size();
  }

  /// Whether there should be a connection to this broker.
  [[nodiscard]] bool wants(std::int32_t broker) const { return queues_.is_busy(broker); }

  /// Whether this broker has passed `request_timeout_ms`. If so, close the connection.
  [[nodiscard]] bool is_overdue(std::int32_t broker, time_point now) const {
    if (context_.producer_id.is_overdue(broker, now)) return true;
    const auto found = brokers_.find(broker);
    return found != brokers_.end() && now >= found->second.timeout_at();
  }

  /// What to send to this broker now. With acks=0 its batches succeed here.
  [[nodiscard]] std::optional<request> next_request(std::int32_t broker,
                                                    const negotiated_versions& versions,
                                                    time_point now) {
    if (fatal_error_) return std::nullopt;
    if (needs_producer_id() && !context_.transaction) {
      return ask_for_producer_id(broker, versions, now);
    }
    if (!may_produce(broker, now)) return std::nullopt;
    choose_queues(broker, now);
    if (chosen_.empty()) return std::nullopt;
    const auto version = agree(broker, versions, produce_versions());
    if (!version) return std::nullopt;

    const producer_settings& settings = context_.settings;
    detail::produce_exchange exchange(detail::later(now, settings.request_timeout_ms));
    if (const result<> started = exchange.start(chosen_, arrays_); !started) {
      abort({error_code::unsupported_compression_type, started.error().message(),
             local_error::missing_codec});
      return std::nullopt;
    }
    broker_state& state = brokers_[broker];
    state.client_throttles = version->value >= 6;
    if (settings.acks == 0) exchange.finish({}, now);
    exchange.refile_in(queues_);
    if (settings.acks != 0) state.exchanges.push_back(std::move(exchange));
    const auto timeout = static_cast<std::int32_t>(settings.request_timeout_ms.count());
    produce_request_view message{
        .acks = settings.acks, .timeout_ms = timeout, .topic_data = arrays_.topics};
    if (settings.transactional_id) message.transactional_id = *settings.transactional_id;
    return outgoing<produce_request_view>{broker, *version, message};
  }

  /// Takes a broker's responses in the order of its requests. One that is not awaited is ignored.
  template <class Form>
  void on_response(std::int32_t broker, const basic_produce_response<Form>& response,
                   time_point now) {
    broker_state& state = brokers_[broker];
    if (state.exchanges.empty()) return;
    if (state.client_throttles) state.on_throttle(detail::throttle_of(response), now);
    detail::produce_exchange& exchange = state.exchanges.front();
    exchange.read(response, *cache_, now, [&](error_code code) { note_fatal(code); });
    if (!exchange.is_answered()) {
      exchange.finish(unanswered(broker, " left a partition out of its Produce response",
                                 local_error::bad_response),
                      now);
    }
    exchange.refile_in(queues_);
    state.exchanges.pop_front();
    if (fatal_error_) abort(*fatal_error_);
  }

  /// Takes the producer id, or the error. One that no retry can mend becomes the `fatal_error`.
  template <class Form>
  void on_response(std::int32_t broker, const basic_init_producer_id_response<Form>& response,
                   time_point now) {
    const auto taken = context_.producer_id.on_response(broker, response, context_.waits, now);
    if (!taken) abort(taken.error());
  }

  /// Says that whatever was in flight to this broker will have no response.
  void on_disconnect(std::int32_t broker, time_point now) {
    context_.producer_id.on_disconnect(broker, context_.waits, now);
    const auto found = brokers_.find(broker);
    if (found == brokers_.end()) return;
    const auto outcome = unanswered(broker, " did not answer Produce before its connection closed",
                                    local_error::connection_failed);
    for (detail::produce_exchange& each : found->second.exchanges) {
      each.finish(outcome, now);
      each.refile_in(queues_);
    }
    found->second.exchanges.clear();
    if (!found->second.pause.holds(now)) brokers_.erase(found);
    cache_->request_refresh();
  }

  /// Says that the connection is lost, and why. A refusal, such as for a wrong password, fails the
  /// batches that wait for this broker; a bootstrap server's fails those that have no leader.
  void on_disconnect(std::int32_t broker, time_point now, const client_error& reason) {
    on_disconnect(broker, now);
    queues_.change_busy((std::max)(broker, -1), [&](detail::partition_queue& queue) {
      queue.on_connection_failure(reason);
    });
  }

  /// Lets time pass: batches whose time is up get their results.
  void on_timeout(time_point now) { review(now); }

  /// Lets time pass, and gives the next result. Those of a partition come in order.
  [[nodiscard]] std::optional<batch_result> next_result(time_point now) {
    if (context_.results.empty()) review(now);
    if (context_.results.empty()) return std::nullopt;
    std::optional<batch_result> next(std::move(context_.results.front()));
    context_.results.pop_front();
    return next;
  }

  /// When the event loop should take another turn, if nothing happens before. A batch that waits
  /// only for a connection or a response sets no deadline but its timeout.
  [[nodiscard]] time_point next_deadline() const {
    if (!context_.results.empty() || !reviewed_at_) return detail::at_once;
    time_point first = queues_.next_deadline(*reviewed_at_);
    const auto consider = [&](time_point deadline) {
      if (deadline > *reviewed_at_) first = (std::min)(first, deadline);
    };
    for (const auto& [broker, state] : brokers_) {
      consider(state.pause.until());
      consider(state.timeout_at());
    }
    consider(context_.producer_id.next_deadline());
    return first;
  }

  /// Fails every batch that has no result, now and from now on.
  void abort(client_error reason) {
    if (!fatal_error_) fatal_error_ = std::move(reason);
    queues_.fail_all(*fatal_error_);
  }

  /// Why this sender can do no more, if so.
  [[nodiscard]] const std::optional<client_error>& fatal_error() const noexcept {
    return fatal_error_;
  }

 private:
  friend producer;
  friend detail::transaction_manager;

  struct broker_state {
    std::deque<detail::produce_exchange> exchanges;
    detail::throttle pause;
    bool client_throttles = false;

    /// The broker reads nothing during a throttle, so the requests behind get that much longer.
    void on_throttle(std::chrono::milliseconds duration, time_point now) noexcept {
      pause.extend(duration, now);
      for (detail::produce_exchange& each : exchanges) each.extend_timeout(duration);
    }

    [[nodiscard]] time_point timeout_at() const noexcept {
      return exchanges.empty() ? never : exchanges.front().timeout_at();
    }
  };

  /// From now on the caller provides the producer id, and says when batches may go.
  detail::sending_context& become_transactional() {
    fatal_error_ = detail::find_fault(context_.settings, /*is_transactional=*/true);
    context_.transaction = detail::transaction_scope();
    return context_;
  }

  [[nodiscard]] bool awaits_responses() const {
    return detail::any_of(brokers_,
                          [](const auto& each) { return !each.second.exchanges.empty(); });
  }

  /// Whether a batch that is added now could go in the next request to its leader. If not, it may
  /// as well stay open and grow.
  [[nodiscard]] bool awaits_batch(const topic_partition& name, time_point now) const {
    const detail::partition_queue* queue = queues_.find(name);
    return queue == nullptr || queue->awaits_batch(now);
  }

  /// Whether a batch is ready to go to this broker now.
  [[nodiscard]] bool has_ready_batch(std::int32_t broker, time_point now) {
    queues_.collect_ready(broker, now, chosen_);
    return !chosen_.empty();
  }

  static detail::attempt_outcome unanswered(std::int32_t broker, const char* how, local_error why) {
    return {.error = client_error(error_code::network_exception, detail::broker_name(broker) + how,
                                  why)};
  }

  void note_fatal(error_code code) {
    const bool is_fatal = code == error_code::cluster_authorization_failed ||
                          code == error_code::producer_fenced ||
                          code == error_code::transactional_id_authorization_failed ||
                          code == error_code::unsupported_version ||
                          (code == error_code::invalid_producer_id_mapping && context_.transaction);
    if (is_fatal && !fatal_error_) fatal_error_ = detail::request_failed(api_key::produce, code);
  }

  [[nodiscard]] bool needs_producer_id() const noexcept {
    return context_.is_idempotent && !context_.producer_id.has_id();
  }

  [[nodiscard]] bool may_produce(std::int32_t broker, time_point now) const {
    if (broker < 0 || needs_producer_id()) return false;
    if (context_.transaction && !context_.transaction->unadded.empty()) return false;
    const auto found = brokers_.find(broker);
    if (found == brokers_.end()) return true;
    return !found->second.pause.holds(now) &&
           found->second.exchanges.size() < context_.settings.max_in_flight_requests_per_connection;
  }

  std::optional<api_version> agree(std::int32_t broker, const negotiated_versions& versions,
                                   api_range wanted) {
    const auto version = detail::choose_version(versions, wanted);
    if (!version) abort(detail::no_common_version(broker, wanted));
    return version;
  }

  std::optional<request> ask_for_producer_id(std::int32_t broker,
                                             const negotiated_versions& versions, time_point now) {
    if (!context_.producer_id.may_ask(now)) return std::nullopt;
    const auto version = agree(broker, versions, apis[1]);
    if (!version) return std::nullopt;
    const time_point overdue_at = detail::later(now, context_.settings.request_timeout_ms);
    return outgoing<init_producer_id_request_view>{broker, *version,
                                                   context_.producer_id.ask(broker, overdue_at)};
  }

  /// One batch of each partition that is ready; the oldest, if a request cannot hold them all.
  void choose_queues(std::int32_t broker, time_point now) {
    queues_.collect_ready(broker, now, chosen_);
    std::size_t total = 0;
    for (const detail::partition_queue* queue : chosen_) total += queue->peek(now)->records.size();
    if (total <= context_.settings.max_request_size) return;

    // By age and then by place in `chosen_`, which is in order of name.
    std::vector<std::pair<time_point, std::size_t>> ages(chosen_.size());
    for (std::size_t index = 0; index < chosen_.size(); ++index) {
      ages[index] = {chosen_[index]->peek(now)->created_at, index};
    }
    detail::sort_all(ages);
    for (; total > context_.settings.max_request_size && ages.size() > 1; ages.pop_back()) {
      total -= std::exchange(chosen_[ages.back().second], nullptr)->peek(now)->records.size();
    }
    std::erase(chosen_, nullptr);
  }

  [[nodiscard]] api_range produce_versions() const {
    api_range range = apis[0];
    if (context_.settings.compression == compression_type::zstd) range.versions.min = 7;
    for (const detail::partition_queue* queue : chosen_) {
      if (queue->topic()->id.is_zero()) range.versions.max = 12;
    }
    // From v12 a leader takes a transaction for one of Kafka 4's, and adds the partition itself.
    if (context_.transaction && context_.transaction->is_version_2) range.versions.min = 12;
    if (context_.transaction && !context_.transaction->is_version_2) range.versions.max = 11;
    return range;
  }

  void review(time_point now) {
    reviewed_at_ = now;
    queues_.review(now);
  }

  metadata_cache* cache_;
  detail::sending_context context_;
  std::optional<client_error> fatal_error_;
  detail::queue_table queues_{context_, *cache_};
  std::map<std::int32_t, broker_state> brokers_;
  std::optional<time_point> reviewed_at_ = detail::at_once;  // Empty if batches have come since.

  std::vector<detail::partition_queue*> chosen_;
  detail::produce_arrays arrays_;
};

}  // namespace KWIRE_NAMESPACE
