// Rows of one type, as a table for people or as JSON lines.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/schema/json_writer.hpp>
#include <kwire/schema/visit.hpp>

#include "common/console.hpp"

namespace kwire::cli {

template <class T>
concept text_value = std::convertible_to<const T&, std::string_view>;

template <class T>
concept optional_value = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
void write_value(json_writer& json, const T& value) {
  if constexpr (std::same_as<T, bool>) {
    json.boolean(value);
  } else if constexpr (std::integral<T>) {
    json.integer(value);
  } else if constexpr (std::floating_point<T>) {
    json.number(value);
  } else if constexpr (std::same_as<T, uuid>) {
    json.id(value);
  } else if constexpr (text_value<T>) {
    json.text(std::string_view(value));
  } else if constexpr (optional_value<T>) {
    value ? write_value(json, *value) : json.null();
  } else if constexpr (message_struct<T>) {
    json.begin_object();
    for_each_field(value, [&](const field_info& field, const auto& member) {
      write_value(json.key(field.json_name), member);
    });
    json.end_object();
  } else if constexpr (std::ranges::range<T>) {
    json.begin_array();
    for (const auto& element : value) write_value(json, element);
    json.end_array();
  } else {
    value.write(json);
  }
}

/// What a cell shows: `-` for what is not known or is an empty list, and commas in a list.
template <class T>
std::string cell_text(const T& value) {
  if constexpr (text_value<T>) {
    return std::string_view(value).empty() ? "\"\"" : printable(std::string_view(value));
  } else if constexpr (std::same_as<T, uuid>) {
    return to_string(value);
  } else if constexpr (optional_value<T>) {
    return value ? cell_text(*value) : "-";
  } else if constexpr (requires { value.port; }) {
    return printable(value.name + "://" + value.host) + ":" + std::to_string(value.port);
  } else if constexpr (std::ranges::range<T>) {
    std::string text;
    for (const auto& element : value) {
      if (!text.empty()) text += ',';
      text += cell_text(element);
    }
    return text.empty() ? "-" : text;
  } else if constexpr (requires { value.text(); }) {
    return value.text();
  } else {
    byte_buffer text;
    json_writer json(text);
    write_value(json, value);
    return std::string(text.view());
  }
}

/// Every row has the same keys in the same order. A key's heading is made from it: `endOffset` is
/// under END-OFFSET. JSON is written at once, and a table by `finish`.
class table {
 public:
  table(console& screen, bool as_json, std::string_view type);

  template <class T>
  table& column(std::string_view key, const T& value) {
    if (as_json_) return detail(key, value);
    return add_cell(key, cell_text(value));
  }

  /// Only JSON has it.
  template <class T>
  table& detail(std::string_view key, const T& value) {
    if (as_json_) write_value(member(key), value);
    return *this;
  }

  /// A column of milliseconds since 1970, which a table shows as a date. Below 0 it is not known.
  table& time(std::string_view key, std::int64_t milliseconds);

  void end_row();

  /// Prints `title` and the table, unless it has no rows or is JSON. Returns whether it had rows.
  bool finish(std::string_view title = {});

 private:
  json_writer& member(std::string_view key);
  table& add_cell(std::string_view key, std::string text);
  void print_row(const std::vector<std::string>& cells, const std::vector<std::size_t>& widths);

  console& screen_;
  bool as_json_;
  std::string_view type_;
  std::optional<json_writer> json_;  // While a row is being written.
  bool has_rows_ = false;
  std::vector<std::string> headings_;
  std::vector<std::string> cells_;
  std::vector<std::vector<std::string>> rows_;
};

/// Kafka writes -1 for a number that is not there.
template <std::signed_integral Number>
std::optional<Number> unless_negative(Number number) {
  return number < 0 ? std::nullopt : std::optional(number);
}

}  // namespace kwire::cli
