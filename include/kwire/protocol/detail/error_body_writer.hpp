// Writes the body of an error response from the run-time tables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <kwire/messages/all.hpp>
#include <kwire/protocol/detail/error_echoes.hpp>
#include <kwire/protocol/parse.hpp>
#include <kwire/schema/detail/value_tree.hpp>
#include <kwire/schema/detail/wire_appender.hpp>

namespace KWIRE_NAMESPACE::detail {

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
    put_struct(api.response, array_path(), find_echo(array_path()), value_tree::root);
    if (!is_too_large()) return std::move(body_);
    return error(errc::limit_exceeded,
                 "the response would be over the {} bytes of limits::max_frame_size",
                 bounds_.max_frame_size);
  }

 private:
  static constexpr error_echo no_echo = {};

  [[nodiscard]] wire_appender out() noexcept { return {body_, flexible_}; }
  [[nodiscard]] bool is_too_large() const noexcept { return body_.size() > bounds_.max_frame_size; }

  [[nodiscard]] const error_echo& find_echo(const std::optional<array_path>& array) const noexcept {
    for (const error_echo& echo : error_echoes) {
      const bool applies =
          echo.key == request_.header.key && echo.versions.contains(request_.header.version);
      if (applies && echo.array == array) return echo;
    }
    return no_echo;
  }

  /// `path` is that of the array which holds the struct, and nothing if no row can name it.
  void put_struct(const struct_info& info, const std::optional<array_path>& path,
                  const error_echo& echo, std::size_t source) {
    for (const field_info& field : info.fields) {
      if (field.is_tagged() || !field.versions.contains(request_.header.version)) continue;
      if (field.is_array) {
        put_array(field, path ? path->inner(field.name) : std::nullopt, source);
      } else if (field.nested != nullptr) {
        put_nested(field);
      } else {
        put_value(field, find_field(echo, field.name), source);
      }
    }
    if (flexible_) out().fixed(no_tags);
  }

  void put_nested(const field_info& field) {
    if (is_null_by_default(field)) return out().null(field);
    if (may_be_null(field)) out().fixed(struct_marker(true, field.is_tagged()));
    put_struct(*field.nested, std::nullopt, no_echo, value_tree::root);
  }

  void put_array(const field_info& field, const std::optional<array_path>& path,
                 std::size_t source) {
    const error_echo& echo = find_echo(path);
    std::vector<std::size_t> sources;
    for (const array_path& each : echo.sources) {
      if (each.size > 0) collect(source, each, 0, sources);
    }
    if (sources.empty() && is_null_by_default(field)) return out().null(field);
    out().count(static_cast<std::int64_t>(sources.size()));
    for (const std::size_t each : sources) {
      if (!is_too_large()) put_struct(*field.nested, path, echo, each);
    }
  }

  void collect(std::size_t from, const array_path& path, std::size_t depth,
               std::vector<std::size_t>& found) const {
    if (depth == path.size) return found.push_back(from);
    values_.for_each_named(from, path.names[depth],
                           [&](std::size_t child) { collect(child, path, depth + 1, found); });
  }

  static const echoed_field* find_field(const error_echo& echo, std::string_view name) noexcept {
    for (const echoed_field& field : echo.fields) {
      if (field.name == name) return &field;
    }
    return nullptr;
  }

  [[nodiscard]] nullable<bytes_view> look_up(const field_info& field, const echoed_field& echoed,
                                             std::size_t source) const {
    const field_info* own = values_[source].field;
    if (own != nullptr && own->type == field.type) return values_[source].bytes;
    for (; true; source = values_[source].parent) {
      for (const std::string_view name : echoed.sources) {
        if (const auto found = values_.first_named(source, name)) return found;
      }
      if (source == value_tree::root) return null;
    }
  }

  /// `echoed` is null for a field that repeats nothing.
  void put_value(const field_info& field, const echoed_field* echoed, std::size_t source) {
    const std::size_t size = fixed_size(field.type);
    if (echoed != nullptr && echoed->sources[0].empty()) return put_number(-1, size);
    if (field.name == "error_code" || field.name == "partition_error_code") {
      return put_number(static_cast<std::int16_t>(code_), size);
    }

    const bool is_message = field.name == "error_message";
    nullable<bytes_view> bytes = is_message ? message_ : null;
    if (echoed != nullptr) bytes = look_up(field, *echoed, source);
    if (size != 0) return bytes ? body_.append(*bytes) : put_number(field.default_value, size);

    const bool keeps_null = is_message || echoed != nullptr || field.null_by_default;
    if (!bytes && keeps_null && may_be_null(field)) return out().null(field);
    const std::string_view text = bytes.value_or({}).substr(0, max_string_size);
    out().length(field.type, static_cast<std::int64_t>(text.size()));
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

}  // namespace KWIRE_NAMESPACE::detail
