// The instructions of x86-64, as GCC and Clang spell them. That includes clang-cl.
//
// Each function names the instructions it needs, so the source is the same under any -m flags.
// Builtins stand in for <immintrin.h>, which takes longer to compile than all of kwire's core.
#pragma once

#if (defined(__GNUC__) || defined(__clang__)) && defined(__x86_64__) && defined(__SSE2__) && \
    !defined(_M_ARM64EC)
#define KWIRE_DETAIL_CRC_X86
#define KWIRE_DETAIL_CRC_AVX

#include <cstdint>
#include <cstring>

#include <kwire/checksum/detail/folding.hpp>
#include <kwire/checksum/detail/portable.hpp>
#include <kwire/checksum/detail/vector_lane.hpp>

#define KWIRE_DETAIL_KERNEL(features) [[gnu::target(features), gnu::flatten]]

// These versions count the 512-bit width as a feature of its own, which a flag can turn off.
#if (defined(__GNUC__) && (__GNUC__ == 14 || __GNUC__ == 15)) || \
    (defined(__clang__) && !defined(__APPLE__) && __clang_major__ >= 18 && __clang_major__ <= 21)
#define KWIRE_DETAIL_AVX512 "avx512f,evex512,pclmul,vpclmulqdq"
#else
#define KWIRE_DETAIL_AVX512 "avx512f,pclmul,vpclmulqdq"
#endif

namespace KWIRE_NAMESPACE::detail::crc {

// Not __builtin_cpu_supports, which needs a library that clang-cl does not link.
inline void read_cpuid(int (&registers)[4], int leaf) noexcept {
  __asm__("cpuid"
          : "=a"(registers[0]), "=b"(registers[1]), "=c"(registers[2]), "=d"(registers[3])
          : "a"(leaf), "c"(0));
}

/// A bit for each kind of register that the operating system saves.
inline std::uint32_t saved_registers() noexcept {
  std::uint32_t kinds;
  // Volatile, so that it is not moved ahead of the check that the processor has it.
  __asm__ volatile("xgetbv" : "=a"(kinds) : "c"(0) : "edx");
  return kinds;
}

struct sse42 {
  static constexpr std::uint32_t polynomial = castagnoli;

  [[gnu::target("sse4.2")]] static std::uint64_t add(std::uint64_t state,
                                                     std::uint64_t word) noexcept {
    return __builtin_ia32_crc32di(state, word);
  }
};

struct xmm_lane : vector_lane<16> {
  [[gnu::target("pclmul")]] void fold(fold_factors factors, const xmm_lane& ahead) noexcept {
    const vector by{factors.low, factors.high};
    bits = __builtin_ia32_pclmulqdq128(bits, by, 0x00) ^ ahead.bits ^
           __builtin_ia32_pclmulqdq128(bits, by, 0x11);
  }

  void finish(const fold_table&, char (&rest)[16]) const noexcept {
    std::memcpy(rest, &bits, sizeof rest);
  }
};

struct ymm_lane : vector_lane<32> {
  [[gnu::target("avx2,pclmul,vpclmulqdq")]] void fold(fold_factors factors,
                                                      const ymm_lane& ahead) noexcept {
    const vector by{factors.low, factors.high, factors.low, factors.high};
#if defined(__clang__)
    bits = __builtin_ia32_pclmulqdq256(bits, by, 0x00) ^ ahead.bits ^
           __builtin_ia32_pclmulqdq256(bits, by, 0x11);
#else
    bits = __builtin_ia32_vpclmulqdq_v4di(bits, by, 0x00) ^ ahead.bits ^
           __builtin_ia32_vpclmulqdq_v4di(bits, by, 0x11);
#endif
  }

  [[gnu::target("avx2,pclmul")]] void finish(const fold_table& folds,
                                             char (&rest)[16]) const noexcept {
    xmm_lane half{{{bits[0], bits[1]}}};
    half.fold(folds.over(16), xmm_lane{{{bits[2], bits[3]}}});
    half.finish(folds, rest);
  }
};

struct zmm_lane : vector_lane<64> {
  [[gnu::target(KWIRE_DETAIL_AVX512)]] void fold(fold_factors factors,
                                                 const zmm_lane& ahead) noexcept {
    const auto [low, high] = factors;
    const vector by{low, high, low, high, low, high, low, high};
#if defined(__clang__)
    bits = __builtin_ia32_pclmulqdq512(bits, by, 0x00) ^ ahead.bits ^
           __builtin_ia32_pclmulqdq512(bits, by, 0x11);
#else
    bits = __builtin_ia32_vpclmulqdq_v8di(bits, by, 0x00) ^ ahead.bits ^
           __builtin_ia32_vpclmulqdq_v8di(bits, by, 0x11);
#endif
  }

  [[gnu::target(KWIRE_DETAIL_AVX512)]] void finish(const fold_table& folds,
                                                   char (&rest)[16]) const noexcept {
    ymm_lane half{{{bits[0], bits[1], bits[2], bits[3]}}};
    half.fold(folds.over(32), ymm_lane{{{bits[4], bits[5], bits[6], bits[7]}}});
    half.finish(folds, rest);
  }
};

}  // namespace KWIRE_NAMESPACE::detail::crc

#endif
