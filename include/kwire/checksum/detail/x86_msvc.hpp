// The instructions of x86-64, as MSVC spells them. It allows an intrinsic in any function.
//
// There are no AVX lanes. They would bring <immintrin.h> to every user, and MSVC 19.38 can compile
// AVX2 intrinsics to AVX-512 instructions.
#pragma once

#if defined(_MSC_VER) && !defined(__clang__) && defined(_M_X64) && !defined(_M_ARM64EC)
#define KWIRE_DETAIL_CRC_X86

#include <cstdint>

#include <nmmintrin.h>
#include <wmmintrin.h>

#include <kwire/checksum/detail/folding.hpp>
#include <kwire/checksum/detail/portable.hpp>

#define KWIRE_DETAIL_KERNEL(features)

// Declared here because <intrin.h> includes every other header of intrinsics.
extern "C" void __cpuidex(int registers[4], int leaf, int subleaf);
#pragma intrinsic(__cpuidex)

namespace KWIRE_NAMESPACE::detail::crc {

inline void read_cpuid(int (&registers)[4], int leaf) noexcept {
  __cpuidex(registers, leaf, 0);
}

struct sse42 {
  static constexpr std::uint32_t polynomial = castagnoli;

  static std::uint64_t add(std::uint64_t state, std::uint64_t word) noexcept {
    return _mm_crc32_u64(state, word);
  }
};

struct xmm_lane {
  __m128i bits;

  void load(const char* data) noexcept {
    bits = _mm_loadu_si128(reinterpret_cast<const __m128i*>(data));
  }

  void keep(const xmm_lane& mask) noexcept { bits = _mm_and_si128(bits, mask.bits); }

  void add(std::uint64_t state) noexcept {
    bits = _mm_xor_si128(bits, _mm_cvtsi32_si128(static_cast<int>(state)));
  }

  void fold(fold_factors factors, const xmm_lane& ahead) noexcept {
    const __m128i by = _mm_set_epi64x(factors.high, factors.low);
    const __m128i low = _mm_clmulepi64_si128(bits, by, 0x00);
    const __m128i high = _mm_clmulepi64_si128(bits, by, 0x11);
    bits = _mm_xor_si128(_mm_xor_si128(low, ahead.bits), high);
  }

  void finish(const fold_table&, char (&rest)[16]) const noexcept {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(rest), bits);
  }
};

}  // namespace KWIRE_NAMESPACE::detail::crc

#endif
