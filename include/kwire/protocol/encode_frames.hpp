// Whole requests and responses: the size, the header and the body.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/messages/api_traits.hpp>
#include <kwire/protocol/frame.hpp>
#include <kwire/protocol/header.hpp>
#include <kwire/protocol/parse.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

/// All of a frame that comes before its body.
template <class Header>
class header_prefix {
  static constexpr bool is_request = std::same_as<Header, request_header>;

 public:
  constexpr header_prefix(const Header& header, api_key key) noexcept : header_(header), key_(key) {
    if constexpr (is_request) {
      const int layout = request_header_version(key, header.version).value_or(1);
      has_client_id_ = layout >= 1;
      has_tags_ = layout == 2;
    } else {
      has_tags_ = response_header_version(key, header.version) == 1;
    }
  }

  /// Call it before the others.
  constexpr result<> measure() {
    size_ = frame_prefix_size + sizeof header_.correlation_id;
    if constexpr (is_request) {
      const std::size_t length = header_.client_id.value_or({}).size();
      if (length > max_string_size) {
        return string_too_long(static_cast<std::int64_t>(length)).in("client_id").in("header");
      }
      size_ += 4 + (has_client_id_ ? 2 + length : 0);
    }
    if (!has_tags_) {
      if (header_.unknown_tags.empty()) return {};
      return error(errc::not_in_version, "is set, but version {} cannot carry it",
                   header_.version.value)
          .in("unknown_tags")
          .in("header");
    }
    encode_context context;
    const std::uint64_t with_tags = put_header_tags<counting_sink>(size_, context);
    if (context.failure || !context.admits(with_tags)) return context.failure->in("header");
    size_ = static_cast<std::size_t>(with_tags);
    return {};
  }

  [[nodiscard]] constexpr std::size_t size() const noexcept { return size_; }

  constexpr char* write(char* to, std::size_t total) const {
    char* const end = to + size_;
    to = store_frame_prefix(to, total);
    if constexpr (is_request) to = store(store(to, key_), header_.version.value);
    to = store(to, header_.correlation_id);
    if constexpr (is_request) {
      if (has_client_id_) to = write_client_id(to, header_.client_id);
    }
    encode_context context{.first = to, .end = end};
    return has_tags_ ? put_header_tags<writing_sink>(to, context) : to;
  }

 private:
  /// It keeps its 16-bit length in flexible headers too.
  static constexpr char* write_client_id(char* to, nullable<bytes_view> id) noexcept {
    if (!id) return store(to, std::int16_t{-1});
    return copy_bytes(store(to, static_cast<std::int16_t>(id->size())), *id);
  }

  template <class Sink>
  constexpr position_in<Sink> put_header_tags(position_in<Sink> position,
                                              encode_context& context) const {
    if (!header_.unknown_tags.empty())
      return put_only_unknown_tags<Sink>(position, &context, header_.unknown_tags);
    Sink out{position, &context, 0};
    out.varint(0);
    return out.position;
  }

  const Header& header_;
  api_key key_;
  bool has_client_id_ = false;
  bool has_tags_ = false;
  std::size_t size_ = 0;
};

template <class Out, class Header, class Message>
constexpr result<std::size_t> encode_typed(Out& out, const Header& header, const Message& message) {
  if (header.key != unset_key && header.key != key_of<Message>)
    return wrong_api(header.key, key_of<Message>);
  header_prefix prefix(header, key_of<Message>);
  if (auto measured = prefix.measure(); !measured) return measured.error();
  return encode_after(out, prefix, message, header.version);
}

template <class Out, class Frame>
constexpr result<std::size_t> encode_untyped(Out& out, const Frame& frame) {
  header_prefix prefix(frame.header, frame.header.key);
  if (auto measured = prefix.measure(); !measured) return measured.error();
  return encode_opaque(out, prefix, frame.body);
}

}  // namespace detail

/// Writes a whole request: its size, header and body. Returns how many bytes that took. It fails as
/// `encode` does, or with errc::unsupported_api if `header` names another API, and then a growable
/// `out` is as it was.
template <message_output Out, request_message Request>
  requires detail::outlives_output<Request, Out>
constexpr result<std::size_t> encode_request(Out&& out, const request_header& header,
                                             Request&& request) {
  return detail::encode_typed(out, header, request);
}

/// Writes a whole response: its size, header and body. Returns how many bytes that took. It fails
/// as `encode` does, or with errc::unsupported_api if `header` names another API, and then a
/// growable `out` is as it was.
template <message_output Out, response_message Response>
  requires detail::outlives_output<Response, Out>
constexpr result<std::size_t> encode_response(Out&& out, const response_header& header,
                                              Response&& response) {
  return detail::encode_typed(out, header, response);
}

/// Writes a whole request whose body passes through as it is, under a header that may have been
/// changed. Returns its size. It fails if the header cannot be encoded or the frame does not fit,
/// and then a growable `out` is as it was.
template <byte_output Out>
constexpr result<std::size_t> encode_request(Out&& out, const request_frame& frame) {
  return detail::encode_untyped(out, frame);
}

/// Writes a whole response whose body passes through as it is, under a header that may have been
/// changed. Returns its size. It fails if the header cannot be encoded or the frame does not fit,
/// and then a growable `out` is as it was.
template <byte_output Out>
constexpr result<std::size_t> encode_response(Out&& out, const response_frame& frame) {
  return detail::encode_untyped(out, frame);
}

}  // namespace KWIRE_NAMESPACE
