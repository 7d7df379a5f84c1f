// What each subcommand is told. Only command_line.cpp knows how that is spelled.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kwire/core/limits.hpp>
#include <kwire/json/limits.hpp>

#include "common/console.hpp"

namespace kwire::cli {

struct decode_options {
  std::string file = "-";
  std::string responses;                   ///< A second file, or empty.
  std::optional<std::string> response_of;  ///< API:VERSION, if `file` holds responses.
  bool is_pasted = false;
  bool expands = false;
  std::vector<std::uint16_t> ports;  ///< Of a capture; empty for all.
  std::size_t max_capture_memory = std::size_t{512} << 20;
  std::optional<std::string> request_body;   ///< API:VERSION, if `file` is one such body.
  std::optional<std::string> response_body;  ///< API:VERSION, if `file` is one such body.
  bool summarises = false;
  bool as_json = false;
  std::vector<std::string> apis;
  std::vector<std::string> clients;
  std::vector<std::string> topics;
  std::vector<std::string> errors;
  bool only_errors = false;
  limits bounds;
};
void run_decode(const decode_options& options, console& screen);

struct encode_options {
  std::string file = "-";
  std::string responses;  ///< Where responses go, if not with the requests.
  limits bounds;
  json_limits json_bounds;
};
void run_encode(const encode_options& options, console& screen);

struct describe_options {
  std::string subject;  ///< API, API:VERSION or an error's name. Empty for a list of all.
  bool is_error = false;
  bool as_json = false;
};
void run_describe(const describe_options& options, console& screen);

struct dump_options {
  std::vector<std::string> paths;
  bool as_json = false;
  bool omits_records = false;
  bool shows_secrets = false;
  std::optional<std::string> topic;  ///< In place of the one in the directory's name.
  std::optional<std::int64_t> from_offset;
  std::optional<std::int64_t> to_offset;
  std::optional<std::string> from_time;
  std::optional<std::string> to_time;
  std::optional<std::string> key;
  std::optional<std::uint64_t> last;  ///< How many records of each partition.
  std::optional<std::string> format;
  bool is_committed = false;
  bool follows = false;
  limits bounds;
};
void run_dump(const dump_options& options, console& screen);

/// Numbers stay text, since Kafka's tool reads each only when it comes to a file that needs it.
struct dump_log_options {
  std::string files;                 ///< With commas between them.
  std::vector<std::string> ignored;  ///< Arguments that belong to no flag.
  bool prints_data = false;
  bool iterates_deeply = false;
  bool skips_record_metadata = false;
  bool verifies_only = false;
  bool checks_sanity_only = false;
  bool decodes_offsets = false;
  bool decodes_transactions = false;
  bool decodes_cluster_metadata = false;
  bool decodes_remote_metadata = false;
  bool decodes_share_state = false;
  std::optional<std::string> key_decoder;  ///< A Java class, or empty for the default.
  std::optional<std::string> value_decoder;
  std::string max_bytes = "2147483647";
  std::string max_message_size = "5242880";
  std::optional<int> jobs;
  limits bounds;
};
void run_dump_log(const dump_log_options& options, console& screen);

/// What the commands that replay a cluster's logs have in common.
struct state_options {
  std::vector<std::string> paths;
  bool as_json = false;
  limits bounds;
};

struct metadata_options : state_options {
  std::vector<std::string> types;  ///< Empty for all.
  bool shows_secrets = false;
};
void run_metadata(const metadata_options& options, console& screen);

struct groups_options : state_options {
  std::vector<std::string> groups;  ///< Empty for all.
  bool lists = false;
  bool shows_members = false;
  bool shows_pending = false;
  bool shows_shares = false;
};
void run_groups(const groups_options& options, console& screen);

struct transactions_options : state_options {
  bool lists = false;
  bool shows_only_hanging = false;
};
void run_transactions(const transactions_options& options, console& screen);

struct verify_options {
  std::vector<std::string> paths;
  bool as_json = false;
  bool is_strict = false;
  std::optional<int> jobs;
  limits bounds;
};
void run_verify(const verify_options& options, console& screen);

struct repair_options {
  std::vector<std::string> paths;
  bool applies = false;
  bool cuts_sound_batches = false;
  bool is_not_tiered = false;
  std::int32_t index_interval = 4096;
  limits bounds;
};
void run_repair(const repair_options& options, console& screen);

}  // namespace kwire::cli
