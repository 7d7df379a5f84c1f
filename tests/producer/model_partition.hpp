// One partition's log, under the rules that a Kafka broker has for producers.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include <kwire/messages/produce.hpp>
#include <kwire/record/record_reader.hpp>

#include "support/check.hpp"

namespace kwire::test {

/// A record's value starts with its token. One with a key is invalid.
class model_partition {
 public:
  static constexpr std::size_t max_message_bytes = 300;
  static constexpr std::int64_t day_ms = 86'400'000;

  std::vector<std::int64_t> log;
  std::int32_t leader = 0;
  std::int32_t leader_epoch = 0;
  bool has_expired_producer = false;

  /// An old broker refuses a producer that it does not know, unless it starts from 0.
  produce_response_partition append(const std::string& bytes, bool is_old_broker) {
    const batch_view batch = ok(read_batch(bytes));
    if (bytes.size() > max_message_bytes) return {.error_code = error_code::message_too_large};
    std::vector<std::int64_t> tokens;
    record_reader reader(bytes);
    for (const record_view& record : reader) {
      if (record.key) return {.error_code = error_code::invalid_record};
      tokens.push_back(std::stoll(std::string(*record.value)));
    }
    ok(reader.status());

    const auto offset = static_cast<std::int64_t>(log.size());
    if (batch.producer_id() >= 0) {
      const stored next{batch.producer_epoch(), batch.base_sequence(), *batch.record_count(),
                        offset, batch.max_timestamp()};
      std::deque<stored>& recent = producers_[batch.producer_id()];
      for (const stored& old : recent) {
        if (old.epoch == next.epoch && old.sequence == next.sequence && old.count == next.count) {
          return {.base_offset = old.offset};
        }
      }
      const error_code code = judge(recent, next, is_old_broker);
      if (code != error_code::none) return {.error_code = code};
      recent.push_back(next);
      if (recent.size() > 5) recent.pop_front();
    }
    log.insert(log.end(), tokens.begin(), tokens.end());
    return {.base_offset = offset};
  }

  /// A snapshot holds only the last batch of each producer.
  void restart() {
    for (auto& [id, recent] : producers_) {
      while (recent.size() > 1) recent.pop_front();
    }
  }

  /// Kafka forgets a producer whose last batch has a timestamp of a day ago, or none.
  void expire_producers(std::int64_t now_ms) {
    const auto is_expired = [&](const auto& producer) {
      return !producer.second.empty() && now_ms - producer.second.back().timestamp >= day_ms;
    };
    has_expired_producer |= std::erase_if(producers_, is_expired) > 0;
  }

 private:
  struct stored {
    std::int16_t epoch;
    std::int32_t sequence;
    std::int32_t count;
    std::int64_t offset;
    std::int64_t timestamp;
  };

  static error_code judge(const std::deque<stored>& recent, const stored& next,
                          bool is_old_broker) {
    if (recent.empty()) {
      return is_old_broker && next.sequence != 0 ? error_code::unknown_producer_id
                                                 : error_code::none;
    }
    const stored& last = recent.back();
    if (next.epoch < last.epoch) return error_code::invalid_producer_epoch;
    const std::int32_t expected = next.epoch > last.epoch ? 0 : last.sequence + last.count;
    return next.sequence == expected ? error_code::none : error_code::out_of_order_sequence_number;
  }

  std::map<std::int64_t, std::deque<stored>> producers_;
};

}  // namespace kwire::test
