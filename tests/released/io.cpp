// The released names of io. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/io/check_segment.hpp>
#include <kwire/io/file.hpp>
#include <kwire/io/file_error.hpp>
#include <kwire/io/partition_lock.hpp>
#include <kwire/io/partition_log.hpp>
#include <kwire/io/partition_options.hpp>
#include <kwire/io/partition_reader.hpp>
#include <kwire/io/partition_writer.hpp>
#include <kwire/io/recovery.hpp>
#include <kwire/io/recovery_plan.hpp>
#include <kwire/io/segment_scanner.hpp>

namespace released_io {

using kwire::check_segment;
using kwire::check_segment_options;
using kwire::cut_policy;
using kwire::file;
using kwire::file_error;
using kwire::file_info;
using kwire::file_result;
using kwire::is_held_by_broker;
using kwire::log_cut;
using kwire::log_directory_of;
using kwire::log_read_options;
using kwire::log_slice;
using kwire::partition_lock;
using kwire::partition_log;
using kwire::partition_options;
using kwire::partition_reader;
using kwire::partition_writer;
using kwire::plan_recovery;
using kwire::read_file;
using kwire::recovery_plan;
using kwire::replace_file;
using kwire::segment_report;
using kwire::segment_scanner;
using kwire::segment_scanner_options;
using kwire::timestamped_offset;

namespace names_in_cut_policy {
using kwire::cut_policy::any_damage;
using kwire::cut_policy::nothing;
using kwire::cut_policy::torn_tail;
}

struct names_in_check_segment_options : kwire::check_segment_options {
  using kwire::check_segment_options::check_records;
  using kwire::check_segment_options::codecs;
  using kwire::check_segment_options::limits;
};

struct names_in_file : kwire::file {
  using kwire::file::descriptor;
  using kwire::file::info;
  using kwire::file::is_open;
  using kwire::file::open;
  using kwire::file::path;
  using kwire::file::read_at;
  using kwire::file::resize;
  using kwire::file::sync;
  using kwire::file::write_at;
};

struct names_in_file_error : kwire::file_error {
  using kwire::file_error::at;
  using kwire::file_error::cause;
  using kwire::file_error::code;
  using kwire::file_error::error_number;
  using kwire::file_error::field;
  using kwire::file_error::in;
  using kwire::file_error::message;
  using kwire::file_error::offset;
  using kwire::file_error::path;
  using kwire::file_error::shifted_by;
};

struct names_in_file_info : kwire::file_info {
  using kwire::file_info::inode;
  using kwire::file_info::modified_time;
  using kwire::file_info::size;
};

struct names_in_log_cut : kwire::log_cut {
  using kwire::log_cut::is_torn_tail;
  using kwire::log_cut::later_segments;
  using kwire::log_cut::position;
  using kwire::log_cut::reason;
  using kwire::log_cut::size;
};

struct names_in_log_read_options : kwire::log_read_options {
  using kwire::log_read_options::at_least_one_batch;
  using kwire::log_read_options::end_offset;
  using kwire::log_read_options::max_bytes;
};

struct names_in_log_slice : kwire::log_slice {
  using kwire::log_slice::copy_to;
  using kwire::log_slice::empty;
  using kwire::log_slice::next_offset;
  using kwire::log_slice::range;
  using kwire::log_slice::source;
};

struct names_in_partition_lock : kwire::partition_lock {
  using kwire::partition_lock::acquire;
};

struct names_in_partition_log : kwire::partition_log {
  using kwire::partition_log::aborted_transactions;
  using kwire::partition_log::directory;
  using kwire::partition_log::end_offset;
  using kwire::partition_log::find_by_time;
  using kwire::partition_log::leader_epochs;
  using kwire::partition_log::max_timestamp;
  using kwire::partition_log::read;
  using kwire::partition_log::segments;
  using kwire::partition_log::start_offset;
};

struct names_in_partition_options : kwire::partition_options {
  using kwire::partition_options::codecs;
  using kwire::partition_options::limits;
  using kwire::partition_options::may_cut;
  using kwire::partition_options::recovery_point;
  using kwire::partition_options::settings;
  using kwire::partition_options::start_offset;
  using kwire::partition_options::topic_id;
};

struct names_in_partition_reader : kwire::partition_reader {
  using kwire::partition_reader::aborted_transactions;
  using kwire::partition_reader::directory;
  using kwire::partition_reader::end_offset;
  using kwire::partition_reader::find_by_time;
  using kwire::partition_reader::leader_epochs;
  using kwire::partition_reader::load_producers;
  using kwire::partition_reader::max_timestamp;
  using kwire::partition_reader::open;
  using kwire::partition_reader::read;
  using kwire::partition_reader::refresh;
  using kwire::partition_reader::segments;
  using kwire::partition_reader::start_offset;
  using kwire::partition_reader::tail_status;
};

struct names_in_partition_writer : kwire::partition_writer {
  using kwire::partition_writer::aborted_transactions;
  using kwire::partition_writer::append;
  using kwire::partition_writer::append_as_leader;
  using kwire::partition_writer::apply_retention;
  using kwire::partition_writer::begin_epoch;
  using kwire::partition_writer::close;
  using kwire::partition_writer::compact;
  using kwire::partition_writer::delete_before;
  using kwire::partition_writer::directory;
  using kwire::partition_writer::end_offset;
  using kwire::partition_writer::expire_producers;
  using kwire::partition_writer::find_by_time;
  using kwire::partition_writer::flush;
  using kwire::partition_writer::high_watermark;
  using kwire::partition_writer::last_stable_offset;
  using kwire::partition_writer::leader_epochs;
  using kwire::partition_writer::max_timestamp;
  using kwire::partition_writer::open;
  using kwire::partition_writer::producers;
  using kwire::partition_writer::read;
  using kwire::partition_writer::recovery;
  using kwire::partition_writer::restart_at;
  using kwire::partition_writer::roll;
  using kwire::partition_writer::segments;
  using kwire::partition_writer::set_high_watermark;
  using kwire::partition_writer::start_offset;
  using kwire::partition_writer::status;
  using kwire::partition_writer::truncate;
};

struct names_in_recovery_plan : kwire::recovery_plan {
  using kwire::recovery_plan::cut;
  using kwire::recovery_plan::damaged_epochs;
  using kwire::recovery_plan::end_offset;
  using kwire::recovery_plan::leftovers;
  using kwire::recovery_plan::reindexed;
  using kwire::recovery_plan::swapped;
};

struct names_in_segment_report : kwire::segment_report {
  using kwire::segment_report::batch_count;
  using kwire::segment_report::faults;
  using kwire::segment_report::segment;
};

struct names_in_segment_scanner : kwire::segment_scanner {
  using kwire::segment_scanner::batch_position;
  using kwire::segment_scanner::begin;
  using kwire::segment_scanner::end;
  using kwire::segment_scanner::locate;
  using kwire::segment_scanner::next;
  using kwire::segment_scanner::next_header;
  using kwire::segment_scanner::position;
  using kwire::segment_scanner::status;
};

struct names_in_segment_scanner_options : kwire::segment_scanner_options {
  using kwire::segment_scanner_options::check_padding;
  using kwire::segment_scanner_options::end_position;
  using kwire::segment_scanner_options::limits;
  using kwire::segment_scanner_options::position;
  using kwire::segment_scanner_options::read_size;
};

struct names_in_timestamped_offset : kwire::timestamped_offset {
  using kwire::timestamped_offset::leader_epoch;
  using kwire::timestamped_offset::offset;
  using kwire::timestamped_offset::timestamp;
};

}
