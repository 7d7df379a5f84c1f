// Transactions of the Asio client, on a real broker whose topics get four partitions.
#include <string>
#include <vector>

#include "asio/harness.hpp"

namespace kwire::test {
namespace {

struct transacting_loop : test_loop {
  using step = result<void, transaction_error>;
  using texts = std::vector<std::string>;

  /// The topic, the group and the transactional id share the name.
  static client_settings named(const std::string& name) {
    client_settings settings = settings_for("KAFKA_BOOTSTRAP", name);
    settings.producer.transactional_id = name;
    settings.consumer.isolation_level = isolation_level::read_committed;
    return settings;
  }

  template <class Start>
  step await_step(const Start& start) {
    std::optional<step> ended;
    start(std::function<void(step)>([&](step given) { ended = std::move(given); }));
    run_until([&] { return ended.has_value(); });
    return *ended;
  }

  step begin(asio_client& client) {
    return await_step([&](auto done) { client.begin_transaction(done); });
  }
  step commit(asio_client& client) {
    return await_step([&](auto done) { client.commit_transaction(done); });
  }
  step abort(asio_client& client) {
    return await_step([&](auto done) { client.abort_transaction(done); });
  }

  /// The commit is asked for while the first records still wait for the topic's metadata.
  void store(asio_client& client, const std::string& topic, const texts& values) {
    ok(begin(client));
    for (const std::string& value : values) {
      client.send({.topic = topic, .partition = 0, .value = value}, kept<>());
    }
    ok(commit(client));
  }

  std::string next_value(asio_client& client) {
    const consumed_records records = ok(consume(client, 1));
    return std::string(*records.begin()->value);
  }

  void pass_time(asio_client& client, std::chrono::milliseconds time) {
    const kept<consumed_records> records;
    client.consume_until(std::chrono::steady_clock::now() + time, records);
    CHECK(ok(await(records)).empty());
  }
};

TEST_SUITE_BEGIN("broker");

TEST_CASE_FIXTURE(transacting_loop, "an abort gives the input again, and a commit stores it") {
  asio_client client(executor, named("rewound"));
  store(client, "rewound", {"a", "b", "c"});
  ok(client.subscribe({"rewound"}));
  ok(begin(client));
  CHECK(next_value(client) == "a");
  ok(commit(client));

  ok(begin(client));
  CHECK(next_value(client) == "b");
  const std::string large(2'000'000, 'x');
  CHECK_FALSE(produce(client, {.topic = "rewound", .value = large}));
  CHECK(failure(commit(client)).kind() == transaction_error_kind::abortable);
  ok(abort(client));

  ok(begin(client));
  CHECK(next_value(client) == "b");
  mentions(failure(close(client)), "closed in a transaction");

  asio_client next(executor, named("rewound"));
  ok(next.subscribe({"rewound"}));
  CHECK(next_value(next) == "b");
}

TEST_CASE_FIXTURE(transacting_loop, "input that no transaction has taken is never committed") {
  asio_client writer(executor, named("unbegun"));
  store(writer, "unbegun", {"a", "b", "c"});
  for (int run = 0; run < 2; ++run) {
    asio_client client(executor, named("unbegun"));
    ok(client.subscribe({"unbegun"}));
    CHECK(next_value(client) == "a");
    CHECK(next_value(client) == "b");
    ok(close(client));
  }
}

TEST_CASE_FIXTURE(transacting_loop, "a revocation waits for the transaction that has its input") {
  asio_client client(executor, named("held"));
  store(client, "held", {"a"});
  bool is_revoking = false;
  const auto on_revoking = [&](const auto& /*names*/) { return is_revoking = true; };
  client.set_rebalance_listener({.on_revoking = on_revoking});
  ok(client.subscribe({"held"}));
  ok(begin(client));
  CHECK(next_value(client) == "a");

  asio_client joiner(executor, settings_for("KAFKA_BOOTSTRAP", "held"));
  ok(joiner.subscribe({"held"}));
  const kept<consumed_records> repeated;
  joiner.consume(repeated);
  while (!is_revoking) pass_time(client, 100ms);
  pass_time(client, 300ms);
  CHECK(client.assignment().size() == 4);
  ok(commit(client));

  ok(close(client));
  run_until([&] { return joiner.positions().size() == 4; });
  CHECK(joiner.positions()[0].offset >= 1);
  CHECK_FALSE(repeated.has_ended());
}

TEST_CASE_FIXTURE(transacting_loop, "a transaction whose input is lost cannot commit") {
  client_settings settings = named("orphaned");
  settings.member.max_poll_interval_ms = 2s;
  asio_client client(executor, settings);
  store(client, "orphaned", {"a"});
  ok(client.subscribe({"orphaned"}));
  ok(begin(client));
  CHECK(next_value(client) == "a");
  run_until([&] { return client.assignment().empty(); });
  const transaction_error lost = failure(commit(client));
  CHECK(lost.kind() == transaction_error_kind::abortable);
  mentions(lost, "lost since");
}

TEST_CASE_FIXTURE(transacting_loop, "a cancelled commit keeps its outcome for the next call") {
  asio_client client(executor, named("unheard"));
  ok(begin(client));
  ok(produce(client, {.topic = "unheard", .partition = 0, .value = "a"}));
  asio::cancellation_signal signal;
  const transaction_error cancelled = failure(await_step([&](auto done) {
    client.commit_transaction(asio::bind_cancellation_slot(signal.slot(), done));
    signal.emit(asio::cancellation_type::terminal);
  }));
  CHECK(cancelled.kind() == transaction_error_kind::retriable);
  CHECK(cancelled.may_be_committed());

  asio_client reader(executor, named("unheard"));
  ok(reader.assign({{{"unheard", 0}, 0}}));
  CHECK(next_value(reader) == "a");
  CHECK(failure(abort(client)).may_be_committed());
  ok(commit(client));

  ok(begin(reader));
  ok(begin(client));
  static_cast<void>(produce(client, {.topic = "unheard", .partition = 0, .value = "fenced"}));
  CHECK_FALSE(commit(client));
  CHECK(failure(abort(client)).code() == error_code::producer_fenced);
  CHECK(client.fatal_error());
}

TEST_CASE_FIXTURE(transacting_loop, "records need a transaction, and a transaction needs an id") {
  asio_client client(executor, named("outside"));
  CHECK(failure(produce(client, {.topic = "outside"})).local() == local_error::wrong_state);
  CHECK(failure(commit(client)).kind() == transaction_error_kind::misuse);
  asio_client plain(executor, settings_for("KAFKA_BOOTSTRAP"));
  CHECK(failure(begin(plain)).kind() == transaction_error_kind::fatal);
}

TEST_SUITE_END();

}  // namespace
}  // namespace kwire::test
