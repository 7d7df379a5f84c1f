// Feeds libpcap from a source, and the connection table from libpcap.
#include "capture/capture.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <memory>
#include <string>

#include <pcap/pcap.h>

#include "capture/connection_table.hpp"
#include "capture/packet.hpp"
#include "capture/pcapng_source.hpp"

namespace kwire::cli {

namespace {

constexpr std::string_view pcapng_magic = "\x0a\x0d\x0d\x0a";

/// libpcap wants a FILE, and the first bytes of a pipe have been read already.
struct stdio_bridge {
  source& file;
  std::exception_ptr failure = nullptr;  // It cannot be thrown through C.

  static ssize_t read(void* cookie, char* to, std::size_t size) {
    auto& bridge = *static_cast<stdio_bridge*>(cookie);
    try {
      const std::size_t count = bridge.file.peek().copy(to, size);
      bridge.file.consume(count);
      return static_cast<ssize_t>(count);
    } catch (...) {
      bridge.failure = std::current_exception();
      return -1;
    }
  }

  [[noreturn]] void fail(const std::string& cause) const {
    if (failure) std::rethrow_exception(failure);
    throw data_failure(file.name() + ": " + cause);
  }
};

using capture_handle = std::unique_ptr<pcap_t, void (*)(pcap_t*)>;

capture_handle open_capture(stdio_bridge& bridge) {
  cookie_io_functions_t functions = {};
  functions.read = stdio_bridge::read;
  std::FILE* stream = fopencookie(&bridge, "r", functions);
  if (stream == nullptr) throw std::bad_alloc();
  char cause[PCAP_ERRBUF_SIZE] = {};
  pcap_t* capture = pcap_fopen_offline(stream, cause);
  if (capture != nullptr) return {capture, pcap_close};
  std::fclose(stream);
  bridge.fail(cause);
}

std::optional<link_type> link_type_of(int datalink) {
  switch (datalink) {
    case DLT_EN10MB:
      return link_type::ethernet;
    case DLT_LINUX_SLL:
      return link_type::linux_cooked;
    case DLT_LINUX_SLL2:
      return link_type::linux_cooked_v2;
    case DLT_NULL:
    case DLT_LOOP:
      return link_type::bsd_loopback;
    case DLT_RAW:
    case DLT_IPV4:
    case DLT_IPV6:
      return link_type::raw_ip;
    default:
      return std::nullopt;
  }
}

bool is_wanted(const tcp_segment& segment, const std::vector<std::uint16_t>& ports) {
  const auto is_its_port = [&](std::uint16_t port) {
    return port == segment.from.port || port == segment.to.port;
  };
  return ports.empty() || std::any_of(ports.begin(), ports.end(), is_its_port);
}

/// Wraps rather than overflows on a time that is nonsense.
std::int64_t micros_of(const timeval& time) {
  const auto seconds = static_cast<std::uint64_t>(time.tv_sec);
  return static_cast<std::int64_t>(seconds * 1'000'000 + static_cast<std::uint64_t>(time.tv_usec));
}

void report_cuts(const capture_state& state) {
  if (state.cut_bytes == 0) return;
  std::string text = state.file_name + ": " + std::to_string(state.cut_bytes) +
                     " bytes are missing from packets that the snapshot length cut short; " +
                     std::to_string(state.cut_frames) + " of " + std::to_string(state.frames) +
                     " frames have only their start";
  if (state.hidden_bytes > 0) {
    text += ", and " + std::to_string(state.hidden_bytes) +
            " bytes of frames whose start or request was not captured are left out";
  }
  state.screen.fault(text);
}

}  // namespace

bool is_capture(source& file) {
  constexpr std::string_view magics[] = {"\xd4\xc3\xb2\xa1", "\xa1\xb2\xc3\xd4", "\x4d\x3c\xb2\xa1",
                                         "\xa1\xb2\x3c\x4d", pcapng_magic};
  const std::string_view start = file.peek(4).substr(0, 4);
  return std::find(std::begin(magics), std::end(magics), start) != std::end(magics);
}

void decode_capture(source& file, const decode_options& options, frame_printer& printer,
                    console& screen) {
  pcapng_source lifted(file);
  stdio_bridge bridge{file.peek(pcapng_magic.size()).starts_with(pcapng_magic) ? lifted : file};
  const capture_handle capture = open_capture(bridge);
  const int datalink = pcap_datalink(capture.get());
  const std::optional<link_type> link = link_type_of(datalink);
  if (!link) {
    bridge.fail(std::string("cannot read packets of link type ") +
                pcap_datalink_val_to_description_or_dlt(datalink));
  }

  capture_state state{file.name(), options.bounds, printer, screen};
  connection_table connections(state, options.max_capture_memory);
  pcap_pkthdr* header = nullptr;
  const unsigned char* data = nullptr;
  int outcome = 0;
  while ((outcome = pcap_next_ex(capture.get(), &header, &data)) == 1) {
    ++state.packet_number;
    state.time_micros = micros_of(header->ts);
    const auto segment = parse_packet(*link, std::span(data, header->caplen));
    if (segment && is_wanted(*segment, options.ports)) connections.accept(*segment);
  }
  connections.finish();
  report_cuts(state);
  if (outcome != PCAP_ERROR_BREAK) {
    bridge.fail("packet " + std::to_string(state.packet_number + 1) + ": " +
                pcap_geterr(capture.get()));
  }
  if (state.frames == 0) {
    bridge.fail("found no Kafka frame in " + std::to_string(state.packet_number) +
                " packets; traffic under TLS cannot be read");
  }
}

}  // namespace kwire::cli
