// Producing, consuming and requests against a real broker whose topics get four partitions.
#include <kwire/compression/gzip.hpp>
#include <kwire/group/member.hpp>
#include <kwire/messages/create_topics.hpp>
#include <kwire/messages/delete_topics.hpp>
#include <kwire/producer/producer.hpp>

#include "asio/numbered_stream.hpp"
#include "support/allocations.hpp"

namespace kwire::test {
namespace {

using offsets = std::vector<std::int64_t>;

offsets offsets_of(const consumed_records& records) {
  offsets all;
  for (const consumed_record& each : records) all.push_back(each.offset);
  return all;
}

struct plain_loop : test_loop {
  /// Stores the values "0", "1" and so on in partition 0.
  void fill(const std::string& topic, int count) {
    asio_client client(executor, settings);
    for (int number = 0; number < count; ++number) {
      const std::string value = std::to_string(number);
      client.send({.topic = topic, .partition = 0, .value = value}, kept<>());
    }
    ok(close(client));
  }

  /// Where a later member of the group starts.
  std::int64_t next_offset_of(const std::string& group) {
    asio_client client(executor, settings_for("KAFKA_BOOTSTRAP", group));
    ok(client.assign({{{group, 0}}}));
    return offsets_of(ok(consume(client, 1))).at(0);
  }

  /// Deletes a topic and creates it again, with one partition.
  void replace(const std::string& topic) {
    asio_client admin(executor, settings);
    const kept<delete_topics_response> deleted;
    const delete_topics_request deletion{.topics = {{.name = topic}}, .timeout_ms = 60'000};
    admin.request(to_controller, deletion, deleted);
    REQUIRE_FALSE(first_error(ok(await(deleted))));
    const kept<create_topics_response> created;
    const create_topics_request creation{
        .topics = {{.name = topic, .num_partitions = 1, .replication_factor = 1}}};
    admin.request(to_controller, creation, created);
    REQUIRE_FALSE(first_error(ok(await(created))));
  }

  client_settings settings = settings_for("KAFKA_BOOTSTRAP");
};

asio::awaitable<void> store_one(asio_client& client, std::string id, std::string body) {
  const auto stored = co_await client.produce({.topic = "orders", .key = id, .value = body});
  CHECK(ok(stored).offset >= 0);
}

asio::awaitable<void> store_many(asio_client& client, std::vector<std::string> lines) {
  for (const std::string& line : lines) {
    const kwire::producer_record record{.topic = "lines", .partition = 0, .value = line};
    if (!client.try_send(record)) (co_await client.send(record)).value();
  }
  const auto flushed = co_await client.flush();
  ok(flushed);
}

asio::awaitable<void> create(asio_client& client, std::string name) {
  const kwire::create_topics_request request{
      .topics = {{.name = name, .num_partitions = 3, .replication_factor = -1}}};
  const auto answer = co_await client.request(kwire::to_controller, request);
  const std::optional<kwire::client_error> refusal = kwire::first_error(answer.value());
  CHECK_FALSE(refusal.has_value());
}

asio::awaitable<void> copy_batch(asio_client& client) {
  const auto records = co_await client.consume();
  for (const kwire::consumed_record& record : records.value()) {
    client.produce({.topic = "copies", .key = record.key, .value = record.value},
                   [&client, records, record](const auto& stored) {
                     if (stored) client.mark_done(record);
                   });
  }
}

TEST_SUITE_BEGIN("broker");

TEST_CASE_FIXTURE(plain_loop, "a coroutine produces and sends a request") {
  asio_client client(executor, settings);
  run_until(spawn(create(client, "orders")));
  run_until(spawn(store_one(client, "id", "body")));
  CHECK(client.network().metadata().find_topic("orders")->partitions.size() == 3);
}

TEST_CASE_FIXTURE(plain_loop, "a record comes back whole, stamped, and outlives its client") {
  using namespace std::string_literals;
  gzip_codec gzip;
  settings.producer.compression = compression_type::gzip;
  const std::int64_t before = std::chrono::system_clock::now().time_since_epoch() / 1ms;
  const std::string key = "\0\xff"s;
  const record_header_view headers[] = {{"a", key}, {"a", null}, {"", ""}};
  consumed_records records;
  {
    asio_client client(executor, settings, gzip);
    const kept<stored_record> stored;
    std::string changing = key;
    client.produce({.topic = "whole", .partition = 1, .key = changing, .headers = headers}, stored);
    changing.assign(100, 'x');  // The record is waiting for metadata, as a copy.
    CHECK(ok(await(stored)).partition == 1);
    ok(client.subscribe({"whole"}));
    records = ok(consume(client));
    ok(close(client));
  }
  io.run();
  REQUIRE(records.size() == 1);
  const consumed_record& record = *records.begin();
  CHECK((record.topic == "whole" && record.partition == 1 && *record.key == key));
  CHECK_FALSE(record.value.has_value());
  CHECK((record.headers == record_header_range(headers)));
  CHECK(record.timestamp >= before);
}

TEST_CASE_FIXTURE(plain_loop, "records wait for room in order, and a missing partition alone") {
  settings.producer.buffer_memory = 2000;
  settings.producer.batch_size = 1000;
  asio_client client(executor, settings);
  const kept<stored_record> stuck;
  client.produce({.topic = "stuck", .partition = 99}, stuck);
  const std::string value(100, 'v');
  std::vector<kept<stored_record>> calls(100);
  for (const auto& each : calls) {
    client.produce({.topic = "lines", .partition = 0, .value = value}, each);
  }
  offsets reported;
  client.set_result_handler([&](const record_result& each) { reported.push_back(each.offset); });
  const auto is_flushed = spawn(store_many(client, std::vector<std::string>(100, value)));
  run_until([&] { return reported.size() == 100; });

  for (std::size_t index = 0; index < calls.size(); ++index) {
    CHECK(ok(await(calls[index])).offset == static_cast<std::int64_t>(index));
    CHECK(reported[index] == static_cast<std::int64_t>(100 + index));
  }
  CHECK_FALSE((stuck.has_ended() || is_flushed()));  // The flush covers the stuck record too.
}

TEST_CASE_FIXTURE(plain_loop, "a flush ends the linger, and reports a failure that nobody awaits") {
  settings.producer.linger_ms = 100s;
  settings.producer.max_request_size = 9'000'000;
  asio_client client(executor, settings);
  run_until(spawn(store_many(client, {"a", "b"})));
  const std::string large(2'000'000, 'x');
  REQUIRE(client.try_send({.topic = "lines", .partition = 1, .value = large}));
  CHECK(failure(flush(client)).code() == error_code::message_too_large);
  ok(flush(client));
  REQUIRE(client.try_send({.topic = "lines", .partition = 1, .value = large}));
  asio::cancellation_signal impatience;
  client.flush(asio::bind_cancellation_slot(impatience.slot(), kept<>()));
  impatience.emit(asio::cancellation_type::terminal);
  run_until([&] { return client.producer().pending() == 0; });
  CHECK(failure(close(client)).code() == error_code::message_too_large);
}

TEST_CASE_FIXTURE(plain_loop, "a result handler may destroy the client") {
  std::optional<asio_client> client(std::in_place, executor, settings);
  int calls = 0;
  client->set_result_handler([&](const record_result& /*result*/) {
    ++calls;
    client.reset();
  });
  for (int count = 0; count < 3; ++count) client->send({.topic = "doomed"}, kept<>());
  io.run();
  CHECK(calls == 1);
}

TEST_CASE_FIXTURE(plain_loop, "seeking and pausing drop what has been fetched ahead") {
  fill("steered", 10);
  asio_client client(executor, settings);
  const topic_partition name{"steered", 0};
  ok(client.assign({{name, 2}}));
  CHECK(offsets_of(ok(consume(client, 1))) == offsets{2});
  CHECK(client.positions().at(0).offset == 3);
  CHECK(client.lag(name) == 7);
  REQUIRE(client.seek({name, 7}));
  CHECK(offsets_of(ok(consume(client, 1))) == offsets{7});

  REQUIRE(client.pause(name));
  const kept<consumed_records> resumed;
  client.consume(1, resumed);
  io.run_for(50ms);
  CHECK_FALSE(resumed.has_ended());
  REQUIRE(client.resume(name));
  CHECK(offsets_of(ok(await(resumed))) == offsets{8});
  REQUIRE(client.seek_to_time(name, earliest_timestamp));
  CHECK(offsets_of(ok(consume(client, 1))) == offsets{0});
  CHECK_FALSE(client.seek({{"steered", 1}, 0}));
}

TEST_CASE_FIXTURE(plain_loop, "no offset of a deleted topic is carried into its successor") {
  fill("reborn", 10);
  asio_client client(executor, settings);
  const topic_partition name{"reborn", 0};
  ok(client.subscribe({"reborn"}));
  CHECK(ok(consume(client, 1)).size() == 1);  // The other nine wait in the client.
  CHECK(client.assignment().size() == 4);

  replace("reborn");
  fill("reborn", 20);
  run_until([&] { return client.consumer().position(name) == 20; });
  CHECK(client.assignment() == std::vector{name});
  CHECK(client.positions().at(0).offset == 0);
  REQUIRE(client.pause(name));  // It seeks back to the first record that waits.
  REQUIRE(client.resume(name));
  CHECK(offsets_of(ok(consume(client, 1))) == offsets{0});
}

TEST_CASE_FIXTURE(plain_loop, "short holds of the fetching do not hide a partition's timeout") {
  fill("backlog", 20'000);
  settings.consumer.max_partition_fetch_bytes = 1;  // Any record that waits holds the fetching.
  settings.consumer.default_api_timeout_ms = 1s;
  asio_client client(executor, settings);
  ok(client.assign({{{"backlog", 0}}, {{"backlog", 9}}}));
  auto records = consume(client);
  for (; records; records = consume(client)) client.seek({{"backlog", 0}, 0});
  CHECK(records.error().code() == error_code::request_timed_out);
}

TEST_CASE_FIXTURE(plain_loop, "try_send allocates nothing for a record") {
  asio_client client(executor, settings);
  const producer_record record{.topic = "lean", .partition = 0, .value = "v"};
  ok(produce(client, record));
  const auto allocations_for = [&](int count) {
    const std::size_t before = allocation_count();
    int taken = 0;
    for (int left = count; left > 0; --left) taken += client.try_send(record) ? 1 : 0;
    const std::size_t made = allocation_count() - before;
    CHECK(taken == count);
    ok(flush(client));
    return made;
  };
  allocations_for(1000);              // Its tables grow to this many records.
  CHECK(allocations_for(1000) < 30);  // A batch may allocate, and so may the turn that it asks for.
}

TEST_CASE_FIXTURE(plain_loop, "a consumer that is not asked stops fetching") {
  fill("unread", 3000);
  settings.consumer.max_partition_fetch_bytes = 1000;
  asio_client client(executor, settings);
  ok(client.assign({{{"unread", 0}}}));
  std::size_t count = ok(consume(client, 1)).size();
  io.run_for(300ms);
  CHECK(client.consumer().position({"unread", 0}) < 3000);
  while (count < 3000) count += ok(consume(client)).size();
  CHECK(client.positions().at(0).offset == 3000);
}

TEST_CASE_FIXTURE(plain_loop, "only what has been given and dealt with is committed") {
  fill("given", 10);
  settings.member.group_id = "given";
  settings.member.auto_commit_interval_ms = 1ms;
  asio_client client(executor, settings);
  ok(client.subscribe({"given"}));
  CHECK(offsets_of(ok(consume(client, 1))) == offsets{0});
  io.run_for(100ms);
  CHECK(next_offset_of("given") == 0);

  const kept<> committed;
  client.commit(committed);
  ok(await(committed));
  CHECK(next_offset_of("given") == 1);
  CHECK(offsets_of(ok(consume(client, 1))) == offsets{1});
  ok(close(client));
  CHECK(next_offset_of("given") == 2);
}

TEST_CASE_FIXTURE(plain_loop, "closing commits no input whose output has failed") {
  fill("spoilt", 3);
  settings.member.group_id = "spoilt";
  settings.member.auto_commit_interval_ms = 1h;
  settings.producer.max_request_size = 9'000'000;
  asio_client client(executor, settings);
  ok(client.subscribe({"spoilt"}));
  CHECK(offsets_of(ok(consume(client, 1))) == offsets{0});
  const kept<> accepted;
  const std::string large(2'000'000, 'x');
  client.send({.topic = "spoilt", .value = large}, accepted);
  ok(await(accepted));
  CHECK(failure(close(client)).code() == error_code::message_too_large);
  CHECK(next_offset_of("spoilt") == 0);
}

TEST_CASE_FIXTURE(plain_loop, "a commit stops at what is not done, and leaving waits for it") {
  fill("marked", 10);
  settings.member.group_id = "marked";
  settings.consumer.enable_mark_done = true;
  asio_client client(executor, settings);
  ok(client.subscribe_pattern({.matches = [](std::string_view name) { return name == "marked"; }}));
  std::vector<consumed_records> given(3);
  for (consumed_records& each : given) each = ok(consume(client, 1));
  CHECK(client.mark_done(*given[2].begin()));
  CHECK(client.mark_done(*given[0].begin()));
  const kept<> committed;
  client.commit(committed);
  ok(await(committed));
  CHECK(next_offset_of("marked") == 1);

  const kept<> closed;
  client.close(closed);
  run_until([&] { return !client.member()->pending_revocation().empty(); });
  CHECK(client.mark_done(*given[1].begin()));
  ok(await(closed));
  CHECK(next_offset_of("marked") == 3);  // Not past what was only fetched.
}

TEST_CASE_FIXTURE(plain_loop, "a record is marked as done when its copy is stored") {
  fill("copied", 1);
  settings.member.group_id = "copied";
  settings.consumer.enable_mark_done = true;
  asio_client client(executor, settings);
  ok(client.subscribe({"copied"}));
  run_until(spawn(copy_batch(client)));
  ok(close(client));
  fill("copied", 1);
  CHECK(next_offset_of("copied") == 1);
}

TEST_CASE_FIXTURE(plain_loop, "members come and go under load, and each record is read once") {
  for (const group_protocol protocol : {group_protocol::classic, group_protocol::consumer}) {
    numbered_stream stream{protocol == group_protocol::classic ? "shared-old" : "shared-new"};
    settings.member.group_id = stream.topic;
    settings.member.group_protocol = protocol;
    asio_client writer(executor, settings);
    asio_client first(executor, settings);
    asio_client second(executor, settings);
    std::size_t revoked = 0;
    first.set_rebalance_listener({.on_revoked = [&](const auto& all) { revoked += all.size(); }});

    const auto is_written = spawn(stream.write(writer, 10));
    const auto has_first_ended = spawn(stream.read(first));
    run_until([&] { return stream.total_read > 0; });
    const auto has_second_ended = spawn(stream.read(second));
    run_until([&] { return first.assignment().size() == 2 && second.assignment().size() == 2; });
    CHECK(revoked >= 2);
    ok(close(first));
    stream.has_enough = true;
    run_until([&] { return is_written() && stream.is_all_read(); });
    ok(close(second));
    run_until([&] { return has_first_ended() && has_second_ended(); });
    stream.check_each_came_once();
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace kwire::test
