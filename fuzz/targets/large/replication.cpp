// Replication: elections and the leader's rules together, idempotence, and placement.
#include <kwire/replication/election.hpp>
#include <kwire/replication/idempotence.hpp>
#include <kwire/replication/partition_leader.hpp>
#include <kwire/replication/placement.hpp>
#include <kwire/replication/truncation.hpp>

#include "script.hpp"

namespace kwire::fuzz {
namespace {

/// Each record is just its leader's epoch, which with its offset tells it from any other.
using epoch_log = std::vector<std::int32_t>;

bool is_prefix(const epoch_log& part, const epoch_log& whole) {
  return part.size() <= whole.size() && std::equal(part.begin(), part.end(), whole.begin());
}

/// One partition on three brokers, which come and go, and a controller that is slow to answer.
class replicated_partition : public script {
 public:
  explicit replicated_partition(bytes_view input) : script(input) {
    settings_.min_insync_replicas = number(2);
    settings_.unclean_leader_election_enable = is_rare();
    settings_.elect_last_known_leader = is_rare();
    appoint();
  }

  void step() {
    let_time_pass(leader_ ? leader_->next_deadline() : never);
    const std::uint8_t action = next() % 8;
    if (action == 0) return change_brokers();
    if (!leader_) return;
    if (action == 1) produce();
    if (action == 2) answer_proposal();
    if (action > 2) fetch(next() % 3);
    if (auto proposal = leader_->next_proposal(now)) proposal_ = std::move(proposal);
    require(leader_->next_deadline() > now, "an event loop does not spin");
    note_commits();
  }

 private:
  struct replica {
    epoch_log log;
    leader_epoch_cache epochs;
    std::int64_t high_watermark = 0;

    [[nodiscard]] std::int64_t end() const { return std::ssize(log); }
    void append(std::int32_t epoch) {
      epochs.assign(epoch, end());
      log.push_back(epoch);
      const auto first = std::find(log.begin(), log.end(), epoch) - log.begin();
      require(epochs.entries().back() == leader_epoch_entry{epoch, first},
              "the cache knows where each epoch starts");
    }
    void cut(std::int64_t offset) {
      log.resize(static_cast<std::size_t>(offset));
      epochs.truncate_from_end(offset);
      high_watermark = std::min(high_watermark, offset);
    }
  };

  replica& replica_on(std::int32_t broker) { return replicas_[static_cast<std::size_t>(broker)]; }

  void appoint() {
    leader_.reset();
    proposal_.reset();
    if (state_.leader == -1) return;
    replica& own = replica_on(state_.leader);
    const bool may_lose =
        settings_.unclean_leader_election_enable || settings_.elect_last_known_leader;
    if (may_lose) committed_.clear();
    require(is_prefix(committed_, own.log), "a cleanly elected leader has all that was committed");
    own.epochs.assign(state_.leader_epoch, own.end());
    leader_.emplace(state_, leader_start{own.end(), own.high_watermark}, settings_, now);
  }

  void change_brokers() {
    election_input input{.prefer_first_replica = is_rare()};
    const std::uint8_t chosen = next();
    const std::int32_t broker = chosen % 3;
    if (chosen >= 224) settings_.min_insync_replicas = 1 + chosen / 3 % 3;
    if (is_rare()) {
      replica_on(broker).cut(std::min<std::int64_t>(next() % 8, replica_on(broker).end()));
      input.restarted_uncleanly = {broker};
    } else if (std::erase(active_, broker) == 0) {
      active_.push_back(broker);
    }
    input.active = active_;
    const partition_leadership before = state_;
    require(elect_leader(state_, input, settings_) == (state_ != before), "a change is reported");
    require(
        state_.leader == -1 ? state_.isr.empty() : detail::has_broker(state_.isr, state_.leader),
        "a leader is in its ISR");
    for (const std::int32_t id : state_.isr) {
      require(detail::has_broker(active_, id) && !detail::has_broker(state_.eligible_leaders, id),
              "the ISR is active, and apart from the eligible leaders");
    }
    if (state_.leader_epoch != before.leader_epoch) return appoint();
    if (!leader_) return;
    leader_->on_update(state_, now);
    // A leader that keeps its old settings must be safe too.
    if (chosen % 2 == 0) leader_->on_settings_changed(settings_, now);
  }

  void produce() {
    const auto acks = number<std::int16_t>(-1);
    if (leader_->check_produce(acks) != error_code::none) return;
    replica& own = replica_on(state_.leader);
    own.append(state_.leader_epoch);
    leader_->on_append(own.end(), now);
    const bool must_wait = acks == -1 && leader_->high_watermark() < own.end();
    require(leader_->acknowledgement(acks, own.end()).has_value() != must_wait,
            "acks=all waits for the high watermark, and nothing else waits");
  }

  void fetch(std::int32_t broker) {
    const replica& source = replica_on(state_.leader);
    replica& own = replica_on(broker);
    const std::int32_t last_epoch = own.epochs.latest_epoch().value_or(-1);
    const std::int64_t end_before = own.end();
    if (const auto end = find_divergence(source.epochs, source.end(), last_epoch, own.end())) {
      own.cut(truncation_offset(own.epochs, own.end(), *end));
      require(own.end() < end_before || own.epochs.latest_epoch() != last_epoch,
              "a follower that has diverged loses a record, or an epoch that has none");
      return;
    }
    require(is_prefix(own.log, source.log),
            "a follower that has not diverged has the same records");
    const std::int32_t epoch = number(state_.leader_epoch);
    const bool is_served = leader_->on_fetch(broker, epoch, own.end(), now) == error_code::none;
    require(is_served == (epoch == state_.leader_epoch && broker != state_.leader),
            "just the followers of this epoch are served");
    if (!is_served) return;
    if (own.end() < source.end()) own.append(source.log[own.log.size()]);
    own.high_watermark = std::min(own.end(), leader_->high_watermark());
  }

  void answer_proposal() {
    if (!proposal_) return;
    partition_leadership unchanged = state_;
    const isr_proposal forged{{state_.leader, number(3)}, number(-1), proposal_->partition_epoch};
    if (alter_isr(unchanged, forged, active_, settings_) != error_code::none) {
      require(unchanged == state_, "a refused proposal changes nothing");
    }
    const error_code code = alter_isr(state_, *proposal_, active_, settings_);
    require(code != error_code::invalid_request, "a leader's proposal is well formed");
    require(code == error_code::none || !leader_->on_proposal_failed(code, now),
            "the only controller's answer is final");
    leader_->on_update(state_, now);
    proposal_.reset();
  }

  void note_commits() {
    replica& own = replica_on(state_.leader);
    const std::int64_t reached = leader_->high_watermark();
    require(reached >= own.high_watermark && reached <= own.end(), "the watermark only rises");
    own.high_watermark = reached;
    if (reached > std::ssize(committed_))
      committed_.assign(own.log.begin(), own.log.begin() + reached);
  }

  replication_settings settings_;
  partition_leadership state_{.replicas = {0, 1, 2}, .isr = {0, 1, 2}, .leader = 0};
  std::vector<std::int32_t> active_ = {0, 1, 2};
  replica replicas_[3];
  std::optional<partition_leader> leader_;
  std::optional<isr_proposal> proposal_;
  epoch_log committed_;
};

void check_replication(bytes_view input) {
  for (replicated_partition partition(input); !partition.has_ended();) partition.step();
}

/// Each returns how many offsets it adds to the log.
std::int64_t offer_marker(script& from, producer_state& producers, std::int64_t offset) {
  const transaction_marker marker{.offset = offset,
                                  .producer_id = from.next() % 3,
                                  .producer_epoch = from.number<std::int16_t>(1),
                                  .is_commit = from.next() % 2 == 0,
                                  .coordinator_epoch = from.number(1)};
  if (check_transaction_marker(producers, marker) != error_code::none) return 0;
  const auto began = producers.transaction_first_offset(marker.producer_id);
  byte_buffer bytes;
  if (!write_transaction_marker(bytes, marker)) return 0;
  const auto aborted = must(producers.add(*read_batch(bytes)), "our marker can be read");
  require(aborted.has_value() == (began && !marker.is_commit), "just an abort is indexed");
  require(!began || last_stable_offset(producers, offset + 1) <= *began,
          "a transaction is unstable until its marker is replicated");
  return 1;
}

std::int64_t offer_batch(script& from, producer_state& producers, std::int64_t offset) {
  const std::int64_t id = from.next() % 4 - 1;
  const producer_entry* known = producers.find(id);
  const bool has_batches = known != nullptr && !known->batches().empty();
  const std::int32_t due =
      has_batches ? advance_sequence(known->batches().back().last_sequence, 1) : 0;
  byte_buffer bytes;
  batch_builder builder(bytes, {.base_offset = offset,
                                .producer_id = id,
                                .producer_epoch = from.number<std::int16_t>(1),
                                .base_sequence = from.number(due),
                                .is_transactional = from.is_rare()});
  for (int left = from.next() % 3; left >= 0; --left) builder.append({.timestamp = offset});
  const result<batch_view> batch = builder.finish();
  if (!batch) return 0;
  const producer_verdict verdict = check_producer(producers, *batch);
  if (verdict.error_code != error_code::none || verdict.duplicate) return 0;
  if (has_batches && known->epoch() == batch->producer_epoch()) {
    require(batch->base_sequence() == due, "the sequences of an epoch have no gap");
  }
  must(producers.add(*batch), "a data batch applies");
  const auto retry = check_producer(producers, *batch).duplicate;
  require(id < 0 ? !retry : retry && retry->base_offset == offset, "a retry gets its offsets");
  return *batch->record_count();
}

void check_idempotence(bytes_view input) {
  script from(input);
  producer_state producers;
  for (std::int64_t end = 0; !from.has_ended();) {
    end += from.is_rare() ? offer_marker(from, producers, end) : offer_batch(from, producers, end);
    if (!from.is_rare()) continue;
    producers.expire(from.number(end));
    producers.set_high_watermark(end);
    std::int64_t first_open = end;
    for (const std::int64_t id : {0, 1, 2}) {
      first_open = std::min(first_open, producers.transaction_first_offset(id).value_or(end));
    }
    require(last_stable_offset(producers, end) == first_open,
            "once all is replicated, only open transactions are unstable");
    const std::vector<producer_snapshot_entry> saved = producers.snapshot();
    require(producer_state(saved).snapshot() == saved, "a snapshot restores the same");
  }
}

void check_placement(bytes_view input) {
  script from(input);
  const placement_input request{from.next() % 16, from.next() % 8, from.number(0), from.number(0U),
                                from.number(0U)};
  std::vector<broker_info> brokers;
  std::map<std::int32_t, std::optional<std::string>> rack_of;
  std::set<std::optional<std::string>> racks;
  while (!from.has_ended() && brokers.size() < 12) {
    broker_info& added = brokers.emplace_back();
    added.id = from.next();
    if (!from.is_rare()) added.rack = choice(from.next() % 4);
    racks.insert(rack_of[added.id] = added.rack);
  }
  const auto placed = place_replicas(brokers, request);
  if (!accepted(placed, input)) return;
  require(std::ssize(*placed) == request.partition_count, "each partition is placed");
  const auto factor = static_cast<std::size_t>(request.replication_factor);
  for (const std::vector<std::int32_t>& replicas : *placed) {
    std::set<std::optional<std::string>> used;
    for (const std::int32_t id : replicas) used.insert(rack_of.at(id));
    require(std::set(replicas.begin(), replicas.end()).size() == factor, "no broker has two");
    require(used.size() == std::min(factor, racks.size()), "they are on as many racks as can be");
  }
}

const registration replication_target({"replication", check_replication, script_seeds});
const registration idempotence_target({"idempotence", check_idempotence, script_seeds});
const registration placement_target({"placement", check_placement, script_seeds});

}  // namespace
}  // namespace kwire::fuzz
