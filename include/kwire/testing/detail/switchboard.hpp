// The connections of a test cluster: carries requests and responses, and applies faults to them.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kwire/protocol/error_response.hpp>
#include <kwire/protocol/frame_reader.hpp>
#include <kwire/testing/connection_event.hpp>
#include <kwire/testing/detail/simulated_broker.hpp>
#include <kwire/testing/detail/simulation.hpp>
#include <kwire/testing/request_fault.hpp>

namespace KWIRE_NAMESPACE::detail {

class switchboard {
 public:
  switchboard(simulation& world, std::deque<simulated_broker>& brokers) noexcept
      : world_(world), brokers_(brokers) {}

  /// What has reached each client, by its node.
  std::map<std::int32_t, std::deque<connection_event>> inboxes;
  bool has_mail = false;
  std::vector<request_fault> faults;

  /// A `broker` that does not exist refuses the connection.
  connection_id connect(std::int32_t client, std::int32_t broker) {
    const connection_id id{++last_token_};
    connection& made = connections_[id];
    made.client = client;
    made.broker = broker;
    to_broker(id, [this, id](connection& line) {
      if (!world_.running.contains(line.broker) || is_cut(line)) {
        return hang_up(id, "Connection refused");
      }
      to_client(id, {connection_event::kind::connected, id});
    });
    return id;
  }

  void send(connection_id id, std::string bytes) {
    to_broker(id, [this, id, bytes = std::move(bytes)](connection& line) {
      line.input.feed(bytes);
      serve(id);
    });
  }

  /// What the client has sent is still carried out, as far as the broker gets with it.
  void close(connection_id id) {
    const auto found = connections_.find(id);
    if (found == connections_.end()) return;
    if (found->second.has_lost_bytes || !is_open(found->second)) return forget(id);
    to_broker(id, [this, id](connection& /*line*/) { forget(id); });
  }

  /// Call it after a link or a broker has changed. TCP cannot go on after a gap, so a connection
  /// that has lost bytes is reset as soon as its link works again.
  void review_connections() {
    std::vector<connection_id> ended;
    for (const auto& [id, line] : connections_) {
      const bool is_dead = line.has_lost_bytes || !world_.running.contains(line.broker);
      if (is_cut(line) || (is_dead && is_open(line))) ended.push_back(id);
    }
    for (const connection_id id : ended) hang_up(id, "Connection reset by peer");
  }

  void on_broker_halted(std::int32_t broker) {
    for (auto& each : connections_) {
      if (each.second.broker == broker) each.second.has_lost_bytes = true;
    }
    for (auto call = calls_.begin(); call != calls_.end();) {
      const auto each = call++;
      if (each->second.callee == broker) answer_call(calls_.extract(each).mapped(), std::nullopt);
    }
    review_connections();
  }

  /// Sends all that a broker's handler has ready. Returns whether there was anything.
  bool drain(simulated_broker& broker) {
    if (const std::optional<broker_call> call = broker.handler->next_call()) {
      place_call(broker, *call);
    } else if (const std::optional<broker_response> response = broker.handler->next_response()) {
      take_response(*response);
    } else {
      return false;
    }
    return true;
  }

 private:
  struct connection {
    std::int32_t client = 0;
    std::int32_t broker = 0;
    frame_reader input;
    time_point reaches_broker;  ///< When the last that was sent does, so that none overtakes it.
    time_point reaches_client;
    bool has_lost_bytes = false;
    /// As in Kafka, the next request waits until this one is answered and any throttle is over.
    bool is_busy = false;
    request_header asked;
    request_fault fault;
    std::string refusal;  ///< The frame that takes the place of the response, if any does.
  };

  struct call_in_progress {
    std::int32_t caller = 0;
    std::uint64_t start_count = 0;
    std::int32_t id = 0;
    std::int32_t callee = 0;
  };

  simulated_broker& node(std::int32_t id) { return brokers_[static_cast<std::size_t>(id - 1)]; }

  [[nodiscard]] bool is_open(const connection& line) const {
    return world_.is_open(line.client, line.broker);
  }

  [[nodiscard]] bool is_cut(const connection& line) const {
    return world_.link(line.client, line.broker).state == link_rule::mode::cut;
  }

  bool loses_bytes(connection& line) const {
    if (!is_open(line) && !is_cut(line)) line.has_lost_bytes = true;
    return line.has_lost_bytes;
  }

  template <class Action>
  void at(time_point time, connection_id id, Action action) {
    world_.timers.schedule(time, [this, id, action = std::move(action)] {
      const auto found = connections_.find(id);
      if (found != connections_.end() && !found->second.has_lost_bytes) action(found->second);
    });
  }

  template <class Action>
  void to_broker(connection_id id, Action action) {
    const auto found = connections_.find(id);
    if (found == connections_.end() || loses_bytes(found->second)) return;
    connection& line = found->second;
    line.reaches_broker = (std::max)(line.reaches_broker, world_.arrival(line.client, line.broker));
    at(line.reaches_broker, id, std::move(action));
  }

  void to_client(connection_id id, connection_event event) {
    connection& line = connections_.at(id);
    if (event.what != connection_event::kind::closed && loses_bytes(line)) return;
    line.reaches_client = (std::max)(line.reaches_client, world_.arrival(line.client, line.broker));
    world_.timers.schedule(line.reaches_client,
                           [this, client = line.client, event = std::move(event)]() mutable {
                             const auto inbox = inboxes.find(client);
                             if (inbox != inboxes.end()) inbox->second.push_back(std::move(event));
                             has_mail = true;
                           });
  }

  void hang_up(connection_id id, std::string why) {
    to_client(id, {connection_event::kind::closed, id, std::move(why)});
    forget(id);
  }

  void forget(connection_id id) {
    const std::int32_t broker = connections_.extract(id).mapped().broker;
    if (!world_.running.contains(broker)) return;
    node(broker).handler->on_closed(static_cast<std::uint64_t>(id));
  }

  request_fault take_fault(std::int32_t broker, const request_header& header) {
    const auto found = std::ranges::find_if(faults, [&](const request_fault& fault) {
      return fault.api == header.key && fault.broker.value_or(broker) == broker &&
             (!fault.client_id || *fault.client_id == header.client_id.value_or({}));
    });
    if (found == faults.end()) return {};
    request_fault taken = *found;
    if (--found->times == 0) faults.erase(found);
    return taken;
  }

  void serve(connection_id id) {
    connection& line = connections_.at(id);
    if (line.is_busy) return;
    const result<std::optional<bytes_view>> frame = line.input.next();
    if (!frame) return hang_up(id, frame.error().message());
    if (!*frame) return;
    const result<request_frame> request = parse_request(**frame);
    if (!request) return hang_up(id, request.error().message());
    if (world_.settings.on_request) world_.settings.on_request(line.broker, *request);

    simulated_broker& broker = node(line.broker);
    line.is_busy = true;
    line.asked = {request->header.key, request->header.version};
    line.fault = take_fault(line.broker, request->header);
    line.refusal.clear();
    request_fault& fault = line.fault;
    if (line.asked.key == api_key::produce || line.asked.key == api_key::fetch) {
      fault.throttle_time = (std::max)(fault.throttle_time, broker.throttle_time);
    }
    if (fault.error != error_code::none) {
      const auto refused = encode_error_response(line.refusal, *request, fault.error);
      if (!refused || line.refusal.empty()) fault.response = request_fault::fate::disconnected;
    }
    const bool fails =
        fault.error != error_code::none || fault.response != request_fault::fate::sent;
    if (fails && !fault.is_carried_out) return answer(id, {});
    const request_source source{static_cast<std::uint64_t>(id), "/127.0.0.1",
                                static_cast<std::int32_t>(fault.throttle_time.count())};
    broker.handler->on_request(source, **frame, world_.timestamp(), world_.now);
  }

  void take_response(const broker_response& response) {
    std::string bytes;
    bytes.reserve(response.bytes.size());
    response.bytes.for_each_piece([&bytes](payload_view piece) { bytes += piece.bytes(); });
    if (const auto call = calls_.extract(response.token); !call.empty()) {
      return answer_call(call.mapped(), response.status ? std::optional(bytes) : std::nullopt);
    }
    const connection_id id{response.token};
    if (!connections_.contains(id)) return;
    if (!response.status) return hang_up(id, response.status.error().message());
    answer(id, std::move(bytes));
  }

  void answer(connection_id id, std::string bytes) {
    connection& line = connections_.at(id);
    if (!line.refusal.empty()) bytes = std::move(line.refusal);
    if (line.fault.edit && !bytes.empty()) {
      byte_buffer edited;
      const bytes_view frame = read_frame(bytes).value();
      line.fault.edit(parse_response(frame, line.asked.key, line.asked.version).value(), edited);
      bytes = edited.view();
    }
    if (line.fault.response == request_fault::fate::lost) return;
    if (line.fault.delay.count() <= 0) return release(id, std::move(bytes));
    at(later(world_.now, line.fault.delay), id,
       [this, id, bytes = std::move(bytes)](connection& /*line*/) { release(id, bytes); });
  }

  void release(connection_id id, std::string bytes) {
    const request_fault& fault = connections_.at(id).fault;
    if (fault.response == request_fault::fate::disconnected) {
      return hang_up(id, "Connection reset by peer");
    }
    if (!bytes.empty()) to_client(id, {connection_event::kind::received, id, std::move(bytes)});
    at(later(world_.now, fault.throttle_time), id, [this, id](connection& line) {
      line.is_busy = false;
      serve(id);
    });
  }

  void place_call(const simulated_broker& from, const broker_call& request) {
    const call_in_progress call{from.info.id, from.start_count, request.id, request.broker};
    world_.timers.schedule(world_.arrival(call.caller, call.callee),
                           [this, call, bytes = std::string(request.bytes.view())] {
                             if (!world_.can_talk(call.caller, call.callee)) {
                               return answer_call(call, std::nullopt);
                             }
                             calls_[++last_token_] = call;
                             node(call.callee)
                                 .handler->on_request({last_token_}, read_frame(bytes).value(),
                                                      world_.timestamp(), world_.now);
                           });
  }

  void answer_call(const call_in_progress& call, std::optional<std::string> bytes) {
    const link_rule::mode link = world_.link(call.caller, call.callee).state;
    if (link == link_rule::mode::dropping) return;
    if (link == link_rule::mode::cut) bytes.reset();
    world_.timers.schedule(world_.arrival(call.callee, call.caller), [this, call, bytes] {
      simulated_broker& caller = node(call.caller);
      if (!caller.handler || caller.start_count != call.start_count) return;
      const auto frame = bytes ? std::optional(read_frame(*bytes).value()) : std::nullopt;
      caller.handler->on_answer(call.id, frame, world_.timestamp(), world_.now);
    });
  }

  simulation& world_;
  std::deque<simulated_broker>& brokers_;
  std::map<connection_id, connection> connections_;
  std::map<std::uint64_t, call_in_progress> calls_;  ///< By the token that the callee has.
  std::uint64_t last_token_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
