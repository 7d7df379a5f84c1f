// Takes each request to its handler, and joins the group coordinator to its topic.
#include "broker.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <stdexcept>
#include <variant>

#include <kwire/cluster/coordinator_partition.hpp>
#include <kwire/protocol/advertise.hpp>
#include <kwire/protocol/dispatch.hpp>
#include <kwire/schema/visit.hpp>

namespace broker {

using kwire::api_key;
using kwire::error_code;
using std::chrono::steady_clock;

namespace {

/// A value may take one byte of a request and a hundred of its answer, so a frame's size alone
/// does not bound the memory.
constexpr std::size_t most_values = 1'000'000;

std::size_t count_values(const auto& message) {
  std::size_t count = 0;
  kwire::for_each_value(message, [&count](const auto&... /*field_and_value*/) { ++count; });
  return count;
}

}  // namespace

node::node(const options& chosen)
    : options_(chosen),
      storage_(chosen),
      coordinator_(group_settings()),
      apis_{{api_key::produce, 0, 11},
            {api_key::fetch, 4, 12},
            {api_key::list_offsets, 1, 7},
            {api_key::metadata, 0, 12},
            {api_key::api_versions, 0, 4},
            {api_key::find_coordinator, 0, 4},
            {api_key::create_topics, 2, 7},
            {api_key::init_producer_id, 0, 4},
            {api_key::offset_for_leader_epoch, 2, 4}} {
  std::ranges::copy(kwire::group_coordinator::apis, std::back_inserter(apis_));
  std::ranges::copy(kwire::group_coordinator::consumer_group_apis, std::back_inserter(apis_));
  for (const partition& one : storage_.find(offsets_topic)->partitions) load_groups(*one.writer);
  coordinator_.start(wall_clock(), steady_clock::now());
}

kwire::coordinator_settings node::group_settings() {
  const auto find_topic = [this](std::string_view name, kwire::uuid id) {
    std::optional<kwire::known_topic> known;
    if (const topic* found = id.is_zero() ? storage_.find(name) : storage_.find(id)) {
      known = {found->name, found->id, static_cast<std::int32_t>(found->partitions.size())};
    }
    return known;
  };
  const std::chrono::milliseconds delay(options_.initial_rebalance_delay_ms);
  return {
      .group_initial_rebalance_delay_ms = delay, .find_topic = find_topic, .seed = random_number()};
}

void node::load_groups(const kwire::partition_log& log) {
  const auto require = [&log](const auto& outcome) {
    if (outcome) return;
    throw std::runtime_error("cannot load " + log.directory() + ": " + outcome.error().message());
  };
  for (std::int64_t offset = log.start_offset(); offset < log.end_offset();) {
    const auto slice = log.read(offset);
    require(slice);
    kwire::byte_buffer bytes;
    require(slice->copy_to(bytes));
    kwire::batch_reader batches(bytes);
    for (const auto& batch : batches) require(coordinator_.load(batch, storage_.codecs().all()));
    require(batches.status());
    offset = slice->next_offset;
  }
}

void node::open(const std::shared_ptr<session>& client) {
  client->id = ++last_session_id_;
  sessions_.emplace(client->id, client);
}

void node::close(session& client) {
  unpark(client);
  release_records(client);
  sessions_.erase(client.id);
}

void node::handle(session& client, kwire::bytes_view bytes) {
  const auto request = kwire::parse_request(bytes);
  if (!request) {
    client.status = request.error();
    return;
  }
  const kwire::request_header& header = request->header;
  if (header.key == api_key::api_versions) {
    kwire::answer_api_versions(client.output, header, apis_).value();
    return;
  }
  client.status = kwire::check_offered(apis_, header);
  if (!client.status) return;

  client.unanswered = kwire::reply_to(header);
  const auto route = [&](const kwire::request_header& /*header*/, const auto& message) {
    if (bytes.size() > most_values && count_values(message) > most_values) {
      client.status =
          kwire::error(kwire::errc::limit_exceeded, "a request has over {} values", most_values);
      return;
    }
    const kwire::coordinator_caller caller{client.id, header.version, header.client_id.value_or({}),
                                           client.host};
    if constexpr (requires { coordinator_.on_request(caller, message, {}); }) {
      coordinator_.on_request(caller, message, steady_clock::now());
      drain_coordinator(&client);
    } else {
      answer(client, *request, message);
    }
  };
  using namespace kwire;
  const bool is_for_groups =
      !versions_of(group_coordinator::apis, header.key).empty() ||
      !versions_of(group_coordinator::consumer_group_apis, header.key).empty();
  const std::size_t topic_count = storage_.topics().size();
  storage_.begin_request();
  const auto handled =
      is_for_groups ? group_coordinator::dispatch(*request, route)
                    : dispatch<produce_request_view, fetch_request_view, list_offsets_request_view,
                               offset_for_leader_epoch_request_view, metadata_request_view,
                               create_topics_request_view, find_coordinator_request_view,
                               init_producer_id_request_view>(*request, route);
  storage_.end_request();
  if (storage_.topics().size() != topic_count) coordinator_.on_topics_changed();
  if (!handled) client.status = handled.error();
}

void node::drain_coordinator(const session* asking) {
  while (const auto write = coordinator_.next_write()) {
    const auto count = static_cast<std::int32_t>(storage_.find(offsets_topic)->partitions.size());
    partition& home =
        *storage_.find(offsets_topic, kwire::coordinator_partition(write->group_id, count));
    error_code outcome = error_code::kafka_storage_error;
    if (kwire::partition_writer* const log = home.log()) {
      const auto appended = log->append_as_leader(write->batch, home.leader_epoch);
      outcome = appended ? error_code::none : report(appended.error());
      if (appended) wake_watchers(home, write->batch.size());
    }
    coordinator_.on_stored(write->id, outcome, steady_clock::now());
  }
  while (const auto response = coordinator_.next_response()) {
    const auto found = sessions_.find(response->token);
    if (found == sessions_.end()) continue;
    session& client = *found->second;
    std::visit([&](const auto& message) { client.respond(message); }, response->message);
    if (&client != asking) client.wake();
  }
}

void node::advance() {
  const kwire::time_point now = steady_clock::now();
  if (coordinator_.next_deadline() <= now) {
    coordinator_.advance(wall_clock(), now);
    drain_coordinator(nullptr);
  }
  for (const auto& [deadline, id] : fetch_deadlines_) {
    if (deadline > now) break;
    due_fetches_.insert(id);
  }
  for (const std::uint64_t id : std::exchange(due_fetches_, {})) finish_fetch(*sessions_.at(id));
  if (next_cleaning_ <= now) {
    storage_.clean();
    next_cleaning_ = now + std::chrono::milliseconds(options_.retention_check_interval_ms);
  }
}

kwire::time_point node::next_deadline() const {
  const auto fetch = fetch_deadlines_.empty() ? kwire::never : fetch_deadlines_.begin()->first;
  return std::min({fetch, coordinator_.next_deadline(), next_cleaning_});
}

}  // namespace broker
