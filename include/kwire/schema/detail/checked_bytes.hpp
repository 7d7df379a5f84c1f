// Taking values from bytes that have been checked, as far as that needs no decoder.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include <kwire/core/detail/endian.hpp>
#include <kwire/core/uuid.hpp>
#include <kwire/schema/detail/tag_section.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Stands in for a member whose value is only checked or stepped over.
struct ignored {};

template <class T>
KWIRE_INLINE constexpr T load_fixed(const char* from) noexcept {
  if constexpr (std::same_as<T, bool>) {
    return *from != 0;
  } else if constexpr (std::same_as<T, double>) {
    return std::bit_cast<double>(load<std::uint64_t>(from));
  } else if constexpr (std::same_as<T, uuid>) {
    return {load<std::int64_t>(from), load<std::int64_t>(from + 8)};
  } else {
    return load<T>(from);
  }
}

/// Of a string that is not null.
KWIRE_INLINE constexpr std::size_t take_checked_string_size(const char*& at,
                                                            bool flexible) noexcept {
  if (flexible) return take_checked_varint(at) - 1;
  at += sizeof(std::uint16_t);
  return load<std::uint16_t>(at - sizeof(std::uint16_t));
}

/// What a lazy array remembers about the bytes that it stands for.
struct wire_facts {
  std::int16_t version = 0;
  bool flexible = false;
  bool untagged = false;         ///< No element has a tag, so fixed-size ones can be jumped over.
  std::uint32_t known_tags = 0;  ///< For a list of unknown tags: the ones to step over.
};

/// Its `read(at, facts, element)` takes one struct of a lazy array, and returns the start of the
/// next. The decoder defines it, so a file that walks such an array has to include the codec.
template <class Struct>
struct reader_from_codec_hpp;

}  // namespace KWIRE_NAMESPACE::detail
