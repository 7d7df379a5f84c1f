// From a captured packet down to its TCP segment.
#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <kwire/core/bytes.hpp>

namespace kwire::cli {

enum class link_type { ethernet, linux_cooked, linux_cooked_v2, bsd_loopback, raw_ip };

struct endpoint {
  std::uint16_t port = 0;
  bool is_ipv6 = false;
  std::array<char, 16> address = {};

  friend auto operator<=>(const endpoint&, const endpoint&) = default;
};

/// `127.0.0.1:9092` or `[::1]:9092`.
std::string address_text(const endpoint& end);

struct tcp_segment {
  endpoint from;
  endpoint to;
  std::uint32_t sequence = 0;
  std::optional<std::uint32_t> acknowledged;
  bool opens = false;   ///< SYN
  bool closes = false;  ///< FIN or RST
  std::string_view payload;
  std::size_t uncaptured = 0;  ///< Bytes after `payload` that the snapshot length cut off.
};

/// Nothing for any other protocol, a malformed packet or an IP fragment. Checksums are not
/// checked: a sender's network card fills them in after the capture.
std::optional<tcp_segment> parse_packet(link_type link, bytes_view packet);

}  // namespace kwire::cli
