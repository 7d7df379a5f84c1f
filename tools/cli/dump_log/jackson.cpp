// Starts from kwire's JSON, and respells what that keeps and Kafka's loses.
#include "dump_log/jackson.hpp"

#include <algorithm>
#include <string>

#include <kwire/schema/to_json.hpp>
#include <kwire/state/consumer_protocol_structs.hpp>

#include "dump_log/java_text.hpp"
#include "wire/big_endian.hpp"

namespace kwire::cli::dump_log {

namespace {

constexpr std::string_view transaction_states[] = {
    "Empty",          "Ongoing",       "PrepareCommit", "PrepareAbort",
    "CompleteCommit", "CompleteAbort", "Dead",          "PrepareEpochFence"};

constexpr std::string_view raw_string_start = R"({"base64":")";
constexpr std::string_view unknown_tags_start = R"("_unknownTaggedFields":[)";

/// Removes the value of the member that was written last, which is no array, and returns it.
std::string take_last_value(byte_buffer& json, const field_info& field) {
  const std::string key = joined("\"", field.json_name, "\":");
  const std::size_t start = json.view().rfind(key) + key.size();
  std::string value(json.view().substr(start));
  json.resize(start);
  return value;
}

void respell_double(byte_buffer& json, const field_info& field) {
  const std::string value = take_last_value(json, field);
  if (value.starts_with('{')) return json.append("\"NaN\"");
  if (value.starts_with('"')) return json.append(value);
  double number = 0;
  std::from_chars(value.data(), value.data() + value.size(), number);
  json.append(double_text(number));
}

void name_transaction_state(byte_buffer& json, const field_info& field) {
  const std::string value = take_last_value(json, field);
  const int state = std::stoi(value);
  const bool is_known = state >= 0 && state < std::ssize(transaction_states);
  print(json, "\"", is_known ? transaction_states[state] : value, "\"");
}

/// Bytes that are malformed stay as they are.
void decode_member_bytes(byte_buffer& json, const field_info& field, const struct_info& info,
                         bytes_view contents) {
  if (contents.size() < 2) return;
  const api_version version{std::min(big_endian_at<std::int16_t>(contents, 0), info.versions.max)};
  if (!check_encoded(info, contents.substr(2), version)) return;
  take_last_value(json, field);
  json_writer inner(json);
  write_json(inner, info, contents.substr(2), version).value();
}

/// Jackson escapes only what JSON demands.
void print_character(byte_buffer& out, std::uint32_t code) {
  constexpr std::string_view named = "\"\\\b\t\n\f\r";
  constexpr std::string_view names = "\"\\btnfr";
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string character;
  detail::append_utf8(character, code);
  if (const std::size_t slot = named.find(character); slot != std::string_view::npos) {
    print(out, "\\", names.substr(slot, 1));
  } else if (code < 0x20) {
    print(out, "\\u00", digits.substr(code / 16, 1), digits.substr(code % 16, 1));
  } else {
    out.append(character);
  }
}

// Each of these three copies what `json` starts with, and returns how many bytes that was.

std::size_t respell_escape(byte_buffer& out, std::string_view json) {
  if (json[1] != 'u') {
    out.append(json.substr(0, 2));
    return 2;
  }
  std::uint32_t code = 0;
  std::from_chars(json.data() + 2, json.data() + 6, code, 16);
  print_character(out, code);
  return 6;
}

std::size_t respell_raw_string(byte_buffer& out, std::string_view json) {
  const std::size_t start = raw_string_start.size();
  const std::size_t end = json.find('"', start);
  byte_buffer bytes;
  decode_base64(bytes, json.substr(start, end - start)).value();
  out.append("\"");
  for (std::string_view rest = bytes.view(); !rest.empty();) {
    const detail::utf8_character next = detail::first_character(rest);
    print_character(out, next.code);
    rest.remove_prefix(next.size);
  }
  out.append("\"");
  return end + 2;
}

std::size_t drop_unknown_tags(byte_buffer& out, std::string_view json) {
  if (out.view().ends_with(',')) out.resize(out.size() - 1);
  return json.find(']') + 1;
}

/// Inside a string a quote is escaped, so no text of a user's can pass for one of the starts.
void respell(byte_buffer& out, std::string_view json) {
  std::size_t copied = 0;
  for (std::size_t at = 0; at < json.size();) {
    const std::string_view rest = json.substr(at);
    std::size_t (*rewrite)(byte_buffer&, std::string_view) = nullptr;
    if (rest[0] == '\\') rewrite = respell_escape;
    if (rest[0] == '{' && rest.starts_with(raw_string_start)) rewrite = respell_raw_string;
    if (rest[0] == '"' && rest.starts_with(unknown_tags_start)) rewrite = drop_unknown_tags;
    if (rewrite == nullptr) {
      ++at;
      continue;
    }
    out.append(json.substr(copied, at - copied));
    at += rewrite(out, rest);
    copied = at;
  }
  out.append(json.substr(copied));
}

}  // namespace

result<std::size_t> print_json(byte_buffer& out, const struct_info& info, bytes_view bytes,
                               std::int16_t version) {
  byte_buffer text;
  text.reserve(256);
  bool is_consumer_group = false;
  const auto after_member = [&](const field_info& field, const nullable<bytes_view>& contents) {
    if (field.type == field_type::float64) respell_double(text, field);
    if (field.json_name == "transactionStatus") name_transaction_state(text, field);
    if (!contents) return;
    if (field.json_name == "protocolType") is_consumer_group = *contents == "consumer";
    if (!is_consumer_group) return;
    if (field.json_name == "subscription") {
      decode_member_bytes(text, field, info_of<consumer_protocol_subscription>, *contents);
    } else if (field.json_name == "assignment") {
      decode_member_bytes(text, field, info_of<consumer_protocol_assignment>, *contents);
    }
  };
  json_writer json(text);
  const auto size = write_json(json, info, bytes, api_version{version}, after_member);
  if (size) respell(out, text.view());
  return size;
}

}  // namespace kwire::cli::dump_log
