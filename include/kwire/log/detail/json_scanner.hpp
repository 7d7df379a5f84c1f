// Just enough of a JSON reader for the two small JSON files that Kafka keeps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <kwire/core/result.hpp>
#include <kwire/log/detail/text.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Keeps its first failure and then reads as empty, so that a parser asks once, in `finish`.
class json_scanner {
 public:
  explicit json_scanner(std::string_view text) : text_(text), rest_(text) {
    if (rest_.starts_with(utf8_byte_order_mark)) rest_.remove_prefix(utf8_byte_order_mark.size());
    status_ = refuse_utf16(text);
    if (!status_) rest_ = {};
  }

  /// Calls `read(key)` for each member of an object. It must read the value, or skip it.
  template <class Reader>
  void object(const Reader& read) {
    if (!take('{')) return fail("line {}: expected an object");
    if (take('}')) return;
    do {
      const std::string key = string();
      if (!take(':')) return fail("line {}: expected a colon");
      read(key);
    } while (take(','));
    if (!take('}')) fail("line {}: expected a comma or the end of the object");
  }

  template <class Reader>
  void array(const Reader& read) {
    if (!take('[')) return fail("line {}: expected an array");
    if (take(']')) return;
    do {
      read();
    } while (take(','));
    if (!take(']')) fail("line {}: expected a comma or the end of the array");
  }

  std::string string() {
    const bool opens = take('"');
    std::size_t size = 0;
    while (size < rest_.size() && rest_[size] != '"') size += rest_[size] == '\\' ? 2U : 1U;
    std::optional<std::string> value;
    if (opens && size < rest_.size()) value = unescape(rest_.substr(0, size));
    if (!value) {
      fail("line {}: expected a string");
      return {};
    }
    rest_.remove_prefix(size + 1);
    return *value;
  }

  template <class Integer>
  Integer integer() {
    const std::string_view word = next_word();
    const std::optional<Integer> number = parse_integer<Integer>(word);
    rest_.remove_prefix(number ? word.size() : 0);
    if (!number) fail("line {}: expected an integer of at most {} bits", sizeof(Integer) * 8);
    return number.value_or(0);
  }

  /// Reads a null if one is next.
  bool take_null() {
    if (next_word() != "null") return false;
    rest_.remove_prefix(4);
    return true;
  }

  void skip(int depth = 0) {
    constexpr int deepest = 32;
    const std::string_view word = next_word();
    if (depth > deepest) return fail("line {}: nested deeper than {}", deepest);
    if (!word.empty()) return rest_.remove_prefix(word.size());
    if (rest_.starts_with('{')) return object([&](std::string_view /*key*/) { skip(depth + 1); });
    if (rest_.starts_with('[')) return array([&] { skip(depth + 1); });
    string();
  }

  /// The first `{}` of `cause` is the number of the line.
  void fail(static_text cause, std::int64_t number = 0, errc code = errc::bad_syntax) {
    if (!status_) return;
    const std::size_t position = text_.size() - rest_.size();
    std::int64_t line = 1;
    for (const char symbol : text_.substr(0, position)) line += symbol == '\n' ? 1 : 0;
    status_ = error(code, cause, line, number).at(position);
    rest_ = {};
  }

  result<> finish() {
    skip_space();
    if (!rest_.empty()) fail("line {}: expected the end of the file");
    return status_;
  }

 private:
  void skip_space() noexcept {
    while (!rest_.empty() && (is_blank(rest_[0]) || rest_[0] == '\r' || rest_[0] == '\n')) {
      rest_.remove_prefix(1);
    }
  }

  bool take(char symbol) noexcept {
    skip_space();
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// A number, `true`, `false` or `null`, which is not yet taken.
  std::string_view next_word() noexcept {
    skip_space();
    return rest_.substr(0, rest_.find_first_of(" \t\r\n,:[]{}\""));
  }

  std::string_view text_;
  std::string_view rest_;
  result<> status_;
};

}  // namespace KWIRE_NAMESPACE::detail
