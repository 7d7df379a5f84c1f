// Whether the answers to Fetch get a consumer anywhere, and how fast to ask if they do not.
#pragma once

#include <algorithm>
#include <cstdint>

#include <kwire/cluster/time.hpp>
#include <kwire/consumer/settings.hpp>
#include <kwire/record/batch_reader.hpp>

namespace KWIRE_NAMESPACE::detail {

enum class fetched_bytes : std::uint8_t {
  none,
  readable,  ///< A batch that reaches the position, or bad bytes for the reader to explain.
  cut_off,   ///< The first batch that could reach the position is not whole.
  outdated,  ///< Only batches that end below the position.
};

/// Mostly reads one header. It cannot be left to the handler, which may take no record.
inline fetched_bytes judge_fetched(bytes_view bytes, std::int64_t position) noexcept {
  if (bytes.empty()) return fetched_bytes::none;
  batch_reader batches(bytes);
  while (const auto batch = batches.next()) {
    if (batch->next_offset() > position) return fetched_bytes::readable;
  }
  if (!batches.status()) return fetched_bytes::readable;
  return batches.partial_tail().empty() ? fetched_bytes::outdated : fetched_bytes::cut_off;
}

/// A broker that has nothing should hold a Fetch for `fetch_max_wait_ms`. If it keeps answering at
/// once, the waiting is done here.
class fetch_pacer {
 public:
  void on_request(const consumer_settings& settings, time_point now) {
    has_records_ = false;
    is_excused_ = settings.fetch_min_bytes <= 0;
    held_until_ = later(now, (std::min)(settings.fetch_max_wait_ms, settings.retry_backoff_max_ms));
  }

  void on_records() { has_records_ = true; }

  /// For an error, which has a backoff of its own, or an answer that the application has voided.
  void excuse() { is_excused_ = true; }

  void on_answered(time_point now) {
    if (has_records_ || now >= held_until_) {
      hasty_answers_ = 0;
    } else if (!is_excused_ && ++hasty_answers_ > tolerated) {
      allowed_at_ = held_until_;
    }
  }

  /// Whether the last answer brought new records for any partition.
  [[nodiscard]] bool has_records() const { return has_records_; }
  [[nodiscard]] time_point allowed_at() const { return allowed_at_; }

 private:
  static constexpr std::int64_t tolerated = 3;

  time_point held_until_ = at_once;
  time_point allowed_at_ = at_once;
  std::int64_t hasty_answers_ = 0;
  bool has_records_ = false;
  bool is_excused_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
