// Parses a format once, and fills it in for each record.
#include "disk/record_format.hpp"

#include <charconv>
#include <utility>

#include <kwire/core/detail/decimal.hpp>
#include <kwire/core/detail/endian.hpp>

#include "common/failure.hpp"

namespace kwire::cli {

namespace {

char take_first(std::string_view& text) {
  const char first = text.front();
  text.remove_prefix(1);
  return first;
}

char take_byte_by_number(std::string_view& text, std::size_t most_digits, int base) {
  const std::string_view digits = text.substr(0, most_digits);
  unsigned char byte = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), byte, base);
  if (failure != std::errc()) throw usage_failure("--format has an escape that is no byte");
  text.remove_prefix(static_cast<std::size_t>(end - digits.begin()));
  return static_cast<char>(byte);
}

/// `text` is what follows a backslash.
char take_escape(std::string_view& text) {
  if (text.empty()) return '\\';
  if (text.front() == '0') return take_byte_by_number(text, 4, 8);
  if (text.front() >= '1' && text.front() <= '9') return take_byte_by_number(text, 3, 10);
  const char letter = take_first(text);
  if (letter == 'x') return take_byte_by_number(text, 2, 16);
  if (letter == 'n') return '\n';
  if (letter == 'r') return '\r';
  return letter == 't' ? '\t' : letter;
}

std::int32_t length_or_minus_one(const nullable<bytes_view>& bytes) {
  return bytes ? static_cast<std::int32_t>(bytes->size()) : -1;
}

void write_decimal(output& out, std::int64_t number) {
  out.write(detail::decimal(number).text());
}

void write_big_endian(output& out, std::int32_t number) {
  char bytes[sizeof number];
  detail::store(bytes, number);
  out.write({bytes, sizeof bytes});
}

void write_header_list(output& out, const record_header_range& headers) {
  std::string_view separator;
  for (const record_header_view header : headers) {
    out.write(std::exchange(separator, ","));
    out.write(header.key);
    out.write("=");
    out.write(header.value.value_or("NULL"));
  }
}

}  // namespace

record_format::record_format(std::string_view text) : pieces_(1) {
  constexpr std::string_view tokens = "sSRkKThtpo";
  while (!text.empty()) {
    const char letter = take_first(text);
    if (letter != '%') {
      pieces_.back().text += letter == '\\' ? take_escape(text) : letter;
    } else if (text.starts_with('%')) {
      pieces_.back().text += take_first(text);
    } else if (!text.empty() && tokens.find(text.front()) != std::string_view::npos) {
      pieces_.back().token = take_first(text);
      pieces_.emplace_back();
    } else {
      throw usage_failure("--format has no token %" + std::string(text.substr(0, 1)) +
                          "; there are %s %S %R %k %K %T %h %t %p %o and %%");
    }
  }
}

void record_format::print(output& out, const record_view& record, std::string_view topic,
                          std::int32_t partition) const {
  for (const auto& [text, token] : pieces_) {
    out.write(text);
    if (token == 's') out.write(record.value.value_or({}));
    if (token == 'S') write_decimal(out, length_or_minus_one(record.value));
    if (token == 'R') write_big_endian(out, length_or_minus_one(record.value));
    if (token == 'k') out.write(record.key.value_or({}));
    if (token == 'K') write_decimal(out, length_or_minus_one(record.key));
    if (token == 'T') write_decimal(out, record.timestamp);
    if (token == 'h') write_header_list(out, record.headers);
    if (token == 't') out.write(topic);
    if (token == 'p') write_decimal(out, partition);
    if (token == 'o') write_decimal(out, record.offset);
  }
}

}  // namespace kwire::cli
