// Plays the histories that ConsumerJudge.java printed, and expects Kafka's answer at each step.
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "consumer_rig.hpp"

namespace kwire::test {
namespace {

class consumer_history {
 public:
  void act(const std::string& action, std::istream& words) {
    if (action == "topic") return change_topic(words);
    if (action == "wait") return group_.wait(std::chrono::milliseconds(next<int>(words)));
    if (action == "restart") return group_.restart();
    if (action == "heartbeat") return heartbeat(words);
    if (action == "record") return add_kafkas_record(words);
    if (action != "describe" && action != "loaded") return use_offsets(action, words);
    if (action == "loaded") successor_.restart();
    REQUIRE((action == "loaded" ? successor_ : group_).description() == next(words));
  }

 private:
  template <class T = std::string>
  static T next(std::istream& words) {
    T word{};
    words >> word;
    REQUIRE_FALSE(words.fail());
    return word;
  }

  void change_topic(std::istream& words) {
    const std::string name = next(words);
    const auto number = next<std::int64_t>(words);
    group_.set_topic(name, number, next<std::int32_t>(words));
    successor_.topics = group_.topics;
  }

  void heartbeat(std::istream& words) {
    const std::string bytes = from_hex(next(words));
    const auto request = decode<consumer_group_heartbeat_request_view>(bytes, api_version{1});
    auto response = group_.answer<consumer_group_heartbeat_response>(group_.send(ok(request), 1));
    response.error_message = null;
    byte_buffer encoded;
    ok(encode(encoded, response, api_version{1}));
    REQUIRE(to_hex(encoded, "") == next(words));
  }

  void add_kafkas_record(std::istream& words) {
    const std::string key = from_hex(next(words));
    const std::string text = next(words);
    std::optional<std::string> value;
    if (text != "-") value = from_hex(text);
    batch_builder builder(successor_.log);
    builder.append({.key = key, .value = value});
    ok(builder.finish());
  }

  void use_offsets(const std::string& action, std::istream& words) {
    std::string id = next(words);
    if (id == "-") id.clear();
    const auto epoch = next<std::int32_t>(words);
    const auto index = next<std::int32_t>(words);
    const auto offset = next<std::int64_t>(words);
    error_code code = error_code::none;
    if (action == "commit") code = commit(id, epoch, index, offset);
    if (action == "txn-commit") code = commit_in_transaction(id, epoch, index, offset);
    if (action == "fetch") code = fetch(id, epoch, index, offset);
    if (action == "delete") code = group_.delete_offset("a");
    if (action == "marker") {
      group_.end_transaction(producer, index > 0);
      group_.coordinator.on_transaction_ended(producer, index > 0, group_.now);
    }
    REQUIRE(code == error_code{next<std::int16_t>(words)});
  }

  error_code commit(bytes_view id, std::int32_t epoch, std::int32_t index, std::int64_t offset) {
    const offset_commit_request_partition_view partitions[] = {{index, offset}};
    const offset_commit_request_topic_view topics[] = {{.name = "a", .partitions = partitions}};
    const offset_commit_request_view request{
        .group_id = "g", .generation_id_or_member_epoch = epoch, .member_id = id, .topics = topics};
    return group_.commit_outcome(group_.send(request, 9));
  }

  error_code commit_in_transaction(bytes_view id, std::int32_t epoch, std::int32_t index,
                                   std::int64_t offset) {
    const txn_offset_commit_request_partition_view partitions[] = {{index, offset}};
    const txn_offset_commit_request_topic_view topics[] = {{"a", {1, 1}, partitions}};
    const txn_offset_commit_request_view request{.group_id = "g",
                                                 .producer_id = producer,
                                                 .generation_id_or_member_epoch = epoch,
                                                 .member_id = id,
                                                 .topics = topics};
    return group_.txn_outcome(group_.send(request, index % 2 == 0 ? 5 : 6));
  }

  error_code fetch(bytes_view id, std::int32_t epoch, std::int32_t index, std::int64_t expected) {
    const std::int32_t indexes[] = {index};
    const offset_fetch_request_group_topic_view topics[] = {{"a", {}, indexes}};
    offset_fetch_request_group_view groups[] = {{"g", null, epoch, topics}};
    if (!id.empty()) groups[0].member_id = id;
    const auto token =
        group_.send(offset_fetch_request_view{.groups = groups, .require_stable = true}, 9);
    const auto answer = group_.answer<offset_fetch_response>(token).groups.at(0);
    if (answer.error_code != error_code::none) return answer.error_code;
    REQUIRE(answer.topics.at(0).partitions.at(0).committed_offset == expected);
    return answer.topics.at(0).partitions.at(0).error_code;
  }

  static constexpr std::int64_t producer = 7;
  consumer_rig group_{{.has_transactions = true}};
  consumer_rig successor_;  ///< Its log is Kafka's.
};

TEST_CASE("a consumer group answers as Kafka's does, and is loaded from Kafka's records") {
  const char* const more = std::getenv("KWIRE_CONSUMER_CASES");
  std::ifstream in(
      more != nullptr ? more : KWIRE_SOURCE_DIR "/tests/group/coordinator/consumer_cases.txt");
  std::optional<consumer_history> current;
  int count = 0;
  for (std::string line; std::getline(in, line);) {
    ++count;
    INFO("line ", count, ": ", line);
    std::istringstream words(line);
    std::string action;
    words >> action;
    if (action == "start") current.emplace();
    if (action != "start") current->act(action, words);
  }
  CHECK(count > 500);
}

}  // namespace
}  // namespace kwire::test
