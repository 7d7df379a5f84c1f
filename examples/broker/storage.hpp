// The host of the request handler: one broker, whose topics are the folders of its data directory.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/broker/broker_host.hpp>
#include <kwire/cluster/time.hpp>

#include "disk_log.hpp"
#include "folders.hpp"
#include "options.hpp"

namespace broker {

inline constexpr std::string_view offsets_topic = "__consumer_offsets";
/// With one node, the leader never changes.
inline constexpr std::int32_t node_id = 1;

std::int64_t wall_clock();
std::uint64_t random_number();

class storage final : public kwire::broker_host {
 public:
  template <class Value>
  using outcome = kwire::result<Value, kwire::broker_error>;

  /// Recovers every partition, or throws.
  explicit storage(const options& chosen);
  storage(const storage&) = delete;
  storage& operator=(const storage&) = delete;
  ~storage() override = default;

  /// Called when a partition's start or leader epoch changes, other than by a request.
  std::function<void(kwire::uuid topic, std::int32_t partition)> on_partition_changed;

  /// Between these, work is rationed: the codecs are metered, and no partition is made once one has
  /// failed.
  void begin_request();
  void end_request() { commons_.codecs.end_request(); }

  /// Opens again the logs that have failed, and applies retention and compaction, if that is due.
  void advance(kwire::time_point now);
  [[nodiscard]] kwire::time_point next_deadline() const;
  void close();

  [[nodiscard]] std::span<const kwire::broker_info> live_brokers() const override {
    return {&self_, 1};
  }
  [[nodiscard]] const std::map<std::string, kwire::hosted_topic, std::less<>>& topics()
      const override {
    return topics_;
  }
  [[nodiscard]] const kwire::hosted_topic* find_topic(kwire::uuid id) const override;
  [[nodiscard]] kwire::leader_log* find_log(const kwire::hosted_topic& topic,
                                            std::int32_t partition) override;
  [[nodiscard]] kwire::codec_ref codecs() override { return commons_.codecs.all(); }

  outcome<kwire::uuid> create_topic(std::string_view name, const assignment& replicas,
                                    const kwire::topic_configs& configs,
                                    bool validate_only) override;
  outcome<void> add_partitions(kwire::uuid id, const assignment& replicas,
                               bool validate_only) override;
  outcome<void> delete_topic(kwire::uuid id) override;
  outcome<std::int64_t> new_producer_id() override;

 private:
  struct open_topic {
    kwire::hosted_topic* facts = nullptr;
    std::vector<std::unique_ptr<disk_log>> logs = {};
  };

  outcome<void> make_partitions(const stored_topic& existing, std::size_t count,
                                bool validate_only);
  kwire::file_result<> open_partitions(const stored_topic& topic, std::int32_t first,
                                       std::vector<std::string>& made);
  kwire::file_result<> save_starts();
  void reopen_failed_logs();
  void clean();

  const options& options_;
  kwire::broker_info self_;
  topic_folders folders_;
  log_commons commons_;
  std::map<std::string, kwire::hosted_topic, std::less<>> topics_;
  std::map<kwire::uuid, open_topic> topics_by_id_;
  std::int64_t partition_count_ = 0;
  bool has_failed_to_create_ = false;
  /// What `log-start-offset-checkpoint` holds, unless that is not known.
  std::optional<std::vector<kwire::offset_checkpoint_entry>> saved_starts_;
  bool has_failed_logs_ = false;
  kwire::time_point next_reopening_ = {};
  kwire::time_point next_cleaning_ = {};
  std::int64_t next_producer_id_ = 0;
  std::int64_t reserved_producer_ids_end_ = 0;
};

}  // namespace broker
