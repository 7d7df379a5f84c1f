// The data directory: a folder for each partition, as Kafka has it, and the producer ids in use.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/cluster/time.hpp>
#include <kwire/io/partition_writer.hpp>
#include <kwire/messages/error_code.hpp>

#include "metered_codecs.hpp"
#include "options.hpp"

namespace broker {

inline constexpr std::string_view offsets_topic = "__consumer_offsets";
/// With one node, the leader never changes.
inline constexpr std::int32_t node_id = 1;

std::int64_t wall_clock();
std::uint64_t random_number();

/// Prints the failure, and gives the code that a client gets for it.
kwire::error_code report(const kwire::file_error& failure);

struct partition {
  std::string directory;
  kwire::partition_options options;
  std::optional<kwire::partition_writer> writer = {};
  std::int32_t leader_epoch = -1;
  std::set<std::uint64_t> watchers = {};  ///< The sessions whose fetches wait for records.
  std::int64_t first_dirty_offset = 0;    ///< For compaction.
  kwire::time_point next_try = {};        ///< At opening it, after a failure.

  /// Opens the log anew if its writer has stopped. Null while that fails.
  kwire::partition_writer* log();
  /// Recovers the log, and begins a leader epoch that it has never had.
  kwire::file_result<> open();
};

/// Why a partition cannot be used, or else none. `epoch` is the one that the client believes in.
kwire::error_code check_usable(partition* one, std::int32_t epoch = -1);

struct topic {
  std::string name;
  kwire::uuid id;
  std::vector<partition> partitions = {};
};

/// Topics are never removed, so pointers to them and to their partitions stay valid.
class storage {
 public:
  /// Recovers every partition, or throws.
  explicit storage(const options& chosen);
  storage(const storage&) = delete;
  storage& operator=(const storage&) = delete;

  [[nodiscard]] std::map<std::string, topic, std::less<>>& topics() { return topics_; }
  [[nodiscard]] topic* find(std::string_view name);
  [[nodiscard]] topic* find(kwire::uuid id);
  [[nodiscard]] partition* find(std::string_view name, std::int32_t index);
  [[nodiscard]] metered_codecs& codecs() { return codecs_; }

  /// Between these, work is rationed: the codecs are metered, and no topic is made once one has
  /// failed.
  void begin_request();
  void end_request() { codecs_.end_request(); }

  [[nodiscard]] kwire::error_code check_new(std::string_view name, std::int32_t partitions) const;
  /// It refuses a topic that has a folder already, and after a failure removes only what it made.
  kwire::error_code create(std::string_view name, std::int32_t partitions);

  /// One that this directory has never given before.
  kwire::file_result<std::int64_t> new_producer_id();

  /// Applies retention, and compacts the offsets topic.
  void clean();
  void close();

 private:
  [[nodiscard]] std::string path_of(std::string_view name, std::int32_t index) const;
  [[nodiscard]] kwire::file_result<> check_no_folders(std::string_view name) const;
  [[nodiscard]] kwire::uuid choose_id(std::string_view name, std::int32_t partitions) const;
  kwire::file_result<> open_topic(std::string_view name, std::int32_t partitions,
                                  std::vector<std::string>& made);

  const options& options_;
  kwire::file lock_;
  metered_codecs codecs_;
  std::map<std::string, topic, std::less<>> topics_;
  std::map<kwire::uuid, topic*> topics_by_id_;
  std::set<std::string> metric_names_;
  std::int64_t partition_count_ = 0;
  bool has_failed_to_create_ = false;
  std::int64_t next_producer_id_ = 0;
  std::int64_t reserved_producer_ids_end_ = 0;
};

}  // namespace broker
