// Putting decoded bytes into members of any form, within the memory limit.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <kwire/schema/cursor.hpp>
#include <kwire/schema/member_kinds.hpp>

namespace kwire::inline v1::detail {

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

template <class Container>
KWIRE_INLINE constexpr std::size_t capacity_of(const Container& container) noexcept {
  if constexpr (requires { container.capacity(); }) {
    return container.capacity();
  } else {
    return container.size();
  }
}

/// Asks for exactly `count`: left to itself a container doubles, past what was charged.
template <class Container>
KWIRE_NOINLINE constexpr void resize_exactly(Container& container, std::size_t count) {
  if constexpr (requires { container.reserve(count); }) {
    if (count > container.capacity()) container.reserve(count);
  }
  container.resize(count);
}

/// Gives a string or an array `count` elements. Capacity that it kept from an earlier decode is
/// charged too, so that no series of messages can grow a reused object past the limit.
template <class Form, class Container, bool Checked>
KWIRE_INLINE constexpr bool make_room(const cursor<Checked> in, Container& container,
                                      std::size_t count) {
  if constexpr (requires { typename Form::arena; }) {
    auto* arena = static_cast<typename Form::arena*>(in.context->arena);
    if (arena != nullptr) Form::move_to_arena(container, *arena);
  }
  constexpr std::uint64_t each = sizeof(typename Container::value_type);
  const std::size_t held = capacity_of(container);
  if (container.size() == count) return in.charge(held * each);
  if (!in.charge((held > count ? held : count) * each)) return false;
  resize_exactly(container, count);
  return true;
}

/// Takes the next `size` bytes, which are known to be there.
template <class Form, class T, bool Checked>
KWIRE_INLINE constexpr bool fill_bytes(cursor<Checked>& in, T& member, std::size_t size) {
  const bytes_view bytes(in.at, size);
  if constexpr (borrowed_bytes<T>) {
    member = bytes;
  } else if constexpr (!std::same_as<T, ignored>) {
    if (!make_room<Form>(in, member, size)) return false;
    copy_bytes(member.data(), bytes);
  }
  in.at += size;
  return true;
}

template <class Form, class Tags>
KWIRE_COLD constexpr bool copy_unknown_tags(Tags& tags, const char* section,
                                            std::uint32_t known_tags, decode_context* context) {
  auto [next, count] = find_unknown_tags(section, known_tags);
  cursor<false> in{next, nullptr, context, 0};
  if (!make_room<Form>(in, tags, count)) return false;
  for (auto& copy : tags) {
    const raw_tag found = take_unknown_tag(next, known_tags);
    copy.tag = found.tag;
    in.at = found.data.data();
    if (!fill_bytes<Form>(in, copy.data, found.data.size())) return false;
  }
  return true;
}

template <class Form, class Tags>
KWIRE_INLINE constexpr bool fill_unknown_tags(Tags& tags, const char* section,
                                              std::uint32_t known_tags, decode_context* context) {
  if constexpr (lazy_array<Tags>) {
    const auto [first, count] = find_unknown_tags(section, known_tags);
    tags = Tags(typename Tags::lazy_tag{}, first, count, {.known_tags = known_tags});
    return true;
  } else {
    return copy_unknown_tags<Form>(tags, section, known_tags, context);
  }
}

}  // namespace kwire::inline v1::detail
