// Every message of Kafka's that is not a request or a response.
#pragma once

#include <kwire/messages/kraft_control.hpp>
#include <kwire/state/consumer_protocol.hpp>
#include <kwire/state/internal_topics.hpp>

namespace kwire::test {

/// Constructs a `List` of each family of records.
template <template <class...> class List>
struct all_records {
  all_records() {
    make<detail::consumer_offsets_structs<List>, detail::transaction_state_structs<List>,
         detail::share_group_state_structs<List>, detail::cluster_metadata_structs<List>,
         List<consumer_protocol_subscription, consumer_protocol_assignment>,
         List<leader_change_message, snapshot_header_record, snapshot_footer_record,
              kraft_version_record, voters_record>>();
  }

 private:
  template <class... Family>
  static void make() {
    (static_cast<void>(Family()), ...);
  }
};

}  // namespace kwire::test
