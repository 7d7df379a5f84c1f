// What a partition knows of its producers: their last batches and their open transactions.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <kwire/log/detail/open_transactions.hpp>
#include <kwire/log/index.hpp>
#include <kwire/log/producer_snapshot.hpp>
#include <kwire/log/settings.hpp>
#include <kwire/record/control.hpp>
#include <kwire/record/sequence.hpp>

namespace KWIRE_NAMESPACE {

/// A data batch that is in the log, remembered so that a retry of it can be recognised.
struct producer_batch {
  std::int32_t base_sequence = -1;
  std::int32_t last_sequence = -1;
  std::int64_t base_offset = -1;
  std::int64_t last_offset = -1;
  std::int64_t max_timestamp = -1;

  friend constexpr bool operator==(const producer_batch&, const producer_batch&) = default;
};

/// What `producer_state` knows of one producer.
class producer_entry {
 public:
  /// How many batches are remembered, and so how many a producer may have in flight.
  static constexpr std::size_t max_batches = 5;

  /// The producer epoch of its last batch or marker.
  [[nodiscard]] std::int16_t epoch() const noexcept { return epoch_; }
  /// The coordinator epoch of its last marker, or -1.
  [[nodiscard]] std::int32_t coordinator_epoch() const noexcept { return coordinator_epoch_; }
  /// The timestamp of its last batch or marker. It expires by this.
  [[nodiscard]] std::int64_t last_timestamp() const noexcept { return last_timestamp_; }
  /// Its last batches in this epoch, oldest first. The span lasts until the `producer_state`
  /// changes.
  [[nodiscard]] std::span<const producer_batch> batches() const& noexcept {
    return {batches_.data(), batch_count_};
  }
  void batches() const&& = delete;

 private:
  friend class producer_state;

  void update(std::int16_t new_epoch, std::int64_t timestamp) noexcept {
    if (new_epoch != epoch_) batch_count_ = 0;
    epoch_ = new_epoch;
    last_timestamp_ = timestamp;
  }

  void remember(const producer_batch& batch) noexcept {
    if (batch_count_ == max_batches) {
      for (std::size_t i = 1; i < max_batches; ++i) batches_[i - 1] = batches_[i];
      --batch_count_;
    }
    batches_[batch_count_++] = batch;
  }

  std::array<producer_batch, max_batches> batches_{};
  std::size_t batch_count_ = 0;
  std::int64_t last_timestamp_ = -1;
  std::int32_t coordinator_epoch_ = -1;
  std::int16_t epoch_ = -1;
};

class producer_state;

namespace detail {
inline const open_transactions& open_transactions_of(const producer_state& producers) noexcept;
}

/// Follows the batches of a log. It records what is there and refuses nothing: a leader checks
/// sequences and epochs against it before it appends.
class producer_state {
 public:
  producer_state() = default;

  /// Carries on from what `read_producer_snapshot` gave.
  explicit producer_state(std::span<const producer_snapshot_entry> snapshot) {
    for (const producer_snapshot_entry& saved : snapshot) restore(saved);
  }

  /// The producers, by id. The map lives as long as this state, and follows its changes.
  [[nodiscard]] const std::map<std::int64_t, producer_entry>& entries() const& noexcept {
    return producers_;
  }
  void entries() const&& = delete;

  /// The producer with this id, or null if it is unknown or has expired. It lasts until `expire`.
  [[nodiscard]] const producer_entry* find(std::int64_t producer_id) const& {
    const auto found = producers_.find(producer_id);
    return found == producers_.end() ? nullptr : &found->second;
  }
  void find(std::int64_t producer_id) const&& = delete;

  /// Where the producer's transaction starts, if it has one open.
  [[nodiscard]] std::optional<std::int64_t> transaction_first_offset(
      std::int64_t producer_id) const {
    return open_.first_offset_of(producer_id);
  }

  /// The start of the oldest transaction that is open, or whose marker is not yet replicated.
  [[nodiscard]] std::optional<std::int64_t> first_unstable_offset() const noexcept {
    const std::optional<std::int64_t> open = open_.first_offset();
    if (unreplicated_.empty()) return open;
    const std::int64_t ended = unreplicated_.begin()->first;
    return open && *open < ended ? *open : ended;
  }

  /// Takes the next batch of the log. Returns what to add to the `.txnindex`, after an abort.
  /// Fails, and changes nothing, only for a control batch that cannot be read.
  result<std::optional<transaction_index_entry>> add(const batch_view& batch, codec_ref codecs = {},
                                                     const limits& bounds = {}) {
    if (batch.producer_id() < 0) return std::nullopt;
    if (!batch.is_control()) {
      add_data(batch);
      return std::nullopt;
    }
    const auto marker = read_transaction_marker(batch, codecs, bounds);
    if (!marker) return marker.error();
    if (!marker->has_value()) return std::nullopt;
    return add_marker(**marker);
  }

  /// Says how far the log is replicated. A transaction that has ended stays unstable until `offset`
  /// passes its marker.
  void set_high_watermark(std::int64_t offset) {
    while (!unreplicated_.empty() && unreplicated_.begin()->second < offset) {
      unreplicated_.erase(unreplicated_.begin());
    }
  }

  /// Forgets the producers that have been silent for too long and have no open transaction.
  void expire(std::int64_t now, const log_settings& settings = {}) {
    std::erase_if(producers_, [&](const auto& producer) {
      const std::int64_t silence =
          detail::saturating_difference(now, producer.second.last_timestamp());
      return silence >= settings.producer_id_expiration_ms &&
             !open_.first_offset_of(producer.first);
    });
  }

  /// For `write_producer_snapshot`. As in Kafka, only the last batch of each producer is kept.
  [[nodiscard]] std::vector<producer_snapshot_entry> snapshot() const {
    std::vector<producer_snapshot_entry> saved;
    saved.reserve(producers_.size());
    for (const auto& [id, producer] : producers_) {
      const producer_batch last =
          producer.batches().empty() ? producer_batch{} : producer.batches().back();
      saved.push_back({
          .producer_id = id,
          .producer_epoch = producer.epoch(),
          .last_sequence = last.last_sequence,
          .last_offset = last.last_offset,
          .offset_delta = static_cast<std::int32_t>(
              detail::wrapping_difference(last.last_offset, last.base_offset)),
          .timestamp = producer.last_timestamp(),
          .coordinator_epoch = producer.coordinator_epoch(),
          .transaction_first_offset = open_.first_offset_of(id).value_or(-1),
      });
    }
    return saved;
  }

 private:
  friend const detail::open_transactions& detail::open_transactions_of(
      const producer_state& producers) noexcept;

  void restore(const producer_snapshot_entry& saved) {
    producer_entry& producer = producers_[saved.producer_id];
    producer.update(saved.producer_epoch, saved.timestamp);
    producer.coordinator_epoch_ = saved.coordinator_epoch;
    if (saved.last_offset >= 0) {
      producer.remember({advance_sequence(saved.last_sequence, -std::int64_t{saved.offset_delta}),
                         saved.last_sequence,
                         detail::wrapping_difference(saved.last_offset, saved.offset_delta),
                         saved.last_offset, saved.timestamp});
    }
    if (saved.transaction_first_offset >= 0) {
      open_.begin(saved.producer_id, saved.transaction_first_offset);
    }
  }

  void add_data(const batch_header_view& batch) {
    producer_entry& producer = producers_[batch.producer_id()];
    producer.update(batch.producer_epoch(), batch.max_timestamp());
    producer.remember({batch.base_sequence(), batch.last_sequence(), batch.base_offset(),
                       batch.last_offset(), batch.max_timestamp()});
    if (batch.is_transactional()) open_.begin(batch.producer_id(), batch.base_offset());
  }

  std::optional<transaction_index_entry> add_marker(const transaction_marker& marker) {
    producer_entry& producer = producers_[marker.producer_id];
    producer.update(marker.producer_epoch, marker.timestamp);
    producer.coordinator_epoch_ = marker.coordinator_epoch;
    const std::optional<transaction_index_entry> ended = open_.end(marker);
    if (ended) {
      // One that began later and ended sooner can never be the oldest that is unstable.
      unreplicated_.erase(unreplicated_.lower_bound(ended->first_offset), unreplicated_.end());
      unreplicated_[ended->first_offset] = ended->last_offset;
    }
    return marker.is_commit ? std::nullopt : ended;
  }

  std::map<std::int64_t, producer_entry> producers_;
  detail::open_transactions open_;
  // From the first offset to the marker's. Both rise from entry to entry.
  std::map<std::int64_t, std::int64_t> unreplicated_;
};

inline const detail::open_transactions& detail::open_transactions_of(
    const producer_state& producers) noexcept {
  return producers.open_;
}

}  // namespace KWIRE_NAMESPACE
