// Every file that is read whole: indexes, producer snapshots, checkpoints and the rest.
#pragma once

#include <kwire/core/limits.hpp>
#include <kwire/io/file_error.hpp>

#include "common/output.hpp"
#include "disk/folders.hpp"

namespace kwire::cli {

/// Whether the file is a series of batches, and so is not one of these.
bool holds_batches(file_kind kind);

/// Prints a line for each entry, and returns what is wrong with the file.
file_result<> print_small_file(const stored_file& source, const limits& bounds, output& out,
                               bool as_json);

/// Prints nothing.
file_result<> check_small_file(const stored_file& source, const limits& bounds);

}  // namespace kwire::cli
