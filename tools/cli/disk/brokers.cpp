// Reads who owns each log directory, and holds those of one broker to the same ids.
#include "disk/brokers.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <kwire/io/partition_lock.hpp>
#include <kwire/io/stored_file.hpp>
#include <kwire/log/checkpoints.hpp>
#include <kwire/log/meta_properties.hpp>

namespace kwire::cli {

namespace {

void add_offsets(const folder& top, file_kind kind, const limits& bounds, partition_offsets& to) {
  const file_result<byte_buffer> text = read_stored_file(top.path_of({kind}), bounds);
  if (!text) return;
  const auto entries = read_offset_checkpoint(*text);
  if (!entries) return;
  for (const auto& [topic, partition, offset] : *entries) {
    std::int64_t& greatest = to[{topic, partition}];
    greatest = std::max(greatest, offset);
  }
}

std::string properties_of(const log_directory& directory) {
  return directory.top->path_of({file_kind::meta_properties});
}

std::optional<std::int32_t> registered_owner(const metadata_image& metadata,
                                             const log_directory& directory) {
  for (const auto& [node, registration] : metadata.brokers) {
    if (directory.directory_id &&
        std::ranges::count(registration.log_dirs, *directory.directory_id) != 0) {
      return node;
    }
  }
  return std::nullopt;
}

const log_directory* with_same_id(const broker& owner, const log_directory& directory) {
  if (!directory.directory_id) return nullptr;
  const auto same =
      std::ranges::find(owner.directories, directory.directory_id, &log_directory::directory_id);
  return same == owner.directories.end() ? nullptr : &*same;
}

class broker_finder {
 public:
  broker_finder(const limits& bounds, std::vector<finding>& found)
      : bounds_(bounds), found_(found) {}

  void add(log_directory directory) {
    if (directory.is_kafkas && !directory.top->has({file_kind::meta_properties})) {
      stop(properties_of(directory), "missing",
           "restore it, or write version=1, cluster.id, node.id and directory.id into it");
    }
    broker* owner = nullptr;
    if (directory.cluster_id && directory.node_id) {
      owner = by_ids(directory);
      if (owner == nullptr && directory.metadata_log == nullptr) owner = despite_ids(directory);
    }
    if (owner == nullptr) {
      owner = &brokers_.emplace_back();
      owner->node_id = directory.node_id.value_or(-1);
      if (directory.is_kafkas && directory.metadata_log != nullptr) load(*owner, directory);
    }
    owner->directories.push_back(std::move(directory));
  }

  std::vector<broker> finish() && { return std::move(brokers_); }

 private:
  void stop(const std::string& path, const std::string& cause, const std::string& remedy) {
    found_.push_back({severity::fault, effect::does_not_start, path, cause, remedy});
  }

  void doubt(const std::string& path, const std::string& cause) {
    found_.push_back({severity::doubt, effect::none, path, cause, "one broker cannot use both"});
  }

  /// The broker of the same cluster and node, unless `directory` looks like a copy of its own.
  broker* by_ids(const log_directory& directory) {
    broker* owner = nullptr;
    for (broker& each : brokers_) {
      const bool matches = each.node_id == directory.node_id &&
                           each.directories.front().cluster_id == directory.cluster_id;
      if (matches && (owner == nullptr || with_same_id(*owner, directory) != nullptr)) {
        owner = &each;
      }
    }
    if (owner == nullptr) return nullptr;
    const log_directory* twin = with_same_id(*owner, directory);
    if (twin != nullptr && directory.metadata_log != nullptr) {
      doubt(directory.top->path.string(), "it is a copy of " + twin->top->path.string());
      return nullptr;
    }
    if (twin != nullptr) {
      stop(properties_of(directory), "it has the directory id of " + twin->top->path.string(),
           "remove the line directory.id from the copy, and a broker gives it a new one");
    } else if (directory.metadata_log != nullptr) {
      stop(directory.metadata_log->path.string(),
           "this broker has another in " + owner->directories.front().top->path.string(),
           "move away the one that is not in metadata.log.dir");
    }
    return owner;
  }

  /// The paths may be of several brokers, so other ids are a fault only if the metadata shows that.
  broker* despite_ids(const log_directory& directory) {
    broker* suspect = nullptr;
    for (broker& each : brokers_) {
      const log_directory& first = each.directories.front();
      if (!first.cluster_id) continue;
      const bool is_same_cluster = first.cluster_id == directory.cluster_id;
      const auto registered = each.metadata ? registered_owner(*each.metadata, directory)
                                            : std::optional<std::int32_t>();
      if (registered == each.node_id) return refuse_ids(each, directory);
      if (is_same_cluster && each.metadata &&
          each.metadata->brokers.contains(directory.node_id.value_or(-1))) {
        return nullptr;
      }
      if (is_same_cluster || each.node_id == directory.node_id) suspect = &each;
    }
    if (suspect == nullptr) return nullptr;
    if (suspect->metadata) return refuse_ids(*suspect, directory);
    found_.push_back({severity::note, effect::none, properties_of(directory),
                      difference(*suspect, directory), "one broker cannot use both"});
    return nullptr;
  }

  static std::string difference(const broker& owner, const log_directory& directory) {
    const log_directory& first = owner.directories.front();
    const std::string where = ", but " + first.top->path.string() + " has ";
    if (first.cluster_id != directory.cluster_id) {
      return "it has the cluster id " + directory.cluster_id.value_or("") + where +
             first.cluster_id.value_or("");
    }
    return "it has the node id " + std::to_string(directory.node_id.value_or(-1)) + where +
           std::to_string(owner.node_id);
  }

  broker* refuse_ids(broker& owner, const log_directory& directory) {
    stop(properties_of(directory), difference(owner, directory),
         "correct the id, or take the directory out of log.dirs");
    return &owner;
  }

  void load(broker& owner, const log_directory& directory) {
    const folder& log = *directory.metadata_log;
    replayed_metadata replay = replay_metadata(log, snapshots_of(log).front(), bounds_);
    if (!replay.faults.empty()) return report_unreplayed(directory, replay.faults.first.front());
    const metadata_image& metadata = replay.image;

    if (const auto registered = registered_owner(metadata, directory)) {
      if (directory.node_id && registered != directory.node_id) {
        stop(properties_of(directory),
             "it has the node id " + std::to_string(*directory.node_id) +
                 ", but the metadata log gives this directory to another node",
             "set node.id=" + std::to_string(*registered));
      }
      owner.node_id = *registered;
    }
    check_voter(metadata, directory);
    if (metadata.brokers.contains(owner.node_id)) {
      owner.metadata = std::move(replay.image);
      owner.removed_topics = std::move(replay.removed_topics);
    } else if (directory.node_id && !directory.partitions.empty()) {
      report_unknown_broker(owner.node_id, metadata, log);
    }
  }

  /// A node fetches the metadata that it lacks, unless it is the only voter.
  void report_unknown_broker(std::int32_t node, const metadata_image& metadata, const folder& log) {
    const bool is_alone = (metadata.voters.size() == 1 && metadata.voters.contains(node)) ||
                          read_static_voters(log, bounds_) == std::vector{node};
    const std::string cause = "it does not know broker " + std::to_string(node);
    if (is_alone) {
      found_.push_back({severity::fault, effect::serves_less, log.path.string(),
                        cause + ", so every partition is set aside as a stray",
                        "restore the metadata log"});
    } else {
      found_.push_back({severity::note, effect::none, log.path.string(),
                        "topic ids and replicas are not checked: " + cause});
    }
  }

  /// A dynamic quorum knows a voter by the id of its directory too.
  void check_voter(const metadata_image& metadata, const log_directory& directory) {
    const auto voter = metadata.voters.find(directory.node_id.value_or(-1));
    if (voter == metadata.voters.end()) return;
    const uuid& known_id = voter->second.voter_directory_id;
    if (known_id.is_zero() || known_id == directory.directory_id) return;
    const bool is_alone = metadata.voters.size() == 1;
    found_.push_back({is_alone ? severity::fault : severity::note,
                      is_alone ? effect::does_not_start : effect::none, properties_of(directory),
                      "the quorum knows this voter by another directory id",
                      "set directory.id=" + to_string(known_id)});
  }

  void report_unreplayed(const log_directory& directory, const file_error& problem) {
    const folder& log = *directory.metadata_log;
    const bool is_unread = problem.code() == errc::io_failure ||
                           problem.code() == errc::limit_exceeded ||
                           problem.code() == errc::unsupported_version;
    if (!is_unread && !directory.is_running) {
      // A node cuts its log at a bad batch, but cannot do without what comes before.
      const bool is_in_segment = problem.path().ends_with(".log");
      found_.push_back(finding_of(problem, is_in_segment ? effect::none : effect::does_not_start,
                                  "restore the metadata log from another node"));
    }
    found_.push_back({severity::note, effect::none, log.path.string(),
                      "topic ids and replicas are not checked, because of " + problem.message()});
  }

  limits bounds_;
  std::vector<finding>& found_;
  std::vector<broker> brokers_;
};

}  // namespace

partition_key key_of(const folder& partition) {
  const directory_name name = partition.partition.value_or(directory_name{});
  return {name.topic, name.partition};
}

std::string name_of(const partition_key& key) {
  return to_string(directory_name{key.first, key.second});
}

void read_own_files(log_directory& directory, const limits& bounds) {
  const folder& top = *directory.top;
  directory.is_running = is_held_by_broker(top.path.string()).value_or(false);
  directory.stopped_cleanly = top.has({file_kind::clean_shutdown});
  const bool has_checkpoints = top.has({file_kind::recovery_point_checkpoint}) &&
                               top.has({file_kind::high_watermark_checkpoint});
  const bool was_run_on =
      directory.stopped_cleanly || top.has({file_kind::lock}) || directory.metadata_log != nullptr;
  directory.is_kafkas = top.has({file_kind::meta_properties}) || (has_checkpoints && was_run_on);

  add_offsets(top, file_kind::recovery_point_checkpoint, bounds, directory.reached);
  add_offsets(top, file_kind::high_watermark_checkpoint, bounds, directory.reached);
  add_offsets(top, file_kind::high_watermark_checkpoint, bounds, directory.high_watermarks);
  add_offsets(top, file_kind::log_start_checkpoint, bounds, directory.starts);
  add_offsets(top, file_kind::cleaner_checkpoint, bounds, directory.cleaned);

  const auto text = read_stored_file(top.path_of({file_kind::meta_properties}), bounds);
  if (!text) return;
  if (const auto properties = read_meta_properties(*text)) {
    directory.cluster_id = properties->cluster_id;
    directory.node_id = properties->node_id;
    directory.directory_id = properties->directory_id;
  }
}

/// Each once, however often it was named. Those with a metadata log come first.
std::vector<log_directory> find_log_directories(const std::vector<folder>& folders,
                                                const limits& bounds) {
  std::vector<log_directory> directories;
  std::set<std::filesystem::path> seen;
  log_directory next;
  for (const folder& place : folders) {
    if (place.is_in_log_directory && !place.is_metadata_log()) next.partitions.push_back(&place);
    if (place.is_in_log_directory && place.is_metadata_log()) next.metadata_log = &place;
    if (!place.is_log_directory()) continue;
    log_directory directory = std::exchange(next, {});
    std::error_code unknown;
    if (!seen.insert(std::filesystem::canonical(place.path, unknown)).second) continue;
    directory.top = &place;
    read_own_files(directory, bounds);
    const auto slot = directory.metadata_log == nullptr
                          ? directories.end()
                          : std::ranges::find(directories, nullptr, &log_directory::metadata_log);
    directories.insert(slot, std::move(directory));
  }
  return directories;
}

std::vector<broker> find_brokers(const std::vector<folder>& folders, const limits& bounds,
                                 std::vector<finding>& found) {
  broker_finder finder(bounds, found);
  for (log_directory& directory : find_log_directories(folders, bounds)) {
    finder.add(std::move(directory));
  }
  return std::move(finder).finish();
}

}  // namespace kwire::cli
