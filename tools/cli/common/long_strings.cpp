// Cuts a string into pieces, and has `json_writer` spell each.
#include "common/long_strings.hpp"

#include <algorithm>

namespace kwire::cli {

namespace {

/// A multiple of three, so that only the last piece of base64 has padding.
constexpr std::size_t string_piece_size = std::size_t{12} << 10;

bool is_high_byte(char byte) {
  return static_cast<unsigned char>(byte) >= 0x80;
}

/// Without a branch, so that the compiler can test many bytes at once.
bool needs_no_escape(std::string_view text) {
  unsigned char is_special = 0;
  for (const char symbol : text) {
    const auto byte = static_cast<unsigned char>(symbol);
    is_special |= static_cast<unsigned char>(byte < 0x20 || byte > 0x7e);
    is_special |= static_cast<unsigned char>(byte == '"' || byte == '\\');
  }
  return is_special == 0;
}

/// Flushes between pieces, and never splits a character of UTF-8.
template <class Spell>
void write_pieces(output& out, std::string_view rest, bool is_text, const Spell& spell) {
  while (!rest.empty()) {
    std::size_t size = std::min(rest.size(), string_piece_size);
    while (is_text && size < rest.size() && (rest[size] & 0xc0) == 0x80) --size;
    spell(rest.substr(0, size));
    rest.remove_prefix(size);
    out.flush_if_full();
  }
}

/// For a JSON string that starts at `start` and ends the buffer.
void remove_quotes(byte_buffer& buffer, std::size_t start) {
  std::copy(buffer.begin() + start + 1, buffer.end() - 1, buffer.begin() + start);
  buffer.resize(buffer.size() - 2);
}

void append_escaped(byte_buffer& buffer, std::string_view utf8) {
  if (utf8.empty()) return;
  const std::size_t start = buffer.size();
  json_writer(buffer).text(utf8);
  remove_quotes(buffer, start);
}

/// `is_text` says whether the whole, of which this is a piece, is UTF-8.
void append_printable(byte_buffer& buffer, std::string_view piece, bool is_text) {
  if (is_text) return append_escaped(buffer, piece);
  const char* const end = piece.data() + piece.size();
  for (const char* next = piece.data();;) {
    const char* const high = std::find_if(next, end, is_high_byte);
    append_escaped(buffer, {next, high});
    if (high == end) return;
    constexpr std::string_view digits = "0123456789abcdef";
    const auto byte = static_cast<unsigned char>(*high);
    const char spelling[] = {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    buffer.append({spelling, sizeof spelling});
    next = high + 1;
  }
}

std::string with_high_bytes_replaced(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    if (is_high_byte(byte)) {
      text += "\xef\xbf\xbd";
    } else {
      text += byte;
    }
  }
  return text;
}

/// Leaves the string open. `json` places the comma before it, and the one after it.
void open_string(output& out, json_writer& json) {
  json.text("");
  out.buffer().resize(out.buffer().size() - 1);
}

}  // namespace

std::string printable(any_bytes text) {
  byte_buffer shown;
  append_printable(shown, text, is_utf8(text));
  return std::string(shown.view());
}

void write_printable(output& out, bytes_view text) {
  if (needs_no_escape(text)) {
    const auto copy = [&](std::string_view piece) { out.buffer().append(piece); };
    return write_pieces(out, text, false, copy);
  }
  const bool is_text = is_utf8(text);
  write_pieces(out, text, is_text,
               [&](std::string_view piece) { append_printable(out.buffer(), piece, is_text); });
}

std::string readable(bytes_view text) {
  return is_utf8(text) ? std::string(text) : with_high_bytes_replaced(text);
}

void write_readable(output& out, json_writer& json, bytes_view text) {
  const bool is_text = is_utf8(text);
  if (is_text && text.size() <= string_piece_size) return json.text(text);
  open_string(out, json);
  write_pieces(out, text, is_text, [&](std::string_view piece) {
    if (is_text) return append_escaped(out.buffer(), piece);
    append_escaped(out.buffer(), with_high_bytes_replaced(piece));
  });
  out.buffer().append("\"");
}

void write_base64(output& out, json_writer& json, nullable<bytes_view> bytes) {
  if (!bytes) return json.null();
  if (bytes->size() <= string_piece_size) return json.bytes(*bytes);
  open_string(out, json);
  write_pieces(out, *bytes, false, [&](std::string_view piece) {
    const std::size_t start = out.buffer().size();
    json_writer(out.buffer()).bytes(piece);
    remove_quotes(out.buffer(), start);
  });
  out.buffer().append("\"");
}

}  // namespace kwire::cli
