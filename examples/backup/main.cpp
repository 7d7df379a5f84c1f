// kwire-backup: copies a topic from a live cluster into files that a broker can serve.
#include <algorithm>
#include <chrono>

#include <CLI/CLI.hpp>

#include <kwire/cluster/topic_name.hpp>

#include "../client/network_flags.hpp"
#include "../client/program.hpp"
#include "topic_copy.hpp"

namespace backup {
namespace {

using std::chrono::steady_clock;

/// Returns whether every partition was copied up to the end that it had when first asked.
bool copy_topic(const client::network_options& network, const copy_options& options,
                std::chrono::milliseconds stall_timeout) {
  asio::io_context io;
  kwire::metadata_cache cache({.allow_auto_create_topics = false});
  topic_copy copy(options, cache, steady_clock::now());
  client::connection_pool pool(io, network, cache, topic_copy::apis, client::handlers_for(copy));
  while (true) {
    copy.follow_metadata();
    const kwire::time_point now = steady_clock::now();
    if (copy.is_finished() || now > copy.last_progress() + stall_timeout) return copy.close();
    pool.serve(copy, now);
    pool.refresh_metadata(now);
    client::wait_for_events(io, std::min(pool.flush(now), now + topic_copy::retry_pause));
  }
}

int run(int argc, char** argv) {
  CLI::App app("Copies a topic into Kafka's files. Run it again to go on.", "kwire-backup");
  client::network_options network{.bootstrap_servers = {}, .client_id = "kwire-backup"};
  copy_options options;
  std::chrono::milliseconds stall_timeout{60'000};
  const auto is_topic_name = [](const std::string& name) {
    const kwire::result<> valid = kwire::check_topic_name(name);
    return valid ? std::string() : valid.error().message();
  };
  client::add_network_flags(app, network);
  client::add_duration(app, "--stall-timeout-ms", stall_timeout);
  app.add_option("--topic", options.topic)->required()->check(is_topic_name);
  app.add_option("--dir", options.directory, "Gets a folder for each partition")->required();
  app.add_option("--segment-bytes", options.settings.segment_bytes)
      ->check(CLI::Range(1024, INT32_MAX).description(""))
      ->capture_default_str();
  app.add_flag("--allow-gap", options.allows_gap, "Go on if uncopied records have been deleted");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& usage) {
    return app.exit(usage) == 0 ? 0 : 2;
  }
  client::raise_descriptor_limit();  // So that fewer files have to be closed and opened again.
  return copy_topic(network, options, stall_timeout) ? 0 : 1;
}

}  // namespace
}  // namespace backup

int main(int argc, char** argv) {
  return client::run_program("kwire-backup", [&] { return backup::run(argc, argv); });
}
