// What the builders of every magic share.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/error.hpp>
#include <kwire/record/detail/layout.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Appends `size` bytes that `put` writes. What it copies may lie in `out`, even if that grows.
template <class Put>
constexpr void append_written(byte_buffer& out, std::size_t size, const Put& put) {
  const std::size_t start = out.size();
  byte_buffer old;
  if (size > out.capacity() - start) {
    old.swap(out);
    out.reserve(start + (size > start ? size : start));
    out.append(old);
  }
  out.resize(start + size);
  put(out.data() + start);
}

KWIRE_COLD constexpr error offset_out_of_order(std::int64_t offset, std::int64_t least) noexcept {
  return error(errc::bad_value, "offset {} cannot follow: the next one free is {}", offset, least)
      .in("offset");
}

KWIRE_COLD constexpr error batch_too_large(std::uint64_t size, std::uint64_t max_size) noexcept {
  if (size > entry_layout::max_size) {
    return {errc::limit_exceeded, "a batch of {} bytes is past the format's limit", size};
  }
  return {errc::output_too_small, "the batch would have {} bytes, but may have {}", size, max_size};
}

}  // namespace KWIRE_NAMESPACE::detail
