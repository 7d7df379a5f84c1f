// The checksum of LZ4 frames. liblz4 has it too, but does not export it.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

constexpr std::uint32_t load_little_endian32(const char* from) noexcept {
  const auto byte = [from](int index) {
    return std::uint32_t{static_cast<unsigned char>(from[index])} << (8 * index);
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
}

/// XXH32 with a seed of 0.
constexpr std::uint32_t xxhash32(std::string_view bytes) noexcept {
  constexpr std::uint32_t prime1 = 2654435761U;
  constexpr std::uint32_t prime2 = 2246822519U;
  constexpr std::uint32_t prime3 = 3266489917U;
  constexpr std::uint32_t prime4 = 668265263U;
  constexpr std::uint32_t prime5 = 374761393U;
  const auto size = static_cast<std::uint32_t>(bytes.size());
  const auto take_word = [&bytes] {
    const std::uint32_t word = load_little_endian32(bytes.data());
    bytes.remove_prefix(4);
    return word;
  };

  std::uint32_t hash = prime5;
  if (bytes.size() >= 16) {
    std::uint32_t sums[] = {prime1 + prime2, prime2, 0, 0 - prime1};
    while (bytes.size() >= 16) {
      for (std::uint32_t& sum : sums) sum = std::rotl(sum + take_word() * prime2, 13) * prime1;
    }
    hash = std::rotl(sums[0], 1) + std::rotl(sums[1], 7) + std::rotl(sums[2], 12) +
           std::rotl(sums[3], 18);
  }
  hash += size;
  while (bytes.size() >= 4) hash = std::rotl(hash + take_word() * prime3, 17) * prime4;
  for (const char byte : bytes) {
    hash = std::rotl(hash + static_cast<unsigned char>(byte) * prime5, 11) * prime1;
  }
  hash = (hash ^ (hash >> 15)) * prime2;
  hash = (hash ^ (hash >> 13)) * prime3;
  return hash ^ (hash >> 16);
}

}  // namespace KWIRE_NAMESPACE::detail
