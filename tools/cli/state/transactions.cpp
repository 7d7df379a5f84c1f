// `kwire transactions`: the open and the hanging ones, and the state of the coordinators.
#include <set>
#include <string>

#include <kwire/state/transaction_replayer.hpp>

#include "state/stored_cluster.hpp"
#include "state/table.hpp"

namespace kwire::cli {

namespace {

class transaction_printer {
 public:
  transaction_printer(const transactions_options& options, console& screen)
      : options_(options), screen_(screen), cluster_(options, screen) {}

  void run() {
    if (options_.lists) cluster_.require("__transaction_state");
    for (const partition_key& key : cluster_.partitions_of("__transaction_state")) {
      transactions_image states = cluster_.replay<transaction_replayer>(key).image();
      if (!cluster_.choose(key).is_whole) {
        has_every_coordinator_ = false;
        for (const auto& [id, state] : states) doubtful_ids_.insert(id);
      }
      coordinators_.merge(states);
    }
    const bool has_rows = options_.lists ? print_states() : print_open();
    if (!has_rows && !options_.as_json) screen_.note("there is nothing to show");
    cluster_.finish();
  }

 private:
  bool print_states() {
    table rows(screen_, options_.as_json, "transactionalId");
    for (const auto& [id, state] : coordinators_) {
      std::vector<std::string> partitions;
      if (const auto& topics = state.transaction_partitions) {
        for (const auto& topic : *topics) {
          for (const std::int32_t index : topic.partition_ids) {
            partitions.push_back(name_of({topic.topic, index}));
          }
        }
      }
      std::ranges::sort(partitions);
      rows.column("transactionalId", id)
          .column("producerId", state.producer_id)
          .column("producerEpoch", state.producer_epoch)
          .column("state", transaction_status_name(state.transaction_status))
          .column("timeoutMs", state.transaction_timeout_ms)
          .time("startTimestamp", state.transaction_start_timestamp_ms)
          .detail("lastUpdateTimestamp", state.transaction_last_update_timestamp_ms)
          .column("partitions", partitions)
          .end_row();
    }
    return rows.finish();
  }

  std::vector<open_transaction> find_open() {
    std::vector<open_transaction> open;
    bool has_any_replica = false;
    const std::vector<partition_key> keys = cluster_.partitions();
    for (const partition_key& key : keys) {
      const producer_state producers = cluster_.load_producers(key);
      has_any_replica = has_any_replica || !cluster_.choose(key).sources.empty();
      for (const auto& [id, producer] : producers.entries()) {
        const std::optional<std::int64_t> first_offset = producers.transaction_first_offset(id);
        if (!first_offset) continue;
        open.push_back({key.first, key.second, id, producer.epoch(), first_offset,
                        producer.last_timestamp(), producer.coordinator_epoch()});
      }
    }
    if (!has_any_replica && (!keys.empty() || cluster_.metadata() == nullptr)) {
      throw data_failure("no path holds a partition that can be read");
    }
    return open;
  }

  /// Nothing if the log of its partition, or of its coordinator, is not whole.
  std::optional<bool> is_hanging(const open_transaction& open) {
    const bool knows_coordinator = open.transactional_id
                                       ? !doubtful_ids_.contains(*open.transactional_id)
                                       : has_every_coordinator_ && cluster_.metadata() != nullptr;
    if (!knows_coordinator) return {};
    // A coordinator may still list a partition whose topic has been deleted.
    const metadata_image* metadata = cluster_.metadata();
    const bool is_deleted = metadata != nullptr && metadata->find_topic(open.topic) == nullptr;
    if (!is_deleted && !cluster_.choose({open.topic, open.partition}).is_whole) return {};
    return open.is_hanging;
  }

  bool print_open() {
    table rows(screen_, options_.as_json, "transaction");
    for (const open_transaction& open : match_transactions(coordinators_, find_open())) {
      const std::optional<bool> hangs = is_hanging(open);
      if (options_.shows_only_hanging && hangs == false) continue;
      std::optional<std::string_view> state;
      std::int64_t start_timestamp = -1;
      if (open.transactional_id) {
        const transaction_log_value& known = coordinators_.at(*open.transactional_id);
        state = transaction_status_name(known.transaction_status);
        if (!open.is_hanging) start_timestamp = known.transaction_start_timestamp_ms;
      }
      rows.column("topic", open.topic)
          .column("partition", open.partition)
          .column("producerId", open.producer_id)
          .column("producerEpoch", open.producer_epoch)
          .column("firstOffset", open.first_offset)
          .column("transactionalId", open.transactional_id)
          .column("state", state)
          .column("hanging", hangs)
          .time("lastTimestamp", open.last_timestamp)
          .detail("startTimestamp", unless_negative(start_timestamp))
          .detail("coordinatorEpoch", unless_negative(open.coordinator_epoch))
          .end_row();
    }
    return rows.finish();
  }

  const transactions_options& options_;
  console& screen_;
  stored_cluster cluster_;
  transactions_image coordinators_;
  bool has_every_coordinator_ = true;
  std::set<std::string> doubtful_ids_;  // Those from a log that is not whole.
};

}  // namespace

void run_transactions(const transactions_options& options, console& screen) {
  transaction_printer(options, screen).run();
}

}  // namespace kwire::cli
