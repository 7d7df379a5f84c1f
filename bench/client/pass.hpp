// What the C++ clients of bench/client/run share: the passes that it asks for, and the records.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <fstream>
#include <iostream>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace client_bench {

using clock_type = std::chrono::steady_clock;

/// Between two records of the work `latency`.
inline constexpr std::chrono::milliseconds interval{1};

struct pass {
  std::string work;
  std::string topic;
  std::int32_t partitions = 0;
  std::size_t count = 0;
  std::vector<std::string> settings;  ///< Each is NAME=VALUE.
};

/// Nothing at the end of the input.
inline std::optional<pass> next_pass() {
  std::string line;
  if (!std::getline(std::cin, line)) return std::nullopt;
  std::istringstream words(line);
  pass next;
  words >> next.work >> next.topic >> next.partitions >> next.count;
  if (!words) throw std::runtime_error("this is no pass: " + line);
  for (std::string setting; words >> setting;) next.settings.push_back(setting);
  return next;
}

struct sample {
  std::string key;
  std::string value;
};

inline std::vector<sample> read_samples(const std::string& path) {
  std::vector<sample> samples;
  std::ifstream file(path);
  for (sample each; file >> each.key >> each.value;) samples.push_back(each);
  if (samples.empty()) throw std::runtime_error(path + " has no records");
  return samples;
}

/// What a record adds to a consumer's checksum.
inline std::uint64_t weight_of(std::string_view key, std::string_view value) {
  return key.size() + value.size() + static_cast<unsigned char>(key.back()) +
         static_cast<unsigned char>(value.back());
}

/// Of all threads, user and system.
inline double cpu_seconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

inline double seconds_since(clock_type::time_point start) {
  return std::chrono::duration<double>(clock_type::now() - start).count();
}

inline void print_answer(const std::vector<double>& numbers) {
  std::cout.precision(15);
  for (const double each : numbers) std::cout << each << ' ';
  std::cout << '\n' << std::flush;
}

}  // namespace client_bench
