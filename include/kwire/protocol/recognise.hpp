// Telling Kafka's protocol from others, by the first bytes of a request.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <kwire/messages/all.hpp>
#include <kwire/protocol/frame.hpp>
#include <kwire/protocol/parse.hpp>
#include <kwire/schema/to_json.hpp>

namespace KWIRE_NAMESPACE {

/// The answer of `looks_like_request`.
enum class likeness : std::uint8_t {
  no,       ///< The bytes do not start a request.
  perhaps,  ///< They could. The whole frame will settle it.
  yes,      ///< They start a request, as far as bytes can tell.
};

/// Where in a connection the bytes for `looks_like_request` were seen.
enum class stream_place : std::uint8_t {
  anywhere,  ///< They may be the middle of a frame, so the API and its version must be known ones.
  start,     ///< They are the connection's first, so an API from a later Kafka is believed.
};

namespace detail {

/// The size, the key, the version, the correlation id and the length of the client id.
inline constexpr std::size_t request_start_size = 14;

struct request_start {
  constexpr explicit request_start(std::string_view bytes) noexcept
      : size(load<std::int32_t>(bytes.data())),
        key(load<api_key>(bytes.data() + 4)),
        version{load<std::int16_t>(bytes.data() + 6)},
        id_size(load<std::int16_t>(bytes.data() + 12)),
        client_id(bytes.substr(request_start_size,
                               id_size < 0 ? 0 : static_cast<std::size_t>(id_size))) {}

  [[nodiscard]] constexpr bool is_plausible() const noexcept {
    constexpr std::int32_t least_size = request_start_size - frame_prefix_size;
    constexpr std::int16_t far_off_version = 1024;
    if (id_size < -1 || size < least_size + (id_size < 0 ? 0 : id_size)) return false;
    for (const char symbol : client_id) {
      if (static_cast<unsigned char>(symbol) < ' ') return false;
    }
    return static_cast<std::int16_t>(key) >= 0 && version.value >= 0 &&
           version.value < far_off_version;
  }

  /// Many protocols start with a size and small numbers, as SMPP does, and those read as a header
  /// with a client id of at most a byte or two.
  [[nodiscard]] constexpr bool is_telling() const noexcept {
    return id_size == -1 || id_size > 2 || key == api_key::api_versions;
  }

  std::int32_t size;
  api_key key;
  api_version version;
  std::int16_t id_size;
  std::string_view client_id;
};

/// The bytes after the body, if `frame` is a sound request of a known API.
constexpr std::optional<std::size_t> spare_bytes_of_request(bytes_view frame) noexcept {
  const result<request_frame> request = parse_request(frame);
  if (!request || !is_known(request->header.key, request->header.version)) return std::nullopt;
  const struct_info& info = api_schemas[static_cast<std::size_t>(request->header.key)].request;
  const result<std::size_t> used = check_encoded(info, request->body, request->header.version);
  if (!used) return std::nullopt;
  return request->body.size() - *used;
}

}  // namespace detail

/// Whether `bytes` start with a request of Kafka's, its size included. They may end anywhere, and
/// the first 14 often tell. A size over `bounds.max_frame_size` is a no. It is a guess from the
/// contents, for tracers that know no port: still check what you read. It cannot fail.
constexpr likeness looks_like_request(any_bytes bytes, stream_place place = stream_place::anywhere,
                                      const limits& bounds = {}) noexcept {
  if (bytes.size() < detail::request_start_size) return likeness::perhaps;
  const detail::request_start start(bytes);
  const result<bytes_view> frame = read_frame(std::string_view(bytes), bounds);
  if (!start.is_plausible() || (!frame && frame.error().code() != errc::need_more_bytes))
    return likeness::no;

  if (place == stream_place::anywhere) {
    const bool is_named = start.id_size > 0;
    const bool is_produce = start.key == api_key::produce;
    if (!is_known(start.key, start.version)) return likeness::no;
    // Zeros read as Produce v0 with an empty client id, and responses and records are full of them.
    if (!is_named && is_produce && start.version.value == 0) return likeness::no;
    if (frame) {
      const auto spare = detail::spare_bytes_of_request(*frame);
      if (!spare || (*spare > 0 && !is_named)) return likeness::no;
    } else if (!is_named && !is_produce) {
      return likeness::perhaps;
    }
  }
  if (start.is_telling()) return likeness::yes;
  if (!frame) return likeness::perhaps;
  const bool is_all_zeros = frame->find_first_not_of('\0') == bytes_view::npos;
  return !is_all_zeros && detail::spare_bytes_of_request(*frame) == 0U ? likeness::yes
                                                                       : likeness::no;
}

}  // namespace KWIRE_NAMESPACE
