// Every message of Kafka's that is not a request or a response.
#pragma once

#include <kwire/messages/kraft_control.hpp>
#include <kwire/state/consumer_protocol.hpp>
#include <kwire/state/internal_topics.hpp>

namespace kwire::test {

// Both are static. GCC 12 takes a template from an unnamed namespace for the same argument in every
// file, and the linker would then keep only one file's instantiation.

template <class... Family>
static bool construct_each() {
  (static_cast<void>(Family()), ...);
  return true;
}

/// Constructs a `List` of each family of records. Returns true, so that it can run before `main`.
template <template <class...> class List>
static bool for_all_records() {
  return construct_each<
      detail::consumer_offsets_structs<List>, detail::transaction_state_structs<List>,
      detail::share_group_state_structs<List>, detail::cluster_metadata_structs<List>,
      detail::remote_log_metadata_structs<List>,
      List<consumer_protocol_subscription, consumer_protocol_assignment>,
      List<leader_change_message, snapshot_header_record, snapshot_footer_record,
           kraft_version_record, voters_record>>();
}

}  // namespace kwire::test
