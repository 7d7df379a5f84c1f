// Fetch: finds the records, or waits until there are enough of them.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include <kwire/replication/truncation.hpp>

#include "broker.hpp"
#include "repeats.hpp"

namespace broker {

using kwire::error_code;

namespace {

constexpr std::int32_t most_fetched_bytes = 55 << 20;
/// Of one response, while no more files may be held open.
constexpr std::size_t most_copied_bytes = std::size_t{1} << 20;

std::size_t limit_of(const kwire::fetch_request_partition_view& wanted) {
  return static_cast<std::size_t>(std::max(wanted.partition_max_bytes, 1));
}

/// Whether waiting would not help, since one read never goes past the end of its segment.
bool is_in_closed_segment(const kwire::partition_log& log, std::int64_t offset) {
  return offset < log.segments().back().base_offset;
}

/// One attempt at a fetch. It finds ranges of files, and reads them only if it may hold no more.
struct fetch_attempt {
  std::size_t max_bytes = 0;
  std::size_t max_files = 0;
  std::size_t size = 0;
  std::size_t copied_size = 0;
  bool is_final = false;  ///< Waiting would not help.
  held_records held = {};

  kwire::fetch_response_partition_view read(partition* source,
                                            const kwire::fetch_request_partition_view& wanted) {
    kwire::fetch_response_partition_view answer{
        .partition_index = wanted.partition,
        .error_code = check_usable(source, wanted.current_leader_epoch),
        .high_watermark = -1};
    if (answer.error_code == error_code::none) {
      answer.error_code = fill(answer, *source->writer, wanted);
    }
    if (answer.error_code != error_code::none) is_final = true;
    return answer;
  }

  error_code fill(kwire::fetch_response_partition_view& answer, const kwire::partition_log& log,
                  const kwire::fetch_request_partition_view& wanted) {
    const auto diverging = kwire::find_divergence(log.leader_epochs(), log.end_offset(),
                                                  wanted.last_fetched_epoch, wanted.fetch_offset);
    // A client that has diverged is told where, even if it has more records than this log.
    const bool is_beyond =
        diverging ? diverging->end_offset < 0 : wanted.fetch_offset > log.end_offset();
    if (is_beyond || wanted.fetch_offset < log.start_offset()) {
      return error_code::offset_out_of_range;
    }
    if (diverging) {
      answer.diverging_epoch = {diverging->epoch, diverging->end_offset};
      is_final = true;
    } else if (const auto added = add_records(answer, log, wanted); !added) {
      return report(added.error());
    }
    answer.high_watermark = answer.last_stable_offset = log.end_offset();
    answer.log_start_offset = log.start_offset();
    return error_code::none;
  }

  kwire::file_result<> add_records(kwire::fetch_response_partition_view& answer,
                                   const kwire::partition_log& log,
                                   const kwire::fetch_request_partition_view& wanted) {
    const bool must_copy = held.slices.size() >= max_files;
    std::size_t room = std::min(limit_of(wanted), max_bytes - std::min(size, max_bytes));
    if (must_copy) {
      room = std::min(room, most_copied_bytes - std::min(copied_size, most_copied_bytes));
    }
    auto slice =
        log.read(wanted.fetch_offset, {.max_bytes = room, .at_least_one_batch = size == 0});
    if (!slice) return slice.error();
    if (slice->empty()) return {};
    if (is_in_closed_segment(log, slice->next_offset - 1)) is_final = true;
    size += slice->range.size;
    if (must_copy) {
      kwire::byte_buffer& copy = held.copies.emplace_back();
      if (auto copied = slice->copy_to(copy); !copied) return copied;
      copied_size += copy.size();
      answer.records = copy.view();
    } else {
      answer.records = slice->range;
      held.slices.push_back(std::move(*slice));
    }
    return {};
  }
};

}  // namespace

/// It opens no fetch session, so clients name all of their partitions each time.
void node::answer(session& client, const frame& asked, const kwire::fetch_request_view& request) {
  if (request.session_epoch > 0) {
    return client.respond(
        kwire::fetch_response_view{.error_code = error_code::fetch_session_id_not_found});
  }
  std::optional<parked_fetch> waiting = try_fetch(client, request, request.max_wait_ms > 0);
  if (!waiting) return;
  waiting->request = asked.body;
  waiting->deadline =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(request.max_wait_ms);
  for (const auto& [source, entry] : waiting->entries) source->watchers.insert(client.id);
  fetch_deadlines_.emplace(waiting->deadline, client.id);
  client.fetch = std::move(waiting);
}

/// Responds, or else returns what to wait for.
std::optional<parked_fetch> node::try_fetch(session& client,
                                            const kwire::fetch_request_view& request,
                                            bool may_wait) {
  using asked_topic = kwire::fetch_request_topic_view;
  fetch_attempt attempt{
      .max_bytes = static_cast<std::size_t>(std::clamp(request.max_bytes, 0, most_fetched_bytes)),
      .max_files = options_.descriptors.responses - held_files_};
  parked_fetch waiting;
  std::vector<std::vector<kwire::fetch_response_partition_view>> partitions;
  std::vector<kwire::fetch_response_topic_view> topics;
  for (const auto& wanted :
       merge_repeats(request.topics, &asked_topic::topic, &asked_topic::partitions,
                     &kwire::fetch_request_partition_view::partition)) {
    auto& answers = partitions.emplace_back();
    for (const auto& one : wanted.partitions) {
      partition* const source = storage_.find(wanted.name, one.partition);
      const std::size_t before = attempt.size;
      answers.push_back(attempt.read(source, one));
      if (!may_wait || attempt.is_final) continue;
      const std::size_t taken = std::min(attempt.size - before, limit_of(one));
      waiting.entries[source] = {.offset = one.fetch_offset, .room = limit_of(one) - taken};
    }
    topics.push_back({.topic = wanted.name, .partitions = answers});
  }
  const bool is_short = std::cmp_less(attempt.size, request.min_bytes);
  if (may_wait && is_short && !attempt.is_final && !topics.empty()) {
    waiting.missing_bytes = static_cast<std::size_t>(request.min_bytes) - attempt.size;
    return waiting;
  }
  client.respond(kwire::fetch_response_view{.responses = topics});
  held_files_ += attempt.held.slices.size();
  client.held.push_back(std::move(attempt.held));
  return std::nullopt;
}

void node::release_records(session& client) {
  for (const held_records& each : client.held) held_files_ -= each.slices.size();
  client.held.clear();
}

/// As in Kafka, it only counts. No fetch is read again until it is due.
void node::wake_watchers(partition& grown, std::size_t added_bytes) {
  for (const std::uint64_t id : grown.watchers) {
    parked_fetch& fetch = *sessions_.at(id)->fetch;
    parked_fetch::entry& entry = fetch.entries.at(&grown);
    const std::size_t taken = std::min({added_bytes, entry.room, fetch.missing_bytes});
    entry.room -= taken;
    fetch.missing_bytes -= taken;
    if (fetch.missing_bytes == 0 || is_in_closed_segment(*grown.writer, entry.offset)) {
      due_fetches_.insert(id);
    }
  }
}

void node::finish_fetch(session& client) {
  const auto request =
      kwire::decode<kwire::fetch_request_view>(client.fetch->request, client.unanswered->version);
  try_fetch(client, *request, /*may_wait=*/false);
  unpark(client);
  client.wake();
}

void node::unpark(session& client) {
  if (!client.fetch) return;
  for (const auto& [source, entry] : client.fetch->entries) source->watchers.erase(client.id);
  fetch_deadlines_.erase({client.fetch->deadline, client.id});
  due_fetches_.erase(client.id);
  client.fetch.reset();
}

}  // namespace broker
