// The released names of replication. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/replication/election.hpp>
#include <kwire/replication/idempotence.hpp>
#include <kwire/replication/leadership.hpp>
#include <kwire/replication/partition_leader.hpp>
#include <kwire/replication/placement.hpp>
#include <kwire/replication/truncation.hpp>

namespace released_replication {

using kwire::alter_isr;
using kwire::check_producer;
using kwire::check_transaction_marker;
using kwire::elect_leader;
using kwire::election_input;
using kwire::find_divergence;
using kwire::isr_proposal;
using kwire::last_stable_offset;
using kwire::leader_start;
using kwire::partition_leader;
using kwire::partition_leadership;
using kwire::place_replicas;
using kwire::placement_input;
using kwire::producer_verdict;
using kwire::replication_settings;
using kwire::truncation_offset;

struct names_in_election_input : kwire::election_input {
  using kwire::election_input::active;
  using kwire::election_input::prefer_first_replica;
  using kwire::election_input::restarted_uncleanly;
};

struct names_in_isr_proposal : kwire::isr_proposal {
  using kwire::isr_proposal::isr;
  using kwire::isr_proposal::leader_epoch;
  using kwire::isr_proposal::partition_epoch;
};

struct names_in_leader_start : kwire::leader_start {
  using kwire::leader_start::high_watermark;
  using kwire::leader_start::log_end_offset;
};

struct names_in_partition_leader : kwire::partition_leader {
  using kwire::partition_leader::acknowledgement;
  using kwire::partition_leader::check_produce;
  using kwire::partition_leader::high_watermark;
  using kwire::partition_leader::next_deadline;
  using kwire::partition_leader::next_proposal;
  using kwire::partition_leader::on_append;
  using kwire::partition_leader::on_fetch;
  using kwire::partition_leader::on_proposal_refused;
  using kwire::partition_leader::on_update;
  using kwire::partition_leader::partition;
};

struct names_in_partition_leadership : kwire::partition_leadership {
  using kwire::partition_leadership::eligible_leaders;
  using kwire::partition_leadership::isr;
  using kwire::partition_leadership::last_known_leader;
  using kwire::partition_leadership::leader;
  using kwire::partition_leadership::leader_epoch;
  using kwire::partition_leadership::partition_epoch;
  using kwire::partition_leadership::replicas;
};

struct names_in_placement_input : kwire::placement_input {
  using kwire::placement_input::first_partition;
  using kwire::placement_input::partition_count;
  using kwire::placement_input::replication_factor;
  using kwire::placement_input::shift;
  using kwire::placement_input::start;
};

struct names_in_producer_verdict : kwire::producer_verdict {
  using kwire::producer_verdict::duplicate;
  using kwire::producer_verdict::error_code;
};

struct names_in_replication_settings : kwire::replication_settings {
  using kwire::replication_settings::elect_last_known_leader;
  using kwire::replication_settings::min_insync_replicas;
  using kwire::replication_settings::replica_lag_time_max_ms;
  using kwire::replication_settings::unclean_leader_election_enable;
};

}
