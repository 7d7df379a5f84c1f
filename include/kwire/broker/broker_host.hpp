// What a request handler needs of the broker around it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/broker/broker_error.hpp>
#include <kwire/broker/leader_log.hpp>
#include <kwire/cluster/cluster_info.hpp>
#include <kwire/record/codec.hpp>
#include <kwire/replication/leadership.hpp>

namespace KWIRE_NAMESPACE {

/// Settings by Kafka's names for a topic's, such as `cleanup.policy`.
using topic_configs = std::map<std::string, std::string, std::less<>>;

/// A topic as a broker knows it.
struct hosted_topic {
  std::string name = {};                              ///< Its key in `broker_host::topics`.
  uuid id = {};                                       ///< Never zero.
  std::vector<partition_leadership> partitions = {};  ///< In order of number.
  topic_configs configs = {};                         ///< Those that were set for this topic.
};

/// The cluster as one broker sees it, and that broker's logs. What a call returns by reference or
/// pointer has to last until a topic is created, grown or deleted, or the handler's call ends.
class broker_host {
 public:
  /// For each partition, the brokers that hold it, with its preferred leader first.
  using assignment = std::vector<std::vector<std::int32_t>>;

  virtual ~broker_host() = default;

  /// The brokers that are registered and not fenced.
  [[nodiscard]] virtual std::span<const broker_info> live_brokers() const = 0;
  /// Every topic, by name.
  [[nodiscard]] virtual const std::map<std::string, hosted_topic, std::less<>>& topics() const = 0;
  /// The topic with this id, or null.
  [[nodiscard]] virtual const hosted_topic* find_topic(uuid id) const = 0;
  /// The log of a partition that this broker leads, or null while its storage has failed.
  [[nodiscard]] virtual leader_log* find_log(const hosted_topic& topic, std::int32_t partition) = 0;
  /// For checking compressed batches. Without a codec, such batches are refused.
  [[nodiscard]] virtual codec_ref codecs() { return {}; }

  /// Makes a topic that the handler has checked, and gives it an id. With `validate_only`, it only
  /// says whether it would.
  virtual result<uuid, broker_error> create_topic(std::string_view name, const assignment& replicas,
                                                  const topic_configs& configs,
                                                  bool validate_only) = 0;
  /// Adds partitions to the end of a topic. With `validate_only`, it only says whether it would.
  virtual result<void, broker_error> add_partitions(uuid topic, const assignment& replicas,
                                                    bool validate_only) = 0;
  /// Deletes a topic with its records.
  virtual result<void, broker_error> delete_topic(uuid topic) = 0;
  /// An id that no producer of this cluster has had.
  virtual result<std::int64_t, broker_error> new_producer_id() = 0;

 protected:
  broker_host() = default;
  broker_host(const broker_host&) = default;
  broker_host& operator=(const broker_host&) = default;
};

}  // namespace KWIRE_NAMESPACE
