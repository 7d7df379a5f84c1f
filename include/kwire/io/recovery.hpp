// Says what it would take to bring a partition back to a whole log.
#pragma once

#include <string>
#include <utility>

#include <kwire/io/detail/partition_recovery.hpp>
#include <kwire/io/partition_options.hpp>
#include <kwire/io/recovery_plan.hpp>

namespace KWIRE_NAMESPACE {

/// What `partition_writer::open` would do with these options if it may cut any damage. It changes
/// nothing and takes no lock. Fails if a file cannot be read, or if the epochs of remote segments
/// would be lost.
inline file_result<recovery_plan> plan_recovery(std::string directory,
                                                const partition_options& options = {}) {
  using detail::partition_recovery;
  detail::partition_contents log{.directory = std::move(directory), .options = options};
  producer_state producers;
  return partition_recovery(log, producers, partition_recovery::mode::plan).run();
}

}  // namespace KWIRE_NAMESPACE
