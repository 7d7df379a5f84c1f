// A transactional producer on a test cluster, whose calls run the cluster until they have ended.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kwire/producer/transactional_producer.hpp>

#include "support/check.hpp"
#include "support/cluster_clients.hpp"

namespace kwire::test {

struct cluster_transactor : cluster_client {
  using outcome = result<void, transaction_error>;

  cluster_transactor(test_cluster& to, const producer_settings& settings)
      : cluster_client(to, settings.seed), sender(network.metadata(), settings) {
    network.attach(sender);
  }

  void turn() {
    sender.take_results(cluster.now(), [this](const record_result& each) {
      codes.push_back(each.error == nullptr ? error_code::none : each.error->code());
    });
  }

  template <class Predicate>
  void run_until(const Predicate& is_done) {
    REQUIRE(cluster.run_until([&] {
      turn();
      return is_done();
    }));
  }

  /// Waits while the refusal is retriable.
  outcome send(const std::string& topic, std::int32_t partition, const std::string& value) {
    outcome sent;
    run_until([&] {
      const producer_record record{
          .topic = topic, .partition = partition, .timestamp = cluster.timestamp(), .value = value};
      sent = sender.send(record, cluster.now());
      return sent || sent.error().kind() != transaction_error_kind::retriable;
    });
    return sent;
  }

  void flush() {
    sender.flush();
    run_until([this] { return sender.pending() == 0; });
  }

  outcome init() { return await(&transactional_producer::init_transactions, minutes(5)); }
  outcome abort() { return await(&transactional_producer::abort_transaction, minutes(5)); }
  outcome commit(std::chrono::milliseconds timeout = minutes(5)) {
    return await(&transactional_producer::commit_transaction, timeout);
  }

  transactional_producer sender;
  std::vector<error_code> codes;  ///< Of the records' results, as they came.

 private:
  using minutes = std::chrono::minutes;

  template <class Call>
  outcome await(Call call, std::chrono::milliseconds timeout) {
    std::optional<outcome> ended;
    (sender.*call)(cluster.now(), [&](const outcome& given) { ended = given; }, timeout);
    run_until([&] { return ended.has_value(); });
    return *ended;
  }
};

}  // namespace kwire::test
