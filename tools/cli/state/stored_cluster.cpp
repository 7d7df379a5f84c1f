// Sorts the folders into partitions, and chooses among the replicas of each.
#include "state/stored_cluster.hpp"

#include <algorithm>
#include <cstdlib>

#include "disk/text_files.hpp"
#include "state/committed_metadata.hpp"

namespace kwire::cli {

namespace {

bool is_lone_snapshot(const folder& place) {
  if (place.is_whole) return false;
  const file_kind kind = place.files.front().name.kind;
  return kind == file_kind::kraft_snapshot || kind == file_kind::bootstrap_snapshot;
}

/// A node makes a partition's folder only after its own metadata log has the topic.
void doubt_unknown_topics(const std::map<partition_key, std::vector<replica_folder>>& given,
                          const log_directory& source, const replayed_metadata& replayed,
                          const limits& bounds, doubts& unsure) {
  if (source.is_running || !source.node_id) return;
  for (const auto& [key, replicas] : given) {
    for (const replica_folder& replica : replicas) {
      if (replica.directory->node_id != source.node_id) continue;
      const std::optional<uuid> id = read_topic_id(*replica.place, bounds);
      if (!id || replayed.image.topics.contains(*id) || replayed.removed_topics.contains(*id)) {
        continue;
      }
      unsure.add(replica.place->path.string(),
                 "the metadata log does not know its topic, so the answer may be incomplete");
    }
  }
}

}  // namespace

stored_cluster::stored_cluster(const state_options& options, console& screen)
    : bounds_(options.bounds),
      screen_(screen),
      doubts_(screen),
      folders_(find_folders(options.paths, screen)) {
  if (folders_.size() == 1 && is_lone_snapshot(folders_.front())) {
    replayed_ = replay_metadata({}, &folders_.front().files.front(), bounds_);
    doubts_.add_faults(options.paths.front(), replayed_->faults);
    return;
  }
  std::vector<replica_folder> metadata_logs;
  for (const folder& place : folders_) add_folder(place, metadata_logs);
  if (!metadata_logs.empty()) replayed_ = read_committed_metadata(metadata_logs, bounds_, doubts_);
  if (metadata() == nullptr) {
    doubts_.add("__cluster_metadata-0",
                std::string(replayed_ ? "it is not whole" : "no path holds it") +
                    ", so partitions may be missing from the answer, and deleted topics and "
                    "uncommitted records may be in it");
  } else if (metadata_logs.size() == 1) {
    doubt_unknown_topics(given_, *metadata_logs.front().directory, *replayed_, bounds_, doubts_);
  }
}

const metadata_image* stored_cluster::metadata() const {
  return replayed_ && replayed_->faults.empty() ? &replayed_->image : nullptr;
}

void stored_cluster::add_folder(const folder& place, std::vector<replica_folder>& metadata_logs) {
  if (!place.is_whole) {
    return screen_.fault(place.files.front().path +
                         ": not read; name its folder, or a log directory");
  }
  if (!place.partition && place.holds_a_log()) {
    return screen_.fault(place.path.string() +
                         ": not read; give it back the name of its partition");
  }
  if (!place.partition || place.state() != directory_state::live) return;
  const replica_folder replica{&place, &directory_of(place)};
  (place.is_metadata_log() ? metadata_logs : given_[key_of(place)]).push_back(replica);
}

const log_directory& stored_cluster::directory_of(const folder& partition) {
  const folder parent = partition.parent();
  const auto [entry, is_new] = directories_.try_emplace(parent.path, parent, log_directory());
  auto& [top, directory] = entry->second;
  if (!is_new) return directory;
  directory.top = &top;
  read_own_files(directory, bounds_);
  if (directory.is_running) {
    doubts_.add(top.path.string(),
                "a broker is running there, so the files are of different moments");
  }
  if (!id_) id_ = directory.cluster_id;
  if (directory.cluster_id && directory.cluster_id != id_) {
    throw data_failure(top.path_of({file_kind::meta_properties}) + ": it is of the cluster " +
                       *directory.cluster_id + ", but an earlier path is of " + *id_);
  }
  return directory;
}

std::vector<partition_key> stored_cluster::partitions() const {
  std::vector<partition_key> keys;
  if (const metadata_image* image = metadata()) {
    for (const auto& [name, id] : image->topic_ids) {
      for (const auto& entry : image->topics.at(id).partitions) {
        keys.emplace_back(name, entry.first);
      }
    }
  } else {
    for (const auto& [key, replicas] : given_) keys.push_back(key);
  }
  return keys;
}

std::vector<partition_key> stored_cluster::partitions_of(const std::string& topic) const {
  // An internal topic is never deleted, so a folder of one outranks metadata that is behind.
  std::vector<partition_key> keys = partitions();
  for (const auto& [key, replicas] : given_) keys.push_back(key);
  std::erase_if(keys, [&](const partition_key& key) { return key.first != topic; });
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

void stored_cluster::require(const std::string& topic) const {
  const auto first = given_.lower_bound({topic, 0});
  if (first != given_.end() && first->first.first == topic) return;
  if (metadata() != nullptr && metadata()->find_topic(topic) == nullptr) return;
  throw data_failure("no path holds a partition of " + topic);
}

commit_rule stored_cluster::rule_for(const partition_key& key) const {
  const metadata_image* image = metadata();
  const partition_record* partition =
      image == nullptr ? nullptr : image->find_partition(key.first, key.second);
  if (partition == nullptr) return {};
  commit_rule rule{.all_of = partition->isr};
  if (const auto& eligible = partition->eligible_leader_replicas) {
    rule.all_of.insert(rule.all_of.end(), eligible->begin(), eligible->end());
  }
  if (rule.all_of.empty() && partition->last_known_elr) rule.all_of = *partition->last_known_elr;

  // The high watermark stands still while the ISR is below its minimum.
  const std::string name = "min.insync.replicas";
  const auto configured = find_topic_config(*image, key.first, name, partition->leader, name);
  const auto minimum = std::min<std::size_t>(
      std::strtoul(configured.value_or("1").c_str(), nullptr, 10), partition->replicas.size());
  if (minimum > rule.all_of.size()) {
    rule.at_least = minimum;
    rule.of = partition->replicas;
  }
  return rule;
}

/// Leaves out the folders of other topics that had the same name.
std::vector<replica_folder> stored_cluster::replicas_of(const partition_key& key, uuid& topic_id) {
  const topic_image* topic = metadata() == nullptr ? nullptr : metadata()->find_topic(key.first);
  if (topic != nullptr) topic_id = topic->id;
  std::vector<replica_folder> replicas;
  const auto given = given_.find(key);
  if (given == given_.end()) return replicas;
  for (const replica_folder& replica : given->second) {
    const std::optional<uuid> id = read_topic_id(*replica.place, bounds_);
    if (id && topic_id.is_zero()) topic_id = *id;
    if (!id || id == topic_id) {
      replicas.push_back(replica);
    } else if (topic != nullptr) {
      doubts_.add(replica.place->path.string(), "not read, since it is of a deleted topic");
    } else {
      doubts_.add(name_of(key),
                  "its folders have different topic ids, and only the metadata "
                  "could tell which is right");
      return {};
    }
  }
  return replicas;
}

const chosen_partition& stored_cluster::choose(const partition_key& key) {
  const auto [entry, is_new] = chosen_.try_emplace(key);
  chosen_partition& chosen = entry->second;
  if (!is_new) return chosen;
  const std::string name = name_of(key);
  const std::vector<replica_folder> folders = replicas_of(key, chosen.topic_id);
  if (folders.empty()) {
    doubts_.add(name, "no path holds a replica, so the answer is incomplete");
    return chosen;
  }

  const commit_rule rule = rule_for(key);
  std::vector<stored_replica> replicas;
  std::vector<fault_list> damage(folders.size());
  replicas.reserve(folders.size());
  for (const replica_folder& replica : folders) {
    replicas.push_back(replica.measure(bounds_, damage[replicas.size()]));
  }
  const replica_choice choice = choose_replica(replicas, rule);
  const std::size_t best = choice.sources.front();
  for (std::size_t other = 0; other < folders.size(); ++other) {
    if (damage[other].empty()) continue;
    damage[best].empty() ? doubts_.add_bypassed(damage[other])
                         : doubts_.add_faults(folders[other].place->path.string(), damage[other]);
  }
  if (!damage[best].empty() && replicas[best].end_offset == 0) return chosen;

  for (const std::size_t source : choice.sources) chosen.sources.push_back(folders[source]);
  chosen.high_watermark = choice.high_watermark;
  chosen.is_whole = choice.is_in_sync && damage[best].empty();
  if (!choice.is_in_sync) {
    doubts_.add(name,
                "no path holds a replica that is known to be in sync, so the answer may be "
                "out of date");
  } else if (choice.least_high_watermark < choice.high_watermark && damage[best].empty()) {
    doubts_.add(name, "the last records count, though a replica that is not given may lack them");
  }
  if (choice.high_watermark < replicas[best].end_offset) {
    doubts_.add(name, "the last records are past the high watermark, and are left out");
  }
  return chosen;
}

/// If every source has a fault, the best is read once more, so that its contents are what is left.
void stored_cluster::read_any_source(const partition_key& key, const attempt& read) {
  const std::vector<replica_folder>& sources = choose(key).sources;
  if (sources.empty()) return;
  const fault_list faults = read(sources.front());
  if (faults.empty()) return;
  for (std::size_t slot = 1; slot < sources.size(); ++slot) {
    if (read(sources[slot]).empty()) return doubts_.add_bypassed(faults);
  }
  doubts_.add_faults(name_of(key), sources.size() == 1 ? faults : read(sources.front()));
  chosen_[key].is_whole = false;
}

void stored_cluster::walk(const partition_key& key, const std::function<void()>& restart,
                          const batch_visitor& visit) {
  const auto visit_and_count = [&](const batch_view& batch) {
    screen_.advance(batch.size());
    return visit(batch);
  };
  std::optional<std::int64_t> gap;
  read_any_source(key, [&](const replica_folder& replica) {
    restart();
    for (const stored_file& log : replica.place->logs()) screen_.expect_work(log.size);
    log_walk walked = walk_log(replica, choose(key).high_watermark, bounds_, visit_and_count);
    gap = walked.gap;
    return std::move(walked.faults);
  });
  if (!gap) return;
  doubts_.add(name_of(key), "no segment holds offset " + std::to_string(*gap) +
                                ", and no compaction is on record there, so the answer may be "
                                "incomplete");
  chosen_[key].is_whole = false;
}

producer_state stored_cluster::load_producers(const partition_key& key) {
  producer_state producers;
  read_any_source(key, [&](const replica_folder& replica) {
    const file_result<partition_reader> log = replica.open(bounds_, codecs_);
    file_result<producer_state> loaded = log ? log->load_producers() : log.error();
    fault_list faults;
    if (!loaded) faults.add(loaded.error());
    if (loaded) producers = std::move(*loaded);
    return faults;
  });
  return producers;
}

}  // namespace kwire::cli
