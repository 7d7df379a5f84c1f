// Makes the lines of a log's batches ahead of their printer, on several threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "common/ordered_work.hpp"
#include "dump_log/file_records.hpp"

namespace kwire::cli::dump_log {

/// The lines of the batches between two bytes of a log.
struct stretch {
  std::int64_t start = -1;
  std::int64_t end = -1;
  byte_buffer text{};
};

/// Only the batch before tells where a batch starts, so each job has to guess its first. Its lines
/// are used only if the printer comes to that very byte. A job stops short of any trouble, which
/// the printer then meets itself. So the output is that of one job, whatever the file holds.
class lines_ahead {
 public:
  /// Borrows `log`, and reads it up to `end`.
  lines_ahead(const file_records& log, std::int64_t end, std::size_t jobs);

  /// The lines from `position` on, if they have been made. Positions have to rise.
  std::optional<stretch> take_at(std::int64_t position);

 private:
  std::size_t stretches_left_;
  stretch next_;
  ordered_work<stretch> work_;
};

}  // namespace kwire::cli::dump_log
