// Records in, and where they are: Produce, ListOffsets and OffsetForLeaderEpoch.
#include <cstdint>
#include <utility>

#include <kwire/cluster/offset_lookup.hpp>
#include <kwire/record/accept.hpp>
#include <kwire/replication/idempotence.hpp>

#include "broker.hpp"
#include "repeats.hpp"

namespace broker {

using kwire::error_code;

namespace {

/// For the partitions that are left when a request has had its share of work. Clients ask again.
constexpr error_code ask_again = error_code::request_timed_out;

kwire::produce_response_partition refusal(error_code code) {
  return {.error_code = code, .base_offset = -1};
}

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
      {.base_offset = log.end_offset(), .partition_leader_epoch = target.leader_epoch},
      storage_.codecs().all(), scratch_);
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
  wake_watchers(target, accepted_.size());
  return {.base_offset = *appended, .log_start_offset = log.start_offset()};
}

void node::answer(session& client, const frame& asked, const kwire::produce_request_view& request) {
  using asked_topic = kwire::produce_request_topic_view;
  kwire::produce_response response;
  bool has_failed = false;
  for (const auto& data :
       merge_repeats(request.topic_data, &asked_topic::name, &asked_topic::partition_data,
                     &kwire::produce_request_partition_view::index)) {
    auto& outcomes = response.responses.emplace_back();
    outcomes.name = data.name;
    for (const auto& sent : data.partitions) {
      partition* const target = storage_.find(data.name, sent.index);
      error_code code = check_usable(target);
      if (code == error_code::none && storage_.codecs().is_spent()) code = ask_again;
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

void node::answer(session& client, const frame& asked,
                  const kwire::list_offsets_request_view& request) {
  using asked_topic = kwire::list_offsets_request_topic_view;
  kwire::list_offsets_response response;
  for (const auto& wanted :
       merge_repeats(request.topics, &asked_topic::name, &asked_topic::partitions,
                     &kwire::list_offsets_request_partition_view::partition_index)) {
    auto& answers = response.topics.emplace_back();
    answers.name = wanted.name;
    for (const auto& one : wanted.partitions) {
      partition* const source = storage_.find(wanted.name, one.partition_index);
      error_code code = check_usable(source, one.current_leader_epoch);
      if (code == error_code::none && storage_.codecs().is_spent()) code = ask_again;
      if (one.is_repeated) code = error_code::invalid_request;
      auto& found = answers.partitions.emplace_back();
      found = {.partition_index = one.partition_index, .error_code = code};
      if (code == error_code::none) find_offset(found, *source, one.timestamp);
      if (asked.header.version.value < 4) found.leader_epoch = -1;
    }
  }
  client.respond(response);
}

/// A consumer asks this when the leader epoch has risen, to learn whether what it read is still
/// in the log.
void node::answer(session& client, const frame& /*asked*/,
                  const kwire::offset_for_leader_epoch_request_view& request) {
  kwire::offset_for_leader_epoch_response response;
  for (const auto wanted : request.topics) {
    auto& answers = response.topics.emplace_back();
    answers.topic = wanted.topic;
    for (const auto one : wanted.partitions) {
      partition* const source = storage_.find(wanted.topic, one.partition);
      const error_code code = check_usable(source, one.current_leader_epoch);
      kwire::leader_epoch_end end;
      if (code == error_code::none) {
        const kwire::partition_log& log = *source->writer;
        end = log.leader_epochs().end_of(one.leader_epoch, log.end_offset());
      }
      answers.partitions.push_back({.error_code = code,
                                    .partition = one.partition,
                                    .leader_epoch = end.epoch,
                                    .end_offset = end.end_offset});
    }
  }
  client.respond(response);
}

}  // namespace broker
