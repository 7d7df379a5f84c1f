// Writes JSON that loses nothing and is safe to show on a terminal.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <kwire/core/base64.hpp>
#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/detail/decimal.hpp>
#include <kwire/core/detail/endian.hpp>
#include <kwire/core/detail/shortest_decimal.hpp>
#include <kwire/core/detail/unicode.hpp>
#include <kwire/core/uuid.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

/// The key of the object that stands for a string or a number that JSON cannot spell.
inline constexpr std::string_view raw_json_key = "base64";

inline constexpr std::uint64_t infinity_bits = 0x7ff0'0000'0000'0000;
inline constexpr std::uint64_t usual_nan_bits = 0x7ff8'0000'0000'0000;
inline constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

/// Controls, line separators, and the marks that reorder text on a screen.
constexpr bool is_unsafe_to_show(std::uint32_t code) noexcept {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace detail

/// Whether `bytes` are well-formed UTF-8. Kafka's strings are meant to be, but nothing on the wire
/// enforces it.
constexpr bool is_utf8(any_bytes bytes) noexcept {
  while (!bytes.empty()) {
    const detail::utf8_character next = detail::first_character(bytes);
    if (!next.is_valid) return false;
    bytes.remove_prefix(next.size);
  }
  return true;
}

/// Appends JSON to a buffer, on one line, and places the commas. No call fails, and none checks the
/// nesting. It never looks at what it has written, so the buffer may be drained between any two
/// calls.
class json_writer {
 public:
  /// Appends to `out`, which must outlive the writer.
  explicit json_writer(byte_buffer& out) noexcept : out_(&out) {}

  /// Writes `{`.
  void begin_object() { open('{'); }
  /// Writes `}`.
  void end_object() { close('}'); }
  /// Writes `[`.
  void begin_array() { open('['); }
  /// Writes `]`.
  void end_array() { close(']'); }

  /// Writes a key, whose `name` must need no escapes. Write its value next:
  /// `json.key("offset").integer(7)`.
  json_writer& key(std::string_view name) {
    char* to = begin_value(name.size() + 3);
    *to++ = '"';
    detail::copy_bytes(detail::copy_bytes(to, name), "\":");
    needs_comma_ = false;
    return *this;
  }

  /// Writes `null`.
  void null() { literal("null"); }
  /// Writes `true` or `false`.
  void boolean(bool value) { literal(value ? "true" : "false"); }
  /// Writes a number with all its digits.
  void integer(std::int64_t value) { literal(detail::decimal(value).text()); }
  /// Writes a uuid as a string, in Kafka's text form.
  void id(const uuid& value) { text(to_string(value)); }

  /// Writes a double, always with a fraction or an exponent. One that is not finite becomes a
  /// string, such as "NaN" or "-Infinity".
  void number(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    if ((bits & ~detail::sign_bit) >= detail::infinity_bits) return non_finite(bits);
    const std::string shortest = detail::shortest_decimal(value);
    literal(shortest);
    if (shortest.find_first_of(".e") == std::string_view::npos) out_->append(".0");
  }

  /// Writes a string, escaping what a terminal would act on, or `{"base64":"..."}` if `value` is
  /// not UTF-8.
  void text(any_bytes value) {
    if (!is_utf8(value)) return raw(value);
    literal("\"");
    std::size_t copied = 0;
    for (std::size_t at = 0; at < value.size();) {
      const auto [code, size, is_valid] = detail::first_character(value.substr(at));
      if (code == '"' || code == '\\' || detail::is_unsafe_to_show(code)) {
        out_->append(value.substr(copied, at - copied));
        escape(code);
        copied = at + size;
      }
      at += size;
    }
    out_->append(value.substr(copied));
    out_->append("\"");
  }

  /// Writes bytes as a string of padded, standard base64.
  void bytes(any_bytes value) {
    const std::size_t padded = (value.size() + 2) / 3 * 4;
    char* to = begin_value(padded + 2);
    *to++ = '"';
    char* const end = to + padded;
    to = detail::store_base64(to, value, detail::base64_standard);
    while (to != end) *to++ = '=';
    *to = '"';
  }

 private:
  /// Returns room for `size` bytes, after a comma if one is due.
  char* begin_value(std::size_t size) {
    const std::size_t start = out_->size();
    out_->resize(start + size + (needs_comma_ ? 1 : 0));
    char* to = out_->data() + start;
    if (needs_comma_) *to++ = ',';
    needs_comma_ = true;
    return to;
  }

  void literal(std::string_view spelling) {
    detail::copy_bytes(begin_value(spelling.size()), spelling);
  }

  void open(char bracket) {
    *begin_value(1) = bracket;
    needs_comma_ = false;
  }

  void close(char bracket) {
    needs_comma_ = false;
    *begin_value(1) = bracket;
  }

  void raw(any_bytes value) {
    begin_object();
    key(detail::raw_json_key).bytes(value);
    end_object();
  }

  void non_finite(std::uint64_t bits) {
    if (bits == detail::usual_nan_bits) return text("NaN");
    if (bits == detail::infinity_bits) return text("Infinity");
    if (bits == (detail::infinity_bits | detail::sign_bit)) return text("-Infinity");
    char wire[sizeof bits];
    detail::store(wire, bits);
    raw({wire, sizeof wire});
  }

  void escape(std::uint32_t code) {
    if (code == '"') return out_->append("\\\"");
    if (code == '\\') return out_->append("\\\\");
    if (code == '\n') return out_->append("\\n");
    if (code == '\r') return out_->append("\\r");
    if (code == '\t') return out_->append("\\t");
    char spelling[6] = {'\\', 'u'};
    for (int digit = 5; digit >= 2; --digit, code /= 16)
      spelling[digit] = "0123456789abcdef"[code % 16];
    out_->append({spelling, sizeof spelling});
  }

  byte_buffer* out_;
  bool needs_comma_ = false;
};

}  // namespace KWIRE_NAMESPACE
