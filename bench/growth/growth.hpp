// What the measurements of growth share. Each prints a line: a step, a size, and nanoseconds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <limits>

#include <kwire/messages/metadata.hpp>

namespace kwire::bench {

inline constexpr std::int32_t broker_count = 10;
inline constexpr uuid only_topic_id{1, 1};

void measure_producer(std::int32_t partitions);
void measure_consumer(std::int32_t partitions);
void measure_group(std::int32_t members);
void measure_segments(std::int32_t segments);
void measure_directory(std::int32_t partitions);

/// A step that did not do its work must not pass for a fast one.
inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "kwire_growth: expected %s\n", what);
  std::exit(EXIT_FAILURE);
}

inline void print_row(const char* step, std::int32_t size, double ns) {
  std::printf("%s %d %.1f\n", step, size, ns);
}

/// In CPU time, since a job that runs only once cannot wait for a quiet spell.
template <class Job>
double time_of(const Job& job) {
  const std::clock_t start = std::clock();
  job();
  return static_cast<double>(std::clock() - start) * 1e9 / CLOCKS_PER_SEC;
}

/// For a step that can be repeated: the least of five samples, each of at least 2 ms.
template <class Step>
double least_time_of(const Step& step) {
  int count = 1;
  const auto repeat = [&] {
    for (int done = 0; done < count; ++done) step();
  };
  while (time_of(repeat) < 2e6) count *= 2;
  double least = std::numeric_limits<double>::infinity();
  for (int sample = 0; sample < 5; ++sample) least = std::min(least, time_of(repeat));
  return least / count;
}

/// One topic, `t`, whose partitions the brokers lead in turn.
inline metadata_response cluster_of(std::int32_t partitions) {
  metadata_response cluster{.topics = {{.name = "t", .topic_id = only_topic_id}}};
  for (std::int32_t broker = 0; broker < broker_count; ++broker)
    cluster.brokers.push_back({.node_id = broker});
  for (std::int32_t index = 0; index < partitions; ++index) {
    cluster.topics[0].partitions.push_back(
        {.partition_index = index, .leader_id = index % broker_count, .leader_epoch = 0});
  }
  return cluster;
}

}  // namespace kwire::bench
