// CRC-32C on little-endian ARMv8, with GCC or Clang.
//
// Each assembly statement turns on the extension it needs, so no -march flag is involved.
#pragma once

#if defined(__GNUC__) && defined(__AARCH64EL__) && defined(__ARM_NEON) && \
    (defined(__linux__) || defined(__APPLE__))
#define KWIRE_DETAIL_CRC_ARM

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <kwire/checksum/detail/folding.hpp>
#include <kwire/checksum/detail/path.hpp>

namespace KWIRE_NAMESPACE::detail::crc {

struct arm_crc {
  // Volatile, so that no instruction is moved ahead of the check that the processor has it.
  template <class Word>
  static std::uint64_t add(std::uint64_t state, Word word) noexcept {
    if constexpr (sizeof word == 1) {
      __asm__ volatile(".arch_extension crc\n crc32cb %w0, %w0, %w1" : "+r"(state) : "r"(word));
    } else if constexpr (sizeof word == 2) {
      __asm__ volatile(".arch_extension crc\n crc32ch %w0, %w0, %w1" : "+r"(state) : "r"(word));
    } else if constexpr (sizeof word == 4) {
      __asm__ volatile(".arch_extension crc\n crc32cw %w0, %w0, %w1" : "+r"(state) : "r"(word));
    } else {
      __asm__ volatile(".arch_extension crc\n crc32cx %w0, %w0, %x1" : "+r"(state) : "r"(word));
    }
    return state;
  }
};

struct neon_lane {
  using vector [[gnu::vector_size(16)]] = std::uint64_t;
  vector bits;

  void load(const char* data, std::uint64_t state) noexcept {
    std::memcpy(&bits, data, sizeof bits);
    bits ^= vector{state, 0};
  }

  void fold(fold_factors factors, const neon_lane& ahead) noexcept {
    const vector by{factors.low, factors.high};
    vector low;
    vector high;
    __asm__ volatile(
        ".arch_extension aes\n"
        "pmull %0.1q, %2.1d, %3.1d\n"
        "pmull2 %1.1q, %2.2d, %3.2d"
        : "=&w"(low), "=w"(high)
        : "w"(bits), "w"(by));
    bits = low ^ ahead.bits ^ high;
  }

  std::uint32_t finish() const noexcept {
    return static_cast<std::uint32_t>(arm_crc::add(arm_crc::add(0, bits[0]), bits[1]));
  }
};

inline std::uint32_t with_arm_crc(std::uint32_t state, const char* data,
                                  std::size_t size) noexcept {
  return serial<arm_crc>(state, data, size);
}

inline std::uint32_t with_pmull(std::uint32_t state, const char* data, std::size_t size) noexcept {
  return folded<arm_crc, neon_lane>(state, data, size);
}

#if defined(__APPLE__)

inline constexpr auto has_arm_crc = always;
inline constexpr auto has_pmull = always;

#else

// Declared here because <sys/auxv.h> would bring the thousands of macros in <elf.h> to every user.
[[gnu::visibility("default")]] unsigned long auxiliary_value(unsigned long key) noexcept
    __asm__("getauxval");

inline bool has_capability(int bit) noexcept {
  constexpr unsigned long hardware_capabilities = 16;  // AT_HWCAP
  return ((auxiliary_value(hardware_capabilities) >> bit) & 1) != 0;
}

inline bool has_arm_crc() noexcept {
  return has_capability(7);  // HWCAP_CRC32
}

inline bool has_pmull() noexcept {
  return has_arm_crc() && has_capability(4);  // HWCAP_PMULL
}

#endif

inline constexpr path paths[] = {
    {"pmull", has_pmull, with_pmull},
    {"armv8-crc", has_arm_crc, with_arm_crc},
    portable_path,
};

}  // namespace KWIRE_NAMESPACE::detail::crc

#endif
