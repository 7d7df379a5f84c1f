// How a consumer reports a failure.
#pragma once

#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/topic_partition.hpp>

namespace KWIRE_NAMESPACE {

/// Why a partition cannot be read. The error's message names the partition too.
struct consumer_error {
  topic_partition partition;
  client_error error;
};

}  // namespace KWIRE_NAMESPACE
