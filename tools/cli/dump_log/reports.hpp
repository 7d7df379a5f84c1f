// What kafka-dump-log says on standard error once it has read all its files.
#pragma once

#include <cstdint>
#include <cstdio>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace kwire::cli::dump_log {

using number_pairs = std::deque<std::pair<std::int64_t, std::int64_t>>;

/// Pairs of numbers, for each file that has any.
class report {
 public:
  /// If they are sorted by their first numbers, only the last pair with each is kept.
  enum class order : std::uint8_t { as_found, rising, falling };

  /// A file's line is `heading` and its path. That of a pair has a text before each number.
  report(std::string_view heading, std::string_view before_first, std::string_view before_second,
         order sorting = order::as_found)
      : heading_(heading),
        before_first_(before_first),
        before_second_(before_second),
        sorting_(sorting) {}

  void add(const std::string& absolute_path, std::int64_t first, std::int64_t second);

  /// The files come in the order of a Java HashMap.
  void print_to(std::FILE* stream);

 private:
  struct of_file {
    std::int64_t arrival = 0;
    number_pairs pairs;
  };

  void print_file(std::FILE* stream, const std::string& path, number_pairs& pairs) const;

  std::string_view heading_;
  std::string_view before_first_;
  std::string_view before_second_;
  order sorting_;
  std::map<std::string, of_file> files_;
  std::size_t bucket_count_ = 16;
};

struct reports {
  report wrong_offsets{
      "Mismatches in :", "  Index offset: ", ", log offset: ", report::order::falling};
  report wrong_times{"Found timestamp mismatch in :", "  Index timestamp: ", ", log timestamp: "};
  report unordered_times{"Found out of order timestamp in :", "  Index timestamp: ",
                         ", Previously indexed timestamp: "};
  report missing_offsets{"The following indexed offsets are not found in :", "Indexed offset: ",
                         ", found log offset: "};
  report gaps{"Non-consecutive offsets in ", "  ", " is followed by ", report::order::rising};

  void print_to(std::FILE* stream) {
    for (report* each : {&wrong_offsets, &wrong_times, &unordered_times, &missing_offsets, &gaps}) {
      each->print_to(stream);
    }
  }
};

}  // namespace kwire::cli::dump_log
