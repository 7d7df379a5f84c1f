// From a frame to its header and its body, and on to a typed message.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/core/detail/reader.hpp>
#include <kwire/messages/api_traits.hpp>
#include <kwire/messages/api_versions.hpp>
#include <kwire/protocol/header.hpp>

namespace KWIRE_NAMESPACE {

/// A request's header and undecoded body, both borrowed from the frame. If the key or the version
/// is not `is_known`, the header's tags cannot be told from the body, and are left at its start.
/// Encoding it gives the frame back either way.
struct request_frame {
  request_header header = {};
  bytes_view body = {};
};

/// A response's header and undecoded body, both borrowed from the frame.
struct response_frame {
  response_header header = {};
  bytes_view body = {};
};

namespace detail {

/// Ends a header: takes its tags if it has any, and leaves the rest as the body.
template <class Frame>
constexpr result<Frame> split_body(Frame frame, const reader& in, bool has_tags) noexcept {
  if (in.failed()) return in.failure().in("header");
  frame.body = in.rest();
  if (!has_tags) return frame;
  if (frame.body.starts_with('\0')) [[likely]] {
    frame.body.remove_prefix(1);
    return frame;
  }
  wire_listener nobody;
  wire_walker<> walker(frame.body, {}, true, nobody);
  if (!walker.walk_tags({})) return walker.failure().shifted_by(in.position()).in("header");
  fill_unknown_tags<view_form>(frame.header.unknown_tags, frame.body.data(), 0, nullptr);
  frame.body.remove_prefix(walker.position());
  return frame;
}

constexpr bool starts_with_version_error(std::string_view body) noexcept {
  return body.size() >= 2 && load<error_code>(body.data()) == error_code::unsupported_version;
}

/// A broker answers an ApiVersions request that is too new for it with an error in a v0 body.
KWIRE_COLD constexpr bool is_version_refusal(bytes_view body, api_version asked) noexcept {
  if (!starts_with_version_error(body)) return false;
  const struct_info& info = schema<basic_api_versions_response>::info;
  wire_listener nobody;
  wire_walker<> walker(body, asked, info.flexible_versions.contains(asked), nobody);
  return !walker.walk_struct(info);
}

template <class Message, class Frame>
concept body_of = (std::same_as<Frame, request_frame> && request_message<Message>) ||
                  (std::same_as<Frame, response_frame> && response_message<Message>);

KWIRE_COLD constexpr error wrong_api(api_key found, api_key wanted) noexcept {
  return {errc::unsupported_api, "the frame is of API {}, not of API {}", found, wanted};
}

}  // namespace detail

/// Splits any request, known or not, into its header and body, which borrow from `frame`. `frame`
/// comes without its size. It fails if the header is cut off or malformed.
constexpr result<request_frame> parse_request(bytes_view frame) noexcept {
  detail::reader in(frame);
  request_header header;
  header.key = in.fixed<api_key>("key");
  header.version = api_version{in.fixed<std::int16_t>("version")};
  header.correlation_id = in.fixed<std::int32_t>("correlation_id");
  const int layout = request_header_version(header.key, header.version).value_or(1);
  if (layout >= 1) {
    const auto length = in.fixed<std::int16_t>("client_id");
    if (length >= 0) header.client_id = in.take(static_cast<std::size_t>(length), "client_id");
  }
  return detail::split_body(request_frame{header}, in, layout == 2);
}

/// Splits the response to a request of that key and version into its header and body, which borrow
/// from `frame`. It fails if the header is cut off or malformed. The version in the result is the
/// one to decode with: it is 0 if the broker refused an ApiVersions request.
constexpr result<response_frame> parse_response(bytes_view frame, api_key key,
                                                api_version version) noexcept {
  detail::reader in(frame);
  response_header header{.key = key, .version = version};
  header.correlation_id = in.fixed<std::int32_t>("correlation_id");
  if (key == api_key::api_versions && detail::is_version_refusal(in.rest(), version)) {
    header.version = api_version{0};
  }
  return detail::split_body(response_frame{header}, in, response_header_version(key, version) == 1);
}

/// Decodes a frame's body at the frame's version. A view borrows what the frame does. It fails as
/// `decode` does, with offsets from the start of the body, or with errc::unsupported_api if the
/// frame is of another API.
template <message_struct Message, class Frame>
  requires detail::body_of<Message, Frame>
constexpr decoded<Message> decode_body(const Frame& frame, const limits& bounds = {}) {
  if (frame.header.key != key_of<Message>)
    return detail::wrong_api(frame.header.key, key_of<Message>);
  return decode<Message>(frame.body, frame.header.version, bounds);
}

}  // namespace KWIRE_NAMESPACE
