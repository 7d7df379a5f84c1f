// Integers in network byte order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace kwire::cli {

/// The caller has checked that the bytes are there.
template <class Integer>
Integer big_endian_at(std::string_view bytes, std::size_t position) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < sizeof(Integer); ++i)
    bits = bits << 8 | static_cast<unsigned char>(bytes[position + i]);
  return static_cast<Integer>(bits);
}

}  // namespace kwire::cli
