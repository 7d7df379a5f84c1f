// Percentiles of any number of latencies, in little memory.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace kwire::cli {

/// In microseconds. It keeps the first eight bits of each.
class latencies {
 public:
  /// One below zero, from a clock that was set back, counts as zero.
  void add(std::int64_t micros);
  void add(const latencies& other);

  /// The least latency that `percent` of them do not exceed, up to 0.8% too high; exact for 100.
  /// Nothing if there is none.
  [[nodiscard]] std::optional<std::int64_t> percentile(unsigned percent) const;

  /// A bar for each half of a power of ten.
  [[nodiscard]] std::string histogram() const;
  static constexpr const char* histogram_legend =
      "LATENCY has a bar for up to 0.1, 0.3, 1, 3, 10, 30, 100 and 300 ms, 1, 3 and 10 s, and "
      "more.";

 private:
  std::map<std::int64_t, std::uint64_t> counts_;  // By the highest latency of each bucket.
  std::uint64_t total_ = 0;
  std::int64_t highest_ = 0;
};

}  // namespace kwire::cli
