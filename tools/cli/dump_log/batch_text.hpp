// The line of a batch.
#pragma once

#include <string_view>

#include "dump_log/file_records.hpp"

namespace kwire::cli::dump_log {

std::string_view time_label(const batch_view& batch);

/// For a codec that Kafka lacks, it throws a `data_failure` in the middle of the line.
void print_batch(byte_buffer& out, const file_records& log, const batch_place& place,
                 const loaded_batch& loaded);

}  // namespace kwire::cli::dump_log
