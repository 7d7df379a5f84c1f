// What the producing and the consuming half of a client share.
#pragma once

#include <cstdint>
#include <optional>

#include <kwire/asio/detail/operation_table.hpp>
#include <kwire/network/client_settings.hpp>
#include <kwire/network/network_client.hpp>

namespace KWIRE_NAMESPACE::detail {

struct client_context {
  client_settings settings;
  codec_ref codecs;
  network_client network;
  operation_table operations;
  /// How many connections have failed in a way that waiting will not mend. A call is failed only
  /// by one that comes after it has begun, so that each call gets an attempt of its own.
  std::uint64_t refusals = 0;
  /// From then on nothing of the user's may be called, since it may be gone.
  bool is_stopped = false;

  /// Why the cluster does not let this client in, if it does not.
  [[nodiscard]] const client_error* refusal() const noexcept {
    const std::optional<client_error>& last = network.metadata().last_failure();
    return last && is_refusal(*last) ? &*last : nullptr;
  }
};

}  // namespace KWIRE_NAMESPACE::detail
