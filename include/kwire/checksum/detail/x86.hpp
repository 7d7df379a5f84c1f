// The paths of x86-64, and which of them a processor has.
#pragma once

#include <kwire/checksum/detail/x86_gnu.hpp>
#include <kwire/checksum/detail/x86_msvc.hpp>

#if defined(KWIRE_DETAIL_CRC_X86)

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kwire/checksum/detail/folding.hpp>
#include <kwire/checksum/detail/instruction.hpp>
#include <kwire/checksum/detail/path.hpp>
#include <kwire/checksum/detail/portable.hpp>

namespace KWIRE_NAMESPACE::detail::crc {

/// The CRC instruction of x86 knows one polynomial. For the other, the "sse4.2" path is the table.
template <std::uint32_t Polynomial>
using x86_scalar =
    std::conditional_t<Polynomial == castagnoli, by_instruction<sse42>, by_table<Polynomial>>;

enum class cpuid_register { eax, ebx, ecx, edx };

inline std::uint32_t cpuid(int leaf, cpuid_register wanted) noexcept {
  int registers[4];
  read_cpuid(registers, leaf);
  return static_cast<std::uint32_t>(registers[static_cast<int>(wanted)]);
}

constexpr bool has_bit(std::uint32_t bits, int bit) noexcept {
  return ((bits >> bit) & 1) != 0;
}

inline bool has_sse42() noexcept {
  return has_bit(cpuid(1, cpuid_register::ecx), 20);
}

template <std::uint32_t Polynomial>
KWIRE_DETAIL_KERNEL("sse4.2")
std::uint32_t with_sse42(std::uint32_t state, const char* data, std::size_t size) noexcept {
  return x86_scalar<Polynomial>::update(state, data, size);
}

inline bool has_pclmulqdq() noexcept {
  return has_sse42() && has_bit(cpuid(1, cpuid_register::ecx), 1);
}

template <std::uint32_t Polynomial>
KWIRE_DETAIL_KERNEL("sse4.2,pclmul")
std::uint32_t with_pclmulqdq(std::uint32_t state, const char* data, std::size_t size) noexcept {
  return folded<x86_scalar<Polynomial>, xmm_lane>(state, data, size);
}

#if defined(KWIRE_DETAIL_CRC_AVX)

inline bool system_saves(std::uint32_t kinds) noexcept {
  const bool has_xgetbv = has_bit(cpuid(1, cpuid_register::ecx), 27);
  return has_xgetbv && (saved_registers() & kinds) == kinds;
}

inline bool has_vpclmulqdq() noexcept {
  constexpr std::uint32_t avx_registers = 0x06;
  const std::uint32_t last_leaf = cpuid(0, cpuid_register::eax);
  if (last_leaf < 7 || !has_pclmulqdq() || !system_saves(avx_registers)) return false;
  const bool has_avx2 = has_bit(cpuid(7, cpuid_register::ebx), 5);
  return has_avx2 && has_bit(cpuid(7, cpuid_register::ecx), 10);
}

template <std::uint32_t Polynomial>
KWIRE_DETAIL_KERNEL("avx2,pclmul,vpclmulqdq")
std::uint32_t with_vpclmulqdq(std::uint32_t state, const char* data, std::size_t size) noexcept {
  return folded<x86_scalar<Polynomial>, ymm_lane>(state, data, size);
}

inline bool has_avx512() noexcept {
  constexpr std::uint32_t avx512_registers = 0xe0;
  return has_vpclmulqdq() && system_saves(avx512_registers) &&
         has_bit(cpuid(7, cpuid_register::ebx), 16);
}

template <std::uint32_t Polynomial>
KWIRE_DETAIL_KERNEL(KWIRE_DETAIL_AVX512)
std::uint32_t with_avx512(std::uint32_t state, const char* data, std::size_t size) noexcept {
  return folded<x86_scalar<Polynomial>, zmm_lane>(state, data, size);
}

#endif

template <std::uint32_t Polynomial>
inline constexpr path paths_for[] = {
#if defined(KWIRE_DETAIL_CRC_AVX)
    {"avx512", has_avx512, with_avx512<Polynomial>},
    {"vpclmulqdq", has_vpclmulqdq, with_vpclmulqdq<Polynomial>},
#endif
    {"pclmulqdq", has_pclmulqdq, with_pclmulqdq<Polynomial>},
    {"sse4.2", has_sse42, with_sse42<Polynomial>},
    portable_path<Polynomial>,
};

}  // namespace KWIRE_NAMESPACE::detail::crc

#endif
