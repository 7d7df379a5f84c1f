// Frames: a 32-bit size, then that many bytes. Elsewhere "frame" means the bytes after the size.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/core/bytes.hpp>
#include <kwire/core/detail/endian.hpp>
#include <kwire/core/limits.hpp>
#include <kwire/core/output.hpp>
#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE {

/// The size of the length before each frame, in bytes.
inline constexpr std::size_t frame_prefix_size = 4;

namespace detail {

/// A wrong size is most often the first bytes of another protocol.
KWIRE_COLD constexpr error bad_frame_size(std::string_view prefix, const limits& bounds) noexcept {
  const auto size = load<std::int32_t>(prefix.data());
  if (size < 0) return error(errc::bad_length, "frame size {} is negative", size).at(0);
  static_text cause = "frame size {} is over the {} bytes of limits::max_frame_size";
  if (prefix.starts_with("\x16\x03") || prefix.starts_with("\x15\x03")) {
    cause = "frame size {} is over the {} bytes of limits::max_frame_size; this looks like TLS";
  } else if (prefix.starts_with("GET ") || prefix.starts_with("POST") ||
             prefix.starts_with("HTTP")) {
    cause = "frame size {} is over the {} bytes of limits::max_frame_size; this looks like HTTP";
  }
  return error(errc::limit_exceeded, cause, size, bounds.max_frame_size).at(0);
}

constexpr char* store_frame_prefix(char* to, std::size_t size_with_prefix) noexcept {
  return store(to, static_cast<std::int32_t>(size_with_prefix - frame_prefix_size));
}

/// Writes `prefix`, which starts with the frame's size, and then bytes that are already encoded.
template <class Out, class Prefix>
constexpr result<std::size_t> encode_opaque(Out& out, const Prefix& prefix, std::string_view body) {
  if (body.size() > INT32_MAX - prefix.size()) {
    return error(errc::limit_exceeded, "a frame must be under 2 GiB, but its body has {} bytes",
                 body.size());
  }
  const std::size_t size = prefix.size() + body.size();
  const auto room = claim(out, size);
  if (!room) return room.error();
  copy_bytes(prefix.write(*room, size), body);
  return size;
}

struct size_prefix {
  static constexpr std::size_t size() noexcept { return frame_prefix_size; }
  static constexpr char* write(char* to, std::size_t total) noexcept {
    return store_frame_prefix(to, total);
  }
};

}  // namespace detail

/// The frame at the start of `bytes`; the next starts `frame_prefix_size` + its size later.
/// `errc::need_more_bytes` if it is cut off. A size over the limit fails without waiting for more.
constexpr result<bytes_view> read_frame(bytes_view bytes, const limits& bounds = {}) noexcept {
  if (bytes.size() < frame_prefix_size) {
    return error(errc::need_more_bytes, "the input ends {} bytes into the size of a frame",
                 bytes.size())
        .at(0);
  }
  const auto size = detail::load<std::uint32_t>(bytes.data());
  if (size > INT32_MAX || size > bounds.max_frame_size)
    return detail::bad_frame_size(bytes, bounds);
  const std::size_t left = bytes.size() - frame_prefix_size;
  if (size > left) {
    return error(errc::need_more_bytes, "a frame of {} bytes is cut off after {}", size, left)
        .at(0);
  }
  return bytes_view(bytes.data() + frame_prefix_size, size);
}

/// Writes `frame` with its size in front: a frame to pass on, or a bare SASL token.
template <byte_output Out>
constexpr result<std::size_t> encode_frame(Out&& out, any_bytes frame) {
  return detail::encode_opaque(out, detail::size_prefix{}, frame);
}

}  // namespace KWIRE_NAMESPACE
