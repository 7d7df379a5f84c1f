// JSON to messages. One copy of the code serves them all. Link kwire::json.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <kwire/json/detail/encoder.hpp>
#include <kwire/json/parse.hpp>
#include <kwire/json/values.hpp>
#include <kwire/schema/to_json.hpp>

namespace KWIRE_NAMESPACE {

/// Appends the message that `object` describes, and returns its size. A field that is left out has
/// its default, and a key that is no field is an error. After a failure, `out` is unchanged.
inline json_result<std::size_t> encode_json(byte_buffer& out, const struct_info& info,
                                            const nlohmann::json& object, api_version version) {
  if (!info.versions.contains(version)) return json_error(detail::unknown_version(info, version));
  const std::size_t start = out.size();
  detail::json_encoder encoder({out, info.flexible_versions.contains(version)}, version);
  const json_result<> put = encoder.put_struct(info, object);
  const std::size_t size = out.size() - start;
  if (put && size <= INT32_MAX) return size;
  out.resize(start);
  if (!put) return put.error();
  return json_error(
      error(errc::limit_exceeded, "a message must be under 2 GiB, but this has {} bytes", size));
}

/// Reads a message from what `to_json` or Kafka's converters write. It owns its contents, since a
/// view would have nothing to borrow from. It fails on text that is not JSON, passes `bounds`, or
/// has a key or a value that this version of the message cannot take.
template <message_struct Message>
  requires(!detail::borrowing_form<form_of<Message>>)
json_result<Message> from_json(any_bytes text, api_version version,
                               const json_limits& bounds = {}) {
  const auto object = parse_json(text, bounds);
  if (!object) return object.error();
  byte_buffer encoded;
  if (auto size = encode_json(encoded, info_of<Message>, *object, version); !size)
    return size.error();
  auto message = decode<Message>(encoded, version, {.max_message_memory = bounds.max_memory});
  if (!message) return json_error(message.error());
  return std::move(*message);
}

}  // namespace KWIRE_NAMESPACE
