// What a broker exchanges with a coordinator of either kind.
#pragma once

#include <cstdint>
#include <string>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/bytes.hpp>
#include <kwire/schema/api_version.hpp>

namespace KWIRE_NAMESPACE {

/// Who sent a request. Nothing in it is borrowed beyond the call.
struct coordinator_caller {
  std::uint64_t token = 0;  ///< Any number; it comes back with the response.
  api_version version = {};
  bytes_view client_id = {};
  bytes_view client_host = {};
};

/// One record batch for a coordinator's topic: `__consumer_offsets` or `__transaction_state`. It
/// goes to the `coordinator_partition` of the group's id, or of the transactional id.
struct coordinator_write {
  std::uint64_t id = 0;       ///< For `on_stored`.
  std::string group_id = {};  ///< From a group coordinator.
  byte_buffer batch = {};
  std::string transactional_id = {};  ///< From a transaction coordinator.
};

}  // namespace KWIRE_NAMESPACE
