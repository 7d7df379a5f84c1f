// A member of a group, whose every assignment and record is checked against what the others got.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include <kwire/consumer/consumer.hpp>
#include <kwire/group/member.hpp>
#include <kwire/group/round_robin_assignor.hpp>
#include <kwire/testing/test_cluster.hpp>

#include "testing/simulation/copier.hpp"
#include "testing/simulation/plan.hpp"

namespace kwire::test::simulation {

/// Notes when it waits for a JoinGroup or a SyncGroup, which a coordinator may hold, and until when
/// its classic session is sure to last.
class watched_member : public consumer_group_member {
 public:
  using consumer_group_member::consumer_group_member;

  std::optional<request> next_request(std::int32_t broker, const negotiated_versions& versions,
                                      time_point now) {
    std::optional<request> next = consumer_group_member::next_request(broker, versions, now);
    if (!next) return next;
    sent_at_ = now;
    is_joining_ = std::holds_alternative<outgoing<join_group_request>>(*next) ||
                  std::holds_alternative<outgoing<sync_group_request>>(*next);
    return next;
  }

  template <class Response>
  void on_response(std::int32_t broker, const Response& response, time_point now) {
    constexpr api_key key = key_of<Response>;
    if constexpr (key == api_key::heartbeat || key == api_key::sync_group) {
      if (response.error_code == error_code::none)
        session_lasts_until_ = sent_at_ + session_timeout;
    }
    if constexpr (key == api_key::join_group || key == api_key::sync_group) {
      if (response.error_code == error_code::none ||
          response.error_code == error_code::rebalance_in_progress) {
        session_may_last_until_ = now + session_timeout;
      }
    }
    consumer_group_member::on_response(broker, response, now);
  }

  [[nodiscard]] bool is_joining() const { return is_joining_; }

  /// Nothing tells a request that is held from one that has vanished, or from an answer that is
  /// slow. So the session that follows may end later for the member than for its coordinator.
  [[nodiscard]] bool cannot_tell_its_session(time_point now) const {
    return now >= session_lasts_until_ && (is_joining_ || now <= session_may_last_until_);
  }

 private:
  time_point sent_at_;
  time_point session_lasts_until_;
  time_point session_may_last_until_;
  bool is_joining_ = false;
};

class audited_member {
 public:
  /// The values that the group as a whole has read, by partition and offset.
  using history = std::map<std::int32_t, std::vector<std::string>>;

  audited_member(test_cluster& cluster, const run_plan& plan, dice& random, history& shared,
                 rare_cases& met, const std::string& name, bool is_successor)
      : cluster_(cluster),
        plan_(plan),
        random_(random),
        history_(shared),
        met_(met),
        is_successor_(is_successor),
        network_({.bootstrap_servers = cluster.bootstrap_servers(),
                  .client_id = name,
                  .metadata = {.metadata_max_age_ms = 5s},
                  .request_timeout_ms = request_timeout,
                  .socket_connection_setup_timeout_ms = request_timeout,
                  .seed = random.next()}),
        node_(cluster.attach(network_)),
        reader_(network_.metadata(),
                {.auto_offset_reset = offset_reset::earliest,
                 .max_partition_fetch_bytes = random.pick({300, 1000, 1 << 20}),
                 .fetch_max_wait_ms = 1500ms,
                 .request_timeout_ms = request_timeout},
                [this](fetched_records& records) { on_records(records); }),
        member_(network_.metadata(), settings_for(name), listener()) {
    network_.attach(reader_);
    network_.attach(member_);
    if (plan.is_pipeline) copier_.emplace(cluster, network_, name, random);
    subscribe();
  }

  audited_member(const audited_member&) = delete;
  audited_member& operator=(const audited_member&) = delete;
  ~audited_member() = default;

  [[nodiscard]] std::int32_t node() const { return node_; }
  [[nodiscard]] bool has_left() const { return member_.has_left(); }
  [[nodiscard]] bool is_frozen() const { return cluster_.now() < frozen_until_; }
  /// Whether it has met an error after which its process has to be started again.
  [[nodiscard]] bool has_died() const { return has_died_; }

  [[nodiscard]] bool has_reached(std::int32_t partition, std::size_t end) const {
    if (member_.is_joining() || !held_.contains(partition)) return false;
    return std::cmp_equal(held_.at(partition), end) && (!copier_ || copier_->is_done());
  }

  void subscribe() { ok(member_.subscribe({"input"})); }
  void leave() { member_.leave(); }

  void freeze(milliseconds time) {
    cluster_.freeze(node_, time);
    frozen_until_ = cluster_.now() + time;
  }

  void turn() {
    if (is_frozen()) return;
    if (copier_) rewind(copier_->take_results());
    if (!is_in_transaction()) lost_in_transaction_.clear();
    member_.poll(cluster_.now());
    member_.take_errors(cluster_.now(), [this](const client_error& error) { on_error(error); });
    reader_.take_errors(cluster_.now(),
                        [](const consumer_error& each) { FAIL(each.error.message()); });
    if (!copier_) return;
    copier_->write(member_);
    if (!copier_->fatal_error()) return;
    REQUIRE_MESSAGE((plan_.has_faults && is_fencing(copier_->fatal_error()->code())),
                    copier_->fatal_error()->message());
    has_died_ = true;
  }

  /// Whether it holds this partition, and would know if it had lost it. A frozen member cannot.
  [[nodiscard]] bool is_sure_to_own(std::int32_t partition) const {
    if (!held_.contains(partition) || is_frozen()) return false;
    return !plan_.has_faults || !member_.cannot_tell_its_session(cluster_.now());
  }

 private:
  [[nodiscard]] bool is_in_transaction() const { return copier_ && copier_->is_busy(); }

  member_settings settings_for(const std::string& name) {
    member_settings settings{.group_id = "g",
                             .session_timeout_ms = session_timeout,
                             .heartbeat_interval_ms = heartbeat_interval,
                             .max_poll_interval_ms = 8s,
                             .enable_auto_commit = !plan_.is_pipeline,
                             .auto_commit_interval_ms = 1s,
                             .request_timeout_ms = request_timeout,
                             .seed = random_.next()};
    if (plan_.has_static_members && name != "member-0") settings.group_instance_id = name;
    if (plan_.protocol == rebalancing::by_broker) {
      settings.group_protocol = group_protocol::consumer;
      settings.group_remote_assignor = plan_.eager_assignor == 0 ? "range" : "uniform";
    } else if (plan_.protocol == rebalancing::cooperative) {
      settings.partition_assignment_strategy = {cooperative_sticky_assignor()};
    } else {
      const partition_assignor eager[] = {range_assignor(), round_robin_assignor(),
                                          sticky_assignor()};
      settings.partition_assignment_strategy = {eager[plan_.eager_assignor]};
    }
    return settings;
  }

  rebalance_listener listener() {
    rebalance_listener calls = listener_for(reader_);
    calls.on_assigned = [this](const auto& starts) { on_assigned(starts); };
    calls.on_revoked = [this](const auto& names) {
      // The wait for the transaction has run out. A member that keeps its epoch may still commit
      // offsets of these partitions, so that transaction must go no further.
      if (is_in_transaction()) {
        has_died_ = true;
        met_.insert(rare_case::revocation_stopped_waiting);
      }
      release(names);
    };
    calls.on_lost = [this](const auto& names) {
      REQUIRE(plan_.has_faults);
      if (is_in_transaction()) lost_in_transaction_.insert(names.begin(), names.end());
      release(names);
    };
    calls.on_revoking = [this](const auto& /*names*/) { return !is_in_transaction(); };
    return calls;
  }

  void on_assigned(const std::vector<partition_offset>& starts) {
    reader_.assign(starts);
    for (const partition_offset& start : starts) {
      const std::vector<std::string>& past = history_[start.partition.partition];
      const std::int64_t first = std::max(start.offset, std::int64_t{0});
      if (!held_.emplace(start.partition.partition, first).second) FAIL("it is assigned twice");
      if (first > std::ssize(past)) FAIL("records are lost");
      if (first < std::ssize(past) && !plan_.has_faults && !plan_.is_pipeline) {
        FAIL("records come twice");
      }
      if (lost_in_transaction_.contains(start.partition)) {
        met_.insert(rare_case::regained_while_committing);
      }
    }
  }

  void release(const std::vector<topic_partition>& names) {
    reader_.unassign(names);
    for (const topic_partition& name : names) {
      if (held_.erase(name.partition) == 0) FAIL("a partition that is not held is taken away");
      if (copier_) copier_->forget(name.partition);
    }
  }

  void on_records(fetched_records& records) {
    const std::int32_t partition = records.partition().partition;
    std::vector<std::string>& values = history_.at(partition);
    for (const record_view& record : records) {
      if (record.offset != held_.at(partition)++) FAIL("a record is skipped or repeated");
      if (record.offset == std::ssize(values)) values.emplace_back(*record.value);
      if (values.at(static_cast<std::size_t>(record.offset)) != *record.value) {
        FAIL("two records were read at offset ", record.offset);
      }
      if (copier_) copier_->take(partition, record.offset);
      if (random_.one_in(16)) break;
    }
  }

  void rewind(const copier::stretches& aborted) {
    for (const auto& [partition, stretch] : aborted) {
      REQUIRE(reader_.seek({{"input", partition}, stretch.first}));
      held_.at(partition) = stretch.first;
    }
  }

  /// A transaction that times out is fenced; in the second protocol, its commit may be called
  /// invalid instead. A static member's old id is fenced too.
  [[nodiscard]] bool is_fencing(error_code code) const {
    if (code == error_code::invalid_txn_state) return plan_.transaction_version == 2;
    return code == error_code::producer_fenced || code == error_code::fenced_instance_id;
  }

  void on_error(const client_error& error) {
    // In the `consumer` protocol, the id of a static member that was killed is taken until its
    // session ends.
    const bool is_id_taken = is_successor_ && plan_.protocol == rebalancing::by_broker &&
                             (error.code() == error_code::unreleased_instance_id ||
                              error.code() == error_code::fenced_instance_id);
    REQUIRE_MESSAGE((plan_.has_faults && (!member_.fatal_error() || is_id_taken)), error.message());
    has_died_ |= member_.fatal_error().has_value();
  }

  test_cluster& cluster_;
  const run_plan& plan_;
  dice& random_;
  history& history_;
  rare_cases& met_;
  bool is_successor_;  ///< Whether an earlier process had its name.
  network_client network_;
  std::int32_t node_;
  consumer reader_;
  watched_member member_;
  std::optional<copier> copier_;

  std::map<std::int32_t, std::int64_t> held_;  ///< With the offset that has to come next.
  std::set<topic_partition> lost_in_transaction_;
  time_point frozen_until_;
  bool has_died_ = false;
};

}  // namespace kwire::test::simulation
