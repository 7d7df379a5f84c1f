// What kwire reads from record bytes, in the words that oracle/Describer.java uses for Kafka.
#pragma once

#include <sstream>
#include <string>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/record/batch_reader.hpp>

#include "support/hex.hpp"

namespace kwire::test {

inline std::string describe_bytes(const nullable<bytes_view>& bytes) {
  if (!bytes) return "null";
  if (bytes->size() <= 8) return "[" + to_hex(*bytes, "") + "]";
  return std::to_string(bytes->size()) + "#" + std::to_string(crc32(*bytes));
}

inline std::string describe_record(const record_view& record) {
  std::ostringstream text;
  text << record.offset << ' ' << record.timestamp << ' ' << describe_bytes(record.key) << ' '
       << describe_bytes(record.value);
  for (const record_header_view header : record.headers) {
    text << ' ' << describe_bytes(header.key) << '=' << describe_bytes(header.value);
  }
  return text.str() + '\n';
}

inline std::string describe_header(const batch_view& batch) {
  std::ostringstream text;
  text << "magic " << int{batch.magic()} << ' ' << to_string(batch.compression()) << " next "
       << batch.next_offset() << " time " << batch.max_timestamp();
  if (batch.log_append_time()) text << " appended";
  if (batch.magic() < 2) return text.str() + '\n';
  text << " base " << batch.base_offset() << " count " << *batch.record_count() << " leader "
       << batch.partition_leader_epoch() << " producer " << batch.producer_id() << ' '
       << batch.producer_epoch();
  if (batch.base_sequence() >= 0 && batch.last_offset_delta() >= 0) {
    text << " sequence " << batch.base_sequence() << ' ' << batch.last_sequence();
  }
  if (batch.is_transactional()) text << " transactional";
  if (batch.is_control()) text << " control";
  if (batch.delete_horizon()) text << " horizon " << *batch.delete_horizon();
  return text.str() + '\n';
}

inline auto& shared_codecs() {
#if defined(KWIRE_GZIP_ONLY)
  static codec_set<gzip_codec> codecs;
#else
  static all_codecs codecs;
#endif
  return codecs;
}

/// A line for each batch and each record, or the one line "error".
inline std::string describe_batches(any_bytes bytes) {
  std::string text;
  byte_buffer scratch;
  batch_reader batches({bytes.data(), bytes.size()});
  for (const batch_view& batch : batches) {
    const auto records = batch.records(shared_codecs(), scratch);
    if (!records) return "error\n";
    text += describe_header(batch);
    for (const record_view& record : *records) text += describe_record(record);
  }
  if (!batches.status()) return "error\n";
  return text + "tail " + std::to_string(batches.partial_tail().size()) + '\n';
}

}  // namespace kwire::test
