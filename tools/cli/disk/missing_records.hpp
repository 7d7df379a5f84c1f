// Finds offsets that no segment holds, and that nothing a broker does explains.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "disk/brokers.hpp"

namespace kwire::cli {

/// The offset after the last batch of each log that is sound, by its path.
using segment_ends = std::map<std::string, std::int64_t>;

/// What is known of a partition from outside its folder. By default, nothing.
struct partition_context {
  std::optional<std::int64_t> start_offset;
  std::int64_t cleaned_offset = 0;  ///< Compaction has been this far.
  bool is_in_metadata = false;      ///< Without it, its settings are not known.
  bool is_compacted = false;
  bool is_tiered = false;
  bool is_running = false;
  bool stopped_cleanly = false;
};

partition_context context_of(const folder& partition, const log_directory& directory,
                             const broker& owner);

/// Where its first leader epoch starts. Nothing if their file is missing, damaged or lists none.
std::optional<std::int64_t> start_of_epochs(const folder& partition, const limits& bounds);

void check_for_missing_records(const folder& partition, const partition_context& context,
                               const segment_ends& ends, const limits& bounds,
                               std::vector<finding>& found);

}  // namespace kwire::cli
