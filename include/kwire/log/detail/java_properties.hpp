// The syntax of Java's properties files, which `meta.properties` and a client's settings have.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/core/detail/unicode.hpp>
#include <kwire/log/detail/text.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Java keeps the blanks at the end of a line, where nobody sees them.
enum class trailing_blanks : std::uint8_t { kept, dropped };

/// A comment, or a property with the lines that its backslashes continue it on.
struct logical_line {
  std::string text = {};   ///< With its escapes. A comment's is what follows the `#` or `!`.
  std::size_t number = 0;  ///< Of its first line.
  bool is_comment = false;
  /// Blanks were dropped after a backslash. Java takes that for a space and no more.
  bool has_loose_backslash = false;
};

constexpr bool is_continued(std::string_view line) noexcept {
  const std::size_t backslashes = line.size() - (line.find_last_not_of('\\') + 1);
  return backslashes % 2 == 1;
}

/// Skips blank lines. Nothing at the end of the file.
inline std::optional<logical_line> next_logical_line(line_reader& lines, trailing_blanks ends) {
  const auto trimmed = ends == trailing_blanks::kept ? trim_front : trim;
  std::optional<std::string_view> whole = lines.next_line();
  while (whole && trimmed(*whole).empty()) whole = lines.next_line();
  if (!whole) return std::nullopt;

  logical_line joined{.number = lines.line_number()};
  std::string_view line = trimmed(*whole);
  joined.is_comment = line.starts_with('#') || line.starts_with('!');
  if (joined.is_comment) line.remove_prefix(1);
  while (!joined.is_comment && is_continued(line)) {
    if (!whole->ends_with('\\')) joined.has_loose_backslash = true;
    joined.text += line.substr(0, line.size() - 1);
    whole = lines.next_line().value_or("");
    line = trimmed(*whole);
  }
  joined.text += line;
  return joined;
}

/// Java reads and writes these files as Latin-1.
inline std::string latin1_to_utf8(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) append_utf8(text, static_cast<unsigned char>(byte));
  return text;
}

struct parsed_property {
  std::string name;
  std::string value;
};

/// Splits a logical line, and resolves its escapes. Nothing if a `\u` is malformed.
inline std::optional<parsed_property> parse_property(std::string_view line) {
  const auto is_separator = [](char symbol) { return symbol == '=' || symbol == ':'; };
  std::size_t size = 0;
  while (size < line.size() && !is_separator(line[size]) && !is_blank(line[size])) {
    size += line[size] == '\\' && size + 1 < line.size() ? 2U : 1U;
  }
  std::string_view rest = trim_front(line.substr(size));
  if (!rest.empty() && is_separator(rest.front())) rest = trim_front(rest.substr(1));
  auto name = unescape(line.substr(0, size), "tnrf");
  auto value = unescape(rest, "tnrf");
  if (!name || !value) return std::nullopt;
  return parsed_property{std::move(*name), std::move(*value)};
}

inline void append_escaped_unit(std::string& text, std::uint32_t unit) {
  text += "\\u";
  for (int shift = 12; shift >= 0; shift -= 4) text += "0123456789ABCDEF"[(unit >> shift) % 16];
}

/// `plain` is UTF-8.
inline void append_property_text(std::string& text, std::string_view plain, bool is_name) {
  for (std::size_t at = 0; at < plain.size();) {
    const auto [code, size, is_valid] = first_character(plain.substr(at));
    const std::size_t special = std::string_view("\t\n\r\f=:#!\\").find(plain[at]);
    if (special != std::string_view::npos) {
      text += {'\\', "tnrf=:#!\\"[special]};
    } else if (needs_surrogates(code)) {
      append_escaped_unit(text, high_surrogate(code));
      append_escaped_unit(text, low_surrogate(code));
    } else if (code < 0x20 || code > 0x7e) {
      append_escaped_unit(text, code);
    } else {
      if (code == ' ' && (is_name || at == 0)) text += '\\';
      text += plain[at];
    }
    at += size;
  }
}

/// Appends one line, in ASCII. The name and the value are UTF-8.
inline void append_property(std::string& text, std::string_view name, std::string_view value) {
  append_property_text(text, name, /*is_name=*/true);
  text += '=';
  append_property_text(text, value, /*is_name=*/false);
  text += '\n';
}

}  // namespace KWIRE_NAMESPACE::detail
