// A group on a real broker that our members share with a Java consumer and kcat.
#pragma once

#include <cstdlib>
#include <list>
#include <map>
#include <sstream>

#include <asio/io_context.hpp>

#include <kwire/asio/client.hpp>
#include <kwire/compression/gzip.hpp>
#include <kwire/consumer/consumer.hpp>
#include <kwire/group/member.hpp>
#include <kwire/network/network_client.hpp>

#include "group/live/child.hpp"
#include "support/broker_releases.hpp"

namespace kwire::test {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  REQUIRE_MESSAGE(value != nullptr, "run this test under tools/kafka/broker");
  return value;
}

inline client_settings link_settings() {
  return {.network = {.bootstrap_servers = environment("KAFKA_BOOTSTRAP"),
                      .metadata = {.metadata_max_age_ms = 1s, .allow_auto_create_topics = false}}};
}

/// A part that sees only the versions in `spoken`.
template <class Part>
struct narrowed_part : Part {
  using Part::Part;

  std::optional<typename Part::request> next_request(std::int32_t broker,
                                                     const negotiated_versions& versions,
                                                     time_point now) {
    return Part::next_request(broker, versions.narrowed_to(spoken), now);
  }

  std::vector<api_range> spoken;
};

/// Our consumer and member, speaking no versions but those of `apis`.
struct our_client {
  our_client(const member_settings& settings, const std::vector<api_range>& apis)
      : reader(
            cache,
            {.auto_offset_reset = offset_reset::earliest,
             .isolation_level = isolation_level::read_committed,
             .fetch_max_wait_ms = 100ms},
            [this](fetched_records& records) { on_records(records); }, gzip),
        member(cache, settings, listener_for(reader)) {
    reader.spoken = member.spoken = apis;
    link.network().attach(reader);
    link.network().attach(member);
    ok(member.subscribe({settings.group_id}));
  }

  void on_records(fetched_records& records) {
    for (const record_view& record : records) {
      seen.emplace_back(records.partition().partition, record.offset);
    }
  }

  void turn() {
    const time_point now = steady_clock::now();
    member.poll(now);
    member.take_errors(now, [&](const client_error& failure) { errors.push_back(failure.code()); });
    reader.take_errors(now, [&](const consumer_error& each) {
      const bool is_excused = expects_outage && each.error.code() == error_code::request_timed_out;
      REQUIRE_MESSAGE(is_excused, each.error.message());
    });
    link.wake();
    io.run_for(20ms);
  }

  std::vector<std::pair<std::int32_t, std::int64_t>> seen;
  std::vector<error_code> errors;
  bool expects_outage = false;
  asio::io_context io{1};
  gzip_codec gzip;
  asio_client link{io.get_executor(), link_settings()};
  metadata_cache& cache = link.network().metadata();
  narrowed_part<consumer> reader;
  narrowed_part<consumer_group_member> member;
};

/// The group and its topic have the same name.
class mixed_group {
 public:
  mixed_group(std::string name, const partition_assignor& assignor, int partitions = 6)
      : name_(std::move(name)), assignor_(assignor.name), partitions_(partitions) {
    settings = {.group_id = name_, .heartbeat_interval_ms = 200ms, .seed = 1};
    settings.partition_assignment_strategy = {assignor};
    settings.partition_assignment_strategy[0].assign = [this, assignor](auto members, auto topics) {
      largest_group_led = (std::max)(largest_group_led, members.size());
      return assignor.assign(members, topics);
    };
    tell("create", std::to_string(partitions));
  }

  void add_ours(const std::vector<api_range>& apis = apis_of(release::v4_4)) {
    ours.emplace_back(settings, apis);
  }

  void add_java() {
    tell("join", settings.group_protocol == group_protocol::classic ? assignor_ : "consumer");
  }

  void add_kcat() {
    kcat_.emplace("kcat -q -u -b " + environment("KAFKA_BOOTSTRAP") + " -f 'record %t %p %o\\n'" +
                  " -X auto.offset.reset=earliest -X heartbeat.interval.ms=200" +
                  " -X partition.assignment.strategy=" + assignor_ + " -G " + name_ + ' ' + name_);
  }

  void remove_ours() {
    ours.front().member.leave();
    until("our member has left", [&] { return ours.front().member.has_left(); });
    CHECK(ours.front().errors.empty());
    ours.pop_front();
  }

  /// Runs `tools/kafka/broker` on the cluster, while the members go on.
  void run_broker_tool(const std::string& command) {
    child script(KWIRE_SOURCE_DIR "/tools/kafka/broker " + command + ' ' +
                 environment("KAFKA_CLUSTER"));
    until(command, [&] { return !script.next_line() && script.has_ended; });
  }

  /// Gives a command to Peer.java, and returns its answer.
  std::string tell(const std::string& command, const std::string& argument = "") {
    java().write(command + ' ' + name_ + ' ' + argument);
    until(command, [&] { return answer_.has_value(); });
    return *std::exchange(answer_, std::nullopt);
  }

  void grow(int partitions) { tell("grow", std::to_string(partitions_ = partitions)); }

  /// Waits until the broker shows an equal share for so many members. Returns the coordinator.
  std::string await_members(int count) {
    std::string goal = "Stable";
    for (int index = 0; index < count; ++index) goal += ' ' + std::to_string(partitions_ / count);
    goal += " on ";
    std::string shown;
    until(goal, [&] {
      for (int pause = 0; pause < 5; ++pause) turn();
      return (shown = tell("describe")).starts_with(goal);
    });
    return shown.substr(goal.size());
  }

  /// Adds a record to each partition. Returns how many of them each kind of client read.
  std::map<std::string, int> produce_and_read() {
    counts_.clear();
    total_ = 0;
    tell("produce", std::to_string(partitions_));
    until("the records are read", [&] { return total_ >= partitions_; });
    return counts_;
  }

  void until(const std::string& goal, const std::function<bool()>& is_reached) {
    const time_point deadline = steady_clock::now() + 120s;
    while (!is_reached()) {
      REQUIRE_MESSAGE(steady_clock::now() < deadline, name_, ": gave up waiting for: ", goal);
      turn();
    }
  }

  member_settings settings;
  std::list<our_client> ours;
  std::size_t largest_group_led = 0;
  /// Off for a topic whose offsets have gaps.
  bool checks_order = true;

 private:
  static child& java() {
    static child peer(KWIRE_SOURCE_DIR "/tools/kafka/java newest " KWIRE_SOURCE_DIR
                                       "/tests/group/live/Peer.java");
    return peer;
  }

  void turn() {
    if (ours.empty()) ::usleep(20'000);
    for (our_client& each : ours) {
      each.turn();
      if (!checks_order) continue;
      for (const auto& [partition, offset] : std::exchange(each.seen, {})) {
        count("kwire", partition, offset);
      }
    }
    read_lines("java", java());
    if (kcat_) read_lines("kcat", *kcat_);
  }

  void read_lines(const std::string& who, child& from) {
    while (const auto line = from.next_line()) {
      std::istringstream words(*line);
      std::string kind, topic;
      std::int32_t partition = 0;
      std::int64_t offset = 0;
      words >> kind >> topic >> partition >> offset;
      if (kind == "answer") answer_ = line->substr(kind.size() + 1);
      if (kind == "record" && topic == name_) count(who, partition, offset);
    }
    REQUIRE_MESSAGE(!from.has_ended, who, " has stopped");
  }

  /// Each record has to be read once, and in order, by the group as a whole.
  void count(const std::string& who, std::int32_t partition, std::int64_t offset) {
    CHECK_MESSAGE(offset == next_offsets_[partition]++, who, " read partition ", partition);
    ++counts_[who];
    ++total_;
  }

  std::string name_;
  std::string assignor_;
  int partitions_;
  std::optional<child> kcat_;
  std::optional<std::string> answer_;
  std::map<std::int32_t, std::int64_t> next_offsets_;
  std::map<std::string, int> counts_;
  int total_ = 0;
};

}  // namespace kwire::test
