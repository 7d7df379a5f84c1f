// The brokers and the controller of a test cluster, and what makes them come and go.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include <kwire/testing/detail/controller.hpp>
#include <kwire/testing/detail/replicator.hpp>
#include <kwire/testing/detail/simulated_broker.hpp>
#include <kwire/testing/detail/simulation.hpp>
#include <kwire/testing/detail/switchboard.hpp>

namespace KWIRE_NAMESPACE::detail {

class cluster_nodes {
 public:
  explicit cluster_nodes(test_cluster_settings chosen) : world(std::move(chosen)) {
    test_cluster_settings& settings = world.settings;
    precondition(settings.brokers >= 1 && settings.partitions >= 1 &&
                     settings.replication_factor >= 1 && settings.internal_partitions >= 1,
                 "a test cluster needs at least one broker, partition and replica");
    precondition(settings.ports.empty() || std::cmp_equal(settings.ports.size(), settings.brokers),
                 "a test cluster needs one port for each broker");
    broker_settings& each = settings.broker;
    each.cluster_id = to_string(world.new_id());
    each.num_partitions = settings.partitions;
    each.offsets_topic_num_partitions = settings.internal_partitions;
    each.transaction_state_log_num_partitions = settings.internal_partitions;
    each.default_replication_factor = (std::min)(settings.replication_factor, settings.brokers);
    each.offsets_topic_replication_factor = each.default_replication_factor;
    each.transaction_state_log_replication_factor = each.default_replication_factor;
    for (std::int32_t id = 1; id <= settings.brokers; ++id) {
      const std::int32_t port = settings.ports.empty() ? 9091 + id : settings.ports[brokers.size()];
      brokers.emplace_back(world, controller, broker_info{id, settings.host, port});
      brokers.back().publish = [this] { publish(); };
    }
    review_brokers();
    expire_producers();
    settle();
  }

  simulation world;
  simulated_controller controller{world};
  std::deque<simulated_broker> brokers;
  switchboard lines{world, brokers};
  /// Set when the controller changes something, which a test may be waiting for.
  bool has_changed = false;

  simulated_broker& broker(std::int32_t id) {
    precondition(id >= 1 && id <= world.settings.brokers, "the test cluster has no such broker");
    return brokers[static_cast<std::size_t>(id - 1)];
  }

  void halt(std::int32_t id, bool is_crash) {
    simulated_broker& halted = broker(id);
    halted.wants_to_run = false;
    if (!halted.handler) return;
    replicator_.before_fault();
    if (!is_crash && halted.reaches_controller()) {
      controller.fence(id);
      settle();
    }
    halted.has_crashed = is_crash;
    halted.halt();
    world.running.erase(id);
    lines.on_broker_halted(id);
    review_brokers();
    settle();
  }

  void restart(std::int32_t id) {
    halt(id, /*is_crash=*/false);
    broker(id).wants_to_run = true;
    replicator_.before_fault();
    review_brokers();
    settle();
  }

  void set_link(const link_rule& rule) {
    replicator_.before_fault();
    world.set_link(rule);
    lines.review_connections();
    review_brokers();
    settle();
  }

  [[nodiscard]] time_point next_deadline() const noexcept {
    time_point next = world.timers.next_deadline();
    for (const simulated_broker& each : brokers) {
      if (each.handler) next = (std::min)(next, each.handler->next_deadline());
    }
    return next;
  }

  /// Moves the clock to the next thing that is due, and does it. False if none is up to `limit`.
  bool take_step(time_point limit) {
    const time_point next = next_deadline();
    if (next > limit || next == never) return false;
    world.now = (std::max)(world.now, next);
    world.timers.run_one(world.now);
    settle();
    return true;
  }

  /// Does all that follows from a change without time passing.
  void settle() {
    for (bool is_busy = true; is_busy;) {
      publish();
      is_busy = replicator_.take_step();
      while (replicator_.take_step()) {
      }
      for (simulated_broker& each : brokers) {
        if (!each.handler) continue;
        if (each.handler->next_deadline() <= world.now) {
          each.handler->advance(world.timestamp(), world.now);
          is_busy = true;
        }
        while (lines.drain(each)) is_busy = true;
      }
    }
  }

 private:
  void publish() {
    if (controller.changes.empty() && !controller.have_brokers_changed) return;
    has_changed = true;
    controller.have_brokers_changed = false;
    const metadata_delta changes = std::exchange(controller.changes, {});
    for (simulated_broker& each : brokers) {
      for (const auto& [name, partitions] : changes) {
        each.unheard[name].insert(partitions.begin(), partitions.end());
      }
      inform(each);
    }
  }

  /// Metadata is at a broker at once, unless its link to the controller is slow or down.
  void inform(simulated_broker& target) {
    const auto deliver = [&target] {
      if (target.handler && target.reaches_controller()) target.catch_up();
    };
    const std::chrono::milliseconds delay = world.link(target.info.id, controller_node).delay;
    if (delay.count() <= 0) return deliver();
    world.timers.schedule(later(world.now, delay), deliver);
  }

  /// Starts, unfences or begins to time out each broker, by whether the controller hears from it.
  void review_brokers() {
    for (simulated_broker& each : brokers) {
      const std::int32_t id = each.info.id;
      if (!each.wants_to_run || !each.reaches_controller()) {
        if (session_ends_.contains(id)) continue;
        const time_point end = later(world.now, world.settings.broker_session_timeout_ms);
        session_ends_[id] = world.timers.schedule(end, [this, id] { controller.fence(id); });
        continue;
      }
      if (const auto session = session_ends_.extract(id)) world.timers.cancel(session.mapped());
      if (!each.handler || !controller.is_live(id)) {
        controller.unfence(each.info, std::exchange(each.has_crashed, false));
        publish();
      }
      if (each.handler) {
        inform(each);
      } else {
        world.running.insert(id);
        each.start();
      }
    }
  }

  void expire_producers() {
    const std::chrono::milliseconds age = world.settings.producer_id_expiration_ms;
    for (simulated_broker& each : brokers) {
      for (auto& entry : each.replicas) {
        entry.second.log.producers.expire(world.timestamp(),
                                          {.producer_id_expiration_ms = age.count()});
      }
    }
    using std::chrono::milliseconds;
    const milliseconds interval = std::clamp(age, milliseconds(1), milliseconds(600'000));
    world.timers.schedule(later(world.now, interval), [this] { expire_producers(); });
  }

  replicator replicator_{world, controller, brokers};
  std::map<std::int32_t, timer_queue::handle> session_ends_;
};

}  // namespace KWIRE_NAMESPACE::detail
