// Putting decoded bytes into members of any form, within the memory limit.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/schema/detail/checked_bytes.hpp>
#include <kwire/schema/detail/cursor.hpp>
#include <kwire/schema/member_kinds.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The bytes that a string or an array keeps for its elements.
template <class Container>
KWIRE_INLINE constexpr std::uint64_t memory_of(const Container& container) noexcept {
  constexpr std::uint64_t each = sizeof(typename Container::value_type);
  if constexpr (requires { container.capacity(); }) {
    return container.capacity() * each;
  } else {
    return container.size() * each;
  }
}

template <class Form, class Container>
KWIRE_NOINLINE constexpr bool resize_within_limit(decode_context& context, const char* at,
                                                  Container& container, std::size_t count) {
  if (!context.affords(std::uint64_t{count} * sizeof(typename Container::value_type), at))
    return false;
  if constexpr (requires { typename Form::arena; }) {
    auto* arena = static_cast<typename Form::arena*>(context.arena);
    if (arena != nullptr) Form::move_to_arena(container, *arena);
  }
  container.resize(count);
  return true;
}

/// Gives `count` elements to a string or an array whose contents start `at`. Capacity kept from an
/// earlier decode is charged too, so that no series of messages grows an object past the limit.
template <class Form, class Container>
KWIRE_INLINE constexpr bool make_room(decode_context& context, const char* at, Container& container,
                                      std::size_t count) {
  if (container.size() != count && !resize_within_limit<Form>(context, at, container, count))
    return false;
  return context.charge(memory_of(container), at);
}

template <class Form, class Member>
KWIRE_NOINLINE constexpr bool copy_into(decode_context& context, Member& member,
                                        std::string_view bytes) {
  auto& owner = engage(member);
  if (!make_room<Form>(context, bytes.data(), owner, bytes.size())) return false;
  copy_bytes(owner.data(), bytes);
  return true;
}

/// Takes the next `size` bytes, which are known to be there.
template <class Form, class Member, bool Checked>
KWIRE_INLINE constexpr bool fill_bytes(cursor<Checked>& in, [[maybe_unused]] Member& member,
                                       std::size_t size) {
  [[maybe_unused]] const bytes_view bytes(in.at, size);
  in.at += size;
  if constexpr (borrowed_bytes<unwrapped<Member>>) {
    member = unwrapped<Member>(bytes);
  } else if constexpr (!std::same_as<Member, ignored>) {
    return copy_into<Form>(*in.context, member, bytes);
  }
  return true;
}

template <class Form, class Tags>
KWIRE_COLD constexpr bool copy_unknown_tags(Tags& tags, const char* section,
                                            std::uint32_t known_tags, decode_context* context) {
  auto [next, count] = find_unknown_tags(section, known_tags);
  if (!make_room<Form>(*context, next, tags, count)) return false;
  for (auto& copy : tags) {
    const raw_tag found = take_unknown_tag(next, known_tags);
    copy.tag = found.tag;
    cursor<false> in{found.data.data(), nullptr, context, 0};
    if (!fill_bytes<Form>(in, copy.data, found.data.size())) return false;
  }
  return true;
}

template <class Form, class Tags>
KWIRE_INLINE constexpr bool fill_unknown_tags(Tags& tags, const char* section,
                                              std::uint32_t known_tags, decode_context* context) {
  if constexpr (lazy_array<Tags>) {
    const auto [first, count] = find_unknown_tags(section, known_tags);
    tags = array_access::lazy<Tags>(first, count, wire_facts{.known_tags = known_tags});
    return true;
  } else {
    return copy_unknown_tags<Form>(tags, section, known_tags, context);
  }
}

}  // namespace KWIRE_NAMESPACE::detail
