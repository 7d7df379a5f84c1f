// Who sent a request, among those that share a connection.
#pragma once

#include <cstddef>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

struct sender_id {
  /// Of the part. Null for a request that the program sent itself.
  const void* address = nullptr;
  /// Tells a part of ours from an earlier one at the same address. 0 for a user's own part.
  std::size_t serial = 0;

  friend constexpr bool operator==(const sender_id&, const sender_id&) = default;
};

/// A request that the program gave to `client_connection::send`.
inline constexpr sender_id sent_by_hand{.serial = 1};

/// A response that did not come through a `client_connection`.
inline constexpr sender_id unknown_sender{};

}  // namespace KWIRE_NAMESPACE::detail
