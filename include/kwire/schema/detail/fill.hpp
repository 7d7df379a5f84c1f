// Putting decoded bytes into members of any form, within the memory limit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <kwire/schema/detail/blank.hpp>
#include <kwire/schema/detail/checked_bytes.hpp>
#include <kwire/schema/detail/cursor.hpp>
#include <kwire/schema/detail/std_containers.hpp>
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

/// Readies a container for a new size of `count` elements, unless those pass the limit.
template <class Form, class Container>
KWIRE_INLINE constexpr bool prepare_to_resize(decode_context& context, const char* at,
                                              Container& container, std::size_t count) {
  if (!context.affords(std::uint64_t{count} * sizeof(typename Container::value_type), at))
    return false;
  if constexpr (requires { typename Form::arena; }) {
    auto* arena = static_cast<typename Form::arena*>(context.arena);
    if (arena != nullptr) Form::move_to_arena(container, *arena);
  }
  return true;
}

/// Gives blank structs to a vector that has no memory to reuse, and says whether it did.
template <class Form, class Vector>
KWIRE_INLINE constexpr bool start_with_blanks(Vector& vector, std::size_t count,
                                              [[maybe_unused]] void* any_arena) {
  using element = typename Vector::value_type;
  if (vector.capacity() != 0) return false;
  if constexpr (requires { typename Form::arena; }) {
    auto* arena = static_cast<typename Form::arena*>(any_arena);
    if (arena == nullptr) return false;
    replace_elements(vector, count, blank_of<element, typename Form::arena>{arena});
  } else {
    replace_elements(vector, count, blank_of<element, void>{});
  }
  return true;
}

template <class Form, class Container>
KWIRE_NOINLINE constexpr bool resize_within_limit(decode_context& context, const char* at,
                                                  Container& container, std::size_t count) {
  if (!prepare_to_resize<Form>(context, at, container, count)) return false;
  if constexpr (is_std_vector<Container> && message_struct<typename Container::value_type>) {
    if (start_with_blanks<Form>(container, count, context.arena)) return true;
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

/// Numbers or ids as they lie in the input.
template <class T>
struct fixed_elements {
  const char* first;

  KWIRE_INLINE constexpr T operator[](std::size_t index) const noexcept {
    return load_fixed<T>(first + index * sizeof(T));
  }
};

template <class Form, class Vector>
KWIRE_NOINLINE constexpr bool load_into_new_memory(decode_context& context, const char* at,
                                                   Vector& vector, std::size_t count) {
  if (!prepare_to_resize<Form>(context, at, vector, count)) return false;
  replace_elements(vector, count, fixed_elements<typename Vector::value_type>{at});
  return context.charge(memory_of(vector), at);
}

/// Takes the next `count` numbers or ids, which are known to be there.
template <class Form, class Array, bool Checked>
KWIRE_INLINE constexpr bool fill_fixed(cursor<Checked>& in, Array& array, std::size_t count) {
  using element = typename Array::value_type;
  if constexpr (is_std_vector<Array>) {
    if (array.size() != count && array.capacity() < count) {
      const char* const first = std::exchange(in.at, in.at + count * sizeof(element));
      return load_into_new_memory<Form>(*in.context, first, array, count);
    }
  }
  if (!make_room<Form>(*in.context, in.at, array, count)) return false;
  for (auto& each : array) {
    each = load_fixed<element>(in.at);
    in.at += sizeof(element);
  }
  return true;
}

template <class Form, class Member>
KWIRE_NOINLINE constexpr bool copy_into(decode_context& context, Member& member,
                                        std::string_view bytes) {
  auto& owner = engage(member);
  if constexpr (is_std_string<unwrapped<Member>>) {
    if (owner.size() == bytes.size()) {
      copy_bytes(owner.data(), bytes);
    } else {
      if (!prepare_to_resize<Form>(context, bytes.data(), owner, bytes.size())) return false;
      replace_chars(owner, bytes);
    }
    return context.charge(memory_of(owner), bytes.data());
  } else {
    if (!make_room<Form>(context, bytes.data(), owner, bytes.size())) return false;
    copy_bytes(owner.data(), bytes);
    return true;
  }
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
