// A producer without the sockets: partitioners, an accumulator and a sender, joined.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/cluster/detail/request_sender.hpp>
#include <kwire/cluster/topic_name.hpp>
#include <kwire/producer/batch_sender.hpp>
#include <kwire/producer/record_accumulator.hpp>

namespace KWIRE_NAMESPACE {

/// Gathers records into batches and stores them, with retries and no I/O. Attach it to a
/// `network_client`, and call `take_results` on each turn of the event loop. By hand, also ask
/// `next_request` for each ready connection until there is none, and sleep until `next_deadline`.
/// Drive the cache likewise.
class producer : public detail::request_sender {
 public:
  /// The APIs that it speaks, and their versions.
  static constexpr const auto& apis = batch_sender::apis;

  /// A variant of `outgoing` InitProducerId and Produce requests. It borrows until the next call of
  /// the producer, and may gain alternatives.
  using request = batch_sender::request;

  /// Borrows `cache` and `codecs`. Settings that cannot work show in `fatal_error`.
  explicit producer(metadata_cache& cache, const producer_settings& settings = {},
                    codec_ref codecs = {})
      : cache_(&cache),
        settings_(settings),
        seeds_(settings.seed),
        accumulator_(settings),
        sender_(cache, settings, codecs) {}

  producer(const producer&) = delete;
  producer& operator=(const producer&) = delete;
  ~producer() = default;

  /// Copies the record, which then ends in exactly one result; or refuses it, and there is none.
  /// If the code `is_retriable`, the buffer is full or the partition is not known yet: run the
  /// event loop and try again, for as long as you care to (Kafka's `max.block.ms`).
  result<void, client_error> send(const producer_record& record, time_point now) {
    topic_state* topic = last_topic_;
    if (topic == nullptr || topic->lease->name != record.topic) [[unlikely]] {
      if (const result<> valid = check_topic_name(record.topic); !valid) {
        return client_error(error_code::invalid_topic_exception, valid.error().message(),
                            local_error::bad_argument);
      }
      topic = last_topic_ = &follow(record.topic);
    }
    topic->last_used = now;
    if (fatal_error() || record.timestamp < -1 || topic->size() == 0) [[unlikely]] {
      return refusal_of(record, *topic);
    }

    std::int32_t partition = record.partition;
    if (partition == any_partition) partition = settings_.partitioner(record.key, topic->size());
    const bool is_sticky = partition == any_partition;
    if (is_sticky) partition = topic->sticky.current();

    const std::size_t grown =
        topic->has(partition) ? accumulator_.append_if_open(record, partition) : 0;
    if (grown == 0) return send_in_new_batch(record, *topic, partition, is_sticky, now);
    if (is_sticky) topic->sticky.on_append(grown);
    ++pending_;
    return {};
  }

  /// Ends the linger of every record that has been accepted. They are done when `pending()` is 0.
  void flush() noexcept {
    accumulator_.flush();
    has_news_ = true;
  }

  /// How many accepted records have not had their result taken.
  [[nodiscard]] std::size_t pending() const noexcept { return pending_; }

  /// Calls `on_result` with each `record_result` that is new, in order for each partition, and
  /// frees those records' memory. It may call `send`, and must not throw.
  template <class OnResult>
  void take_results(time_point now, OnResult&& on_result) {
    advance(now);
    while (std::optional<batch_result> next = sender_.next_result(now)) {
      pending_ -= next->batch.tokens.size();
      next->for_each_record(on_result);
      accumulator_.recycle(std::move(next->batch));
    }
  }

  /// Lets time pass: records whose time is up get their results. `take_results` does that too.
  void on_timeout(time_point now) {
    advance(now);
    sender_.on_timeout(now);
  }

  /// Whether there should be a connection to this broker.
  [[nodiscard]] bool wants(std::int32_t broker) const {
    if (broker < 0) return false;
    if (sender_.wants(broker)) return true;
    if (filed_at_ == cache_->revision()) return accumulator_.any_for(broker, never, is_any);
    return accumulator_.any_open(
        [&](const pending_batch& each) { return leader_of(each) == broker; });
  }

  /// Whether this broker has passed `request_timeout_ms`. If so, close the connection.
  [[nodiscard]] bool is_overdue(std::int32_t broker, time_point now) const {
    return sender_.is_overdue(broker, now);
  }

  /// What to send to this broker now. With acks=0 a record succeeds here, so ask only when the
  /// connection can take more bytes.
  [[nodiscard]] std::optional<request> next_request(std::int32_t broker,
                                                    const negotiated_versions& versions,
                                                    time_point now) {
    if (sender_.may_produce(broker, now)) {
      follow_metadata();
      const auto could_go = [&](const pending_batch& batch) {
        return sender_.awaits_batch(batch.destination, now);
      };
      // Once a request has to go anyway, batches that still linger ride along.
      if (accumulator_.any_for(broker, now, could_go) || sender_.has_ready_batch(broker, now)) {
        accumulator_.close_for(broker, could_go);
        drain_accumulator();
      }
    }
    return sender_.next_request(broker, versions, now);
  }

  /// Takes a broker's responses in the order of its requests, in any form.
  template <class Response>
    requires requires(batch_sender& sender, const Response& response) {
      sender.on_response(0, response, time_point{});
    }
  void on_response(std::int32_t broker, const Response& response, time_point now) {
    sender_.on_response(broker, response, now);
  }

  /// Says that whatever was in flight to this broker will have no response.
  void on_disconnect(std::int32_t broker, time_point now) { sender_.on_disconnect(broker, now); }

  /// Says that the connection is lost, and why. A refusal, such as for a wrong password, fails the
  /// records that wait for this broker; a bootstrap server's fails those that have no leader.
  void on_disconnect(std::int32_t broker, time_point now, const client_error& reason) {
    follow_metadata();
    accumulator_.close_for((std::max)(broker, -1), is_any);
    drain_accumulator();
    sender_.on_disconnect(broker, now, reason);
  }

  /// When the event loop should take another turn, if nothing happens before. A record that waits
  /// only for a connection or a response sets no deadline but its timeout.
  [[nodiscard]] time_point next_deadline() const {
    const open_batch* oldest = accumulator_.oldest();
    if (has_news_ || (fatal_error() && oldest != nullptr)) return detail::at_once;
    return (std::min)({sender_.next_deadline(), accumulator_.lingers_until(),
                       oldest == nullptr ? never : expiry_of(oldest->batch)});
  }

  /// Fails every record that has no result, and refuses all that follow. Then take the results.
  void abort(client_error reason) { sender_.abort(std::move(reason)); }

  /// Why this producer can do no more, if so.
  [[nodiscard]] const std::optional<client_error>& fatal_error() const noexcept {
    return sender_.fatal_error();
  }

 private:
  friend detail::transaction_manager;

  using open_batch = record_accumulator::open_batch;

  struct topic_state {
    topic_state(metadata_cache& cache, std::string_view name, const sticky_partitioner& first)
        : lease(cache, name), sticky(first) {}

    [[nodiscard]] std::int32_t size() const noexcept {
      return static_cast<std::int32_t>(lease->partitions.size());
    }
    [[nodiscard]] bool has(std::int32_t partition) const noexcept {
      return partition >= 0 && partition < size();
    }

    detail::topic_lease lease;
    sticky_partitioner sticky;
    time_point last_used = {};
  };

  /// A sticky partition is chosen among this many, so that the choice costs the same in any topic.
  static constexpr std::size_t sticky_candidates = 16;

  static bool is_any(const pending_batch& /*batch*/) noexcept { return true; }

  void advance(time_point now) {
    forget_idle_topics(now);
    follow_metadata();
    // A batch that cannot be sent goes to the sender, to fail there.
    while (const open_batch* oldest = accumulator_.oldest()) {
      if (!fatal_error() && now < expiry_of(oldest->batch)) break;
      accumulator_.close_oldest();
    }
    drain_accumulator();
    accumulator_.end_lingering(now);
    has_news_ = false;
  }

  /// Fails every record that has no result, but takes those that follow.
  void discard(const client_error& reason) {
    while (accumulator_.oldest() != nullptr) accumulator_.close_oldest();
    drain_accumulator();
    sender_.queues_.fail_all(reason);
  }

  /// A batch whose partition is no longer known goes to the sender, which looks for it.
  void follow_metadata() {
    if (std::exchange(filed_at_, cache_->revision()) == filed_at_) return;
    accumulator_.refile([this](const pending_batch& batch) { return leader_of(batch); });
    drain_accumulator();
  }

  topic_state& follow(std::string_view name) {
    if (const auto found = topics_.find(name); found != topics_.end()) return found->second;
    const std::size_t batch_size = (std::min)(settings_.batch_size, settings_.max_request_size);
    const sticky_partitioner sticky(batch_size, seeds_.next());
    return topics_.try_emplace(std::string(name), *cache_, name, sticky).first->second;
  }

  KWIRE_COLD client_error refusal_of(const producer_record& record, const topic_state& topic) {
    if (fatal_error()) return *fatal_error();
    if (record.timestamp < -1) {
      return {error_code::invalid_timestamp, "a timestamp is below -1", local_error::bad_argument};
    }
    if (topic.lease->error_code == error_code::none) return topic.lease.delay();
    cache_->request_refresh();  // Even a refusal may have been lifted since.
    return topic.lease.failure();
  }

  static client_error no_such_partition(const std::string& topic, std::int32_t partition) {
    std::string cause = "topic " + topic + " has no partition " + std::to_string(partition);
    if (partition < 0) {
      return {error_code::invalid_request, std::move(cause), local_error::bad_argument};
    }
    return {error_code::unknown_topic_or_partition, std::move(cause), local_error::no_metadata};
  }

  KWIRE_NOINLINE result<void, client_error> send_in_new_batch(producer_record record,
                                                              topic_state& topic,
                                                              std::int32_t partition,
                                                              bool is_sticky, time_point now) {
    if (is_sticky)
      partition = sticky_partition(topic, static_cast<std::size_t>(detail::size_bound(record)));
    if (!topic.has(partition)) {
      cache_->request_refresh();  // The topic may have grown.
      return no_such_partition(topic.lease->name, partition);
    }
    record.partition = partition;
    const bool had_lingering = accumulator_.has_lingering_batch();
    const auto grown =
        accumulator_.append_for(topic.lease.partition(partition).leader, record, now);
    drain_accumulator();
    // A caller who retries on a full buffer must not keep the event loop awake.
    if (grown || had_lingering) has_news_ = true;
    if (!grown) return grown.error();
    if (auto& scope = sender_.context_.transaction) scope->include({topic.lease->name, partition});
    if (is_sticky) topic.sticky.on_append(*grown);
    ++pending_;
    return {};
  }

  std::int32_t sticky_partition(topic_state& topic, std::size_t record_size) {
    topic.sticky.on_batch_end(record_size);
    if (topic.has(topic.sticky.current())) return topic.sticky.current();
    drain_accumulator();
    topic_partition name{topic.lease->name};
    const auto backlog = [&](std::size_t index) -> std::size_t {
      name.partition = static_cast<std::int32_t>(index);
      return settings_.partitioner_adaptive_partitioning_enable ? sender_.backlog(name) : 0;
    };
    return topic.sticky.choose_among(topic.lease->partitions, sticky_candidates, backlog);
  }

  void drain_accumulator() {
    while (std::optional<pending_batch> batch = accumulator_.next_closed()) {
      sender_.add(std::move(*batch));
    }
  }

  /// Nothing for a partition that is not known, and -1 for one that has no leader.
  [[nodiscard]] std::optional<std::int32_t> leader_of(const pending_batch& batch) const {
    const auto& [topic, index] = batch.destination;
    const partition_info* partition = cache_->find_partition(topic, index);
    if (partition == nullptr) return std::nullopt;
    return partition->leader;
  }

  [[nodiscard]] time_point expiry_of(const pending_batch& batch) const noexcept {
    return detail::later(batch.created_at, settings_.delivery_timeout_ms);
  }

  void forget_idle_topics(time_point now) {
    if (now < forget_at_) return;
    forget_at_ = detail::later(now, settings_.metadata_max_idle_ms);
    for (auto next = topics_.begin(); next != topics_.end();) {
      const time_point idle_at =
          detail::later(next->second.last_used, settings_.metadata_max_idle_ms);
      if (now > idle_at) {
        next = topics_.erase(next);
        last_topic_ = nullptr;
        filed_at_.reset();
      } else {
        forget_at_ = (std::min)(forget_at_, idle_at);
        ++next;
      }
    }
    // Many topics that fall idle one after another must not cost a pass each.
    forget_at_ = (std::max)(forget_at_, detail::later(now, settings_.metadata_max_idle_ms / 8));
  }

  metadata_cache* cache_;
  producer_settings settings_;
  detail::seeded_random seeds_;
  record_accumulator accumulator_;
  batch_sender sender_;

  std::map<std::string, topic_state, std::less<>> topics_;
  topic_state* last_topic_ = nullptr;
  std::size_t pending_ = 0;
  std::optional<std::uint64_t> filed_at_;  // The cache's revision that open batches are filed by.
  time_point forget_at_ = detail::at_once;
  bool has_news_ = false;  // Since the last turn.
};

}  // namespace KWIRE_NAMESPACE
