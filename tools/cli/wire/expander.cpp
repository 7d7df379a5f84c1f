// Record batches, and the consumer protocol's subscriptions and assignments.
#include "wire/expander.hpp"

#include <kwire/record/batch_reader.hpp>
#include <kwire/record/unchecked.hpp>
#include <kwire/schema/to_json.hpp>
#include <kwire/state/consumer_protocol.hpp>

#include "common/member_json.hpp"
#include "common/records_json.hpp"

namespace kwire::cli {

namespace {

json_writer& expansion_key(json_writer& json, const field_info& field) {
  return json.key(std::string(field.json_name) + "Expanded");
}

}  // namespace

const struct_info* consumer_format(api_key api, const field_info& field) {
  if (api != api_key::join_group && api != api_key::sync_group && api != api_key::describe_groups)
    return nullptr;
  if (field.json_name == "metadata" || field.json_name == "memberMetadata")
    return &info_of<consumer_protocol_subscription>;
  if (field.json_name == "assignment" || field.json_name == "memberAssignment")
    return &info_of<consumer_protocol_assignment>;
  return nullptr;
}

void expander::expand(json_writer& json, api_key api, const field_info& field,
                      captured_bytes contents, bool& is_consumer_group) {
  if (field.type == field_type::records) {
    // FetchSnapshot carries a slice of a snapshot file, cut at any byte.
    if (api != api_key::fetch_snapshot) write_batches(expansion_key(json, field), contents);
  } else if (field.json_name == "protocolType") {
    is_consumer_group = contents.start == "consumer";
  } else if (is_consumer_group && !contents.start.empty() && !contents.is_cut()) {
    if (const struct_info* info = consumer_format(api, field))
      write_member_bytes(out_, json, field, *info, contents.start);
  }
}

void expander::write_batches(json_writer& json, captured_bytes records) {
  json.begin_array();
  batch_reader batches(records.start);
  while (const auto batch = batches.next()) write_batch(json, *batch, batches.batch_position());
  if (batches.position() < records.start.size()) {
    json.begin_object();
    if (const result<> status = batches.status(); !status) {
      write_fault(json, status.error());
    } else {
      json.key("partialBytes").integer(static_cast<std::int64_t>(batches.partial_tail().size()));
      if (records.is_cut()) write_cut_batch(json, batches.partial_tail(), batches.position());
    }
    json.end_object();
  }
  json.end_array();
}

void expander::write_batch(json_writer& json, const batch_view& batch, std::size_t position) {
  json.begin_object();
  write_batch_members(json, batch);
  json.key("records").begin_array();
  const auto write = [&](const record_view& record) { write_record(json, record); };
  const result<> walked = batch.for_each_record(write, codecs_, scratch_, bounds_);
  json.end_array();
  if (!walked) write_fault(json, walked.error().shifted_by(position));
  json.end_object();
  out_.flush_if_full();
}

void expander::write_cut_batch(json_writer& json, bytes_view start, std::size_t position) {
  const result<batch_header_view> header = read_batch_header(start);
  if (!header) return;
  json.key("unchecked").boolean(true);
  write_batch_members(json, *header);
  if (header->is_compressed()) return;
  json.key("records").begin_array();
  const auto write = [&](const record_view& record) { write_record(json, record); };
  const result<scan_end> walked = for_each_unchecked_record(start, write);
  json.end_array();
  if (!walked) write_fault(json, walked.error().shifted_by(position));
}

void expander::write_record(json_writer& json, const record_view& record) {
  json.begin_object();
  write_record_members(out_, json, record);
  json.end_object();
  out_.flush_if_full();
}

void expander::write_fault(json_writer& json, const error& cause) {
  json.key("error").text(cause.message());
  if (!fault_) fault_ = cause.message();
}

}  // namespace kwire::cli
