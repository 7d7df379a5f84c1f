// What Kafka's small text files share: lines, words and numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include <kwire/core/bytes.hpp>
#include <kwire/core/decimal.hpp>
#include <kwire/core/output.hpp>
#include <kwire/core/result.hpp>

namespace kwire::inline v1::detail {

constexpr bool is_digit(char symbol) noexcept {
  return symbol >= '0' && symbol <= '9';
}

constexpr bool is_blank(char symbol) noexcept {
  return symbol == ' ' || symbol == '\t' || symbol == '\f' || symbol == '\v';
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
  std::size_t size = 0;
  while (size < text.size() && !is_blank(text[size])) ++size;
  const std::string_view word = text.substr(0, size);
  text = trim_front(text.substr(size));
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

  /// An error in the line last read. The first `{}` of `cause` is the number of that line.
  [[nodiscard]] constexpr error fault(static_text cause, std::int64_t number = 0,
                                      errc code = errc::bad_syntax) const noexcept {
    return error(code, cause, number_, number).at(start_);
  }

 private:
  std::string_view text_;
  std::size_t next_;
  std::size_t start_ = 0;
  std::int64_t number_ = 0;
};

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

}  // namespace kwire::inline v1::detail
