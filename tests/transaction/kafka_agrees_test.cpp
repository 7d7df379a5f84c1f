// Repeats what judge/ did to Kafka's coordinator. Responses, markers and the CRC of each whole
// batch have to be the same, and so a log that is loaded here is the one that Kafka wrote.
#include <algorithm>
#include <list>
#include <map>
#include <set>

#include <kwire/checksum/crc32c.hpp>

#include "cases.hpp"
#include "rig.hpp"
#include "support/hex.hpp"

namespace kwire::test {
namespace {

template <class... Values>
std::string spaced(const Values&... values) {
  std::ostringstream text;
  ((text << ' ' << values), ...);
  return text.str();
}

std::string summary(const init_producer_id_response& given) {
  return spaced(given.error_code, given.producer_id, given.producer_epoch);
}

std::string summary(const end_txn_response& ended) {
  return spaced(ended.error_code, ended.producer_id, ended.producer_epoch);
}

std::string summary(const add_partitions_to_txn_response& added) {
  return spaced(transaction_rig::first_code(added));
}

std::string summary(const add_offsets_to_txn_response& added) {
  return spaced(added.error_code);
}

std::string summary(const describe_transactions_response& described) {
  const auto& one = described.transaction_states.at(0);
  std::string text =
      spaced(one.error_code, one.producer_id, one.producer_epoch, one.transaction_timeout_ms,
             one.transaction_start_time_ms, "'" + one.transaction_state + "'");
  for (const auto& topic : one.topics) {
    for (const std::int32_t partition : topic.partitions) text += spaced(topic.topic, partition);
  }
  return text;
}

std::string summary(const list_transactions_response& listed) {
  std::string text = spaced(listed.error_code, listed.unknown_state_filters.size());
  for (const auto& one : listed.transaction_states) {
    text += spaced(one.transactional_id, one.producer_id, one.transaction_state);
  }
  return text;
}

class coordinator_history : transaction_rig {
 public:
  std::string step(const std::string& action, std::istream& words) {
    if (action == "log") {
      log += from_hex(next_word<std::string>(words));
      return {};
    }
    act(action, words);
    // Kafka tries again at once, so the wait passes with no change of the wall clock.
    now += std::chrono::milliseconds(1);
    coordinator.advance(timestamp, now);
    ++token;
    return effects();
  }

 private:
  void act(const std::string& action, std::istream& words) {
    if (action == "start") return start(words);
    if (action == "stored") return report_write(words);
    if (action == "marked") return report_markers(words);
    if (action == "list") return list(words);
    if (action == "describe") {
      const auto id = next_word<std::string>(words);
      const bytes_view ids[] = {id};
      send(describe_transactions_request_view{ids}, 0);
    } else if (action == "wait") {
      timestamp += next_word<std::int64_t>(words);
    } else if (action == "ids") {
      has_producer_ids_ = next_word<bool>(words);
    } else if (action == "delete") {
      deleted_topic_ = next_word<std::string>(words);
    } else {
      change(action, words);
    }
  }

  void start(std::istream& words) {
    using std::chrono::milliseconds;
    transaction_coordinator_settings settings{.transaction_max_timeout_ms = milliseconds(2000),
                                              .transactional_id_expiration_ms = milliseconds(3000),
                                              .retry_backoff_max_ms = milliseconds(1)};
    settings.transaction_version = next_word<std::int16_t>(words);
    settings.coordinator_epoch = next_word<std::int32_t>(words);
    settings.new_producer_id = [this]() -> std::optional<std::int64_t> {
      if (!has_producer_ids_) return std::nullopt;
      return 100 + token;
    };
    settings.partition_exists = [this](std::string_view topic, std::int32_t /*partition*/) {
      return topic != deleted_topic_;
    };
    unstored_.clear();
    unmarked_.clear();
    restart(settings);
  }

  void change(const std::string& action, std::istream& words) {
    const transactional_producer from{next_word<std::string>(words), next_word<std::int64_t>(words),
                                      next_word<std::int16_t>(words)};
    if (action == "init") return send_init(from, next_word<std::int32_t>(words));
    const bool is_newer = next_word<int>(words) == 2;
    if (action == "end") return send_end(from, next_word<bool>(words), is_newer ? 5 : 4);
    std::vector<topic_partition> partitions;
    for (topic_partition name; words >> name.topic >> name.partition;) partitions.push_back(name);
    send_add(from, partitions, is_newer ? 5 : 3, action == "verify");
  }

  void list(std::istream& words) {
    const auto state = next_word<std::string>(words);
    const bytes_view states[] = {state};
    const std::int64_t producers[] = {next_word<std::int64_t>(words)};
    list_transactions_request_view request{.duration_filter = next_word<std::int64_t>(words)};
    if (!state.empty()) request.state_filters = states;
    if (producers[0] >= 0) request.producer_id_filters = producers;
    send(request, 1);
  }

  void report_write(std::istream& words) {
    const auto write = unstored_.extract(next_word<std::string>(words));
    const auto code = static_cast<error_code>(next_word<std::int16_t>(words));
    if (code == error_code::none || code == error_code::request_timed_out) {
      log += write.mapped().batch.view();
    }
    coordinator.on_stored(write.mapped().id, code, now);
  }

  void report_markers(std::istream& words) {
    const auto code = static_cast<error_code>(next_word<std::int16_t>(words));
    const topic_partition name{next_word<std::string>(words), next_word<std::int32_t>(words)};
    std::set<std::int64_t> producers;
    for (std::int64_t id = 0; words >> id;) producers.insert(id);
    unmarked_.remove_if([&](const marker_write& write) {
      if (write.partition != name || !producers.contains(write.marker.producer_id)) return false;
      coordinator.on_marker_stored(write.id, code, now);
      return true;
    });
  }

  std::string effects() {
    std::multiset<std::string> sorted;
    while (const auto answer = coordinator.next_response()) {
      const auto summarize = [](const auto& message) { return summary(message); };
      sorted.insert("answer" + spaced(answer->token) + std::visit(summarize, answer->message));
    }
    while (auto write = coordinator.next_write()) {
      std::ostringstream text;
      text << "write " << write->transactional_id << ' ' << std::hex << crc32c(write->batch);
      sorted.insert(text.str());
      unstored_[write->transactional_id] = *write;
    }
    while (const auto write = coordinator.next_marker()) {
      const transaction_marker& marker = write->marker;
      sorted.insert("marker" + spaced(write->partition.topic, write->partition.partition,
                                      marker.producer_id, marker.producer_epoch,
                                      marker.is_commit ? "COMMIT" : "ABORT",
                                      marker.coordinator_epoch, write->transaction_version));
      unmarked_.push_back(*write);
    }
    std::string text;
    for (const std::string& effect : sorted) text += (text.empty() ? "" : "; ") + effect;
    return text;
  }

  std::map<std::string, coordinator_write> unstored_;
  std::list<marker_write> unmarked_;
  std::string deleted_topic_;
  bool has_producer_ids_ = true;
};

TEST_CASE("the coordinator does what Kafka's does" * doctest::test_suite("judged")) {
  replay_cases<coordinator_history>("/coordinator_cases.txt", 1200);
}

}  // namespace
}  // namespace kwire::test
