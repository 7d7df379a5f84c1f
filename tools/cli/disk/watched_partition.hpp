// A partition that `dump` reads through a cursor, with what the user is told on the way.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kwire/io/partition_cursor.hpp>

#include "disk/folders.hpp"

namespace kwire::cli {

class watched_partition {
 public:
  /// `place` is a partition, or one of its segments. Throws a `data_failure`.
  watched_partition(folder place, const partition_cursor_options& options, console& screen);

  [[nodiscard]] const folder& place() const { return place_; }
  [[nodiscard]] partition_cursor& cursor() { return cursor_; }

  /// Damage is a fault, and reading goes on. A truncation or a deletion gets a note.
  std::optional<batch_view> next();

  /// Says why the last records of the log were left out, if any were.
  void explain_end() const;

  /// Refreshes the cursor if its files have changed, and returns whether it did.
  bool catch_up();

  /// Whether `catch_up` has found its folder removed or renamed.
  [[nodiscard]] bool is_gone() const { return is_gone_; }

 private:
  [[nodiscard]] std::vector<std::int64_t> look_at_files() const;
  void report_lasting(const file_result<>& trouble);

  folder place_;
  partition_cursor_options options_;
  console* screen_;
  std::vector<std::int64_t> files_seen_;
  std::int64_t inode_;
  partition_cursor cursor_;
  std::string trouble_seen_;
  std::string trouble_reported_;
  bool looks_again_ = false;
  bool is_gone_ = false;
};

/// Flushes the results, and sleeps. Throws `closed_pipe` if nobody reads them any more.
void wait_for_changes(console& screen);

}  // namespace kwire::cli
