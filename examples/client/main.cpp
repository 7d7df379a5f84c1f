// kwire-client: a Kafka producer and consumer made of kwire's parts. This file reads the flags.
#include <charconv>
#include <exception>
#include <iostream>
#include <map>
#include <random>

#include <CLI/CLI.hpp>

#include "commands.hpp"

namespace client {
namespace {

kwire::broker_info parse_address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const char* const end = text.data() + text.size();
  std::uint16_t port = 0;
  if (colon == 0 || colon == std::string::npos ||
      std::from_chars(text.data() + colon + 1, end, port).ptr != end || port == 0) {
    throw CLI::ValidationError("--broker", "'" + text + "' is not HOST:PORT");
  }
  const bool is_ipv6 = text.front() == '[' && text[colon - 1] == ']';
  return {.host = is_ipv6 ? text.substr(1, colon - 2) : text.substr(0, colon), .port = port};
}

void add_duration(CLI::App& command, const std::string& flag, std::chrono::milliseconds& value) {
  const auto set = [&value](std::int32_t count) { value = std::chrono::milliseconds(count); };
  command.add_option_function<std::int32_t>(flag, set)
      ->check(CLI::Range(0, INT32_MAX).description(""))
      ->default_str(std::to_string(value.count()));
}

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

void add_network_flags(CLI::App& command, network_options& network) {
  const auto set_servers = [&network](const std::vector<std::string>& addresses) {
    for (const auto& address : addresses)
      network.bootstrap_servers.push_back(parse_address(address));
  };
  command.add_option_function<std::vector<std::string>>("--broker", set_servers, "HOST:PORT,...")
      ->delimiter(',')
      ->required();
  command.add_option("--client-id", network.client_id)->capture_default_str();
  add_duration(command, "--connect-timeout-ms", network.connect_timeout);
  add_duration(command, "--request-timeout-ms", network.request_timeout);
}

void add_produce_flags(CLI::App& command, produce_options& options) {
  using kwire::compression_type;
  kwire::producer_settings& settings = options.settings;
  command.add_option("--topic", options.topic)->required();
  command.add_option("--partition", options.partition, "In place of the partitioner's choice")
      ->check(CLI::Range(0, INT32_MAX).description(""));
  command.add_option("--key-separator", options.key_separator, "What stands before it is the key");
  command.add_option("--header", options.headers, "KEY=VALUE, for every record");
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
  add_duration(command, "--max-block-ms", options.max_block_ms);
}

int run(int argc, char** argv) {
  CLI::App app("A Kafka client made of kwire's parts.", "kwire-client");
  app.require_subcommand(1);
  network_options network;

  produce_options producing;
  CLI::App& produce_command = *app.add_subcommand("produce", "Send each line of standard input");
  add_network_flags(produce_command, network);
  add_produce_flags(produce_command, producing);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& usage) {
    return app.exit(usage) == 0 ? 0 : 2;
  }
  producing.settings.request_timeout_ms = network.request_timeout;
  producing.settings.seed = std::random_device()();
  return produce(network, producing);
}

}  // namespace
}  // namespace client

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  try {
    return client::run(argc, argv);
  } catch (const std::exception& failure) {
    std::cerr << "kwire-client: " << failure.what() << '\n';
    return 1;
  }
}
