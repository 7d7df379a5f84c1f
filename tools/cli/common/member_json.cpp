// Expands the bytes of the consumer protocol.
#include "common/member_json.hpp"

#include <algorithm>
#include <string>

#include <kwire/schema/to_json.hpp>
#include <kwire/state/consumer_protocol.hpp>

#include "wire/big_endian.hpp"

namespace kwire::cli {

namespace {

template <class Message>
bool encode_with_defaults(byte_buffer& out, bytes_view contents) {
  const versioned<Message> message = decode_versioned<Message>(contents);
  return message && encode(out, *message, message.version());
}

}  // namespace

bytes_view member_fields(const struct_info& info, bytes_view contents, byte_buffer& scratch) {
  const bytes_view fields = contents.substr(2);
  const api_version known{std::min(big_endian_at<std::int16_t>(contents, 0), info.versions.max)};
  if (check_encoded(info, fields, known)) return fields;
  const bool is_completed =
      &info == &info_of<consumer_protocol_subscription>
          ? encode_with_defaults<consumer_protocol_subscription>(scratch, contents)
          : encode_with_defaults<consumer_protocol_assignment>(scratch, contents);
  if (!is_completed) return fields;
  return scratch.view();
}

void write_member_bytes(output& out, json_writer& json, const field_info& field,
                        const struct_info& info, bytes_view contents) {
  json.key(std::string(field.json_name) + "Expanded").begin_object();
  if (contents.size() < 2) {
    json.key("error").text("there is no version");
  } else {
    const auto version = big_endian_at<std::int16_t>(contents, 0);
    json.key("version").integer(version);
    const api_version known{std::min(version, info.versions.max)};
    const auto flush = [&](const field_info& /*member*/, nullable<bytes_view> /*its_bytes*/) {
      out.flush_if_full();
    };
    byte_buffer scratch;
    const bytes_view fields = member_fields(info, contents, scratch);
    const auto written = write_json(json.key("value"), info, fields, known, flush);
    if (!written) {
      json.null();
      json.key("error").text(written.error().shifted_by(2).message());
    }
  }
  json.end_object();
}

}  // namespace kwire::cli
