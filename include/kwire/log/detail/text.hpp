// What Kafka's small text files share: lines, words and numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include <kwire/core/bytes.hpp>
#include <kwire/core/detail/decimal.hpp>
#include <kwire/core/detail/take_until.hpp>
#include <kwire/core/detail/unicode.hpp>
#include <kwire/core/output.hpp>
#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE::detail {

constexpr bool is_digit(char symbol) noexcept {
  return symbol >= '0' && symbol <= '9';
}

inline constexpr std::string_view blanks = " \t\f\v";

constexpr bool is_blank(char symbol) noexcept {
  return blanks.find(symbol) != std::string_view::npos;
}

constexpr std::string_view trim_front(std::string_view text) noexcept {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

constexpr std::string_view trim(std::string_view text) noexcept {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return trim_front(text);
}

/// Removes the first word from `text`, with the blanks around it.
constexpr std::string_view take_word(std::string_view& text) noexcept {
  text = trim_front(text);
  const std::string_view word = take_until(text, blanks);
  text = trim_front(text);
  return word;
}

/// Decimal, with an optional sign. Nothing if `text` holds more, or the number does not fit.
template <class Integer>
constexpr std::optional<Integer> parse_integer(std::string_view text) noexcept {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.empty()) return std::nullopt;
  const std::uint64_t most =
      static_cast<std::uint64_t>((std::numeric_limits<Integer>::max)()) + (negative ? 1 : 0);
  std::uint64_t magnitude = 0;
  for (const char symbol : text) {
    if (!is_digit(symbol)) return std::nullopt;
    const auto digit = static_cast<std::uint64_t>(symbol - '0');
    if (magnitude > (most - digit) / 10) return std::nullopt;
    magnitude = magnitude * 10 + digit;
  }
  return static_cast<Integer>(negative ? 0 - magnitude : magnitude);
}

inline constexpr std::string_view utf8_byte_order_mark = "\xEF\xBB\xBF";

/// Editors on Windows save UTF-16 when asked for "Unicode". Kafka cannot read that.
constexpr result<> refuse_utf16(std::string_view text) noexcept {
  if (!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF")) return {};
  return error(errc::bad_syntax, "line 1: the file is UTF-16, but must be UTF-8").at(0);
}

/// Lines end in LF, CRLF or CR, as they do for Java. A byte order mark is skipped.
class line_reader {
 public:
  constexpr explicit line_reader(std::string_view text) noexcept
      : text_(text),
        next_(text.starts_with(utf8_byte_order_mark) ? utf8_byte_order_mark.size() : 0) {}

  constexpr std::optional<std::string_view> next_line() noexcept {
    ++number_;
    start_ = next_;
    if (start_ == text_.size()) return std::nullopt;
    std::size_t end = start_;
    while (end < text_.size() && text_[end] != '\r' && text_[end] != '\n') ++end;
    next_ = end + (text_.substr(end, 2) == "\r\n" ? 2 : text_.substr(end, 1).size());
    return text_.substr(start_, end - start_);
  }

  /// The next line that is not blank, trimmed.
  constexpr std::optional<std::string_view> next_filled_line() noexcept {
    while (const auto line = next_line()) {
      if (!trim(*line).empty()) return trim(*line);
    }
    return std::nullopt;
  }

  /// Of the line last read, from 1.
  [[nodiscard]] constexpr std::size_t line_number() const noexcept { return number_; }

  /// An error in the line last read. The first `{}` of `cause` is the number of that line.
  [[nodiscard]] constexpr error fault(static_text cause, std::int64_t number = 0,
                                      errc code = errc::bad_syntax) const noexcept {
    return error(code, cause, number_, number).at(start_);
  }

 private:
  std::string_view text_;
  std::size_t next_;
  std::size_t start_ = 0;
  std::size_t number_ = 0;
};

/// Removes `\uXXXX` from the front of `text`.
constexpr std::optional<std::uint32_t> take_escaped_unit(std::string_view& text) noexcept {
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  std::uint32_t unit = 0;
  for (const char symbol : text.substr(2, 4)) {
    const std::size_t digit = std::string_view("0123456789abcdefABCDEF").find(symbol);
    if (digit == std::string_view::npos) return std::nullopt;
    unit = unit * 16 + static_cast<std::uint32_t>(digit < 16 ? digit : digit - 6);
  }
  text.remove_prefix(6);
  return unit;
}

/// An escaped character, which takes two escapes if it is a surrogate pair.
constexpr std::optional<std::uint32_t> take_escaped_character(std::string_view& text) noexcept {
  const std::optional<std::uint32_t> high = take_escaped_unit(text);
  if (!high || !is_surrogate(*high)) return high;
  const std::optional<std::uint32_t> low = take_escaped_unit(text);
  if (*high > 0xdbff || !low || *low < 0xdc00 || *low > 0xdfff) return std::nullopt;
  return join_surrogates(*high, *low);
}

/// Resolves the escapes of a JSON string, or of a Java property, which lacks `\b`.
/// Nothing if a `\u` is malformed.
inline std::optional<std::string> unescape(std::string_view text,
                                           std::string_view letters = "tnrfb") {
  std::string plain;
  while (!text.empty()) {
    if (text.starts_with("\\u")) {
      const std::optional<std::uint32_t> code = take_escaped_character(text);
      if (!code) return std::nullopt;
      append_utf8(plain, *code);
    } else if (text.size() > 1 && text[0] == '\\') {
      const std::size_t letter = letters.find(text[1]);
      plain += letter == std::string_view::npos ? text[1] : "\t\n\r\f\b"[letter];
      text.remove_prefix(2);
    } else {
      plain += text[0];
      text.remove_prefix(1);
    }
  }
  return plain;
}

inline void append_number(std::string& text, std::int64_t number, std::string_view after = {}) {
  text += decimal(number).text();
  text += after;
}

template <class Out>
constexpr result<std::size_t> write_bytes(Out& out, std::string_view bytes) {
  const result<char*> room = claim(out, bytes.size());
  if (!room) return room.error();
  copy_bytes(*room, bytes);
  return bytes.size();
}

}  // namespace KWIRE_NAMESPACE::detail
