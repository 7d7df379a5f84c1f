// Follows a broker through its start: its ids, its folders, and whose each partition is.
#include "disk/start_up.hpp"

#include <algorithm>
#include <set>

#include "disk/brokers.hpp"
#include "disk/checkpoint_entries.hpp"
#include "disk/foreign_files.hpp"
#include "disk/text_files.hpp"

namespace kwire::cli {

namespace fs = std::filesystem;

namespace {

constexpr uuid metadata_topic_id{0, 1};

bool holds_records(const folder& partition) {
  return std::ranges::any_of(partition.logs(), [](const auto& log) { return log.size > 0; });
}

/// Checks the partitions of one broker against each other, and against its metadata.
class broker_check {
 public:
  broker_check(const broker& owner, const limits& bounds, std::vector<finding>& found)
      : owner_(owner), bounds_(bounds), found_(found) {}

  void run(const segment_ends& ends) {
    for (const log_directory& directory : owner_.directories) {
      for (const folder* partition : directory.partitions) {
        if (is_served_from(*partition, directory)) present_.insert(key_of(*partition));
      }
    }
    for (const log_directory& directory : owner_.directories) {
      if (directory.is_kafkas) check_folders(*directory.top, bounds_, found_);
      for (const folder* partition : directory.partitions) {
        if (directory.is_kafkas) check_owner(*partition, directory);
        if (partition->state() != directory_state::live) continue;
        const partition_context context = context_of(*partition, directory, owner_);
        check_for_missing_records(*partition, context, ends, bounds_, found_);
      }
      if (directory.cluster_id) check_directory_id(directory);
      check_offsets(directory, ends, bounds_, found_);
      check_listed_partitions(directory);
    }
    const log_directory& first = owner_.directories.front();
    if (first.is_kafkas && first.metadata_log == nullptr && !present_.empty()) {
      note(first.top->path.string(),
           "topic ids and replicas are not checked: no path holds its __cluster_metadata-0; if "
           "that is lost and no other node has it, every partition is set aside as a stray");
    }
  }

 private:
  void note(const std::string& path, const std::string& cause) {
    found_.push_back({severity::note, effect::none, path, cause});
  }

  [[nodiscard]] std::optional<uuid> assigned_id(const partition_key& key) const {
    if (!owner_.metadata) return std::nullopt;
    return find_assigned_id(*owner_.metadata, key.first, key.second, owner_.node_id);
  }

  /// A broker finishes the move of a future partition that the metadata places in its directory.
  [[nodiscard]] bool is_served_from(const folder& partition, const log_directory& directory) const {
    if (partition.state() != directory_state::future) {
      return partition.state() == directory_state::live;
    }
    const partition_key key = key_of(partition);
    const std::optional<uuid> id = assigned_id(key);
    if (!owner_.metadata || !id || !directory.directory_id) return false;
    const partition_record* image = find_replica(*owner_.metadata, *id, key.second, owner_.node_id);
    return std::ranges::count(image->directories, *directory.directory_id) != 0;
  }

  void check_owner(const folder& partition, const log_directory& directory) {
    if (partition.state() == directory_state::stray) {
      return note(partition.path.string(), "a broker has set it aside, and serves none of it");
    }
    const std::optional<uuid> id = read_topic_id(partition, bounds_);
    std::error_code unknown;
    if (!id && directory.is_running && !fs::exists(partition.path, unknown)) return;  // Deleted.
    if (!id) return report_no_id(partition, directory);
    const partition_key key = key_of(partition);
    if (owner_.metadata && assigned_id(key) != id) {
      report_other_id(partition, directory, *owner_.metadata, *id);
      if (find_replica(*owner_.metadata, *id, key.second, owner_.node_id) == nullptr) return;
    }
    const auto [other, is_first] = loaded_.try_emplace({key, partition.state()}, &partition);
    if (is_first) return;
    const finding twice{severity::fault, effect::does_not_start, partition.path.string(),
                        "the same partition is in " + other->second->path.string(),
                        "move the one with fewer records out of the log directories"};
    found_.push_back(unless_explained(twice, directory.is_running));
  }

  void report_no_id(const folder& partition, const log_directory& directory) {
    const std::string path = partition.path_of({file_kind::partition_metadata});
    const partition_key key = key_of(partition);
    const std::optional<uuid> id = assigned_id(key);
    const bool is_live = partition.state() == directory_state::live;
    // The checkpoints show that the broker last served this folder, and not one of an older topic.
    std::optional<std::string> mended;
    if (id && is_live && directory.reached.contains(key)) mended = partition_metadata_text(*id);

    if (partition.has({file_kind::partition_metadata})) {
      const auto damage = std::ranges::find(found_, path, &finding::path);
      if (damage != found_.end() && damage->outcome != effect::none) damage->mended = mended;
    } else if (!is_live || !holds_records(partition)) {
      note(path, "missing, so a broker sets the folder aside as a stray");
    } else {
      const std::string remedy = id ? "if these are its records, write `version: 0` and " +
                                          ("`topic_id: " + to_string(*id) + "` into it")
                                    : "copy it from another partition or replica of the topic";
      found_.push_back({severity::fault, effect::serves_less, path,
                        "missing, so the partition is set aside as a stray", remedy, std::nullopt,
                        mended});
    }
  }

  /// Never mended: the records may be those of an older topic of the same name.
  void report_other_id(const folder& partition, const log_directory& directory,
                       const metadata_image& metadata, const uuid& id) {
    const partition_key key = key_of(partition);
    const std::optional<uuid> expected = assigned_id(key);
    const auto topic = metadata.topics.find(id);
    const bool is_known = topic != metadata.topics.end();
    const bool is_stray = find_replica(metadata, id, key.second, owner_.node_id) == nullptr;
    finding found{severity::fault, effect::serves_less,
                  partition.path_of({file_kind::partition_metadata}),
                  is_known ? "it has the id of the topic " + topic->second.name
                           : "no topic has its id, " + to_string(id),
                  "move the folder out of the log directory"};
    bool hides_records = holds_records(partition) && !owner_.removed_topics.contains(id);
    if (expected) {
      found.remedy = "if these are records of " + key.first + ", set topic_id to " +
                     to_string(*expected) + "; if not, " + found.remedy;
      // A log that is no stray keeps its name, so the broker cannot make the right one.
      hides_records = hides_records || !is_stray;
    } else if (!is_stray) {
      const partition_key proper{topic->second.name, key.second};
      hides_records = hides_records && !present_.contains(proper);
      if (hides_records) found.remedy = "rename the folder to " + name_of(proper);
    } else if (is_known) {
      found.cause = "broker " + std::to_string(owner_.node_id) + " is no replica of " +
                    name_of({topic->second.name, key.second});
    }
    if (is_stray) found.cause += ", so the partition is set aside as a stray";
    if (!hides_records || partition.state() != directory_state::live) {
      return note(found.path, found.cause);
    }
    // A copy of a running broker may have its metadata from before a partition came.
    const bool may_be_new = !expected && is_stray && !directory.stopped_cleanly;
    found_.push_back(unless_explained(found, directory.is_running || may_be_new));
  }

  /// The controller elects no replica whose directory its broker has not registered.
  void check_directory_id(const log_directory& directory) {
    if (!owner_.metadata) return;
    const std::vector<uuid>& registered = owner_.metadata->brokers.at(owner_.node_id).log_dirs;
    if (std::ranges::count(registered, directory.directory_id.value_or(uuid{})) != 0) return;
    for (const folder* partition : directory.partitions) {
      const partition_key key = key_of(*partition);
      const std::optional<uuid> id = assigned_id(key);
      if (!id || !directory.reached.contains(key)) continue;
      const partition_record* image =
          find_replica(*owner_.metadata, *id, key.second, owner_.node_id);
      if (image->directories.size() != 1) continue;  // Another replica can lead meanwhile.
      const uuid known = image->directories.front();
      const bool is_given = std::ranges::any_of(
          owner_.directories, [&](const auto& each) { return each.directory_id == known; });
      if (is_given || is_reserved_directory_id(known)) continue;
      found_.push_back(
          {severity::fault, effect::serves_less,
           directory.top->path_of({file_kind::meta_properties}),
           "the cluster knows this directory by another id, so " + name_of(key) + " gets no leader",
           "set directory.id=" + to_string(known)});
      return;
    }
  }

  /// Only a note, since a copy of some partitions looks the same.
  void check_listed_partitions(const log_directory& directory) {
    for (const auto& [key, offset] : directory.reached) {
      if (present_.contains(key) || (owner_.metadata && !assigned_id(key))) continue;
      const fs::path path = directory.top->path / name_of(key);
      std::error_code unknown;
      if (fs::is_directory(path, unknown)) continue;  // It could not be read.
      if (directory.is_kafkas && fs::exists(fs::symlink_status(path, unknown))) {
        found_.push_back({severity::fault, effect::does_not_start, path.string(),
                          "a file or a broken link is in the place of this partition",
                          "restore the folder, or remove what is there"});
        continue;
      }
      found_.push_back(
          {severity::note, offset > 0 ? effect::serves_less : effect::none, path.string(),
           "missing, though the checkpoints list it at offset " + std::to_string(offset),
           "unless it is on another disk or replica, restore it"});
    }
  }

  const broker& owner_;
  limits bounds_;
  std::vector<finding>& found_;
  std::set<partition_key> present_;
  std::map<std::pair<partition_key, directory_state>, const folder*> loaded_;
};

void check_bootstrap(const stored_file& source, const limits& bounds, std::vector<finding>& found) {
  const fault_list faults = replay_metadata({}, &source, bounds).faults;
  if (faults.empty()) return;
  // A later Kafka may well know a record that kwire does not.
  const errc cause = faults.first.front().code();
  if (cause == errc::limit_exceeded || cause == errc::unsupported_version) return;
  found.push_back(finding_of(faults.first.front(), effect::does_not_start,
                             "copy it from another node; a cluster that has run needs none"));
}

/// What needs nothing from outside the folder.
void check_alone(const folder& place, const segment_ends& ends, const limits& bounds,
                 std::vector<finding>& found) {
  for (const stored_file& source : place.files) {
    const file_kind kind = source.name.kind;
    if (kind == file_kind::bootstrap_snapshot) check_bootstrap(source, bounds, found);
    if (!is_text_file(kind) || was_removed_by_broker(place, source)) continue;
    // A broker that starts removes the mark, and so does a repair that cuts.
    if (kind == file_kind::clean_shutdown && !place.has(source.name)) continue;
    if (auto damage = check_text_file(source, bounds)) found.push_back(std::move(*damage));
    if (kind == file_kind::leader_epoch_checkpoint)
      check_epochs(place, source, ends, bounds, found);
  }
  if (!place.is_whole) return;
  if (place.is_index_cache) check_index_cache(place.path, bounds, found);
  if (place.partition) check_file_names(place, found);
  if (place.is_metadata_log() &&
      read_topic_id(place, bounds).value_or(metadata_topic_id) != metadata_topic_id) {
    found.push_back({severity::fault, effect::does_not_start,
                     place.path_of({file_kind::partition_metadata}),
                     "it does not have the id of the metadata log",
                     "set topic_id to " + to_string(metadata_topic_id)});
  }
}

}  // namespace

std::vector<finding> check_start_up(const std::vector<folder>& folders, const segment_ends& ends,
                                    const limits& bounds) {
  std::vector<finding> found;
  for (const folder& place : folders) {
    check_alone(place, ends, bounds, found);
    if (place.is_whole && !place.is_in_log_directory && !place.is_metadata_log()) {
      check_for_missing_records(place, {}, ends, bounds, found);
    }
  }
  for (const broker& owner : find_brokers(folders, bounds, found)) {
    broker_check(owner, bounds, found).run(ends);
  }
  return found;
}

}  // namespace kwire::cli
