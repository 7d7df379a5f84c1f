// Plain records, those of the internal topics, and control records.
#include "dump_log/decoders.hpp"

#include <array>
#include <cctype>
#include <string>

#include <kwire/checksum/crc32c.hpp>
#include <kwire/messages/kraft_control.hpp>
#include <kwire/record/control.hpp>
#include <kwire/schema/to_json.hpp>
#include <kwire/state/internal_topics.hpp>

#include "dump_log/jackson.hpp"
#include "dump_log/java_text.hpp"
#include "dump_log/remote_metadata.hpp"
#include "wire/big_endian.hpp"

namespace kwire::cli::dump_log {

namespace {

using bytes_decoder = result<> (*)(byte_buffer&, bytes_view);

result<> print_string(byte_buffer& out, bytes_view bytes) {
  append(out, as_string{bytes});
  return {};
}

template <class Number>
result<> print_number(byte_buffer& out, bytes_view bytes) {
  if (bytes.size() < sizeof(Number)) {
    return error(errc::truncated, "the decoder needs {} bytes, but {} are here", sizeof(Number),
                 bytes.size());
  }
  append(out, big_endian_at<Number>(bytes, 0));
  return {};
}

/// Java prints a number that differs from run to run. A checksum stands in for it.
result<> print_array_identity(byte_buffer& out, bytes_view bytes) {
  std::array<char, 8> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), crc32c(bytes), 16).ptr;
  print(out, "[B@", std::string_view(digits.begin(), end));
  return {};
}

bytes_decoder find_class(const std::optional<std::string>& name) {
  const std::string package = "org.apache.kafka.tools.api.";
  if (!name || name->empty() || name == package + "StringDecoder") return print_string;
  if (name == package + "IntegerDecoder") return print_number<std::int32_t>;
  if (name == package + "LongDecoder") return print_number<std::int64_t>;
  if (name == package + "DefaultDecoder") return print_array_identity;
  throw data_failure(*name + ": no such decoder; there are StringDecoder, IntegerDecoder, " +
                     "LongDecoder and DefaultDecoder, each with " + package + " in front");
}

record_decoder plain_decoder(bytes_decoder print_key, bytes_decoder print_value) {
  return [=](byte_buffer& out, const record_view& record, std::string_view prefix) -> result<> {
    if (record.key) {
      print(out, prefix, "key: ");
      if (const auto done = print_key(out, *record.key); !done) return done.error().in("key");
      prefix = " ";
    }
    if (!record.value) return {};
    print(out, prefix, "payload: ");
    if (const auto done = print_value(out, *record.value); !done) return done.error().in("value");
    return {};
  };
}

/// Why a record is skipped, or nothing once it has been printed.
using skip_reason = std::optional<std::string>;

skip_reason print_coordinator_data(byte_buffer& out, const struct_info& info, bytes_view bytes,
                                   std::int16_t version, std::int16_t named_version,
                                   std::string_view part) {
  out.append("\",\"data\":");
  const result<std::size_t> size = print_json(out, info, bytes, version);
  out.append("}");
  if (size) return std::nullopt;
  return joined("Could not read record with version ", named_version, " from ", part,
                "'s buffer due to: ", size.error().message(), ".");
}

skip_reason print_coordinator_record(byte_buffer& out, const internal_record& key,
                                     const nullable<bytes_view>& value) {
  const internal_record_schema& schema = *key.schema;
  print(out, R"({"type":")", key.type);
  if (auto reason = print_coordinator_data(out, *schema.key, key.key, 0, key.type, "key")) {
    return reason;
  }
  out.append(" payload: ");
  if (!value) {
    out.append("<DELETE>");
    return std::nullopt;
  }
  if (value->size() < 2) return "Could not read version from value's buffer.";
  const auto version = big_endian_at<std::int16_t>(*value, 0);
  if (!schema.value->versions.contains(api_version{version})) {
    return joined("Found an unknown record version ", version, " for ", key.type, " type");
  }
  print(out, R"({"version":")", version);
  return print_coordinator_data(out, *schema.value, value->substr(2), version, version, "value");
}

record_decoder coordinator_decoder(std::string_view topic_name) {
  const internal_topic* topic = find_internal_topic(topic_name);
  return [=](byte_buffer& out, const record_view& record, std::string_view prefix) -> result<> {
    if (!record.key) return error(errc::bad_value, "this decoder needs one").in("key");
    print(out, prefix, "key: ");
    const result<internal_record> key = read_internal_record(*topic, record.key, null);
    if (key && key->schema == nullptr) {
      print(out, "Unknown record type ", key->type, " at offset ", record.offset, ", skipping.");
      return {};
    }
    const std::size_t start = out.size();
    const skip_reason reason = key ? print_coordinator_record(out, *key, record.value)
                                   : "Could not read version from key's buffer.";
    if (!reason) return {};
    out.resize(start);
    print(out, "Error at offset ", record.offset, ", skipping. ", *reason);
    return {};
  };
}

std::string explain_bad_frame(bytes_view value, const error& fault) {
  if (value.empty()) return "Error while reading frame version";
  const auto frame = big_endian_at<std::int8_t>(value, 0);
  if (frame <= 1) return fault.message();
  return joined("Could not deserialize metadata record due to unknown frame version ", frame,
                "(only frame version 1 is supported)");
}

/// `TopicRecord` is `TOPIC_RECORD`.
void print_constant_name(byte_buffer& out, std::string_view name) {
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (at > 0 && std::isupper(name[at]) != 0) out.append("_");
    const auto letter = static_cast<char>(std::toupper(name[at]));
    out.append({&letter, 1});
  }
}

skip_reason print_cluster_metadata(byte_buffer& out, const internal_record& record) {
  out.append(R"({"type":")");
  print_constant_name(out, record.schema->name);
  print(out, R"(","version":)", record.version.value, R"(,"data":)");
  print_json(out, *record.schema->value, *record.value, record.version.value).value();
  out.append("}");
  return std::nullopt;
}

/// Is given a record of a known type, whose bytes have been checked.
using metadata_printer = skip_reason (*)(byte_buffer&, const internal_record&);

skip_reason print_framed(byte_buffer& out, const internal_topic& topic,
                         const nullable<bytes_view>& value, metadata_printer print_checked) {
  const result<internal_record> record = read_internal_record(topic, null, value);
  if (!record) return explain_bad_frame(value.value_or({}), record.error());
  if (record->schema == nullptr) {
    return joined("org.apache.kafka.common.errors.UnsupportedVersionException: ",
                  "Unknown metadata id ", record->type);
  }
  const auto size = check_encoded(*record->schema->value, *record->value, record->version);
  if (!size) return joined("Failed to deserialize record with type ", record->type);
  if (const std::size_t spare = record->value->size() - *size; spare > 0) {
    return joined("Found ", spare, " byte(s) of garbage after ", record->type);
  }
  return print_checked(out, *record);
}

record_decoder metadata_decoder(std::string_view topic_name, metadata_printer print_checked,
                                std::string_view error_start) {
  const internal_topic* topic = find_internal_topic(topic_name);
  return [=](byte_buffer& out, const record_view& record, std::string_view prefix) -> result<> {
    print(out, prefix, "payload: ");
    if (const skip_reason reason = print_framed(out, *topic, record.value, print_checked)) {
      print(out, error_start, record.offset, ", skipping. ", *reason);
    }
    return {};
  };
}

result<> print_marker(byte_buffer& out, std::string_view name, bytes_view value) {
  if (value.size() < 6 || big_endian_at<std::int16_t>(value, 0) < 0) {
    return error(errc::bad_value, "it is no transaction marker").in("value");
  }
  print(out, " endTxnMarker: ", name, " coordinatorEpoch: ", big_endian_at<std::int32_t>(value, 2));
  return {};
}

result<> print_kraft_record(byte_buffer& out, std::string_view label, const struct_info& info,
                            bytes_view value) {
  out.append(label);
  if (const auto size = print_json(out, info, value, 0); !size) return size.error().in("value");
  return {};
}

}  // namespace

record_decoder choose_decoder(const dump_log_options& options) {
  if (options.decodes_offsets) return coordinator_decoder("__consumer_offsets");
  if (options.decodes_transactions) return coordinator_decoder("__transaction_state");
  if (options.decodes_cluster_metadata) {
    return metadata_decoder("__cluster_metadata", print_cluster_metadata, "Error at ");
  }
  if (options.decodes_remote_metadata) {
    return metadata_decoder("__remote_log_metadata", print_remote_metadata, "Error at offset ");
  }
  if (options.decodes_share_state) return coordinator_decoder("__share_group_state");
  if (!options.prints_data && !options.key_decoder && !options.value_decoder) return {};
  return plain_decoder(find_class(options.key_decoder), find_class(options.value_decoder));
}

result<> print_control_record(byte_buffer& out, const record_view& record) {
  const result<control_type> type = read_control_type(record);
  if (!type) return type.error();
  const bytes_view value = record.value.value_or({});
  switch (*type) {
    case control_type::abort:
      return print_marker(out, "ABORT", value);
    case control_type::commit:
      return print_marker(out, "COMMIT", value);
    case control_type::leader_change:
      return print_kraft_record(out, " LeaderChange: ", info_of<leader_change_message>, value);
    case control_type::snapshot_header:
      return print_kraft_record(out, " SnapshotHeader ", info_of<snapshot_header_record>, value);
    case control_type::snapshot_footer:
      return print_kraft_record(out, " SnapshotFooter ", info_of<snapshot_footer_record>, value);
    case control_type::kraft_version:
      return print_kraft_record(out, " KRaftVersion ", info_of<kraft_version_record>, value);
    case control_type::kraft_voters:
      return print_kraft_record(out, " KRaftVoters ", info_of<voters_record>, value);
  }
  print(out, " controlType: UNKNOWN(", static_cast<std::int16_t>(*type), ")");
  return {};
}

}  // namespace kwire::cli::dump_log
