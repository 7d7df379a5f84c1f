// Records in and out: Produce, Fetch and ListOffsets.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include <kwire/cluster/offset_lookup.hpp>
#include <kwire/record/accept.hpp>
#include <kwire/replication/idempotence.hpp>

#include "broker.hpp"

namespace broker {

using kwire::error_code;

namespace {

constexpr std::int32_t most_fetched_bytes = 55 << 20;

kwire::produce_response_partition refusal(error_code code) {
  return {.error_code = code, .base_offset = -1};
}

/// Why a partition cannot be used, or else none. `epoch` is the one that the client believes in.
error_code check_usable(partition* one, std::int32_t epoch = -1) {
  if (one == nullptr) return error_code::unknown_topic_or_partition;
  if (one->log() == nullptr) return error_code::kafka_storage_error;
  if (epoch == -1 || epoch == one->leader_epoch()) return error_code::none;
  return epoch < one->leader_epoch() ? error_code::fenced_leader_epoch
                                     : error_code::unknown_leader_epoch;
}

/// One attempt at a fetch. It finds ranges of files, and reads no record.
struct fetch_attempt {
  std::size_t max_bytes = 0;
  std::size_t size = 0;
  bool is_final = false;  ///< Waiting would not help.
  std::vector<kwire::log_slice> slices = {};

  kwire::fetch_response_partition_view read(partition* source,
                                            const kwire::fetch_request_partition_view& wanted) {
    kwire::fetch_response_partition_view answer{
        .partition_index = wanted.partition,
        .error_code = check_usable(source, wanted.current_leader_epoch),
        .high_watermark = -1};
    if (answer.error_code == error_code::none) answer.error_code = fill(answer, *source, wanted);
    if (answer.error_code != error_code::none) is_final = true;
    return answer;
  }

  error_code fill(kwire::fetch_response_partition_view& answer, const partition& source,
                  const kwire::fetch_request_partition_view& wanted) {
    const kwire::partition_writer& log = *source.writer;
    if (wanted.fetch_offset < log.start_offset() || wanted.fetch_offset > log.end_offset()) {
      return error_code::offset_out_of_range;
    }
    const auto own_limit = static_cast<std::size_t>(std::max(wanted.partition_max_bytes, 0));
    auto slice = log.read(wanted.fetch_offset,
                          {.max_bytes = std::min(own_limit, max_bytes - std::min(size, max_bytes)),
                           .at_least_one_batch = size == 0});
    if (!slice) return report(slice.error());
    answer.high_watermark = answer.last_stable_offset = log.end_offset();
    answer.log_start_offset = log.start_offset();
    if (slice->empty()) return error_code::none;
    answer.records = slice->range;
    size += slice->range.size;
    if (slice->next_offset <= log.segments().back().base_offset) is_final = true;
    slices.push_back(std::move(*slice));
    return error_code::none;
  }
};

void find_offset(kwire::list_offsets_response_partition& answer, const partition& source,
                 std::int64_t timestamp) {
  constexpr std::int64_t newest_timestamp = -3;
  const kwire::partition_writer& log = *source.writer;
  if (timestamp == kwire::latest_timestamp || timestamp == kwire::earliest_timestamp) {
    answer.offset = timestamp == kwire::latest_timestamp ? log.end_offset() : log.start_offset();
    answer.leader_epoch = log.leader_epochs().epoch_at(answer.offset).value_or(-1);
  } else if (timestamp < newest_timestamp) {
    answer.error_code = error_code::unsupported_version;
  } else if (const auto found = log.find_by_time(timestamp < 0 ? log.max_timestamp() : timestamp);
             !found) {
    answer.error_code = report(found.error());
  } else if (const auto& record = *found) {
    answer.offset = record->offset;
    answer.timestamp = record->timestamp;
    answer.leader_epoch = record->leader_epoch;
  }
}

}  // namespace

kwire::produce_response_partition node::append(partition& target, kwire::bytes_view records,
                                               kwire::api_version version) {
  kwire::partition_writer& log = *target.writer;
  accepted_.clear();
  const auto batch = kwire::accept_produced(
      accepted_, records, {.produce_version = version, .now = wall_clock()},
      {.base_offset = log.end_offset(), .partition_leader_epoch = target.leader_epoch()},
      storage_.codecs(), scratch_);
  if (!batch) {
    auto refused = refusal(batch.error().code);
    refused.error_message = batch.error().message();
    return refused;
  }
  if (batch->is_transactional()) return refusal(error_code::invalid_txn_state);

  const auto verdict = kwire::check_producer(log.producers(), *batch);
  if (verdict.error_code != error_code::none) return refusal(verdict.error_code);
  if (verdict.duplicate) {
    return {.base_offset = verdict.duplicate->base_offset, .log_start_offset = log.start_offset()};
  }
  const auto appended = log.append(accepted_);
  if (!appended) return refusal(report(appended.error()));
  wake_watchers(target);
  return {.base_offset = *appended, .log_start_offset = log.start_offset()};
}

void node::answer(session& client, const frame& asked, const kwire::produce_request_view& request) {
  kwire::produce_response response;
  bool has_failed = false;
  for (const auto data : request.topic_data) {
    auto& outcomes = response.responses.emplace_back();
    outcomes.name = data.name;
    for (const auto sent : data.partition_data) {
      partition* const target = storage_.find(data.name, sent.index);
      error_code code = check_usable(target);
      if (data.name == offsets_topic) code = error_code::invalid_topic_exception;
      if (request.acks < -1 || request.acks > 1) code = error_code::invalid_required_acks;
      auto outcome = code == error_code::none
                         ? append(*target, sent.records.value_or({}), asked.header.version)
                         : refusal(code);
      outcome.index = sent.index;
      has_failed = has_failed || outcome.error_code != error_code::none;
      outcomes.partition_responses.push_back(std::move(outcome));
    }
  }
  if (request.acks != 0) return client.respond(response);
  // With no response to put it in, a failure is told by closing the connection.
  client.unanswered.reset();
  if (has_failed)
    client.status = kwire::error(kwire::errc::bad_value, "acks=0 records were refused");
}

/// It opens no fetch session, so clients name all of their partitions each time.
void node::answer(session& client, const frame& asked, const kwire::fetch_request_view& request) {
  if (request.session_epoch > 0) {
    return client.respond(
        kwire::fetch_response_view{.error_code = error_code::fetch_session_id_not_found});
  }
  if (try_fetch(client, request, request.max_wait_ms > 0 && !request.topics.empty())) return;
  const std::chrono::milliseconds wait(request.max_wait_ms);
  client.fetch = {std::string(asked.body), std::chrono::steady_clock::now() + wait};
  fetch_deadlines_.emplace(client.fetch->deadline, client.id);
  for (const auto wanted : request.topics) {
    for (const auto one : wanted.partitions) {
      partition* const source = storage_.find(wanted.topic, one.partition);
      if (source->watchers.insert(client.id).second) client.fetch->watched.push_back(source);
    }
  }
}

bool node::try_fetch(session& client, const kwire::fetch_request_view& request, bool may_wait) {
  fetch_attempt attempt{
      static_cast<std::size_t>(std::clamp(request.max_bytes, 0, most_fetched_bytes))};
  std::vector<std::vector<kwire::fetch_response_partition_view>> partitions;
  std::vector<kwire::fetch_response_topic_view> topics;
  for (const auto wanted : request.topics) {
    auto& answers = partitions.emplace_back();
    for (const auto one : wanted.partitions) {
      answers.push_back(attempt.read(storage_.find(wanted.topic, one.partition), one));
    }
    topics.push_back({.topic = wanted.topic, .partitions = answers});
  }
  if (may_wait && !attempt.is_final && std::cmp_less(attempt.size, request.min_bytes)) return false;
  client.respond(kwire::fetch_response_view{.responses = topics});
  std::ranges::move(attempt.slices, std::back_inserter(client.slices));
  return true;
}

void node::retry_fetch(session& client, kwire::time_point now) {
  const auto request =
      kwire::decode<kwire::fetch_request_view>(client.fetch->request, client.unanswered->version);
  if (!try_fetch(client, *request, now < client.fetch->deadline)) return;
  unpark(client);
  client.wake();
}

void node::unpark(session& client) {
  if (!client.fetch) return;
  for (partition* const source : client.fetch->watched) source->watchers.erase(client.id);
  fetch_deadlines_.erase({client.fetch->deadline, client.id});
  fetches_to_retry_.erase(client.id);
  client.fetch.reset();
}

void node::wake_watchers(const partition& grown) {
  fetches_to_retry_.insert(grown.watchers.begin(), grown.watchers.end());
}

void node::answer(session& client, const frame& asked,
                  const kwire::list_offsets_request_view& request) {
  kwire::list_offsets_response response;
  for (const auto wanted : request.topics) {
    auto& answers = response.topics.emplace_back();
    answers.name = wanted.name;
    for (const auto one : wanted.partitions) {
      partition* const source = storage_.find(wanted.name, one.partition_index);
      auto& found = answers.partitions.emplace_back();
      found = {.partition_index = one.partition_index,
               .error_code = check_usable(source, one.current_leader_epoch)};
      if (found.error_code == error_code::none) find_offset(found, *source, one.timestamp);
      if (asked.header.version.value < 4) found.leader_epoch = -1;
    }
  }
  client.respond(response);
}

}  // namespace broker
