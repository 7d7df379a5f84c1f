// What can be attached to a network client.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>

#include <kwire/cluster/time.hpp>
#include <kwire/protocol/negotiation.hpp>

namespace KWIRE_NAMESPACE {

/// A state machine that sends requests, such as a `producer`, a `consumer` or one of your own.
/// It has an `on_response(broker, response, now)` for the view of each response. It may also have:
///
/// - `on_timeout(now)`, which lets time pass at the start of each turn;
/// - `is_overdue(broker, now)`, in place of the network client's `request_timeout_ms`;
/// - `on_disconnect(broker, now, reason)`, to learn the `client_error` behind a lost connection.
template <class Part>
concept client_part =
    requires(Part& part, std::int32_t broker, const negotiated_versions& versions, time_point now) {
      std::span<const api_range>(Part::apis);
      { part.wants(broker) } -> std::convertible_to<bool>;
      {
        part.next_request(broker, versions, now)
      } -> std::same_as<std::optional<typename Part::request>>;
      part.on_disconnect(broker, now);
      { part.next_deadline() } -> std::convertible_to<time_point>;
    };

}  // namespace KWIRE_NAMESPACE
