// A client's properties, each with the place where it was given.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/log/detail/java_properties.hpp>
#include <kwire/log/detail/text.hpp>
#include <kwire/network/detail/properties/property_names.hpp>
#include <kwire/schema/json_writer.hpp>

namespace KWIRE_NAMESPACE::detail {

struct client_property {
  std::string name;  ///< As it was written, which may be an alias.
  std::string value;
  std::size_t line = 0;  ///< 0 for one that came from no file.
  /// Without this, the "name" may be a piece of a key or a password that lost its line's backslash.
  bool is_pair = true;
  /// Blanks follow a backslash at the end of a line. Java takes that for a space and no more.
  bool has_loose_backslash = false;
};

struct property_fault {
  std::size_t line;
  std::string cause;
};

class property_list {
 public:
  using by_name = std::map<std::string, client_property, std::less<>>;

  [[nodiscard]] const by_name& properties() const noexcept { return properties_; }
  [[nodiscard]] const std::optional<property_fault>& syntax_fault() const noexcept {
    return syntax_fault_;
  }

  void add_pair(std::string_view name, std::string_view value) {
    add({std::string(trim(name)), std::string(value)});
  }

  void add_argument(std::string_view text) {
    const bool is_pair = text.find('=') != std::string_view::npos;
    const std::string_view name = take_until(text, "=");
    if (is_pair) return add_pair(name, text);
    fail(0, "a setting is not NAME=VALUE");
  }

  void add_file(std::string_view text) {
    if (text.size() > largest_file) return fail(0, "the properties are over 4 MiB");
    if (!refuse_utf16(text) || text.find('\0') != std::string_view::npos) {
      return fail(0, "the properties are UTF-16, or are not text; save them as UTF-8");
    }
    if (is_utf8(text)) return add_lines(text);
    if (text.starts_with(utf8_byte_order_mark)) text.remove_prefix(utf8_byte_order_mark.size());
    add_lines(latin1_to_utf8(text));
  }

 private:
  static constexpr std::size_t largest_file = std::size_t{4} << 20;

  /// A line of base64 has `=` at its end alone, and no dot. A password may stand in quotes.
  static bool looks_like_pair(std::string_view line) noexcept {
    const std::size_t separator = line.find_first_of("=:");
    if (separator == std::string_view::npos || line.find_first_of("\"'") < separator) return false;
    return line.find_first_not_of('=', separator + 1) != std::string_view::npos ||
           line.find('.') < separator;
  }

  void add_lines(std::string_view text) {
    line_reader lines(text);
    while (const auto line = next_logical_line(lines, trailing_blanks::dropped)) {
      if (!line->is_comment && !line->text.empty()) add_line(*line);
    }
  }

  void add_line(const logical_line& line) {
    std::optional<parsed_property> parsed = parse_property(line.text);
    if (!parsed) return fail(line.number, "a \\u escape is malformed; write a backslash as \\\\");
    add({.name = std::move(parsed->name),
         .value = std::move(parsed->value),
         .line = line.number,
         .is_pair = looks_like_pair(line.text),
         .has_loose_backslash = line.has_loose_backslash});
  }

  void add(client_property property) {
    std::string name(kafkas_name(property.name));
    properties_.insert_or_assign(std::move(name), std::move(property));
  }

  void fail(std::size_t line, std::string cause) {
    if (!syntax_fault_) syntax_fault_ = {line, std::move(cause)};
  }

  by_name properties_;
  std::optional<property_fault> syntax_fault_;
};

}  // namespace KWIRE_NAMESPACE::detail
