// Producers whose every result is checked against the logs.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <kwire/producer/producer.hpp>
#include <kwire/testing/test_cluster.hpp>

#include "testing/simulation/plan.hpp"

namespace kwire::test::simulation {

using topic_logs = std::vector<std::vector<test_record>>;

/// One or two producers that share a network client. A record's value starts with its token.
class audited_producers {
 public:
  audited_producers(test_cluster& cluster, const run_plan& plan, dice& random, rare_cases& met)
      : cluster_(cluster),
        plan_(plan),
        random_(random),
        met_(met),
        network_({.bootstrap_servers = cluster.bootstrap_servers(),
                  .client_id = "producers",
                  .metadata = {.metadata_max_age_ms = 5s},
                  .request_timeout_ms = request_timeout,
                  .socket_connection_setup_timeout_ms = request_timeout,
                  .seed = random.next()}),
        node_(cluster.attach(network_)) {
    for (int count = 1 + random.below(2); count > 0; --count) {
      const producer_settings settings{.enable_idempotence = plan.is_idempotent,
                                       .batch_size = random.pick<std::size_t>({200, 380, 800}),
                                       .buffer_memory = 6000,
                                       .request_timeout_ms = request_timeout,
                                       .delivery_timeout_ms = plan.is_impatient ? 700ms : 10min,
                                       .seed = random.next()};
      network_.attach(producers_.emplace_back(network_.metadata(), settings));
    }
  }

  [[nodiscard]] std::int32_t node() const { return node_; }
  [[nodiscard]] bool is_done() const { return results_.size() == wanted_; }

  void want(std::size_t count) { wanted_ += count; }

  /// From here on each record is sound, and has to succeed.
  void expect_no_failure() { may_fail_ = false; }

  void turn() {
    for (producer& each : producers_) {
      each.take_results(cluster_.now(), [this](const record_result& result) { note(result); });
    }
    while (accepted_ < wanted_ && send()) ++accepted_;
  }

  void check(const topic_logs& logs) const {
    for (const producer& each : producers_) REQUIRE(each.pending() == 0);
    std::set<std::uint64_t> written;
    for (const std::vector<test_record>& log : logs) check_order(log, written);
    for (const auto& [token, result] : results_) {
      if (result.has_failed) {
        if (written.contains(token) && !result.may_be_written) FAIL("denied but written: ", token);
        continue;
      }
      if (!written.contains(token)) FAIL("acknowledged but lost: ", token);
      if (result.offset < 0) continue;
      const auto& stored = logs.at(result.partition).at(static_cast<std::size_t>(result.offset));
      if (token_of(stored) != token) FAIL("a wrong offset for ", token);
    }
  }

 private:
  struct outcome {
    std::size_t partition;
    std::int64_t offset;
    bool has_failed;
    bool may_be_written;
  };

  static std::uint64_t token_of(const test_record& record) { return std::stoull(*record.value); }
  [[nodiscard]] std::size_t sender_of(std::uint64_t token) const {
    return token % producers_.size();
  }

  [[nodiscard]] std::int64_t timestamp() const {
    if (plan_.stamps == timestamps::none) return -1;
    return cluster_.timestamp() - (plan_.stamps == timestamps::old ? day_ms : 0);
  }

  bool send() {
    const bool is_bad = plan_.has_bad_records && may_fail_ && random_.one_in(20);
    const bool is_too_large = is_bad && random_.one_in(2);
    const std::size_t size = is_too_large ? max_message_bytes : random_.below(std::size_t{145});
    const std::string value = std::to_string(accepted_) + std::string(size, 'v');
    producer_record record{
        .topic = "input", .timestamp = timestamp(), .value = value, .token = accepted_};
    if (is_bad && !is_too_large) record.timestamp = cluster_.timestamp() + day_ms;
    const auto sent = producers_[sender_of(accepted_)].send(record, cluster_.now());
    if (!sent && !is_retriable(sent.error().code())) FAIL(sent.error().message());
    return sent.has_value();
  }

  void note(const record_result& result) {
    const auto partition = static_cast<std::size_t>(result.partition);
    const outcome noted{partition, result.offset, result.error != nullptr, result.may_be_written};
    if (!results_.emplace(result.token, noted).second) FAIL("a second result for ", result.token);
    std::uint64_t& last = last_results_[{sender_of(result.token), partition}];
    if (std::exchange(last, result.token) > result.token) FAIL("a late result for ", result.token);
    if (!noted.has_failed) return;
    if (!is_excused(*result.error)) FAIL(result.error->message());
    if (result.error->local() == local_error::overtaken) met_.insert(rare_case::overtaken_batch);
  }

  [[nodiscard]] bool is_excused(const client_error& error) const {
    if (!may_fail_) return false;
    if (error.local() == local_error::timed_out) return plan_.is_impatient;
    if (error.local() == local_error::overtaken) return plan_.expires_producers();
    return plan_.has_bad_records && (error.code() == error_code::message_too_large ||
                                     error.code() == error_code::invalid_timestamp);
  }

  void check_order(const std::vector<test_record>& log, std::set<std::uint64_t>& written) const {
    const bool is_guarded = plan_.is_idempotent && !plan_.expires_producers();
    std::map<std::size_t, std::uint64_t> last;
    for (const test_record& record : log) {
      const std::uint64_t token = token_of(record);
      if (!written.insert(token).second) {
        if (is_guarded) FAIL("a duplicate of ", token);
      } else if (!results_.at(token).has_failed && (is_guarded || !plan_.is_idempotent)) {
        if (std::exchange(last[sender_of(token)], token) > token) FAIL("out of order: ", token);
      }
    }
  }

  static constexpr std::int64_t day_ms = 86'400'000;

  test_cluster& cluster_;
  const run_plan& plan_;
  dice& random_;
  rare_cases& met_;
  network_client network_;
  std::int32_t node_;
  std::deque<producer> producers_;

  std::uint64_t wanted_ = 0;
  std::uint64_t accepted_ = 0;
  bool may_fail_ = true;
  std::map<std::uint64_t, outcome> results_;
  /// By producer and partition, within which order is kept.
  std::map<std::pair<std::size_t, std::size_t>, std::uint64_t> last_results_;
};

}  // namespace kwire::test::simulation
