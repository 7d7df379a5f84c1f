// What a sender has to know of the transaction that its batches are in.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include <kwire/cluster/topic_partition.hpp>

namespace KWIRE_NAMESPACE::detail {

struct transaction_scope {
  /// Kafka 4's protocol: leaders add partitions, and each transaction has an epoch of its own.
  bool is_version_2 = false;
  std::set<topic_partition> added = {};
  /// They wait for AddPartitionsToTxn, and until then no batch is sent.
  std::set<topic_partition> unadded = {};
  /// The next sequence numbers, under this epoch, of partitions whose queues have been forgotten.
  std::map<topic_partition, std::int32_t> idle_sequences = {};
  /// A sequence number may be missing in a log, or a broker has forgotten the producer.
  bool needs_new_epoch = false;

  void include(topic_partition name) {
    if (!is_version_2 && !added.contains(name)) unadded.insert(std::move(name));
  }
};

}  // namespace KWIRE_NAMESPACE::detail
