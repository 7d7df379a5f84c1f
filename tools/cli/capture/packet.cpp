// Link, IP and TCP headers.
#include "capture/packet.hpp"

#include <algorithm>

#include <arpa/inet.h>
#include <netinet/in.h>

#include "wire/big_endian.hpp"

namespace kwire::cli {

namespace {

std::size_t byte_at(std::string_view bytes, std::size_t position) {
  return big_endian_at<std::uint8_t>(bytes, position);
}

std::string_view after(std::string_view bytes, std::size_t count) {
  return bytes.substr(std::min(count, bytes.size()));
}

/// Skips VLAN tags. Empty unless IP follows.
std::string_view ip_after_header(std::string_view packet, std::size_t type_position,
                                 std::size_t header_size) {
  constexpr std::size_t vlan_tag_size = 4;
  for (; packet.size() >= header_size; header_size += vlan_tag_size) {
    const auto type = big_endian_at<std::uint16_t>(packet, type_position);
    if (type == 0x0800 || type == 0x86dd) return packet.substr(header_size);
    if (type != 0x8100 && type != 0x88a8) break;
    type_position = header_size + 2;
  }
  return {};
}

std::string_view ip_packet(link_type link, std::string_view packet) {
  switch (link) {
    case link_type::ethernet:
      return ip_after_header(packet, 12, 14);
    case link_type::linux_cooked:
      return ip_after_header(packet, 14, 16);
    case link_type::linux_cooked_v2:
      return ip_after_header(packet, 0, 20);
    case link_type::bsd_loopback:
      return after(packet, 4);  // The family's number differs by system; IP's version does not.
    default:
      return packet;
  }
}

/// `size` is that of the whole IP packet on the wire, and TCP starts at `start`.
std::optional<tcp_segment> parse_tcp(tcp_segment segment, std::string_view ip, std::size_t start,
                                     std::size_t size) {
  constexpr std::size_t least_header = 20;
  constexpr std::size_t fin = 0x01;
  constexpr std::size_t syn = 0x02;
  constexpr std::size_t rst = 0x04;
  constexpr std::size_t ack = 0x10;

  const std::string_view tcp = after(ip.substr(0, size), start);
  if (tcp.size() < least_header) return std::nullopt;
  const std::size_t header_size = byte_at(tcp, 12) / 16 * 4;
  if (header_size < least_header || start + header_size > size) return std::nullopt;

  const std::size_t flags = byte_at(tcp, 13);
  segment.from.port = big_endian_at<std::uint16_t>(tcp, 0);
  segment.to.port = big_endian_at<std::uint16_t>(tcp, 2);
  segment.sequence = big_endian_at<std::uint32_t>(tcp, 4);
  if ((flags & ack) != 0) segment.acknowledged = big_endian_at<std::uint32_t>(tcp, 8);
  segment.opens = (flags & syn) != 0;
  segment.closes = (flags & (fin | rst)) != 0;
  if ((flags & rst) != 0) return segment;  // Its payload is no part of the stream.
  segment.payload = after(tcp, header_size);
  segment.uncaptured = size - start - header_size - segment.payload.size();
  return segment;
}

tcp_segment between(std::string_view addresses, std::size_t size) {
  tcp_segment segment;
  segment.from.is_ipv6 = segment.to.is_ipv6 = size == 16;
  addresses.copy(segment.from.address.data(), size);
  addresses.copy(segment.to.address.data(), size, size);
  return segment;
}

// In both, a length of zero is left by segmentation offload, and stands for all that is there.

std::optional<tcp_segment> parse_ipv4(std::string_view ip) {
  if (ip.size() < 20 || byte_at(ip, 9) != IPPROTO_TCP) return std::nullopt;
  const bool is_fragment = (big_endian_at<std::uint16_t>(ip, 6) & 0x3fff) != 0;
  const std::size_t header_size = byte_at(ip, 0) % 16 * 4;
  if (is_fragment || header_size < 20) return std::nullopt;
  const std::size_t length = big_endian_at<std::uint16_t>(ip, 2);
  return parse_tcp(between(ip.substr(12), 4), ip, header_size, length == 0 ? ip.size() : length);
}

std::optional<tcp_segment> parse_ipv6(std::string_view ip) {
  constexpr std::size_t fixed_header = 40;
  if (ip.size() < fixed_header) return std::nullopt;
  std::size_t next = byte_at(ip, 6);
  std::size_t start = fixed_header;
  while (next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING || next == IPPROTO_DSTOPTS) {
    if (ip.size() < start + 2) return std::nullopt;
    next = byte_at(ip, start);
    start += (byte_at(ip, start + 1) + 1) * 8;
  }
  if (next != IPPROTO_TCP) return std::nullopt;
  const std::size_t length = big_endian_at<std::uint16_t>(ip, 4);
  return parse_tcp(between(ip.substr(8), 16), ip, start,
                   length == 0 ? ip.size() : fixed_header + length);
}

}  // namespace

std::string address_text(const endpoint& end) {
  char text[INET6_ADDRSTRLEN] = {};
  inet_ntop(end.is_ipv6 ? AF_INET6 : AF_INET, end.address.data(), text, sizeof text);
  const std::string host = text;
  return (end.is_ipv6 ? '[' + host + ']' : host) + ':' + std::to_string(end.port);
}

std::optional<tcp_segment> parse_packet(link_type link, bytes_view packet) {
  const std::string_view ip = ip_packet(link, packet);
  const std::size_t version = ip.empty() ? 0 : byte_at(ip, 0) / 16;
  if (version == 4) return parse_ipv4(ip);
  if (version == 6) return parse_ipv6(ip);
  return std::nullopt;
}

}  // namespace kwire::cli
