// Faults of every kind that a test cluster has. Each ends by itself after a while.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include <kwire/testing/test_cluster.hpp>

#include "testing/simulation/plan.hpp"

namespace kwire::test::simulation {

class random_faults {
 public:
  random_faults(test_cluster& cluster, const run_plan& plan, dice& random)
      : cluster_(cluster), plan_(plan), random_(random) {}

  /// `client` is the one that suffers, if it is a fault of a client's links.
  void start_one(std::int32_t client) {
    const int kind = random_.below(20);
    if (kind < 2) {
      halt_broker();
    } else if (kind < 4) {
      break_link(random_.pick({client, test_cluster::clients}), any_broker());
    } else if (kind == 4) {
      break_link(client, test_cluster::everyone);
    } else if (kind == 5) {
      break_link(any_broker(), any_broker());
    } else if (kind == 6 && plan_.has_stale_brokers) {
      const std::int32_t other = random_.pick({test_cluster::controller, test_cluster::everyone});
      stale_until_ = std::max(stale_until_, break_link(any_broker(), other));
    } else if (kind == 7) {
      throttle_broker();
    } else if (kind == 8) {
      move_coordinator();
    } else if (kind < 13) {
      spoil(produce_fault());
    } else {
      spoil(plan_.is_pipeline && random_.one_in(2) ? transaction_fault() : reading_fault());
    }
  }

  void end_those_due() {
    while (!endings_.empty() && endings_.begin()->first <= cluster_.now()) {
      endings_.extract(endings_.begin()).mapped()();
    }
  }

  void end_all() {
    endings_.clear();
    cluster_.heal();
  }

  /// A coordinator that has not heard that it is deposed goes on answering heartbeats, as Kafka's
  /// does. Its members then believe in their sessions for too long.
  [[nodiscard]] bool may_have_misled_members() const {
    return cluster_.now() < stale_until_ + session_timeout;
  }

 private:
  using code = error_code;
  using fate = request_fault::fate;

  std::int32_t any_broker() { return 1 + random_.below(broker_count); }

  /// Returns a time by which the fault has had its last effect.
  time_point end_later(std::function<void()> ending) {
    const time_point end = cluster_.now() + random_.up_to(random_.one_in(2) ? 1s : 6s);
    endings_.emplace(end, std::move(ending));
    return end + longest_delay + 100ms;
  }

  void halt_broker() {
    const std::int32_t broker = any_broker();
    if (random_.one_in(2)) {
      cluster_.stop(broker);
    } else {
      cluster_.crash(broker);
    }
    end_later([this, broker] { cluster_.restart(broker); });
  }

  time_point break_link(std::int32_t one, std::int32_t other) {
    const int kind = random_.below(3);
    if (kind == 0) cluster_.delay_link(one, other, random_.up_to(longest_delay));
    if (kind == 1) cluster_.drop_link(one, other);
    if (kind == 2) cluster_.cut_link(one, other);
    return end_later([this, one, other] { cluster_.restore_link(one, other); });
  }

  void throttle_broker() {
    const std::int32_t broker = any_broker();
    cluster_.throttle(broker, random_.up_to(1s));
    end_later([this, broker] { cluster_.throttle(broker, 0ms); });
  }

  /// It stays where it is if no other replica is in sync.
  void move_coordinator() {
    if (plan_.is_pipeline && random_.one_in(2)) {
      const std::string id = "member-" + std::to_string(random_.below(4));
      static_cast<void>(cluster_.move_coordinator(id, coordinator_type::transaction));
    } else {
      static_cast<void>(cluster_.move_coordinator("g"));
    }
  }

  /// Half of the time the broker gives no error, and the answer is late, lost or throttled.
  void spoil(request_fault fault) {
    const int kind = random_.below(8);
    if (kind < 4) fault = {.api = fault.api, .is_carried_out = random_.one_in(2)};
    if (kind == 0) fault.response = fate::lost;
    if (kind == 1) fault.response = fate::disconnected;
    if (kind == 2) fault.delay = random_.up_to(request_timeout + 1s);
    if (kind == 3) fault.throttle_time = random_.up_to(1s);
    fault.times = random_.pick<std::size_t>({1, 1, 1, 2, 4});
    cluster_.inject(std::move(fault));
  }

  request_fault produce_fault() {
    if (random_.one_in(4)) {
      return {.error = random_.pick({code::not_enough_replicas, code::corrupt_message})};
    }
    return {.error = random_.pick({code::not_leader_or_follower, code::not_leader_or_follower,
                                   code::request_timed_out, code::kafka_storage_error,
                                   code::not_enough_replicas_after_append}),
            .is_carried_out = random_.one_in(2)};
  }

  /// A coordinator may say these of a write that its successor then finds.
  request_fault coordinator_fault(api_key api) {
    return {.api = api,
            .error = random_.pick({code::not_coordinator, code::coordinator_not_available,
                                   code::coordinator_load_in_progress}),
            .is_carried_out = random_.one_in(3)};
  }

  request_fault transaction_fault() {
    const api_key api =
        random_.pick({api_key::init_producer_id, api_key::add_partitions_to_txn,
                      api_key::add_offsets_to_txn, api_key::txn_offset_commit, api_key::end_txn});
    if (api == api_key::txn_offset_commit || !random_.one_in(4)) return coordinator_fault(api);
    return {api, {}, {}, 1, code::concurrent_transactions};
  }

  request_fault reading_fault() {
    const bool is_classic = plan_.protocol != rebalancing::by_broker;
    const api_key membership =
        is_classic ? random_.pick({api_key::join_group, api_key::sync_group, api_key::heartbeat,
                                   api_key::heartbeat, api_key::leave_group})
                   : api_key::consumer_group_heartbeat;
    const auto answer = [this](api_key api, std::initializer_list<code> errors) {
      return request_fault{.api = api, .error = random_.pick(errors)};
    };
    switch (random_.below(10)) {
      case 0:
        return answer(api_key::fetch, {code::not_leader_or_follower, code::unknown_leader_epoch,
                                       code::fetch_session_id_not_found});
      case 1:
        return answer(random_.pick({api_key::list_offsets, api_key::offset_for_leader_epoch}),
                      {code::not_leader_or_follower, code::fenced_leader_epoch});
      case 2:
        return answer(api_key::find_coordinator, {code::coordinator_not_available});
      case 3:
        return {.api = random_.pick({api_key::metadata, api_key::api_versions}),
                .response = fate::disconnected};
      case 4:
        if (!is_classic) return answer(membership, {code::fenced_member_epoch});
        // A coordinator that calls for a rebalance has renewed the session.
        return {.api = api_key::heartbeat,
                .error = random_.pick({code::rebalance_in_progress, code::illegal_generation}),
                .is_carried_out = true};
      case 5:
      case 6:
        return coordinator_fault(random_.pick(
            {api_key::offset_commit, api_key::offset_fetch, api_key::init_producer_id}));
      default:
        return coordinator_fault(membership);
    }
  }

  static constexpr milliseconds longest_delay = 1500ms;

  test_cluster& cluster_;
  const run_plan& plan_;
  dice& random_;
  std::multimap<time_point, std::function<void()>> endings_;
  time_point stale_until_;
};

}  // namespace kwire::test::simulation
