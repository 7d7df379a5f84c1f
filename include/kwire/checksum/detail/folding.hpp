// A CRC from a processor's carry-less multiplier, for any polynomial.
//
// A `Lane` wraps a vector register. It can `load` bytes, `keep` those under a mask, `add` a CRC to
// its first four, `fold` itself onto another lane, and `finish` by folding itself down to 16 bytes.
// Lanes go by reference: by value, their calling convention would depend on the instruction set,
// and these templates have none until they are inlined.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/checksum/detail/portable.hpp>
#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail::crc {

/// Multiplying the two halves of 16 bytes by these, and adding the products to the 16 bytes that
/// lie some distance ahead, leaves the CRC as it was. That is a fold.
struct fold_factors {
  std::uint32_t low;
  std::uint32_t high;
};

/// The factors for each distance of up to `longest` bytes.
class fold_table {
 public:
  static constexpr std::size_t longest = 256;

  // For a distance of n bits they are x^(n+64) and x^n, less the 33 places that a product moves
  // by when a 32-bit factor is read as 64 bits in this bit order.
  constexpr explicit fold_table(std::uint32_t polynomial) noexcept {
    // Four bits a step, because the compiler does this in every file that includes it.
    std::uint32_t times_x4[16]{};
    for (std::uint32_t bits = 0; bits < 16; ++bits) {
      times_x4[bits] = bits;
      for (int bit = 0; bit < 4; ++bit) times_x4[bits] = times_x(times_x4[bits], polynomial);
    }
    std::uint32_t power = 0x80000000;  // x^0
    for (int bit = 0; bit < 33; ++bit) power = over_x(power, polynomial);
    for (std::uint32_t& row : powers_) {
      row = power;
      power = (power >> 4) ^ times_x4[power & 15];
      power = (power >> 4) ^ times_x4[power & 15];
    }
  }

  constexpr fold_factors over(std::size_t bytes) const noexcept {
    return {powers_[bytes + 8], powers_[bytes]};
  }

 private:
  static constexpr std::uint32_t over_x(std::uint32_t power, std::uint32_t polynomial) noexcept {
    return (power >> 31) != 0 ? ((power ^ polynomial) << 1) | 1 : power << 1;
  }

  std::uint32_t powers_[longest + 9]{};  // [n] is x^(8n-33).
};

template <std::uint32_t Polynomial>
inline constexpr fold_table folds_for{Polynomial};

/// Read from `count` bytes before its middle, this keeps the first `count` bytes of a lane.
inline constexpr std::int64_t head_mask[16] = {-1, -1, -1, -1, -1, -1, -1, -1};

/// The CRC instruction and the multiplier are separate parts of a core, so each gets a share of a
/// unit: `Share` bytes for the instruction, and then a vector. The CRC of the first share is added
/// to the start of the second, as a register always is to the bytes that follow it. So no unit
/// waits for another, and memory is read in order.
template <class Scalar, std::size_t Share, class Lane>
KWIRE_INLINE void load_unit(Lane& lane, const char*& data) noexcept {
  lane.load(data + Share);
  if constexpr (Share == 32) lane.add(Scalar::add_32(0, data));
  if constexpr (Share == 64) lane.add(Scalar::add_32(Scalar::add_32(0, data), data + 32));
  data += Share + sizeof lane;
}

template <class Scalar, std::size_t Share, class Lane>
KWIRE_INLINE void fold_into_unit(Lane& lane, const char*& data, fold_factors factors) noexcept {
  Lane next;
  load_unit<Scalar, Share>(next, data);
  lane.fold(factors, next);
}

/// `Scalar` is `by_instruction` or `by_table`. It takes a short input, and the 16 bytes that a long
/// one is folded to.
template <class Scalar, class Lane>
KWIRE_INLINE std::uint32_t folded(std::uint32_t state, const char* data,
                                  std::size_t size) noexcept {
  constexpr const fold_table& folds = folds_for<Scalar::polynomial>;
  constexpr std::size_t width = sizeof(Lane);
  // A share is a whole number of vectors. With the widest, only the first lane has one.
  constexpr std::size_t share = Scalar::is_instruction && width <= 32 ? 32 : 0;
  constexpr std::size_t first_share = Scalar::is_instruction && width > 32 ? width : share;
  constexpr std::size_t unit = share + width;
  constexpr std::size_t stride = first_share + width + 2 * unit;
  static_assert(stride <= fold_table::longest);

  constexpr std::size_t longest_scalar = Scalar::is_instruction ? 128 : width;
  if (size <= longest_scalar) return Scalar::update(state, data, size);

  // The odd bytes are a fold over a shorter distance. So they need no branch, which sizes that
  // vary would make the processor mispredict.
  const char* const end = data + size;
  const std::size_t head = (size - 1) % width + 1;
  Lane first;
  Lane mask;
  first.load(data);
  mask.load(reinterpret_cast<const char*>(head_mask + 8) - head);
  first.keep(mask);
  first.add(state);
  data += head;
  fold_into_unit<Scalar, 0>(first, data, folds.over(head));

  if (size > width + 2 * unit + stride) {  // Three lanes hide the multiplier's latency.
    Lane second;
    Lane third;
    load_unit<Scalar, share>(second, data);
    load_unit<Scalar, share>(third, data);
    for (const char* const last = end - stride; data <= last;) {
      fold_into_unit<Scalar, first_share>(first, data, folds.over(stride));
      fold_into_unit<Scalar, share>(second, data, folds.over(stride));
      fold_into_unit<Scalar, share>(third, data, folds.over(stride));
    }
    second.fold(folds.over(unit), third);
    first.fold(folds.over(2 * unit), second);
  }

  if constexpr (share != 0) {
    for (const char* const last = end - unit; data <= last;) {
      fold_into_unit<Scalar, share>(first, data, folds.over(unit));
    }
  }
  while (data != end) fold_into_unit<Scalar, 0>(first, data, folds.over(width));
  char rest[16];
  first.finish(folds, rest);
  return Scalar::update(0, rest, sizeof rest);
}

}  // namespace KWIRE_NAMESPACE::detail::crc
