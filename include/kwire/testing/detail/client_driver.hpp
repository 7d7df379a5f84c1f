// The event loop of the network clients that are attached to a test cluster.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include <kwire/network/network_client.hpp>
#include <kwire/testing/detail/cluster_nodes.hpp>

namespace KWIRE_NAMESPACE::detail {

class client_driver {
 public:
  explicit client_driver(cluster_nodes& nodes) noexcept : nodes_(nodes), world_(nodes.world) {}

  std::int32_t attach(network_client& client) {
    for (const auto& each : clients_) {
      precondition(each.second.life.expired() || each.second.client != &client,
                   "a client was attached twice");
    }
    const std::int32_t node = --last_node_;
    clients_[node] = {&client, lifetime_of(client)};
    nodes_.lines.inboxes[node];
    return node;
  }

  void freeze(std::int32_t node, std::chrono::milliseconds time) {
    const auto found = clients_.find(node);
    precondition(found != clients_.end(), "the test cluster has no such client");
    found->second.frozen_until = later(world_.now, time);
  }

  bool run_until(const std::function<bool()>& is_done, std::chrono::milliseconds limit) {
    precondition(!std::exchange(is_running_, true), "a test cluster was run from within its turn");
    const time_point end = later(world_.now, limit);
    bool has_ended = false;
    for (;; wait(end)) {
      for (auto& [node, each] : clients_) deliver(node, each);
      has_ended = is_done();
      for (auto& [node, each] : clients_) perform_actions(node, each);
      drop_destroyed_clients();
      if (has_ended || world_.now >= end) break;
    }
    is_running_ = false;
    return has_ended;
  }

 private:
  /// A test's own work gets a turn at least this often.
  static constexpr std::chrono::milliseconds longest_wait{100};
  /// After so many turns in one instant, time goes on regardless.
  static constexpr int most_turns_at_once = 100;

  struct attached_client {
    network_client* client = nullptr;
    std::weak_ptr<const void> life = {};
    time_point frozen_until = {};
    std::map<connection_id, connection_id> lines = {};  ///< From the client's ids to the cluster's.
    std::map<connection_id, connection_id> own_ids = {};
  };

  [[nodiscard]] bool is_awake(const attached_client& each) const noexcept {
    return !each.life.expired() && each.frozen_until <= world_.now;
  }

  void deliver(std::int32_t node, attached_client& each) {
    std::deque<connection_event>& inbox = nodes_.lines.inboxes[node];
    for (; !inbox.empty() && is_awake(each); inbox.pop_front()) {
      const connection_event& event = inbox.front();
      const auto found = each.own_ids.find(event.connection);
      if (found == each.own_ids.end()) continue;
      const connection_id id = found->second;
      if (event.what == connection_event::kind::connected) {
        each.client->on_connected(id, world_.now);
      } else if (event.what == connection_event::kind::received) {
        each.client->on_bytes(id, event.bytes, world_.now);
      } else {
        each.lines.erase(id);
        each.own_ids.erase(found);
        each.client->on_closed(id, world_.now, event.bytes);
      }
    }
  }

  /// -1 if nobody listens there.
  [[nodiscard]] std::int32_t broker_at(const network_action& action) const {
    for (const simulated_broker& broker : nodes_.brokers) {
      if (broker.info.host == action.host && broker.info.port == action.port) return broker.info.id;
    }
    return -1;
  }

  void perform_actions(std::int32_t node, attached_client& each) {
    switchboard& lines = nodes_.lines;
    while (is_awake(each)) {
      const std::optional<network_action> action = each.client->next_action(world_.now);
      if (!action) return;
      const connection_id id = action->connection;
      if (action->what == network_action::kind::connect) {
        each.lines[id] = lines.connect(node, broker_at(*action));
        each.own_ids[each.lines[id]] = id;
      } else if (action->what == network_action::kind::write) {
        lines.send(each.lines.at(id), std::string(action->bytes));
        each.client->on_written(id, world_.now);
      } else if (const auto line = each.lines.extract(id)) {
        each.own_ids.erase(line.mapped());
        lines.close(line.mapped());
      }
    }
  }

  /// As when a process is killed: its sockets close, and it says no goodbye.
  void drop_destroyed_clients() {
    std::erase_if(clients_, [this](const auto& each) {
      if (!each.second.life.expired()) return false;
      for (const auto& line : each.second.lines) nodes_.lines.close(line.second);
      nodes_.lines.inboxes.erase(each.first);
      return true;
    });
  }

  /// Lets time pass until a client has news or something to do.
  void wait(time_point end) {
    time_point due = (std::min)(end, later(world_.now, longest_wait));
    for (const auto& [node, each] : clients_) {
      due = (std::min)(due, is_awake(each) ? each.client->next_deadline() : each.frozen_until);
    }
    // A part whose results nobody takes asks for turns without end.
    const bool is_stuck = turns_at_once_ >= most_turns_at_once;
    const bool wants_turn = due <= world_.now;
    if (is_stuck) due = (std::min)(end, later(world_.now, std::chrono::milliseconds(1)));

    const time_point before = world_.now;
    nodes_.lines.has_mail = nodes_.has_changed = false;
    while (nodes_.take_step((std::max)(due, before))) {
      if (!is_stuck && (nodes_.lines.has_mail || nodes_.has_changed)) due = world_.now;
    }
    world_.now = (std::max)(world_.now, due);
    const bool has_waited = world_.now != before && !(is_stuck && wants_turn);
    turns_at_once_ = has_waited ? 0 : (std::min)(turns_at_once_ + 1, most_turns_at_once);
  }

  cluster_nodes& nodes_;
  simulation& world_;
  std::map<std::int32_t, attached_client> clients_;
  std::int32_t last_node_ = first_client_node;  ///< That one is for connections made by hand.
  int turns_at_once_ = 0;
  bool is_running_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
