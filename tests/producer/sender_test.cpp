#include <kwire/compression/lz4.hpp>

#include "producer/handmade_answers.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;
using enum error_code;

struct sender_fixture : handmade_answers {
  void start(const producer_settings& settings = {}, std::int32_t partitions = 1) {
    cache.add_topic("t");
    describe(partitions);
    sender.emplace(cache, settings, codec);
  }

  /// An idempotent sender whose first batch has succeeded, so that it sends several at once.
  void start_warm(std::int16_t epoch = 0) {
    start();
    give_id(*sender, 7, epoch);
    add(1);
    sent();
    accept(0);
    CHECK(results() == "0");
  }

  void add(int batches, std::size_t records = 1, std::int32_t partition = 0) {
    for (; batches > 0; --batches) {
      pending_batch batch{.destination = {"t", partition}, .created_at = now};
      batch.tokens.resize(records);
      for (std::size_t index = 0; index < records; ++index) batch.records.append({.value = "v"});
      sender->add(std::move(batch));
    }
  }

  std::string sent(std::int32_t broker = 1) { return handmade_answers::sent(*sender, broker); }
  std::string resent() {
    now += 1s;
    return sent();
  }
  void accept(std::int64_t offset) {
    sender->on_response(1, response_of({.base_offset = offset}), now);
  }
  void refuse(error_code code) { sender->on_response(1, response_of({.error_code = code}), now); }

  /// Each record's offset or error code, with a `?` if it may be written.
  std::string results() {
    std::string text;
    while (const auto next = sender->next_result(now)) {
      next->for_each_record([&](const record_result& each) {
        if (!text.empty()) text += ' ';
        text += each.error != nullptr ? to_string(each.error->code()) : std::to_string(each.offset);
        if (each.may_be_written) text += '?';
        if (each.error != nullptr) causes.push_back(each.error->cause());
      });
    }
    return text;
  }

  lz4_codec codec;
  std::optional<batch_sender> sender;
  std::vector<std::string> causes;
};

TEST_CASE_FIXTURE(sender_fixture, "the first batch goes alone, and then five at once") {
  start();
  add(8, 2);
  give_id(*sender);
  CHECK(sent() == "7.0:0+2");
  accept(10);
  CHECK(sent() == "7.0:2+2 7.0:4+2 7.0:6+2 7.0:8+2 7.0:10+2");
  CHECK(results() == "10 11");
}

TEST_CASE_FIXTURE(sender_fixture,
                  "retries keep their numbers, and go one at a time after a backoff") {
  start_warm();
  add(2);
  CHECK(sent() == "7.0:1+1 7.0:2+1");
  refuse(not_enough_replicas);
  refuse(out_of_order_sequence_number);
  add(1);
  CHECK(results().empty());
  CHECK(sent().empty());
  CHECK(sender->next_deadline() >= now + 80ms);
  now = sender->next_deadline();
  CHECK(sent() == "7.0:1+1");
  accept(1);
  CHECK(sent() == "7.0:2+1");
  refuse(duplicate_sequence_number);
  CHECK(sent() == "7.0:3+1");
  CHECK(results() == "1 -1");
}

TEST_CASE_FIXTURE(sender_fixture, "a hint sends the retry to the new leader at once") {
  start_warm();
  add(1);
  sent();
  produce_response moved =
      response_of({.error_code = not_leader_or_follower, .current_leader = {3, 1}});
  moved.node_endpoints = {{.node_id = 3, .host = "c"}};
  sender->on_response(1, moved, now);
  CHECK(sender->wants(3));
  CHECK(sent(3) == "7.0:1+1");
}

TEST_CASE_FIXTURE(sender_fixture, "a broker that has lost the producer gets a new epoch") {
  start_warm();
  add(2);
  sent();
  refuse(unknown_producer_id);
  refuse(unknown_producer_id);
  CHECK(resent() == "7.1:0+1");
  accept(1);
  CHECK(sent() == "7.1:1+1");
}

TEST_CASE_FIXTURE(sender_fixture, "the last epoch is followed by a new id") {
  start_warm(INT16_MAX);
  add(1);
  sent();
  refuse(out_of_order_sequence_number);
  give_id(*sender, 8);
  CHECK(resent() == "8.0:0+1");
}

TEST_CASE_FIXTURE(sender_fixture, "a refused repeat is not renumbered while it may be in the log") {
  start_warm();
  add(2);
  sent();
  sender->on_disconnect(1, now);
  CHECK(resent() == "7.0:1+1");
  refuse(out_of_order_sequence_number);
  CHECK(resent() == "7.0:2+1");
  SUBCASE("the next batch's success does not show that it is") {
    accept(2);
    CHECK(results() == "OUT_OF_ORDER_SEQUENCE_NUMBER? 2");
  }
  SUBCASE("the next batch shows that it is not") {
    refuse(out_of_order_sequence_number);
    CHECK(resent() == "7.1:0+1");
  }
}

TEST_CASE_FIXTURE(sender_fixture, "a batch is not taken for stored because a later one is") {
  start_warm();
  add(2);
  CHECK(sent() == "7.0:1+1 7.0:2+1");
  SUBCASE("when its retry is out of sequence") {
    refuse(not_leader_or_follower);
    accept(1);
    CHECK(resent() == "7.0:1+1");
    refuse(out_of_order_sequence_number);
    CHECK(results() == "OUT_OF_ORDER_SEQUENCE_NUMBER? 1");
  }
  SUBCASE("when it runs out of time") {
    refuse(request_timed_out);
    accept(1);
    now += 120s;
    CHECK(results() == "REQUEST_TIMED_OUT? 1");
  }
  SUBCASE("when it fails for good") {
    refuse(unknown_server_error);
    accept(1);
    CHECK(results() == "UNKNOWN_SERVER_ERROR? 1");
  }
  SUBCASE("when it is known not to be, and a retry would break the order") {
    refuse(not_enough_replicas);
    accept(1);
    CHECK(results() == "OUT_OF_ORDER_SEQUENCE_NUMBER 1");
  }
  add(1);
  CHECK(resent() == "7.1:0+1");
}

TEST_CASE_FIXTURE(sender_fixture, "only the first entry for a batch that was sent counts") {
  start_warm();
  add(1);
  sent();
  produce_response answer = response_of({.index = 9, .error_code = cluster_authorization_failed});
  answer.responses[0].partition_responses.push_back({.base_offset = 1});
  answer.responses[0].partition_responses.push_back({.error_code = producer_fenced});
  sender->on_response(1, answer, now);
  CHECK(results() == "1");
  CHECK_FALSE(sender->fatal_error());
}

TEST_CASE_FIXTURE(sender_fixture, "a batch that runs out of time in flight has one result") {
  start_warm();
  add(1);
  sent();
  CHECK(results().empty());
  now = sender->next_deadline();
  CHECK(sender->is_overdue(1, now));
  CHECK(results().empty());
  now = sender->next_deadline();
  CHECK(results() == "REQUEST_TIMED_OUT?");
  CHECK(causes.at(0) == "delivery_timeout_ms ran out for t-0, with no answer yet from broker 1");
  add(1);
  CHECK(sent().empty());
  accept(1);
  CHECK(results().empty());
  CHECK(sent() == "7.1:0+1");
}

TEST_CASE_FIXTURE(sender_fixture,
                  "a batch that is too large is halved until a record is to blame") {
  start({.compression = compression_type::lz4});
  give_id(*sender);
  add(1, 3);
  CHECK(sent() == "7.0:0+3");
  refuse(message_too_large);
  CHECK(sent() == "7.0:0+1");
  accept(0);
  CHECK(sent() == "7.0:1+2");
  refuse(message_too_large);
  CHECK(sent() == "7.0:1+1");
  refuse(message_too_large);
  CHECK(sent() == "7.0:2+1");
  refuse(out_of_order_sequence_number);
  CHECK(resent() == "7.1:0+1");
  accept(1);
  CHECK(results() == "0 MESSAGE_TOO_LARGE 1");
}

TEST_CASE_FIXTURE(sender_fixture, "a record that the broker blames is told why") {
  start_warm();
  add(1, 2);
  sent();
  sender->on_response(
      1, response_of({.error_code = invalid_record, .record_errors = {{1, "no key"}, {-1, null}}}),
      now);
  CHECK(results() == "INVALID_RECORD INVALID_RECORD");
  CHECK(causes == std::vector<std::string>{"Produce failed for t-0",
                                           "Produce failed for this record of t-0: no key"});
}

TEST_CASE_FIXTURE(sender_fixture, "a fatal code fails all that is and all that comes") {
  start_warm();
  add(2);
  sent();
  refuse(cluster_authorization_failed);
  add(1);
  accept(1);
  CHECK(results() ==
        "CLUSTER_AUTHORIZATION_FAILED CLUSTER_AUTHORIZATION_FAILED? CLUSTER_AUTHORIZATION_FAILED");
  CHECK(sent().empty());
}

TEST_CASE_FIXTURE(sender_fixture, "an id is asked for again, unless it is refused for good") {
  start();
  add(1);
  REQUIRE(sender->next_request(1, versions, now));
  CHECK_FALSE(sender->next_request(2, versions, now));
  sender->on_response(1, init_producer_id_response{.error_code = coordinator_load_in_progress},
                      now);
  CHECK(results().empty());
  now = sender->next_deadline();
  REQUIRE(sender->next_request(2, versions, now));
  sender->on_response(2, init_producer_id_response{.error_code = cluster_authorization_failed},
                      now);
  CHECK(results() == "CLUSTER_AUTHORIZATION_FAILED");
}

TEST_CASE_FIXTURE(sender_fixture, "without idempotence, order costs the pipeline") {
  SUBCASE("with retries") {
    start({.acks = 1, .retries = 1});
    add(2);
    CHECK(sent() == "-1.-1:-1+1");
    refuse(request_timed_out);
    CHECK(resent() == "-1.-1:-1+1");
    refuse(not_enough_replicas);
    CHECK(results() == "NOT_ENOUGH_REPLICAS?");
  }
  SUBCASE("with none") {
    start({.retries = 0, .max_in_flight_requests_per_connection = 2});
    add(3);
    CHECK(sent() == "-1.-1:-1+1 -1.-1:-1+1");
  }
  SUBCASE("with no answers") {
    start({.acks = 0, .max_in_flight_requests_per_connection = 1});
    add(2);
    CHECK(sent() == "-1.-1:-1+1 -1.-1:-1+1");
    CHECK(results() == "-1 -1");
  }
}

TEST_CASE_FIXTURE(sender_fixture, "a request holds the oldest batches that fit max_request_size") {
  start({.max_request_size = 170}, 3);
  give_id(*sender);
  for (const std::int32_t partition : {2, 1, 0}) {
    add(1, static_cast<std::size_t>(partition) + 1, partition);
    now += 1ms;
  }
  CHECK(sent() == "7.0:0+2,7.0:0+3 7.0:0+1");
}

TEST_CASE_FIXTURE(sender_fixture, "a throttled broker is left alone, and an empty answer retried") {
  start_warm();
  add(1);
  sent();
  sender->on_response(1, produce_response{.throttle_time_ms = 1500}, now);
  CHECK(resent().empty());
  CHECK(results().empty());
  CHECK(sender->next_deadline() == now + 500ms);
  CHECK(resent() == "7.0:1+1");
}

TEST_CASE_FIXTURE(sender_fixture, "a partition that was forgotten starts again under a new epoch") {
  start_warm();
  now = sender->next_deadline();
  CHECK(results().empty());
  CHECK(sender->next_deadline() == never);
  add(1);
  CHECK(sent() == "7.1:0+1");
}

TEST_CASE_FIXTURE(sender_fixture, "what cannot work is said plainly") {
  std::string expected;
  SUBCASE("settings") {
    start({.acks = 1, .enable_idempotence = true});
    expected = "idempotence needs acks=-1, some retries, and at most 5 requests in flight";
  }
  SUBCASE("a codec") {
    start({.acks = 1, .compression = compression_type::gzip});
    expected = "no gzip codec was given: include <kwire/compression/gzip.hpp>";
  }
  SUBCASE("a version") {
    start({.acks = 1, .compression = compression_type::zstd});
    const api_range old_broker[] = {{api_key::produce, 0, 6}};
    versions = negotiated_versions(batch_sender::apis, old_broker);
    expected = "broker 1 speaks none of Produce v7 to v13, which these settings need";
  }
  SUBCASE("a topic") {
    start({.acks = 1});
    describe(0, topic_authorization_failed);
    expected = "Metadata failed for topic t";
  }
  add(1);
  CHECK(sent().empty());
  results();
  CHECK(causes == std::vector{expected});
}

}  // namespace
}  // namespace kwire::test
