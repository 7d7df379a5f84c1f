// kwire-client: a Kafka producer and consumer on `asio_client`. This file reads the flags.
#include <iostream>
#include <map>

#include <CLI/CLI.hpp>

#include <kwire/group/round_robin_assignor.hpp>

#include "commands.hpp"
#include "network_flags.hpp"
#include "program.hpp"

namespace client {
namespace {

/// The first choice is the default.
template <class Value>
void add_choice(CLI::App& command, const std::string& flag, Value& value,
                const std::vector<std::pair<std::string, Value>>& choices) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  const auto set = [&value, by_name = std::map(choices.begin(), choices.end())](
                       const std::string& name) { value = by_name.at(name); };
  command.add_option_function<std::string>(flag, set)
      ->check(CLI::IsMember(names))
      ->default_str(names[0]);
}

void add_produce_flags(CLI::App& command, kwire::client_settings& all, produce_options& options) {
  using kwire::compression_type;
  kwire::producer_settings& settings = all.producer;
  command.add_option("--topic", options.topic)->required();
  command.add_option("--partition", options.partition, "In place of the partitioner's choice")
      ->check(CLI::Range(0, INT32_MAX).description(""));
  command.add_option("--key-separator", options.key_separator, "What stands before it is the key");
  command.add_option("--header", options.headers, "KEY=VALUE, for every record");
  command.add_flag("--json", options.reads_json, "The lines are those of kwire dump --json")
      ->excludes("--key-separator", "--header");
  command.add_flag("--print-offsets", options.prints_offsets,
                   "Print LINE PARTITION OFFSET for each record");
  add_choice(command, "--acks", settings.acks, {{"all", -1}, {"-1", -1}, {"1", 1}, {"0", 0}});
  add_choice(command, "--compression", settings.compression,
             {{"none", compression_type::none},
              {"gzip", compression_type::gzip},
              {"snappy", compression_type::snappy},
              {"lz4", compression_type::lz4},
              {"zstd", compression_type::zstd}});
  add_choice(command, "--partitioner", settings.partitioner,
             {{"murmur2", kwire::murmur2_partition},
              {"crc32", kwire::crc32_partition},
              {"fnv1a", kwire::fnv1a_partition}});
  command.add_option("--idempotence", settings.enable_idempotence,
                     "On, if the other settings allow");
  command.add_option("--retries", settings.retries)->capture_default_str();
  command.add_option("--max-in-flight", settings.max_in_flight_requests_per_connection)
      ->capture_default_str();
  command.add_option("--batch-size", settings.batch_size)->capture_default_str();
  command.add_option("--buffer-memory", settings.buffer_memory)->capture_default_str();
  command.add_option("--max-request-size", settings.max_request_size)->capture_default_str();
  add_duration(command, "--linger-ms", settings.linger_ms);
  add_duration(command, "--delivery-timeout-ms", settings.delivery_timeout_ms);
  add_duration(command, "--max-block-ms", all.max_block_ms);
}

void add_consume_flags(CLI::App& command, kwire::consumer_settings& settings,
                       consume_options& options) {
  command.add_option("--topic", options.topic)->required();
  command.add_option("--count", options.count, "Stop after so many records")
      ->check(CLI::NonNegativeNumber.description(""));
  command.add_flag_callback(
      "--from-beginning",
      [&settings] { settings.auto_offset_reset = kwire::offset_reset::earliest; },
      "Where there is no committed offset");
  command.add_option("--key-separator", options.key_separator,
                     "Print the key and this before a value");
  command.add_flag("--print-offsets", options.prints_offsets,
                   "Print PARTITION OFFSET before a value");
  add_choice(command, "--isolation-level", settings.isolation_level,
             {{"read_uncommitted", kwire::isolation_level::read_uncommitted},
              {"read_committed", kwire::isolation_level::read_committed}});
  command.add_option("--fetch-min-bytes", settings.fetch_min_bytes)->capture_default_str();
  command.add_option("--fetch-max-bytes", settings.fetch_max_bytes)->capture_default_str();
  command.add_option("--max-partition-fetch-bytes", settings.max_partition_fetch_bytes)
      ->capture_default_str();
  add_duration(command, "--fetch-max-wait-ms", settings.fetch_max_wait_ms);
}

void add_group_flags(CLI::App& command, kwire::member_settings& member, consume_options& options) {
  command.add_option("--group", member.group_id,
                     "Share the topic with this group, and commit to it");
  command.add_option("--group-instance-id", member.group_instance_id, "Be a static member");
  command.add_flag("--print-rebalances", options.prints_rebalances, "To standard error");
  add_choice(
      command, "--group-protocol", member.group_protocol,
      {{"classic", kwire::group_protocol::classic}, {"consumer", kwire::group_protocol::consumer}});
  add_choice(command, "--assignor", member.partition_assignment_strategy,
             {{"range-or-cooperative-sticky", member.partition_assignment_strategy},
              {"range", {kwire::range_assignor()}},
              {"roundrobin", {kwire::round_robin_assignor()}},
              {"sticky", {kwire::sticky_assignor()}},
              {"cooperative-sticky", {kwire::cooperative_sticky_assignor()}}});
  add_duration(command, "--session-timeout-ms", member.session_timeout_ms);
  add_duration(command, "--heartbeat-interval-ms", member.heartbeat_interval_ms);
  add_duration(command, "--max-poll-interval-ms", member.max_poll_interval_ms);
  add_duration(command, "--auto-commit-interval-ms", member.auto_commit_interval_ms);
}

int run(int argc, char** argv) {
  CLI::App app("A Kafka client made of kwire's parts.", "kwire-client");
  app.require_subcommand(1);
  kwire::client_settings settings{.network = {.client_id = "kwire-client"}};

  produce_options producing;
  CLI::App& produce_command = *app.add_subcommand("produce", "Send each line of standard input");
  add_network_flags(produce_command, settings);
  add_produce_flags(produce_command, settings, producing);

  consume_options consuming;
  CLI::App& consume_command = *app.add_subcommand("consume", "Print each record's value as a line");
  add_network_flags(consume_command, settings);
  add_consume_flags(consume_command, settings.consumer, consuming);
  add_group_flags(consume_command, settings.member, consuming);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& usage) {
    return app.exit(usage) == 0 ? 0 : 2;
  }
  return produce_command.parsed() ? produce(settings, producing) : consume(settings, consuming);
}

}  // namespace
}  // namespace client

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  return client::run_program("kwire-client", [&] { return client::run(argc, argv); });
}
