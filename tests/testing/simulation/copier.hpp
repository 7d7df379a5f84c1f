// The writing half of a pipeline, written as a user would write it.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include <kwire/group/member.hpp>
#include <kwire/producer/transactional_producer.hpp>
#include <kwire/testing/test_cluster.hpp>

#include "testing/simulation/plan.hpp"

namespace kwire::test::simulation {

/// For each record that it is given, it writes the record's offset to the same partition of
/// `output`, in a transaction with the group's offsets. It aborts some of those on a whim.
class copier {
 public:
  /// The records of a partition from `first` up to `end`.
  struct stretch {
    std::int64_t first;
    std::int64_t end;
  };
  using stretches = std::map<std::int32_t, stretch>;

  copier(test_cluster& cluster, network_client& network, const std::string& id, dice& random)
      : cluster_(cluster),
        random_(random),
        writer_(network.metadata(), {.batch_size = 100,
                                     .request_timeout_ms = request_timeout,
                                     .delivery_timeout_ms = random.pick<milliseconds>({3s, 60s}),
                                     .seed = random.next(),
                                     .transactional_id = id,
                                     .transaction_timeout_ms = random.pick({4s, 10s})}) {
    network.attach(writer_);
  }

  void take(std::int32_t partition, std::int64_t offset) {
    waiting_.try_emplace(partition, stretch{offset, offset}).first->second.end = offset + 1;
  }

  void forget(std::int32_t partition) {
    waiting_.erase(partition);
    if (copying_.erase(partition) == 0) return;
    writer_.fail_transaction({error_code::rebalance_in_progress, "its input has gone"});
  }

  [[nodiscard]] bool is_busy() const { return stage_ != stage::idle; }
  [[nodiscard]] bool is_done() const { return !is_busy() && waiting_.empty(); }
  /// Why the process has to be started again, if it has.
  [[nodiscard]] const std::optional<client_error>& fatal_error() const {
    return writer_.fatal_error();
  }

  /// Returns what has been aborted, and so has to be read again.
  stretches take_results() {
    writer_.take_results(cluster_.now(), [](const record_result& /*result*/) {});
    if (stage_ != stage::aborted) return {};
    stage_ = stage::idle;
    for (const auto& each : copying_) waiting_.erase(each.first);
    return std::exchange(copying_, {});
  }

  void write(const consumer_group_member& member) {
    if (fatal_error()) return;
    if (stage_ == stage::idle && !waiting_.empty() && member.pending_revocation().empty()) {
      begin(member);
    }
    if (stage_ == stage::sending) send();
  }

 private:
  enum class stage : std::uint8_t { idle, sending, ending, aborted };
  using outcome = result<void, transaction_error>;

  void begin(const consumer_group_member& member) {
    ok(writer_.begin_transaction());
    stage_ = stage::sending;
    unsent_ = copying_ = std::exchange(waiting_, {});
    group_ = member.group_metadata();
  }

  void send() {
    std::vector<partition_offset> offsets;
    for (auto& [partition, left] : unsent_) {
      for (; left.first < left.end; ++left.first) {
        const std::string value = std::to_string(left.first);
        const producer_record record{"output", partition, cluster_.timestamp(), {}, value};
        const outcome sent = writer_.send(record, cluster_.now());
        if (sent) continue;
        if (sent.error().kind() == transaction_error_kind::abortable) abort();
        return;
      }
      offsets.push_back({{"input", partition}, left.end});
    }
    if (!writer_.send_offsets(offsets, group_, cluster_.now()) || random_.one_in(16)) {
      return abort();
    }
    commit();
  }

  void commit() {
    stage_ = stage::ending;
    const auto on_done = [this](const outcome& ended) {
      if (ended) {
        copying_.clear();
        stage_ = stage::idle;
      } else if (ended.error().kind() == transaction_error_kind::retriable) {
        commit();
      } else if (!fatal_error()) {
        REQUIRE_MESSAGE(!ended.error().may_be_committed(), ended.error().message());
        abort();
      }
    };
    writer_.commit_transaction(cluster_.now(), on_done, 3s);
  }

  void abort() {
    stage_ = stage::ending;
    const auto on_done = [this](const outcome& ended) {
      if (ended) {
        stage_ = stage::aborted;
      } else if (!fatal_error()) {
        REQUIRE_MESSAGE(ended.error().kind() == transaction_error_kind::retriable,
                        ended.error().message());
        abort();
      }
    };
    writer_.abort_transaction(cluster_.now(), on_done, 3s);
  }

  test_cluster& cluster_;
  dice& random_;
  transactional_producer writer_;
  stage stage_ = stage::idle;
  stretches waiting_;
  stretches copying_;  ///< What the open transaction has, of the partitions that are still ours.
  stretches unsent_;
  group_metadata group_;  ///< As it was when the transaction's records were ours.
};

}  // namespace kwire::test::simulation
