// Joins the parts of a request handler: takes each request to its part, and each change to all.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <kwire/broker/detail/broker_core.hpp>
#include <kwire/broker/detail/cluster_directory.hpp>
#include <kwire/broker/detail/group_requests.hpp>
#include <kwire/broker/detail/marker_requests.hpp>
#include <kwire/broker/detail/offset_lookups.hpp>
#include <kwire/broker/detail/produce_requests.hpp>
#include <kwire/broker/detail/topic_admin.hpp>
#include <kwire/broker/detail/transaction_requests.hpp>
#include <kwire/broker/detail/version_requests.hpp>
#include <kwire/protocol/advertise.hpp>
#include <kwire/protocol/dispatch.hpp>
#include <kwire/schema/visit.hpp>

namespace KWIRE_NAMESPACE::detail {

inline constexpr api_range broker_apis[] = {
    {api_key::produce, 0, 13},          {api_key::fetch, 4, 18},
    {api_key::list_offsets, 1, 11},     {api_key::metadata, 0, 13},
    {api_key::find_coordinator, 0, 6},  {api_key::api_versions, 0, 5},
    {api_key::create_topics, 2, 7},     {api_key::delete_topics, 1, 6},
    {api_key::delete_records, 0, 2},    {api_key::offset_for_leader_epoch, 2, 4},
    {api_key::write_txn_markers, 1, 2}, {api_key::describe_configs, 1, 4},
    {api_key::create_partitions, 0, 3}, {api_key::describe_cluster, 0, 2},
};

class broker_parts final : public broker_core {
 public:
  broker_parts(broker_host& host, broker_settings settings) : context_(host, std::move(settings)) {
    using ranges = std::span<const api_range>;
    for (const ranges each :
         {ranges(broker_apis), ranges(group_coordinator::apis),
          ranges(group_coordinator::consumer_group_apis),
          ranges(group_coordinator::transaction_apis), ranges(transaction_coordinator::apis)}) {
      known_.insert(known_.end(), each.begin(), each.end());
    }
    std::ranges::sort(known_, {}, &api_range::key);
    offered_ = known_;
    for (const auto& [name, topic] : host.topics()) {
      catalog_.on_changed(name, topic.id);
      if (!is_coordinator_topic(name)) continue;
      for (std::int32_t index = 0; std::cmp_less(index, topic.partitions.size()); ++index) {
        context_.changed_partitions.insert({topic.id, index});
      }
    }
    catalog_.changed.clear();
  }

  void on_request(const request_source& source, bytes_view frame) override {
    handle({source.token, {}, source.throttle_time_ms}, frame, source.client_host);
    settle();
  }

  void on_closed(std::uint64_t token) override { fetches_.cancel(token); }
  std::optional<broker_response> next_response() override { return take_first(context_.responses); }
  std::optional<broker_call> next_call() override { return take_first(calls_.remote); }

  void on_answer(std::int32_t call_id, std::optional<bytes_view> frame) override {
    calls_.finish(call_id, frame);
    settle();
  }

  void on_partition_changed(uuid topic, std::int32_t partition) override {
    context_.changed_partitions.insert({topic, partition});
  }

  void on_topic_changed(std::string_view name, uuid id) override { catalog_.on_changed(name, id); }

  [[nodiscard]] time_point next_deadline() const noexcept override {
    const bool has_news = !context_.changed_partitions.empty() || !catalog_.changed.empty();
    return has_news ? at_once : context_.timers.next_deadline();
  }

  void advance(std::int64_t timestamp, time_point now) override {
    context_.timestamp = timestamp;
    context_.now = now;
    settle();
  }

  [[nodiscard]] std::span<const api_range> apis() const noexcept override { return offered_; }

  void limit_versions(api_key key, version_range versions) override {
    const version_range known = versions_of(known_, key);
    const version_range left{(std::max)(known.min, versions.min),
                             (std::min)(known.max, versions.max)};
    precondition(key != api_key::api_versions || !left.empty(), "a broker must offer ApiVersions");
    std::erase_if(offered_, [key](const api_range& range) { return range.key == key; });
    if (left.empty()) return;
    offered_.emplace(std::ranges::lower_bound(offered_, key, {}, &api_range::key), key, left);
  }

  [[nodiscard]] const std::optional<broker_error>& load_failure() const noexcept override {
    return groups_.hosted.load_failure ? groups_.hosted.load_failure
                                       : transactions_.hosted.load_failure;
  }

 private:
  void handle(reply_address reply, bytes_view frame, bytes_view client_host) {
    const result<request_frame> request = parse_request(frame);
    if (!request) return context_.send(reply, {.status = request.error()});
    reply.header = reply_to(request->header);
    const result<> routed = route(reply, *request, client_host);
    if (!routed) context_.send(reply, {.status = routed});
  }

  /// Follows up all that the last step has set in motion.
  void settle() {
    while (take_step()) {
    }
  }

  bool take_step() {
    if (!context_.changed_partitions.empty()) {
      auto& changed = context_.changed_partitions;
      const partition_id id = changed.extract(changed.begin()).value();
      appender_.on_changed(id);
      fetches_.on_changed(id);
      groups_.hosted.on_changed(id);
      transactions_.hosted.on_changed(id);
    } else if (const auto topic = take_first(catalog_.changed)) {
      produces_.on_topic_changed(topic->second);
      groups_.on_topic_changed(topic->first, topic->second);
    } else if (const auto call = take_first(calls_.local)) {
      handle({.token = static_cast<std::uint64_t>(call->id), .header = {}, .is_local = true},
             call->bytes.view().substr(frame_prefix_size), {});
    } else if (const auto response = take_first(context_.local_responses)) {
      const result<bytes_view> frame = read_frame(response->bytes.front());
      calls_.finish(static_cast<std::int32_t>(response->token),
                    frame ? std::optional(*frame) : std::nullopt);
    } else {
      return context_.timers.run_one(context_.now);
    }
    return true;
  }

  result<> route(const reply_address& reply, const request_frame& frame, bytes_view client_host) {
    const request_header& header = frame.header;
    if (header.key == api_key::api_versions) {
      return answer_versions_request(context_, reply, frame, offered_);
    }
    // What only brokers send each other is not held to a limit that was meant for clients.
    const bool is_from_peer =
        header.key == api_key::write_txn_markers ||
        (header.key == api_key::add_partitions_to_txn && reply.is_at_least(4));
    if (auto known = check_offered(is_from_peer ? known_ : offered_, header); !known) return known;

    const incoming_request in{
        reply, {0, header.version, header.client_id.value_or({}), client_host}, frame.body};
    const auto to = [&](auto& part, const auto& first) {
      return [&](const request_header& /*header*/, const auto& request) {
        const result<> is_bounded = check_size(request);
        if (is_bounded) part.answer(first, request);
        return is_bounded;
      };
    };
    switch (header.key) {
      case api_key::produce:
        return status_of(dispatch<produce_request_view>(frame, to(produces_, reply)));
      case api_key::fetch:
        return status_of(dispatch<fetch_request_view>(frame, to(fetches_, reply)));
      case api_key::write_txn_markers:
        return status_of(dispatch<write_txn_markers_request_view>(frame, to(markers_, reply)));
      case api_key::list_offsets:
      case api_key::offset_for_leader_epoch:
      case api_key::delete_records:
        return status_of(dispatch<list_offsets_request_view, offset_for_leader_epoch_request_view,
                                  delete_records_request_view>(frame, to(lookups_, reply)));
      case api_key::metadata:
      case api_key::describe_cluster:
      case api_key::find_coordinator:
        return status_of(dispatch<metadata_request_view, describe_cluster_request_view,
                                  find_coordinator_request_view>(frame, to(directory_, reply)));
      case api_key::create_topics:
      case api_key::create_partitions:
      case api_key::delete_topics:
      case api_key::describe_configs:
        return status_of(dispatch<create_topics_request_view, create_partitions_request_view,
                                  delete_topics_request_view, describe_configs_request_view>(
            frame, to(admin_, reply)));
      default:
        if (versions_of(transaction_coordinator::apis, header.key).empty()) {
          return status_of(group_coordinator::dispatch(frame, to(groups_, in)));
        }
        return status_of(transaction_coordinator::dispatch(frame, to(transactions_, in)));
    }
  }

  static result<> status_of(const decoded<>& outcome) {
    if (outcome) return {};
    return outcome.error();
  }

  /// A name is copied or compared for each partition under it, so a long one weighs on them all.
  template <class Request>
  [[nodiscard]] result<> check_size(const Request& request) const {
    constexpr std::size_t usual_name_size = 256;
    std::size_t count = 0;
    std::size_t weight = 1;
    for_each_value(request, [&]<class Value>(const field_info& field, const Value& value) {
      ++count;
      if constexpr (std::is_same_v<Value, bytes_view>) {
        if (field.type != field_type::string || field.entity == entity_type::none) return;
        weight = (std::max)(weight, 1 + (value.size() / usual_name_size));
      }
    });
    const std::size_t most = context_.settings.max_request_values / weight;
    if (count <= most) return {};
    return error(errc::limit_exceeded, "a request has over {} values", most);
  }

  broker_context context_;
  std::vector<api_range> known_;
  std::vector<api_range> offered_;
  topic_catalog catalog_{context_};
  waiting_fetches fetches_{context_};
  peer_calls calls_{context_};
  appender appender_{context_, fetches_};
  transaction_check check_{context_, calls_};
  produce_requests produces_{context_, appender_, check_};
  offset_lookups lookups_{context_};
  cluster_directory directory_{context_, catalog_};
  topic_admin admin_{context_, catalog_};
  group_requests groups_{context_, appender_, check_};
  transaction_requests transactions_{context_, appender_, calls_};
  marker_requests markers_{context_, appender_, check_, groups_.hosted};
};

template <class>
std::unique_ptr<broker_core> make_broker_core(broker_host& host, broker_settings settings) {
  return std::make_unique<broker_parts>(host, std::move(settings));
}

}  // namespace KWIRE_NAMESPACE::detail
