// The sample of docs/replication.md.
#include <kwire/replication/election.hpp>
#include <kwire/replication/partition_leader.hpp>

#include "support/check.hpp"

namespace replication_page {

TEST_CASE("replication: from an election to an acknowledgement") {
  const kwire::time_point now;
  // [lead]
  const kwire::replication_settings settings{.min_insync_replicas = 2};
  kwire::partition_leadership partition{.replicas = {1, 2, 3}, .isr = {1, 2, 3}, .leader = 1};
  kwire::elect_leader(partition, {.active = {2, 3}}, settings);  // Broker 1 is gone, so 2 leads.

  kwire::partition_leader leader(partition, {.log_end_offset = 40, .high_watermark = 40}, settings,
                                 now);
  leader.on_append(45, now);
  const kwire::error_code fetched = leader.on_fetch(3, partition.leader_epoch, 45, now);
  const std::optional<kwire::error_code> answer = leader.acknowledgement(-1, 45);
  // [end]
  CHECK(partition.leader == 2);
  CHECK(fetched == kwire::error_code::none);
  CHECK(answer == kwire::error_code::none);
}

}  // namespace replication_page
