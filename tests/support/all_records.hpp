// Every message of Kafka's that is not a request or a response.
#pragma once

#include <kwire/messages/kraft_control.hpp>
#include <kwire/state/consumer_protocol.hpp>
#include <kwire/state/internal_topics.hpp>

namespace kwire::test {

/// Holds a `List` of each family of records.
template <template <class...> class List>
struct all_records {
  detail::consumer_offsets_structs<List> consumer_offsets;
  detail::transaction_state_structs<List> transaction_state;
  detail::share_group_state_structs<List> share_group_state;
  detail::cluster_metadata_structs<List> cluster_metadata;
  List<consumer_protocol_subscription, consumer_protocol_assignment> consumer_protocol;
  List<leader_change_message, snapshot_header_record, snapshot_footer_record, kraft_version_record,
       voters_record>
      control;
};

}  // namespace kwire::test
