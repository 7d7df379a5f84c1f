// A whole batch of any magic, and the two ways to read its records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/limits.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/batch_header.hpp>
#include <kwire/record/codec.hpp>
#include <kwire/record/detail/record_cursor.hpp>
#include <kwire/record/record.hpp>

namespace KWIRE_NAMESPACE {

/// Records that have been checked, so that walking them cannot fail. It borrows what they do.
class record_range {
 public:
  /// Gives each record by value. It stays valid after its range is gone, as long as the bytes do.
  class iterator {
   public:
    using value_type = record_view;
    using difference_type = std::ptrdiff_t;
    using iterator_concept = std::forward_iterator_tag;
    using iterator_category = std::input_iterator_tag;
    using reference = record_view;
    using pointer = const record_view*;

    constexpr iterator() noexcept = default;

    KWIRE_INLINE constexpr record_view operator*() const noexcept {
      return detail::copy_of(current_);
    }
    constexpr pointer operator->() const noexcept { return &current_; }

    KWIRE_INLINE constexpr iterator& operator++() noexcept {
      left_ = cursor_.next(current_) ? cursor_.left() : -1;
      return *this;
    }
    constexpr iterator operator++(int) noexcept {
      const iterator before = *this;
      ++*this;
      return before;
    }

    friend constexpr bool operator==(const iterator& left, const iterator& right) noexcept {
      return left.left_ == right.left_;
    }

   private:
    friend record_range;
    KWIRE_INLINE constexpr explicit iterator(const detail::record_cursor& cursor) noexcept
        : cursor_(cursor) {
      ++*this;
    }

    detail::record_cursor cursor_;
    record_view current_;
    std::int32_t left_ = -1;  // After the current record; -1 at the end.
  };

  constexpr record_range() noexcept = default;

  [[nodiscard]] constexpr std::size_t size() const noexcept {
    return static_cast<std::size_t>(cursor_.left());
  }
  [[nodiscard]] constexpr bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] KWIRE_INLINE constexpr iterator begin() const noexcept { return iterator(cursor_); }
  [[nodiscard]] constexpr iterator end() const noexcept { return {}; }

 private:
  friend batch_view;
  constexpr explicit record_range(const detail::record_cursor& cursor) noexcept : cursor_(cursor) {}

  detail::record_cursor cursor_;
};

/// One whole batch of any magic, which borrows its bytes. The records of a compressed batch borrow
/// `scratch` instead: its contents are replaced, and they last until it is next written to. Move it
/// away to keep them.
class batch_view : public batch_header_view {
 public:
  /// The whole batch as it is stored, which lasts as long as the bytes that it was read from.
  [[nodiscard]] constexpr bytes_view bytes() const noexcept { return {first_, size()}; }

  /// Gives errc::bad_checksum if the CRC does not match. Reading the records checks it too.
  constexpr result<> check_crc() const noexcept { return detail::check_entry_crc(bytes()); }

  /// Checks the CRC, then checks and visits each record in one pass, which is the fastest way. The
  /// records before a malformed one have been visited when the error is returned. `visit` takes a
  /// `const record_view&`, and returns nothing, or a bool: false ends the walk. Records borrow the
  /// batch's bytes. A compressed batch gives errc::missing_codec.
  template <class Visitor>
  constexpr result<> for_each_record(Visitor&& visit) const {
    byte_buffer unused;
    return for_each_record(visit, {}, unused);
  }

  /// Checks the CRC, decompresses into `scratch` if need be, then checks and visits each record in
  /// one pass. `visit` takes a `const record_view&`, and returns nothing, or a bool: false ends the
  /// walk. Records borrow the batch's bytes or `scratch`. It fails on bad bytes, a missing codec or
  /// `bounds`; the records before a malformed one have then been visited.
  template <class Visitor>
  KWIRE_INLINE constexpr result<> for_each_record(Visitor&& visit, codec_ref codecs,
                                                  byte_buffer& scratch,
                                                  const limits& bounds = {}) const {
    using answer = std::remove_cvref_t<std::invoke_result_t<Visitor&, const record_view&>>;
    static_assert(std::is_void_v<answer> || std::is_same_v<answer, bool>,
                  "a visitor returns nothing, or whether to go on; any other answer would be lost");
    const result<detail::record_cursor> opened = open(codecs, scratch, bounds);
    if (!opened) return opened.error();
    detail::record_cursor cursor = *opened;
    for (record_view record; cursor.next(record);) {
      if constexpr (std::is_same_v<answer, bool>) {
        if (!visit(std::as_const(record))) return {};
      } else {
        visit(std::as_const(record));
      }
    }
    return cursor.finish();
  }

  /// The records of an uncompressed batch, which borrow its bytes. It checks the CRC and every
  /// record before it gives any. A compressed batch gives errc::missing_codec.
  constexpr result<record_range> records() const {
    byte_buffer unused;
    return records({}, unused);
  }

  /// The batch's records, which borrow its bytes or, if it is compressed, `scratch` until that is
  /// next written to. It checks the CRC and every record before it gives any, and fails on bad
  /// bytes, a missing codec or `bounds`.
  constexpr result<record_range> records(codec_ref codecs, byte_buffer& scratch,
                                         const limits& bounds = {}) const {
    const result<detail::record_cursor> opened = open(codecs, scratch, bounds);
    if (!opened) return opened.error();
    detail::record_cursor cursor = *opened;
    for (record_view record; cursor.next(record);) {
    }
    if (const result<> walked = cursor.finish(); !walked) return walked.error();
    return record_range(*opened);
  }

 private:
  friend constexpr result<batch_view> read_batch(bytes_view bytes) noexcept;
  constexpr explicit batch_view(const batch_header_view& header) noexcept
      : batch_header_view(header) {}

  KWIRE_NOINLINE constexpr result<detail::record_cursor> open(codec_ref codecs,
                                                              byte_buffer& scratch,
                                                              const limits& bounds) const {
    if (const result<> crc = check_crc(); !crc) return crc.error();
    return detail::record_cursor::open(*this, bytes(), codecs, scratch, bounds);
  }
};

/// The batch that `bytes` start with, which borrows them. It reads the header only, and checks no
/// CRC. A batch that is cut off gives errc::need_more_bytes, and a malformed header another error.
constexpr result<batch_view> read_batch(bytes_view bytes) noexcept {
  const result<batch_header_view> header = read_batch_header(bytes);
  if (!header) return header.error();
  if (header->size() > bytes.size()) return detail::cut_off_batch(header->size(), bytes.size());
  return batch_view(*header);
}

}  // namespace KWIRE_NAMESPACE

template <>
inline constexpr bool std::ranges::enable_borrowed_range<kwire::record_range> = true;
