// Producers against three model brokers that lose replies, drop connections, move leaders and
// expire producers. They share their connections, and are driven as the manual shows.
// Time jumps to the next deadline, so a deadline that is missing or never passes shows too.
#include <array>
#include <cstdlib>

#include <kwire/cluster/exchange.hpp>
#include <kwire/producer/producer.hpp>
#include <kwire/protocol/advertise.hpp>

#include "producer/model_partition.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t wall_clock_ms = 1'800'000'000'000;

struct scenario {
  producer_settings settings;
  std::int16_t newest_version = 13;
  bool has_bad_records = false;
  std::size_t producer_count = 1;
  std::int64_t timestamp = wall_clock_ms;
};

class simulation {
 public:
  simulation(const scenario& plan, std::uint64_t seed) : plan_(plan), random_(seed) {
    while (producers_.size() < plan.producer_count) producers_.emplace_back(cache_, plan.settings);
    for (model_partition& partition : partitions_) partition.leader = random_.below(3);
  }

  void run() {
    for (int turns = 0; results_.size() < record_count; ++turns) {
      if (turns > 20'000 || now_ == never) FAIL("a producer is stuck");
      for (producer& each : producers_) {
        each.take_results(now_, [this](const record_result& result) { note(result); });
      }
      time_point next = send_some();
      for (std::int32_t id = 0; id < 3; ++id) next = (std::min)(next, ask(id));
      for (const producer& each : producers_) next = (std::min)(next, each.next_deadline());
      now_ = (std::max)(now_, (std::min)(next, cache_deadline()));
      for (std::int32_t id = 0; id < 3; ++id) act(id);
    }
    for (const producer& each : producers_) CHECK(each.pending() == 0);
    check_logs();
  }

 private:
  static constexpr std::size_t record_count = 150;
  static constexpr api_range spoken[] = {producer::apis[0], producer::apis[1],
                                         metadata_cache::apis[0]};

  struct request {
    std::string frame;
    time_point due;
  };
  struct broker {
    std::optional<client_connection> connection;
    std::deque<request> requests;
    time_point down_until = {};
  };
  struct outcome {
    std::size_t partition;
    std::int64_t offset;
    bool failed;
    bool may_be_written;
  };
  /// A producer and a partition: order is kept within one.
  using stream = std::pair<std::size_t, std::size_t>;

  bool one_in(int count) { return random_.below(count) == 0; }
  std::chrono::milliseconds up_to(int most) {
    return std::chrono::milliseconds(random_.below(most + 1));
  }
  broker& broker_at(std::int32_t id) { return brokers_.at(static_cast<std::size_t>(id)); }
  [[nodiscard]] time_point cache_deadline() const {
    return cache_.next_deadline() > now_ ? cache_.next_deadline() : never;
  }
  [[nodiscard]] std::size_t sender_of(std::int64_t token) const {
    return static_cast<std::size_t>(token) % producers_.size();
  }

  void note(const record_result& result) {
    const auto token = static_cast<std::int64_t>(result.token);
    const auto partition = static_cast<std::size_t>(result.partition);
    const outcome noted{partition, result.offset, result.error != nullptr, result.may_be_written};
    if (!results_.emplace(token, noted).second) FAIL("a second result for ", token);
    if (std::exchange(last_result_[{sender_of(token), partition}], token) > token) {
      FAIL("a late result for ", token);
    }
    if (noted.failed && !may_fail(result)) FAIL(result.error->message());
  }

  [[nodiscard]] bool may_fail(const record_result& result) const {
    if (plan_.has_bad_records || plan_.settings.delivery_timeout_ms < 1min) return true;
    // Only a broker that has forgotten batches leaves a producer unable to keep the order.
    const bool has_forgotten =
        partitions_.at(static_cast<std::size_t>(result.partition)).has_expired_producer ||
        (has_restarted_ && result.may_be_written);
    return has_forgotten && result.error->code() == error_code::out_of_order_sequence_number;
  }

  time_point send_some() {
    if (now_ < next_send_) return next_send_;
    for (int burst = 1 + random_.below(30); burst > 0; --burst) {
      if (accepted_ == record_count) return never;
      const bool is_too_large = plan_.has_bad_records && one_in(40);
      const std::size_t size =
          is_too_large ? model_partition::max_message_bytes : random_.below(std::size_t{145});
      const std::string value = std::to_string(accepted_) + std::string(size, 'v');
      producer_record record{
          .topic = "t", .timestamp = plan_.timestamp, .value = value, .token = accepted_};
      if (plan_.has_bad_records && one_in(40)) record.key = "invalid";
      const auto sent = producers_[accepted_ % producers_.size()].send(record, now_);
      if (!sent && !is_retriable(sent.error().code())) FAIL(sent.error().message());
      if (!sent) return never;
      ++accepted_;
    }
    return next_send_ = now_ + up_to(40);
  }

  /// Takes what the client has for this broker. Returns when the broker will next act.
  time_point ask(std::int32_t id) {
    broker& node = broker_at(id);
    const auto is_overdue = [&](const producer& each) { return each.is_overdue(id, now_); };
    if (std::ranges::any_of(producers_, is_overdue)) disconnect(id);
    if (now_ < node.down_until) return node.down_until;

    if (!node.connection) node.connection.emplace(spoken);
    ok(send_requests(cache_, id, *node.connection, now_));
    for (producer& each : producers_) {
      if (each.wants(id)) ok(send_requests(each, id, *node.connection, now_));
    }
    while (!node.connection->output().empty()) {
      const bytes_view frame = ok(read_frame(node.connection->output()));
      node.requests.push_back({std::string(frame), now_ + (one_in(60) ? 2s : up_to(10))});
      node.connection->consume_output(frame_prefix_size + frame.size());
    }
    return node.requests.empty() ? never : node.requests.front().due;
  }

  void act(std::int32_t id) {
    broker& node = broker_at(id);
    if (node.requests.empty() || now_ < node.requests.front().due) return;
    if (one_in(25)) {
      model_partition& moved = partitions_.at(random_.below(partitions_.size()));
      moved.leader = random_.below(3);
      ++moved.leader_epoch;
    }
    if (one_in(4)) {
      for (model_partition& partition : partitions_) partition.expire_producers(wall_clock_ms);
    }
    if (one_in(15)) return disconnect(id);

    node.connection->input().feed(answer(id, node.requests.front().frame));
    node.requests.pop_front();
    while (const auto frame = ok(node.connection->next_response())) deliver(id, *frame);
  }

  void deliver(std::int32_t id, const response_frame& frame) {
    if (is_response_for(cache_, frame)) return ok(receive_response(cache_, id, frame, now_));
    for (producer& each : producers_) {
      if (is_response_for(each, frame)) return ok(receive_response(each, id, frame, now_));
    }
    FAIL("a response is for nobody");
  }

  /// The broker acts on some of the requests, but no reply gets through.
  void disconnect(std::int32_t id) {
    broker& node = broker_at(id);
    node.requests.resize(random_.below(node.requests.size() + 1));
    for (const request& each : std::exchange(node.requests, {})) answer(id, each.frame);
    if (one_in(2)) {
      has_restarted_ = true;
      for (model_partition& partition : partitions_) partition.restart();
    }
    node.connection.reset();
    node.down_until = now_ + 1ms + up_to(300);
    cache_.on_disconnect(id, now_);
    for (producer& each : producers_) each.on_disconnect(id, now_);
  }

  std::string answer(std::int32_t id, bytes_view bytes) {
    const request_frame frame = ok(parse_request(bytes));
    const response_header header = reply_to(frame.header);
    std::string out;
    if (header.key == api_key::api_versions) {
      const api_range offered[] = {{api_key::api_versions, 0, 0},
                                   {api_key::produce, 0, plan_.newest_version},
                                   {api_key::init_producer_id, 0, 0},
                                   {api_key::metadata, 0, plan_.newest_version}};
      ok(answer_api_versions(out, frame.header, offered));
    } else if (header.key == api_key::metadata) {
      ok(encode_response(out, header, describe()));
    } else if (header.key == api_key::produce) {
      ok(encode_response(out, header, serve(id, ok(decode_body<produce_request_view>(frame)))));
    } else {
      // So late an epoch makes the producer run out of them.
      const init_producer_id_response granted{.producer_id = next_id_++,
                                              .producer_epoch = INT16_MAX - 2};
      ok(encode_response(out, header, granted));
    }
    return out;
  }

  metadata_response describe() {
    if (!last_description_.topics.empty() && one_in(4)) return last_description_;
    metadata_response_topic topic{.name = "t", .topic_id = {1, 1}};
    for (const model_partition& partition : partitions_) {
      topic.partitions.push_back(
          {.partition_index = static_cast<std::int32_t>(topic.partitions.size()),
           .leader_id = one_in(20) ? -1 : partition.leader,
           .leader_epoch = partition.leader_epoch});
    }
    return last_description_ = {.brokers = {{0}, {1}, {2}}, .topics = {topic}};
  }

  produce_response serve(std::int32_t id, const produce_request_view& produce) {
    produce_response_topic topic{.name = "t", .topic_id = {1, 1}};
    for (const auto data : produce.topic_data.front().partition_data) {
      model_partition& partition = partitions_.at(static_cast<std::size_t>(data.index));
      produce_response_partition answer{.error_code = error_code::not_leader_or_follower};
      if (partition.leader != id) {
        if (plan_.newest_version >= 10)
          answer.current_leader = {partition.leader, partition.leader_epoch};
      } else if (one_in(20)) {
        if (one_in(2)) answer.error_code = error_code::not_enough_replicas;
      } else {
        answer = partition.append(std::string(data.records->bytes()), plan_.newest_version < 8);
        if (answer.error_code == error_code::none && one_in(20)) {
          answer.error_code =
              one_in(2) ? error_code::request_timed_out : error_code::not_leader_or_follower;
        }
      }
      answer.index = data.index;
      topic.partition_responses.push_back(answer);
    }
    return {.responses = {topic}};
  }

  void check_logs() {
    std::map<std::int64_t, std::size_t> partition_of;
    std::map<stream, std::int64_t> last;
    for (std::size_t index = 0; index < partitions_.size(); ++index) {
      // A broker that has expired a producer takes any batch of it, repeated or late.
      const bool is_unguarded = partitions_[index].has_expired_producer;
      for (const std::int64_t token : partitions_[index].log) {
        const bool is_new = partition_of.emplace(token, index).second;
        if (is_unguarded) continue;
        if (!is_new && plan_.settings.acks != 1) FAIL("a duplicate of ", token);
        if (is_new && std::exchange(last[{sender_of(token), index}], token) > token) {
          FAIL("out of order: ", token);
        }
      }
    }
    for (const auto& [token, result] : results_) {
      const bool is_written = partition_of.contains(token);
      if (result.failed) {
        if (is_written && !result.may_be_written) FAIL("denied but written: ", token);
        continue;
      }
      if (!is_written) FAIL("acknowledged but lost: ", token);
      if (result.offset < 0) continue;
      const auto offset = static_cast<std::size_t>(result.offset);
      if (partitions_.at(result.partition).log.at(offset) != token)
        FAIL("a wrong offset for ", token);
    }
  }

  scenario plan_;
  detail::seeded_random random_;
  metadata_cache cache_;
  std::deque<producer> producers_;
  time_point now_ = time_point{} + 1s;
  time_point next_send_ = {};

  std::array<broker, 3> brokers_;
  std::array<model_partition, 2> partitions_;
  metadata_response last_description_;
  std::int64_t next_id_ = 0;
  bool has_restarted_ = false;

  std::size_t accepted_ = 0;
  std::map<std::int64_t, outcome> results_;
  std::map<stream, std::int64_t> last_result_;
};

/// KWIRE_SEEDS in the environment asks for a longer run.
TEST_CASE("no acknowledged record is lost, repeated or reordered") {
  const char* asked = std::getenv("KWIRE_SEEDS");
  const std::uint64_t seeds = asked != nullptr ? std::stoull(asked) : 144;
  const std::array<std::int64_t, 4> timestamps{wall_clock_ms, -1, wall_clock_ms,
                                               wall_clock_ms - model_partition::day_ms};
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    const scenario plan{
        .settings = {.acks = seed / 12 % 3 == 2 ? std::int16_t{1} : std::int16_t{-1},
                     .batch_size = seed % 5 == 0 ? 600U : 280U,
                     .buffer_memory = 6000,
                     .request_timeout_ms = 1s,
                     .delivery_timeout_ms = seed / 6 % 2 == 0 ? 600'000ms : 700ms,
                     .seed = seed},
        .newest_version = std::array<std::int16_t, 3>{3, 9, 13}.at(seed % 3),
        .has_bad_records = seed / 3 % 2 == 1,
        .producer_count = seed % 7 < 3 ? 2U : 1U,
        .timestamp = timestamps.at(seed / 36 % 4)};
    simulation(plan, seed).run();
  }
}

}  // namespace
}  // namespace kwire::test
