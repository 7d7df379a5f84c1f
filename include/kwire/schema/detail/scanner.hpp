// Drives the decoder's readers over a view, and hands each struct to visitors once it is checked.
//
// Every value is read by read.hpp. Only the loops over fields and elements are here. Over a whole
// message they keep the decoder's one check for a run of fields. Over a prefix each field has a
// check of its own, so that all before the cut is read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <kwire/schema/detail/read.hpp>
#include <kwire/schema/detail/scan_visitors.hpp>
#include <kwire/schema/forms.hpp>

namespace KWIRE_NAMESPACE::detail {

struct scan_input {
  const struct_info* info;
  std::string_view bytes;
  std::size_t missing;
  api_version version;
};

/// For bytes that the readers refused: the fault in them, or nothing if they only met the cut.
KWIRE_COLD constexpr std::optional<error> find_scan_fault(scan_input input) noexcept {
  wire_listener nobody;
  const bool flexible = input.info->flexible_versions.contains(input.version);
  wire_walker<> walker(input.bytes, input.version, flexible, nobody);
  walker.expect_missing(input.missing);
  const bool accepted = walker.walk_struct(*input.info);
  precondition(!accepted, "a scan refused bytes that its tables accept");
  if (walker.met_cut()) return std::nullopt;
  return walker.failure();
}

/// Each `read_` function returns false once the scan is over: at a fault, the cut or a `stop`.
/// `outer` are the structs that enclose what is read. All is inlined, so that the structs and this
/// object stay in registers, and what no visitor looks at is never loaded.
template <bool IsPrefix, class Visitors>
class message_scanner {
 public:
  KWIRE_INLINE constexpr message_scanner(const scan_input& input, const Visitors& visitors) noexcept
      : input_(input), visitors_(visitors) {}

  [[nodiscard]] KWIRE_INLINE constexpr bool was_stopped() const noexcept {
    return step_ == scan_step::stop;
  }
  [[nodiscard]] KWIRE_INLINE constexpr bool met_cut() const noexcept { return met_cut_; }

  template <bool Flexible, class T, class... Outer>
  KWIRE_INLINE constexpr bool read_struct(cursor<true>& in, T& value, const Outer&... outer) {
    std::size_t fields_read = 0;
    if (read_members<Flexible>(members_of<T>{}, indexes_of<T>{}, in, fields_read, value, outer...))
        [[likely]] {
      step_ = visitors_.visit(scan_extent(), outer..., value);
      return !was_stopped();
    }
    if constexpr (IsPrefix) {
      if (is_at_cut()) step_ = visitors_.visit(scan_extent(fields_read), outer..., value);
    }
    return false;
  }

 private:
  /// The innermost struct asks the walker, and those around it get the same answer.
  constexpr bool is_at_cut() noexcept {
    if (was_stopped()) return false;
    if (!std::exchange(has_asked_, true)) met_cut_ = !find_scan_fault(input_);
    return met_cut_;
  }

  template <bool Flexible, auto... Member, std::size_t... I, class T, class... Outer>
  KWIRE_INLINE constexpr bool read_members(member_list<Member...> /*members*/,
                                           std::index_sequence<I...> /*indexes*/, cursor<true>& in,
                                           std::size_t& fields_read, T& value,
                                           const Outer&... outer) {
    using described = schema_of<T>;
    constexpr const auto& layout = layout_of<&described::info, Flexible>;
    if (!IsPrefix && !in.has(layout.least_from[0])) return false;
    if (!((read_field<layout.shapes[I]>(in, value.*Member, described::fields[I],
                                        IsPrefix ? 0 : layout.least_from[I + 1], outer..., value) &&
           ++fields_read > 0) &&
          ...))
      return false;

    if constexpr (Flexible) {
      const char* tags = nullptr;
      if ((IsPrefix && !in.has(1)) || !in.take_tags(described::info, tags)) return false;
      if (tags != nullptr) [[unlikely]] {
        fill_unknown_tags<view_form>(value.unknown_tags, tags, layout.known_tags, in.context);
        return (read_tag<layout.shapes[I]>(in, tags, value.*Member, described::fields[I], outer...,
                                           value) &&
                ...);
      }
    }
    return true;
  }

  template <field_shape Shape, class T, class... Outer>
  KWIRE_INLINE constexpr bool read_field([[maybe_unused]] cursor<true>& in,
                                         [[maybe_unused]] T& member,
                                         [[maybe_unused]] const field_info& field,
                                         [[maybe_unused]] std::size_t after,
                                         [[maybe_unused]] const Outer&... outer) {
    if constexpr (Shape.tagged || Shape.present == when::never) {
      return true;
    } else {
      if (!applies<Shape.present>(field.versions, in.version)) return true;
      constexpr bool is_known_to_start = !IsPrefix && Shape.present == when::always;
      if (!is_known_to_start && !in.has(Shape.least_size() + after)) return false;
      return read_value<Shape>(in, member, field.nullable_versions, after, outer...);
    }
  }

  /// The section has been checked, so only a `stop` makes this false.
  template <field_shape Shape, class T, class... Outer>
  KWIRE_INLINE constexpr bool read_tag([[maybe_unused]] cursor<true> in,
                                       [[maybe_unused]] const char* section,
                                       [[maybe_unused]] T& member,
                                       [[maybe_unused]] const field_info& field,
                                       [[maybe_unused]] const Outer&... outer) {
    if constexpr (!Shape.tagged || Shape.present == when::never) {
      return true;
    } else if constexpr (Visitors::template looks_into<T, Outer...>) {
      in.at = find_tag(section, field.tag);
      return in.at == nullptr ||
             read_value<Shape>(in, member, field.nullable_versions, 0, outer...);
    } else {
      return read_tagged<Shape, view_form>(section, in.context, in.version, member, field);
    }
  }

  template <field_shape Shape, class T, class... Outer>
  KWIRE_INLINE constexpr bool read_value(cursor<true>& in, T& member, version_range nullable,
                                         std::size_t after,
                                         [[maybe_unused]] const Outer&... outer) {
    constexpr bool goes_inside = IsPrefix || Visitors::template looks_into<T, Outer...>;
    if constexpr (goes_inside && Shape.is_array) {
      std::uint32_t prefix = 0;
      if (!in.template take_prefix<Shape.length()>(prefix)) return false;
      if (prefix == 0) return accept_null<Shape>(in, member, nullable, after);
      return read_array<Shape.element()>(in, member, prefix - 1, outer...) && in.has(after);
    } else if constexpr (goes_inside && Shape.is_struct()) {
      if (applies<Shape.nullable>(nullable, in.version)) {
        if (!in.has(1)) return false;
        if (!take_struct_marker(in, Shape.tagged))
          return accept_null<Shape>(in, member, nullable, after);
      }
      return read_struct<Shape.flexible>(in, engage(member), outer...) && in.has(after);
    } else {
      [[maybe_unused]] const cursor<true> start = in;
      if (value_reader<Shape, view_form>::read(in, member, nullable, after)) return true;
      if constexpr (IsPrefix && !Shape.is_fixed() && !Shape.is_string())
        keep_leading_bytes<Shape>(start, member);
      return false;
    }
  }

  template <field_shape Shape, class T>
  KWIRE_INLINE static constexpr bool accept_null(const cursor<true>& in, T& member,
                                                 version_range nullable, std::size_t after) {
    set_null(member);
    return applies<Shape.nullable>(nullable, in.version) && in.has(after);
  }

  template <field_shape Shape, class T>
  static constexpr void keep_leading_bytes(cursor<true> in, T& member) {
    std::uint32_t prefix = 0;
    if (in.template take_prefix<Shape.length()>(prefix))
      fill_bytes<view_form>(in, member, static_cast<std::size_t>(in.end - in.at));
  }

  /// No element is empty, so a false count ends with the input. At the cut, the array gets the
  /// elements that were whole.
  template <field_shape Element, class T, class... Outer>
  KWIRE_INLINE constexpr bool read_array(cursor<true>& in, T& member, std::size_t count,
                                         [[maybe_unused]] const Outer&... outer) {
    using array = unwrapped<T>;
    const char* const first = in.at;
    std::size_t left = count;
    bool is_whole = true;
    if constexpr (Visitors::template looks_into<T, Outer...>) {
      [[maybe_unused]] size_guess guess;
      for (step_ = scan_step::next; left > 0 && step_ == scan_step::next; --left) {
        [[maybe_unused]] const char* const start = in.at;
        typename array::value_type element{};
        if (!read_struct<Element.flexible>(in, element, outer...)) [[unlikely]] {
          if (!IsPrefix) return false;
          is_whole = false;
          break;
        }
        if constexpr (is_worth_guessing<Element>()) in.at = guess.confirm(start, in.at);
      }
    }
    for (ignored nothing; is_whole && left > 0;) {
      is_whole = element_reader<Element, void, ignored>::read(in, nothing);
      if (is_whole) --left;
    }
    const wire_facts facts{in.version, Element.flexible, !in.context->saw_tags};
    member = array_access::lazy<array>(first, count - left, facts);
    return is_whole;
  }

  scan_input input_;
  Visitors visitors_;
  scan_step step_ = scan_step::next;
  bool has_asked_ = false;
  bool met_cut_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
