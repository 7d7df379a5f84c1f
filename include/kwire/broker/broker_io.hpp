// What goes into a request handler, and what comes out.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/gather_list.hpp>
#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE {

/// Where a request came from. Nothing in it is borrowed beyond the call.
struct request_source {
  /// Any number that no other request under way has. It comes back with the response.
  std::uint64_t token = 0;
  bytes_view client_host = {};        ///< For DescribeGroups.
  std::int32_t throttle_time_ms = 0;  ///< To put in the response, if a quota is exceeded.
};

/// The one outcome of a request.
struct broker_response {
  std::uint64_t token = 0;  ///< That of the request.
  gather_list bytes{};      ///< The whole frame with its size, or nothing for acks=0.
  /// Keeps the records in place that `bytes` refers to. Hold it until they are sent.
  std::vector<std::shared_ptr<const void>> owners = {};
  result<> status = {};  ///< After an error, there are no bytes: close the connection.
};

/// A request from one broker to another, on behalf of a transaction.
struct broker_call {
  std::int32_t id = 0;      ///< Its correlation id, by which the answer is reported.
  std::int32_t broker = 0;  ///< Where it goes.
  byte_buffer bytes = {};   ///< The whole frame with its size.
};

}  // namespace KWIRE_NAMESPACE
