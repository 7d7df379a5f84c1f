// The requests that a broker passes to its group coordinators.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/broker/detail/coordinator_routing.hpp>
#include <kwire/broker/detail/hosted_coordinators.hpp>
#include <kwire/broker/detail/transaction_check.hpp>
#include <kwire/group/coordinator.hpp>

namespace KWIRE_NAMESPACE::detail {

class group_requests {
 public:
  group_requests(broker_context& context, appender& writer, transaction_check& check)
      : hosted(context, writer, offsets_topic_name),
        context_(context),
        routing_(context, hosted),
        check_(check) {
    hosted.make = [this](std::int32_t /*leader_epoch*/) { return group_coordinator(settings()); };
  }

  hosted_coordinators<group_coordinator> hosted;

  void on_topic_changed(const std::string& name, uuid id) {
    const bool is_deleted = context_.host.find_topic(id) == nullptr;
    for (const auto& shard : hosted.shards()) {
      hosted.update(shard.second, [&](group_coordinator& coordinator) {
        coordinator.on_topics_changed();
        if (is_deleted) coordinator.on_topic_deleted(name, id, context_.now);
      });
    }
  }

  template <class Request>
  void answer(const incoming_request& in, const Request& request) {
    routing_.to_one(in, request, request.group_id);
  }

  void answer(const incoming_request& in, const offset_fetch_request_view& request) {
    using request_view = offset_fetch_request_view;
    if (!in.reply.is_at_least(8)) return routing_.to_one(in, request, request.group_id);
    const auto id_of = [](const auto& group) { return group.group_id; };
    routing_.to_each(in, request, &request_view::groups, &offset_fetch_response::groups, id_of,
                     [&](const auto& group) {
                       return refusal<offset_fetch_response_group>{std::string(id_of(group))};
                     });
  }

  void answer(const incoming_request& in, const describe_groups_request_view& request) {
    to_each_id(in, request, &describe_groups_request_view::groups,
               &describe_groups_response::groups);
  }

  void answer(const incoming_request& in, const consumer_group_describe_request_view& request) {
    to_each_id(in, request, &consumer_group_describe_request_view::group_ids,
               &consumer_group_describe_response::groups);
  }

  void answer(const incoming_request& in, const delete_groups_request_view& request) {
    to_each_id(in, request, &delete_groups_request_view::groups_names,
               &delete_groups_response::results);
  }

  void answer(const incoming_request& in, const list_groups_request_view& request) {
    routing_.to_all(in, request, [](list_groups_response& whole, list_groups_response& part) {
      move_to_end(whole.groups, part.groups);
    });
  }

  /// The offsets are taken only if the group's partition is in the producer's transaction.
  void answer(const incoming_request& in, const txn_offset_commit_request_view& request) {
    const std::int32_t index = hosted.partition_of(request.group_id);
    const auto home = context_.lead(context_.find_topic(offsets_topic_name), index);
    if (!home || !names_a_partition(in.reply, request)) {
      return refuse_offsets(in.reply, request, error_code::not_coordinator);
    }
    transaction_claim claim{.transactional_id = std::string(request.transactional_id),
                            .producer_id = request.producer_id,
                            .producer_epoch = request.producer_epoch,
                            .adds_partitions = in.reply.is_at_least(5)};
    if (transaction_check::is_under_way(home->log->producers(), claim)) {
      return routing_.to_one(in, request, request.group_id);
    }
    claim.partitions[{std::string(offsets_topic_name), index}] = error_code::none;
    check_.run(std::move(claim),
               [this, reply = in.reply, body = std::string(in.body), id = home->id,
                epoch = home->leader_epoch](const transaction_claim& done) {
                 const bool has_moved = !context_.lead_still(id, epoch);
                 commit_if_verified(reply, body, has_moved, done.partitions.begin()->second);
               });
  }

 private:
  template <class Result>
  struct refusal {
    std::string group_id;

    Result operator()(error_code code) const {
      Result refused;
      refused.group_id = group_id;
      refused.error_code = code;
      return refused;
    }
  };

  template <class Request, class Response, class Result>
  void to_each_id(const incoming_request& in, const Request& request,
                  array_view<bytes_view> Request::* ids, std::vector<Result> Response::* results) {
    routing_.to_each(
        in, request, ids, results, [](bytes_view id) { return id; },
        [](bytes_view id) { return refusal<Result>{std::string(id)}; });
  }

  [[nodiscard]] const hosted_topic* topic_of(
      const reply_address& reply, const txn_offset_commit_request_topic_view& topic) const {
    const bool is_by_id = reply.header.version >= txn_offsets_by_topic_id;
    return is_by_id ? context_.host.find_topic(topic.topic_id) : context_.find_topic(topic.name);
  }

  [[nodiscard]] bool names_a_partition(const reply_address& reply,
                                       const txn_offset_commit_request_view& request) const {
    for (const auto topic : request.topics) {
      const hosted_topic* known = topic_of(reply, topic);
      for (const auto one : topic.partitions) {
        if (find_partition(known, one.partition_index) != nullptr) return true;
      }
    }
    return false;
  }

  /// Gives `code` to each partition that exists.
  void refuse_offsets(const reply_address& reply, const txn_offset_commit_request_view& request,
                      error_code code) {
    txn_offset_commit_response response;
    for (const auto topic : request.topics) {
      const hosted_topic* known = topic_of(reply, topic);
      const bool is_unknown_id =
          known == nullptr && reply.header.version >= txn_offsets_by_topic_id;
      const error_code unknown =
          is_unknown_id ? error_code::unknown_topic_id : error_code::unknown_topic_or_partition;
      response.topics.push_back({std::string(topic.name), topic.topic_id});
      for (const auto one : topic.partitions) {
        const bool exists = find_partition(known, one.partition_index) != nullptr;
        response.topics.back().partitions.push_back({one.partition_index, exists ? code : unknown});
      }
    }
    context_.respond(reply, std::move(response));
  }

  void commit_if_verified(const reply_address& reply, const std::string& body, bool has_moved,
                          error_code code) {
    const auto request = decode<txn_offset_commit_request_view>(body, reply.header.version);
    if (has_moved) return refuse_offsets(reply, *request, error_code::not_coordinator);
    if (code == error_code::transaction_abortable && !reply.is_at_least(4)) {
      code = error_code::invalid_txn_state;
    }
    // The client must not take the transaction coordinator's trouble for the group coordinator's.
    if (transaction_check::is_coordinator_trouble(code)) {
      code = error_code::coordinator_load_in_progress;
    }
    if (code != error_code::none) return refuse_offsets(reply, *request, code);
    routing_.to_one({reply, {.version = reply.header.version}, body}, *request, request->group_id);
  }

  coordinator_settings settings() {
    coordinator_settings chosen = context_.settings.groups;
    chosen.seed = context_.random.next();
    chosen.has_transactions = true;
    chosen.find_topic = [this](std::string_view name, uuid id) -> std::optional<known_topic> {
      const hosted_topic* topic =
          id.is_zero() ? context_.find_topic(name) : context_.host.find_topic(id);
      if (topic == nullptr) return std::nullopt;
      return known_topic{topic->name, topic->id,
                         static_cast<std::int32_t>(topic->partitions.size())};
    };
    if (context_.settings.compile_pattern) {
      chosen.match_topics = [this](std::string_view pattern) { return match_topics(pattern); };
    }
    return chosen;
  }

  [[nodiscard]] std::optional<std::vector<std::string>> match_topics(
      std::string_view pattern) const {
    const auto matches = context_.settings.compile_pattern(pattern);
    if (!matches) return std::nullopt;
    std::vector<std::string> names;
    for (const auto& topic : context_.host.topics()) {
      if (matches(topic.first)) names.push_back(topic.first);
    }
    return names;
  }

  broker_context& context_;
  coordinator_routing<group_coordinator> routing_;
  transaction_check& check_;
};

}  // namespace KWIRE_NAMESPACE::detail
