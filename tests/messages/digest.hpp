// A hash of a message's values, each bound to its path. oracle/Digest.java computes the same.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include <kwire/schema/codec.hpp>

#include "messages/vectors.hpp"

namespace kwire::test {

/// The short hash that stands for bytes among a case's conversions.
std::string short_hash(std::string_view bytes);

/// The templates only take a message apart; the work is in functions that are compiled once.
class digester {
 public:
  /// Only the `known` fields count, since each release lacks some that the other has.
  explicit digester(const field_paths& known) : known_(known) {}

  [[nodiscard]] std::string digest() const;

  template <message_struct Struct>
  void add_fields(const Struct& value) {
    for_each_field(value, *this);
    add_unknown_tags(value.unknown_tags);
  }

  template <class T>
  void operator()(const field_info& field, const T& member) {
    const place outer = enter(field);
    if (known_.contains(field_)) add(member);
    leave(outer);
  }

  template <class Tags>
  void add_unknown_tags(const Tags& tags) {
    std::size_t index = 0;
    for (const auto& each : tags) add_unknown_tag(index++, each.tag, each.data);
  }

 private:
  struct place {
    std::size_t path_size;
    std::size_t field_size;
  };

  template <class T>
  void add(const T& value) {
    if constexpr (detail::optional_member<T>) {
      value.has_value() ? add(*value) : add_text("null");
    } else if constexpr (message_struct<T>) {
      add_text("struct");
      add_fields(value);
    } else if constexpr (std::is_enum_v<T> || (std::is_integral_v<T> && !std::is_same_v<T, bool>)) {
      add_number("", static_cast<std::int64_t>(value));
    } else if constexpr (detail::fixed_member<T>) {
      add_fixed(value);
    } else if constexpr (detail::bytes_member<T>) {
      add_text("'", detail::bytes_of(value));
    } else {
      add_number("array ", static_cast<std::int64_t>(value.size()));
      std::size_t index = 0;
      for (const auto& element : value) {
        const place outer = enter(index++);
        add(element);
        leave(outer);
      }
    }
  }

  place enter(const field_info& field);
  place enter(std::size_t index);
  void leave(place outer);

  void add_text(std::string_view text, std::string_view bytes = {});
  void add_number(const char* label, std::int64_t number);
  void add_fixed(bool flag);
  void add_fixed(double real);
  void add_fixed(uuid id);
  void add_unknown_tag(std::size_t index, std::uint32_t tag, std::string_view data);

  const field_paths& known_;
  std::string path_;   // Such as `topics[0].name`.
  std::string field_;  // Such as `topics.name`.
  std::uint64_t sum_ = 0;
};

}  // namespace kwire::test
