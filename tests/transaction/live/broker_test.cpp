// Seeded requests of every version, wrong ones too, to a real broker and to the coordinator.
#include <set>
#include <thread>

#include <kwire/cluster/detail/seeded_random.hpp>
#include <kwire/messages/create_topics.hpp>
#include <kwire/messages/fetch.hpp>
#include <kwire/messages/find_coordinator.hpp>

#include "../rig.hpp"
#include "support/blocking_client.hpp"
#include "support/hex.hpp"

namespace kwire::test {
namespace {

using described_transaction = describe_transactions_response_transaction_state;

std::vector<api_range> spoken_apis() {
  std::vector<api_range> apis(std::begin(transaction_coordinator::apis),
                              std::end(transaction_coordinator::apis));
  apis.push_back({api_key::create_topics, 7, 7});
  apis.push_back({api_key::find_coordinator, 3, 3});
  apis.push_back({api_key::fetch, 12, 12});
  return apis;
}

template <class Condition>
void wait_until(const Condition& holds) {
  for (int attempt = 0; !holds(); ++attempt) {
    REQUIRE(attempt < 6000);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

/// Kafka lists from hash maps, and repeats nothing there.
std::set<std::string> codes_of(const add_partitions_to_txn_response& response) {
  std::set<std::string> codes;
  const auto collect = [&](const std::string& id, const auto& topics) {
    for (const auto& topic : topics) {
      for (const auto& one : topic.results_by_partition) {
        codes.insert(id + ' ' + to_string({topic.name, one.partition_index}) + ' ' +
                     to_string(one.partition_error_code));
      }
    }
  };
  collect("", response.results_by_topic_v3_and_below);
  for (const auto& one : response.results_by_transaction) {
    collect(one.transactional_id, one.topic_results);
  }
  return codes;
}

described_transaction sorted(described_transaction described) {
  for (auto& topic : described.topics) std::sort(topic.partitions.begin(), topic.partitions.end());
  std::sort(described.topics.begin(), described.topics.end(),
            [](const auto& left, const auto& right) { return left.topic < right.topic; });
  return described;
}

class comparison {
 public:
  explicit comparison(std::int16_t version) : version_(version) {
    const create_topics_request topics{
        .topics = {{.name = "t", .num_partitions = 3, .replication_factor = 1},
                   {.name = "u", .num_partitions = 3, .replication_factor = 1}},
        .timeout_ms = 60'000};
    broker_.call(topics);
    for (const std::int8_t key_type : {std::int8_t{0}, std::int8_t{1}}) {
      wait_until([&] {
        const find_coordinator_request request{.key = "a", .key_type = key_type};
        return broker_.call(request).error_code == error_code::none;
      });
    }
    wait_until([&] { return ask("a").error_code == error_code::transactional_id_not_found; });
    wait_until([&] {  // Until the broker has a block of ids.
      const init_producer_id_request idempotent{.transactional_id = null};
      return broker_.call(idempotent).error_code == error_code::none;
    });
    ours_.restart(settings());
  }

  void step() {
    id_ = pick<std::string>({"a", "a", "a", "b", "b", "c\xc3\xa9", ""});
    const described_transaction known = ask(id_);
    producer_id_ = known.producer_id + (is_rare() ? 1 : 0);
    epoch_ = static_cast<std::int16_t>(known.producer_epoch - (is_rare() ? 1 : 0));
    const std::int64_t choice = random_.below(10);
    if (choice == 0) init();
    if (choice >= 1 && choice <= 5) add_partitions();
    if (choice == 6) add_offsets();
    if (choice >= 7) end();
    described_transaction expected = sorted(ask(id_));
    const described_transaction actual = ours_.describe(id_);
    if (expected.transaction_start_time_ms > 0) {
      expected.transaction_start_time_ms = ours_.timestamp;
    }
    REQUIRE(actual == expected);
  }

  /// Apart from the times, which end each value but for its tags.
  void compare_records() {
    const std::vector<std::string> expected = timeless_records(broker_log());
    const std::vector<std::string> actual = timeless_records(ours_.log);
    REQUIRE(expected.size() > 100);
    REQUIRE(actual.size() == expected.size());
    for (std::size_t index = 0; index < actual.size(); ++index) {
      REQUIRE(actual[index] == expected[index]);
    }
  }

  void load_broker_log() {
    ours_.log = broker_log();
    ours_.restart(settings());
    const list_transactions_response listed = broker_.call(list_transactions_request{});
    ours_.send(list_transactions_request_view{}, 1);
    CHECK(ours_.response<list_transactions_response>().transaction_states.size() == 3);
    CHECK(listed.transaction_states.size() == 3);
    for (const auto& one : listed.transaction_states) {
      CHECK(ours_.describe(one.transactional_id) == sorted(ask(one.transactional_id)));
    }
  }

 private:
  transaction_coordinator_settings settings() {
    return {.transaction_version = version_,
            .new_producer_id = [this] { return ask(id_).producer_id; },
            .partition_exists =
                [](std::string_view topic, std::int32_t partition) {
                  if (topic == "__consumer_offsets") return partition == 0;
                  return (topic == "t" || topic == "u") && partition < 3;
                },
            .offsets_topic_num_partitions = 1};
  }

  template <class Choice>
  Choice pick(std::initializer_list<Choice> choices) {
    return choices.begin()[random_.below(std::ssize(choices))];
  }
  bool is_rare() { return random_.below(8) == 0; }
  std::int16_t version_below(int end) { return static_cast<std::int16_t>(random_.below(end)); }

  /// Waits until the broker has written the markers.
  described_transaction ask(const std::string& id) {
    described_transaction known;
    wait_until([&] {
      known = broker_.call(describe_transactions_request{{id}}).transaction_states.at(0);
      return !known.transaction_state.starts_with("Prepare");
    });
    return known;
  }

  /// Gives our response and the broker's, as a client would read them.
  template <class View, class Request>
  auto both(const Request& request, std::int16_t number) {
    using response_type = response_to<Request>;
    const api_version version{number};
    const response_type expected = broker_.call(request, version);
    std::string sent;
    ok(encode(sent, request, version));
    ours_.send(ok(decode<View>(sent, version)), number);
    ours_.store_all();
    std::string answered;
    ok(encode(answered, ours_.response<response_type>(), version));
    return std::pair(ok(decode<response_type>(answered, version)), expected);
  }

  void init() {
    const std::int16_t version = version_below(6);
    init_producer_id_request request{.transactional_id = id_, .transaction_timeout_ms = 900'000};
    if (is_rare()) request.transaction_timeout_ms = pick({0, 900'001});
    if (version >= 3 && pick({false, true})) {
      request.producer_id = is_rare() ? -1 : producer_id_;
      request.producer_epoch = epoch_;
    }
    const auto [actual, expected] = both<init_producer_id_request_view>(request, version);
    REQUIRE(actual == expected);
  }

  void add_partitions() {
    const std::int16_t version = version_below(6);
    std::vector<add_partitions_to_txn_request_topic> topics = {
        {pick<std::string>({"t", "u"}), {pick({0, 1, 2}), pick({0, 1, 2, 2, 2, 2, 2, 3, -1})}}};
    if (is_rare()) topics.push_back({pick<std::string>({"none", "__consumer_offsets"}), {0}});
    add_partitions_to_txn_request request{{}, id_, producer_id_, epoch_, topics};
    if (version >= 4) {
      const bool verify_only = version_ == 0 || pick({false, true});
      request = {{{id_, producer_id_, epoch_, verify_only, topics}}};
      if (is_rare()) request.transactions.push_back({"unknown", 0, 0, true, topics});
    }
    const auto [actual, expected] = both<add_partitions_to_txn_request_view>(request, version);
    REQUIRE(codes_of(actual) == codes_of(expected));
  }

  void add_offsets() {
    const add_offsets_to_txn_request request{id_, producer_id_, epoch_, "group"};
    const auto [actual, expected] =
        both<add_offsets_to_txn_request_view>(request, version_below(5));
    REQUIRE(actual == expected);
  }

  void end() {
    const bool is_newer = version_ == 2 && pick({false, true});
    const end_txn_request request{id_, producer_id_, epoch_, pick({false, true})};
    const auto [actual, expected] =
        both<end_txn_request_view>(request, is_newer ? std::int16_t{5} : version_below(5));
    REQUIRE(actual == expected);
  }

  std::string broker_log() {
    const fetch_request request{
        .topics = {{.topic = "__transaction_state",
                    .partitions = {{.partition = 0, .partition_max_bytes = 1 << 24}}}}};
    return std::string(*broker_.call(request).responses.at(0).partitions.at(0).records);
  }

  static std::vector<std::string> timeless_records(const std::string& log) {
    std::vector<std::string> records;
    for (const batch_view& batch : batch_reader(log)) {
      for (const record_view record : ok(batch.records())) {
        const auto value = ok(decode_versioned<transaction_log_value>(*record.value));
        std::string times(16, '\0');
        detail::store(times.data(), value.transaction_last_update_timestamp_ms);
        detail::store(times.data() + 8, value.transaction_start_timestamp_ms);
        std::string bytes(*record.value);
        records.push_back(to_hex(*record.key) + ": " + to_hex(bytes.erase(bytes.rfind(times), 16)));
      }
    }
    return records;
  }

  std::vector<api_range> apis_ = spoken_apis();
  blocking_client broker_{apis_};
  transaction_rig ours_;
  detail::seeded_random random_{1};
  std::int16_t version_;
  std::string id_;
  std::int64_t producer_id_ = -1;
  std::int16_t epoch_ = -1;
};

TEST_CASE("the coordinator answers and stores as a broker does, and loads what that stored") {
  const char* const version = std::getenv("KWIRE_TRANSACTION_VERSION");
  REQUIRE(version != nullptr);
  comparison run(static_cast<std::int16_t>(std::stoi(version)));
  for (int step = 0; step < 1000; ++step) {
    INFO("step ", step);
    run.step();
  }
  run.compare_records();
  run.load_broker_log();
}

}  // namespace
}  // namespace kwire::test
