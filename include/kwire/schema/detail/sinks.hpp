// The encoder is one piece of code over two sinks: one writes, and one only counts. So a size
// cannot differ from what is written.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <kwire/core/detail/endian.hpp>
#include <kwire/core/detail/varint.hpp>
#include <kwire/schema/detail/encode_context.hpp>
#include <kwire/schema/member_kinds.hpp>

namespace KWIRE_NAMESPACE::detail {

template <class Sink>
using position_in = decltype(Sink::position);

struct counting_sink {
  static constexpr std::uint64_t failed = UINT64_MAX;

  std::uint64_t position;
  encode_context* context;
  std::int16_t version;

  [[nodiscard]] constexpr std::uint64_t offset() const noexcept { return position; }

  [[nodiscard]] KWIRE_INLINE static constexpr bool reserve(std::uint64_t /*bytes*/) noexcept {
    return true;
  }

  template <class T>
  KWIRE_INLINE constexpr void fixed(const T& /*value*/) noexcept {
    position += sizeof(T);
  }
  template <class Array>
  KWIRE_INLINE constexpr void fixed_array(const Array& array) noexcept {
    position += std::uint64_t{array.size()} * sizeof(typename Array::value_type);
  }
  KWIRE_INLINE constexpr void varint(std::uint32_t value) noexcept {
    position += varint_size(value);
  }
  constexpr void varint_before(std::uint32_t size) noexcept { varint(size); }
  KWIRE_INLINE constexpr void bytes(std::string_view value) noexcept { position += value.size(); }

  [[nodiscard]] KWIRE_INLINE static constexpr bool refers_to(const payload_view& /*any*/) noexcept {
    return true;
  }
  KWIRE_INLINE constexpr void refer(const payload_view& value) noexcept {
    position += value.size();
  }
};

/// Writes only into room that `reserve` has granted.
struct writing_sink {
  static constexpr char* failed = nullptr;

  char* position;
  encode_context* context;
  std::int16_t version;

  [[nodiscard]] constexpr std::uint64_t offset() const noexcept {
    return static_cast<std::uint64_t>(position - context->first);
  }

  [[nodiscard]] KWIRE_INLINE constexpr bool reserve(std::uint64_t bytes) {
    if (bytes <= static_cast<std::uint64_t>(context->end - position)) [[likely]] {
      return true;
    }
    position = context->make_room(position, bytes);
    return position != failed;
  }

  template <class T>
  KWIRE_INLINE constexpr void fixed(T value) noexcept {
    if constexpr (std::same_as<T, bool>) {
      *position++ = value ? 1 : 0;
    } else if constexpr (std::same_as<T, double>) {
      position = store(position, std::bit_cast<std::uint64_t>(value));
    } else if constexpr (std::same_as<T, uuid>) {
      position = store(store(position, value.high), value.low);
    } else {
      position = store(position, value);
    }
  }
  template <class Array>
  KWIRE_INLINE constexpr void fixed_array(const Array& array) noexcept {
    for (const auto element : array) fixed(element);
  }
  KWIRE_INLINE constexpr void varint(std::uint32_t value) noexcept {
    position = store_varint(position, value);
  }
  /// Puts `size` in front of the last `size` bytes.
  constexpr void varint_before(std::uint32_t size) noexcept {
    char* const value = position - size;
    const std::size_t width = varint_size(size);
    for (std::size_t i = size; i-- > 0;) value[i + width] = value[i];
    store_varint(value, size);
    position += width;
  }
  KWIRE_INLINE constexpr void bytes(std::string_view value) noexcept {
    position = copy_bytes(position, value);
  }

  [[nodiscard]] KWIRE_INLINE constexpr bool refers_to(const payload_view& value) const noexcept {
    return context->gather != nullptr && gather_access::refers_to(*context->gather, value);
  }
  KWIRE_INLINE constexpr void refer(const payload_view& value) const {
    context->refer(*context->gather, position, value);
    context->referenced += value.size();
  }
};

/// Also reserves the bytes that must follow. Returns the new position, or `Sink::failed`.
template <class Sink>
KWIRE_NOINLINE constexpr position_in<Sink> put_varint(position_in<Sink> position,
                                                      encode_context* context, std::uint64_t value,
                                                      std::uint64_t following = 0) {
  const auto narrowed = static_cast<std::uint32_t>(value);  // The total size catches a larger one.
  Sink out{position, context, 0};
  if (!out.reserve(varint_size(narrowed) + following)) return Sink::failed;
  out.varint(narrowed);
  return out.position;
}

/// Moves the sink to what a function that took it in pieces has returned.
template <class Sink>
KWIRE_INLINE constexpr bool advance(Sink& out, position_in<Sink> position) noexcept {
  out.position = position;
  return position != Sink::failed;
}

}  // namespace KWIRE_NAMESPACE::detail
