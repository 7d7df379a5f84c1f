// Buckets that widen as the latencies grow.
#include "capture/latencies.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace kwire::cli {

void latencies::add(std::int64_t micros) {
  constexpr int kept_bits = 8;
  micros = std::max<std::int64_t>(micros, 0);
  const auto width = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(micros)));
  const std::int64_t dropped = (std::int64_t{1} << std::max(width - kept_bits, 0)) - 1;
  ++counts_[micros | dropped];
  ++total_;
  highest_ = std::max(highest_, micros);
}

void latencies::add(const latencies& other) {
  for (const auto& [bucket, count] : other.counts_) counts_[bucket] += count;
  total_ += other.total_;
  highest_ = std::max(highest_, other.highest_);
}

std::optional<std::int64_t> latencies::percentile(unsigned percent) const {
  std::uint64_t passed = 0;
  for (const auto& [bucket, count] : counts_) {
    passed += count;
    if (passed * 100 >= total_ * percent) return std::min(bucket, highest_);
  }
  return std::nullopt;
}

std::string latencies::histogram() const {
  constexpr std::array<std::int64_t, 11> ends = {
      100, 300, 1'000, 3'000, 10'000, 30'000, 100'000, 300'000, 1'000'000, 3'000'000, 10'000'000};
  constexpr std::array heights = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::array<std::uint64_t, ends.size() + 1> bars = {};
  for (const auto& [bucket, count] : counts_) {
    bars[static_cast<std::size_t>(std::ranges::lower_bound(ends, bucket) - ends.begin())] += count;
  }
  const std::uint64_t tallest = std::max<std::uint64_t>(std::ranges::max(bars), 1);
  std::string text;
  // Rounded up, so that one slow response among many still shows.
  for (const std::uint64_t bar : bars)
    text += heights[(bar * (heights.size() - 1) + tallest - 1) / tallest];
  return text;
}

}  // namespace kwire::cli
