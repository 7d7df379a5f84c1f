// The released names of group. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/group/assignor.hpp>
#include <kwire/group/coordinator.hpp>
#include <kwire/group/coordinator_types.hpp>
#include <kwire/group/member.hpp>
#include <kwire/group/member_settings.hpp>
#include <kwire/group/range_assignor.hpp>
#include <kwire/group/rebalance_listener.hpp>
#include <kwire/group/round_robin_assignor.hpp>
#include <kwire/group/sticky_assignor.hpp>

namespace released_group {

using kwire::assignor_member;
using kwire::assignor_topic;
using kwire::consumer_group_member;
using kwire::cooperative_sticky_assignor;
using kwire::coordinator_caller;
using kwire::coordinator_response;
using kwire::coordinator_settings;
using kwire::coordinator_write;
using kwire::group_assignment;
using kwire::group_coordinator;
using kwire::group_protocol;
using kwire::known_topic;
using kwire::listener_for;
using kwire::member_settings;
using kwire::partition_assignor;
using kwire::range_assignor;
using kwire::rebalance_listener;
using kwire::round_robin_assignor;
using kwire::sticky_assignor;

namespace names_in_group_protocol {
using kwire::group_protocol::classic;
using kwire::group_protocol::consumer;
}

struct names_in_assignor_member : kwire::assignor_member {
  using kwire::assignor_member::generation;
  using kwire::assignor_member::group_instance_id;
  using kwire::assignor_member::member_id;
  using kwire::assignor_member::owned_partitions;
  using kwire::assignor_member::rack;
  using kwire::assignor_member::topics;
};

struct names_in_assignor_topic : kwire::assignor_topic {
  using kwire::assignor_topic::name;
  using kwire::assignor_topic::partition_count;
  using kwire::assignor_topic::replica_racks;
};

struct names_in_consumer_group_member : kwire::consumer_group_member {
  using kwire::consumer_group_member::apis;
  using kwire::consumer_group_member::commit;
  using kwire::consumer_group_member::fatal_error;
  using kwire::consumer_group_member::generation;
  using kwire::consumer_group_member::has_left;
  using kwire::consumer_group_member::is_overdue;
  using kwire::consumer_group_member::leave;
  using kwire::consumer_group_member::member_id;
  using kwire::consumer_group_member::next_deadline;
  using kwire::consumer_group_member::next_request;
  using kwire::consumer_group_member::on_disconnect;
  using kwire::consumer_group_member::on_response;
  using kwire::consumer_group_member::poll;
  using kwire::consumer_group_member::request;
  using kwire::consumer_group_member::set_assignment;
  using kwire::consumer_group_member::subscribe;
  using kwire::consumer_group_member::take_errors;
  using kwire::consumer_group_member::wants;
};

struct names_in_coordinator_caller : kwire::coordinator_caller {
  using kwire::coordinator_caller::client_host;
  using kwire::coordinator_caller::client_id;
  using kwire::coordinator_caller::token;
  using kwire::coordinator_caller::version;
};

struct names_in_coordinator_response : kwire::coordinator_response {
  using kwire::coordinator_response::message;
  using kwire::coordinator_response::token;
};

struct names_in_coordinator_settings : kwire::coordinator_settings {
  using kwire::coordinator_settings::find_topic;
  using kwire::coordinator_settings::group_initial_rebalance_delay_ms;
  using kwire::coordinator_settings::group_max_session_timeout_ms;
  using kwire::coordinator_settings::group_max_size;
  using kwire::coordinator_settings::group_min_session_timeout_ms;
  using kwire::coordinator_settings::message_max_bytes;
  using kwire::coordinator_settings::offset_metadata_max_bytes;
  using kwire::coordinator_settings::offsets_retention_check_interval_ms;
  using kwire::coordinator_settings::offsets_retention_minutes;
  using kwire::coordinator_settings::seed;
};

struct names_in_coordinator_write : kwire::coordinator_write {
  using kwire::coordinator_write::batch;
  using kwire::coordinator_write::group_id;
  using kwire::coordinator_write::id;
};

struct names_in_group_coordinator : kwire::group_coordinator {
  using kwire::group_coordinator::advance;
  using kwire::group_coordinator::apis;
  using kwire::group_coordinator::dispatch;
  using kwire::group_coordinator::load;
  using kwire::group_coordinator::next_deadline;
  using kwire::group_coordinator::next_response;
  using kwire::group_coordinator::next_write;
  using kwire::group_coordinator::on_request;
  using kwire::group_coordinator::on_stored;
  using kwire::group_coordinator::start;
};

struct names_in_known_topic : kwire::known_topic {
  using kwire::known_topic::id;
  using kwire::known_topic::name;
  using kwire::known_topic::partition_count;
};

struct names_in_member_settings : kwire::member_settings {
  using kwire::member_settings::auto_commit_interval_ms;
  using kwire::member_settings::client_rack;
  using kwire::member_settings::default_api_timeout_ms;
  using kwire::member_settings::enable_auto_commit;
  using kwire::member_settings::group_id;
  using kwire::member_settings::group_instance_id;
  using kwire::member_settings::group_protocol;
  using kwire::member_settings::group_remote_assignor;
  using kwire::member_settings::heartbeat_interval_ms;
  using kwire::member_settings::max_poll_interval_ms;
  using kwire::member_settings::partition_assignment_strategy;
  using kwire::member_settings::request_timeout_ms;
  using kwire::member_settings::retry_backoff_max_ms;
  using kwire::member_settings::retry_backoff_ms;
  using kwire::member_settings::seed;
  using kwire::member_settings::session_timeout_ms;
};

struct names_in_partition_assignor : kwire::partition_assignor {
  using kwire::partition_assignor::assign;
  using kwire::partition_assignor::is_cooperative;
  using kwire::partition_assignor::name;
};

struct names_in_rebalance_listener : kwire::rebalance_listener {
  using kwire::rebalance_listener::on_assigned;
  using kwire::rebalance_listener::on_lost;
  using kwire::rebalance_listener::on_revoked;
  using kwire::rebalance_listener::positions;
};

}
