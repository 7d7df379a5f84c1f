// A producer against three model brokers that lose replies, drop connections and move leaders.
// Time jumps to the next deadline, so a deadline that is missing or never passes shows too.
#include <array>
#include <cstdlib>

#include <kwire/producer/producer.hpp>

#include "producer/model_partition.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

struct scenario {
  producer_settings settings;
  std::int16_t newest_version = 13;
  bool has_bad_records = false;
};

class simulation {
 public:
  simulation(const scenario& plan, std::uint64_t seed)
      : plan_(plan), random_(seed), producer_(cache_, plan.settings) {
    const api_range ours[] = {producer::apis[0], producer::apis[1], metadata_cache::apis[0]};
    const api_range theirs[] = {
        {api_key::produce, 0, plan.newest_version},
        {api_key::init_producer_id, 0, 0},
        {api_key::metadata, 0, plan.newest_version == 3 ? std::int16_t{4} : plan.newest_version}};
    versions_ = negotiated_versions(ours, theirs);
    for (model_partition& partition : partitions_) partition.leader = random_.below(3);
  }

  void run() {
    for (int turns = 0; results_.size() < record_count; ++turns) {
      if (turns > 20'000 || now_ == never) FAIL("the producer is stuck");
      producer_.take_results(now_, [this](const record_result& result) { note(result); });
      const time_point next_send = send_some();
      time_point next = never;
      for (std::int32_t id = 0; id < 3; ++id) next = (std::min)(next, ask(id));
      now_ = (std::max)(now_,
                        (std::min)({next, next_send, producer_.next_deadline(), cache_deadline()}));
      for (std::int32_t id = 0; id < 3; ++id) act(id);
    }
    CHECK(producer_.pending() == 0);
    check_logs();
  }

 private:
  static constexpr std::size_t record_count = 150;

  struct sent_batch {
    std::size_t partition;
    std::string bytes;
  };
  struct request {
    api_key key;
    time_point due;
    std::vector<sent_batch> batches = {};
    bool has_ids = false;
  };
  struct broker {
    std::deque<request> requests;
    time_point down_until = {};
  };
  struct outcome {
    std::size_t partition;
    std::int64_t offset;
    bool failed;
    bool may_be_written;
  };

  bool one_in(int count) { return random_.below(count) == 0; }
  std::chrono::milliseconds up_to(int most) {
    return std::chrono::milliseconds(random_.below(most + 1));
  }
  broker& broker_at(std::int32_t id) { return brokers_.at(static_cast<std::size_t>(id)); }
  [[nodiscard]] time_point cache_deadline() const {
    return cache_.next_deadline() > now_ ? cache_.next_deadline() : never;
  }

  void note(const record_result& result) {
    const auto token = static_cast<std::int64_t>(result.token);
    const auto partition = static_cast<std::size_t>(result.partition);
    const outcome noted{partition, result.offset, result.error != nullptr, result.may_be_written};
    if (!results_.emplace(token, noted).second) FAIL("a second result for ", token);
    if (std::exchange(last_result_.at(partition), token) > token) FAIL("a late result for ", token);
    const bool may_fail = plan_.has_bad_records || plan_.settings.delivery_timeout_ms < 1min;
    if (noted.failed && !may_fail) FAIL(result.error->message());
  }

  time_point send_some() {
    if (now_ < next_send_) return next_send_;
    static const std::string filler(model_partition::max_message_bytes, 'v');
    for (int burst = 1 + random_.below(30); burst > 0; --burst) {
      if (accepted_ == record_count) return never;
      producer_record record{.topic = "t",
                             .timestamp = static_cast<std::int64_t>(accepted_),
                             .value = std::string_view(filler).substr(0, random_.below(150U)),
                             .token = accepted_};
      if (plan_.has_bad_records && one_in(40)) record.key = "invalid";
      if (plan_.has_bad_records && one_in(40)) record.value = filler;
      const auto sent = producer_.send(record, now_);
      if (!sent && !is_retriable(sent.error().code())) FAIL(sent.error().message());
      if (!sent) return never;
      ++accepted_;
    }
    return next_send_ = now_ + up_to(40);
  }

  /// Takes what the client has for this broker. Returns when the broker will next act.
  time_point ask(std::int32_t id) {
    broker& node = broker_at(id);
    if (producer_.is_overdue(id, now_)) disconnect(id);
    if (now_ < node.down_until) return node.down_until;
    const auto due = [&] { return now_ + (one_in(60) ? 2s : up_to(10)); };
    if (cache_.next_request(id, versions_, now_))
      node.requests.push_back({api_key::metadata, due()});
    while (producer_.wants(id)) {
      const auto next = producer_.next_request(id, versions_, now_);
      if (!next) break;
      node.requests.push_back({api_key::init_producer_id, due()});
      const auto* produce = std::get_if<outgoing<produce_request_view>>(&*next);
      if (produce == nullptr) continue;
      ok(encoded_size(produce->request, produce->version));
      request& queued = node.requests.back();
      queued.key = api_key::produce;
      queued.has_ids = produce->version.value >= 13;
      for (const auto partition : produce->request.topic_data.front().partition_data) {
        queued.batches.push_back(
            {static_cast<std::size_t>(partition.index), std::string(partition.records->bytes())});
      }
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
    if (one_in(15)) return disconnect(id);

    const request next = std::move(node.requests.front());
    node.requests.pop_front();
    if (next.key == api_key::metadata) {
      cache_.on_response(id, describe(), now_);
    } else if (next.key == api_key::produce) {
      producer_.on_response(id, serve(id, next), now_);
    } else {
      // So late an epoch makes the producer run out of them.
      const init_producer_id_response granted{.producer_id = next_id_++,
                                              .producer_epoch = INT16_MAX - 2};
      producer_.on_response(id, granted, now_);
    }
  }

  /// The broker acts on some of the requests, but no reply gets through.
  void disconnect(std::int32_t id) {
    broker& node = broker_at(id);
    node.requests.resize(random_.below(node.requests.size() + 1));
    for (const request& each : std::exchange(node.requests, {})) serve(id, each);
    if (one_in(2)) {
      for (model_partition& partition : partitions_) partition.restart();
    }
    node.down_until = now_ + 1ms + up_to(300);
    cache_.on_disconnect(id, now_);
    producer_.on_disconnect(id, now_);
  }

  metadata_response describe() {
    if (!last_description_.topics.empty() && one_in(4)) return last_description_;
    metadata_response_topic topic{.name = "t"};
    if (plan_.newest_version >= 10) topic.topic_id = {1, 1};
    for (const model_partition& partition : partitions_) {
      topic.partitions.push_back(
          {.partition_index = static_cast<std::int32_t>(topic.partitions.size()),
           .leader_id = one_in(20) ? -1 : partition.leader,
           .leader_epoch = partition.leader_epoch});
    }
    return last_description_ = {.brokers = {{0}, {1}, {2}}, .topics = {topic}};
  }

  produce_response serve(std::int32_t id, const request& produce) {
    produce_response_topic topic{.name = "t"};
    if (produce.has_ids) topic = {.topic_id = {1, 1}};
    for (const auto& [index, bytes] : produce.batches) {
      model_partition& partition = partitions_.at(index);
      produce_response_partition answer{.error_code = error_code::not_leader_or_follower};
      if (partition.leader != id) {
        if (plan_.newest_version >= 10)
          answer.current_leader = {partition.leader, partition.leader_epoch};
      } else if (one_in(20)) {
        answer.error_code = error_code::not_enough_replicas;
      } else {
        answer = partition.append(bytes, plan_.newest_version < 8);
        if (answer.error_code == error_code::none && one_in(20)) {
          answer.error_code =
              one_in(2) ? error_code::request_timed_out : error_code::not_leader_or_follower;
        }
      }
      answer.index = static_cast<std::int32_t>(index);
      topic.partition_responses.push_back(answer);
    }
    return {.responses = {topic}};
  }

  void check_logs() {
    const bool may_repeat = plan_.settings.acks == 1;
    std::map<std::int64_t, std::size_t> partition_of;
    for (std::size_t index = 0; index < partitions_.size(); ++index) {
      std::int64_t last = -1;
      for (const std::int64_t token : partitions_[index].log) {
        const bool is_new = partition_of.emplace(token, index).second;
        if (!is_new && !may_repeat) FAIL("a duplicate of ", token);
        if (is_new && std::exchange(last, token) > token) FAIL("out of order: ", token);
      }
    }
    for (const auto& [token, result] : results_) {
      const bool is_written = partition_of.contains(token);
      if (!result.failed && !is_written) FAIL("acknowledged but lost: ", token);
      if (result.failed && is_written && !result.may_be_written)
        FAIL("denied but written: ", token);
      if (result.offset < 0) continue;
      const auto offset = static_cast<std::size_t>(result.offset);
      if (partitions_.at(result.partition).log.at(offset) != token)
        FAIL("a wrong offset for ", token);
    }
  }

  scenario plan_;
  detail::seeded_random random_;
  metadata_cache cache_;
  producer producer_;
  negotiated_versions versions_;
  time_point now_ = time_point{} + 1s;
  time_point next_send_ = {};

  std::array<broker, 3> brokers_;
  std::array<model_partition, 2> partitions_;
  metadata_response last_description_;
  std::int64_t next_id_ = 0;

  std::size_t accepted_ = 0;
  std::map<std::int64_t, outcome> results_;
  std::array<std::int64_t, 2> last_result_ = {};
};

/// KWIRE_SEEDS in the environment asks for a longer run.
TEST_CASE("no acknowledged record is lost, repeated or reordered") {
  const char* asked = std::getenv("KWIRE_SEEDS");
  const std::uint64_t seeds = asked != nullptr ? std::stoull(asked) : 72;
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
        .has_bad_records = seed / 3 % 2 == 1};
    simulation(plan, seed).run();
  }
}

}  // namespace
}  // namespace kwire::test
