// Gathers records into batches, within a budget of memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/producer/pending_batch.hpp>
#include <kwire/producer/settings.hpp>

namespace KWIRE_NAMESPACE {

class producer;

namespace detail {

/// The most bytes that a record can add to a batch.
inline std::uint64_t size_bound(const producer_record& record) noexcept {
  constexpr std::uint64_t longest_numbers = 5 + 1 + 10 + 5 + 5;
  return longest_numbers + sized_size(record.key) + sized_size(record.value) +
         header_wire::size(record.headers);
}

}  // namespace detail

/// Gathers records into batches, as the first half of a `producer`. Records must name their
/// partition, which has at most one open batch. That grows until it is full, or until it is taken.
/// A batch reserves `batch_size` of `buffer_memory`; once half of that is taken, one that opens
/// beside others reserves less, and more as it grows.
class record_accumulator {
 public:
  /// Copies the sizes and the linger of `settings`. It reserves memory only as records come.
  explicit record_accumulator(const producer_settings& settings = {})
      : memory_(settings.buffer_memory),
        largest_batch_((std::min)(settings.max_request_size, settings.buffer_memory)),
        batch_size_((std::min)(settings.batch_size, largest_batch_)),
        linger_(settings.linger_ms),
        options_{.is_transactional = settings.transactional_id.has_value()} {}

  record_accumulator(record_accumulator&&) = default;
  record_accumulator& operator=(record_accumulator&&) = default;

  /// Copies a record, and says by how many bytes its batch grew. If the buffer is full, the code is
  /// THROTTLING_QUOTA_EXCEEDED and every batch falls due; try again after a `recycle`.
  result<std::size_t, client_error> append(const producer_record& record, time_point now) {
    return append_for(-1, record, now);
  }

  /// The batch that filled first, or else the oldest if it has lingered long enough. Its memory
  /// counts until it is given to `recycle`.
  [[nodiscard]] std::optional<pending_batch> next_batch(time_point now) {
    if (closed_.empty() && oldest() != nullptr && now >= oldest()->due_at) close_oldest();
    return next_closed();
  }

  /// When `next_batch` will have one.
  [[nodiscard]] time_point next_deadline() const noexcept {
    if (!closed_.empty()) return detail::at_once;
    return oldest() == nullptr ? never : oldest()->due_at;
  }

  /// Makes every open batch due.
  void flush() noexcept {
    for (open_batch& each : lingering_) each.due_at = detail::at_once;
    end_lingering(detail::at_once);
  }

  /// Takes back a batch that has its result, and frees its share of `buffer_memory`.
  void recycle(pending_batch batch) {
    detail::precondition(batch.reserved <= used_, "a batch was recycled that came from elsewhere");
    used_ -= batch.reserved;
    if (batch.reserved != batch_size_ || batch_size_ == 0) return;
    spare& kept =
        spares_.emplace_back(spare{std::move(batch.records).release(), std::move(batch.tokens)});
    kept.bytes.clear();
    kept.tokens.clear();
  }

  /// How much of `buffer_memory` is taken.
  [[nodiscard]] std::size_t used_memory() const noexcept { return used_; }

 private:
  // It lets a batch that is due go on growing while its broker is busy.
  friend producer;

  struct open_batch {
    pending_batch batch;
    time_point due_at;                              ///< When it has lingered long enough.
    std::pair<std::int32_t, std::uint64_t> filing;  ///< Its leader, and its place in order of age.
    bool is_lingering = true;
  };

  using place = std::list<open_batch>::iterator;
  using name = std::pair<std::int32_t, std::string_view>;  // Numbers are the quicker to compare.

  struct spare {
    byte_buffer bytes;
    std::vector<std::uint64_t> tokens;
  };

  /// A batch that starts small reserves from this much to twice as much, if its record fits.
  static constexpr std::size_t least_share = 1024;

  /// Like `append`, and files a batch that it opens under `leader`.
  result<std::size_t, client_error> append_for(std::int32_t leader, const producer_record& record,
                                               time_point now) {
    detail::precondition(record.partition >= 0, "the accumulator needs a record's partition");
    if (const std::size_t grown = append_if_open(record, record.partition)) return grown;

    const std::uint64_t bound = batch_header_size + detail::size_bound(record);
    if (bound > largest_batch_ || bound > detail::entry_layout::max_size) return too_large(bound);
    const std::size_t reserved = first_share(static_cast<std::size_t>(bound));
    if (reserved > memory_ - used_) {
      flush();
      return client_error(error_code::throttling_quota_exceeded,
                          "records that have no result yet fill buffer_memory",
                          local_error::buffer_full);
    }

    const auto opened = open(record, leader, reserved, now);
    opened->batch.records.append(to_record_view(record));
    opened->batch.tokens.push_back(record.token);
    const std::size_t size = opened->batch.records.size();
    if (reserved > batch_size_) close(opened);
    return size;
  }

  /// If each of many partitions took a whole `batch_size`, batches of a record or two would fill
  /// the buffer, and then keep all that follow as small.
  [[nodiscard]] std::size_t first_share(std::size_t needed) const noexcept {
    std::size_t share = (std::max)(needed, batch_size_);
    if (used_ <= memory_ / 2 || open_by_name_.empty()) return share;
    while (share / 2 >= (std::max)(needed, least_share)) share -= share / 2;
    return share;
  }

  /// Like `append` to `partition`, but returns 0 rather than open a batch.
  std::size_t append_if_open(const producer_record& record, std::int32_t partition) {
    pending_batch* const batch = find_open({partition, record.topic});
    if (batch == nullptr) return 0;
    const std::size_t before = batch->records.size();
    while (!batch->records.try_append(to_record_view(record), batch->reserved)) {
      if (!grow_or_close(*batch, record)) return 0;
    }
    batch->tokens.push_back(record.token);
    return batch->records.size() - before;
  }

  /// Doubles the share of a batch that has no room for `record`, as its buffer will double.
  KWIRE_NOINLINE bool grow_or_close(pending_batch& batch, const producer_record& record) {
    const std::size_t more = (std::min)(batch.reserved, batch_size_ - batch.reserved);
    const bool could_fit = batch.records.size() + detail::size_bound(record) <= batch_size_;
    if (more == 0 || more > memory_ - used_ || !could_fit) {
      close(open_by_name_.find(name_of(batch))->second);
      return false;
    }
    batch.reserved += more;
    take_memory(more);
    return true;
  }

  void take_memory(std::size_t size) {
    used_ += size;
    // Spare buffers count too, so memory that is not one of them pushes some out.
    while (spares_.size() * batch_size_ > memory_ - used_) spares_.pop_back();
  }

  /// Null if the partition has no open batch.
  pending_batch* find_open(const name& wanted) {
    if (open_by_name_.empty()) return nullptr;
    pending_batch*& recent = recent_for(wanted.first);
    if (recent != nullptr && name_of(*recent) == wanted) return recent;
    const auto found = open_by_name_.find(wanted);
    if (found == open_by_name_.end()) return nullptr;
    return recent = &found->second->batch;
  }

  pending_batch*& recent_for(std::int32_t partition) noexcept {
    return recent_[static_cast<std::size_t>(partition) & (recent_.size() - 1)];
  }

  /// Null if no batch is open.
  [[nodiscard]] const open_batch* oldest() const noexcept {
    if (!due_.empty()) return &due_.front();
    return lingering_.empty() ? nullptr : &lingering_.front();
  }

  void close_oldest() { close(due_.empty() ? lingering_.begin() : due_.begin()); }

  /// Sets apart the batches that are due, so that `lingers_until` need not pass over them.
  void end_lingering(time_point now) noexcept {
    while (!lingering_.empty() && now >= lingering_.front().due_at) {
      lingering_.front().is_lingering = false;
      due_.splice(due_.end(), lingering_, lingering_.begin());
    }
  }

  [[nodiscard]] bool has_lingering_batch() const noexcept { return !lingering_.empty(); }

  [[nodiscard]] time_point lingers_until() const noexcept {
    return lingering_.empty() ? never : lingering_.front().due_at;
  }

  /// Whether the predicate is true of any open batch that is filed under `leader`, and is due by
  /// `due_by`.
  template <class Predicate>
  [[nodiscard]] bool any_for(std::int32_t leader, time_point due_by, const Predicate& holds) const {
    for (auto next = open_by_leader_.lower_bound({leader, 0}); next != open_by_leader_.end();
         ++next) {
      if (next->first.first != leader || next->second->due_at > due_by) break;
      if (holds(next->second->batch)) return true;
    }
    return false;
  }

  /// Whether the predicate is true of any open batch at all.
  template <class Predicate>
  [[nodiscard]] bool any_open(const Predicate& holds) const {
    return detail::any_of(open_by_leader_,
                          [&](const auto& each) { return holds(each.second->batch); });
  }

  /// Closes those of the batches filed under `leader` for which the predicate is true.
  template <class Predicate>
  void close_for(std::int32_t leader, const Predicate& should_close) {
    auto next = open_by_leader_.lower_bound({leader, 0});
    while (next != open_by_leader_.end() && next->first.first == leader) {
      const auto each = (next++)->second;
      if (should_close(std::as_const(each->batch))) close(each);
    }
  }

  /// Files every open batch under the leader that `find_leader` gives, or closes it if that gives
  /// nothing.
  template <class FindLeader>
  void refile(const FindLeader& find_leader) {
    for (std::list<open_batch>* batches : {&due_, &lingering_}) {
      for (auto next = batches->begin(); next != batches->end();) {
        const auto each = next++;
        const std::optional<std::int32_t> leader = find_leader(std::as_const(each->batch));
        if (!leader) {
          close(each);
        } else if (*leader != each->filing.first) {
          open_by_leader_.erase(each->filing);
          each->filing.first = *leader;
          open_by_leader_.emplace(each->filing, each);
        }
      }
    }
  }

  std::optional<pending_batch> next_closed() {
    if (closed_.empty()) return std::nullopt;
    std::optional<pending_batch> batch(std::move(closed_.front().batch));
    closed_.pop_front();
    return batch;
  }

  static record_view to_record_view(const producer_record& record) noexcept {
    return {.timestamp = record.timestamp,
            .key = record.key,
            .value = record.value,
            .headers = record.headers};
  }

  static name name_of(const pending_batch& batch) noexcept {
    return {batch.destination.partition, batch.destination.topic};
  }

  [[nodiscard]] client_error too_large(std::uint64_t size) const {
    const char* limit = size > memory_ ? "buffer_memory" : "max_request_size";
    return {error_code::message_too_large,
            "a record needs up to " + std::to_string(size) + " bytes, which is over " + limit,
            local_error::too_large};
  }

  place open(const producer_record& record, std::int32_t leader, std::size_t reserved,
             time_point now) {
    spare room;
    if (reserved == batch_size_ && !spares_.empty()) {
      room = std::move(spares_.back());
      spares_.pop_back();
    }
    take_memory(reserved);
    room.bytes.reserve(reserved);
    if (recent_.size() <= open_by_name_.size()) {
      recent_.assign((std::max)(2 * recent_.size(), std::size_t{16}), nullptr);
    }

    lingering_.push_back({.batch = {.destination = {std::string(record.topic), record.partition},
                                    .records = batch_builder(std::move(room.bytes), options_),
                                    .tokens = std::move(room.tokens),
                                    .created_at = now,
                                    .reserved = reserved},
                          .due_at = detail::later(now, linger_),
                          .filing = {leader, ++batches_opened_}});
    const auto opened = std::prev(lingering_.end());
    open_by_leader_.emplace(opened->filing, opened);
    return open_by_name_[name_of(opened->batch)] = opened;
  }

  void close(place batch) {
    recent_for(batch->batch.destination.partition) = nullptr;
    open_by_name_.erase(name_of(batch->batch));
    open_by_leader_.erase(batch->filing);
    closed_.splice(closed_.end(), batch->is_lingering ? lingering_ : due_, batch);
  }

  std::size_t memory_;
  std::size_t largest_batch_;
  std::size_t batch_size_;
  std::chrono::milliseconds linger_;
  batch_options options_;
  std::size_t used_ = 0;
  std::uint64_t batches_opened_ = 0;
  std::list<open_batch> due_;  // The open batches are these and then the next, oldest first.
  std::list<open_batch> lingering_;
  std::list<open_batch> closed_;
  std::map<name, place> open_by_name_;
  // Some of those, by the low bits of the partition, which spares most records a search.
  std::vector<pending_batch*> recent_;
  std::map<std::pair<std::int32_t, std::uint64_t>, place> open_by_leader_;
  std::vector<spare> spares_;
};

}  // namespace KWIRE_NAMESPACE
