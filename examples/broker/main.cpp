// kwire-broker: a Kafka broker of one node, made of kwire's parts. This file reads the flags.
#include <cstdint>

#include <CLI/CLI.hpp>

#include "../client/program.hpp"
#include "options.hpp"

namespace broker {
namespace {

int run(int argc, char** argv) {
  options chosen;
  const auto positive = CLI::Range(1, INT32_MAX).description("");
  const auto limit = CLI::Range(std::int64_t{-1}, INT64_MAX).description("");
  CLI::App app("A Kafka broker of one node, made of kwire's parts.", "kwire-broker");
  app.option_defaults()->always_capture_default();
  app.add_option("--dir", chosen.directory, "Where the topics are kept")->required();
  app.add_option("--port", chosen.port, "0 takes a free one");
  app.add_option("--listen", chosen.listen_address, "An IP address; whoever reaches it is let in");
  app.add_option("--advertise", chosen.advertised_host, "The host that clients are told to use");
  app.add_option("--partitions", chosen.partitions, "Of a new topic")->check(positive);
  app.add_option("--max-partitions", chosen.max_partitions, "Over all topics")->check(positive);
  app.add_option("--max-request-bytes", chosen.max_request_bytes)->check(positive);
  app.add_option("--segment-bytes", chosen.log.segment_bytes)->check(positive);
  app.add_option("--retention-ms", chosen.log.retention_ms, "-1 for no limit")->check(limit);
  app.add_option("--retention-bytes", chosen.log.retention_bytes, "Of a partition")->check(limit);
  app.add_option("--retention-check-interval-ms", chosen.retention_check_interval_ms)
      ->check(positive);
  app.add_option("--initial-rebalance-delay-ms", chosen.initial_rebalance_delay_ms)
      ->check(CLI::Range(0, INT32_MAX).description(""));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& usage) {
    return app.exit(usage) == 0 ? 0 : 2;
  }
  serve(chosen);
  return 0;
}

}  // namespace
}  // namespace broker

int main(int argc, char** argv) {
  return client::run_program("kwire-broker", [&] { return broker::run(argc, argv); });
}
