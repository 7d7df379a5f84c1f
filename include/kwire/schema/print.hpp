// Messages as one line of text, safe to put in a log.
#pragma once

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>

#include <kwire/core/detail/decimal.hpp>
#include <kwire/schema/visit.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

/// Everything but printable ASCII is escaped, so that no field can forge a line of the log.
inline void print_quoted(std::string& out, std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  out += '"';
  for (const char symbol : text) {
    const auto byte = static_cast<unsigned char>(symbol);
    if (symbol == '"' || symbol == '\\') out += '\\';
    if (byte >= 0x20 && byte < 0x7f) {
      out += symbol;
    } else {
      out += "\\x";
      out += digits[byte / 16];
      out += digits[byte % 16];
    }
  }
  out += '"';
}

inline void print_size(std::string& out, std::size_t size) {
  out += '<';
  out += decimal(static_cast<std::int64_t>(size)).text();
  out += " bytes>";
}

/// Starts an item of a list, unless it is the first.
inline void print_separator(std::string& out) {
  if (out.back() != '{' && out.back() != '[') out += ", ";
}

template <class T>
void print_struct(std::string& out, const T& value);

template <class T>
void print_member(std::string& out, [[maybe_unused]] const field_info& field, const T& member) {
  if constexpr (optional_member<T>) {
    if (member.has_value()) return print_member(out, field, *member);
    out += "null";
  } else if constexpr (std::same_as<T, bool>) {
    out += member ? "true" : "false";
  } else if constexpr (std::same_as<T, double>) {
    char text[32];
    out.append(text, static_cast<std::size_t>(std::snprintf(text, sizeof text, "%.17g", member)));
  } else if constexpr (std::is_integral_v<T>) {
    out += decimal(member).text();
  } else if constexpr (fixed_member<T>) {
    out += to_string(member);  // Uuids, and the enums that stand beside the messages.
  } else if constexpr (bytes_member<T>) {
    if (field.secret) {
      out += "<masked>";
    } else if (field.type == field_type::string) {
      print_quoted(out, bytes_of(member));
    } else {
      print_size(out, member.size());
    }
  } else if constexpr (message_struct<T>) {
    print_struct(out, member);
  } else {
    out += '[';
    for (const auto& element : member) {
      print_separator(out);
      print_member(out, field, element);
    }
    out += ']';
  }
}

template <class T>
void print_struct(std::string& out, const T& value) {
  out += '{';
  for_each_field(value, [&](const field_info& field, const auto& member) {
    print_separator(out);
    out += field.name;
    out += '=';
    print_member(out, field, member);
  });
  for (const auto& unknown : value.unknown_tags) {
    print_separator(out);
    out += "tag ";
    out += decimal(unknown.tag).text();
    out += '=';
    print_size(out, unknown.data.size());
  }
  out += '}';
}

}  // namespace detail

/// A message as one line for a log, such as
/// `HeartbeatResponse{throttle_time_ms=0, error_code=NONE}`. Credentials and the values of configs
/// are masked, and bytes are shown only by their size. It is for people: do not parse it.
template <message_struct Message>
std::string to_string(const Message& message) {
  std::string text(info_of<Message>.name);
  detail::print_struct(text, message);
  return text;
}

/// Prints `to_string(message)`: one line, with credentials masked.
template <detail::text_stream Stream, message_struct Message>
Stream& operator<<(Stream& stream, const Message& message) {
  return detail::print_to(stream, to_string(message));
}

}  // namespace KWIRE_NAMESPACE
