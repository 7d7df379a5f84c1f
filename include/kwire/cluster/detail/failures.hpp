// The errors that every part of a client words alike.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <kwire/cluster/client_error.hpp>
#include <kwire/core/error.hpp>
#include <kwire/protocol/api_range.hpp>

namespace KWIRE_NAMESPACE::detail {

inline std::string broker_name(std::int32_t broker) {
  return broker < 0 ? "the bootstrap server" : "broker " + std::to_string(broker);
}

/// Such as `Produce failed for orders-3: the broker's words`. Either of those may be empty.
inline client_error request_failed(api_key key, error_code code, std::string_view subject = {},
                                   std::string_view broker_words = {}) {
  std::string cause = to_string(key) + " failed";
  if (!subject.empty()) cause.append(" for ").append(subject);
  if (!broker_words.empty()) cause.append(": ").append(broker_words);
  return {code, std::move(cause)};
}

inline client_error cannot_encode(api_key key, const error& reason) {
  return {error_code::invalid_request, to_string(key) + " cannot be encoded: " + reason.message(),
          local_error::bad_argument};
}

/// For a lost connection of which nothing more is known.
inline client_error connection_failed(std::int32_t broker) {
  return {error_code::network_exception, "the connection to " + broker_name(broker) + " failed",
          local_error::connection_failed};
}

inline client_error no_common_version(std::int32_t broker, api_range wanted) {
  return {error_code::unsupported_version,
          broker_name(broker) + " speaks none of " + to_string(wanted.key) + " v" +
              std::to_string(wanted.versions.min) + " to v" + std::to_string(wanted.versions.max) +
              ", which these settings need",
          local_error::no_common_version};
}

inline client_error wrong_cluster(std::string_view found, std::string_view ours) {
  std::string cause = "Metadata came from cluster ";
  cause.append(found).append(", but this client belongs to cluster ").append(ours);
  return {error_code::inconsistent_cluster_id, std::move(cause), local_error::wrong_cluster};
}

/// Whether a connection has failed in a way that waiting will not mend, as for a wrong password.
/// Our own brokers may come back while an address leads elsewhere, so that is no refusal.
inline bool is_refusal(const client_error& reason) noexcept {
  const bool may_pass = reason.local() == local_error::wrong_cluster ||
                        reason.local() == local_error::bad_argument ||
                        reason.code() == error_code::rebootstrap_required;
  return !is_retriable(reason.code()) && !may_pass;
}

/// Whether a topic for which Metadata has this error is worth asking for again. One that is created
/// on first use gets INVALID_REPLICATION_FACTOR while a cluster's brokers are still starting.
inline bool topic_error_may_pass(error_code code) noexcept {
  return is_retriable(code) || code == error_code::unknown_server_error ||
         code == error_code::invalid_replication_factor;
}

/// The text of a nullable string in any form, with none for null.
template <class Text>
std::string_view text_of(const Text& text) noexcept {
  return text ? std::string_view(*text) : std::string_view();
}

}  // namespace KWIRE_NAMESPACE::detail
