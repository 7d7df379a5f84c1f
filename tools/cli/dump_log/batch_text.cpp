// Kafka's words for a batch's header.
#include "dump_log/batch_text.hpp"

#include "dump_log/java_text.hpp"

namespace kwire::cli::dump_log {

std::string_view time_label(const batch_view& batch) {
  if (batch.magic() == 0) return " NoTimestampType: ";
  return batch.log_append_time() ? " LogAppendTime: " : " CreateTime: ";
}

void print_batch(byte_buffer& out, const file_records& log, const batch_place& place,
                 const loaded_batch& loaded) {
  const batch_view& batch = loaded.batch;
  if (batch.magic() < 2) {
    print(out, "offset: ", batch.last_offset());
  } else {
    print(out, "baseOffset: ", batch.base_offset(), " lastOffset: ", batch.last_offset());
    print(out, " count: ", batch.record_count().value_or(0));
    print(out, " baseSequence: ", batch.base_sequence());
    print(out, " lastSequence: ", batch.last_sequence());
    print(out, " producerId: ", batch.producer_id(), " producerEpoch: ", batch.producer_epoch());
    print(out, " partitionLeaderEpoch: ", batch.partition_leader_epoch());
    print(out, " isTransactional: ", batch.is_transactional());
    print(out, " isControl: ", batch.is_control(), " deleteHorizonMs: ", batch.delete_horizon());
  }
  if (batch.compression() > compression_type::zstd) {
    log.fail(place.position,
             {errc::bad_value, "Kafka has no codec {}", static_cast<int>(batch.compression())});
  }
  print(out, " position: ", place.position, time_label(batch), batch.max_timestamp());
  print(out, " size: ", place.size, " magic: ", place.magic);
  print(out, " compresscodec: ", to_string(batch.compression()));
  print(out, " crc: ", loaded.stored_crc, " isvalid: ", loaded.is_valid, "\n");
}

}  // namespace kwire::cli::dump_log
