// Walking a section of tagged fields that has been checked already.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/core/bytes.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Tags may come in any order, but finding repeats among many would take quadratic time.
inline constexpr std::size_t max_unordered_tags = 64;

KWIRE_INLINE constexpr std::uint32_t take_checked_varint(const char*& at) noexcept {
  std::uint32_t value = static_cast<unsigned char>(*at++);
  if (value < 0x80) [[likely]] {
    return value;
  }
  value &= 0x7f;
  for (unsigned shift = 7;; shift += 7) {
    const std::uint32_t byte = static_cast<unsigned char>(*at++);
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
}

struct raw_tag {
  std::uint32_t tag;
  bytes_view data;
};

constexpr raw_tag take_tag(const char*& at) noexcept {
  const std::uint32_t tag = take_checked_varint(at);
  const std::uint32_t size = take_checked_varint(at);
  at += size;
  return {tag, {at - size, size}};
}

constexpr bool is_known_tag(std::uint32_t tag, std::uint32_t known_tags) noexcept {
  return tag < 32 && ((known_tags >> tag) & 1) != 0;
}

/// Takes the next tag that is not a known one. There has to be one.
KWIRE_NOINLINE constexpr raw_tag take_unknown_tag(const char*& at,
                                                  std::uint32_t known_tags) noexcept {
  raw_tag next = take_tag(at);
  while (is_known_tag(next.tag, known_tags)) next = take_tag(at);
  return next;
}

KWIRE_NOINLINE constexpr const char* end_of_tags(const char* section) noexcept {
  for (std::uint32_t left = take_checked_varint(section); left > 0; --left) take_tag(section);
  return section;
}

/// The start of the tag's value, or null.
KWIRE_NOINLINE constexpr const char* find_tag(const char* section, std::int32_t tag) noexcept {
  for (std::uint32_t left = take_checked_varint(section); left > 0; --left) {
    const raw_tag next = take_tag(section);
    if (next.tag == static_cast<std::uint32_t>(tag)) return next.data.data();
  }
  return nullptr;
}

struct unknown_tag_run {
  const char* first;
  std::size_t count;
};

KWIRE_NOINLINE constexpr unknown_tag_run find_unknown_tags(const char* section,
                                                           std::uint32_t known_tags) noexcept {
  std::uint32_t left = take_checked_varint(section);
  unknown_tag_run run{section, 0};
  for (; left > 0; --left) {
    if (!is_known_tag(take_tag(section).tag, known_tags)) ++run.count;
  }
  return run;
}

}  // namespace KWIRE_NAMESPACE::detail
