// Shows a snapshot and the segments after it to the library's replayer.
#include "disk/metadata_log.hpp"

#include <algorithm>
#include <utility>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/io/segment_scanner.hpp>
#include <kwire/io/stored_file.hpp>
#include <kwire/log/kraft_snapshot.hpp>
#include <kwire/log/quorum_state.hpp>
#include <kwire/state/metadata_replayer.hpp>

namespace kwire::cli {

namespace {

class metadata_reader {
 public:
  metadata_reader(const folder& metadata_log, const limits& bounds, std::int64_t end_offset)
      : folder_(metadata_log), bounds_(bounds), end_offset_(end_offset) {}

  void read_snapshot(const stored_file& snapshot) {
    found_.next_offset = found_.end_of_changes = snapshot.name.offset;
    const file_result<file> opened = file::open(snapshot.path);
    if (!opened) return found_.faults.add(opened.error());
    kraft_snapshot_checker checker;
    segment_scanner scanner(*opened, {.limits = bounds_});
    for (const batch_view& batch : scanner) {
      const result<> applied = replayer_.add(batch, codecs_, bounds_);
      const result<> placed = checker.add(batch, codecs_, bounds_);
      if (!applied || !placed) {
        found_.faults.add(scanner.locate((applied ? placed : applied).error()));
      }
    }
    if (!scanner.status()) return found_.faults.add(scanner.status().error());
    if (const result<> whole = checker.finish(); !whole) {
      found_.faults.add({whole.error().at(scanner.position()), snapshot.path});
    }
  }

  void read_log() {
    const std::span<const stored_file> logs = folder_.logs();
    for (std::size_t slot = 0; slot < logs.size() && found_.next_offset < end_offset_; ++slot) {
      const bool is_last = slot + 1 == logs.size();
      if (!is_last && logs[slot + 1].name.offset <= found_.next_offset) continue;
      skip_to(logs[slot].name.offset);
      read_segment(logs[slot], is_last);
    }
  }

  replayed_metadata finish() && {
    found_.transaction_first_offset = replayer_.transaction_first_offset();
    found_.image = std::move(replayer_).image();
    return std::move(found_);
  }

 private:
  void skip_to(std::int64_t offset) {
    if (offset <= found_.next_offset) return;
    const error gap(errc::bad_value, "no snapshot or segment holds offsets {} to {}",
                    found_.next_offset, offset - 1);
    found_.faults.add({gap, folder_.path.string()});
    found_.next_offset = offset;
  }

  void read_segment(const stored_file& log, bool is_last) {
    const file_result<file> opened = file::open(log.path);
    if (!opened) return found_.faults.add(opened.error());
    segment_scanner scanner(*opened, {.limits = bounds_});
    bool has_begun = false;
    for (const batch_view& batch : scanner) {
      if (!has_begun && batch.next_offset() <= found_.next_offset) continue;
      if (found_.next_offset >= end_offset_) return;
      // Nothing compacts this log, and no CRC covers an offset.
      if (has_begun ? batch.base_offset() != found_.next_offset
                    : batch.base_offset() > found_.next_offset) {
        const error cause(errc::bad_value, "offset {} should be {}", batch.base_offset(),
                          found_.next_offset);
        found_.faults.add(scanner.locate(cause.at(0)));
      }
      has_begun = true;
      found_.next_offset = batch.next_offset();
      const result<> applied = replayer_.add(batch, codecs_, bounds_);
      if (!applied) found_.faults.add(scanner.locate(applied.error()));
      if (applied && !batch.is_control()) note_changes(batch);
    }
    const file_result<>& status = scanner.status();
    if (status || (is_last && status.error().code() == errc::need_more_bytes)) return;
    found_.faults.add(status.error());
  }

  /// For a batch that the replayer has accepted.
  void note_changes(const batch_view& batch) {
    const auto note = [&](const record_view& record) {
      const bytes_view value = record.value.value_or({});
      const std::int16_t type = read_metadata_type(value).value();
      if (type != record_type_of<no_op_record>) found_.end_of_changes = batch.next_offset();
      if (type != record_type_of<remove_topic_record>) return;
      const auto removal = decode_versioned<remove_topic_record>(value, bounds_);
      if (removal) found_.removed_topics.insert(removal->topic_id);
    };
    batch.for_each_record(note, codecs_, scratch_, bounds_).value();
  }

  const folder& folder_;
  limits bounds_;
  std::int64_t end_offset_;
  all_codecs codecs_;
  byte_buffer scratch_;
  metadata_replayer replayer_;
  replayed_metadata found_;
};

}  // namespace

std::vector<const stored_file*> snapshots_of(const folder& metadata_log) {
  std::vector<const stored_file*> snapshots = {nullptr};
  for (const stored_file& source : metadata_log.files) {
    if (source.name.kind == file_kind::kraft_snapshot) snapshots.push_back(&source);
  }
  std::ranges::reverse(snapshots);
  return snapshots;
}

replayed_metadata replay_metadata(const folder& metadata_log, const stored_file* snapshot,
                                  const limits& bounds, std::int64_t end_offset) {
  metadata_reader reader(metadata_log, bounds, end_offset);
  if (snapshot != nullptr) reader.read_snapshot(*snapshot);
  reader.read_log();
  return std::move(reader).finish();
}

std::vector<std::int32_t> read_static_voters(const folder& metadata_log, const limits& bounds) {
  const auto text = read_stored_file(metadata_log.path_of({file_kind::quorum_state}), bounds);
  if (!text) return {};
  const auto state = read_quorum_state(*text);
  if (!state || !state->current_voters) return {};
  return *state->current_voters;
}

const partition_record* find_replica(const metadata_image& metadata, const uuid& topic_id,
                                     std::int32_t partition, std::int32_t node) {
  const auto topic = metadata.topics.find(topic_id);
  if (topic == metadata.topics.end()) return nullptr;
  const partition_record* found = metadata.find_partition(topic->second.name, partition);
  return found != nullptr && std::ranges::count(found->replicas, node) != 0 ? found : nullptr;
}

std::optional<uuid> find_assigned_id(const metadata_image& metadata, const std::string& topic,
                                     std::int32_t partition, std::int32_t node) {
  const topic_image* named = metadata.find_topic(topic);
  if (named == nullptr || find_replica(metadata, named->id, partition, node) == nullptr) return {};
  return named->id;
}

std::optional<std::string> find_topic_config(const metadata_image& metadata,
                                             const std::string& topic, const std::string& name,
                                             std::int32_t node, const std::string& broker_name) {
  auto value = metadata.find_config({config_resource_type::topic, topic}, name);
  for (const std::string& broker : {std::to_string(node), std::string()}) {
    if (!value) value = metadata.find_config({config_resource_type::broker, broker}, broker_name);
  }
  return value;
}

}  // namespace kwire::cli
