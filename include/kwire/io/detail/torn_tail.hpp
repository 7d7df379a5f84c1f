// Tells the tail that a crash tore from damage that sound batches follow.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>

#include <kwire/io/detail/segment_files.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A record may hold anything, even batches, so the bytes that a bad batch owns are not searched
/// for sound ones. Its length says which those are, unless its records, its CRC, the index or a
/// snapshot shows that the length is damaged. The work is linear in the size of the tail.
class tail_inspector {
 public:
  /// The tail lies between the batches of `sound` and byte `size`.
  tail_inspector(const file& log, std::uint64_t size, const segment_summary& sound,
                 const std::set<std::int64_t>& snapshots) noexcept
      : log_(&log),
        size_(size),
        sound_(sound),
        snapshots_(&snapshots),
        budget_(4 * (size - sound.size)) {}

  /// Whether a cut would remove a batch whose CRC is right.
  file_result<bool> holds_intact_batch(const segment_files& files) {
    const bool holds = has_indexed_batch(files) || search();
    if (!status_) return status_.error();
    return holds;
  }

 private:
  /// What a header says.
  struct claim {
    std::uint64_t position = 0;
    std::uint64_t end = 0;
    std::int64_t base_offset = 0;
    std::int64_t next_offset = 0;
    std::uint32_t crc = 0;
    std::int32_t record_count = 0;
    std::int8_t magic = 0;
    bool is_opaque = false;     ///< Only a codec could tell where its records end.
    bool is_plausible = false;  ///< A writer could have put it in the tail.

    [[nodiscard]] std::uint64_t checked_from() const noexcept {
      return position + crc_position(magic) + sizeof crc;
    }
  };

  bool search() {
    std::uint64_t position = sound_.size;
    // A power cut can tear several batches in a row.
    while (const std::optional<claim> batch = claim_at(position)) {
      if (has_its_crc(*batch)) return true;
      if (!batch->is_plausible) break;
      position = end_of_records(*batch);
      if (batch->is_opaque && hides_last_batch(*batch, position)) return true;
      if (batch->is_opaque) position = end_by_crc(*batch, position);
      if (position != batch->end) break;
    }
    return any_claim(position, size_, [&](const claim& batch) { return is_intact(batch); });
  }

  /// An entry is written after its batch, and no record can forge one.
  bool has_indexed_batch(const segment_files& files) {
    const auto index = files.offset_index();
    if (!index) return fail(index.error());
    const auto found = index->search([&](const offset_index_entry& entry) {
      return static_cast<std::uint64_t>(entry.position) < size_;
    });
    if (!found) return fail(found.error());
    if (!found->last || static_cast<std::uint64_t>(found->last->position) <= sound_.size) {
      return false;
    }
    const std::optional<claim> batch = claim_at(static_cast<std::uint64_t>(found->last->position));
    return batch && batch->is_plausible && batch->base_offset <= found->last->offset &&
           has_its_crc(*batch);
  }

  /// Whether the file ends in a later batch than `outer`, and the log was closed after that one.
  bool hides_last_batch(const claim& outer, std::uint64_t end) {
    if (snapshots_->upper_bound(outer.next_offset) == snapshots_->end()) return false;
    return any_claim(outer.position + 1, end, [&](const claim& inner) {
      return inner.end == size_ && inner.base_offset >= outer.next_offset &&
             snapshots_->contains(inner.next_offset) && is_intact(inner);
    });
  }

  /// The first header before `end` up to which the CRC of `outer` is right; or else `end`.
  std::uint64_t end_by_crc(const claim& outer, std::uint64_t end) {
    std::uint64_t reached = outer.checked_from();
    std::uint32_t crc = 0;
    const bool ends_sooner =
        any_claim(outer.position + batch_header_size, end, [&](const claim& inner) {
          crc = add_to_crc(crc, outer.magic, reached, inner.position);
          reached = inner.position;
          return crc == outer.crc;
        });
    return ends_sooner ? reached : end;
  }

  /// How far the lengths inside a batch agree with its own, within the file.
  std::uint64_t end_of_records(const claim& batch) {
    if (batch.is_opaque) return (std::min)(batch.end, size_);
    const bool is_legacy = batch.magic < 2;
    std::uint64_t position =
        batch.position + (is_legacy ? legacy_layout::key(batch.magic) : batch_header_size);
    for (std::int32_t left = is_legacy ? 2 : batch.record_count; left > 0 && position < size_;
         --left) {
      const std::optional<std::uint64_t> size =
          is_legacy ? legacy_field_size(position) : record_size(position);
      // A length that ends where the file does is right, whatever has become of the records.
      if (!size || position + *size > batch.end) return batch.end == size_ ? size_ : position;
      position += *size;
      spend(1);
    }
    return (std::min)(position, size_);
  }

  /// Of a key or a value, with its length.
  std::optional<std::uint64_t> legacy_field_size(std::uint64_t position) {
    const std::string_view bytes = peek(position, sizeof(std::int32_t));
    if (bytes.size() < sizeof(std::int32_t)) return std::nullopt;
    const auto length = load<std::int32_t>(bytes.data());
    if (length < -1) return std::nullopt;
    return sizeof length + static_cast<std::uint64_t>((std::max)(length, 0));
  }

  /// Of a magic 2 record, with its length.
  std::optional<std::uint64_t> record_size(std::uint64_t position) {
    const std::string_view bytes = peek(position, 5);
    const char* next = bytes.data();
    std::uint32_t bits = 0;
    if (!take_zigzag(next, next + bytes.size(), bits) || bits == 0 || (bits & 1) != 0) {
      return std::nullopt;
    }
    return static_cast<std::uint64_t>(next - bytes.data()) + bits / 2;
  }

  /// For a header that may be chance. Those that are too costly to rule out count as intact.
  bool is_intact(const claim& batch) {
    if (budget_ == 0) return true;
    if (end_of_records(batch) != batch.end) return false;
    spend(batch.end - batch.position);
    return has_its_crc(batch);
  }

  void spend(std::uint64_t work) noexcept { budget_ -= (std::min)(budget_, work); }

  bool has_its_crc(const claim& batch) {
    return batch.end <= size_ &&
           add_to_crc(0, batch.magic, batch.checked_from(), batch.end) == batch.crc;
  }

  std::uint32_t add_to_crc(std::uint32_t crc, std::int8_t magic, std::uint64_t from,
                           std::uint64_t to) {
    const file_result<> read = for_each_piece(*log_, from, to, [&](std::string_view piece) {
      crc = magic == 2 ? crc32c(piece, crc) : crc32(piece, crc);
      return true;
    });
    if (!read) fail(read.error());
    return crc;
  }

  /// Whether `holds` is true of a plausible batch that starts in a range and ends in the file.
  template <class Predicate>
  bool any_claim(std::uint64_t from, std::uint64_t to, const Predicate& holds) {
    byte_buffer piece;
    while (from < to && status_) {
      const auto count = static_cast<std::size_t>((std::min)(to - from, std::uint64_t{64} << 10));
      read(from, count + batch_header_size, piece);
      const std::string_view bytes = is_all_zero(piece.view()) ? std::string_view() : piece.view();
      for (std::size_t i = 0; i < count && i + entry_layout::magic < bytes.size(); ++i) {
        if (static_cast<unsigned char>(bytes[i + entry_layout::magic]) > 2) continue;
        const std::optional<claim> batch = parse(from + i, bytes.substr(i));
        if (batch && batch->is_plausible && batch->end <= size_ && holds(*batch)) return true;
      }
      from += count;
    }
    return false;
  }

  std::optional<claim> claim_at(std::uint64_t position) {
    return parse(position, peek(position, batch_header_size));
  }

  [[nodiscard]] std::optional<claim> parse(std::uint64_t position, std::string_view bytes) const {
    const result<batch_header_view> header = read_batch_header(bytes);
    if (!header) return std::nullopt;
    const std::int32_t count = header->record_count().value_or(1);
    const std::int32_t last_delta = header->last_offset_delta();
    return claim{.position = position,
                 .end = position + header->size(),
                 .base_offset = header->base_offset(),
                 .next_offset = header->next_offset(),
                 .crc = header->crc(),
                 .record_count = count,
                 .magic = header->magic(),
                 .is_opaque = header->magic() == 2 && header->is_compressed(),
                 .is_plausible = header->base_offset() >= sound_.next_offset &&
                                 fits_segment(header->last_offset(), sound_.base_offset) &&
                                 header->attributes() <= batch_attribute::known &&
                                 header->compression() <= compression_type::zstd && count >= 0 &&
                                 last_delta >= 0 && count - 1 <= last_delta};
  }

  /// Fewer than `count` bytes only at the end of the file. They last until the next call.
  std::string_view peek(std::uint64_t position, std::size_t count) {
    if (position < peeked_from_ || position + count > peeked_from_ + peeked_.size()) {
      read(position, 1024, peeked_);
      peeked_from_ = position;
    }
    return peeked_.view().substr(static_cast<std::size_t>(position - peeked_from_), count);
  }

  void read(std::uint64_t position, std::size_t count, byte_buffer& out) {
    out.resize(count);
    const file_result<std::size_t> size = log_->read_at(position, out);
    if (!size) fail(size.error());
    out.resize(size.value_or(0));
  }

  bool fail(const file_error& reason) {
    status_ = reason;
    return false;
  }

  const file* log_;
  std::uint64_t size_;
  segment_summary sound_;
  const std::set<std::int64_t>* snapshots_;
  std::uint64_t budget_;
  byte_buffer peeked_;
  std::uint64_t peeked_from_ = 0;
  file_result<> status_;
};

}  // namespace KWIRE_NAMESPACE::detail
