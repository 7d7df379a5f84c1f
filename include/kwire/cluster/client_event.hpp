// What a client does that a program may want to log or count. The library itself never prints.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/topic_partition.hpp>

namespace KWIRE_NAMESPACE {

/// What a client can report. Each says which members of a `client_event` it sets. Later releases
/// may add values.
enum class event_type : std::uint8_t {
  connected,          ///< A connection is ready for requests: `broker`, `address`.
  connection_failed,  ///< One is lost, or could not be made: `broker`, `address`, `error`.
  connection_closed,  ///< One was closed because it is not needed: `broker`, `address`.
  reauthenticated,    ///< A SASL session was renewed: `broker`, `address`.
  rebootstrapped,     ///< The known brokers were dropped, to start from the bootstrap servers.
  throttled,          ///< A broker asked for a pause: `broker`, `duration`.
  retrying,           ///< A request failed and will be made again: `error`, and any `partitions`.
  assigned,           ///< A group gave this member `partitions`.
  revoked,            ///< This member gave up `partitions` in good order.
  lost,               ///< This member lost `partitions` without warning.
  offset_reset,       ///< `partitions` go where `auto_offset_reset` says, because of `error`.
};

/// One thing that a client did. It borrows, and is valid during the call that it is passed to. It
/// holds no secret.
struct client_event {
  event_type type = event_type::connected;           ///< What happened.
  std::int32_t broker = -1;                          ///< Negative for none or a bootstrap server.
  std::string_view address = {};                     ///< As `host:port`.
  const client_error* error = nullptr;               ///< What went wrong, if anything.
  std::chrono::milliseconds duration{0};             ///< How long a throttle lasts.
  std::span<const topic_partition> partitions = {};  ///< Those that the event is about.
};

/// Sees a client's events. It is called from inside the client's own calls, so it must not call the
/// client.
using client_observer = std::function<void(const client_event&)>;

}  // namespace KWIRE_NAMESPACE
