// A rolling restart of three real brokers, under a producer and a group.
#include <thread>

#include "asio/numbered_stream.hpp"

namespace kwire::test {
namespace {

void run_broker_tool(test_loop& loop, const std::string& action, int node) {
  const std::string command = KWIRE_SOURCE_DIR "/tools/kafka/broker " + action + " --node " +
                              std::to_string(node) + " \"$KAFKA_CLUSTER\" >/dev/null";
  std::optional<int> status;
  const std::jthread tool([&] {
    const int ended = std::system(command.c_str());  // NOLINT(cert-env33-c)
    asio::post(loop.io, [&status, ended] { status = ended; });
  });
  loop.run_until([&] { return status.has_value(); });
  REQUIRE(*status == 0);
}

std::uint64_t sum_of(const asio_client& client, std::uint64_t broker_counters::* counter) {
  std::uint64_t sum = 0;
  for (const auto& [broker, counters] : client.network().counters()) sum += counters.*counter;
  return sum;
}

TEST_SUITE_BEGIN("cluster");

TEST_CASE_FIXTURE(test_loop, "a rolling restart loses and repeats nothing, with no busy loop") {
  numbered_stream stream{"rolled"};
  const client_settings settings = settings_for("KAFKA_BOOTSTRAP", "rolled");
  asio_client writer(executor, settings);
  asio_client first(executor, settings);
  asio_client second(executor, settings);
  const time_point start = std::chrono::steady_clock::now();
  const auto is_written = spawn(stream.write(writer, 5));
  const auto has_first_ended = spawn(stream.read(first));
  const auto has_second_ended = spawn(stream.read(second));
  run_until([&] { return !first.assignment().empty() && !second.assignment().empty(); });

  const auto catch_up = [&] {
    const std::size_t goal = stream.times_read.size() + 500;
    run_until([&] { return stream.total_read >= goal; });
  };
  for (int node = 1; node <= 3; ++node) {
    catch_up();
    run_broker_tool(*this, "stop", node);
    catch_up();
    run_broker_tool(*this, "start", node);
  }
  stream.has_enough = true;
  run_until([&] { return is_written() && stream.is_all_read(); });
  ok(close(first));
  ok(close(second));
  run_until([&] { return has_first_ended() && has_second_ended(); });
  stream.check_each_came_once();

  // Each handler has a cause: a burst of records, a request, or an attempt to connect.
  std::uint64_t requests = 0;
  std::uint64_t failures = 0;
  for (const asio_client* each : {&writer, &first, &second}) {
    requests += sum_of(*each, &broker_counters::requests);
    failures += sum_of(*each, &broker_counters::connection_failures);
  }
  const std::uint64_t bursts = stream.times_read.size() / 5;
  const auto seconds = static_cast<std::uint64_t>((std::chrono::steady_clock::now() - start) / 1s);
  MESSAGE(stream.times_read.size(), " records in ", seconds, " s: ", handlers, " handlers, ",
          requests, " requests, ", failures, " failed connections");
  CHECK(handlers < 8 * (bursts + requests + failures));
  CHECK(requests < 10 * bursts + 100 * seconds);
  CHECK(failures > 0);
  CHECK(failures < 100 + 10 * seconds);
}

TEST_SUITE_END();

}  // namespace
}  // namespace kwire::test
