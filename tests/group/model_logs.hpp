// The partitions of topic `t` on three brokers, with leader epochs and fetch sessions.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <kwire/consumer/consumer.hpp>
#include <kwire/record/batch_builder.hpp>

#include "group/model_group.hpp"
#include "support/check.hpp"

namespace kwire::test {

class model_logs {
 public:
  static constexpr std::int32_t broker_count = 3;

  struct log {
    std::int32_t leader = 0;
    std::int32_t epoch = 0;
    std::int64_t end = 0;
    std::map<std::int64_t, std::string> batches = {};  ///< By their last offset.
    std::map<std::int32_t, std::int64_t> epoch_ends = {};
  };

  void append(std::size_t partition, int count) {
    log& to = logs[partition];
    batch_builder builder({}, {.base_offset = to.end, .partition_leader_epoch = to.epoch});
    for (int index = 0; index < count; ++index) builder.append({.value = "v"});
    to.end += count;
    to.batches[to.end - 1] = ok(builder.finish()).bytes();
  }

  void elect(std::size_t partition, std::int32_t leader) {
    log& changed = logs[partition];
    changed.epoch_ends[changed.epoch++] = changed.end;
    changed.leader = leader;
  }

  [[nodiscard]] metadata_response answer(std::int32_t /*broker*/,
                                         const metadata_request& /*request*/,
                                         api_version version) const {
    metadata_response response{.topics = {{.name = "t"}}};
    if (version.value >= 10) response.topics[0].topic_id = model_group::topic_id;
    for (std::int32_t id = 0; id < broker_count; ++id) response.brokers.push_back({.node_id = id});
    auto& partitions = response.topics[0].partitions;
    for (const log& each : logs) {
      partitions.push_back({.partition_index = static_cast<std::int32_t>(partitions.size()),
                            .leader_id = each.leader,
                            .leader_epoch = each.epoch});
    }
    return response;
  }

  [[nodiscard]] list_offsets_response answer(std::int32_t broker,
                                             const list_offsets_request& request,
                                             api_version /*version*/) const {
    list_offsets_response response{.topics = {{.name = "t"}}};
    for (const auto& each : request.topics.at(0).partitions) {
      response.topics[0].partitions.push_back(
          {.partition_index = each.partition_index,
           .error_code = check(broker, each.partition_index, each.current_leader_epoch),
           .offset = each.timestamp == -2 ? 0 : at(each.partition_index).end});
    }
    return response;
  }

  [[nodiscard]] offset_for_leader_epoch_response answer(
      std::int32_t broker, const offset_for_leader_epoch_request& request,
      api_version /*version*/) const {
    offset_for_leader_epoch_response response{.topics = {{.topic = "t"}}};
    for (const auto& each : request.topics.at(0).partitions) {
      const log& from = at(each.partition);
      const auto ended = from.epoch_ends.find(each.leader_epoch);
      response.topics[0].partitions.push_back(
          {check(broker, each.partition, each.current_leader_epoch), each.partition,
           each.leader_epoch, ended == from.epoch_ends.end() ? from.end : ended->second});
    }
    return response;
  }

  fetch_response answer(std::int32_t broker, const fetch_request& request, api_version version) {
    fetch_response response{.session_id = request.session_id};
    if (request.session_epoch <= 0) {
      sessions.erase(request.session_id);
      response.session_id = version.value >= 7 ? ++session_ids_ : 0;
    } else if (!sessions.contains(request.session_id)) {
      return {.error_code = error_code::fetch_session_id_not_found};
    }
    session& known = sessions[response.session_id];
    if (request.session_epoch > 0) REQUIRE(request.session_epoch == known.epoch);
    known.epoch = request.session_epoch + 1;
    for (const auto& topic : request.topics) {
      for (const auto& each : topic.partitions) known.wanted[each.partition] = each;
    }
    for (const auto& topic : request.forgotten_topics_data) {
      for (const std::int32_t each : topic.partitions) {
        known.wanted.erase(each);
        known.described.erase(each);
      }
    }
    auto& topic = response.responses.emplace_back();
    if (version.value < 13) topic.topic = "t";
    if (version.value >= 13) topic.topic_id = model_group::topic_id;
    for (const auto& [index, wanted] : known.wanted) {
      fetch_response_partition read_out = read(broker, wanted);
      const bool has_error = read_out.error_code != error_code::none;
      const bool is_new = known.described.insert(index).second;
      if (has_error) known.described.erase(index);
      if (is_new || has_error || !read_out.records->empty())
        topic.partitions.push_back(std::move(read_out));
    }
    if (topic.partitions.empty()) response.responses.clear();
    return response;
  }

  struct session {
    std::int32_t epoch = 0;
    std::map<std::int32_t, fetch_request_partition> wanted;
    std::set<std::int32_t> described;
  };

  std::vector<log> logs;
  std::map<std::int32_t, session> sessions;

 private:
  [[nodiscard]] const log& at(std::int32_t index) const {
    return logs.at(static_cast<std::size_t>(index));
  }

  [[nodiscard]] error_code check(std::int32_t broker, std::int32_t index,
                                 std::int32_t epoch) const {
    if (epoch >= 0 && epoch < at(index).epoch) return error_code::fenced_leader_epoch;
    return at(index).leader == broker ? error_code::none : error_code::not_leader_or_follower;
  }

  /// Two whole batches at most, and then the start of another.
  [[nodiscard]] fetch_response_partition read(std::int32_t broker,
                                              const fetch_request_partition& wanted) const {
    const log& from = at(wanted.partition);
    REQUIRE(wanted.fetch_offset <= from.end);
    fetch_response_partition answer{
        wanted.partition, check(broker, wanted.partition, wanted.current_leader_epoch), from.end};
    auto next = from.batches.lower_bound(wanted.fetch_offset);
    if (answer.error_code == error_code::none) {
      for (int count = 0; count < 3 && next != from.batches.end(); ++count, ++next) {
        *answer.records += next->second.substr(0, count < 2 ? std::string::npos : 40);
      }
    }
    return answer;
  }

  std::int32_t session_ids_ = 0;
};

}  // namespace kwire::test
