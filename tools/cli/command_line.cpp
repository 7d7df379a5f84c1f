// The flags and the help of each subcommand.
#include "command_line.hpp"

#include <cstdio>
#include <memory>
#include <sstream>
#include <string>

#include <CLI/CLI.hpp>

#include <kwire/core/config.hpp>

#include "commands.hpp"
#include "help/read_definitions.hpp"

namespace kwire::cli {

namespace {

action printing(const std::string& text) {
  return [text](console& screen) { screen.out.write(text); };
}

template <class Failure>
action failing(const std::string& cause) {
  return [cause](console& /*screen*/) { throw Failure(cause); };
}

/// Returns the options of a new subcommand, which sets `chosen` if it is named.
template <class Options>
Options& run_with_options(CLI::App& command, action& chosen,
                          void (*run)(const Options&, console&)) {
  const auto options = std::make_shared<Options>();
  command.callback([options, run, &chosen] {
    chosen = [options, run](console& screen) { run(*options, screen); };
  });
  return *options;
}

/// The exit status is a verdict on every file, which `| head` must not cut short.
void verify_to_the_end(const verify_options& options, console& screen) {
  screen.out.outlive_reader();
  run_verify(options, screen);
}

void add_size_limit(CLI::App& command, const std::string& flag, std::size_t& limit,
                    const std::string& subject) {
  const std::string usual = std::to_string(limit >> 20) + "MiB";
  const auto unsigned_only = [](const std::string& text) {
    return std::string(text.find('-') == std::string::npos ? "" : "a size cannot be negative");
  };
  command.add_option(flag, limit, subject + " (default " + usual + ")")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->transform(CLI::Validator(unsigned_only, ""))
      ->type_name("SIZE")
      ->group("Limits");
}

void add_frame_limit(CLI::App& command, limits& bounds) {
  add_size_limit(command, "--max-frame-size", bounds.max_frame_size, "One request or response");
}

void add_decompression_limit(CLI::App& command, limits& bounds) {
  add_size_limit(command, "--max-decompressed-size", bounds.max_decompressed_size,
                 "The records of one batch");
}

void add_decode_filters(CLI::App& command, decode_options& options) {
  const auto add_filter = [&](const char* flag, auto& values, const char* type, const char* help) {
    CLI::Option* option = command.add_option(flag, values, help + std::string("; may be repeated"));
    return option->type_name(type)->allow_extra_args(false)->group("Filters");
  };
  add_filter("--port", options.ports, "PORT", "In a capture, read only this port");
  add_filter("--api", options.apis, "API[:VERSION]", "Only this API")->delimiter(',');
  add_filter("--client", options.clients, "CLIENT", "Only this client id, host or HOST:PORT");
  add_filter("--topic", options.topics, "TOPIC", "Only frames about this topic, by name or id")
      ->delimiter(',');
  add_filter("--error", options.errors, "ERROR", "Only responses with this error")->delimiter(',');
  command.add_flag("--errors", options.only_errors, "Only responses with any error")
      ->group("Filters");
}

void add_decode(CLI::App& app, action& chosen) {
  CLI::App& command = *app.add_subcommand("decode", "Print frames or a capture as JSON lines");
  auto& options = run_with_options(command, chosen, run_decode);
  command.add_option("FILE", options.file,
                     "Size-prefixed requests, or a pcap or pcapng file (default: standard input)");
  auto* responses = command.add_option("RESPONSES", options.responses, "The responses to FILE");
  const auto add_api = [&](const char* flag, std::optional<std::string>& api, const char* help) {
    const auto keep = [&api](const std::string& text) { api = text; };
    CLI::Option* option = command.add_option_function<std::string>(flag, keep, help);
    return option->type_name("API:VERSION")->excludes(responses);
  };
  auto* frames = add_api("--response", options.response_of,
                         "FILE holds responses of this API, by name or key");
  auto* request = add_api("--request-body", options.request_body,
                          "FILE is one request's body, with no size and no header");
  add_api("--response-body", options.response_body,
          "FILE is one response's body, with no size and no header")
      ->excludes(frames, request->excludes(frames));
  command.add_flag("--hex", options.is_pasted,
                   "The input is pasted text: hex, a hex dump, a list of bytes or base64");
  auto* expand = command.add_flag("--expand", options.expands,
                                  "Also decode record batches and the consumer protocol's bytes");
  command
      .add_flag("--summary", options.summarises,
                "Print counts, errors, bytes and latencies by API, client and topic")
      ->excludes(expand);
  command.add_flag("--json", options.as_json, "Print the summary as JSON lines too");
  add_decode_filters(command, options);
  add_frame_limit(command, options.bounds);
  add_decompression_limit(command, options.bounds);
  add_size_limit(command, "--max-capture-memory", options.max_capture_memory,
                 "The unfinished frames of all connections");
  command.footer(R"(Examples:
  kwire decode requests.bin responses.bin
  kwire decode --response Metadata:12 responses.bin
  echo 0000000a 0012 0000 00000001 ffff | kwire decode --hex
  echo ffffffff | kwire decode --hex --request-body Metadata:1
  kwire decode --summary capture.pcap
  kwire decode --errors --topic orders capture.pcap
  tcpdump -i lo -U -w - port 9092 | kwire decode --expand)");
}

void add_encode(CLI::App& app, action& chosen) {
  CLI::App& command = *app.add_subcommand("encode", "Turn the lines of decode back into frames");
  auto& options = run_with_options(command, chosen, run_encode);
  command.add_option("FILE", options.file,
                     "JSON objects, or an array of them (default: standard input)");
  command.add_option("--responses", options.responses, "Write the responses to this file instead")
      ->type_name("FILE");
  add_frame_limit(command, options.bounds);
  add_size_limit(command, "--max-line-size", options.json_bounds.max_size,
                 "The text of one object");
  add_size_limit(command, "--max-message-memory", options.json_bounds.max_memory,
                 "One object, once parsed");
  command
      .add_option("--max-depth", options.json_bounds.max_depth,
                  "Nesting of objects and arrays (default " +
                      std::to_string(options.json_bounds.max_depth) + ")")
      ->check(CLI::Range(1, 100'000).description(""))
      ->type_name("N")
      ->group("Limits");
  command.footer(R"(Examples:
  kwire decode requests.bin | kwire encode > same.bin
  echo '{"api":"Metadata","version":12,"request":{"topics":null}}' | kwire encode | xxd)");
}

void add_disk_limits(CLI::App& command, limits& bounds) {
  add_size_limit(command, "--max-frame-size", bounds.max_frame_size,
                 "One batch, or one file that is not a log");
  add_decompression_limit(command, bounds);
}

void add_jobs(CLI::App& command, std::optional<int>& jobs, const std::string& subject) {
  command.add_option("--jobs", jobs, subject + " (default: one for each core)")
      ->check(CLI::Range(1, 1024).description(""))
      ->type_name("N");
}

void add_dump(CLI::App& app, action& chosen) {
  CLI::App& command = *app.add_subcommand("dump", "Print the files that a broker keeps");
  auto& options = run_with_options(command, chosen, run_dump);
  command
      .add_option("PATH", options.paths, "Files, partitions, log directories, or - for a piped log")
      ->required();
  auto* json = command.add_flag("--json", options.as_json, "Print JSON lines");
  auto* no_records = command.add_flag("--no-records", options.omits_records,
                                      "Print batches without their records");
  command
      .add_option("--format", options.format,
                  "Print records alone, by kcat's tokens: %s %S %R %k %K %T %h %t %p %o")
      ->type_name("TEXT")
      ->excludes(json, no_records);
  command.add_flag("--follow", options.follows, "Wait for more records, and print them too");
  command.add_flag("--show-secrets", options.shows_secrets,
                   "In text, show credentials and the values of settings");
  command.add_option("--topic", options.topic, "Decode records as those of this internal topic")
      ->type_name("NAME");
  const auto add_filter = [&](const char* flag, auto& value, const char* type, const char* help) {
    command.add_option(flag, value, help)->type_name(type)->group("Filters");
  };
  add_filter("--from-offset", options.from_offset, "N", "The first offset to print");
  add_filter("--to-offset", options.to_offset, "N", "The last offset to print");
  add_filter("--from-time", options.from_time, "TIME", "2024-05-17T09:30:00Z, or milliseconds");
  add_filter("--to-time", options.to_time, "TIME", "The last time to print");
  // CLI11 would take an empty key for none.
  command
      .add_option_function<std::string>(
          "--key", [&options](const std::string& text) { options.key = text; },
          "Only records with this key, or with this value in a decoded key")
      ->group("Filters");
  command.add_flag("--committed", options.is_committed, "Only what a read_committed consumer gets")
      ->group("Filters");
  command.add_option("--last", options.last, "Only the last N records of each partition")
      ->check(CLI::Range(std::int64_t{0}, std::int64_t{INT64_MAX}).description(""))
      ->type_name("N")
      ->group("Filters");
  add_disk_limits(command, options.bounds);
  command.footer(R"(Examples:
  kwire dump data/orders-0 --from-time 2024-05-17T09:30 --key customer-7
  kwire dump data/__consumer_offsets-12
  kwire dump data/orders-0 --committed --last 10 --follow --format '%o %k %s\n'
  kwire dump --json data/orders-0 | jq -c 'select(.type == "record") | {offset, key, value}'
  zcat 00000000000000000000.log.gz | kwire dump -)");
}

void add_state_options(CLI::App& command, state_options& options) {
  command.add_option("PATH", options.paths, "Log directories of one cluster, or partitions")
      ->required();
  command.add_flag("--json", options.as_json, "Print JSON lines");
  add_disk_limits(command, options.bounds);
}

void add_metadata(CLI::App& app, action& chosen) {
  CLI::App& command = *app.add_subcommand("metadata", "Show the brokers, topics, configs and ACLs");
  auto& options = run_with_options(command, chosen, run_metadata);
  add_state_options(command, options);
  command.add_option("--type", options.types, "Only this type, such as topic; may be repeated")
      ->allow_extra_args(false);
  command.add_flag("--show-secrets", options.shows_secrets, "Show passwords and credentials");
  command.footer(
      "Examples:\n  kwire metadata data-1 data-2 data-3\n  kwire metadata --type acl data");
}

void add_groups(CLI::App& app, action& chosen) {
  CLI::App& command = *app.add_subcommand("groups", "Show committed offsets, lag and members");
  auto& options = run_with_options(command, chosen, run_groups);
  add_state_options(command, options);
  command.add_option("--group", options.groups, "Only this group; may be repeated")
      ->allow_extra_args(false);
  auto* list = command.add_flag("--list", options.lists, "The groups, with their types and states");
  auto* members = command.add_flag("--members", options.shows_members, "Their members");
  auto* pending =
      command.add_flag("--pending", options.shows_pending, "Offsets in open transactions");
  command.add_flag("--share", options.shows_shares, "The start offsets of share groups")
      ->excludes(list, members->excludes(list), pending->excludes(list, members));
  command.footer("Examples:\n  kwire groups data-1 data-2 data-3\n  kwire groups --members data");
}

void add_transactions(CLI::App& app, action& chosen) {
  CLI::App& command = *app.add_subcommand("transactions", "Find open and hanging transactions");
  auto& options = run_with_options(command, chosen, run_transactions);
  add_state_options(command, options);
  command.add_flag("--hanging", options.shows_only_hanging, "Only those that hang, or may")
      ->excludes(command.add_flag("--list", options.lists, "The state of each transactional id"));
  command.footer("Examples:\n  kwire transactions data-1 data-2 data-3");
}

void add_dump_log_decoders(CLI::App& command, dump_log_options& options) {
  const auto add_topic = [&](const char* flag, bool& is_set, const std::string& topic) {
    command.add_flag(flag, is_set, "Print records as those of " + topic)->group("Decoders");
  };
  add_topic("--offsets-decoder", options.decodes_offsets, "__consumer_offsets");
  add_topic("--transaction-log-decoder", options.decodes_transactions, "__transaction_state");
  add_topic("--cluster-metadata-decoder", options.decodes_cluster_metadata, "__cluster_metadata");
  add_topic("--remote-log-metadata-decoder", options.decodes_remote_metadata,
            "__remote_log_metadata");
  add_topic("--share-group-state-decoder", options.decodes_share_state, "__share_group_state");
  const auto add_class = [&](const std::string& part, std::optional<std::string>& name) {
    command
        .add_option_function<std::string>(
            "--" + part + "-decoder-class", [&name](const std::string& text) { name = text; },
            "Print each " + part + " as this class of org.apache.kafka.tools.api does")
        ->expected(0, 1)
        ->type_name("CLASS")
        ->group("Decoders");
  };
  add_class("key", options.key_decoder);
  add_class("value", options.value_decoder);
}

void add_dump_log(CLI::App& app, action& chosen) {
  CLI::App& command = *app.add_subcommand("dump-log", "Print what Kafka's kafka-dump-log does");
  auto& options = run_with_options(command, chosen, run_dump_log);
  command.add_option("--files", options.files, "Logs, indexes and snapshots, with commas between")
      ->type_name("FILE,...")
      ->required();
  command.add_option("IGNORED", options.ignored)->group("");
  command.add_flag("--deep-iteration", options.iterates_deeply, "Print a line for each record");
  command.add_flag("--print-data-log", options.prints_data, "Also print keys and values");
  command.add_flag("--skip-record-metadata", options.skips_record_metadata,
                   "Print only the key and the value of a record");
  command.add_flag("--verify-index-only", options.verifies_only,
                   "Compare an index with its log, and print no entries");
  command.add_flag("--index-sanity-check", options.checks_sanity_only,
                   "Check an index only as a starting broker does");
  command.add_option("--max-bytes", options.max_bytes, "Read no more than this of each log")
      ->type_name("BYTES");
  command
      .add_option("--max-message-size", options.max_message_size,
                  "The largest batch that an index may point at (default 5242880)")
      ->type_name("BYTES");
  add_jobs(command, options.jobs, "How many threads read a log whose records are not printed");
  add_dump_log_decoders(command, options);
  add_disk_limits(command, options.bounds);
  command.footer(R"(Examples:
  kwire dump-log --print-data-log --files data/orders-0/00000000000000000000.log
  kwire dump-log --offsets-decoder --files data/__consumer_offsets-12/00000000000000000000.log)");
}

void add_verify(CLI::App& app, action& chosen) {
  CLI::App& command = *app.add_subcommand("verify", "Check a broker's files, and change nothing");
  auto& options = run_with_options(command, chosen, verify_to_the_end);
  command.add_option("PATH", options.paths, "Files, partitions or log directories")->required();
  command.add_flag("--json", options.as_json, "Print JSON lines");
  command.add_flag("--strict", options.is_strict,
                   "Do not excuse what a running or crashed broker leaves unfinished");
  add_jobs(command, options.jobs, "How many files to check at a time");
  add_disk_limits(command, options.bounds);
  command.footer(R"(Examples:
  kwire verify data
  kwire verify --strict data/orders-0)");
}

void add_repair(CLI::App& app, action& chosen) {
  CLI::App& command = *app.add_subcommand("repair", "Rebuild indexes, and cut a torn tail");
  auto& options = run_with_options(command, chosen, run_repair);
  command.add_option("PATH", options.paths, "Partitions or log directories")->required();
  command.add_flag("--apply", options.applies, "Carry out the plan, and not only print it");
  command.add_flag("--cut-sound-batches", options.cuts_sound_batches,
                   "Cut at the first damage even if sound batches follow it");
  command.add_flag("--not-tiered", options.is_not_tiered,
                   "Take it that no segment is in tiered storage");
  command
      .add_option("--index-interval", options.index_interval,
                  "The topic's index.interval.bytes (default 4096)")
      ->check(CLI::Range(0, INT32_MAX).description(""))
      ->type_name("N");
  add_disk_limits(command, options.bounds);
  command.footer(R"(Examples:
  kwire repair data
  kwire repair --apply data/orders-0)");
}

void add_describe(CLI::App& app, action& chosen) {
  CLI::App& command =
      *app.add_subcommand("describe", "Show an API's fields and versions, or an error code");
  auto& options = run_with_options(command, chosen, run_describe);
  command.add_option("NAME", options.subject,
                     "API, API:VERSION or an error, by name or number (default: list them)");
  command.add_flag("--error", options.is_error, "A number is an error code, not an API key");
  command.add_flag("--json", options.as_json, "Print JSON lines");
  command.footer(R"(Examples:
  kwire describe
  kwire describe Fetch:12
  kwire describe NOT_LEADER_OR_FOLLOWER
  kwire describe --error 35)");
}

void add_completion(CLI::App& app, action& chosen) {
  CLI::App& command = *app.add_subcommand("completion", "Print a shell's completion script");
  CLI::Option* shell = command.add_option("SHELL", "bash or zsh")->required();
  shell->check(CLI::IsMember({"bash", "zsh"}).description(""));
  command.callback([&app, &chosen, shell] {
    const auto make = shell->results().front() == "bash" ? bash_completion : zsh_completion;
    chosen = printing(make(read_definitions(app)));
  });
  command.footer("Examples:\n  source <(kwire completion bash)");
}

void add_man(CLI::App& app, action& chosen) {
  CLI::App& command = *app.add_subcommand("man", "Print the man page");
  command.callback([&app, &chosen] { chosen = printing(man_page(read_definitions(app))); });
  command.footer("Examples:\n  kwire man | man -l -");
}

/// CLI11 would take an empty value for none, and the offset in a segment's name for octal.
void read_values_literally(CLI::App& command) {
  const auto not_empty = [](const std::string& text) {
    return std::string(text.empty() ? "the value is empty" : "");
  };
  const auto without_leading_zeros = [](std::string text) {
    while (text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9') text.erase(0, 1);
    return text;
  };
  for (CLI::Option* option : command.get_options()) {
    const std::string type = option->get_type_name();
    if (type == "N" || type == "PORT" || type == "SIZE") option->transform(without_leading_zeros);
    if (option->get_name() != "--key" && type != "CLASS") option->check(not_empty);
  }
}

}  // namespace

action read_command_line(int count, char** arguments) {
  CLI::App app("Reads and writes what Apache Kafka puts on a wire or a disk.", "kwire");
  app.set_version_flag("--version", "kwire " KWIRE_VERSION_TEXT);
  app.require_subcommand(0, 1);
  app.footer(R"(Examples:
  kwire decode capture.pcap
  kwire dump data/orders-0
  kwire describe Produce
  kwire decode --help

Exit status: 0 fine, 1 the data is bad or unreadable, 2 wrong usage.)");

  action chosen;
  add_decode(app, chosen);
  add_encode(app, chosen);
  add_dump(app, chosen);
  add_dump_log(app, chosen);
  add_metadata(app, chosen);
  add_groups(app, chosen);
  add_transactions(app, chosen);
  add_verify(app, chosen);
  add_repair(app, chosen);
  add_describe(app, chosen);
  add_completion(app, chosen);
  add_man(app, chosen);
  for (CLI::App* command : app.get_subcommands({})) read_values_literally(*command);

  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    return printing(text.str());
  } catch (const CLI::ParseError& mistake) {
    const std::string cause = std::string(mistake.what()) + "; try --help";
    if (app.got_subcommand("dump-log")) return failing<data_failure>(cause);  // As Kafka's tool.
    return failing<usage_failure>(cause);
  }
  if (!chosen) std::fputs(app.help().c_str(), stderr);
  return chosen;
}

}  // namespace kwire::cli
