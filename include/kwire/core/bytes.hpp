// Borrowed bytes. Inside the library a byte is a `char`, which keeps std::string_view constexpr.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

template <class T>
concept byte_type = std::same_as<T, char> || std::same_as<T, unsigned char> ||
                    std::same_as<T, signed char> || std::same_as<T, std::byte>;

template <class Range>
using element_of = std::remove_cvref_t<decltype(*std::data(std::declval<Range&>()))>;

/// Contiguous bytes with a size. An array of `char` is left out: it is read as a C string.
template <class Range>
concept byte_range = requires(Range& range) { std::size(range); } && byte_type<element_of<Range>> &&
                     !std::is_convertible_v<Range, const char*>;

/// Whether the elements outlive an argument that was deduced as `Range&&`.
template <class Range>
concept outlives_call = std::is_lvalue_reference_v<Range> ||
                        std::ranges::enable_borrowed_range<std::remove_cvref_t<Range>>;

/// Constexpr for `char` alone: the language allows no other cast in a constant expression.
template <class Byte>
KWIRE_INLINE constexpr auto* as_chars(Byte* bytes) noexcept {
  using chars = std::conditional_t<std::is_const_v<Byte>, const char, char>;
  if constexpr (std::same_as<Byte, chars>) {
    return bytes;
  } else {
    return reinterpret_cast<chars*>(bytes);
  }
}

/// Returns the end of the copy. The ranges must not overlap; either may be null when empty.
KWIRE_INLINE constexpr char* copy_bytes(char* to, std::string_view from) noexcept {
  if (std::is_constant_evaluated()) {
    for (const char byte : from) *to++ = byte;
    return to;
  }
  if (!from.empty()) std::memcpy(to, from.data(), from.size());
  return to + from.size();
}

}  // namespace detail

/// A std::string_view that is safe to store: it refuses a temporary that owns its bytes.
/// It is made from a C string, or from any range of `char`, `unsigned char` or `std::byte`.
class bytes_view : public std::string_view {
 public:
  constexpr bytes_view() noexcept = default;
  /// Borrows `count` bytes, which may include zeros.
  constexpr bytes_view(const char* first, std::size_t count) noexcept
      : std::string_view(first, count) {}
  /// Borrows a C string, up to its first zero.
  constexpr bytes_view(const char* text) noexcept : std::string_view(text) {}
  bytes_view(std::nullptr_t) = delete;

  /// Borrows all of `range`, which must outlive the view and stay where it is.
  template <detail::byte_range Range>
    requires(!std::same_as<std::remove_cvref_t<Range>, bytes_view> && detail::outlives_call<Range>)
  constexpr bytes_view(Range&& range) noexcept
      : std::string_view(detail::as_chars(std::data(range)), std::size(range)) {}

  /// The temporary would be gone before the view is used. Give it a name first.
  template <detail::byte_range Range>
    requires(!std::same_as<std::remove_cvref_t<Range>, bytes_view> && !detail::outlives_call<Range>)
  bytes_view(Range&& temporary_that_would_dangle) = delete;
};

/// The parameter type of a function that keeps no pointer to the bytes, so a temporary is fine.
class any_bytes : public std::string_view {
 public:
  constexpr any_bytes() noexcept = default;
  /// Refers to `count` bytes, which may include zeros.
  constexpr any_bytes(const char* first, std::size_t count) noexcept
      : std::string_view(first, count) {}
  /// Refers to a C string, up to its first zero.
  constexpr any_bytes(const char* text) noexcept : std::string_view(text) {}
  any_bytes(std::nullptr_t) = delete;

  /// Refers to all of `range`, for the length of a call.
  template <detail::byte_range Range>
  constexpr any_bytes(const Range& range) noexcept
      : std::string_view(detail::as_chars(std::data(range)), std::size(range)) {}
};

}  // namespace KWIRE_NAMESPACE

template <>
inline constexpr bool std::ranges::enable_borrowed_range<kwire::bytes_view> = true;

template <>
struct std::hash<kwire::bytes_view> : std::hash<std::string_view> {};
