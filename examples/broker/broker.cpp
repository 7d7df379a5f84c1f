#include "broker.hpp"

#include <algorithm>
#include <chrono>
#include <iostream>
#include <stdexcept>
#include <utility>

namespace broker {

using std::chrono::steady_clock;

namespace {

kwire::broker_settings settings_for(const options& chosen, const storage& stored) {
  const std::chrono::milliseconds delay(chosen.initial_rebalance_delay_ms);
  return {.node_id = node_id,
          .cluster_id = to_string(stored.topics().find(offsets_topic)->second.id),
          .num_partitions = chosen.partitions,
          .topic_defaults = {{"retention.bytes", std::to_string(chosen.log.retention_bytes)},
                             {"retention.ms", std::to_string(chosen.log.retention_ms)},
                             {"segment.bytes", std::to_string(chosen.log.segment_bytes)}},
          .transaction_state_log_num_partitions = 1,
          .transaction_state_log_replication_factor = 1,
          .groups = {.group_initial_rebalance_delay_ms = delay},
          .seed = random_number()};
}

}  // namespace

void session::take(kwire::broker_response response) {
  awaits_response = false;
  if (!response.status) status = response.status;
  if (response.bytes.empty()) return;
  if (output.empty() || !response.owners.empty()) return output.push_back(std::move(response));
  // Responses that are ready together go out in one write.
  kwire::gather_list& last = output.back().bytes;
  response.bytes.for_each_piece([&last](kwire::payload_view piece) { last.append(piece.bytes()); });
}

node::node(const options& chosen)
    : storage_(chosen),
      handler_(storage_, settings_for(chosen, storage_), wall_clock(), steady_clock::now()) {
  if (const auto& failure = handler_.load_failure()) throw std::runtime_error(failure->cause);
  storage_.on_partition_changed = [this](kwire::uuid topic, std::int32_t partition) {
    handler_.on_partition_changed(topic, partition);
  };
}

/// A connection may outlive the broker, but what it holds of the storage may not.
node::~node() {
  for (const auto& [id, client] : sessions_) client->output.clear();
}

void node::open(const std::shared_ptr<session>& client) {
  client->id = ++last_session_id_;
  sessions_.emplace(client->id, client);
}

void node::close(session& client) {
  handler_.on_closed(client.id);
  client.output.clear();
  sessions_.erase(client.id);
}

void node::handle(session& client, kwire::bytes_view frame) {
  client.awaits_response = true;
  storage_.begin_request();
  handler_.on_request({client.id, client.host}, frame, wall_clock(), steady_clock::now());
  storage_.end_request();
  pass_on_responses(&client);
}

void node::advance() {
  const kwire::time_point now = steady_clock::now();
  storage_.advance(now);
  if (handler_.next_deadline() > now) return;
  // A Produce that has waited for its transaction's coordinator is decompressed in here.
  storage_.begin_request();
  handler_.advance(wall_clock(), now);
  storage_.end_request();
  pass_on_responses(nullptr);
  const auto& failure = handler_.load_failure();
  if (failure && std::exchange(reported_failure_, failure->cause) != failure->cause) {
    std::cerr << "kwire-broker: " << failure->cause << '\n';
  }
}

kwire::time_point node::next_deadline() const {
  return std::min(handler_.next_deadline(), storage_.next_deadline());
}

void node::pass_on_responses(const session* asking) {
  while (std::optional<kwire::broker_response> response = handler_.next_response()) {
    const auto found = sessions_.find(response->token);
    if (found == sessions_.end()) continue;
    session& client = *found->second;
    client.take(std::move(*response));
    if (&client != asking) client.wake();
  }
}

}  // namespace broker
