// Reads back the values that `json_writer` writes. Link kwire::json.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include <kwire/core/base64.hpp>
#include <kwire/json/error.hpp>
#include <kwire/schema/detail/refusals.hpp>
#include <kwire/schema/forms.hpp>
#include <kwire/schema/json_writer.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

inline json_error json_mistake(static_text cause, std::int64_t first = 0, std::int64_t second = 0) {
  return error(errc::bad_value, cause, first, second);
}

/// Null unless `object` is one, and has that key.
inline const nlohmann::json* json_member(const nlohmann::json& object, std::string_view key) {
  const auto found = object.find(key);
  return found == object.end() ? nullptr : &*found;
}

/// What is inside `{"base64": ...}`, or null.
inline const nlohmann::json* raw_json(const nlohmann::json& value) {
  return value.size() == 1 ? json_member(value, raw_json_key) : nullptr;
}

inline json_result<> append_json_bytes(byte_buffer& out, const nlohmann::json& value) {
  const auto* text = value.get_ptr<const std::string*>();
  if (text == nullptr) return json_mistake("must be a string of base64");
  const result<> loaded = decode_base64(out, *text);
  if (loaded) return {};
  return json_error(error(errc::bad_syntax, "is not base64 at character {}",
                          loaded.error().offset().value_or(0)));
}

}  // namespace detail

/// Reads a number with no fraction and no exponent, in the range of `Integer`. Anything else gives
/// errc::bad_value.
template <std::integral Integer>
  requires(std::in_range<std::int64_t>((std::numeric_limits<Integer>::max)()))
json_result<Integer> read_json_integer(const nlohmann::json& value) {
  if (value.is_number_unsigned()) {
    const auto number = value.get<std::uint64_t>();
    if (std::in_range<Integer>(number)) return static_cast<Integer>(number);
  } else if (value.is_number_integer()) {
    const auto number = value.get<std::int64_t>();
    if (std::in_range<Integer>(number)) return static_cast<Integer>(number);
  }
  return detail::json_mistake("must be an integer from {} to {}",
                              (std::numeric_limits<Integer>::min)(),
                              (std::numeric_limits<Integer>::max)());
}

/// Reads the bytes in a string of base64, in either alphabet, padded or not. Anything else is an
/// error.
inline json_result<byte_buffer> read_json_bytes(const nlohmann::json& value) {
  byte_buffer bytes;
  if (const auto read = detail::append_json_bytes(bytes, value); !read) return read.error();
  return bytes;
}

/// Copies the bytes of a string, or of `{"base64":"..."}`. Anything else is an error.
inline json_result<byte_buffer> read_json_text(const nlohmann::json& value) {
  if (const auto* text = value.get_ptr<const std::string*>()) return byte_buffer(*text);
  if (const nlohmann::json* raw = detail::raw_json(value)) return read_json_bytes(*raw);
  return detail::json_mistake("must be a string");
}

/// Reads a list of `{"tag":5,"data":"qg=="}` in any order, and gives it ascending. A repeated tag
/// gives errc::bad_tag, and any other shape is an error too.
inline json_result<std::vector<unknown_tag>> read_json_unknown_tags(const nlohmann::json& list) {
  const auto* elements = list.get_ptr<const nlohmann::json::array_t*>();
  if (elements == nullptr) return detail::json_mistake("must be an array");
  std::vector<unknown_tag> tags;
  for (const nlohmann::json& element : *elements) {
    const nlohmann::json* tag = detail::json_member(element, "tag");
    const nlohmann::json* data = detail::json_member(element, "data");
    if (tag == nullptr || data == nullptr || element.size() != 2)
      return detail::json_mistake("each element must have just the keys tag and data");
    const auto number = read_json_integer<std::uint32_t>(*tag);
    if (!number) return number.error().in("tag");
    const auto bytes = read_json_bytes(*data);
    if (!bytes) return bytes.error().in("data");
    tags.push_back({*number, {bytes->begin(), bytes->end()}});
  }
  std::sort(tags.begin(), tags.end(),
            [](const unknown_tag& left, const unknown_tag& right) { return left.tag < right.tag; });
  for (std::size_t i = 1; i < tags.size(); ++i) {
    if (tags[i].tag == tags[i - 1].tag) return json_error(detail::repeated_tag(tags[i].tag));
  }
  return tags;
}

namespace detail {

inline json_result<std::uint64_t> read_json_double_bits(const nlohmann::json& value) {
  if (value.is_number()) return std::bit_cast<std::uint64_t>(value.get<double>());
  if (const auto* word = value.get_ptr<const std::string*>()) {
    if (*word == "NaN") return usual_nan_bits;
    if (*word == "Infinity") return infinity_bits;
    if (*word == "-Infinity") return infinity_bits | sign_bit;
  } else if (const nlohmann::json* raw = raw_json(value)) {
    const auto wire = read_json_bytes(*raw);
    if (wire && wire->size() == sizeof(double)) return load<std::uint64_t>(wire->data());
  }
  return json_mistake(R"(must be a number, "NaN", "Infinity" or "-Infinity")");
}

inline json_result<uuid> read_json_uuid(const nlohmann::json& value) {
  if (const auto* text = value.get_ptr<const std::string*>()) {
    if (const result<uuid> id = parse_uuid(*text)) return *id;
  }
  return json_mistake("must be a uuid: a string of 22 base64 digits");
}

}  // namespace detail

}  // namespace KWIRE_NAMESPACE
