// What the members of a classic group tell each other inside JoinGroup and SyncGroup.
// `decode_versioned` and `encode_versioned` read and write subscriptions and assignments.
#pragma once

#include <utility>

#include <kwire/state/consumer_protocol_structs.hpp>

namespace KWIRE_NAMESPACE {

/// Decodes the `sticky` assignor's user data, which names no version, as 1 or else 0. It never
/// fails: like Kafka, it takes garbage for a member with no past. A view borrows from `bytes`.
/// Write it with `encode`, as version 1.
template <detail::same_struct<sticky_user_data> Data = sticky_user_data>
[[nodiscard]] constexpr Data decode_sticky_user_data(detail::input_for<Data> bytes,
                                                     const limits& bounds = {}) {
  for (const api_version version : {api_version{1}, api_version{0}}) {
    if (auto data = decode<Data>(bytes, version, bounds)) return *std::move(data);
  }
  return {};
}

}  // namespace KWIRE_NAMESPACE
