// A cluster, as far as the given directories show it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kwire/compression/all_codecs.hpp>

#include "commands.hpp"
#include "disk/metadata_log.hpp"
#include "state/doubts.hpp"
#include "state/replicas.hpp"

namespace kwire::cli {

/// The replicas of one partition that can be believed.
struct chosen_partition {
  std::vector<replica_folder> sources;  ///< The best first. Empty if there is none.
  uuid topic_id;                        ///< Zero if it is not known.
  std::int64_t high_watermark = 0;
  bool is_whole = false;  ///< Nothing suggests that committed records are missing.
};

class stored_cluster {
 public:
  /// Lists the paths and replays the metadata. Throws a `data_failure` if they are of two clusters.
  stored_cluster(const state_options& options, console& screen);
  stored_cluster(const stored_cluster&) = delete;
  stored_cluster& operator=(const stored_cluster&) = delete;

  [[nodiscard]] const std::optional<std::string>& id() const { return id_; }
  /// It may have faults.
  [[nodiscard]] const std::optional<replayed_metadata>& replayed() const { return replayed_; }
  /// Null unless it was replayed without a fault.
  [[nodiscard]] const metadata_image* metadata() const;

  /// Those that exist or, without metadata, those that the paths hold.
  [[nodiscard]] std::vector<partition_key> partitions() const;
  [[nodiscard]] std::vector<partition_key> partitions_of(const std::string& topic) const;

  /// Throws a `data_failure` if no path holds any of the topic, unless it does not exist.
  void require(const std::string& topic) const;

  /// Whatever is doubtful about the choice is said by `finish`.
  const chosen_partition& choose(const partition_key& key);

  /// Shows a new `Replayer` the committed batches, of another replica if the best has a fault.
  template <class Replayer>
  Replayer replay(const partition_key& key) {
    Replayer replayer;
    const auto add = [&](const batch_view& batch) { return replayer.add(batch, codecs_, bounds_); };
    walk(key, [&] { replayer = Replayer(); }, add);
    return replayer;
  }

  /// At the end of the best replica that can be read.
  producer_state load_producers(const partition_key& key);

  /// Says what the answer may lack.
  void finish() const { doubts_.print(); }

 private:
  /// Reads one replica.
  using attempt = std::function<fault_list(const replica_folder&)>;

  const log_directory& directory_of(const folder& partition);
  void add_folder(const folder& place, std::vector<replica_folder>& metadata_logs);
  [[nodiscard]] commit_rule rule_for(const partition_key& key) const;
  std::vector<replica_folder> replicas_of(const partition_key& key, uuid& topic_id);
  void read_any_source(const partition_key& key, const attempt& read);
  void walk(const partition_key& key, const std::function<void()>& restart,
            const batch_visitor& visit);

  limits bounds_;
  console& screen_;
  all_codecs codecs_;
  doubts doubts_;
  std::vector<folder> folders_;
  std::map<std::filesystem::path, std::pair<folder, log_directory>> directories_;
  std::optional<std::string> id_;
  std::optional<replayed_metadata> replayed_;
  std::map<partition_key, std::vector<replica_folder>> given_;
  std::map<partition_key, chosen_partition> chosen_;
};

}  // namespace kwire::cli
