// The fields in front of a batch's records, in any magic.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <kwire/core/bytes.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/codec.hpp>
#include <kwire/record/detail/layout.hpp>
#include <kwire/record/sequence.hpp>

namespace KWIRE_NAMESPACE {

/// The size of a magic 2 header, and enough bytes for the header of any magic.
inline constexpr std::size_t batch_header_size = detail::batch_layout::records;

class batch_view;

/// The fields in front of a batch's records. It borrows its bytes. A magic 0 or 1 message,
/// compressed or not, counts as a batch. A number that its magic lacks reads as -1. Nothing here
/// has been checked against the CRC.
class batch_header_view {
  // These come first because Clang cannot evaluate a member template above its definition.
  template <class Integer>
  [[nodiscard]] constexpr Integer field(std::size_t position) const noexcept {
    return detail::load<Integer>(first_ + position);
  }
  template <class Integer>
  [[nodiscard]] constexpr Integer modern_field(std::size_t position,
                                               Integer absent = -1) const noexcept {
    return magic() == 2 ? field<Integer>(position) : absent;
  }

 public:
  /// The record format: 2 since Kafka 0.11, and 0 or 1 before.
  [[nodiscard]] constexpr std::int8_t magic() const noexcept { return detail::magic_of(first_); }

  /// The size of the whole batch, with its offset and length fields.
  [[nodiscard]] constexpr std::size_t size() const noexcept {
    return detail::entry_layout::prefix_size + field<std::uint32_t>(detail::entry_layout::length);
  }

  /// The offset that the batch starts at. A compressed magic 0 or 1 batch stores only its last
  /// offset, and gives that here too.
  [[nodiscard]] constexpr std::int64_t base_offset() const noexcept {
    return field<std::int64_t>(detail::entry_layout::offset);
  }
  /// The offset that the batch ends at. Compaction keeps it, so it may lie past the last record
  /// that is left.
  [[nodiscard]] constexpr std::int64_t last_offset() const noexcept {
    return detail::wrapping_sum(base_offset(), last_offset_delta());
  }
  /// Where to fetch after this batch.
  [[nodiscard]] constexpr std::int64_t next_offset() const noexcept {
    return detail::wrapping_sum(last_offset(), 1);
  }
  /// How far the last offset lies past the base offset. 0 in magic 0 and 1.
  [[nodiscard]] constexpr std::int32_t last_offset_delta() const noexcept {
    return modern_field<std::int32_t>(detail::batch_layout::last_offset_delta, 0);
  }

  /// How many records the header claims. Nothing for a compressed magic 0 or 1 batch, which does
  /// not say.
  [[nodiscard]] constexpr std::optional<std::int32_t> record_count() const noexcept {
    if (magic() < 2 && is_compressed()) return std::nullopt;
    return modern_field<std::int32_t>(detail::batch_layout::record_count, 1);
  }

  /// The epoch of the leader that stored the batch, or -1.
  [[nodiscard]] constexpr std::int32_t partition_leader_epoch() const noexcept {
    return modern_field<std::int32_t>(detail::batch_layout::leader_epoch);
  }

  /// The checksum as it is stored: CRC-32C in magic 2, and CRC-32 before.
  [[nodiscard]] constexpr std::uint32_t crc() const noexcept {
    return field<std::uint32_t>(detail::crc_position(magic()));
  }

  /// The attribute bits as they are stored, unknown ones included.
  [[nodiscard]] constexpr std::uint16_t attributes() const noexcept {
    if (magic() < 2) return field<std::uint8_t>(detail::legacy_layout::attributes);
    return field<std::uint16_t>(detail::batch_layout::attributes);
  }
  /// The codec that the header names, which may be a number that Kafka has no codec for.
  [[nodiscard]] constexpr compression_type compression() const noexcept {
    return static_cast<compression_type>(attributes() & detail::batch_attribute::compression);
  }
  /// Whether reading the records needs a codec.
  [[nodiscard]] constexpr bool is_compressed() const noexcept {
    return compression() != compression_type::none;
  }
  /// Whether the batch is part of a transaction.
  [[nodiscard]] constexpr bool is_transactional() const noexcept {
    return has(2, detail::batch_attribute::transactional);
  }
  /// Whether it holds a transaction marker or another control record, and no user's data.
  [[nodiscard]] constexpr bool is_control() const noexcept {
    return has(2, detail::batch_attribute::control);
  }

  /// What the records' time deltas count from.
  [[nodiscard]] constexpr std::int64_t base_timestamp() const noexcept {
    return modern_field<std::int64_t>(detail::batch_layout::base_timestamp);
  }
  /// The greatest timestamp of its records in milliseconds since 1970, or -1.
  [[nodiscard]] constexpr std::int64_t max_timestamp() const noexcept {
    if (magic() == 1) return field<std::int64_t>(detail::legacy_layout::timestamp);
    return modern_field<std::int64_t>(detail::batch_layout::max_timestamp);
  }
  /// If the broker stamped the batch, the time that every record then has.
  [[nodiscard]] constexpr std::optional<std::int64_t> log_append_time() const noexcept {
    if (!has(1, detail::batch_attribute::log_append_time)) return std::nullopt;
    return max_timestamp();
  }
  /// When compaction may remove the batch's tombstones or its marker.
  [[nodiscard]] constexpr std::optional<std::int64_t> delete_horizon() const noexcept {
    if (!has(2, detail::batch_attribute::delete_horizon)) return std::nullopt;
    return base_timestamp();
  }

  /// The id of an idempotent or transactional producer, or -1.
  [[nodiscard]] constexpr std::int64_t producer_id() const noexcept {
    return modern_field<std::int64_t>(detail::batch_layout::producer_id);
  }
  /// The epoch of an idempotent or transactional producer, or -1.
  [[nodiscard]] constexpr std::int16_t producer_epoch() const noexcept {
    return modern_field<std::int16_t>(detail::batch_layout::producer_epoch);
  }
  /// The producer's sequence at the base offset, or -1.
  [[nodiscard]] constexpr std::int32_t base_sequence() const noexcept {
    return modern_field<std::int32_t>(detail::batch_layout::base_sequence);
  }
  /// The producer's sequence at the last offset, or -1.
  [[nodiscard]] constexpr std::int32_t last_sequence() const noexcept {
    return sequence_at(last_offset());
  }
  /// The sequence of this batch's record at `offset`, or -1 if the batch has no sequence.
  [[nodiscard]] constexpr std::int32_t sequence_at(std::int64_t offset) const noexcept {
    if (base_sequence() < 0) return -1;
    return advance_sequence(base_sequence(), detail::wrapping_difference(offset, base_offset()));
  }

 private:
  friend batch_view;
  friend constexpr result<batch_header_view> read_batch_header(bytes_view bytes) noexcept;

  constexpr explicit batch_header_view(const char* first) noexcept : first_(first) {}

  [[nodiscard]] constexpr bool has(std::int8_t first_magic, unsigned attribute) const noexcept {
    return magic() >= first_magic && (attributes() & attribute) != 0;
  }

  const char* first_;
};

namespace detail {

KWIRE_COLD constexpr error cut_off_batch(std::size_t needed, std::size_t present) noexcept {
  return error(errc::need_more_bytes, "the batch needs {} bytes or more, but {} are here", needed,
               present)
      .at(present);
}

KWIRE_COLD constexpr error short_batch_length(std::int32_t length, std::size_t least) noexcept {
  return error(errc::bad_length, "length {} is below the least possible, {}", length, least)
      .at(entry_layout::length)
      .in("length");
}

/// A batch's next offset has to exist, so that nobody who counts on from it overflows.
constexpr result<> check_offset_range(std::int64_t base, std::int64_t last_delta) noexcept {
  const bool fits =
      last_delta >= 0 ? base < INT64_MAX - last_delta : base >= INT64_MIN - last_delta;
  if (fits) return {};
  return error(errc::bad_value, "offset {} and delta {} leave no next offset", base, last_delta)
      .in("base_offset");
}

}  // namespace detail

/// The header that `bytes` start with, which borrows them. They need hold no more, which suits a
/// file that is read piece by piece. A header that is cut off gives errc::need_more_bytes, and a
/// malformed one errc::bad_length, errc::bad_magic or errc::bad_value.
constexpr result<batch_header_view> read_batch_header(bytes_view bytes) noexcept {
  using detail::entry_layout::prefix_size;
  if (bytes.size() < prefix_size) return detail::cut_off_batch(prefix_size, bytes.size());

  const auto length = detail::load<std::int32_t>(bytes.data() + detail::entry_layout::length);
  constexpr auto least_length = std::int32_t{detail::legacy_layout::overhead(0) - prefix_size};
  if (length < least_length) return detail::short_batch_length(length, least_length);
  const std::size_t size = prefix_size + static_cast<std::size_t>(length);
  if (bytes.size() <= detail::entry_layout::magic) return detail::cut_off_batch(size, bytes.size());

  const std::int8_t magic = detail::magic_of(bytes.data());
  if (magic < 0 || magic > 2) {
    return error(errc::bad_magic, "Kafka has no record format {}", magic)
        .at(detail::entry_layout::magic)
        .in("magic");
  }
  const std::size_t fixed = magic == 2 ? batch_header_size : detail::legacy_layout::overhead(magic);
  if (size < fixed) return detail::short_batch_length(length, fixed - prefix_size);
  if (bytes.size() < fixed) return detail::cut_off_batch(size, bytes.size());

  const batch_header_view header(bytes.data());
  const result<> range =
      detail::check_offset_range(header.base_offset(), header.last_offset_delta());
  if (!range) return range.error().at(detail::entry_layout::offset);
  return header;
}

}  // namespace KWIRE_NAMESPACE
