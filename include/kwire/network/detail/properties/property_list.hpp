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

#include <kwire/log/detail/text.hpp>
#include <kwire/log/meta_properties.hpp>
#include <kwire/network/detail/properties/property_names.hpp>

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
    // Java reads and writes Latin-1.
    if (text.starts_with(utf8_byte_order_mark)) text.remove_prefix(utf8_byte_order_mark.size());
    std::string recoded;
    for (const char byte : text) append_utf8(recoded, static_cast<unsigned char>(byte));
    add_lines(recoded);
  }

 private:
  static constexpr std::size_t largest_file = std::size_t{4} << 20;

  static bool is_continued(std::string_view line) noexcept {
    return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
  }

  /// A line of base64 has `=` at its end alone, and no dot. A password may stand in quotes.
  static bool looks_like_pair(std::string_view line) noexcept {
    const std::size_t separator = line.find_first_of("=:");
    if (separator == std::string_view::npos || line.find_first_of("\"'") < separator) return false;
    return line.find_first_not_of('=', separator + 1) != std::string_view::npos ||
           line.find('.') < separator;
  }

  void add_lines(std::string_view text) {
    line_reader lines(text);
    std::size_t number = 0;
    const auto next_line = [&] {
      ++number;
      return lines.next_line();
    };
    while (std::optional<std::string_view> whole = next_line()) {
      std::string_view line = trim(*whole);
      if (line.empty() || line.starts_with('#') || line.starts_with('!')) continue;

      client_property property{.name = {}, .value = {}, .line = number};
      std::string joined;
      while (is_continued(line)) {
        if (!whole->ends_with('\\')) property.has_loose_backslash = true;
        joined += line.substr(0, line.size() - 1);
        whole = next_line();
        line = trim(whole.value_or(""));
      }
      joined += line;
      if (!joined.empty()) add_line(joined, std::move(property));
    }
  }

  void add_line(std::string_view line, client_property property) {
    std::optional<java_property> parsed = parse_property(line);
    if (!parsed) return fail(property.line, "a \\u escape is malformed; write a backslash as \\\\");
    property.name = std::move(parsed->name);
    property.value = std::move(parsed->value);
    property.is_pair = looks_like_pair(line);
    add(std::move(property));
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
