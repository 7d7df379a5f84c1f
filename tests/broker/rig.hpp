// A request handler with one topic, and the requests that its tests have in common.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <kwire/record/batch_builder.hpp>

#include "support/check.hpp"
#include "support/handler_rig.hpp"

namespace kwire::test {

using json = nlohmann::json;

inline json list_of(json only) {
  return json::array({std::move(only)});
}

/// The first value under this key, at any depth; or null.
inline json first_in(const json& value, const std::string& key) {
  if (value.is_object() && value.contains(key)) return value[key];
  if (!value.is_structured()) return nullptr;
  for (const json& inner : value) {
    if (json found = first_in(inner, key); !found.is_null()) return found;
  }
  return nullptr;
}

struct orders_rig : handler_rig {
  /// Of a batch that `produce` sends.
  static constexpr std::int32_t batch_size = 170;

  explicit orders_rig(broker_settings settings = {}) : handler_rig(std::move(settings)) {
    create("orders");
  }

  std::uint64_t ask(api_key key, std::int16_t version, const json& body) {
    return send(request_of(key, api_version{version}, body));
  }

  [[nodiscard]] bool waits(std::uint64_t token) const { return awaited.contains(token); }

  const json& answer_to(std::uint64_t token) const {
    REQUIRE_FALSE(waits(token));
    return answers.at(token);
  }

  /// The code of the first partition, if the response has partitions.
  [[nodiscard]] error_code code_of(std::uint64_t token) const {
    json place = answer_to(token);
    for (const char* key : {"partitions", "partitionResponses"}) {
      if (json inner = first_in(place, key); !inner.is_null()) place = std::move(inner);
    }
    return static_cast<error_code>(first_in(place, "errorCode").get<std::int16_t>());
  }

  /// How many bytes of records a fetch has got from its first partition.
  [[nodiscard]] std::int32_t bytes_of(std::uint64_t token) const {
    byte_buffer bytes;
    ok(decode_base64(bytes, first_in(answer_to(token), "records").get<std::string>()));
    return static_cast<std::int32_t>(bytes.size());
  }

  json records(const batch_options& options = {}) const {
    byte_buffer bytes;
    batch_builder builder(bytes, options);
    const std::string value(100, 'v');
    builder.append({.timestamp = timestamp(), .value = value});
    return json_of_bytes(ok(builder.finish()).bytes());
  }

  std::uint64_t produce(const batch_options& options = {}, std::int16_t version = 11) {
    return produce_records(records(options), version);
  }

  std::uint64_t produce_records(const json& bytes, std::int16_t version = 11) {
    const json topic = {{"name", "orders"}, {"partitionData", list_of({{"records", bytes}})}};
    return ask(api_key::produce, version,
               {{"transactionalId", "tx"},
                {"acks", -1},
                {"timeoutMs", 1000},
                {"topicData", list_of(topic)}});
  }

  /// It waits up to half a second for a byte, unless `changes` says otherwise.
  std::uint64_t fetch(const json& changes = json::object(), std::int32_t partition_max_bytes = 9999,
                      std::int16_t version = 12) {
    const json topic = {{"topic", "orders"},
                        {"partitions", list_of({{"partitionMaxBytes", partition_max_bytes}})}};
    json body = {{"maxWaitMs", 500}, {"minBytes", 1}, {"topics", list_of(topic)}};
    body.update(changes);
    return ask(api_key::fetch, version, body);
  }

  /// Commits the transaction of producer 7 in partition 0.
  std::uint64_t write_marker(const std::string& topic = "orders") {
    const json marker = {{"producerId", 7},
                         {"transactionResult", true},
                         {"topics", list_of({{"name", topic}, {"partitionIndexes", list_of(0)}})}};
    return ask(api_key::write_txn_markers, 1, {{"markers", list_of(marker)}});
  }

  /// Broker 2 coordinates transactions, so that the test decides what it answers, and when.
  void use_remote_coordinator() {
    create("__transaction_state");
    set_leader("__transaction_state", 2);
  }

  /// Producer 7's first batch of a transaction.
  std::uint64_t begin_transaction() {
    return produce(
        {.producer_id = 7, .producer_epoch = 0, .base_sequence = 0, .is_transactional = true});
  }

  /// Answers the oldest call, which asks whether partition 0 is in a transaction.
  void verify(error_code code, const std::string& topic = "orders") {
    REQUIRE_FALSE(calls.empty());
    const broker_call call = std::move(calls.front());
    calls.pop_front();
    const json verdict = {{"partitionErrorCode", static_cast<std::int16_t>(code)}};
    const json results = list_of({{"name", topic}, {"resultsByPartition", list_of(verdict)}});
    answer(call, response_of(api_key::add_partitions_to_txn, api_version{5},
                             {{"resultsByTransaction", list_of({{"topicResults", results}})}}));
  }
};

}  // namespace kwire::test
