// The followers' fetches and the leaders' ISR changes of a test cluster.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include <kwire/replication/truncation.hpp>
#include <kwire/testing/detail/controller.hpp>
#include <kwire/testing/detail/simulated_broker.hpp>
#include <kwire/testing/detail/simulation.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A follower fetches only when there may be news for it, and takes batches from its leader's log
/// without a request, so an idle partition costs nothing.
class replicator {
 public:
  replicator(simulation& world, simulated_controller& controller,
             std::deque<simulated_broker>& brokers) noexcept
      : world_(world), controller_(controller), brokers_(brokers) {}

  /// Follows up one replica that has been stirred. False if there is none.
  bool take_step() {
    if (world_.stirred.empty()) return false;
    const auto [broker, id] = world_.stirred.extract(world_.stirred.begin()).value();
    replica* const stirred = find(broker, id);
    if (stirred == nullptr) return true;
    if (!stirred->leader) {
      schedule_fetch(broker, id);
      return true;
    }
    review_isr(broker, id);
    for (const std::int32_t follower : stirred->leader->partition().replicas) {
      if (follower != broker) schedule_fetch(follower, id);
    }
    return true;
  }

  /// Call it before a broker or a link changes. What was in the way may be gone afterwards.
  void before_fault() {
    for (simulated_broker& broker : brokers_) {
      for (auto& each : broker.replicas) {
        each.second.note_polls();
        each.second.stir();
      }
    }
  }

 private:
  simulated_broker& node(std::int32_t id) { return brokers_[static_cast<std::size_t>(id - 1)]; }

  /// Null while its broker is down.
  replica* find(std::int32_t broker, const partition_id& id) {
    return world_.running.contains(broker) ? node(broker).find_replica(id) : nullptr;
  }

  void schedule_fetch(std::int32_t follower, const partition_id& id) {
    replica* const own = find(follower, id);
    if (own == nullptr || own->leader || std::exchange(own->is_fetch_due, true)) return;
    const std::int32_t leader = node(follower).state_of(id)->leader;
    world_.timers.schedule(world_.arrival(follower, leader), [this, follower, id] {
      if (replica* due = node(follower).find_replica(id)) due->is_fetch_due = false;
      fetch(follower, id);
    });
  }

  void fetch(std::int32_t follower, const partition_id& id) {
    replica* const own = find(follower, id);
    if (own == nullptr || own->leader) return;
    const partition_leadership& state = *node(follower).state_of(id);
    replica* const source =
        world_.can_talk(follower, state.leader) ? find(state.leader, id) : nullptr;
    if (source == nullptr || !source->leader) return;
    if (source->leader->partition().leader_epoch != state.leader_epoch) return;

    const std::int64_t offset = own->log.end_offset();
    const auto diverging = find_divergence(source->log.epochs, source->log.end_offset(),
                                           own->log.epochs.latest_epoch().value_or(-1), offset);
    if (diverging) {
      own->log.truncate(truncation_offset(own->log.epochs, offset, *diverging));
      own->set_high_watermark((std::min)(own->high_watermark, own->log.end_offset()));
      return schedule_fetch(follower, id);
    }
    if (source->leader->on_fetch(follower, state.leader_epoch, offset, world_.now) !=
        error_code::none) {
      return;
    }
    review_isr(state.leader, id);
    for (const memory_batch& batch : source->log.from(offset)) own->log.append(batch);
    own->set_high_watermark(source->high_watermark);
    own->log.start_offset = source->log.start_offset;
    if (own->log.end_offset() != offset) return schedule_fetch(follower, id);
    source->idle_followers.insert(follower);
  }

  void review_isr(std::int32_t broker, const partition_id& id) {
    replica* const own = find(broker, id);
    if (own == nullptr || !own->leader) return;
    partition_leader& leader = *own->leader;
    if (auto proposal = leader.next_proposal(world_.now))
      own->unsent_proposal = std::move(proposal);
    if (own->unsent_proposal && node(broker).reaches_controller()) {
      const error_code code = controller_.alter(id, *std::exchange(own->unsent_proposal, {}));
      if (code != error_code::none) static_cast<void>(leader.on_proposal_failed(code, world_.now));
    }
    if (own->set_high_watermark(leader.high_watermark())) {
      node(broker).handler->on_partition_changed(id.topic, id.index);
      own->stir();
    }
    if (leader.next_deadline() == own->lag_check.first) return;
    world_.timers.cancel(own->lag_check);
    own->lag_check = world_.timers.schedule(leader.next_deadline(),
                                            [this, broker, id] { review_isr(broker, id); });
  }

  simulation& world_;
  simulated_controller& controller_;
  std::deque<simulated_broker>& brokers_;
};

}  // namespace KWIRE_NAMESPACE::detail
