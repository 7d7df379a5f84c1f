// `.index`, `.timeindex` and `.txnindex`: the three indexes beside each segment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include <kwire/core/bytes.hpp>
#include <kwire/core/detail/endian.hpp>
#include <kwire/core/output.hpp>
#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE {

/// A batch's last offset, and the byte of the `.log` file at which that batch starts.
struct offset_index_entry {
  std::int64_t offset = 0;
  std::int32_t position = 0;

  friend constexpr bool operator==(const offset_index_entry&, const offset_index_entry&) = default;
};

/// The greatest timestamp so far, and the last offset of the first batch that has it.
struct time_index_entry {
  std::int64_t timestamp = -1;
  std::int64_t offset = 0;

  friend constexpr bool operator==(const time_index_entry&, const time_index_entry&) = default;
};

/// An aborted transaction. It is listed in the segment that holds its marker.
struct transaction_index_entry {
  std::int64_t producer_id = -1;
  std::int64_t first_offset = 0;
  std::int64_t last_offset = 0;         ///< Of the marker.
  std::int64_t last_stable_offset = 0;  ///< Every transaction that began below this had ended.

  friend constexpr bool operator==(const transaction_index_entry&,
                                   const transaction_index_entry&) = default;
};

namespace detail {

constexpr bool fits_segment(std::int64_t offset, std::int64_t base_offset) noexcept {
  const auto distance =
      static_cast<std::uint64_t>(offset) - static_cast<std::uint64_t>(base_offset);
  return offset >= base_offset && distance <= INT32_MAX;
}

KWIRE_COLD constexpr error outside_segment(std::int64_t offset, std::int64_t base) noexcept {
  return {errc::bad_value, "offset {} cannot be in the segment that starts at {}", offset, base};
}

KWIRE_INLINE constexpr std::int64_t load_offset(const char* from, std::int64_t base) noexcept {
  const auto relative = static_cast<std::uint64_t>(std::int64_t{load<std::int32_t>(from)});
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(base) + relative);
}

/// The bytes of one entry, the number that its index is sorted by, and what makes it valid.
template <class Entry>
struct index_format;

template <>
struct index_format<offset_index_entry> {
  using entry = offset_index_entry;
  static constexpr std::size_t size = 8;

  KWIRE_INLINE static constexpr entry read(const char* from, std::int64_t base) noexcept {
    return {load_offset(from, base), load<std::int32_t>(from + 4)};
  }
  static constexpr void write(char* to, const entry& value, std::int64_t base) noexcept {
    store(store(to, static_cast<std::int32_t>(value.offset - base)), value.position);
  }
  KWIRE_INLINE static constexpr std::int64_t key(const entry& value) noexcept {
    return value.offset;
  }
  static constexpr result<> check(const entry& value, std::int64_t base) noexcept {
    if (!fits_segment(value.offset, base)) return outside_segment(value.offset, base);
    if (value.position < 0)
      return error(errc::bad_value, "position {} is negative", value.position);
    return {};
  }
  static constexpr bool may_follow(const entry& value, const entry& previous) noexcept {
    return value.offset > previous.offset && value.position > previous.position;
  }
};

template <>
struct index_format<time_index_entry> {
  using entry = time_index_entry;
  static constexpr std::size_t size = 12;

  KWIRE_INLINE static constexpr entry read(const char* from, std::int64_t base) noexcept {
    return {load<std::int64_t>(from), load_offset(from + 8, base)};
  }
  static constexpr void write(char* to, const entry& value, std::int64_t base) noexcept {
    store(store(to, value.timestamp), static_cast<std::int32_t>(value.offset - base));
  }
  KWIRE_INLINE static constexpr std::int64_t key(const entry& value) noexcept {
    return value.timestamp;
  }
  static constexpr result<> check(const entry& value, std::int64_t base) noexcept {
    if (!fits_segment(value.offset, base)) return outside_segment(value.offset, base);
    return {};
  }
  static constexpr bool may_follow(const entry& value, const entry& previous) noexcept {
    return value.timestamp > previous.timestamp && value.offset >= previous.offset;
  }
};

template <>
struct index_format<transaction_index_entry> {
  using entry = transaction_index_entry;
  static constexpr std::size_t size = 34;
  static constexpr std::int16_t version = 0;

  static constexpr entry read(const char* from, std::int64_t /*base*/) noexcept {
    return {load<std::int64_t>(from + 2), load<std::int64_t>(from + 10),
            load<std::int64_t>(from + 18), load<std::int64_t>(from + 26)};
  }
  static constexpr void write(char* to, const entry& value, std::int64_t /*base*/) noexcept {
    to = store(store(to, version), value.producer_id);
    to = store(store(to, value.first_offset), value.last_offset);
    store(to, value.last_stable_offset);
  }
  static constexpr std::int64_t key(const entry& value) noexcept { return value.last_offset; }
  static constexpr result<> check(const entry& value, std::int64_t base) noexcept {
    if (!fits_segment(value.last_offset, base)) return outside_segment(value.last_offset, base);
    if (value.first_offset <= value.last_offset) return {};
    return error(errc::bad_value, "the transaction starts at {}, after its marker at {}",
                 value.first_offset, value.last_offset);
  }
  static constexpr bool may_follow(const entry& value, const entry& previous) noexcept {
    return value.last_offset > previous.last_offset;
  }
};

/// The number of leading slots for which `holds` is true.
template <class Predicate>
constexpr std::size_t count_leading(std::size_t slot_count, const Predicate& holds) {
  std::size_t low = 0;
  std::size_t high = slot_count;
  while (low < high) {
    const std::size_t middle = low + (high - low) / 2;
    if (holds(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

constexpr bool is_all_zero(std::string_view bytes) noexcept {
  unsigned char bits = 0;
  for (const char byte : bytes) bits |= static_cast<unsigned char>(byte);
  return bits == 0;
}

/// A broker fills its active indexes with zeros. Zeros that are a whole file are an entry.
constexpr bool is_index_padding(std::string_view slot, std::uint64_t slots_in_file) noexcept {
  return slots_in_file > 1 && is_all_zero(slot);
}

}  // namespace detail

/// The entries in the bytes of an index file, without the zeros that a live broker pads it with.
/// Making one reads only a few entries. Any bytes are safe to use; `check` says if they are sound.
template <class Entry>
class index_view {
  using format = detail::index_format<Entry>;

 public:
  /// The size of one entry, in bytes.
  static constexpr std::size_t entry_size = format::size;

  /// Gives each entry by value. It is valid as long as the bytes are.
  class iterator {
   public:
    using value_type = Entry;
    using difference_type = std::ptrdiff_t;

    constexpr iterator() noexcept = default;

    constexpr Entry operator*() const noexcept { return format::read(slot_, base_offset_); }
    constexpr iterator& operator++() noexcept {
      slot_ += entry_size;
      return *this;
    }
    constexpr iterator operator++(int) noexcept {
      const iterator before = *this;
      ++*this;
      return before;
    }
    friend constexpr bool operator==(const iterator&, const iterator&) = default;

   private:
    friend index_view;
    constexpr iterator(const char* slot, std::int64_t base) noexcept
        : slot_(slot), base_offset_(base) {}

    const char* slot_ = nullptr;
    std::int64_t base_offset_ = 0;
  };

  constexpr index_view() noexcept = default;

  /// Borrows `bytes`, which must outlive the view. `base_offset` is the number in the file's name.
  constexpr index_view(bytes_view bytes, std::int64_t base_offset) noexcept
      : bytes_(bytes), base_offset_(base_offset) {
    const std::size_t slot_count = bytes.size() / entry_size;
    size_ = detail::count_leading(slot_count, [&](std::size_t slot) {
      return !detail::is_index_padding({address_of(slot), entry_size}, slot_count);
    });
  }

  [[nodiscard]] constexpr std::size_t size() const noexcept { return size_; }
  [[nodiscard]] constexpr bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] constexpr iterator begin() const noexcept { return {address_of(0), base_offset_}; }
  [[nodiscard]] constexpr iterator end() const noexcept {
    return {address_of(size_), base_offset_};
  }

  /// The entry in `slot`, which must be below `size()`.
  [[nodiscard]] constexpr Entry operator[](std::size_t slot) const noexcept {
    detail::precondition(slot < size_, "an entry past the end of an index was read");
    return entry_at(slot);
  }

  /// The last entry at or below `key`: an offset, a timestamp or a marker's offset.
  /// If there is none, what is sought lies at the start of the segment.
  [[nodiscard]] constexpr std::optional<Entry> lookup(std::int64_t key) const noexcept {
    if (empty() || key < key_at(0)) return std::nullopt;
    // No branch depends on the data, so the four entries that the step after next may read can be
    // fetched now.
    std::size_t low = 0;
    for (std::size_t count = size_; count > 1;) {
      const std::size_t step = step_for(count);
      count -= step;
      const std::size_t second = step_for(count);
      const std::size_t third = step_for(count - second);
      prefetch(low + third);
      prefetch(low + second + third);
      prefetch(low + step + third);
      prefetch(low + step + second + third);
      const std::size_t is_reached = key_at(low + step) <= key ? 1 : 0;
      low += step & (0 - is_reached);  // Of a conditional, Clang would make a branch.
    }
    return entry_at(low);
  }

  /// Fails, at the byte that is wrong, unless the file is whole, in order and within its segment.
  /// It does not look at the log.
  constexpr result<> check() const noexcept {
    if (const std::size_t spare = bytes_.size() % entry_size; spare != 0) {
      return error(errc::truncated, "the last entry has {} of its {} bytes", spare, entry_size)
          .at(bytes_.size() - spare);
    }
    for (std::size_t slot = 0; slot < size_; ++slot) {
      if (const result<> sound = check_slot(slot); !sound) {
        return sound.error().at(slot * entry_size).in("entries", static_cast<std::int64_t>(slot));
      }
    }
    const std::size_t stray = bytes_.find_first_not_of('\0', size_ * entry_size);
    if (stray == bytes_view::npos) return {};
    return error(errc::bad_value, "the padding is not all zeros").at(stray);
  }

 private:
  [[nodiscard]] constexpr const char* address_of(std::size_t slot) const noexcept {
    return bytes_.data() + slot * entry_size;
  }
  [[nodiscard]] constexpr Entry entry_at(std::size_t slot) const noexcept {
    return format::read(address_of(slot), base_offset_);
  }
  [[nodiscard]] constexpr std::int64_t key_at(std::size_t slot) const noexcept {
    return format::key(entry_at(slot));
  }

  /// A little under half. Exact halves of a round size would all compete for the same cache sets.
  static constexpr std::size_t step_for(std::size_t count) noexcept {
    return count / 2 - count / 64;
  }

  KWIRE_INLINE constexpr void prefetch([[maybe_unused]] std::size_t slot) const noexcept {
#if defined(__GNUC__)
    if (!std::is_constant_evaluated()) __builtin_prefetch(address_of(slot));
#endif
  }

  constexpr result<> check_slot(std::size_t slot) const noexcept {
    if constexpr (requires { format::version; }) {
      const auto version = detail::load<std::int16_t>(address_of(slot));
      if (version != format::version) {
        return error(errc::unsupported_version, "version {} is unknown", version);
      }
    }
    const Entry entry = entry_at(slot);
    if (slot > 0 && !format::may_follow(entry, entry_at(slot - 1))) {
      return error(errc::bad_value, "it does not come after the entry before it");
    }
    return format::check(entry, base_offset_);
  }

  bytes_view bytes_;
  std::int64_t base_offset_ = 0;
  std::size_t size_ = 0;
};

/// The entries of an `.index`, which lead from an offset to a byte of the log.
using offset_index_view = index_view<offset_index_entry>;
/// The entries of a `.timeindex`, which lead from a timestamp to an offset.
using time_index_view = index_view<time_index_entry>;
/// The entries of a `.txnindex`, which are the aborted transactions.
using transaction_index_view = index_view<transaction_index_entry>;

/// Writes an entry of any of the three indexes, and returns its size. `base_offset` is the number
/// in the file's name. Fails if the entry cannot be in that segment, or if `out` has no room.
template <byte_output Out, class Entry>
constexpr result<std::size_t> write_index_entry(Out&& out, const Entry& entry,
                                                std::int64_t base_offset) {
  using format = detail::index_format<Entry>;
  if (const result<> sound = format::check(entry, base_offset); !sound) return sound.error();
  const result<char*> room = detail::claim(out, format::size);
  if (!room) return room.error();
  format::write(*room, entry, base_offset);
  return format::size;
}

}  // namespace KWIRE_NAMESPACE
