// What `kwire verify` finds, as lines of results.
#pragma once

#include <cstdint>
#include <string>

#include <kwire/io/file_error.hpp>

#include "commands.hpp"

namespace kwire::cli {

class findings {
 public:
  findings(const verify_options& options, console& screen) : options_(options), screen_(screen) {}

  void fault(const file_error& problem);
  void fault_unless(const file_result<>& outcome);
  /// Something that does a broker no harm.
  void note(const std::string& path, static_text remark);
  /// A note, or a fault for `--strict`: no record is lost, and `repair` mends it.
  void flaw(const file_error& problem);
  /// A fault, or a note if a running broker `may_explain` it.
  void mismatch(const file_error& problem, bool may_explain);

  void count_file() { ++files_; }
  void count_batches(std::uint64_t count) { batches_ += static_cast<std::int64_t>(count); }
  void print_summary();

 private:
  void print(std::string_view type, const file_error& finding, std::string_view comment = {});

  const verify_options& options_;
  console& screen_;
  std::int64_t files_ = 0;
  std::int64_t batches_ = 0;
  std::int64_t faults_ = 0;
  std::int64_t notes_ = 0;
};

}  // namespace kwire::cli
