// One seeded run: producers and a group live through faults, and must then finish their work.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "support/cluster_clients.hpp"
#include "testing/simulation/audited_member.hpp"
#include "testing/simulation/audited_producers.hpp"
#include "testing/simulation/random_faults.hpp"

namespace kwire::test::simulation {

/// It is thrown, so that a test can show that the check works.
struct two_owners : std::runtime_error {
  explicit two_owners(std::int32_t partition)
      : runtime_error("two owners of partition " + std::to_string(partition)) {}
};

class seeded_run {
 public:
  seeded_run(std::uint64_t seed, bool is_pipeline)
      : random_(seed), plan_(random_, is_pipeline), cluster_(cluster_settings()) {
    limit_versions();
    ok(cluster_.create_topic("input", partition_count_,
                             {{"max.message.bytes", std::to_string(max_message_bytes)}}));
    if (is_pipeline) ok(cluster_.create_topic("output", most_partitions));
    if (!is_pipeline && random_.one_in(4)) hand_out_late_epochs();
  }

  [[nodiscard]] const run_plan& plan() const { return plan_; }
  [[nodiscard]] const rare_cases& met() const { return met_; }

  /// For a fault that no client could outlast. It ends with the others.
  void plant(request_fault fault) { cluster_.inject(std::move(fault)); }

  void run() {
    start_member(0);
    for (int step = 0; step < 50; ++step) {
      disturb();
      pass(random_.up_to(400ms));
    }
    faults_.end_all();
    // As with Java's client, a static member comes back without a rebalance even if its predecessor
    // was about to ask for one. Then a partition may have no owner until the next.
    const bool is_classic = plan_.protocol != rebalancing::by_broker;
    if (plan_.has_faults && plan_.has_static_members && is_classic) members_[0].reset();
    for (std::size_t seat = 0; seat < 2; ++seat) start_member(seat);
    REQUIRE_MESSAGE(run_until([this] { return producers_.is_done(); }), "a producer is stuck");
    // By then every request that was held up has had its effect.
    pass(session_timeout + 2 * request_timeout);
    producers_.expect_no_failure();
    producers_.want(6);
    REQUIRE_MESSAGE(run_until([this] { return producers_.is_done(); }), "a producer is stuck");

    const topic_logs logs = input_logs();
    producers_.check(logs);
    REQUIRE_MESSAGE(run_until([&] { return is_all_read(logs); }), "the group is stuck");
    check_what_was_read(logs);
    disband();
    check_commits(logs);
    if (plan_.is_pipeline) check_output(logs);
  }

 private:
  static constexpr std::int32_t most_partitions = 5;
  /// A round trip takes under 2 ms, so a client that spins makes over 500.
  static constexpr int most_requests_a_second = 250;
  static constexpr int most_turns_at_once = 50;

  test_cluster_settings cluster_settings() {
    test_cluster_settings settings{.brokers = broker_count,
                                   .seed = random_.next(),
                                   .internal_partitions = 2,
                                   .broker_session_timeout_ms = 2s,
                                   .replica_lag_time_max_ms = 2500ms};
    if (plan_.expires_producers() && !plan_.is_pipeline) settings.producer_id_expiration_ms = 400ms;
    settings.broker.topic_defaults["min.insync.replicas"] =
        std::to_string(plan_.min_insync_replicas);
    settings.broker.transaction_version = plan_.transaction_version;
    settings.broker.offsets_commit_timeout_ms = 1500ms;
    settings.broker.request_timeout_ms = request_timeout;
    coordinator_settings& groups = settings.broker.groups;
    groups.group_min_session_timeout_ms = session_timeout;
    groups.group_initial_rebalance_delay_ms = 200ms;
    groups.group_consumer_session_timeout_ms = session_timeout;
    groups.group_consumer_heartbeat_interval_ms = heartbeat_interval;
    settings.on_request = [this](std::int32_t /*broker*/, const request_frame& request) {
      count_request(request.header);
    };
    return settings;
  }

  void limit_versions() {
    if (plan_.brokers == release::v4_4) return;
    constexpr std::array<std::int16_t, release_count> produce = {3, 5, 7, 8, 9, 11};
    std::vector<api_range> apis = apis_of(plan_.brokers);
    // Produce v12 comes with the second transaction protocol.
    if (!plan_.is_pipeline || plan_.transaction_version < 2) {
      apis.emplace_back(api_key::produce, 0, produce.at(static_cast<std::size_t>(plan_.brokers)));
    }
    for (std::int32_t broker = 1; broker <= broker_count; ++broker) {
      for (const api_range& api : apis) cluster_.limit_versions(broker, api.key, api.versions);
    }
  }

  /// So that a producer runs out of epochs.
  void hand_out_late_epochs() {
    const auto age = [](init_producer_id_response& each) { each.producer_epoch = INT16_MAX - 2; };
    cluster_.inject({.api = api_key::init_producer_id,
                     .times = 4,
                     .edit = edit_response<init_producer_id_response>(age)});
  }

  void start_member(std::size_t seat) {
    std::optional<audited_member>& member = members_.at(seat);
    if (member) return member->subscribe();
    const std::string name = "member-" + std::to_string(seat);
    const bool is_successor = !used_seats_.insert(seat).second;
    member.emplace(cluster_, plan_, random_, history_, met_, name, is_successor);
  }

  void disturb() {
    if (random_.one_in(3)) producers_.want(1 + random_.below(std::size_t{12}));
    const std::size_t seat = random_.below(members_.size());
    std::optional<audited_member>& member = members_.at(seat);
    const int kind = random_.below(40);
    if (kind < 6) start_member(seat);
    if (kind == 6 && member) member->leave();
    if (kind == 7 && partition_count_ < most_partitions && cluster_.add_partitions("input", 1)) {
      ++partition_count_;
    }
    // The leader stays if no other replica is in sync.
    if (kind >= 8 && kind < 11) {
      static_cast<void>(cluster_.move_leader("input", random_.below(partition_count_)));
    }
    if (!plan_.has_faults) return;
    if (kind == 11) member.reset();
    if (kind == 12 && member) member->freeze(random_.up_to(random_.one_in(4) ? 10s : 4s));
    if (kind >= 24) {
      faults_.start_one(member && random_.below(3) > 0 ? member->node() : producers_.node());
    }
  }

  void turn() {
    const bool is_same_instant = std::exchange(last_turn_, cluster_.now()) == cluster_.now();
    turns_at_once_ = is_same_instant ? turns_at_once_ + 1 : 0;
    if (turns_at_once_ > most_turns_at_once) FAIL("an event loop spins");

    faults_.end_those_due();
    producers_.turn();
    for (std::size_t seat = 0; seat < members_.size(); ++seat) take_turn(seat);
    if (!faults_.may_have_misled_members()) check_owners();
  }

  void check_owners() const {
    for (std::int32_t index = 0; index < partition_count_; ++index) {
      const auto owns = [index](const auto& each) { return each && each->is_sure_to_own(index); };
      if (std::ranges::count_if(members_, owns) > 1) throw two_owners(index);
    }
  }

  /// A member that dies is started again a second later, as by a supervisor.
  void take_turn(std::size_t seat) {
    std::optional<audited_member>& member = members_.at(seat);
    if (restarts_.contains(seat) && restarts_.at(seat) <= cluster_.now()) {
      restarts_.erase(seat);
      start_member(seat);
    }
    if (!member) return;
    member->turn();
    if (!member->has_died()) return;
    member.reset();
    restarts_[seat] = cluster_.now() + 1s;
  }

  void count_request(const request_header& header) {
    if (cluster_.now() >= counted_since_ + 1s) {
      counted_since_ = cluster_.now();
      request_counts_.clear();
    }
    const std::string client(header.client_id.value_or({}));
    if (++request_counts_[{client, header.key}] > most_requests_a_second) {
      FAIL(client, " spins on ", to_string(header.key));
    }
  }

  void pass(milliseconds time) {
    cluster_.run_for(time, [this] { turn(); });
  }

  [[nodiscard]] bool run_until(const std::function<bool()>& holds) {
    const auto is_done = [&] {
      turn();
      return holds();
    };
    return cluster_.run_until(is_done, 1min);
  }

  topic_logs input_logs() {
    topic_logs logs;
    for (std::int32_t index = 0; index < partition_count_; ++index) {
      logs.push_back(cluster_.records("input", index));
    }
    return logs;
  }

  bool is_all_read(const topic_logs& logs) {
    for (std::int32_t index = 0; const auto& log : logs) {
      const auto is_at_end = [&](const auto& each) {
        return each && each->has_reached(index, log.size());
      };
      if (std::ranges::none_of(members_, is_at_end)) return false;
      ++index;
    }
    return true;
  }

  void check_what_was_read(const topic_logs& logs) {
    for (std::int32_t index = 0; const auto& log : logs) {
      if (!std::ranges::equal(log, history_[index++], {}, &test_record::value)) {
        FAIL("what was read is not what is stored");
      }
    }
  }

  void disband() {
    restarts_.clear();
    for (auto& member : members_) {
      if (member) member->leave();
    }
    const auto is_gone = [](const auto& member) { return !member || member->has_left(); };
    REQUIRE(run_until([&] { return std::ranges::all_of(members_, is_gone); }));
    for (auto& member : members_) member.reset();
  }

  void check_commits(const topic_logs& logs) {
    cluster_client client(cluster_);
    std::size_t checked = 0;
    const auto check = [&](const std::vector<partition_offset>& starts) {
      for (const partition_offset& start : starts) {
        const auto& log = logs.at(static_cast<std::size_t>(start.partition.partition));
        if (!log.empty()) REQUIRE(start.offset == std::ssize(log));
        ++checked;
      }
    };
    watched_member auditor(client.network.metadata(), {.group_id = "g"}, {.on_assigned = check});
    client.network.attach(auditor);
    std::vector<topic_partition> all;
    while (all.size() < logs.size()) all.push_back({"input", static_cast<int>(all.size())});
    ok(auditor.set_assignment(all));
    REQUIRE(run_until([&] {
      auditor.poll(cluster_.now());
      return checked == logs.size();
    }));
  }

  /// Each output is the offset of its input, so a partition has to count from 0 to its input's end.
  void check_output(const topic_logs& logs) {
    cluster_client client(cluster_);
    std::vector<std::size_t> counts(logs.size());
    const auto count = [&](fetched_records& records) {
      std::size_t& next = counts.at(static_cast<std::size_t>(records.partition().partition));
      for (const record_view& record : records) {
        REQUIRE(std::string(*record.value) == std::to_string(next++));
      }
    };
    consumer reader(client.network.metadata(), {.isolation_level = isolation_level::read_committed},
                    count);
    client.network.attach(reader);
    for (std::int32_t index = 0; index < partition_count_; ++index) {
      reader.assign({{{"output", index}, 0}});
    }
    const auto size_of = [](const auto& log) { return log.size(); };
    const auto is_complete = [&] { return std::ranges::equal(counts, logs, {}, {}, size_of); };
    REQUIRE_MESSAGE(run_until(is_complete), "an output is missing");
    // Any transaction that is still open times out meanwhile.
    pass(12s);
    REQUIRE(is_complete());
  }

  dice random_;
  run_plan plan_;
  test_cluster cluster_;
  std::int32_t partition_count_ = 3;
  random_faults faults_{cluster_, plan_, random_};
  rare_cases met_;
  audited_producers producers_{cluster_, plan_, random_, met_};
  audited_member::history history_;
  std::array<std::optional<audited_member>, 4> members_;
  std::set<std::size_t> used_seats_;
  std::map<std::size_t, time_point> restarts_;  ///< By seat.

  time_point last_turn_;
  int turns_at_once_ = 0;
  time_point counted_since_;
  std::map<std::pair<std::string, api_key>, int> request_counts_;
};

}  // namespace kwire::test::simulation
