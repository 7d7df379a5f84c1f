// The Asio client with no broker: how calls wait, end and are cancelled.
#include <future>
#include <thread>

#include <asio/bind_executor.hpp>
#include <asio/use_future.hpp>

#include <kwire/asio/detail/ticket_table.hpp>

#include "asio/harness.hpp"

namespace kwire::test {
namespace {

/// Its server takes connections, and says nothing.
struct mute_cluster : test_loop {
  asio::ip::tcp::acceptor server{io, {asio::ip::address_v4::loopback(), 0}};
  client_settings settings{
      .network = {.bootstrap_servers =
                      "127.0.0.1:" + std::to_string(server.local_endpoint().port())}};
};

const producer_record some_record{.topic = "t", .value = "v"};

TEST_SUITE_BEGIN("alone");

TEST_CASE_FIXTURE(mute_cluster, "a record waits for metadata for max_block_ms") {
  settings.max_block_ms = 20ms;
  asio_client client(executor, settings);
  CHECK_FALSE(client.try_send(some_record));
  const client_error late = failure(produce(client, some_record));
  CHECK(late.local() == local_error::no_metadata);
  mentions(late, "after max_block_ms, no broker has described topic t");
}

TEST_CASE_FIXTURE(mute_cluster, "no handler runs inside its call, even after a mistake") {
  asio_client client(executor, settings);
  const kept<stored_record> stored;
  const kept<consumed_records> records;
  const kept<> committed;
  asio::post(io, [&] {
    client.produce({.topic = "a b"}, stored);
    client.consume(records);
    client.commit(committed);
    CHECK_FALSE((stored.has_ended() || records.has_ended() || committed.has_ended()));
  });
  CHECK(failure(await(stored)).code() == error_code::invalid_topic_exception);
  mentions(failure(await(records)), "subscribe or assign");
  mentions(failure(await(committed)), "group_id");
}

TEST_CASE_FIXTURE(mute_cluster, "destroying the client ends its calls, and frees the executor") {
  const kept<stored_record> stored;
  const kept<consumed_records> records;
  const kept<metadata_response> answer;
  const kept<> flushed;
  {
    asio_client client(executor, settings);
    ok(client.subscribe({"t"}));
    client.produce(some_record, stored);
    client.consume(records);
    client.request(to_any_broker, metadata_request{}, answer);
    client.flush(flushed);
    io.poll();
  }
  CHECK_FALSE(stored.has_ended());
  io.run();
  CHECK(failure(stored.get()).local() == local_error::cancelled);
  CHECK(failure(records.get()).local() == local_error::cancelled);
  CHECK(failure(answer.get()).local() == local_error::cancelled);
  CHECK(failure(flushed.get()).local() == local_error::cancelled);
}

asio::awaitable<void> wait_for_ever(asio_client client, std::shared_ptr<int> /*witness*/) {
  static_cast<void>(co_await client.produce(some_record));
}

TEST_CASE("a coroutine that owns its client is destroyed with the context") {
  const auto witness = std::make_shared<int>();
  {
    mute_cluster loop;
    loop.spawn(wait_for_ever(asio_client(loop.executor, loop.settings), witness));
    loop.io.poll();
    CHECK(witness.use_count() == 2);
  }
  CHECK(witness.use_count() == 1);
}

TEST_CASE_FIXTURE(mute_cluster, "each call is cancelled by itself") {
  asio_client client(executor, settings);
  ok(client.subscribe({"t"}));
  asio::cancellation_signal signals[4];
  const kept<stored_record> first;
  const kept<stored_record> second;
  const kept<consumed_records> records;
  const kept<metadata_response> answer;
  client.produce(some_record, asio::bind_cancellation_slot(signals[0].slot(), first));
  client.produce(some_record, second);
  client.consume(asio::bind_cancellation_slot(signals[1].slot(), records));
  client.request(to_any_broker, metadata_request{},
                 asio::bind_cancellation_slot(signals[2].slot(), answer));
  mentions(failure(consume(client)), "another consume");

  for (auto& each : signals) each.emit(asio::cancellation_type::total);
  CHECK(failure(await(first)).cause() == "the call was cancelled");
  CHECK(failure(await(records)).local() == local_error::cancelled);
  io.poll();
  CHECK_FALSE(answer.has_ended());  // A request cannot promise to have had no effect.
  signals[2].emit(asio::cancellation_type::terminal);
  CHECK(failure(await(answer)).local() == local_error::cancelled);
  CHECK_FALSE(second.has_ended());

  const kept<> closed;
  client.close(asio::bind_cancellation_slot(signals[3].slot(), closed));
  mentions(failure(produce(client, some_record)), "the client is closed");
  CHECK_FALSE(closed.has_ended());  // It waits for the second record.
  signals[3].emit(asio::cancellation_type::terminal);
  io.run();
  CHECK(failure(closed.get()).local() == local_error::cancelled);
  CHECK(failure(second.get()).local() == local_error::cancelled);
}

TEST_CASE_FIXTURE(mute_cluster, "records that wait take bounded memory") {
  asio_client client(executor, settings);
  const std::string megabyte(1'000'000, 'x');
  std::vector<kept<stored_record>> calls(40);
  for (const auto& each : calls) client.produce({.topic = "t", .value = megabyte}, each);
  CHECK(failure(await(calls.back())).local() == local_error::buffer_full);
  CHECK(std::ranges::count(calls, false, &kept<stored_record>::has_ended) == 33);
}

TEST_CASE_FIXTURE(mute_cluster, "a handler runs on its own executor") {
  asio_client client(executor, settings);
  asio::io_context other;
  const kept<> closed;
  client.close(asio::bind_executor(other, closed));
  io.run();
  CHECK_FALSE(closed.has_ended());
  other.run();
  ok(closed.get());
}

TEST_CASE_FIXTURE(mute_cluster, "another thread waits on futures") {
  settings.max_block_ms = 1ms;
  asio_client client(executor, settings);
  std::thread runner([&] { io.run(); });
  CHECK(failure(client.produce(some_record, asio::use_future).get()).local() ==
        local_error::no_metadata);
  CHECK(client.close(asio::use_future).get().has_value());
  runner.join();
}

TEST_CASE_FIXTURE(mute_cluster, "settings that cannot work fail each call") {
  asio_client client(executor, {});
  CHECK(client.fatal_error()->local() == local_error::bad_settings);
  mentions(failure(produce(client, some_record)), "bootstrap_servers");
  mentions(failure(client.subscribe({"t"})), "bootstrap_servers");
  ok(close(client));
}

TEST_CASE_FIXTURE(mute_cluster, "subscribing and assigning do not mix") {
  for (const char* group : {"", "g"}) {
    settings.member.group_id = group;
    asio_client client(executor, settings);
    ok(client.subscribe({"t"}));
    CHECK(failure(client.assign({{{"t", 0}}})).local() == local_error::wrong_state);
  }
}

TEST_CASE("a ticket gives back any token, and holds up only its own round") {
  detail::ticket_table tickets;
  const std::uint64_t tokens[] = {0, UINT32_MAX, std::uint64_t{UINT32_MAX} + 1, UINT64_MAX};
  std::vector<std::uint64_t> numbers;
  for (const std::uint64_t token : tokens) {
    numbers.push_back(tickets.issue(token, /*is_operation=*/false));
    tickets.end_round();
  }
  const std::uint64_t awaited = tickets.issue(7, /*is_operation=*/true);
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    CHECK_FALSE(tickets.take_settled_round());
    const detail::ticket_table::ticket redeemed = tickets.redeem(numbers[index]);
    CHECK((redeemed.holder == tokens[index] && !redeemed.is_operation));
    CHECK(tickets.take_settled_round());
  }
  CHECK(tickets.redeem(awaited).is_operation);
}

TEST_SUITE_END();

}  // namespace
}  // namespace kwire::test
