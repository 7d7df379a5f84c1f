// Three replicas and a controller, with crashes, lost messages and stale leaders.
#include <array>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include <kwire/replication/election.hpp>
#include <kwire/replication/partition_leader.hpp>
#include <kwire/replication/truncation.hpp>

#include "support/check.hpp"

namespace simulation {

using namespace kwire;

constexpr std::int32_t replica_count = 3;

struct entry {
  std::int32_t epoch;
  int value;
  friend bool operator==(const entry&, const entry&) = default;
};

struct replica {
  std::vector<entry> log;
  leader_epoch_cache epochs;
  std::int64_t high_watermark = 0;
  bool is_up = true;
  partition_leadership known;  // The controller's state as last heard, which may be stale.

  std::optional<partition_leader> leader;
  std::map<std::int64_t, int> unacknowledged;  // By offset.
  std::optional<isr_proposal> proposal;

  [[nodiscard]] std::int64_t end() const { return static_cast<std::int64_t>(log.size()); }

  void append(const entry& next) {
    epochs.assign(next.epoch, end());
    log.push_back(next);
  }

  void truncate(std::int64_t offset) {
    log.resize(static_cast<std::size_t>(offset));
    epochs.truncate_from_end(offset);
    high_watermark = std::min(high_watermark, offset);
  }

  void resign() {
    leader.reset();
    proposal.reset();
    unacknowledged.clear();
  }
};

class cluster {
 public:
  cluster(unsigned seed, bool unclean) : random_(seed) {
    settings_.unclean_leader_election_enable = unclean;
  }

  void run() {
    for (int step = 0; step < 1500; ++step) {
      now_ += std::chrono::milliseconds(pick(100));
      const std::int32_t id = pick(replica_count);
      const int action = pick(100);
      if (action < 1) crash(id);
      if (action >= 1 && action < 8) node(id).is_up = true;
      if (action >= 8 && action < 12) elect(pick(5) == 0 ? id : -1);
      if (action >= 12 && action < 25) hear_controller(id);
      if (action >= 25 && action < 45) produce(id);
      if (action >= 45 && action < 80) fetch(id, pick(5) == 0);
      if (action >= 80) propose(id);
    }
    heal();
  }

  [[nodiscard]] bool logs_agree() const {
    return nodes_[0].log == nodes_[1].log && nodes_[1].log == nodes_[2].log &&
           state_.isr.size() == replica_count;
  }

  [[nodiscard]] std::size_t acknowledged() const { return acknowledged_.size(); }
  [[nodiscard]] std::int32_t elections() const { return state_.leader_epoch; }

  [[nodiscard]] int lost() const {
    int count = 0;
    const std::vector<entry>& log = nodes_[0].log;
    for (const auto& [offset, value] : acknowledged_)
      count += offset >= log.size() || log[offset].value != value ? 1 : 0;
    return count;
  }

 private:
  static std::size_t index(std::int32_t id) { return static_cast<std::size_t>(id); }
  replica& node(std::int32_t id) { return nodes_.at(index(id)); }
  int pick(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }

  /// With min.insync.replicas=2, Kafka promises to survive one replica that loses its tail.
  void crash(std::int32_t id) {
    replica& crashed = node(id);
    crashed.is_up = false;
    crashed.resign();
    if (damaged_ == -1 && pick(2) == 0) {
      damaged_ = id;
      crashed.truncate(std::max<std::int64_t>(0, crashed.end() - pick(20)));
      elect(-1, {id});
    } else {
      elect(-1);
    }
    crashed.known = state_;
  }

  /// The controller may take a broker that is only cut off from it for dead.
  void elect(std::int32_t cut_off, std::vector<std::int32_t> restarted = {}) {
    std::vector<std::int32_t> reachable = active();
    std::erase(reachable, cut_off);
    elect_leader(state_, {reachable, std::move(restarted), pick(8) == 0}, settings_);
  }

  std::vector<std::int32_t> active() {
    std::vector<std::int32_t> up = state_.replicas;
    std::erase_if(up, [&](std::int32_t id) { return !node(id).is_up; });
    return up;
  }

  void hear_controller(std::int32_t id) {
    replica& self = node(id);
    if (!self.is_up) return;
    if (self.known.leader_epoch != state_.leader_epoch) self.resign();
    if (self.known.partition_epoch != state_.partition_epoch) self.proposal.reset();
    self.known = state_;
    if (self.leader) {
      self.leader->on_update(state_, now_);
    } else if (state_.leader == id) {
      self.epochs.assign(state_.leader_epoch, self.end());
      self.leader.emplace(state_, leader_start{self.end(), self.high_watermark}, settings_, now_);
    }
    acknowledge(self);
  }

  void produce(std::int32_t id) {
    replica& self = node(id);
    if (!self.leader || self.leader->check_produce(-1) != error_code::none) return;
    self.unacknowledged[self.end()] = ++last_value_;
    self.append({self.known.leader_epoch, last_value_});
    self.leader->on_append(self.end(), now_);
    acknowledge(self);
  }

  void acknowledge(replica& self) {
    if (!self.leader) return;
    self.high_watermark = self.leader->high_watermark();
    std::erase_if(self.unacknowledged, [&](const auto& waiting) {
      const std::optional<error_code> answer = self.leader->acknowledgement(-1, waiting.first + 1);
      if (answer == error_code::none) acknowledged_.emplace_back(waiting);
      return answer.has_value();
    });
  }

  void fetch(std::int32_t id, bool loses_reply) {
    replica& self = node(id);
    if (!self.is_up || self.known.leader == -1 || self.known.leader == id) return;
    replica& source = node(self.known.leader);
    if (!source.leader || source.known.leader_epoch != self.known.leader_epoch) return;

    const std::int32_t last_epoch = self.epochs.latest_epoch().value_or(-1);
    if (const auto diverging =
            find_divergence(source.epochs, source.end(), last_epoch, self.end())) {
      if (!loses_reply) self.truncate(truncation_offset(self.epochs, self.end(), *diverging));
      return;
    }
    REQUIRE(source.leader->on_fetch(id, self.known.leader_epoch, self.end(), now_) ==
            error_code::none);
    acknowledge(source);
    if (loses_reply) return;
    for (int left = 1 + pick(8); left > 0 && self.end() < source.end(); --left)
      self.append(source.log[self.log.size()]);
    self.high_watermark = std::min(source.high_watermark, self.end());
  }

  /// A proposal is made in one step, and reaches the controller in a later one.
  void propose(std::int32_t id) {
    replica& self = node(id);
    if (!self.leader) return;
    if (!self.proposal) {
      self.proposal = self.leader->next_proposal(now_);
      return;
    }
    if (alter_isr(state_, *self.proposal, active(), settings_) == error_code::ineligible_replica) {
      self.leader->on_proposal_refused(now_);
      self.proposal.reset();
    }
    if (detail::has_broker(state_.isr, damaged_)) damaged_ = -1;
  }

  void heal() {
    for (replica& each : nodes_) each.is_up = true;
    for (int round = 0; round < 200; ++round) {
      elect_leader(state_, {active()}, settings_);
      for (const std::int32_t id : state_.replicas) {
        hear_controller(id);
        fetch(id, false);
        propose(id);
      }
    }
  }

  std::mt19937 random_;
  time_point now_;
  replication_settings settings_{.min_insync_replicas = 2,
                                 .replica_lag_time_max_ms = std::chrono::milliseconds(1500),
                                 .elect_last_known_leader = false};
  partition_leadership state_{.replicas = {0, 1, 2}, .isr = {0, 1, 2}, .leader = 0};
  std::array<replica, replica_count> nodes_;
  std::vector<std::pair<std::size_t, int>> acknowledged_;
  std::int32_t damaged_ = -1;
  int last_value_ = 0;
};

struct totals {
  std::size_t acknowledged = 0;
  int elections = 0;
  int lost = 0;
};

totals run_seeds(bool unclean) {
  totals sum;
  for (unsigned seed = 0; seed < 100; ++seed) {
    INFO("seed ", seed);
    cluster replicas(seed, unclean);
    replicas.run();
    CHECK(replicas.logs_agree());
    sum = {sum.acknowledged + replicas.acknowledged(), sum.elections + replicas.elections(),
           sum.lost + replicas.lost()};
  }
  CHECK(sum.acknowledged > 500);
  CHECK(sum.elections > 500);
  return sum;
}

TEST_CASE("no record that was acknowledged with acks=all is lost, and the logs converge") {
  CHECK(run_seeds(false).lost == 0);
}

TEST_CASE("unclean election loses records, as in Kafka, but the logs still converge") {
  CHECK(run_seeds(true).lost > 0);
}

}  // namespace simulation
