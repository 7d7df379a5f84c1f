// Where encoders put their bytes.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include <kwire/core/bytes.hpp>
#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE {

/// An output that encoders append to: `byte_buffer`, std::string, a std::vector of bytes, or a
/// container like them.
template <class Out>
concept growable_output = std::is_lvalue_reference_v<Out&&> && detail::byte_range<Out> &&
                          requires(Out& out) { out.resize(std::size_t{}); };

/// An output that encoders write from its start: a std::span or std::array of bytes.
template <class Out>
concept fixed_output =
    detail::byte_range<Out> && detail::outlives_call<Out> && !growable_output<Out> &&
    requires(Out& out) { *std::data(out) = detail::element_of<Out>{}; };

/// A growable or a fixed output, for a parameter `Out&& out`. The value being encoded must not
/// borrow from `out`.
template <class Out>
concept byte_output = growable_output<Out> || fixed_output<Out>;

namespace detail {

constexpr error too_small(std::size_t needed, std::size_t held) noexcept {
  return {errc::output_too_small, "needs {} bytes, but the output holds {}", needed, held};
}

/// Makes room for exactly `size` bytes, which the caller then writes without further checks.
template <class Out>
KWIRE_INLINE constexpr result<char*> claim(Out& out, std::size_t size) {
  if constexpr (growable_output<Out&>) {
    const std::size_t start = std::size(out);
    out.resize(start + size);
    return as_chars(std::data(out)) + start;
  } else {
    if (size <= std::size(out)) return as_chars(std::data(out));
    return too_small(size, std::size(out));
  }
}

}  // namespace detail

}  // namespace KWIRE_NAMESPACE
