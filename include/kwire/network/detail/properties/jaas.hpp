// Reads `sasl.jaas.config` as Kafka does, which is with Java's StreamTokenizer.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/network/detail/properties/property_reader.hpp>

namespace KWIRE_NAMESPACE::detail {

/// `MODULE FLAG NAME=VALUE...;`
struct jaas_entry {
  std::string module_class;
  std::map<std::string, std::string, std::less<>> options;
};

/// Its errors quote nothing, since any part of the text may be a piece of the password.
class jaas_parser {
 public:
  explicit jaas_parser(std::string_view text) : rest_(text) {}

  result<jaas_entry, client_error> parse() {
    std::optional<std::string> module_class = take_value();
    const std::string flag = in_capitals(take_value().value_or(""));
    const bool has_flag =
        flag == "REQUIRED" || flag == "REQUISITE" || flag == "SUFFICIENT" || flag == "OPTIONAL";
    if (!module_class || !has_flag) return fault("expected a login module and then `required`");

    jaas_entry entry{std::move(*module_class), {}};
    while (true) {
      const bool touches_last = !rest_.empty() && starts_word(rest_.front());
      if (take(';')) break;
      if (rest_.empty()) return fault("expected a semicolon at the end");
      std::optional<std::string> name = take_value();
      if (!name || !take('=') || (touches_last && !is_usual_option(*name))) {
        return fault(
            "expected NAME=\"VALUE\"; a quote inside a value needs a backslash, which a "
            "file has to double");
      }
      std::optional<std::string> value = take_value();
      if (!value) return fault("expected a value between straight quotes");
      entry.options.insert_or_assign(std::move(*name), std::move(*value));
    }
    skip_space_and_comments();
    if (!rest_.empty()) return fault("expected one login module, and nothing after its semicolon");
    return entry;
  }

 private:
  static client_error fault(const char* cause) {
    return {error_code::invalid_config, cause, local_error::bad_settings};
  }

  /// Any other word right after a quote is likely to be the rest of a password.
  static bool is_usual_option(std::string_view name) noexcept {
    return name == "username" || name == "password" || name == "tokenauth";
  }

  /// A word may hold digits and dots too, but one that starts with either is a number.
  static bool starts_word(char symbol) noexcept {
    return (symbol >= 'a' && symbol <= 'z') || (symbol >= 'A' && symbol <= 'Z') || symbol == '_' ||
           symbol == '$' || static_cast<unsigned char>(symbol) >= 0x80;
  }

  void skip_past(std::string_view end) {
    const std::size_t found = rest_.find(end);
    rest_.remove_prefix(found == std::string_view::npos ? rest_.size() : found + end.size());
  }

  void skip_space_and_comments() {
    while (!rest_.empty()) {
      if (rest_.starts_with("/*")) {
        rest_.remove_prefix(2);
        skip_past("*/");
      } else if (rest_.starts_with('/')) {  // One slash is enough for Java.
        take_until(rest_, "\r\n");
      } else if (static_cast<unsigned char>(rest_.front()) <= ' ') {
        rest_.remove_prefix(1);
      } else {
        return;
      }
    }
  }

  bool take(char symbol) {
    skip_space_and_comments();
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// A word, or a text in either kind of quotes.
  std::optional<std::string> take_value() {
    if (take('"')) return take_quoted('"');
    if (take('\'')) return take_quoted('\'');
    // Java would take a word processor's quotes for a part of the word.
    const bool is_curly = rest_.starts_with("\xE2\x80");
    if (rest_.empty() || !starts_word(rest_.front()) || is_curly) return std::nullopt;
    std::string word;
    const auto goes_on = [](char symbol) {
      return starts_word(symbol) || is_digit(symbol) || symbol == '.' || symbol == '-';
    };
    while (!rest_.empty() && goes_on(rest_.front())) word += take_byte();
    return word;
  }

  std::optional<std::string> take_quoted(char quote) {
    std::string text;
    while (!rest_.empty() && rest_.front() != '\n' && rest_.front() != '\r') {
      const char symbol = take_byte();
      if (symbol == quote) return text;
      if (symbol == '\\' && !rest_.empty()) {
        append_escape(text);
      } else {
        text += symbol;
      }
    }
    return std::nullopt;
  }

  /// C's letters, or an octal number of up to 255. Any other character stands for itself.
  void append_escape(std::string& text) {
    const auto has_octal = [&] { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '7'; };
    if (!has_octal()) {
      const char symbol = take_byte();
      const std::size_t letter = std::string_view("abfnrtv").find(symbol);
      text += letter == std::string_view::npos ? symbol : "\a\b\f\n\r\t\v"[letter];
      return;
    }
    std::uint32_t code = 0;
    for (int left = rest_[0] <= '3' ? 3 : 2; left > 0 && has_octal(); --left) {
      code = code * 8 + static_cast<std::uint32_t>(take_byte() - '0');
    }
    append_utf8(text, code);
  }

  char take_byte() {
    const char symbol = rest_.front();
    rest_.remove_prefix(1);
    return symbol;
  }

  std::string_view rest_;
};

}  // namespace KWIRE_NAMESPACE::detail
