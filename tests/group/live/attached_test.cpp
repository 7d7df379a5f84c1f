// Members, consumers and producers that share one network client, on a real broker.
#include <cstdlib>
#include <list>
#include <map>
#include <regex>
#include <set>
#include <stdexcept>

#include <kwire/cluster/first_error.hpp>
#include <kwire/consumer/consumer.hpp>
#include <kwire/group/member.hpp>
#include <kwire/messages/create_topics.hpp>
#include <kwire/messages/delete_topics.hpp>
#include <kwire/producer/producer.hpp>

#include "poll/poll_loop.hpp"
#include "support/broker_releases.hpp"

namespace kwire::test::attached {
namespace {

using namespace std::chrono_literals;

time_point now() {
  return std::chrono::steady_clock::now();
}

std::string bootstrap_servers() {
  const char* servers = std::getenv("KAFKA_BOOTSTRAP");
  REQUIRE_MESSAGE(servers != nullptr, "run this test under tools/kafka/broker");
  return servers;
}

/// It sleeps until the client's own deadline, so a part that forgets to set one stalls the test.
struct live_client {
  void until(const std::string& goal, const std::function<bool()>& is_reached) {
    const time_point deadline = now() + 120s;
    loop.run_until([&] {
      REQUIRE_MESSAGE(now() < deadline, "gave up waiting for: ", goal);
      each_turn();
      return is_reached();
    });
  }

  template <class Request>
  void tell_controller(const Request& request) {
    bool is_answered = false;
    network.request(to_controller, request, [&](auto answer) {
      REQUIRE(answer);
      REQUIRE_FALSE(first_error(*answer));
      is_answered = true;
    });
    until("the controller's answer", [&] { return is_answered; });
  }

  void create(const std::string& topic, std::int32_t partitions) {
    tell_controller(create_topics_request{
        .topics = {{.name = topic, .num_partitions = partitions, .replication_factor = -1}}});
  }

  std::function<void()> each_turn = [] {};
  network_client network{
      {.bootstrap_servers = bootstrap_servers(), .metadata = {.metadata_max_age_ms = 500ms}}};
  poll_loop loop{network};
};

/// The recipe of docs/consumers.md: copies the values of a group's topics to another topic.
struct copier {
  copier(network_client& network, const member_settings& settings, std::string topic)
      : output(std::move(topic)),
        writer(network.metadata(), {.linger_ms = 400ms}),
        reader(network.metadata(),
               {.auto_offset_reset = offset_reset::earliest, .enable_mark_done = true},
               [this](fetched_records& records) { on_records(records); }),
        member(network.metadata(), settings, listener_for(reader)) {
    network.attach(writer);
    network.attach(reader);
    network.attach(member);
  }

  void on_records(kwire::fetched_records& records) {
    for (const kwire::record_view& record : records) {
      const auto sent =
          writer.send({.topic = output, .value = record.value, .token = ++token}, now());
      if (!sent && is_retriable(sent.error().code())) return records.put_back(record);
      if (!sent) throw std::runtime_error(sent.error().message());
      sources[token] = {records.partition(), record.offset};
    }
  }

  void on_result(const kwire::record_result& result) {
    if (result.error != nullptr) throw std::runtime_error(result.error->message());
    const kwire::partition_offset source = sources.extract(result.token).mapped();
    reader.mark_done(source.partition, source.offset);
  }

  void turn() {
    writer.take_results(now(), [&](const record_result& result) { on_result(result); });
    member.poll(now());
    member.take_errors(now(), [](const client_error& each) { FAIL(each.message()); });
    reader.take_errors(now(), [](const consumer_error& each) { FAIL(each.error.message()); });
    has_waited |= !member.pending_revocation().empty();
  }

  std::string output;
  std::uint64_t token = 0;
  std::map<std::uint64_t, partition_offset> sources;
  bool has_waited = false;
  producer writer;
  consumer reader;
  consumer_group_member member;
};

/// Feeds numbers to the copiers without a break, and counts each as it comes out.
struct pipeline : live_client {
  explicit pipeline(const std::string& name) : input(name), output(name + "-copy") {
    create(input, 4);
    create(output, 1);
    network.attach(feeder);
    network.attach(checker);
    checker.assign({{{output, 0}, 0}});
    each_turn = [this] { turn(); };
  }

  void turn() {
    feeder.take_results(now(), [](const record_result& result) { REQUIRE(!result.error); });
    if (is_feeding && feeder.pending() == 0) {
      const std::string value = std::to_string(fed);
      const auto partition = static_cast<std::int32_t>(fed % 4);
      if (feeder.send({.topic = input, .partition = partition, .value = value}, now())) ++fed;
    }
    for (copier& each : copiers) each.turn();
  }

  copier& start(const member_settings& settings) {
    copier& started = copiers.emplace_back(network, settings, output);
    ok(started.member.subscribe({input}));
    return started;
  }

  void await_share(const copier& which, std::size_t partitions) {
    until("its share",
          [&] { return which.member.assignment().size() == partitions && !which.sources.empty(); });
  }

  void await_all() {
    is_feeding = false;
    until("every number", [&] { return numbers.size() == fed; });
  }

  std::string input;
  std::string output;
  bool is_feeding = true;
  std::size_t fed = 0;
  std::size_t copied = 0;
  std::set<std::string> numbers;
  producer feeder{network.metadata(), {.linger_ms = 20ms}};
  consumer checker{network.metadata(), {}, [this](fetched_records& records) {
                     for (const record_view& record : records) {
                       numbers.emplace(*record.value);
                       ++copied;
                     }
                   }};
  std::list<copier> copiers;
};

void copy_at_least_once(const std::string& name, member_settings settings) {
  CAPTURE(name);
  settings.group_id = name;
  settings.heartbeat_interval_ms = 100ms;
  settings.auto_commit_interval_ms = 100ms;
  pipeline test(name);
  copier& first = test.start(settings);
  test.await_share(first, 4);
  copier& second = test.start(settings);
  test.await_share(second, 2);
  test.await_share(first, 2);
  first.member.leave();
  test.await_share(second, 4);
  test.await_all();
  CHECK(first.has_waited);
  CHECK(test.copied == test.fed);

  // The second is destroyed with records in flight, of which automatic commits have had time to
  // hear.
  test.is_feeding = true;
  test.until("records in flight", [&] { return !second.sources.empty(); });
  const time_point end = now() + 250ms;
  test.until("some commits", [&] { return now() >= end; });
  test.copiers.clear();
  copier& heir = test.copiers.emplace_back(
      test.network, member_settings{.group_id = name, .enable_auto_commit = false}, test.output);
  ok(heir.member.set_assignment({{name, 0}, {name, 1}, {name, 2}, {name, 3}}));
  test.await_all();
}

void follow_pattern(const std::string& prefix, group_protocol protocol) {
  CAPTURE(prefix);
  live_client test;
  test.create(prefix + "orders-eu", 1);
  test.create(prefix + "returns", 1);
  consumer reader(test.network.metadata(), {}, [](fetched_records& /*records*/) {});
  consumer_group_member member(test.network.metadata(),
                               {.group_id = prefix,
                                .group_protocol = protocol,
                                .heartbeat_interval_ms = 100ms,
                                .enable_auto_commit = false},
                               listener_for(reader));
  test.network.attach(reader);
  test.network.attach(member);
  test.each_turn = [&] {
    member.poll(now());
    member.take_errors(now(), [](const client_error& each) { FAIL(each.message()); });
  };
  const auto await = [&](const std::vector<topic_partition>& partitions) {
    test.until("the assignment", [&] { return reader.assignment() == partitions; });
    CHECK(member.assignment() == partitions);
  };

  const std::string text = prefix + "orders-.*";
  const auto matches = [expression = std::regex(text)](std::string_view topic) {
    return std::regex_match(topic.begin(), topic.end(), expression);
  };
  const auto subscribed = member.subscribe_pattern({.text = text, .matches = matches});

  REQUIRE(subscribed);
  await({{prefix + "orders-eu", 0}});
  test.create(prefix + "orders-us", 1);
  await({{prefix + "orders-eu", 0}, {prefix + "orders-us", 0}});
  test.tell_controller(
      delete_topics_request{.topic_names = {prefix + "orders-eu"}, .timeout_ms = 30'000});
  await({{prefix + "orders-us", 0}});
  ok(member.subscribe({prefix + "returns"}));
  await({{prefix + "returns", 0}});
  member.leave();
  test.until("it has left", [&] { return member.has_left(); });
  // Creating it fails if the client has brought the deleted topic back.
  test.create(prefix + "orders-eu", 1);
}

TEST_SUITE_BEGIN("attached");

TEST_CASE("the at-least-once recipe repeats nothing in a rebalance, and loses nothing in a crash") {
  copy_at_least_once("eager", {});
  copy_at_least_once("cooperative",
                     {.partition_assignment_strategy = {cooperative_sticky_assignor()}});
  copy_at_least_once("heartbeats", {.group_protocol = group_protocol::consumer});
}

TEST_CASE("a pattern follows topics as they come and go, in both protocols") {
  follow_pattern("classic-", group_protocol::classic);
  follow_pattern("consumer-", group_protocol::consumer);
}

TEST_SUITE_END();

}  // namespace
}  // namespace kwire::test::attached
