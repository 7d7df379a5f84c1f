// A producer whose records wait for metadata and for room, and whose results end operations.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/asio/detail/byte_arena.hpp>
#include <kwire/asio/detail/client_context.hpp>
#include <kwire/asio/detail/ticket_table.hpp>
#include <kwire/asio/stored_record.hpp>
#include <kwire/producer/producer.hpp>
#include <kwire/producer/transactional_producer.hpp>

namespace KWIRE_NAMESPACE::detail {

class producing_half {
 public:
  using outcome = result<void, client_error>;

  /// When the operation of a record ends.
  enum class ends_when : std::uint8_t { accepted, stored };

  explicit producing_half(client_context& context)
      : context_(&context),
        producer_(context.network.metadata(), without_id(context.settings.producer),
                  context.codecs) {
    if (!context.settings.producer.transactional_id) return;
    transactional_.emplace(context.network.metadata(), context.settings.producer, context.codecs);
  }

  [[nodiscard]] producer& part() noexcept { return producer_; }

  /// With a transactional id this takes every record, and `part()` none. Otherwise it is null.
  [[nodiscard]] transactional_producer* transactional_part() noexcept {
    return transactional_ ? &*transactional_ : nullptr;
  }

  [[nodiscard]] const std::optional<client_error>& fatal_error() const noexcept {
    return transactional_ ? transactional_->fatal_error() : producer_.fatal_error();
  }

  [[nodiscard]] bool has_waiting_records() const noexcept { return !waiting_.empty(); }

  /// The records of a transaction that is aborted are no later flush's concern.
  void forget_failure() { failure_ = {}; }

  void set_result_handler(std::function<void(const record_result&)> handler) {
    next_handler_ = std::move(handler);  // The present one may be running.
  }

  bool try_send(producer_record record) {
    if (must_queue(record.topic)) return false;
    prepare(record);
    record.token = tickets_.issue(record.token, false);
    if (submit(record, now_)) return true;
    tickets_.redeem(record.token);
    return false;
  }

  void send(operation_id id, producer_record record, ends_when end) {
    prepare(record);
    const bool is_awaited = end == ends_when::stored;
    const std::uint64_t holder = is_awaited ? static_cast<std::uint64_t>(id) : record.token;
    record.token = tickets_.issue(holder, is_awaited);
    const request given{record, id, end, later(now_, context_->settings.max_block_ms),
                        context_->refusals};
    if (must_queue(record.topic)) return queue(given);
    const outcome sent = submit(record, now_);
    if (sent || !may_pass(sent.error(), given)) return settle(given, sent);
    lacks_room_ = sent.error().local() == local_error::buffer_full;
    queue(given);
  }

  /// Calls `on_done`, in a later turn, when every record given so far has its result. It returns
  /// whether anyone was told, since a failure must not be lost with a flush that was cancelled.
  void flush(std::function<bool(const outcome&)> on_done) {
    tickets_.end_round();
    flushes_.push_back(std::move(on_done));
    end_lingering();
  }

  /// Whether the operation's record is waiting, and so has not reached the producer.
  [[nodiscard]] bool is_waiting(operation_id id) const {
    return std::ranges::any_of(waiting_, [&](const auto& topic) {
      return std::ranges::binary_search(topic.second, id, {}, &waiting_record::id);
    });
  }

  void take_turn(time_point now) {
    if (!is_attached_ && !transactional_ && flushes_.empty()) return;
    if (next_handler_) handler_ = *std::exchange(next_handler_, std::nullopt);
    const auto take = [this](const record_result& each) { on_result(each); };
    if (transactional_) {
      transactional_->take_results(now, take);
    } else {
      producer_.take_results(now, take);
    }
    if (!waiting_.empty()) offer_waiting_records(now);
    // With acks=0 a record has its result before it is written.
    if (context_->settings.producer.acks == 0 && context_->network.has_unwritten_bytes()) return;
    while (tickets_.take_settled_round()) {
      const bool was_told = flushes_.front()(failure_);
      flushes_.pop_front();
      // Flushes that overlap may each cover the record that failed.
      if (was_told && flushes_.empty()) failure_ = {};
    }
  }

  [[nodiscard]] time_point next_deadline() const {
    // Until the first transaction, the network does not know of the part.
    time_point first = transactional_ ? transactional_->next_deadline() : never;
    for (const auto& [topic, line] : waiting_) first = (std::min)(first, line.front().deadline);
    return first;
  }

 private:
  struct request {
    producer_record record;  ///< Its token is its ticket.
    operation_id id;
    ends_when end;
    time_point deadline;
    std::uint64_t refusals_before;
  };

  struct waiting_record : request {
    byte_arena bytes;
  };

  using waiting_lines = std::map<std::string, std::deque<waiting_record>, std::less<>>;

  /// Many small calls at once must not be refused just because the producer's buffer is small.
  static constexpr std::size_t least_waiting_room = std::size_t{32} << 20;

  static producer_settings without_id(producer_settings settings) {
    settings.transactional_id.reset();
    return settings;
  }

  outcome submit(const producer_record& record, time_point now) {
    if (!transactional_) return producer_.send(record, now);
    const auto sent = transactional_->send(record, now);
    if (sent) return {};
    last_refusal_ = sent.error().kind();
    return client_error(sent.error());
  }

  void end_lingering() noexcept { transactional_ ? transactional_->flush() : producer_.flush(); }

  /// A topic that is not known yet holds up no other.
  [[nodiscard]] bool must_queue(std::string_view topic) const {
    return !waiting_.empty() && (lacks_room_ || waiting_.contains(topic));
  }

  void prepare(producer_record& record) {
    // A client that never produces asks for no producer id.
    if (!std::exchange(is_attached_, true) && !transactional_) context_->network.attach(producer_);
    // Reading a clock costs about as much as storing a record, so one stands for both.
    const std::int64_t wall_time =
        std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
    if (std::exchange(wall_time_, wall_time) != wall_time) now_ = std::chrono::steady_clock::now();
    if (record.timestamp == -1) record.timestamp = wall_time;
  }

  [[nodiscard]] bool may_pass(const client_error& obstacle, const request& given) const {
    if (transactional_) return last_refusal_ == transaction_error_kind::retriable;
    if (producer_.fatal_error()) return false;
    if (is_retriable(obstacle.code())) return true;
    const client_error* refusal = context_->refusal();
    return refusal != nullptr && *refusal == obstacle &&
           given.refusals_before == context_->refusals;
  }

  void settle(const request& given, const outcome& sent) {
    if (!sent) {
      tickets_.redeem(given.record.token);
      context_->operations.fail(given.id, sent.error());
      if (transactional_) transactional_->fail_transaction(sent.error());
    } else if (given.end == ends_when::accepted) {
      context_->operations.finish<void>(given.id, {});
    }
  }

  static std::size_t memory_for(const producer_record& record) noexcept {
    return sizeof(waiting_record) + static_cast<std::size_t>(size_bound(record));
  }

  void queue(const request& given) {
    const producer_record& record = given.record;
    const std::size_t room =
        (std::max)(context_->settings.producer.buffer_memory, least_waiting_room);
    if (!waiting_.empty() && waiting_memory_ + memory_for(record) > room) {
      return settle(given, client_error(error_code::throttling_quota_exceeded,
                                        "records that wait for the producer fill " +
                                            std::to_string(room) + " bytes",
                                        local_error::buffer_full));
    }
    waiting_memory_ += memory_for(record);
    auto& [topic, line] = *waiting_.try_emplace(std::string(record.topic)).first;
    line.push_back({given, byte_arena(static_cast<std::size_t>(size_bound(record)))});
    waiting_record& kept = line.back();
    kept.record.topic = topic;
    kept.record.key = kept.bytes.keep(record.key);
    kept.record.value = kept.bytes.keep(record.value);
    kept.record.headers = kept.bytes.keep(record.headers);
  }

  /// Oldest first, until the buffer is full.
  void offer_waiting_records(time_point now) {
    std::map<operation_id, waiting_lines::iterator> heads;
    for (auto each = waiting_.begin(); each != waiting_.end(); ++each) {
      heads.emplace(each->second.front().id, each);
    }
    lacks_room_ = false;
    bool has_progress = false;
    while (!heads.empty() && !lacks_room_) {
      auto head = heads.extract(heads.begin());
      std::deque<waiting_record>& line = head.mapped()->second;
      if (!offer(line.front(), now)) continue;
      has_progress = true;
      waiting_memory_ -= memory_for(line.front().record);
      line.pop_front();
      if (line.empty()) {
        waiting_.erase(head.mapped());
      } else {
        head.key() = line.front().id;
        heads.insert(std::move(head));
      }
    }
    if (has_progress && !flushes_.empty()) end_lingering();
  }

  /// Returns whether its wait is over.
  bool offer(const request& given, time_point now) {
    if (!context_->operations.contains(given.id)) {  // It was cancelled.
      tickets_.redeem(given.record.token);
      return true;
    }
    const outcome sent = submit(given.record, now);
    if (sent || !may_pass(sent.error(), given)) {
      settle(given, sent);
      return true;
    }
    const client_error& obstacle = sent.error();
    if (now < given.deadline) {
      lacks_room_ = obstacle.local() == local_error::buffer_full;
      return false;
    }
    settle(given, client_error(obstacle.code(), "after max_block_ms, " + obstacle.cause(),
                               obstacle.local()));
    return true;
  }

  static client_error failure_of(const record_result& failed) {
    const char* doubt = failed.may_be_written ? "; the record may have been stored" : "";
    return {failed.error->code(), failed.error->cause() + doubt, failed.error->local()};
  }

  void on_result(const record_result& each) {
    const ticket_table::ticket ticket = tickets_.redeem(each.token);
    // Most records need no more, and a call for each of them would show.
    if (ticket.is_operation || each.error != nullptr || handler_) report(each, ticket);
  }

  KWIRE_NOINLINE void report(record_result each, const ticket_table::ticket& ticket) {
    if (!ticket.is_operation) {
      if (each.error != nullptr && failure_) failure_ = failure_of(each);
      each.token = ticket.holder;
      if (handler_ && !context_->is_stopped) handler_(each);
    } else if (each.error != nullptr) {
      context_->operations.fail(operation_id{ticket.holder}, failure_of(each));
    } else {
      context_->operations.finish<stored_record>(
          operation_id{ticket.holder},
          stored_record{each.partition, each.offset, each.log_append_time});
    }
  }

  client_context* context_;
  producer producer_;
  std::optional<transactional_producer> transactional_;
  transaction_error_kind last_refusal_ = transaction_error_kind::retriable;
  ticket_table tickets_;
  std::function<void(const record_result&)> handler_;
  std::optional<std::function<void(const record_result&)>> next_handler_;

  waiting_lines waiting_;  // By topic. None is empty.
  std::size_t waiting_memory_ = 0;
  bool lacks_room_ = false;

  std::deque<std::function<bool(const outcome&)>> flushes_;  // One for each ended round.
  outcome failure_;  // The first since the last flush, of a record that no operation awaits.

  time_point now_ = at_once;
  std::int64_t wall_time_ = -1;
  bool is_attached_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
