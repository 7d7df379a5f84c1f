// Expands the bytes of the consumer protocol.
#include "common/member_json.hpp"

#include <algorithm>
#include <string>

#include <kwire/schema/to_json.hpp>

#include "wire/big_endian.hpp"

namespace kwire::cli {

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
    const auto written = write_json(json.key("value"), info, contents.substr(2), known, flush);
    if (!written) {
      json.null();
      json.key("error").text(written.error().shifted_by(2).message());
    }
  }
  json.end_object();
}

}  // namespace kwire::cli
