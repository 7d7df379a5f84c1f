// The copies of a partition that the paths hold, and how far each reaches.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include <kwire/io/partition_reader.hpp>
#include <kwire/replication/detail/replica_choice.hpp>

#include "disk/brokers.hpp"
#include "disk/fault_list.hpp"

namespace kwire::cli {

using detail::choose_replica;
using detail::commit_rule;
using detail::replica_choice;
using detail::stored_replica;

/// A partition's folder, and the log directory above it.
struct replica_folder {
  const folder* place = nullptr;
  const log_directory* directory = nullptr;

  /// `codecs` have to outlive the reader.
  [[nodiscard]] file_result<partition_reader> open(const limits& bounds,
                                                   codec_ref codecs = {}) const;
  /// Adds to `faults` why it may end earlier than it did. A torn last batch is no fault.
  [[nodiscard]] stored_replica measure(const limits& bounds, fault_list& faults) const;
};

using batch_visitor = std::function<result<>(const batch_view&)>;

struct log_walk {
  fault_list faults;
  /// The first of some offsets that are in no segment, where no compaction is on record.
  std::optional<std::int64_t> gap;
};

/// Shows `visit` the batches below `end_offset`, and goes on after any fault.
log_walk walk_log(const replica_folder& replica, std::int64_t end_offset, const limits& bounds,
                  const batch_visitor& visit);

}  // namespace kwire::cli
