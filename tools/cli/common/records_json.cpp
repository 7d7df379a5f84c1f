// The JSON keys of batches and records, which `decode --expand` and `dump --json` share.
#include "common/records_json.hpp"

#include "common/long_strings.hpp"

namespace kwire::cli {

void write_batch_members(json_writer& json, const batch_header_view& batch) {
  json.key("baseOffset").integer(batch.base_offset());
  json.key("lastOffset").integer(batch.last_offset());
  if (const auto count = batch.record_count()) json.key("count").integer(*count);
  json.key("size").integer(static_cast<std::int64_t>(batch.size()));
  json.key("magic").integer(batch.magic());
  json.key("crc").integer(batch.crc());
  json.key("compression").text(to_string(batch.compression()));
  json.key("timestampType").text(batch.log_append_time() ? "LogAppendTime" : "CreateTime");
  json.key("maxTimestamp").integer(batch.max_timestamp());
  json.key("partitionLeaderEpoch").integer(batch.partition_leader_epoch());
  json.key("producerId").integer(batch.producer_id());
  json.key("producerEpoch").integer(batch.producer_epoch());
  json.key("baseSequence").integer(batch.base_sequence());
  json.key("isTransactional").boolean(batch.is_transactional());
  json.key("isControl").boolean(batch.is_control());
  if (const auto horizon = batch.delete_horizon()) json.key("deleteHorizon").integer(*horizon);
}

void write_record_members(output& out, json_writer& json, const record_view& record) {
  json.key("offset").integer(record.offset);
  json.key("timestamp").integer(record.timestamp);
  write_base64(out, json.key("key"), record.key);
  write_base64(out, json.key("value"), record.value);
  json.key("headers").begin_array();
  for (const record_header_view header : record.headers) {
    json.begin_object();
    // A header's key is always a string. One that is not UTF-8 has its bytes beside it.
    write_readable(out, json.key("key"), header.key);
    if (!is_utf8(header.key)) write_base64(out, json.key("keyBytes"), header.key);
    write_base64(out, json.key("value"), header.value);
    json.end_object();
    out.flush_if_full();
  }
  json.end_array();
}

}  // namespace kwire::cli
