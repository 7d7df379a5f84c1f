// The released names of cluster. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/cluster/backoff.hpp>
#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/cluster_info.hpp>
#include <kwire/cluster/coordinator_partition.hpp>
#include <kwire/cluster/exchange.hpp>
#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/cluster/offset_lookup.hpp>
#include <kwire/cluster/outgoing.hpp>
#include <kwire/cluster/partition_offset.hpp>
#include <kwire/cluster/time.hpp>
#include <kwire/cluster/topic_name.hpp>
#include <kwire/cluster/topic_partition.hpp>

namespace released_cluster {

using kwire::backoff;
using kwire::broker_info;
using kwire::check_topic_name;
using kwire::client_error;
using kwire::coordinator_partition;
using kwire::earliest_timestamp;
using kwire::is_response_for;
using kwire::latest_timestamp;
using kwire::metadata_cache;
using kwire::metadata_settings;
using kwire::never;
using kwire::outgoing;
using kwire::partition_info;
using kwire::partition_offset;
using kwire::receive_response;
using kwire::send_requests;
using kwire::time_point;
using kwire::to_string;
using kwire::topic_info;
using kwire::topic_names_collide;
using kwire::topic_partition;

struct names_in_backoff : kwire::backoff {
  using kwire::backoff::after;
};

struct names_in_broker_info : kwire::broker_info {
  using kwire::broker_info::host;
  using kwire::broker_info::id;
  using kwire::broker_info::port;
  using kwire::broker_info::rack;
};

struct names_in_client_error : kwire::client_error {
  using kwire::client_error::cause;
  using kwire::client_error::code;
  using kwire::client_error::message;
};

struct names_in_metadata_cache : kwire::metadata_cache {
  using kwire::metadata_cache::add_topic;
  using kwire::metadata_cache::apis;
  using kwire::metadata_cache::brokers;
  using kwire::metadata_cache::cluster_id;
  using kwire::metadata_cache::find_broker;
  using kwire::metadata_cache::find_partition;
  using kwire::metadata_cache::find_topic;
  using kwire::metadata_cache::next_deadline;
  using kwire::metadata_cache::next_request;
  using kwire::metadata_cache::on_broker_hint;
  using kwire::metadata_cache::on_disconnect;
  using kwire::metadata_cache::on_leader_hint;
  using kwire::metadata_cache::on_response;
  using kwire::metadata_cache::remove_topic;
  using kwire::metadata_cache::request;
  using kwire::metadata_cache::request_refresh;
  using kwire::metadata_cache::revision;
};

struct names_in_metadata_settings : kwire::metadata_settings {
  using kwire::metadata_settings::allow_auto_create_topics;
  using kwire::metadata_settings::metadata_max_age_ms;
  using kwire::metadata_settings::retry_backoff_max_ms;
  using kwire::metadata_settings::retry_backoff_ms;
  using kwire::metadata_settings::seed;
};

struct names_in_outgoing_heartbeat_request : kwire::outgoing<kwire::heartbeat_request> {
  using kwire::outgoing<kwire::heartbeat_request>::broker;
  using kwire::outgoing<kwire::heartbeat_request>::request;
  using kwire::outgoing<kwire::heartbeat_request>::version;
};

struct names_in_partition_info : kwire::partition_info {
  using kwire::partition_info::leader;
  using kwire::partition_info::leader_epoch;
  using kwire::partition_info::offline_replicas;
  using kwire::partition_info::replicas;
};

struct names_in_partition_offset : kwire::partition_offset {
  using kwire::partition_offset::leader_epoch;
  using kwire::partition_offset::metadata;
  using kwire::partition_offset::offset;
  using kwire::partition_offset::partition;
};

struct names_in_topic_info : kwire::topic_info {
  using kwire::topic_info::error_code;
  using kwire::topic_info::id;
  using kwire::topic_info::name;
  using kwire::topic_info::partitions;
};

struct names_in_topic_partition : kwire::topic_partition {
  using kwire::topic_partition::partition;
  using kwire::topic_partition::topic;
};

}
