// The released names of log. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/log/checkpoints.hpp>
#include <kwire/log/clean_shutdown.hpp>
#include <kwire/log/compaction.hpp>
#include <kwire/log/compactor.hpp>
#include <kwire/log/file_names.hpp>
#include <kwire/log/index.hpp>
#include <kwire/log/index_checker.hpp>
#include <kwire/log/kraft_snapshot.hpp>
#include <kwire/log/leader_epoch_cache.hpp>
#include <kwire/log/meta_properties.hpp>
#include <kwire/log/partition_metadata.hpp>
#include <kwire/log/producer_snapshot.hpp>
#include <kwire/log/producer_state.hpp>
#include <kwire/log/quorum_state.hpp>
#include <kwire/log/retention.hpp>
#include <kwire/log/segment.hpp>
#include <kwire/log/settings.hpp>

namespace released_log {

using kwire::clean_shutdown_file;
using kwire::compaction_keys;
using kwire::compaction_options;
using kwire::compactor;
using kwire::count_compactable_segments;
using kwire::count_expired_segments;
using kwire::count_mergeable_segments;
using kwire::directory_name;
using kwire::directory_state;
using kwire::file_kind;
using kwire::file_name;
using kwire::file_state;
using kwire::index_checker;
using kwire::index_update;
using kwire::index_verdicts;
using kwire::index_view;
using kwire::java_property;
using kwire::kraft_snapshot_builder;
using kwire::kraft_snapshot_checker;
using kwire::kraft_snapshot_preamble;
using kwire::leader_epoch_cache;
using kwire::leader_epoch_end;
using kwire::leader_epoch_entry;
using kwire::log_marks;
using kwire::log_settings;
using kwire::meta_properties_file;
using kwire::offset_checkpoint_entry;
using kwire::offset_index_entry;
using kwire::offset_index_view;
using kwire::parse_directory_name;
using kwire::parse_file_name;
using kwire::partition_metadata_file;
using kwire::pending_append;
using kwire::producer_batch;
using kwire::producer_entry;
using kwire::producer_snapshot_entry;
using kwire::producer_state;
using kwire::quorum_state_file;
using kwire::read_clean_shutdown;
using kwire::read_leader_epoch_checkpoint;
using kwire::read_meta_properties;
using kwire::read_offset_checkpoint;
using kwire::read_partition_metadata;
using kwire::read_producer_snapshot;
using kwire::read_quorum_state;
using kwire::segment_indexer;
using kwire::segment_summary;
using kwire::time_index_entry;
using kwire::time_index_view;
using kwire::to_string;
using kwire::transaction_index_entry;
using kwire::transaction_index_view;
using kwire::write_clean_shutdown;
using kwire::write_index_entry;
using kwire::write_leader_epoch_checkpoint;
using kwire::write_meta_properties;
using kwire::write_offset_checkpoint;
using kwire::write_partition_metadata;
using kwire::write_producer_snapshot;
using kwire::write_quorum_state;

namespace names_in_directory_state {
using kwire::directory_state::deleted;
using kwire::directory_state::future;
using kwire::directory_state::live;
using kwire::directory_state::stray;
}

namespace names_in_file_kind {
using kwire::file_kind::bootstrap_snapshot;
using kwire::file_kind::clean_shutdown;
using kwire::file_kind::cleaner_checkpoint;
using kwire::file_kind::high_watermark_checkpoint;
using kwire::file_kind::kraft_snapshot;
using kwire::file_kind::leader_epoch_checkpoint;
using kwire::file_kind::lock;
using kwire::file_kind::log;
using kwire::file_kind::log_start_checkpoint;
using kwire::file_kind::meta_properties;
using kwire::file_kind::offset_index;
using kwire::file_kind::partition_metadata;
using kwire::file_kind::producer_snapshot;
using kwire::file_kind::quorum_state;
using kwire::file_kind::recovery_point_checkpoint;
using kwire::file_kind::time_index;
using kwire::file_kind::transaction_index;
}

namespace names_in_file_state {
using kwire::file_state::cleaned;
using kwire::file_state::deleted;
using kwire::file_state::live;
using kwire::file_state::partial;
using kwire::file_state::swap;
using kwire::file_state::temporary;
}

struct names_in_clean_shutdown_file : kwire::clean_shutdown_file {
  using kwire::clean_shutdown_file::broker_epoch;
  using kwire::clean_shutdown_file::version;
};

struct names_in_compaction_keys : kwire::compaction_keys {
  using kwire::compaction_keys::add;
  using kwire::compaction_keys::begin_segment;
  using kwire::compaction_keys::end_offset;
  using kwire::compaction_keys::end_segment;
};

struct names_in_compaction_options : kwire::compaction_options {
  using kwire::compaction_options::first_dirty_offset;
  using kwire::compaction_options::max_key_memory;
};

struct names_in_compactor : kwire::compactor {
  using kwire::compactor::add;
  using kwire::compactor::begin_segment;
};

struct names_in_directory_name : kwire::directory_name {
  using kwire::directory_name::partition;
  using kwire::directory_name::state;
  using kwire::directory_name::topic;
  using kwire::directory_name::unique_id;
};

struct names_in_file_name : kwire::file_name {
  using kwire::file_name::epoch;
  using kwire::file_name::kind;
  using kwire::file_name::offset;
  using kwire::file_name::state;
};

struct names_in_index_checker : kwire::index_checker {
  using kwire::index_checker::add;
  using kwire::index_checker::add_unindexed;
  using kwire::index_checker::finish;
};

struct names_in_index_update : kwire::index_update {
  using kwire::index_update::offset_entry;
  using kwire::index_update::time_entry;
};

struct names_in_index_verdicts : kwire::index_verdicts {
  using kwire::index_verdicts::offset_index;
  using kwire::index_verdicts::time_index;
  using kwire::index_verdicts::transaction_index;
};

struct names_in_index_view_offset_index_entry : kwire::index_view<kwire::offset_index_entry> {
  using kwire::index_view<kwire::offset_index_entry>::begin;
  using kwire::index_view<kwire::offset_index_entry>::check;
  using kwire::index_view<kwire::offset_index_entry>::empty;
  using kwire::index_view<kwire::offset_index_entry>::end;
  using kwire::index_view<kwire::offset_index_entry>::entry_size;
  using kwire::index_view<kwire::offset_index_entry>::iterator;
  using kwire::index_view<kwire::offset_index_entry>::lookup;
  using kwire::index_view<kwire::offset_index_entry>::size;
};

struct names_in_index_view_offset_index_entry_iterator : kwire::index_view<kwire::offset_index_entry>::iterator {
  using kwire::index_view<kwire::offset_index_entry>::iterator::difference_type;
  using kwire::index_view<kwire::offset_index_entry>::iterator::value_type;
};

struct names_in_java_property : kwire::java_property {
  using kwire::java_property::name;
  using kwire::java_property::value;
};

struct names_in_kraft_snapshot_builder : kwire::kraft_snapshot_builder {
  using kwire::kraft_snapshot_builder::append;
  using kwire::kraft_snapshot_builder::begin;
  using kwire::kraft_snapshot_builder::finish;
};

struct names_in_kraft_snapshot_checker : kwire::kraft_snapshot_checker {
  using kwire::kraft_snapshot_checker::add;
  using kwire::kraft_snapshot_checker::finish;
  using kwire::kraft_snapshot_checker::preamble;
};

struct names_in_kraft_snapshot_preamble : kwire::kraft_snapshot_preamble {
  using kwire::kraft_snapshot_preamble::header;
  using kwire::kraft_snapshot_preamble::kraft_version;
  using kwire::kraft_snapshot_preamble::voters;
};

struct names_in_leader_epoch_cache : kwire::leader_epoch_cache {
  using kwire::leader_epoch_cache::assign;
  using kwire::leader_epoch_cache::end_of;
  using kwire::leader_epoch_cache::entries;
  using kwire::leader_epoch_cache::epoch_at;
  using kwire::leader_epoch_cache::latest_epoch;
  using kwire::leader_epoch_cache::truncate_from_end;
  using kwire::leader_epoch_cache::truncate_from_start;
};

struct names_in_leader_epoch_end : kwire::leader_epoch_end {
  using kwire::leader_epoch_end::end_offset;
  using kwire::leader_epoch_end::epoch;
};

struct names_in_leader_epoch_entry : kwire::leader_epoch_entry {
  using kwire::leader_epoch_entry::epoch;
  using kwire::leader_epoch_entry::start_offset;
};

struct names_in_log_marks : kwire::log_marks {
  using kwire::log_marks::high_watermark;
  using kwire::log_marks::last_stable_offset;
  using kwire::log_marks::start_offset;
};

struct names_in_log_settings : kwire::log_settings {
  using kwire::log_settings::delete_retention_ms;
  using kwire::log_settings::index_interval_bytes;
  using kwire::log_settings::min_compaction_lag_ms;
  using kwire::log_settings::producer_id_expiration_ms;
  using kwire::log_settings::retention_bytes;
  using kwire::log_settings::retention_ms;
  using kwire::log_settings::segment_bytes;
  using kwire::log_settings::segment_index_bytes;
  using kwire::log_settings::segment_ms;
};

struct names_in_meta_properties_file : kwire::meta_properties_file {
  using kwire::meta_properties_file::cluster_id;
  using kwire::meta_properties_file::comments;
  using kwire::meta_properties_file::directory_id;
  using kwire::meta_properties_file::lines;
  using kwire::meta_properties_file::node_id;
  using kwire::meta_properties_file::version;
};

struct names_in_offset_checkpoint_entry : kwire::offset_checkpoint_entry {
  using kwire::offset_checkpoint_entry::offset;
  using kwire::offset_checkpoint_entry::partition;
  using kwire::offset_checkpoint_entry::topic;
};

struct names_in_offset_index_entry : kwire::offset_index_entry {
  using kwire::offset_index_entry::offset;
  using kwire::offset_index_entry::position;
};

struct names_in_partition_metadata_file : kwire::partition_metadata_file {
  using kwire::partition_metadata_file::topic_id;
  using kwire::partition_metadata_file::version;
};

struct names_in_pending_append : kwire::pending_append {
  using kwire::pending_append::last_offset;
  using kwire::pending_append::max_timestamp;
  using kwire::pending_append::size;
};

struct names_in_producer_batch : kwire::producer_batch {
  using kwire::producer_batch::base_offset;
  using kwire::producer_batch::base_sequence;
  using kwire::producer_batch::last_offset;
  using kwire::producer_batch::last_sequence;
  using kwire::producer_batch::max_timestamp;
};

struct names_in_producer_entry : kwire::producer_entry {
  using kwire::producer_entry::batches;
  using kwire::producer_entry::coordinator_epoch;
  using kwire::producer_entry::epoch;
  using kwire::producer_entry::last_timestamp;
  using kwire::producer_entry::max_batches;
};

struct names_in_producer_snapshot_entry : kwire::producer_snapshot_entry {
  using kwire::producer_snapshot_entry::coordinator_epoch;
  using kwire::producer_snapshot_entry::last_offset;
  using kwire::producer_snapshot_entry::last_sequence;
  using kwire::producer_snapshot_entry::offset_delta;
  using kwire::producer_snapshot_entry::producer_epoch;
  using kwire::producer_snapshot_entry::producer_id;
  using kwire::producer_snapshot_entry::timestamp;
  using kwire::producer_snapshot_entry::transaction_first_offset;
};

struct names_in_producer_state : kwire::producer_state {
  using kwire::producer_state::add;
  using kwire::producer_state::entries;
  using kwire::producer_state::expire;
  using kwire::producer_state::find;
  using kwire::producer_state::first_unstable_offset;
  using kwire::producer_state::set_high_watermark;
  using kwire::producer_state::snapshot;
  using kwire::producer_state::transaction_first_offset;
};

struct names_in_quorum_state_file : kwire::quorum_state_file {
  using kwire::quorum_state_file::applied_offset;
  using kwire::quorum_state_file::cluster_id;
  using kwire::quorum_state_file::current_voters;
  using kwire::quorum_state_file::leader_epoch;
  using kwire::quorum_state_file::leader_id;
  using kwire::quorum_state_file::version;
  using kwire::quorum_state_file::voted_directory_id;
  using kwire::quorum_state_file::voted_id;
};

struct names_in_segment_indexer : kwire::segment_indexer {
  using kwire::segment_indexer::add;
  using kwire::segment_indexer::must_roll;
  using kwire::segment_indexer::seal;
  using kwire::segment_indexer::segment;
};

struct names_in_segment_summary : kwire::segment_summary {
  using kwire::segment_summary::base_offset;
  using kwire::segment_summary::first_timestamp;
  using kwire::segment_summary::last_indexed_timestamp;
  using kwire::segment_summary::max_timestamp;
  using kwire::segment_summary::modified_time;
  using kwire::segment_summary::next_offset;
  using kwire::segment_summary::offset_index_entries;
  using kwire::segment_summary::offset_of_max_timestamp;
  using kwire::segment_summary::size;
  using kwire::segment_summary::time_index_entries;
};

struct names_in_time_index_entry : kwire::time_index_entry {
  using kwire::time_index_entry::offset;
  using kwire::time_index_entry::timestamp;
};

struct names_in_transaction_index_entry : kwire::transaction_index_entry {
  using kwire::transaction_index_entry::first_offset;
  using kwire::transaction_index_entry::last_offset;
  using kwire::transaction_index_entry::last_stable_offset;
  using kwire::transaction_index_entry::producer_id;
};

}
