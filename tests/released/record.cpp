// The released names of record. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/record/accept.hpp>
#include <kwire/record/batch.hpp>
#include <kwire/record/batch_builder.hpp>
#include <kwire/record/batch_header.hpp>
#include <kwire/record/batch_reader.hpp>
#include <kwire/record/codec.hpp>
#include <kwire/record/control.hpp>
#include <kwire/record/message_set_builder.hpp>
#include <kwire/record/patch.hpp>
#include <kwire/record/read_committed.hpp>
#include <kwire/record/record.hpp>
#include <kwire/record/record_reader.hpp>
#include <kwire/record/rewrite.hpp>
#include <kwire/record/sequence.hpp>
#include <kwire/record/validate.hpp>

namespace released_record {

using kwire::accept_produced;
using kwire::advance_sequence;
using kwire::append_control_record;
using kwire::batch_builder;
using kwire::batch_header_size;
using kwire::batch_header_view;
using kwire::batch_options;
using kwire::batch_patch;
using kwire::batch_reader;
using kwire::batch_view;
using kwire::codec_ref;
using kwire::codec_set;
using kwire::compression_codec;
using kwire::compression_type;
using kwire::control_type;
using kwire::convert_batch;
using kwire::log_placement;
using kwire::message_set_builder;
using kwire::message_set_options;
using kwire::patch_batch;
using kwire::produce_rejection;
using kwire::produce_rules;
using kwire::produce_summary;
using kwire::read_batch;
using kwire::read_batch_header;
using kwire::read_committed_filter;
using kwire::read_control_type;
using kwire::read_transaction_marker;
using kwire::record_header_range;
using kwire::record_header_view;
using kwire::record_range;
using kwire::record_reader;
using kwire::record_reader_options;
using kwire::record_view;
using kwire::rewrite_batch;
using kwire::rewrite_options;
using kwire::to_string;
using kwire::transaction_marker;
using kwire::validate_produced;
using kwire::write_transaction_marker;

namespace names_in_compression_type {
using kwire::compression_type::gzip;
using kwire::compression_type::lz4;
using kwire::compression_type::none;
using kwire::compression_type::snappy;
using kwire::compression_type::zstd;
}

namespace names_in_control_type {
using kwire::control_type::abort;
using kwire::control_type::commit;
using kwire::control_type::kraft_version;
using kwire::control_type::kraft_voters;
using kwire::control_type::leader_change;
using kwire::control_type::snapshot_footer;
using kwire::control_type::snapshot_header;
}

namespace names_in_read_committed_filter_verdict {
using kwire::read_committed_filter::verdict::aborted;
using kwire::read_committed_filter::verdict::control;
using kwire::read_committed_filter::verdict::deliver;
}

struct names_in_batch_builder : kwire::batch_builder {
  using kwire::batch_builder::append;
  using kwire::batch_builder::empty;
  using kwire::batch_builder::finish;
  using kwire::batch_builder::record_count;
  using kwire::batch_builder::release;
  using kwire::batch_builder::set_producer;
  using kwire::batch_builder::size;
  using kwire::batch_builder::try_append;
};

struct names_in_batch_header_view : kwire::batch_header_view {
  using kwire::batch_header_view::attributes;
  using kwire::batch_header_view::base_offset;
  using kwire::batch_header_view::base_sequence;
  using kwire::batch_header_view::base_timestamp;
  using kwire::batch_header_view::compression;
  using kwire::batch_header_view::crc;
  using kwire::batch_header_view::delete_horizon;
  using kwire::batch_header_view::is_compressed;
  using kwire::batch_header_view::is_control;
  using kwire::batch_header_view::is_transactional;
  using kwire::batch_header_view::last_offset;
  using kwire::batch_header_view::last_offset_delta;
  using kwire::batch_header_view::last_sequence;
  using kwire::batch_header_view::log_append_time;
  using kwire::batch_header_view::magic;
  using kwire::batch_header_view::max_timestamp;
  using kwire::batch_header_view::next_offset;
  using kwire::batch_header_view::partition_leader_epoch;
  using kwire::batch_header_view::producer_epoch;
  using kwire::batch_header_view::producer_id;
  using kwire::batch_header_view::record_count;
  using kwire::batch_header_view::sequence_at;
  using kwire::batch_header_view::size;
};

struct names_in_batch_options : kwire::batch_options {
  using kwire::batch_options::base_offset;
  using kwire::batch_options::base_sequence;
  using kwire::batch_options::delete_horizon;
  using kwire::batch_options::is_control;
  using kwire::batch_options::is_transactional;
  using kwire::batch_options::last_offset;
  using kwire::batch_options::log_append_time;
  using kwire::batch_options::max_timestamp;
  using kwire::batch_options::partition_leader_epoch;
  using kwire::batch_options::producer_epoch;
  using kwire::batch_options::producer_id;
};

struct names_in_batch_patch : kwire::batch_patch {
  using kwire::batch_patch::base_offset;
  using kwire::batch_patch::base_sequence;
  using kwire::batch_patch::is_transactional;
  using kwire::batch_patch::last_offset;
  using kwire::batch_patch::log_append_time;
  using kwire::batch_patch::max_timestamp;
  using kwire::batch_patch::partition_leader_epoch;
  using kwire::batch_patch::producer_epoch;
  using kwire::batch_patch::producer_id;
};

struct names_in_batch_reader : kwire::batch_reader {
  using kwire::batch_reader::batch_position;
  using kwire::batch_reader::begin;
  using kwire::batch_reader::end;
  using kwire::batch_reader::next;
  using kwire::batch_reader::next_offset;
  using kwire::batch_reader::partial_tail;
  using kwire::batch_reader::position;
  using kwire::batch_reader::status;
};

struct names_in_batch_view : kwire::batch_view {
  using kwire::batch_view::attributes;
  using kwire::batch_view::base_offset;
  using kwire::batch_view::base_sequence;
  using kwire::batch_view::base_timestamp;
  using kwire::batch_view::bytes;
  using kwire::batch_view::check_crc;
  using kwire::batch_view::compression;
  using kwire::batch_view::crc;
  using kwire::batch_view::delete_horizon;
  using kwire::batch_view::for_each_record;
  using kwire::batch_view::is_compressed;
  using kwire::batch_view::is_control;
  using kwire::batch_view::is_transactional;
  using kwire::batch_view::last_offset;
  using kwire::batch_view::last_offset_delta;
  using kwire::batch_view::last_sequence;
  using kwire::batch_view::log_append_time;
  using kwire::batch_view::magic;
  using kwire::batch_view::max_timestamp;
  using kwire::batch_view::next_offset;
  using kwire::batch_view::partition_leader_epoch;
  using kwire::batch_view::producer_epoch;
  using kwire::batch_view::producer_id;
  using kwire::batch_view::record_count;
  using kwire::batch_view::records;
  using kwire::batch_view::sequence_at;
  using kwire::batch_view::size;
};

struct names_in_codec_ref : kwire::codec_ref {
  using kwire::codec_ref::compress;
  using kwire::codec_ref::decompress;
};

struct names_in_codec_set : kwire::codec_set<> {
  using kwire::codec_set<>::get;
};

struct names_in_log_placement : kwire::log_placement {
  using kwire::log_placement::base_offset;
  using kwire::log_placement::partition_leader_epoch;
};

struct names_in_message_set_builder : kwire::message_set_builder {
  using kwire::message_set_builder::append;
  using kwire::message_set_builder::empty;
  using kwire::message_set_builder::finish;
  using kwire::message_set_builder::record_count;
  using kwire::message_set_builder::size;
  using kwire::message_set_builder::try_append;
};

struct names_in_message_set_options : kwire::message_set_options {
  using kwire::message_set_options::base_offset;
  using kwire::message_set_options::log_append_time;
  using kwire::message_set_options::magic;
};

struct names_in_produce_rejection : kwire::produce_rejection {
  using kwire::produce_rejection::cause;
  using kwire::produce_rejection::code;
  using kwire::produce_rejection::message;
  using kwire::produce_rejection::record_indexes;
};

struct names_in_produce_rules : kwire::produce_rules {
  using kwire::produce_rules::compression;
  using kwire::produce_rules::is_compacted;
  using kwire::produce_rules::max_message_bytes;
  using kwire::produce_rules::now;
  using kwire::produce_rules::produce_version;
  using kwire::produce_rules::timestamp_after_max_ms;
  using kwire::produce_rules::timestamp_before_max_ms;
  using kwire::produce_rules::uses_log_append_time;
};

struct names_in_produce_summary : kwire::produce_summary {
  using kwire::produce_summary::compression;
  using kwire::produce_summary::is_patchable;
  using kwire::produce_summary::max_timestamp;
  using kwire::produce_summary::record_count;
};

struct names_in_read_committed_filter : kwire::read_committed_filter {
  using kwire::read_committed_filter::judge;
  using kwire::read_committed_filter::verdict;
};

struct names_in_record_header_range : kwire::record_header_range {
  using kwire::record_header_range::begin;
  using kwire::record_header_range::empty;
  using kwire::record_header_range::end;
  using kwire::record_header_range::iterator;
  using kwire::record_header_range::size;
};

struct names_in_record_header_range_iterator : kwire::record_header_range::iterator {
  using kwire::record_header_range::iterator::difference_type;
  using kwire::record_header_range::iterator::iterator_category;
  using kwire::record_header_range::iterator::iterator_concept;
  using kwire::record_header_range::iterator::pointer;
  using kwire::record_header_range::iterator::reference;
  using kwire::record_header_range::iterator::value_type;
};

struct names_in_record_header_view : kwire::record_header_view {
  using kwire::record_header_view::key;
  using kwire::record_header_view::value;
};

struct names_in_record_range : kwire::record_range {
  using kwire::record_range::begin;
  using kwire::record_range::empty;
  using kwire::record_range::end;
  using kwire::record_range::iterator;
  using kwire::record_range::size;
};

struct names_in_record_range_iterator : kwire::record_range::iterator {
  using kwire::record_range::iterator::difference_type;
  using kwire::record_range::iterator::iterator_category;
  using kwire::record_range::iterator::iterator_concept;
  using kwire::record_range::iterator::pointer;
  using kwire::record_range::iterator::reference;
  using kwire::record_range::iterator::value_type;
};

struct names_in_record_reader : kwire::record_reader {
  using kwire::record_reader::batch;
  using kwire::record_reader::begin;
  using kwire::record_reader::end;
  using kwire::record_reader::next;
  using kwire::record_reader::next_offset;
  using kwire::record_reader::partial_tail;
  using kwire::record_reader::status;
};

struct names_in_record_reader_options : kwire::record_reader_options {
  using kwire::record_reader_options::aborted_transactions;
  using kwire::record_reader_options::fetch_offset;
};

struct names_in_record_view : kwire::record_view {
  using kwire::record_view::attributes;
  using kwire::record_view::headers;
  using kwire::record_view::key;
  using kwire::record_view::offset;
  using kwire::record_view::timestamp;
  using kwire::record_view::value;
};

struct names_in_rewrite_options : kwire::rewrite_options {
  using kwire::rewrite_options::allow_loss;
  using kwire::rewrite_options::compression;
  using kwire::rewrite_options::delete_horizon;
  using kwire::rewrite_options::edit_control_records;
  using kwire::rewrite_options::keep_empty;
  using kwire::rewrite_options::magic;
};

struct names_in_transaction_marker : kwire::transaction_marker {
  using kwire::transaction_marker::coordinator_epoch;
  using kwire::transaction_marker::is_commit;
  using kwire::transaction_marker::offset;
  using kwire::transaction_marker::partition_leader_epoch;
  using kwire::transaction_marker::producer_epoch;
  using kwire::transaction_marker::producer_id;
  using kwire::transaction_marker::timestamp;
};

}
