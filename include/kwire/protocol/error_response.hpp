// The response that refuses a request, for every API.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/core/take_until.hpp>
#include <kwire/messages/all.hpp>
#include <kwire/protocol/encode_frames.hpp>
#include <kwire/protocol/error_echoes.hpp>
#include <kwire/protocol/request_tracker.hpp>
#include <kwire/schema/value_tree.hpp>
#include <kwire/schema/wire_appender.hpp>

namespace kwire::inline v1 {

namespace detail {

/// Writes the body of an error response from the run-time tables.
class error_body_writer {
 public:
  error_body_writer(const request_frame& request, error_code code, nullable<bytes_view> message,
                    const limits& bounds) noexcept
      : request_(request), code_(code), message_(message), bounds_(bounds) {}

  result<byte_buffer> write() && {
    const request_header& header = request_.header;
    if (find_api(header.key) == nullptr)
      return error(errc::unsupported_api, "API {} is not known", header.key);
    const api_schema& api = api_schemas[static_cast<std::size_t>(header.key)];
    if (!api.request.versions.contains(header.version))
      return unknown_version(api.request, header.version);
    if (auto read = values_.read(api.request, request_.body, header.version, bounds_); !read)
      return read.error();

    flexible_ = api.response.flexible_versions.contains(header.version);
    put_struct(api.response, find_echo(""), value_tree::root);
    if (!is_too_large()) return std::move(body_);
    return error(errc::limit_exceeded,
                 "the response would be over the {} bytes of limits::max_frame_size",
                 bounds_.max_frame_size);
  }

 private:
  [[nodiscard]] wire_appender out() noexcept { return {body_, flexible_}; }
  [[nodiscard]] bool is_too_large() const noexcept { return body_.size() > bounds_.max_frame_size; }

  [[nodiscard]] error_echo find_echo(std::string_view array) const noexcept {
    for (const error_echo& echo : error_echoes) {
      const bool applies =
          echo.key == request_.header.key && echo.versions.contains(request_.header.version);
      if (applies && echo.array == array) return echo;
    }
    return {request_.header.key, array, {}};
  }

  void put_struct(const struct_info& info, const error_echo& echo, std::size_t source) {
    for (const field_info& field : info.fields) {
      if (field.is_tagged() || !field.versions.contains(request_.header.version)) continue;
      if (field.is_array) {
        put_array(field, echo, source);
      } else if (field.nested != nullptr) {
        put_nested(field);
      } else {
        put_value(field, instruction_for(field, echo.fields), source);
      }
    }
    if (flexible_) out().put_varint(0);  // No tags.
  }

  void put_nested(const field_info& field) {
    if (may_be_null(field)) put_number(field.null_by_default ? -1 : 1, 1);
    if (!is_null_by_default(field))
      put_struct(*field.nested, {{}, field.name, {}}, value_tree::root);
  }

  void put_array(const field_info& field, const error_echo& outer, std::size_t source) {
    std::string path(outer.array);
    if (!path.empty()) path += '.';
    const error_echo echo = find_echo(path.append(field.name));

    std::vector<std::size_t> sources;
    for (std::string_view paths = echo.source; !paths.empty();)
      collect(source, take_until(paths, "|"), sources);
    if (sources.empty() && is_null_by_default(field)) return out().put_count(-1);
    out().put_count(static_cast<std::int64_t>(sources.size()));
    for (const std::size_t each : sources) {
      if (!is_too_large()) put_struct(*field.nested, echo, each);
    }
  }

  void collect(std::size_t from, std::string_view path, std::vector<std::size_t>& found) const {
    if (path.empty()) return found.push_back(from);
    const std::string_view name = take_until(path, ".");
    values_.for_each_named(from, name, [&](std::size_t child) { collect(child, path, found); });
  }

  /// What follows the `=`, or the field's own name, or nothing if the field is not listed.
  static std::string_view instruction_for(const field_info& field,
                                          std::string_view fields) noexcept {
    while (!fields.empty()) {
      std::string_view word = take_until(fields, " ");
      if (take_until(word, "=") == field.name) return word.empty() ? field.name : word;
    }
    return {};
  }

  [[nodiscard]] nullable<bytes_view> look_up(const field_info& field, std::string_view names,
                                             std::size_t source) const {
    const field_info* own = values_[source].field;
    if (own != nullptr && own->type == field.type) return values_[source].bytes;
    for (; true; source = values_[source].parent) {
      for (std::string_view rest = names; !rest.empty();) {
        if (const auto found = values_.first_named(source, take_until(rest, "|"))) return found;
      }
      if (source == value_tree::root) return null;
    }
  }

  void put_value(const field_info& field, std::string_view instruction, std::size_t source) {
    const std::size_t size = fixed_size(field.type);
    if (instruction == "-1") return put_number(-1, size);
    if (field.name == "error_code" || field.name == "partition_error_code") {
      return put_number(static_cast<std::int16_t>(code_), size);
    }

    const bool is_message = field.name == "error_message";
    nullable<bytes_view> bytes = is_message ? message_ : null;
    if (!instruction.empty()) bytes = look_up(field, instruction, source);
    if (size != 0) return bytes ? body_.append(*bytes) : put_number(field.default_value, size);

    const bool keeps_null = is_message || !instruction.empty() || field.null_by_default;
    if (!bytes && keeps_null && may_be_null(field)) return out().put_length(field.type, -1);
    const std::string_view text = bytes.value_or({}).substr(0, max_string_size);
    out().put_length(field.type, static_cast<std::int64_t>(text.size()));
    body_.append(text);
  }

  [[nodiscard]] bool may_be_null(const field_info& field) const noexcept {
    return field.nullable_versions.contains(request_.header.version);
  }
  [[nodiscard]] bool is_null_by_default(const field_info& field) const noexcept {
    return field.null_by_default && may_be_null(field);
  }

  /// A size of 16 is a uuid, whose default is zero.
  void put_number(std::int64_t number, std::size_t size) {
    char bytes[16] = {};
    store(bytes + 8, number);
    body_.append({bytes + sizeof bytes - size, size});
  }

  const request_frame& request_;
  error_code code_;
  nullable<bytes_view> message_;
  const limits& bounds_;
  value_tree values_;
  bool flexible_ = false;
  byte_buffer body_;
};

}  // namespace detail

/// Writes the whole frame that refuses `request`, as Kafka would: with the code at the top, or for
/// each topic, partition or group, wherever that version's clients look. `message` goes wherever
/// the response has a place for one. It compiles no codec.
/// For Produce with acks=0 it writes nothing: close the connection instead. For an ApiVersions
/// request that is too new, use `answer_api_versions`.
template <byte_output Out>
result<std::size_t> encode_error_response(Out&& out, const request_frame& request, error_code code,
                                          nullable<any_bytes> message = {},
                                          const limits& bounds = {}) {
  if (!expects_response(request)) return std::size_t{0};
  const result<byte_buffer> body =
      detail::error_body_writer(request, code, message, bounds).write();
  if (!body) return body.error();
  return encode_response(out, response_frame{reply_to(request.header), *body});
}

/// The same as a message, to add to before it is sent.
template <request_message Request>
result<response_to<owning_of<Request>>> error_response(const Request& request, api_version version,
                                                       error_code code,
                                                       nullable<any_bytes> message = {},
                                                       const limits& bounds = {}) {
  byte_buffer bytes;
  if (auto encoded = encode(bytes, request, version); !encoded) return encoded.error();
  const request_frame frame{{.key = key_of<Request>, .version = version}, bytes};
  const result<byte_buffer> body = detail::error_body_writer(frame, code, message, bounds).write();
  if (!body) return body.error();
  return decode<response_to<owning_of<Request>>>(*body, version, bounds);
}

}  // namespace kwire::inline v1
