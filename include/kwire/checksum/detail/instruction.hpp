// A CRC from a little-endian processor's CRC instruction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail::crc {

KWIRE_INLINE std::uint64_t word_at(const char* data) noexcept {
  std::uint64_t word;
  std::memcpy(&word, data, sizeof word);
  return word;
}

KWIRE_INLINE std::uint64_t short_word_at(const char* data, std::size_t size) noexcept {
  std::uint64_t word = 0;
  while (size > 0) word = (word << 8) | static_cast<unsigned char>(data[--size]);
  return word;
}

/// `Instruction::add(state, word)` feeds eight bytes to the register. The register is held in 64
/// bits, so that no step has to widen it.
template <class Instruction>
struct by_instruction {
  static constexpr std::uint32_t polynomial = Instruction::polynomial;
  static constexpr bool is_instruction = true;

  KWIRE_INLINE static std::uint64_t add_32(std::uint64_t state, const char* data) noexcept {
    state = Instruction::add(state, word_at(data));
    state = Instruction::add(state, word_at(data + 8));
    state = Instruction::add(state, word_at(data + 16));
    return Instruction::add(state, word_at(data + 24));
  }

  /// One chain of instructions, each waiting for the last. The best there is for a short input.
  KWIRE_INLINE static std::uint32_t update(std::uint32_t start, const char* data,
                                           std::size_t size) noexcept {
    std::uint64_t state = start;
    const char* const end = data + size;
    if (const std::size_t odd = size % 8; odd != 0) {
      // Zeros leave an empty register empty, so the odd bytes go behind zeros, in one step. What
      // they do not reach of the register only shifts.
      const std::uint64_t word = size < 8 ? short_word_at(data, size) : word_at(data);
      state = Instruction::add(0, (state ^ word) << (64 - 8 * odd)) ^ (state >> (8 * odd));
      data += odd;
    }
    if (size & 8) {
      state = Instruction::add(state, word_at(data));
      data += 8;
    }
    if (size & 16) {
      state = Instruction::add(Instruction::add(state, word_at(data)), word_at(data + 8));
      data += 16;
    }
    for (; data != end; data += 32) state = add_32(state, data);
    return static_cast<std::uint32_t>(state);
  }
};

}  // namespace KWIRE_NAMESPACE::detail::crc
