// What a network client asks of the program that owns the sockets.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <kwire/core/bytes.hpp>

namespace KWIRE_NAMESPACE {

/// Names one connection of one `network_client`. None is used twice.
enum class connection_id : std::uint64_t {};

/// One thing to do with one socket.
struct network_action {
  /// The three things that can be asked.
  enum class kind : std::uint8_t {
    connect,  ///< Connect to `host` and `port`. Then call `on_connected`, or `on_closed`.
    write,    ///< Write all of `bytes`. Then call `on_written`, or `on_closed`.
    close,    ///< Close the socket, or stop connecting. Nothing need be called.
  };

  kind what = kind::close;        ///< What to do.
  connection_id connection = {};  ///< With which socket.
  std::string_view host = {};     ///< A name or an address, without brackets.
  std::uint16_t port = 0;         ///< The port on `host`.
  bytes_view bytes = {};          ///< They stay in place until `on_written`.
  /// Owns `host`, `bytes` and the room from `prepare_input`. Keep a copy while an asynchronous call
  /// may touch them, since the client lets go of them when it closes the connection.
  std::shared_ptr<const void> buffers = {};
};

}  // namespace KWIRE_NAMESPACE
