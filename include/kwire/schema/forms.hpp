// A form says which types a message keeps its strings and arrays in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include <kwire/core/bytes.hpp>
#include <kwire/core/nullable.hpp>
#include <kwire/core/payload_view.hpp>
#include <kwire/core/uuid.hpp>
#include <kwire/schema/array_view.hpp>
#include <kwire/schema/message_traits.hpp>

namespace KWIRE_NAMESPACE {

/// The form of a message that owns all its strings and arrays. To bring your own containers, derive
/// from it and replace some of its types: see "Forms" in docs/messages.md.
struct owning_form {
  using string = std::string;
  using bytes = std::string;
  using records = std::string;
  template <class T>
  using array = std::vector<T>;
  template <class T>
  using optional = std::optional<T>;
};

/// The form of a message that borrows all its strings and arrays, and never allocates.
struct view_form {
  using string = bytes_view;
  using bytes = bytes_view;
  using records = payload_view;
  template <class T>
  using array = array_view<T>;
  template <class T>
  using optional = nullable<T>;
};

/// The owning form of a message that is in any form.
template <message_struct T>
using owning_of = in_form<T, owning_form>;
/// The view form of a message that is in any form.
template <message_struct T>
using view_of = in_form<T, view_form>;

/// A tagged field that this release of kwire does not know. It survives a round trip.
template <class Form>
struct basic_unknown_tag {
  std::uint32_t tag = 0;
  typename Form::bytes data = {};

  friend constexpr bool operator==(const basic_unknown_tag&, const basic_unknown_tag&) = default;
};
/// An unknown tagged field that owns its bytes.
using unknown_tag = basic_unknown_tag<owning_form>;
/// An unknown tagged field that borrows its bytes.
using unknown_tag_view = basic_unknown_tag<view_form>;

namespace detail {

/// Just `T`. GCC 12 crashes on nested braces if a member's initialiser is the first use of a
/// constructor or destructor, so naming a member's type makes that first use.
template <class T, class... Args>
struct constructed {
  static constexpr std::size_t first_use = sizeof(T(Args{}...));
  static_assert(first_use > 0);
  using type = T;
};

}  // namespace detail

/// The member types of generated structs.
namespace form {

/// A string field in `Form`.
template <class Form>
using string = typename detail::constructed<typename Form::string>::type;
/// A bytes field in `Form`.
template <class Form>
using bytes = typename detail::constructed<typename Form::bytes>::type;
/// A field of record batches in `Form`.
template <class Form>
using records = typename detail::constructed<typename Form::records>::type;
/// An array of `T` in `Form`.
template <class Form, class T>
using array = typename detail::constructed<typename Form::template array<T>>::type;
/// A nullable `T` in `Form`.
template <class Form, class T>
using optional =
    typename detail::constructed<typename Form::template optional<T>, std::in_place_t>::type;
/// A struct inside a message, in `Form`.
template <class Form, template <class> class Struct>
using nested = typename detail::constructed<Struct<Form>>::type;
/// A struct's unknown tagged fields, in `Form`.
template <class Form>
using tags = array<Form, basic_unknown_tag<Form>>;

}  // namespace form

namespace detail {

template <class Form>
concept borrowing_form = borrowed_bytes<form::string<Form>> || borrowed_bytes<form::bytes<Form>> ||
                         borrowed_bytes<form::records<Form>>;

/// The parameter that a decoder takes: a message that borrows cannot come from a temporary.
template <class Message>
using input_for = std::conditional_t<borrowing_form<form_of<Message>>, bytes_view, any_bytes>;

}  // namespace detail

}  // namespace KWIRE_NAMESPACE
