// Each edit is one operation of a JSON Patch.
#include "edits.hpp"

#include <cstddef>
#include <iostream>
#include <stdexcept>
#include <utility>

#include <kwire/json/from_json.hpp>
#include <kwire/messages/all.hpp>

namespace test_server {
namespace {

using nlohmann::json;

template <class Result>
auto value_of(Result outcome) {
  if (!outcome) throw std::runtime_error(outcome.error().message());
  return *std::move(outcome);
}

json read_value(const std::string& text) {
  for (const kwire::error_code_info& known : kwire::known_error_codes) {
    if (known.name == text) return static_cast<int>(known.code);
  }
  return value_of(kwire::parse_json(text));
}

kwire::byte_buffer patched(const kwire::response_frame& frame, const json& patch) {
  const kwire::struct_info& info =
      kwire::api_schemas[static_cast<std::size_t>(frame.header.key)].response;
  kwire::byte_buffer text;
  kwire::json_writer writer(text);
  value_of(kwire::write_json(writer, info, frame.body, frame.header.version));
  const json response = value_of(kwire::parse_json(text)).patch(patch);
  kwire::byte_buffer body;
  value_of(kwire::encode_json(body, info, response, frame.header.version));
  return body;
}

void write_patched(kwire::response_frame frame, const json& patch, kwire::byte_buffer& out) {
  kwire::byte_buffer body;
  try {
    body = patched(frame, patch);
    frame.body = body.view();
  } catch (const std::exception& misfit) {
    std::cerr << "An edit of " << frame.header.key << " is left out: " << misfit.what() << '\n';
  }
  value_of(kwire::encode_response(out, frame));
}

}  // namespace

void add_edit(kwire::request_fault& fault, const std::string& pointer,
              const std::optional<std::string>& value) {
  if (!pointer.starts_with('/')) {
    throw std::runtime_error("'" + pointer + "' is not a JSON pointer, such as /topics/0/name");
  }
  json operation = {{"op", value ? "add" : "remove"}, {"path", pointer}};
  if (value) operation["value"] = read_value(*value);
  fault.edit = [patch = json::array({operation}), earlier = std::move(fault.edit)](
                   const kwire::response_frame& frame, kwire::byte_buffer& out) {
    if (!earlier) return write_patched(frame, patch, out);
    kwire::byte_buffer edited;
    earlier(frame, edited);
    const kwire::bytes_view bytes = value_of(kwire::read_frame(edited));
    write_patched(value_of(kwire::parse_response(bytes, frame.header.key, frame.header.version)),
                  patch, out);
  };
}

}  // namespace test_server
