// The keys around a body.
#include "wire/frame_printer.hpp"

#include <kwire/schema/to_json.hpp>

namespace kwire::cli {

namespace {

void write_origin(json_writer& json, const frame_context& context) {
  if (context.client.empty()) return;
  json.key("timeMicros").integer(context.time_micros);
  json.key("client").text(context.client);
  json.key("server").text(context.server);
}

template <class Header>
void write_header(json_writer& json, const Header& header) {
  if (const api_info* api = find_api(header.key)) {
    json.key("api").text(api->name);
  } else {
    json.key("api").null();
  }
  json.key("apiKey").integer(static_cast<std::int16_t>(header.key));
  json.key("version").integer(header.version.value);
  json.key("correlationId").integer(header.correlation_id);
  if constexpr (std::same_as<Header, request_header>) {
    if (header.client_id) {
      json.key("clientId").text(*header.client_id);
    } else {
      json.key("clientId").null();
    }
  }
  if (header.unknown_tags.empty()) return;
  json.key("headerTags");
  write_json(json, header.unknown_tags);
}

}  // namespace

frame_printer::frame_printer(output& out, bool expands, const limits& bounds)
    : out_(out), expands_(expands), expander_(out, bounds) {}

result<> frame_printer::print(bytes_view frame, const request_frame& request,
                              frame_context& context) {
  return print_frame(frame, request, direction::request, context);
}

result<> frame_printer::print(bytes_view frame, const response_frame& response,
                              frame_context& context) {
  return print_frame(frame, response, direction::response, context);
}

template <class Frame>
result<> frame_printer::print_frame(bytes_view frame, const Frame& parsed, direction way,
                                    frame_context& context) {
  const auto& [header, body] = parsed;
  const std::size_t line_start = out_.buffer().size();
  json_writer json(out_.buffer());
  json.begin_object();
  write_origin(json, context);
  write_header(json, header);

  if (const struct_info* info = find_body(header.key, header.version, way)) {
    const auto used =
        write_body(json.key(name_of(way)), *info, body, header.key, header.version, context);
    if (!used) {
      out_.buffer().resize(line_start);  // A body is checked first, so nothing was flushed.
      return used.error().shifted_by(frame.size() - body.size()).in(info->name.data());
    }
    if (*used < body.size()) write_base64(out_, json.key("spareBytes"), body.substr(*used));
  } else {
    json.key("opaque").boolean(true);
    write_base64(out_, json.key(name_of(way)), body);
  }
  json.end_object();
  out_.end_line();
  return {};
}

result<std::size_t> frame_printer::write_body(json_writer& json, const struct_info& info,
                                              bytes_view body, api_key key, api_version version,
                                              frame_context& context) {
  const auto after_member = [&](const field_info& field, nullable<bytes_view> contents) {
    if (expands_ && contents)
      expander_.expand(json, key, field, *contents, context.is_consumer_group);
    out_.flush_if_full();
  };
  return write_json(json, info, body, version, after_member);
}

void frame_printer::print_bare(bytes_view frame, direction way, std::string_view kind,
                               const frame_context& context) {
  json_writer json(out_.buffer());
  json.begin_object();
  write_origin(json, context);
  for (const char* unknown : {"api", "apiKey", "version", "correlationId"})
    json.key(unknown).null();
  json.key("bare").text(kind);
  write_base64(out_, json.key(name_of(way)), frame);
  json.end_object();
  out_.end_line();
}

}  // namespace kwire::cli
