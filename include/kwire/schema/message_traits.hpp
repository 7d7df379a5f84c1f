// How code finds the description of a generated struct, and the same struct in another form.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include <kwire/core/config.hpp>
#include <kwire/schema/field_info.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

// For the names in the tables. Without `sv`, the compiler runs a loop to measure each one.
using namespace std::string_view_literals;

/// Each generated struct specialises this with `info`, and with `members` in the same order.
template <template <class> class Struct>
struct schema {};

template <auto... Member>
struct member_list {};

template <std::size_t Index, auto First, auto... Rest>
constexpr auto member_at(member_list<First, Rest...> /*members*/) noexcept {
  if constexpr (Index == 0) {
    return First;
  } else {
    return member_at<Index - 1>(member_list<Rest...>{});
  }
}

template <class T>
struct struct_traits {};

template <template <class> class Struct, class Form>
struct struct_traits<Struct<Form>> {
  using schema_type = schema<Struct>;
  using form = Form;
  template <class Other>
  using in_form = Struct<Other>;
};

template <class T>
using schema_of = typename struct_traits<std::remove_cvref_t<T>>::schema_type;

template <class T>
using members_of = typename schema_of<T>::template members<std::remove_cvref_t<T>>;

}  // namespace detail

/// A generated struct in any form: a whole message, or a part of one.
template <class T>
concept message_struct = requires { detail::schema_of<T>::info; };

/// The table that describes a message's fields. It lives for ever.
template <message_struct T>
inline constexpr const struct_info& info_of = detail::schema_of<T>::info;

/// The form that a message is in, such as `owning_form` or `view_form`.
template <message_struct T>
using form_of = typename detail::struct_traits<std::remove_cvref_t<T>>::form;

/// The message `T` in another form.
template <message_struct T, class Form>
using in_form = typename detail::struct_traits<std::remove_cvref_t<T>>::template in_form<Form>;

namespace detail {

template <class Left, class Right>
concept same_struct = message_struct<Left> && message_struct<Right> &&
                      std::is_same_v<schema_of<Left>, schema_of<Right>>;

template <class T>
using indexes_of = std::make_index_sequence<info_of<T>.fields.size()>;

}  // namespace detail

}  // namespace KWIRE_NAMESPACE
