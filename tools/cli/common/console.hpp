// All that a command shows: results, notes, faults and progress, in the order in which they arose.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

#include "common/failure.hpp"
#include "common/long_strings.hpp"
#include "common/output.hpp"

namespace kwire::cli {

class console {
 public:
  /// Results go here.
  output out;
  /// Notes and faults go here.
  std::FILE* notes = stderr;

  /// A line on standard error, after the results so far. It is made printable.
  void note(std::string_view text);

  /// A note that also makes the exit status `bad_data`. The command goes on.
  void fault(std::string_view text);

  /// The same status without a line, for a fault that is printed as a result.
  void set_bad_data() { status_ = bad_data; }
  [[nodiscard]] exit_status status() const { return status_; }

  /// Adds to the bytes of work that the progress bar stands for.
  void expect_work(std::uint64_t bytes) { total_work_ += bytes; }

  /// The bar appears on a terminal once the work has taken a second.
  void advance(std::uint64_t bytes);

  /// Removes the bar and flushes the results.
  void settle();

 private:
  using clock = std::chrono::steady_clock;

  static bool can_show_bar();
  void draw_bar();

  exit_status status_ = fine;
  std::uint64_t total_work_ = 0;
  std::uint64_t work_done_ = 0;
  bool wants_bar_ = can_show_bar();
  bool bar_is_shown_ = false;
  clock::time_point next_drawing_ = clock::now() + std::chrono::seconds(1);
};

}  // namespace kwire::cli
