// kwire-test-cluster: a Kafka cluster in memory, for tests in any language. This file reads the
// flags.
#include <chrono>
#include <cstdint>
#include <functional>
#include <regex>
#include <string_view>

#include <CLI/CLI.hpp>

#include <kwire/compression/all_codecs.hpp>

#include "../client/program.hpp"
#include "server.hpp"

namespace test_server {
namespace {

std::function<bool(std::string_view)> compile_pattern(std::string_view pattern) try {
  constexpr std::size_t longest = 1000;  // std::regex recurses over its pattern.
  if (pattern.size() > longest) return {};
  return [compiled = std::regex(pattern.begin(), pattern.end())](std::string_view topic) {
    return std::regex_match(topic.begin(), topic.end(), compiled);
  };
} catch (const std::regex_error&) {
  return {};
}

void add_time_option(CLI::App& app, const char* name, std::chrono::milliseconds& time,
                     const char* description) {
  const auto store = [&time](std::int32_t count) { time = std::chrono::milliseconds(count); };
  app.add_option_function<std::int32_t>(name, store, description)
      ->default_str(std::to_string(time.count()))
      ->check(CLI::Range(0, INT32_MAX).description(""));
}

int run(int argc, char** argv) {
  kwire::all_codecs codecs;
  kwire::test_cluster_settings settings{.codecs = codecs};
  settings.broker.compile_pattern = compile_pattern;
  kwire::coordinator_settings& groups = settings.broker.groups;
  groups.group_initial_rebalance_delay_ms = {};
  std::uint16_t first_port = 0;

  CLI::App app("A Kafka cluster in memory, for tests.", "kwire-test-cluster");
  app.footer("It prints its bootstrap servers, and takes faults as lines of input. Type help.");
  app.option_defaults()->always_capture_default();
  app.add_option("--brokers", settings.brokers, "They are numbered from 1")
      ->check(CLI::Range(1, 100));
  app.add_option("--port", first_port, "Of broker 1, and the others follow; 0 takes free ones");
  app.add_option("--seed", settings.seed, "Decides ids and the places of replicas");
  app.add_option("--partitions", settings.partitions, "Of a topic that is created on first use")
      ->check(CLI::Range(1, most_new_partitions));
  add_time_option(app, "--session-timeout-ms", settings.broker_session_timeout_ms,
                  "How long after a broker's crash its partitions get other leaders");
  add_time_option(app, "--initial-rebalance-delay-ms", groups.group_initial_rebalance_delay_ms,
                  "How long an empty classic group waits for more members");
  add_time_option(app, "--producer-id-expiration-ms", settings.producer_id_expiration_ms,
                  "How long a partition remembers a producer that is silent");
  app.add_option("--transaction-version", settings.broker.transaction_version,
                 "2 gives a producer an epoch for each transaction")
      ->check(CLI::Range(0, 2));
  try {
    app.parse(argc, argv);
    if (first_port + settings.brokers - 1 > UINT16_MAX) {
      throw CLI::ValidationError("--port", "the last broker's would be above 65535");
    }
  } catch (const CLI::ParseError& usage) {
    return app.exit(usage) == 0 ? 0 : 2;
  }
  serve(settings, first_port);
  return 0;
}

}  // namespace
}  // namespace test_server

int main(int argc, char** argv) {
  return client::run_program("kwire-test-cluster", [&] { return test_server::run(argc, argv); });
}
