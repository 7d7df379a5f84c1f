// The released names of producer. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/producer/batch_sender.hpp>
#include <kwire/producer/partitioners.hpp>
#include <kwire/producer/pending_batch.hpp>
#include <kwire/producer/producer.hpp>
#include <kwire/producer/producer_record.hpp>
#include <kwire/producer/record_accumulator.hpp>
#include <kwire/producer/settings.hpp>

namespace released_producer {

using kwire::any_partition;
using kwire::batch_result;
using kwire::batch_sender;
using kwire::crc32_partition;
using kwire::fnv1a_partition;
using kwire::murmur2_partition;
using kwire::pending_batch;
using kwire::producer;
using kwire::producer_record;
using kwire::producer_settings;
using kwire::record_accumulator;
using kwire::record_result;
using kwire::sticky_partitioner;

struct names_in_batch_result : kwire::batch_result {
  using kwire::batch_result::base_offset;
  using kwire::batch_result::batch;
  using kwire::batch_result::error;
  using kwire::batch_result::for_each_record;
  using kwire::batch_result::log_append_time;
  using kwire::batch_result::may_be_written;
  using kwire::batch_result::record_errors;
};

struct names_in_batch_sender : kwire::batch_sender {
  using kwire::batch_sender::abort;
  using kwire::batch_sender::add;
  using kwire::batch_sender::apis;
  using kwire::batch_sender::backlog;
  using kwire::batch_sender::fatal_error;
  using kwire::batch_sender::is_overdue;
  using kwire::batch_sender::next_deadline;
  using kwire::batch_sender::next_request;
  using kwire::batch_sender::next_result;
  using kwire::batch_sender::on_disconnect;
  using kwire::batch_sender::on_response;
  using kwire::batch_sender::request;
  using kwire::batch_sender::wants;
};

struct names_in_pending_batch : kwire::pending_batch {
  using kwire::pending_batch::created_at;
  using kwire::pending_batch::destination;
  using kwire::pending_batch::records;
  using kwire::pending_batch::reserved;
  using kwire::pending_batch::tokens;
};

struct names_in_producer : kwire::producer {
  using kwire::producer::abort;
  using kwire::producer::apis;
  using kwire::producer::fatal_error;
  using kwire::producer::flush;
  using kwire::producer::is_overdue;
  using kwire::producer::next_deadline;
  using kwire::producer::next_request;
  using kwire::producer::on_disconnect;
  using kwire::producer::on_response;
  using kwire::producer::pending;
  using kwire::producer::request;
  using kwire::producer::send;
  using kwire::producer::take_results;
  using kwire::producer::wants;
};

struct names_in_producer_record : kwire::producer_record {
  using kwire::producer_record::headers;
  using kwire::producer_record::key;
  using kwire::producer_record::partition;
  using kwire::producer_record::timestamp;
  using kwire::producer_record::token;
  using kwire::producer_record::topic;
  using kwire::producer_record::value;
};

struct names_in_producer_settings : kwire::producer_settings {
  using kwire::producer_settings::acks;
  using kwire::producer_settings::batch_size;
  using kwire::producer_settings::buffer_memory;
  using kwire::producer_settings::compression;
  using kwire::producer_settings::delivery_timeout_ms;
  using kwire::producer_settings::enable_idempotence;
  using kwire::producer_settings::linger_ms;
  using kwire::producer_settings::max_in_flight_requests_per_connection;
  using kwire::producer_settings::max_request_size;
  using kwire::producer_settings::metadata_max_idle_ms;
  using kwire::producer_settings::partitioner;
  using kwire::producer_settings::partitioner_adaptive_partitioning_enable;
  using kwire::producer_settings::request_timeout_ms;
  using kwire::producer_settings::retries;
  using kwire::producer_settings::retry_backoff_max_ms;
  using kwire::producer_settings::retry_backoff_ms;
  using kwire::producer_settings::seed;
};

struct names_in_record_accumulator : kwire::record_accumulator {
  using kwire::record_accumulator::append;
  using kwire::record_accumulator::flush;
  using kwire::record_accumulator::next_batch;
  using kwire::record_accumulator::next_deadline;
  using kwire::record_accumulator::recycle;
  using kwire::record_accumulator::used_memory;
};

struct names_in_record_result : kwire::record_result {
  using kwire::record_result::error;
  using kwire::record_result::log_append_time;
  using kwire::record_result::may_be_written;
  using kwire::record_result::offset;
  using kwire::record_result::partition;
  using kwire::record_result::token;
  using kwire::record_result::topic;
};

struct names_in_sticky_partitioner : kwire::sticky_partitioner {
  using kwire::sticky_partitioner::choose;
  using kwire::sticky_partitioner::current;
  using kwire::sticky_partitioner::on_append;
  using kwire::sticky_partitioner::on_batch_end;
};

}
