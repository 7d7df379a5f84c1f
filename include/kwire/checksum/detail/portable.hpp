// A 32-bit CRC in plain C++, for any polynomial and any machine.
//
// Every function under checksum/detail takes and returns the bare shift register, which holds the
// highest power of x in its lowest bit. The public functions invert it before and after.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail::crc {

inline constexpr std::uint32_t castagnoli = 0x82f63b78;
inline constexpr std::uint32_t ieee = 0xedb88320;

constexpr std::uint32_t times_x(std::uint32_t state, std::uint32_t polynomial) noexcept {
  return (state >> 1) ^ (polynomial & (0U - (state & 1)));
}

/// The definition. It needs no table, so it serves constant expressions.
constexpr std::uint32_t bitwise(std::uint32_t state, std::string_view bytes,
                                std::uint32_t polynomial) noexcept {
  for (const char byte : bytes) {
    state ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) state = times_x(state, polynomial);
  }
  return state;
}

/// Eight bytes a step, by table. Filled at run time: as a constant, the table would be computed
/// by the compiler in every file that includes this one.
class slicing_table {
 public:
  KWIRE_COLD explicit slicing_table(std::uint32_t polynomial) noexcept {
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t state = byte;
      for (auto& row : rows_) {
        for (int bit = 0; bit < 8; ++bit) state = times_x(state, polynomial);
        row[byte] = state;
      }
    }
  }

  std::uint32_t update(std::uint32_t state, const char* data, std::size_t size) const noexcept {
    const auto* at = reinterpret_cast<const unsigned char*>(data);
    for (; size >= 8; size -= 8, at += 8) {
      state = rows_[3][at[4]] ^ rows_[2][at[5]] ^ rows_[1][at[6]] ^ rows_[0][at[7]] ^
              rows_[7][(state ^ at[0]) & 0xff] ^ rows_[6][((state >> 8) ^ at[1]) & 0xff] ^
              rows_[5][((state >> 16) ^ at[2]) & 0xff] ^ rows_[4][(state >> 24) ^ at[3]];
    }
    for (; size > 0; --size, ++at) state = (state >> 8) ^ rows_[0][(state ^ *at) & 0xff];
    return state;
  }

 private:
  std::uint32_t rows_[8][256];  // [n][byte] is the CRC of that byte followed by n zero bytes.
};

template <std::uint32_t Polynomial>
struct by_table {
  static constexpr std::uint32_t polynomial = Polynomial;
  static constexpr bool is_instruction = false;

  KWIRE_NOINLINE static std::uint32_t update(std::uint32_t state, const char* data,
                                             std::size_t size) noexcept {
    static const slicing_table table(Polynomial);
    return table.update(state, data, size);
  }
};

}  // namespace KWIRE_NAMESPACE::detail::crc
