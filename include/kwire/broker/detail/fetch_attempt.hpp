// One pass over the partitions of a fetch, which finds what it would get now.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include <kwire/broker/detail/context.hpp>
#include <kwire/broker/detail/fetch_sessions.hpp>
#include <kwire/replication/partition_leader.hpp>
#include <kwire/replication/truncation.hpp>

namespace KWIRE_NAMESPACE::detail {

/// What is kept of a Fetch request.
struct fetch_terms {
  reply_address reply;
  std::shared_ptr<fetch_set> set;
  std::int32_t next_epoch = 0;  ///< The session's, as this request left it.
  bool is_full = false;
  bool reads_committed = false;
  std::size_t min_bytes = 0;
  std::size_t max_bytes = 0;

  /// The offset below which this fetch may read.
  [[nodiscard]] std::int64_t visible_end(const leader_log& log) const {
    const std::int64_t high_watermark = log.offsets().high_watermark;
    return reads_committed ? last_stable_offset(log.producers(), high_watermark) : high_watermark;
  }
};

/// How a partition stood when a fetch began to wait for it.
struct watched_partition {
  std::int32_t leader_epoch = -1;
  std::int64_t fetch_offset = 0;
  std::int64_t visible_end = 0;
  std::size_t room = 0;     ///< How many more of its bytes count.
  bool hides_more = false;  ///< It had records already that were not yet visible.
};

class fetch_attempt {
 public:
  fetch_attempt(broker_context& context, const fetch_terms& terms)
      : context_(context), terms_(terms) {
    answers_.reserve(terms.set->partitions.size());
    for (const fetched_partition& each : terms.set->partitions) read(each);
  }

  /// How many more bytes are worth waiting for. None, if waiting would not help.
  [[nodiscard]] std::size_t missing_bytes() const noexcept {
    if (is_final_ || answers_.empty()) return 0;
    return terms_.min_bytes - (std::min)(available_, terms_.min_bytes);
  }

  [[nodiscard]] std::vector<std::pair<partition_id, watched_partition>> take_watched() && {
    return std::move(watched_);
  }

  /// An incremental response leaves out each partition that has no news.
  void respond() && {
    std::list<std::vector<fetch_response_partition_view>> runs;
    std::vector<fetch_response_topic_view> topics;
    std::list<fetched_partition> served;
    std::list<fetched_partition>& partitions = terms_.set->partitions;
    auto next = partitions.begin();
    for (const fetch_response_partition_view& answer : answers_) {
      const auto each = next++;
      const bool has_news = note_told(*each, answer);
      if (!has_news && !terms_.is_full) continue;
      if (topics.empty() || topics.back().topic != each->topic ||
          topics.back().topic_id != each->topic_id) {
        topics.push_back({.topic = each->topic, .topic_id = each->topic_id});
        runs.emplace_back();
      }
      runs.back().push_back(answer);
      topics.back().partitions = runs.back();
      // It goes last next time, so that `max_bytes` starves no partition.
      if (!terms_.is_full && !answer.records->empty()) {
        served.splice(served.end(), partitions, each);
      }
    }
    partitions.splice(partitions.end(), served);
    const fetch_response_view response{
        .session_id = terms_.set->session_id, .responses = topics, .node_endpoints = endpoints_};
    context_.respond(terms_.reply, response, std::move(owners_));
  }

 private:
  static bool note_told(fetched_partition& each, const fetch_response_partition_view& answer) {
    const bool has_failed = answer.error_code != error_code::none;
    const bool has_news = has_failed || !answer.records->empty() ||
                          answer.diverging_epoch.epoch >= 0 ||
                          answer.high_watermark != each.told_high_watermark ||
                          answer.log_start_offset != each.told_start_offset;
    each.told_high_watermark = has_failed ? -1 : answer.high_watermark;
    each.told_start_offset = answer.log_start_offset;
    return has_news;
  }

  void read(const fetched_partition& each) {
    const fetch_request_partition_view& wanted = each.wanted;
    const bool is_by_id = terms_.set->uses_topic_ids;
    const hosted_topic* topic =
        is_by_id ? context_.host.find_topic(each.topic_id) : context_.find_topic(each.topic);
    const auto source =
        context_.lead(topic, wanted.partition, (std::max)(wanted.current_leader_epoch, -1));
    fetch_response_partition_view answer{.partition_index = wanted.partition};
    error_code code = source ? fill(answer, *source, wanted) : source.error().code;
    if (is_by_id && topic == nullptr) code = error_code::unknown_topic_id;
    if (code == error_code::kafka_storage_error && !terms_.reply.is_at_least(6)) {
      code = error_code::not_leader_or_follower;  // Older clients do not know that code.
    }
    if (code != error_code::none) {
      is_final_ = true;
      answer = {.partition_index = wanted.partition, .error_code = code, .high_watermark = -1};
      if (find_partition(topic, wanted.partition) != nullptr) answer.aborted_transactions = null;
      if (terms_.reply.is_at_least(16)) {
        add_endpoint(endpoints_, context_.name_leader(answer, topic, wanted.partition));
      }
    }
    answers_.push_back(answer);
  }

  error_code fill(fetch_response_partition_view& answer, const led_partition& source,
                  const fetch_request_partition_view& wanted) {
    const leader_log& log = *source.log;
    const leader_log::extent offsets = log.offsets();
    const auto diverging = find_divergence(log.leader_epochs(), offsets.end_offset,
                                           wanted.last_fetched_epoch, wanted.fetch_offset);
    // A client that has diverged is told where, even if it has more records than this log.
    const bool is_beyond =
        diverging ? diverging->end_offset < 0 : wanted.fetch_offset > offsets.end_offset;
    if (is_beyond || wanted.fetch_offset < offsets.start_offset) {
      return error_code::offset_out_of_range;
    }
    answer.high_watermark = offsets.high_watermark;
    answer.last_stable_offset = last_stable_offset(log.producers(), offsets.high_watermark);
    answer.log_start_offset = offsets.start_offset;
    answer.aborted_transactions = null;
    if (!diverging) return add_records(answer, source, wanted);
    answer.diverging_epoch = {diverging->epoch, diverging->end_offset};
    is_final_ = true;
    return error_code::none;
  }

  error_code add_records(fetch_response_partition_view& answer, const led_partition& source,
                         const fetch_request_partition_view& wanted) {
    leader_log& log = *source.log;
    const leader_log::extent offsets = log.offsets();
    const std::int64_t visible_end =
        terms_.reads_committed ? answer.last_stable_offset : answer.high_watermark;
    const auto limit = static_cast<std::size_t>((std::max)(wanted.partition_max_bytes, 1));
    if (terms_.reads_committed) answer.aborted_transactions.emplace();
    leader_log::slice slice;
    std::size_t available = 0;
    if (wanted.fetch_offset < visible_end) {
      const std::size_t left = terms_.max_bytes - (std::min)(size_, terms_.max_bytes);
      const log_read_options options{(std::min)(limit, left), visible_end, size_ == 0};
      auto found = log.read(wanted.fetch_offset, options, /*needs_bytes=*/false);
      if (!found) return found.error().code;
      slice = std::move(*found);
      // Whole batches seldom fill a limit. If one was left out, waiting would bring no more.
      const bool is_cut = slice.bytes.empty() ? size_ != 0 : slice.next_offset < visible_end;
      available = (std::max)(slice.bytes.size(), is_cut ? options.max_bytes : 0);
    }
    available_ += available;
    watched_.push_back({source.id,
                        {.leader_epoch = source.leader_epoch,
                         .fetch_offset = wanted.fetch_offset,
                         .visible_end = visible_end,
                         .room = limit - (std::min)(available, limit),
                         .hides_more = visible_end < offsets.end_offset}});
    if (slice.bytes.empty()) return error_code::none;

    // One read never goes past the end of its segment.
    if (slice.next_offset <= offsets.active_segment_offset) is_final_ = true;
    size_ += slice.bytes.size();
    answer.records = slice.bytes;
    owners_.push_back(std::move(slice.owner));
    if (!terms_.reads_committed) return error_code::none;
    const auto aborted = log.aborted_transactions(wanted.fetch_offset, slice.next_offset);
    if (!aborted) return aborted.error().code;
    auto& listed = aborted_.emplace_back();
    for (const transaction_index_entry& each : *aborted) {
      listed.push_back({.producer_id = each.producer_id, .first_offset = each.first_offset});
    }
    answer.aborted_transactions.emplace() = listed;
    return error_code::none;
  }

  broker_context& context_;
  const fetch_terms& terms_;
  std::vector<fetch_response_partition_view> answers_;  ///< In the order of the set.
  std::list<std::vector<fetch_response_aborted_transaction_view>> aborted_;
  std::vector<fetch_response_node_endpoint_view> endpoints_;
  std::vector<std::shared_ptr<const void>> owners_;
  std::vector<std::pair<partition_id, watched_partition>> watched_;
  std::size_t size_ = 0;
  std::size_t available_ = 0;  ///< What counts towards `min_bytes`.
  bool is_final_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
