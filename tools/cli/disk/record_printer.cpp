// Prints what is inside records: control records, internal records and the consumer protocol.
#include "disk/record_printer.hpp"

#include <string>

#include <kwire/messages/kraft_control.hpp>
#include <kwire/record/control.hpp>
#include <kwire/schema/to_json.hpp>
#include <kwire/state/consumer_protocol.hpp>
#include <kwire/state/internal_topics.hpp>

#include "common/member_json.hpp"
#include "common/records_json.hpp"
#include "wire/big_endian.hpp"

namespace kwire::cli {

namespace {

struct control_format {
  std::string_view name;
  const struct_info* value;
};

/// By `control_type`.
constexpr control_format control_formats[] = {
    {"abort", nullptr},
    {"commit", nullptr},
    {"leaderChange", &info_of<leader_change_message>},
    {"snapshotHeader", &info_of<snapshot_header_record>},
    {"snapshotFooter", &info_of<snapshot_footer_record>},
    {"kraftVersion", &info_of<kraft_version_record>},
    {"kraftVoters", &info_of<voters_record>},
};

/// Replaces the value of the member that was written last.
void hide_last_member(byte_buffer& json, std::string_view name) {
  const std::string key = '"' + std::string(name) + "\":";
  json.resize(json.view().rfind(key) + key.size());
  json.append("\"(hidden)\"");
}

void add_plain_contents(line& item, const record_view& record) {
  item.quoted("key", record.key).quoted("value", record.value);
  for (const record_header_view header : record.headers) {
    item.quoted_pair("header", header.key, header.value);
  }
}

}  // namespace

void require_internal_topic(std::string_view name) {
  if (find_internal_topic(name) != nullptr) return;
  std::string message = "--topic takes one of";
  for (const internal_topic& topic : internal_topics) message.append(" ").append(topic.name);
  throw usage_failure(message);
}

record_printer::record_printer(output& out, const dump_options& options, std::string_view topic)
    : out_(out), options_(options), topic_(find_internal_topic(topic)) {}

void record_printer::print_batch(const batch_view& batch, std::uint64_t position) {
  line item(out_, options_.as_json, "batch", 1);
  if (options_.as_json) {
    write_batch_members(item.json(), batch);
    return item.number("position", static_cast<std::int64_t>(position)).end();
  }
  item.number("baseOffset", batch.base_offset()).number("lastOffset", batch.last_offset());
  if (const auto count = batch.record_count()) item.number("count", *count);
  item.number("position", static_cast<std::int64_t>(position))
      .number("size", static_cast<std::int64_t>(batch.size()))
      .time(batch.log_append_time() ? "logAppendTime" : "maxTime", batch.max_timestamp())
      .number("leaderEpoch", batch.partition_leader_epoch());
  if (batch.magic() != 2) item.number("magic", batch.magic());
  if (batch.producer_id() >= 0) {
    item.number("producerId", batch.producer_id())
        .number("producerEpoch", batch.producer_epoch())
        .number("baseSequence", batch.base_sequence());
  }
  if (const auto horizon = batch.delete_horizon()) item.time("deleteHorizon", *horizon);
  if (batch.is_compressed()) item.word(to_string(batch.compression()));
  if (batch.is_transactional()) item.word("transactional");
  if (batch.is_control()) item.word("control");
  item.end();
}

result<> record_printer::print_record(const batch_view& batch, const record_view& record) {
  line item(out_, options_.as_json, batch.is_control() ? "control" : "record", 2);
  if (options_.as_json) {
    write_record_members(out_, item.json(), record);
  } else {
    item.number("offset", record.offset).time("time", record.timestamp);
  }
  result<> decoded;
  if (batch.is_control()) {
    decoded = add_control(item, batch, record);
  } else if (topic_ != nullptr) {
    decoded = add_internal(item, record);
  } else if (!options_.as_json) {
    add_plain_contents(item, record);
  }
  item.end();
  return decoded;
}

result<> record_printer::add_control(line& item, const batch_view& batch,
                                     const record_view& record) {
  const result<control_type> type = read_control_type(record);
  if (!type) return type.error();
  const auto number = static_cast<std::int16_t>(*type);
  if (number < 0 || number >= std::ssize(control_formats)) {
    item.number("controlTypeId", number);
    if (!options_.as_json) add_plain_contents(item, record);
    return {};
  }
  const auto& [name, info] = control_formats[number];
  item.text("controlType", name);
  if (info == nullptr) {
    const auto marker = read_transaction_marker(batch, {}, options_.bounds);
    if (!marker) return marker.error();
    if (*marker) item.number("coordinatorEpoch", (*marker)->coordinator_epoch);
    return {};
  }
  const bytes_view value = record.value.value_or({});
  if (value.size() < 2) return error(errc::truncated, "it has no version").in("value");
  return add_message(item, "decodedValue", *info, value, big_endian_at<std::int16_t>(value, 0));
}

result<> record_printer::add_internal(line& item, const record_view& record) {
  const result<internal_record> parts = read_internal_record(*topic_, record.key, record.value);
  if (parts && parts->schema == nullptr) item.number("recordTypeId", parts->type);
  if (!parts || parts->schema == nullptr) {
    if (!options_.as_json) add_plain_contents(item, record);
    return parts ? result<>() : parts.error();
  }
  const internal_record_schema& schema = *parts->schema;
  item.text("recordType", schema.name);
  if (schema.key != nullptr) {
    if (auto added = add_message(item, "decodedKey", *schema.key, parts->key, 0); !added) {
      return added;
    }
  }
  if (!parts->value) {
    item.member("decodedValue").null();
    return {};
  }
  item.number("version", parts->version.value);
  return add_message(item, "decodedValue", *schema.value, *parts->value, parts->version.value);
}

/// A version from a later Kafka is passed over.
result<> record_printer::add_message(line& item, const char* name, const struct_info& info,
                                     bytes_view bytes, std::int16_t version) {
  if (version > info.versions.max) return {};
  if (const auto size = check_encoded(info, bytes, api_version{version}); !size) {
    return size.error().in(name);
  }
  json_writer& json = item.member(name);
  const bool hides_secrets = !options_.as_json && !options_.shows_secrets;
  bool is_consumer_group = false;
  const auto annotate = [&](const field_info& field, const nullable<bytes_view>& contents) {
    if (!contents || contents->empty()) return;
    if (field.secret && hides_secrets) hide_last_member(out_.buffer(), field.json_name);
    if (field.json_name == "protocolType") is_consumer_group = *contents == "consumer";
    if (!is_consumer_group) return;
    if (field.json_name == "subscription") {
      write_member_bytes(out_, json, field, info_of<consumer_protocol_subscription>, *contents);
    } else if (field.json_name == "assignment") {
      write_member_bytes(out_, json, field, info_of<consumer_protocol_assignment>, *contents);
    }
  };
  const auto after_member = [&](const field_info& field, const nullable<bytes_view>& contents) {
    annotate(field, contents);
    out_.flush_if_full();
  };
  write_json(json, info, bytes, api_version{version}, after_member).value();
  return {};
}

}  // namespace kwire::cli
