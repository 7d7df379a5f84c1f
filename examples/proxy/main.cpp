// kwire-proxy: stands between Kafka's clients and a cluster. This file reads the flags.
#include <algorithm>
#include <cstdint>

#include <CLI/CLI.hpp>

#include "../client/broker_flag.hpp"
#include "../client/program.hpp"
#include "server.hpp"

namespace {

int run(int argc, char** argv) {
  CLI::App app("A Kafka proxy. It prints the address that clients start from.", "kwire-proxy");
  app.option_defaults()->always_capture_default();
  proxy::server_options options;
  client::add_broker_flag(app, options.bootstrap_servers);
  app.add_option("--port", options.port, "Broker N gets PORT + 1 + N; 0 takes any free ports");
  app.add_option("--listen", options.listen, "The IP address to listen on");
  app.add_option("--advertise", options.advertise, "The host to give to clients, if not that one");
  app.add_option("--stamp", options.edits.stamp, "Add this to produced records, as header 'proxy'");
  app.add_option("--redact", options.edits.secret, "Hide this text in the values that are fetched");
  app.add_option("--max-connections", options.max_connections)->check(CLI::Range(1, INT32_MAX));
  app.add_option("--max-frame-size", options.bounds.max_frame_size, "In bytes")
      ->check(CLI::Range(1, INT32_MAX));
  try {
    app.parse(argc, argv);
    if (options.advertise.empty()) options.advertise = options.listen;
    if (options.advertise == "0.0.0.0" || options.advertise == "::") {
      throw CLI::ValidationError("--advertise", "name a host that clients can reach");
    }
  } catch (const CLI::ParseError& usage) {
    return app.exit(usage) == 0 ? 0 : 2;
  }
  kwire::limits& bounds = options.bounds;
  bounds.max_decompressed_size = std::max(bounds.max_decompressed_size, bounds.max_frame_size);
  bounds.max_message_memory = bounds.max_decompressed_size;
  proxy::serve(options);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return client::run_program("kwire-proxy", [&] { return run(argc, argv); });
}
