// The `toString` of each of the four classes.
#include "dump_log/remote_metadata.hpp"

#include <map>
#include <span>
#include <stdexcept>

#include <kwire/state/internal_topics.hpp>

#include "dump_log/java_text.hpp"

namespace kwire::cli::dump_log {

namespace {

constexpr std::string_view segment_states[] = {"COPY_SEGMENT_STARTED", "COPY_SEGMENT_FINISHED",
                                               "DELETE_SEGMENT_STARTED", "DELETE_SEGMENT_FINISHED"};
constexpr std::string_view deletion_states[] = {
    "DELETE_PARTITION_MARKED", "DELETE_PARTITION_STARTED", "DELETE_PARTITION_FINISHED"};

/// A value that Kafka's constructors refuse.
struct refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string_view state_name(std::span<const std::string_view> names, std::int8_t state) {
  if (state < 0 || state >= std::ssize(names)) throw refusal("state can not be null");
  return names[static_cast<std::size_t>(state)];
}

std::string partition_text(const auto& partition) {
  return joined(to_string(partition.id), ":", as_string{partition.name}, "-", partition.partition);
}

std::string segment_id_text(const auto& record) {
  const auto& segment = record.remote_log_segment_id;
  return joined("remoteLogSegmentId=RemoteLogSegmentId{topicIdPartition=",
                partition_text(segment.topic_id_partition), ", id=", to_string(segment.id), "}");
}

std::string custom_and_state_text(const auto& record) {
  std::string custom = "Optional.empty";
  if (record.custom_metadata) {
    custom = joined("Optional[CustomMetadata{", record.custom_metadata->size(), " bytes}]");
  }
  return joined(", customMetadata=", custom,
                ", state=", state_name(segment_states, record.remote_log_segment_state));
}

std::string event_text(const auto& record) {
  return joined(", eventTimestampMs=", record.event_timestamp_ms, ", brokerId=", record.broker_id);
}

/// What a segment and its snapshot both end in.
std::string contents_text(const auto& record) {
  std::map<std::int32_t, std::int64_t> epochs;
  for (const auto& each : record.segment_leader_epochs) epochs[each.leader_epoch] = each.offset;
  if (epochs.empty()) throw refusal("segmentLeaderEpochs can not be null or empty");
  std::string list;
  for (const auto& [epoch, offset] : epochs) {
    list += joined(list.empty() ? "" : ", ", epoch, "=", offset);
  }
  return joined(", segmentLeaderEpochs={", list,
                "}, segmentSizeInBytes=", record.segment_size_in_bytes,
                custom_and_state_text(record), ", txnIdxEmpty=", record.txn_index_empty);
}

std::string object_text(const remote_log_segment_metadata_record_view& record) {
  if (record.start_offset < 0 || record.end_offset < record.start_offset) {
    throw refusal(joined("no segment goes from ", record.start_offset, " to ", record.end_offset));
  }
  return joined("RemoteLogSegmentMetadata{", segment_id_text(record),
                ", startOffset=", record.start_offset, ", endOffset=", record.end_offset,
                ", brokerId=", record.broker_id, ", maxTimestampMs=", record.max_timestamp_ms,
                ", eventTimestampMs=", record.event_timestamp_ms, contents_text(record), "}");
}

std::string object_text(const remote_log_segment_metadata_update_record_view& record) {
  return joined("RemoteLogSegmentMetadataUpdate{", segment_id_text(record),
                custom_and_state_text(record), event_text(record), "}");
}

std::string object_text(const remote_partition_delete_metadata_record_view& record) {
  return joined(
      "RemotePartitionDeleteMetadata{topicPartition=", partition_text(record.topic_id_partition),
      ", state=", state_name(deletion_states, record.remote_partition_delete_state),
      event_text(record), "}");
}

std::string object_text(const remote_log_segment_metadata_snapshot_record_view& record) {
  return joined("RemoteLogSegmentMetadataSnapshot{segmentId=", to_string(record.segment_id),
                ", startOffset=", record.start_offset, ", endOffset=", record.end_offset,
                ", maxTimestampMs=", record.max_timestamp_ms, contents_text(record), "}");
}

template <class Record>
void print_if_it_is(byte_buffer& out, const internal_record& record) {
  if (record.type != record_type_of<Record>) return;
  const auto decoded = decode<Record>(*record.value, record.version);
  if (!decoded) throw refusal(decoded.error().message());
  out.append(object_text(*decoded));
}

}  // namespace

std::optional<std::string> print_remote_metadata(byte_buffer& out, const internal_record& record) {
  try {
    print_if_it_is<remote_log_segment_metadata_record_view>(out, record);
    print_if_it_is<remote_log_segment_metadata_update_record_view>(out, record);
    print_if_it_is<remote_partition_delete_metadata_record_view>(out, record);
    print_if_it_is<remote_log_segment_metadata_snapshot_record_view>(out, record);
    return std::nullopt;
  } catch (const refusal& reason) {
    return reason.what();
  }
}

}  // namespace kwire::cli::dump_log
