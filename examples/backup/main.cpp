// kwire-backup: copies a topic from a live cluster into files that a broker can serve.
#include <chrono>

#include <CLI/CLI.hpp>

#include <kwire/cluster/topic_name.hpp>

#include "../client/cluster_link.hpp"
#include "../client/network_flags.hpp"
#include "../client/program.hpp"
#include "topic_copy.hpp"

namespace backup {
namespace {

using std::chrono::steady_clock;

/// Returns 0 if every partition was copied up to the end that it had when first asked.
int copy_topic(kwire::client_settings settings, const copy_options& options,
               std::chrono::milliseconds stall_timeout) {
  settings.network.metadata.allow_auto_create_topics = false;
  client::cluster_link link("kwire-backup", settings);
  if (!link.can_settings_work()) return 2;
  kwire::network_client& network = link.kafka().network();
  topic_copy copy(options, network.metadata(), steady_clock::now());
  network.attach(copy);
  while (!copy.is_finished() && steady_clock::now() <= copy.last_progress() + stall_timeout) {
    link.io().run_one_until(copy.last_progress() + stall_timeout);
  }
  network.detach(copy);
  return copy.close() ? 0 : 1;
}

int run(int argc, char** argv) {
  CLI::App app("Copies a topic into Kafka's files. Run it again to go on.", "kwire-backup");
  kwire::client_settings settings{.network = {.client_id = "kwire-backup"}};
  copy_options options;
  std::chrono::milliseconds stall_timeout{60'000};
  const auto is_topic_name = [](const std::string& name) {
    const kwire::result<> valid = kwire::check_topic_name(name);
    return valid ? std::string() : valid.error().message();
  };
  client::add_network_flags(app, settings);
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
  return copy_topic(settings, options, stall_timeout);
}

}  // namespace
}  // namespace backup

int main(int argc, char** argv) {
  return client::run_program("kwire-backup", [&] { return backup::run(argc, argv); });
}
