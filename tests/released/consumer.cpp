// The released names of consumer. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/consumer/consumer.hpp>
#include <kwire/consumer/consumer_error.hpp>
#include <kwire/consumer/fetched_records.hpp>
#include <kwire/consumer/settings.hpp>

namespace released_consumer {

using kwire::consumer;
using kwire::consumer_error;
using kwire::consumer_settings;
using kwire::fetched_records;
using kwire::isolation_level;
using kwire::offset_reset;

namespace names_in_isolation_level {
using kwire::isolation_level::read_committed;
using kwire::isolation_level::read_uncommitted;
}

namespace names_in_offset_reset {
using kwire::offset_reset::earliest;
using kwire::offset_reset::latest;
using kwire::offset_reset::none;
}

struct names_in_consumer : kwire::consumer {
  using kwire::consumer::apis;
  using kwire::consumer::assign;
  using kwire::consumer::end_offset;
  using kwire::consumer::is_overdue;
  using kwire::consumer::is_paused;
  using kwire::consumer::next_deadline;
  using kwire::consumer::next_request;
  using kwire::consumer::on_disconnect;
  using kwire::consumer::on_response;
  using kwire::consumer::pause;
  using kwire::consumer::position;
  using kwire::consumer::positions;
  using kwire::consumer::request;
  using kwire::consumer::resume;
  using kwire::consumer::seek;
  using kwire::consumer::seek_to_beginning;
  using kwire::consumer::seek_to_end;
  using kwire::consumer::seek_to_time;
  using kwire::consumer::take_errors;
  using kwire::consumer::unassign;
  using kwire::consumer::wants;
};

struct names_in_consumer_error : kwire::consumer_error {
  using kwire::consumer_error::error;
  using kwire::consumer_error::partition;
};

struct names_in_consumer_settings : kwire::consumer_settings {
  using kwire::consumer_settings::auto_offset_reset;
  using kwire::consumer_settings::client_rack;
  using kwire::consumer_settings::default_api_timeout_ms;
  using kwire::consumer_settings::fetch_max_bytes;
  using kwire::consumer_settings::fetch_max_wait_ms;
  using kwire::consumer_settings::fetch_min_bytes;
  using kwire::consumer_settings::isolation_level;
  using kwire::consumer_settings::limits;
  using kwire::consumer_settings::max_partition_fetch_bytes;
  using kwire::consumer_settings::metadata_max_age_ms;
  using kwire::consumer_settings::request_timeout_ms;
  using kwire::consumer_settings::retry_backoff_max_ms;
  using kwire::consumer_settings::retry_backoff_ms;
  using kwire::consumer_settings::seed;
};

struct names_in_fetched_records : kwire::fetched_records {
  using kwire::fetched_records::batch;
  using kwire::fetched_records::begin;
  using kwire::fetched_records::end;
  using kwire::fetched_records::next;
  using kwire::fetched_records::partition;
};

}
