// The paths of little-endian ARMv8, and which of them a processor has.
//
// Each assembly statement turns on the extension it needs, so no -march flag is involved. MSVC has
// no assembly, and gets the CRC instructions alone.
#pragma once

#if (defined(__GNUC__) || defined(__clang__)) && defined(__AARCH64EL__) && defined(__ARM_NEON) && \
    (defined(__linux__) || defined(__APPLE__) || defined(_WIN32))
#define KWIRE_DETAIL_CRC_ARM
#define KWIRE_DETAIL_CRC_ARM_ASSEMBLY
#elif defined(_MSC_VER) && !defined(__clang__) && defined(_M_ARM64)
#define KWIRE_DETAIL_CRC_ARM
#include <intrin.h>
#endif

#if defined(KWIRE_DETAIL_CRC_ARM)

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <kwire/checksum/detail/folding.hpp>
#include <kwire/checksum/detail/instruction.hpp>
#include <kwire/checksum/detail/path.hpp>
#include <kwire/checksum/detail/portable.hpp>
#include <kwire/checksum/detail/vector_lane.hpp>

#if defined(_WIN32)
// Declared here because <windows.h> would bring its macros to every user.
extern "C" __declspec(dllimport) int IsProcessorFeaturePresent(unsigned long feature);
#endif

namespace KWIRE_NAMESPACE::detail::crc {

#if defined(_WIN32)

inline bool has_arm_crc() noexcept {
  return IsProcessorFeaturePresent(31) != 0;  // PF_ARM_V8_CRC32_INSTRUCTIONS_AVAILABLE
}

inline bool has_pmull() noexcept {
  return has_arm_crc() &&
         IsProcessorFeaturePresent(30) != 0;  // PF_ARM_V8_CRYPTO_INSTRUCTIONS_AVAILABLE
}

#elif defined(__APPLE__)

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

template <std::uint32_t Polynomial>
struct arm_crc {
  static_assert(Polynomial == castagnoli || Polynomial == ieee);
  static constexpr std::uint32_t polynomial = Polynomial;

  static std::uint64_t add(std::uint64_t state, std::uint64_t word) noexcept {
#if defined(KWIRE_DETAIL_CRC_ARM_ASSEMBLY)
    // Volatile, so that no instruction is moved ahead of the check that the processor has it.
    if constexpr (Polynomial == castagnoli) {
      __asm__ volatile(".arch_extension crc\n crc32cx %w0, %w0, %x1" : "+r"(state) : "r"(word));
    } else {
      __asm__ volatile(".arch_extension crc\n crc32x %w0, %w0, %x1" : "+r"(state) : "r"(word));
    }
    return state;
#else
    const auto narrow = static_cast<std::uint32_t>(state);
    return Polynomial == castagnoli ? __crc32cd(narrow, word) : __crc32d(narrow, word);
#endif
  }
};

#if defined(KWIRE_DETAIL_CRC_ARM_ASSEMBLY)

struct neon_lane : vector_lane<16> {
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

  void finish(const fold_table&, char (&rest)[16]) const noexcept {
    std::memcpy(rest, &bits, sizeof rest);
  }
};

template <std::uint32_t Polynomial>
std::uint32_t with_pmull(std::uint32_t state, const char* data, std::size_t size) noexcept {
  return folded<by_instruction<arm_crc<Polynomial>>, neon_lane>(state, data, size);
}

#endif

template <std::uint32_t Polynomial>
std::uint32_t with_arm_crc(std::uint32_t state, const char* data, std::size_t size) noexcept {
  return by_instruction<arm_crc<Polynomial>>::update(state, data, size);
}

template <std::uint32_t Polynomial>
inline constexpr path paths_for[] = {
#if defined(KWIRE_DETAIL_CRC_ARM_ASSEMBLY)
    {"pmull", has_pmull, with_pmull<Polynomial>},
#endif
    {"armv8-crc", has_arm_crc, with_arm_crc<Polynomial>},
    portable_path<Polynomial>,
};

}  // namespace KWIRE_NAMESPACE::detail::crc

#endif
