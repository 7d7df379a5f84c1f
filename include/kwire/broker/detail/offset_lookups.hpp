// Where records are, and where a log starts: ListOffsets, OffsetForLeaderEpoch and DeleteRecords.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/broker/detail/context.hpp>
#include <kwire/messages/constants.hpp>
#include <kwire/messages/delete_records.hpp>
#include <kwire/messages/list_offsets.hpp>
#include <kwire/messages/offset_for_leader_epoch.hpp>
#include <kwire/replication/partition_leader.hpp>

namespace KWIRE_NAMESPACE::detail {

class offset_lookups {
 public:
  explicit offset_lookups(broker_context& context) noexcept : context_(context) {}

  void answer(const reply_address& reply, const list_offsets_request_view& request) {
    std::map<std::pair<std::string_view, std::int32_t>, int> mentions;
    for (const auto topic : request.topics) {
      for (const auto one : topic.partitions) ++mentions[{topic.name, one.partition_index}];
    }
    list_offsets_response response;
    for (const auto topic : request.topics) {
      auto& answers = response.topics.emplace_back();
      answers.name = topic.name;
      for (const auto one : topic.partitions) {
        const int times = std::exchange(mentions[{topic.name, one.partition_index}], 0);
        if (times == 0) continue;
        auto& answer = answers.partitions.emplace_back();
        answer.partition_index = one.partition_index;
        const auto found = times > 1 ? broker_error{error_code::invalid_request}
                                     : list_offset(reply, request, topic.name, one);
        if (!found) {
          answer.error_code = found.error().code;
          continue;
        }
        answer.offset = found->offset;
        answer.timestamp = found->timestamp;
        if (reply.is_at_least(4)) answer.leader_epoch = found->leader_epoch;
      }
    }
    context_.respond(reply, std::move(response));
  }

  void answer(const reply_address& reply, const offset_for_leader_epoch_request_view& request) {
    offset_for_leader_epoch_response response;
    for (const auto topic : request.topics) {
      auto& answers = response.topics.emplace_back();
      answers.topic = topic.topic;
      for (const auto one : topic.partitions) {
        const auto source = context_.lead(context_.find_topic(topic.topic), one.partition,
                                          one.current_leader_epoch);
        leader_epoch_end end;
        if (source) {
          const leader_log& log = *source->log;
          end = log.leader_epochs().end_of(one.leader_epoch, log.offsets().end_offset);
        }
        answers.partitions.push_back({.error_code = source ? error_code::none : source.error().code,
                                      .partition = one.partition,
                                      .leader_epoch = end.epoch,
                                      .end_offset = end.end_offset});
      }
    }
    context_.respond(reply, std::move(response));
  }

  /// It does not wait for the followers, which move their start when they next fetch. As in Kafka,
  /// a partition that is named twice gets one answer, and its last offset counts.
  void answer(const reply_address& reply, const delete_records_request_view& request) {
    std::map<std::pair<std::string_view, std::int32_t>, delete_records_request_partition_view> last;
    for (const auto topic : request.topics) {
      for (const auto one : topic.partitions) last[{topic.name, one.partition_index}] = one;
    }
    delete_records_response response;
    for (const auto topic : request.topics) {
      auto& answers = response.topics.emplace_back();
      answers.name = topic.name;
      for (const auto one : topic.partitions) {
        const auto wanted = last.extract({topic.name, one.partition_index});
        if (wanted.empty()) continue;
        const auto start = delete_records(topic.name, wanted.mapped());
        answers.partitions.push_back({.partition_index = one.partition_index,
                                      .low_watermark = start ? *start : -1,
                                      .error_code = start ? error_code::none : start.error().code});
      }
    }
    context_.respond(reply, std::move(response));
  }

 private:
  using lookup = result<timestamped_offset, broker_error>;

  /// The version of ListOffsets that first takes this in place of a time.
  static constexpr std::int16_t first_version_of(std::int64_t timestamp) noexcept {
    switch (timestamp) {
      case offset_spec::max_timestamp:
        return 7;
      case offset_spec::earliest_local:
        return 8;
      case offset_spec::latest_tiered:
        return 9;
      case offset_spec::earliest_pending_upload:
        return 11;
      default:
        return timestamp < offset_spec::earliest ? INT16_MAX : 0;
    }
  }

  lookup list_offset(const reply_address& reply, const list_offsets_request_view& request,
                     std::string_view topic, const list_offsets_request_partition_view& one) {
    if (!reply.is_at_least(first_version_of(one.timestamp))) {
      return broker_error{error_code::unsupported_version};
    }
    const auto source =
        context_.lead(context_.find_topic(topic), one.partition_index, one.current_leader_epoch);
    if (!source) return source.error();
    leader_log& log = *source->log;
    const leader_log::extent offsets = log.offsets();
    if (one.timestamp == offset_spec::earliest || one.timestamp == offset_spec::earliest_local) {
      const auto epoch = log.leader_epochs().epoch_at(offsets.start_offset);
      return timestamped_offset{offsets.start_offset, -1, epoch.value_or(-1)};
    }
    if (one.timestamp < offset_spec::max_timestamp) return timestamped_offset{};

    const bool is_consumer = request.replica_id == replica_id::consumer;
    std::int64_t end = is_consumer ? offsets.high_watermark : offsets.end_offset;
    if (is_consumer && request.isolation_level == isolation::read_committed) {
      end = last_stable_offset(log.producers(), end);
    }
    timestamped_offset found{end, -1, source->leader_epoch};
    if (one.timestamp != offset_spec::latest) {
      const auto record = log.find_by_time(one.timestamp < 0 ? log.max_timestamp() : one.timestamp);
      if (!record) return record.error();
      if (*record && (*record)->offset < end) return **record;
      found = {};
    }
    // A new leader's high watermark may trail the old one's, and an answer must never go back.
    const auto epochs = log.leader_epochs().entries();
    if (is_consumer && !epochs.empty() && epochs.back().start_offset > offsets.high_watermark) {
      return broker_error{reply.is_at_least(5) ? error_code::offset_not_available
                                               : error_code::leader_not_available};
    }
    return found;
  }

  result<std::int64_t, broker_error> delete_records(
      std::string_view topic, const delete_records_request_partition_view& one) {
    const auto target = context_.lead(context_.find_topic(topic), one.partition_index);
    if (!target) return target.error();
    if (is_coordinator_topic(topic)) return broker_error{error_code::invalid_topic_exception};
    const effective_configs configs = context_.configs_of(*target->topic);
    if (configs.has_cleanup_policy("compact") && !configs.has_cleanup_policy("delete")) {
      return broker_error{error_code::policy_violation};
    }
    const leader_log::extent offsets = target->log->offsets();
    const std::int64_t start = one.offset == -1 ? offsets.high_watermark : one.offset;
    if (start < 0 || start > offsets.high_watermark) {
      return broker_error{error_code::offset_out_of_range};
    }
    if (start <= offsets.start_offset) return offsets.start_offset;
    const error_code code = target->log->delete_before(start);
    if (code != error_code::none) return broker_error{code};
    context_.changed_partitions.insert(target->id);
    return start;
  }

  broker_context& context_;
};

}  // namespace KWIRE_NAMESPACE::detail
