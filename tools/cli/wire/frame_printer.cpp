// The keys around a body.
#include "wire/frame_printer.hpp"

#include <utility>

#include <kwire/record/detail/layout.hpp>
#include <kwire/schema/to_json.hpp>

#include "wire/cut_body.hpp"

namespace kwire::cli {

namespace {

void write_origin(json_writer& json, captured_bytes frame, const frame_context& context) {
  if (!context.is_capture()) return;
  json.key("timeMicros").integer(context.time_micros);
  json.key("client").text(context.client);
  json.key("server").text(context.server);
  json.key("size").integer(static_cast<std::int64_t>(frame.size()));
  if (!frame.is_cut()) return;
  json.key("cut").boolean(true);
  json.key("capturedSize").integer(static_cast<std::int64_t>(frame.start.size()));
}

void write_header(json_writer& json, const seen_frame& seen, const frame_context& context) {
  const api_info* api = find_api(seen.key);
  api != nullptr ? json.key("api").text(api->name) : json.key("api").null();
  json.key("apiKey").integer(static_cast<std::int16_t>(seen.key));
  json.key("version").integer(seen.version.value);
  json.key("correlationId");
  if (!seen.correlation_id) return json.null();
  json.integer(*seen.correlation_id);
  if (seen.way == direction::request || context.is_capture()) {
    json.key("clientId");
    seen.client_id ? json.text(*seen.client_id) : json.null();
  }
  if (seen.header_tags.empty()) return;
  json.key("headerTags");
  write_json(json, seen.header_tags);
}

void write_facts(json_writer& json, const seen_frame& seen) {
  if (seen.latency_micros) json.key("latencyMicros").integer(*seen.latency_micros);
  if (seen.way == direction::response) {
    json.key("errors").begin_array();
    for (const error_code code : seen.facts.whole.errors) json.text(to_string(code));
    json.end_array();
  }
  json.key("topics").begin_array();
  for (const auto& [topic, facts] : seen.facts.topics) json.text(topic);
  json.end_array();
  if (seen.facts.named_ids.empty()) return;
  json.key("topicNames").begin_object();
  for (const auto& [id, name] : seen.facts.named_ids) json.key(to_string(id)).text(name);
  json.end_object();
}

error placed_in_frame(const error& cause, const seen_frame& seen, const struct_info& info) {
  return cause.shifted_by(seen.frame.start.size() - seen.body.size()).in(info.name.data());
}

}  // namespace

frame_printer::frame_printer(output& out, bool expands, const limits& bounds, frame_filter filter,
                             counter count)
    : out_(out),
      expands_(expands),
      expander_(out, bounds),
      filter_(std::move(filter)),
      count_(std::move(count)) {}

result<> frame_printer::print(captured_bytes frame, const request_frame& request,
                              frame_context& context, request_facts& asked) {
  const request_header& header = request.header;
  seen_frame seen{.way = direction::request,
                  .key = header.key,
                  .version = header.version,
                  .correlation_id = header.correlation_id,
                  .client_id = header.client_id,
                  .header_tags = header.unknown_tags,
                  .frame = frame,
                  .body = request.body};
  asked.time_micros = context.time_micros;
  if (header.client_id) asked.client_id.emplace(*header.client_id);
  if (const result<> learned = learn_facts(seen, context); !learned) return learned;
  for (const auto& [topic, facts] : seen.facts.topics) asked.topics.push_back(topic);
  return pass_on(seen, context);
}

result<> frame_printer::print(captured_bytes frame, const response_frame& response,
                              frame_context& context, const request_facts* asked) {
  const response_header& header = response.header;
  seen_frame seen{.way = direction::response,
                  .key = header.key,
                  .version = header.version,
                  .correlation_id = header.correlation_id,
                  .header_tags = header.unknown_tags,
                  .frame = frame,
                  .body = response.body};
  if (const result<> learned = learn_facts(seen, context); !learned) return learned;
  if (asked == nullptr) return pass_on(seen, context);

  if (asked->client_id) seen.client_id = bytes_view(*asked->client_id);
  if (context.is_capture())
    seen.latency_micros = detail::wrapping_difference(context.time_micros, asked->time_micros);
  for (const std::string& topic : asked->topics)
    seen.facts.topics.try_emplace(names_.resolve(topic));
  return pass_on(seen, context);
}

result<> frame_printer::print_body(bytes_view body, direction way, api_key key,
                                   api_version version) {
  frame_context context;
  seen_frame seen{.way = way, .key = key, .version = version, .frame = {body}, .body = body};
  if (const result<> learned = learn_facts(seen, context); !learned) return learned;
  return pass_on(seen, context);
}

result<> frame_printer::learn_facts(seen_frame& seen, const frame_context& context) {
  const struct_info* info = find_body(seen.key, seen.version, seen.way);
  if (info == nullptr || (prints_all() && !context.is_capture())) return {};
  auto facts = read_facts(*info, seen.version, {seen.body, seen.frame.missing}, names_);
  if (!facts) return placed_in_frame(facts.error(), seen, *info);
  seen.facts = std::move(*facts);
  return {};
}

result<> frame_printer::pass_on(const seen_frame& seen, frame_context& context) {
  if (!filter_.passes(seen, context, names_)) return {};
  has_passed_any_ = true;
  if (count_) {
    count_(seen, context);
    return {};
  }
  const std::size_t line_start = out_.buffer().size();
  json_writer json(out_.buffer());
  json.begin_object();
  write_origin(json, seen.frame, context);
  write_header(json, seen, context);
  if (context.is_capture()) write_facts(json, seen);
  if (const result<> written = write_body(json, seen, context); !written) {
    out_.buffer().resize(line_start);  // A body is checked first, so nothing was flushed.
    return written;
  }
  json.end_object();
  out_.end_line();
  return {};
}

result<> frame_printer::write_body(json_writer& json, const seen_frame& seen,
                                   frame_context& context) {
  const struct_info* info = find_body(seen.key, seen.version, seen.way);
  if (info == nullptr) {
    json.key("opaque").boolean(true);
    write_base64(out_, json.key(name_of(seen.way)), seen.body);
    return {};
  }
  const auto expand = [&](const field_info& field, captured_bytes contents) {
    if (expands_) expander_.expand(json, seen.key, field, contents, context.is_consumer_group);
  };
  json.key(name_of(seen.way));
  if (seen.frame.is_cut()) {
    write_cut_body(json, *info, seen.version, {seen.body, seen.frame.missing}, expand);
    return {};
  }
  const auto after_member = [&](const field_info& field, nullable<bytes_view> contents) {
    if (contents) expand(field, {*contents});
    out_.flush_if_full();
  };
  const auto used = write_json(json, *info, seen.body, seen.version, after_member);
  if (!used) return placed_in_frame(used.error(), seen, *info);
  if (*used < seen.body.size()) write_base64(out_, json.key("spareBytes"), seen.body.substr(*used));
  return {};
}

void frame_printer::print_bare(captured_bytes frame, direction way, std::string_view kind,
                               const frame_context& context) {
  if (!prints_all()) {
    if (kind != "saslToken") ++unjudged_frames_;
    return;
  }
  json_writer json(out_.buffer());
  json.begin_object();
  write_origin(json, frame, context);
  for (const char* unknown : {"api", "apiKey", "version", "correlationId"})
    json.key(unknown).null();
  json.key("bare").text(kind);
  write_base64(out_, json.key(name_of(way)), frame.start);
  json.end_object();
  out_.end_line();
}

}  // namespace kwire::cli
