// Applies the records about topics, partitions, settings, brokers and voters, and skips the rest.
#include "disk/metadata_image.hpp"

#include <algorithm>
#include <utility>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/io/segment_scanner.hpp>
#include <kwire/log/kraft_snapshot.hpp>
#include <kwire/state/cluster_metadata.hpp>

namespace kwire::cli {

namespace {

constexpr std::int8_t topic_resource = 2;
constexpr std::int8_t broker_resource = 4;

std::optional<std::string> setting(const std::map<std::string, config_image>& configs,
                                   const std::string& resource, const std::string& name) {
  const auto settings = configs.find(resource);
  if (settings == configs.end()) return std::nullopt;
  const auto found = settings->second.find(name);
  if (found == settings->second.end()) return std::nullopt;
  return found->second;
}

const stored_file* latest_snapshot(const folder& metadata_log) {
  const stored_file* latest = nullptr;
  for (const stored_file& source : metadata_log.files) {
    if (source.name.kind == file_kind::kraft_snapshot) latest = &source;
  }
  return latest;
}

class replayer {
 public:
  explicit replayer(const limits& bounds) : bounds_(bounds) {}

  file_result<> load_snapshot(const stored_file& snapshot) {
    const file_result<file> opened = file::open(snapshot.path);
    if (!opened) return opened.error();
    kraft_snapshot_checker checker;
    segment_scanner scanner(*opened, {.limits = bounds_});
    for (const batch_view& batch : scanner) {
      result<> done = apply_batch(batch);
      if (done) done = checker.add(batch, codecs_, bounds_);
      if (!done) return scanner.locate(done.error());
    }
    if (!scanner.status()) return scanner.status();
    if (const result<> whole = checker.finish(); !whole) {
      return file_error(whole.error().at(scanner.position()), snapshot.path);
    }
    next_offset_ = snapshot.name.offset;
    return {};
  }

  file_result<> load_segment(const stored_file& log, bool is_last) {
    const file_result<file> opened = file::open(log.path);
    if (!opened) return opened.error();
    segment_scanner scanner(*opened, {.limits = bounds_});
    for (const batch_view& batch : scanner) {
      if (batch.next_offset() <= next_offset_) continue;
      if (const result<> done = apply_batch(batch); !done) return scanner.locate(done.error());
      next_offset_ = batch.next_offset();
    }
    const file_result<>& status = scanner.status();
    if (!status && is_last && status.error().code() == errc::need_more_bytes) return {};
    return status;
  }

  [[nodiscard]] std::int64_t next_offset() const { return next_offset_; }

  /// A transaction that is still open has no effect.
  metadata_image finish() && { return std::move(before_transaction_).value_or(std::move(image_)); }

 private:
  result<> apply_batch(const batch_view& batch) {
    result<> applied;
    const auto apply_next = [&](const record_view& record) {
      if (!applied) return;
      applied = batch.is_control() ? apply_control(record) : apply_value(record.value.value_or({}));
    };
    const result<> read = batch.for_each_record(apply_next, codecs_, scratch_, bounds_);
    if (!read) return read;
    return applied ? applied : applied.error().at(0);
  }

  result<> apply_control(const record_view& record) {
    const result<control_type> type = read_control_type(record);
    if (!type || *type != control_type::kraft_voters) return {};
    return apply_as<voters_record>(record.value.value_or({}));
  }

  result<> apply_value(bytes_view value) {
    const result<std::int16_t> type = read_metadata_type(value);
    if (!type) return type.error();
    switch (*type) {
      case record_type_of<topic_record>:
        return apply_as<topic_record>(value);
      case record_type_of<remove_topic_record>:
        return apply_as<remove_topic_record>(value);
      case record_type_of<partition_record>:
        return apply_as<partition_record>(value);
      case record_type_of<partition_change_record>:
        return apply_as<partition_change_record>(value);
      case record_type_of<config_record>:
        return apply_as<config_record>(value);
      case record_type_of<register_broker_record>:
        return apply_as<register_broker_record>(value);
      case record_type_of<unregister_broker_record>:
        return apply_as<unregister_broker_record>(value);
      case record_type_of<begin_transaction_record>:
        before_transaction_ = image_;
        return {};
      case record_type_of<abort_transaction_record>:
        if (before_transaction_) image_ = std::move(*before_transaction_);
        [[fallthrough]];
      case record_type_of<end_transaction_record>:
        before_transaction_.reset();
        return {};
      default:
        return {};
    }
  }

  template <class Record>
  result<> apply_as(bytes_view value) {
    const auto record = decode_versioned<Record>(value, bounds_);
    if (!record) return record.error();
    apply(*record);
    return {};
  }

  void apply(const topic_record& record) {
    image_.topics[record.topic_id].name = record.name;
    image_.topic_ids[record.name] = record.topic_id;
  }

  void apply(const remove_topic_record& record) {
    const auto topic = image_.topics.find(record.topic_id);
    if (topic == image_.topics.end()) return;
    image_.topic_ids.erase(topic->second.name);
    image_.topic_configs.erase(topic->second.name);
    image_.topics.erase(topic);
    image_.removed_topics.insert(record.topic_id);
  }

  void apply(const partition_record& record) {
    image_.topics[record.topic_id].partitions[record.partition_id] = {record.replicas,
                                                                      record.directories};
  }

  void apply(const partition_change_record& record) {
    partition_image& partition = image_.topics[record.topic_id].partitions[record.partition_id];
    if (record.replicas) partition.replicas = *record.replicas;
    if (record.directories) partition.directories = *record.directories;
  }

  void apply(const config_record& record) {
    const bool is_topic = record.resource_type == topic_resource;
    if (!is_topic && record.resource_type != broker_resource) return;
    auto& configs = is_topic ? image_.topic_configs : image_.broker_configs;
    if (record.value) {
      configs[record.resource_name][record.name] = *record.value;
    } else {
      configs[record.resource_name].erase(record.name);
    }
  }

  void apply(const register_broker_record& record) {
    image_.brokers[record.broker_id] = record.log_dirs;
  }

  void apply(const unregister_broker_record& record) { image_.brokers.erase(record.broker_id); }

  void apply(const voters_record& record) {
    image_.voters.clear();
    for (const auto& voter : record.voters) {
      image_.voters[voter.voter_id] = voter.voter_directory_id;
    }
  }

  limits bounds_;
  all_codecs codecs_;
  byte_buffer scratch_;
  metadata_image image_;
  std::optional<metadata_image> before_transaction_;
  std::int64_t next_offset_ = 0;
};

}  // namespace

const partition_image* metadata_image::replica(const uuid& topic_id, std::int32_t partition,
                                               std::int32_t node) const {
  const auto topic = topics.find(topic_id);
  if (topic == topics.end()) return nullptr;
  const auto found = topic->second.partitions.find(partition);
  if (found == topic->second.partitions.end()) return nullptr;
  return std::ranges::count(found->second.replicas, node) != 0 ? &found->second : nullptr;
}

std::optional<uuid> metadata_image::assigned_id(const std::string& topic, std::int32_t partition,
                                                std::int32_t node) const {
  const auto id = topic_ids.find(topic);
  if (id == topic_ids.end() || replica(id->second, partition, node) == nullptr) return std::nullopt;
  return id->second;
}

bool metadata_image::is_compacted(const std::string& topic, std::int32_t node) const {
  std::optional<std::string> policy = setting(topic_configs, topic, "cleanup.policy");
  if (!policy) policy = setting(broker_configs, std::to_string(node), "log.cleanup.policy");
  if (!policy) policy = setting(broker_configs, "", "log.cleanup.policy");
  return policy && policy->find("compact") != std::string::npos;
}

bool metadata_image::is_tiered(const std::string& topic) const {
  // The controller has checked that it is `true` or `false`, in any case and with any blanks.
  const std::string value = setting(topic_configs, topic, "remote.storage.enable").value_or("");
  return value.find_first_of("tT") != std::string::npos;
}

file_result<> check_snapshot(const stored_file& snapshot, const limits& bounds) {
  return replayer(bounds).load_snapshot(snapshot);
}

file_result<metadata_image> replay_metadata(const folder& metadata_log, const limits& bounds) {
  replayer replay(bounds);
  if (const stored_file* snapshot = latest_snapshot(metadata_log)) {
    if (const auto loaded = replay.load_snapshot(*snapshot); !loaded) return loaded.error();
  }
  const std::span<const stored_file> logs = metadata_log.logs();
  for (std::size_t slot = 0; slot < logs.size(); ++slot) {
    const bool is_last = slot + 1 == logs.size();
    if (!is_last && logs[slot + 1].name.offset <= replay.next_offset()) continue;
    if (const std::int64_t base = logs[slot].name.offset; base > replay.next_offset()) {
      return file_error({errc::bad_value, "no snapshot or segment holds offsets {} to {}",
                         replay.next_offset(), base - 1},
                        metadata_log.path.string());
    }
    if (const auto loaded = replay.load_segment(logs[slot], is_last); !loaded) {
      return loaded.error();
    }
  }
  return std::move(replay).finish();
}

}  // namespace kwire::cli
