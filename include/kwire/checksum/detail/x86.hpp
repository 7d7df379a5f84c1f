// CRC-32C on x86-64, with GCC or Clang.
//
// Each function names the instructions it needs, so the source is the same under any -m flags.
// Builtins stand in for <immintrin.h>, which takes longer to compile than all of kwire's core.
#pragma once

#if defined(__GNUC__) && defined(__x86_64__) && defined(__SSE2__)
#define KWIRE_DETAIL_CRC_X86

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <kwire/checksum/detail/folding.hpp>
#include <kwire/checksum/detail/path.hpp>

// These versions count the 512-bit width as a feature of its own, which a flag can turn off.
#if __GNUC__ == 14 || __GNUC__ == 15 || \
    (defined(__clang__) && !defined(__APPLE__) && __clang_major__ >= 18 && __clang_major__ <= 21)
#define KWIRE_DETAIL_AVX512 "avx512f,evex512,pclmul,vpclmulqdq"
#else
#define KWIRE_DETAIL_AVX512 "avx512f,pclmul,vpclmulqdq"
#endif

namespace KWIRE_NAMESPACE::detail::crc {

struct sse42 {
  template <class Word>
  [[gnu::target("sse4.2")]] static std::uint64_t add(std::uint64_t state, Word word) noexcept {
    const auto narrow = static_cast<std::uint32_t>(state);
    if constexpr (sizeof word == 1) return __builtin_ia32_crc32qi(narrow, word);
    if constexpr (sizeof word == 2) return __builtin_ia32_crc32hi(narrow, word);
    if constexpr (sizeof word == 4) return __builtin_ia32_crc32si(narrow, word);
    if constexpr (sizeof word == 8) return __builtin_ia32_crc32di(state, word);
  }
};

struct xmm_lane {
  using vector [[gnu::vector_size(16)]] = long long;
  vector bits;

  void load(const char* data, std::uint64_t state) noexcept {
    std::memcpy(&bits, data, sizeof bits);
    bits ^= vector{static_cast<long long>(state), 0};
  }

  [[gnu::target("pclmul")]] void fold(fold_factors factors, const xmm_lane& ahead) noexcept {
    const vector by{factors.low, factors.high};
    bits = __builtin_ia32_pclmulqdq128(bits, by, 0x00) ^ ahead.bits ^
           __builtin_ia32_pclmulqdq128(bits, by, 0x11);
  }

  [[gnu::target("sse4.2")]] std::uint32_t finish() const noexcept {
    const std::uint64_t state = sse42::add(0, static_cast<std::uint64_t>(bits[0]));
    return static_cast<std::uint32_t>(sse42::add(state, static_cast<std::uint64_t>(bits[1])));
  }
};

struct ymm_lane {
  using vector [[gnu::vector_size(32)]] = long long;
  // Spelt out, because GCC aligns this vector to 16 bytes in a file compiled without AVX.
  alignas(32) vector bits;

  [[gnu::target("avx2")]] void load(const char* data, std::uint64_t state) noexcept {
    vector loaded;
    std::memcpy(&loaded, data, sizeof loaded);
    bits = loaded ^ vector { static_cast<long long>(state), 0, 0, 0 };
  }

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

  [[gnu::target("avx2,pclmul")]] std::uint32_t finish() const noexcept {
    xmm_lane half{{bits[0], bits[1]}};
    half.fold(folds.over(16), xmm_lane{{bits[2], bits[3]}});
    return half.finish();
  }
};

struct zmm_lane {
  using vector [[gnu::vector_size(64)]] = long long;
  alignas(64) vector bits;

  [[gnu::target(KWIRE_DETAIL_AVX512)]] void load(const char* data, std::uint64_t state) noexcept {
    vector loaded;
    std::memcpy(&loaded, data, sizeof loaded);
    bits = loaded ^ vector { static_cast<long long>(state), 0, 0, 0, 0, 0, 0, 0 };
  }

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

  [[gnu::target(KWIRE_DETAIL_AVX512)]] std::uint32_t finish() const noexcept {
    ymm_lane half{{bits[0], bits[1], bits[2], bits[3]}};
    half.fold(folds.over(32), ymm_lane{{bits[4], bits[5], bits[6], bits[7]}});
    return half.finish();
  }
};

[[gnu::target("sse4.2"), gnu::flatten]] inline std::uint32_t with_sse42(std::uint32_t state,
                                                                        const char* data,
                                                                        std::size_t size) noexcept {
  return serial<sse42>(state, data, size);
}

[[gnu::target("sse4.2,pclmul"), gnu::flatten]] inline std::uint32_t with_pclmulqdq(
    std::uint32_t state, const char* data, std::size_t size) noexcept {
  return folded<sse42, xmm_lane>(state, data, size);
}

[[gnu::target("avx2,pclmul,vpclmulqdq"), gnu::flatten]] inline std::uint32_t with_vpclmulqdq(
    std::uint32_t state, const char* data, std::size_t size) noexcept {
  return folded<sse42, ymm_lane>(state, data, size);
}

[[gnu::target(KWIRE_DETAIL_AVX512), gnu::flatten]] inline std::uint32_t with_avx512(
    std::uint32_t state, const char* data, std::size_t size) noexcept {
  return folded<sse42, zmm_lane>(state, data, size);
}

inline bool has_sse42() noexcept {
  __builtin_cpu_init();  // The first checksum may be taken before the runtime has called it.
  return __builtin_cpu_supports("sse4.2");
}

inline bool has_pclmulqdq() noexcept {
  return has_sse42() && __builtin_cpu_supports("pclmul");
}

inline bool has_vpclmulqdq() noexcept {
  return has_pclmulqdq() && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("vpclmulqdq");
}

inline bool has_avx512() noexcept {
  return has_vpclmulqdq() && __builtin_cpu_supports("avx512f");
}

inline constexpr path paths[] = {
    {"avx512", has_avx512, with_avx512},
    {"vpclmulqdq", has_vpclmulqdq, with_vpclmulqdq},
    {"pclmulqdq", has_pclmulqdq, with_pclmulqdq},
    {"sse4.2", has_sse42, with_sse42},
    portable_path,
};

}  // namespace KWIRE_NAMESPACE::detail::crc

#endif
