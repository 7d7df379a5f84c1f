// CRC-32C from a processor's CRC instruction, alone or together with its carry-less multiplier.
//
// `Instruction::add(state, word)` feeds an integer of 1, 2, 4 or 8 bytes to the register. A `Lane`
// wraps a vector register. Lanes go by reference: by value, their calling convention would depend
// on the instruction set, and these templates have none until they are inlined.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <kwire/checksum/detail/portable.hpp>
#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail::crc {

template <class Instruction, class Word>
KWIRE_INLINE void take(std::uint64_t& state, const char*& data) noexcept {
  Word word;
  std::memcpy(&word, data, sizeof word);
  state = Instruction::add(state, word);
  data += sizeof word;
}

template <class Instruction>
KWIRE_INLINE void take_16(std::uint64_t& state, const char*& data) noexcept {
  take<Instruction, std::uint64_t>(state, data);
  take<Instruction, std::uint64_t>(state, data);
}

template <class Instruction>
KWIRE_INLINE void take_32(std::uint64_t& state, const char*& data) noexcept {
  take_16<Instruction>(state, data);
  take_16<Instruction>(state, data);
}

/// One chain of instructions, each waiting for the last. The best there is for a short input.
template <class Instruction>
KWIRE_INLINE std::uint32_t serial(std::uint64_t state, const char* data,
                                  std::size_t size) noexcept {
  for (const char* const end = data + size / 32 * 32; data != end;) {
    take_32<Instruction>(state, data);
  }
  if (size % 32 == 0) return static_cast<std::uint32_t>(state);
  if (size & 16) take_16<Instruction>(state, data);
  if (size & 8) take<Instruction, std::uint64_t>(state, data);
  if (size & 4) take<Instruction, std::uint32_t>(state, data);
  if (size & 2) take<Instruction, std::uint16_t>(state, data);
  if (size & 1) take<Instruction, std::uint8_t>(state, data);
  return static_cast<std::uint32_t>(state);
}

/// Multiplying the two halves of 16 bytes by these, and adding the products to the 16 bytes that
/// lie some distance ahead, leaves the CRC as it was. That is a fold.
struct fold_factors {
  std::uint32_t low;
  std::uint32_t high;
};

/// The factors for each distance that is a multiple of 16 bytes.
class fold_table {
 public:
  // For a distance of n bits they are x^(n+64) and x^n, less the 33 places that a product moves
  // by when a 32-bit factor is read as 64 bits in this bit order.
  constexpr fold_table() noexcept {
    std::uint32_t power = 1;  // x^31
    for (fold_factors& factors : rows_) {
      factors.high = power = times_x64(power);
      factors.low = power = times_x64(power);
    }
  }

  constexpr fold_factors over(std::size_t bytes) const noexcept { return rows_[bytes / 16 - 1]; }

 private:
  static constexpr std::uint32_t times_x64(std::uint32_t power) noexcept {
    for (int bit = 0; bit < 64; ++bit) power = times_x(power, castagnoli);
    return power;
  }

  fold_factors rows_[18]{};  // Up to three of the widest units.
};

inline constexpr fold_table folds;

/// The CRC instruction and the multiplier are separate parts of a core, so each gets a share of
/// every unit: 32 bytes for the instruction, then a vector. The CRC of the first share is added to
/// the start of the second, as a register always is to the bytes that follow it. So no unit waits
/// for another, and memory is read in order.
template <class Instruction, class Lane>
KWIRE_INLINE void load_unit(Lane& lane, const char*& data, std::uint64_t state = 0) noexcept {
  take_32<Instruction>(state, data);
  lane.load(data, state);
  data += sizeof lane;
}

template <class Instruction, class Lane>
KWIRE_INLINE void fold_into_unit(Lane& lane, const char*& data, fold_factors factors) noexcept {
  Lane next;
  load_unit<Instruction>(next, data);
  lane.fold(factors, next);
}

template <class Instruction, class Lane>
KWIRE_INLINE std::uint32_t folded(std::uint32_t state, const char* data,
                                  std::size_t size) noexcept {
  constexpr std::size_t unit = 32 + sizeof(Lane);
  if (size < 2 * unit) return serial<Instruction>(state, data, size);

  // The odd bytes go first, where their chain overlaps with the work on later units.
  const char* const end = data + size;
  state = serial<Instruction>(state, data, size % unit);
  data += size % unit;
  Lane first;
  load_unit<Instruction>(first, data, state);

  if (size >= 3 * unit) {  // Three lanes hide the multiplier's latency.
    Lane second;
    Lane third;
    load_unit<Instruction>(second, data);
    load_unit<Instruction>(third, data);
    for (const char* const last = end - 3 * unit; data <= last;) {
      fold_into_unit<Instruction>(first, data, folds.over(3 * unit));
      fold_into_unit<Instruction>(second, data, folds.over(3 * unit));
      fold_into_unit<Instruction>(third, data, folds.over(3 * unit));
    }
    second.fold(folds.over(unit), third);
    first.fold(folds.over(2 * unit), second);
  }

  while (data != end) fold_into_unit<Instruction>(first, data, folds.over(unit));
  return first.finish();
}

}  // namespace KWIRE_NAMESPACE::detail::crc
