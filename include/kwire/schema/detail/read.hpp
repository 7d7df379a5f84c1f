// The one decoder: fills a struct of any form, or only checks or steps over one.
//
// Before each field, the input is known to hold the least size of the rest of its struct. So fixed
// fields and the start of a length need no check, and each field whose size varies makes one check
// that covers its own contents and the `after` bytes behind them.
//
// Compilers optimise an inlined body again at each level, so the levels are few on purpose.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <kwire/schema/detail/cursor.hpp>
#include <kwire/schema/detail/defaults.hpp>
#include <kwire/schema/detail/fill.hpp>
#include <kwire/schema/detail/layout.hpp>
#include <kwire/schema/detail/size_guess.hpp>
#include <kwire/schema/message_traits.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Its `read(cursor, value)` takes one struct. `T` may be `ignored`.
template <const struct_info* Info, bool Flexible, class T,
          class Indexes = std::make_index_sequence<Info->fields.size()>>
struct struct_reader;

/// Its `read(cursor, member, nullable versions, after)` takes one value that is in the input.
template <field_shape Shape, class Form>
struct value_reader;

/// The least bytes of one element of an array. The generator checks that none can be empty.
template <field_shape Element>
constexpr std::size_t least_element_size() noexcept {
  if constexpr (Element.is_struct()) {
    const std::size_t least = layout_of<Element.nested, Element.flexible>.least_from[0];
    return least > 0 ? least : 1;
  } else {
    return Element.least_size();
  }
}

/// Lists of numbers, such as replicas, mostly have the same length in neighbouring elements. Names
/// do not, and a wrong guess costs more than a right one saves.
template <field_shape Element>
constexpr bool is_worth_guessing() noexcept {
  if constexpr (Element.is_struct()) {
    constexpr const auto& layout = layout_of<Element.nested, Element.flexible>;
    return layout.has_only_numbers && !layout.has_stride;
  } else {
    return false;
  }
}

/// An array's element that is not a struct, with the interface of a `struct_reader`.
template <field_shape Element, class Form>
struct plain_element_reader {
  template <bool Checked, class T>
  KWIRE_INLINE static constexpr bool read(cursor<Checked>& in, T& element) {
    return in.has(Element.least_size()) &&
           value_reader<Element, Form>::read(in, element, no_versions, 0);
  }
};

template <field_shape Element, class Form, class T>
constexpr auto pick_element_reader() noexcept {
  if constexpr (Element.is_struct()) {
    return struct_reader<Element.nested, Element.flexible, T>{};
  } else {
    return plain_element_reader<Element, Form>{};
  }
}

template <field_shape Element, class Form, class T>
using element_reader = decltype(pick_element_reader<Element, Form, T>());

// The two loops below are where inlining may stop, so they take a cursor in pieces.
// Each returns the end of the array, or null.

template <field_shape Element, class Form, bool Checked, class Member>
KWIRE_NOINLINE constexpr const char* read_elements(const char* at, const char* end,
                                                   decode_context* context, std::int16_t version,
                                                   Member& member, std::size_t count) {
  using each = element_reader<Element, Form, typename unwrapped<Member>::value_type>;
  auto& array = engage(member);
  if (!make_room<Form>(*context, at, array, count)) return nullptr;
  cursor<Checked> in{at, end, context, version};
  for (auto& element : array) {
    if (!each::read(in, element)) return nullptr;
  }
  return in.at;
}

template <field_shape Element, bool Checked>
constexpr const char* skip_elements(const char* at, const char* end, decode_context* context,
                                    std::int16_t version, bool untagged, std::size_t count) {
  cursor<Checked> in{at, end, context, version, untagged};
  [[maybe_unused]] size_guess guess;
  for (ignored nothing; count > 0; --count) {
    [[maybe_unused]] const char* const start = in.at;
    if (!element_reader<Element, void, ignored>::read(in, nothing)) return nullptr;
    if constexpr (is_worth_guessing<Element>()) in.at = guess.confirm(start, in.at);
  }
  return in.at;
}

/// The size of an element that has only fixed fields and no tags.
template <const struct_info* Info, bool Flexible, std::size_t... I>
KWIRE_INLINE constexpr std::size_t stride([[maybe_unused]] std::int16_t version,
                                          std::index_sequence<I...> /*indexes*/) noexcept {
  constexpr const auto& layout = layout_of<Info, Flexible>;
  [[maybe_unused]] const auto size_if_optional = [version](const field_info& field,
                                                           field_shape shape) {
    const bool varies = !shape.tagged && shape.present == when::sometimes;
    return varies && field.versions.contains(api_version{version}) ? fixed_size(shape.type) : 0;
  };
  return (layout.least_from[0] + ... + size_if_optional(Info->fields[I], layout.shapes[I]));
}

/// `count` elements of the least size are known to fit.
template <field_shape Element, bool Checked>
KWIRE_INLINE constexpr bool skip_array(cursor<Checked>& in, std::size_t count) {
  if constexpr (Element.is_fixed()) {
    in.at += count * Element.least_size();
    return true;
  } else {
    if constexpr (Element.is_struct() && !Checked) {
      constexpr const auto& layout = layout_of<Element.nested, Element.flexible>;
      if (layout.has_stride && (in.untagged || !Element.flexible)) {
        using indexes = std::make_index_sequence<layout.count>;
        in.at += count * stride<Element.nested, Element.flexible>(in.version, indexes{});
        return true;
      }
    }
    in.at =
        skip_elements<Element, Checked>(in.at, in.end, in.context, in.version, in.untagged, count);
    return !Checked || in.at != nullptr;
  }
}

template <field_shape Element, class Form, bool Checked, class Member>
KWIRE_INLINE constexpr bool read_array(cursor<Checked>& in, [[maybe_unused]] Member& member,
                                       std::size_t count) {
  using array = unwrapped<Member>;
  if constexpr (std::same_as<array, ignored>) {
    return skip_array<Element>(in, count);
  } else if constexpr (lazy_array<array>) {
    const char* first = in.at;
    if (!skip_array<Element>(in, count)) return false;
    const bool untagged = Checked ? !in.context->saw_tags : in.untagged;
    member =
        array_access::lazy<array>(first, count, wire_facts{in.version, Element.flexible, untagged});
    return true;
  } else if constexpr (Element.is_fixed()) {
    return fill_fixed<Form>(in, engage(member), count);
  } else {
    in.at =
        read_elements<Element, Form, Checked>(in.at, in.end, in.context, in.version, member, count);
    return in.at != nullptr;
  }
}

template <class T>
KWIRE_INLINE constexpr void set_null([[maybe_unused]] T& member) noexcept {
  if constexpr (optional_member<T>) member.reset();
}

/// A string, bytes, records or an array.
template <field_shape Shape, class Form>
struct value_reader {
  template <bool Checked, class T>
  KWIRE_INLINE static constexpr bool read(cursor<Checked>& in, T& member, version_range nullable,
                                          std::size_t after) {
    std::uint32_t prefix = 0;
    if (!in.template take_prefix<Shape.length()>(prefix)) return false;
    if ((Checked || Shape.nullable != when::never) && prefix == 0) {
      set_null(member);
      return applies<Shape.nullable>(nullable, in.version) && in.has(after);
    }
    const std::size_t count = prefix - 1;
    if constexpr (Shape.is_array) {
      constexpr field_shape element = Shape.element();
      constexpr std::uint64_t least = least_element_size<element>();
      constexpr bool is_exact = element.is_fixed();
      return in.has(count * least + after) && read_array<element, Form>(in, member, count) &&
             (is_exact || in.has(after));
    } else {
      constexpr bool can_be_too_long = Checked && Shape.flexible && Shape.is_string();
      if (can_be_too_long && count > max_string_size) return false;
      return in.has(std::uint64_t{count} + after) && fill_bytes<Form>(in, member, count);
    }
  }
};

template <field_shape Shape, class Form>
  requires(Shape.is_fixed())
struct value_reader<Shape, Form> {
  template <bool Checked, class T>
  KWIRE_INLINE static constexpr bool read(cursor<Checked>& in, [[maybe_unused]] T& member,
                                          version_range /*nullable*/,
                                          std::size_t /*after*/) noexcept {
    constexpr std::size_t size = Shape.least_size();
    if constexpr (!std::same_as<T, ignored>) member = load_fixed<T>(in.at);
    in.at += size;
    return true;
  }
};

template <field_shape Shape, class Form>
  requires(Shape.is_struct())
struct value_reader<Shape, Form> {
  template <bool Checked, class T>
  KWIRE_INLINE static constexpr bool read(cursor<Checked>& in, T& member, version_range nullable,
                                          std::size_t after) {
    if (applies<Shape.nullable>(nullable, in.version)) {
      if (!in.has(1)) return false;
      if (!take_struct_marker(in, Shape.tagged)) {
        set_null(member);
        return in.has(after);
      }
    }
    return struct_reader<Shape.nested, Shape.flexible, unwrapped<T>>::read(in, engage(member)) &&
           in.has(after);
  }
};

/// Reads a field where it stands in the struct. One that is not there gets its default.
template <field_shape Shape, class Form>
struct field_reader {
  template <bool Checked, class T>
  KWIRE_INLINE static constexpr bool read([[maybe_unused]] cursor<Checked>& in,
                                          [[maybe_unused]] T& member,
                                          [[maybe_unused]] const field_info& field,
                                          [[maybe_unused]] std::size_t after) {
    if constexpr (!Shape.tagged && Shape.present != when::never) {
      if (applies<Shape.present>(field.versions, in.version)) {
        constexpr std::size_t least = Shape.least_size();
        if (Shape.present == when::sometimes && !in.has(least + after)) return false;
        return value_reader<Shape, Form>::read(in, member, field.nullable_versions, after);
      }
    }
    if constexpr (Shape.present != when::always && !Shape.tagged && !std::same_as<T, ignored>)
      reset(member, field);
    return true;
  }
};

/// The section has been checked, so only memory can run out.
template <field_shape Shape, class Form, class T>
KWIRE_NOINLINE constexpr bool read_tag_value(const char* at, decode_context* context,
                                             std::int16_t version, T& member,
                                             version_range nullable) {
  cursor<false> in{at, nullptr, context, version};
  return value_reader<Shape, Form>::read(in, member, nullable, 0);
}

/// `section` is null if the struct has no tags.
template <field_shape Shape, class Form, class T>
KWIRE_INLINE constexpr bool read_tagged([[maybe_unused]] const char* section,
                                        [[maybe_unused]] decode_context* context,
                                        [[maybe_unused]] std::int16_t version,
                                        [[maybe_unused]] T& member,
                                        [[maybe_unused]] const field_info& field) {
  if constexpr (Shape.tagged && Shape.present != when::never) {
    const char* at = section == nullptr ? nullptr : find_tag(section, field.tag);
    if (at != nullptr) [[unlikely]] {
      if constexpr (std::is_trivially_copyable_v<T>) {
        T copy{};  // A view whose address is never taken can stay in registers.
        const bool fits =
            read_tag_value<Shape, Form>(at, context, version, copy, field.nullable_versions);
        member = copy;
        return fits;
      } else {
        return read_tag_value<Shape, Form>(at, context, version, member, field.nullable_versions);
      }
    }
  }
  if constexpr (Shape.tagged) reset(member, field);
  return true;
}

template <const struct_info* Info, bool Flexible, std::size_t... I>
struct struct_reader<Info, Flexible, ignored, std::index_sequence<I...>> {
  static constexpr const auto& layout = layout_of<Info, Flexible>;

  template <bool Checked>
  KWIRE_INLINE static constexpr bool read(cursor<Checked>& in, [[maybe_unused]] ignored& nothing) {
    [[maybe_unused]] constexpr const field_info* fields = Info->fields.data();
    const char* tags = nullptr;
    return in.has(layout.least_from[0]) &&
           (field_reader<layout.shapes[I], void>::read(in, nothing, fields[I],
                                                       layout.least_from[I + 1]) &&
            ...) &&
           (!Flexible || in.take_tags(*Info, tags));
  }
};

template <bool Flexible, class T, class Members, std::size_t... I>
struct members_reader;

template <bool Flexible, class T, auto... Member, std::size_t... I>
struct members_reader<Flexible, T, member_list<Member...>, I...> {
  using form = form_of<T>;
  using described = schema_of<T>;
  static constexpr const auto& layout = layout_of<&described::info, Flexible>;

  template <bool Checked>
  KWIRE_INLINE static constexpr bool read(cursor<Checked>& in, T& value) {
    const char* tags = nullptr;
    const bool is_whole = in.has(layout.least_from[0]) &&
                          (field_reader<layout.shapes[I], form>::read(
                               in, value.*Member, described::fields[I], layout.least_from[I + 1]) &&
                           ...) &&
                          (!Flexible || in.take_tags(described::info, tags));
    if (!is_whole) return false;
    if constexpr (layout.known_tags != 0) {
      if (!(read_tagged<layout.shapes[I], form>(tags, in.context, in.version, value.*Member,
                                                described::fields[I]) &&
            ...))
        return false;
    }
    if constexpr (Flexible) {
      if (tags != nullptr) [[unlikely]] {
        return fill_unknown_tags<form>(value.unknown_tags, tags, layout.known_tags, in.context);
      }
    }
    make_empty(value.unknown_tags, true);
    return true;
  }
};

template <const struct_info* Info, bool Flexible, message_struct T, std::size_t... I>
struct struct_reader<Info, Flexible, T, std::index_sequence<I...>>
    : members_reader<Flexible, T, members_of<T>, I...> {};

/// The reader for one encoding, or for the only one that the struct has.
template <const struct_info* Info, bool Flexible, class T>
using reader_for = struct_reader<Info, nearest_encoding(*Info, Flexible), T>;

template <class Struct>
struct reader_from_codec_hpp {
  template <class Into>
  KWIRE_INLINE static constexpr const char* read(const char* at, wire_facts facts,
                                                 Into& element) noexcept {
    constexpr bool has_no_choice = has_one_encoding(info_of<Struct>);
    cursor<false> in{at, nullptr, nullptr, facts.version, facts.untagged};
    if (has_no_choice || facts.flexible) {
      reader_for<&info_of<Struct>, true, Into>::read(in, element);
    } else {
      reader_for<&info_of<Struct>, false, Into>::read(in, element);
    }
    return in.at;
  }
};

}  // namespace KWIRE_NAMESPACE::detail
