// A place in a partition, as consumers keep it and groups commit it.
#pragma once

#include <cstdint>
#include <string>

#include <kwire/cluster/topic_partition.hpp>

namespace KWIRE_NAMESPACE {

/// Where to go on reading.
struct partition_offset {
  topic_partition partition = {};
  std::int64_t offset = -1;        ///< Of the next record to read; -1 if there is none yet.
  std::int32_t leader_epoch = -1;  ///< Of the record before it. Lets truncation be detected.
  std::string metadata = {};       ///< Any text, which the group stores with a commit.

  friend bool operator==(const partition_offset&, const partition_offset&) = default;
};

}  // namespace KWIRE_NAMESPACE
