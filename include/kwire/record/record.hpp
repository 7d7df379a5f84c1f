// One record and its headers, as they are read and as they are appended.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>

#include <kwire/core/bytes.hpp>
#include <kwire/core/nullable.hpp>
#include <kwire/record/detail/field_cursor.hpp>
#include <kwire/record/detail/record_fields.hpp>

namespace KWIRE_NAMESPACE {

/// One header of a record. Kafka's clients take its key for UTF-8, which kwire does not check.
struct record_header_view {
  bytes_view key{};
  nullable<bytes_view> value{};

  friend constexpr bool operator==(const record_header_view&, const record_header_view&) = default;
};

namespace detail {
struct header_wire;
}

/// A record's headers, in order and with their duplicates: over the bytes of a batch, or over an
/// array or vector of the caller's.
class record_header_range {
 public:
  class iterator;

  constexpr record_header_range() noexcept = default;

  /// Borrows an array or vector of headers, which must outlive the range.
  template <class Range>
    requires(std::is_same_v<detail::element_of<Range>, record_header_view> &&
             detail::outlives_call<Range>)
  constexpr record_header_range(Range&& headers) noexcept
      : elements_(std::data(headers)), size_(std::size(headers)) {}

  /// The temporary would be gone before the range is used. Give it a name first.
  template <class Range>
    requires(std::is_same_v<detail::element_of<Range>, record_header_view> &&
             !detail::outlives_call<Range>)
  record_header_range(Range&& temporary_that_would_dangle) = delete;

  /// A list in braces is such a temporary too.
  record_header_range(  // Name the list: const kwire::record_header_view headers[] = {{"k", "v"}};
      std::initializer_list<record_header_view>&& temporary_that_would_dangle) = delete;

  [[nodiscard]] constexpr std::size_t size() const noexcept { return size_; }
  [[nodiscard]] constexpr bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] KWIRE_INLINE constexpr iterator begin() const noexcept;
  [[nodiscard]] constexpr iterator end() const noexcept;

 private:
  friend detail::header_wire;

  const record_header_view* elements_ = nullptr;  // Null when the headers are in wire_.
  std::string_view wire_;
  std::size_t size_ = 0;
};

/// Gives each header by value. It stays valid after its range is gone, as long as the headers do.
class record_header_range::iterator {
 public:
  using value_type = record_header_view;
  using difference_type = std::ptrdiff_t;
  using iterator_concept = std::forward_iterator_tag;
  using iterator_category = std::input_iterator_tag;
  using reference = record_header_view;
  using pointer = const record_header_view*;

  constexpr iterator() noexcept = default;

  constexpr record_header_view operator*() const noexcept { return current_; }
  constexpr pointer operator->() const noexcept { return &current_; }

  KWIRE_INLINE constexpr iterator& operator++() noexcept {
    --rest_.size_;
    read_current();
    return *this;
  }
  constexpr iterator operator++(int) noexcept {
    const iterator before = *this;
    ++*this;
    return before;
  }

  friend constexpr bool operator==(const iterator& left, const iterator& right) noexcept {
    return left.rest_.size() == right.rest_.size();
  }

 private:
  friend record_header_range;

  KWIRE_INLINE constexpr explicit iterator(const record_header_range& headers) noexcept
      : rest_(headers) {
    read_current();
  }

  KWIRE_INLINE constexpr void read_current() noexcept {
    if (rest_.empty()) return;
    if (rest_.elements_ != nullptr) {
      current_ = *rest_.elements_++;
      return;
    }
    detail::field_cursor in{rest_.wire_.data(), rest_.wire_.data() + rest_.wire_.size()};
    in.take_header(current_.key, current_.value);
    rest_.wire_ = {in.at, in.end};
  }

  record_header_range rest_;
  record_header_view current_;
};

KWIRE_INLINE constexpr record_header_range::iterator record_header_range::begin() const noexcept {
  return iterator(*this);
}

constexpr record_header_range::iterator record_header_range::end() const noexcept {
  return {};
}

constexpr bool operator==(const record_header_range& left,
                          const record_header_range& right) noexcept {
  if (left.size() != right.size()) return false;
  auto other = right.begin();
  for (const record_header_view header : left) {
    if (header != *other++) return false;
  }
  return true;
}

/// One record, as it is read and as it is appended. It borrows its bytes, and refuses temporaries
/// that own theirs.
struct record_view {
  std::int64_t offset = -1;     ///< A builder takes -1 to mean the next offset.
  std::int64_t timestamp = -1;  ///< Milliseconds since 1970, or -1 for none.
  nullable<bytes_view> key{};
  nullable<bytes_view> value{};
  record_header_range headers{};
  std::int8_t attributes = 0;  ///< Bits that Kafka has no use for yet.

  friend constexpr bool operator==(const record_view&, const record_view&) = default;
};

namespace detail {

/// Member by member, so that the original never needs an address and can stay in registers.
KWIRE_INLINE constexpr record_view copy_of(const record_view& record) noexcept {
  const auto rebuilt = [](const nullable<bytes_view>& bytes) -> nullable<bytes_view> {
    if (!bytes) return null;
    return bytes_view(bytes->data(), bytes->size());
  };
  return {record.offset,         record.timestamp, rebuilt(record.key),
          rebuilt(record.value), record.headers,   record.attributes};
}

// These two take a range that was made for the call, so that the record never needs an address.

template <class Range>
KWIRE_NOINLINE constexpr std::uint64_t headers_size(Range headers) noexcept {
  std::uint64_t total = 0;
  for (const record_header_view& header : headers) {
    total += sized_size(header.key) + sized_size(header.value);
  }
  return total;
}

template <class Range>
KWIRE_NOINLINE constexpr char* put_headers(char* to, Range headers) noexcept {
  for (const record_header_view& header : headers) {
    to = put_sized(put_sized(to, header.key), header.value);
  }
  return to;
}

}  // namespace detail

/// Moves headers between a range and their bytes. The count in front of them is not included.
struct detail::header_wire {
  /// `bytes` have been checked to hold `count` headers.
  static constexpr record_header_range view(std::string_view bytes, std::size_t count) noexcept {
    record_header_range headers;
    headers.wire_ = bytes;
    headers.size_ = count;
    return headers;
  }

  KWIRE_INLINE static constexpr std::uint64_t size(const record_header_range& headers) noexcept {
    if (headers.empty()) return 0;
    if (headers.elements_ == nullptr) return headers_size(view(headers.wire_, headers.size_));
    return headers_size(std::span(headers.elements_, headers.size_));
  }

  KWIRE_INLINE static constexpr char* put(char* to, const record_header_range& headers) noexcept {
    if (headers.elements_ == nullptr) return put_headers(to, view(headers.wire_, headers.size_));
    return put_headers(to, std::span(headers.elements_, headers.size_));
  }
};

}  // namespace KWIRE_NAMESPACE

template <>
inline constexpr bool std::ranges::enable_borrowed_range<kwire::record_header_range> = true;
