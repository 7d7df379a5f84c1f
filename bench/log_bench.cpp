// Lookups in a full offset index, and recovery of a segment that is in the page cache.
// KWIRE_BENCH_SEGMENT_MIB sets the size of that segment: 1024 by default.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <kwire/checksum/crc32c.hpp>
#include <kwire/io/partition_writer.hpp>
#include <kwire/log/index.hpp>
#include <kwire/record/batch_builder.hpp>

#include "row.hpp"

namespace {

/// From 1 to 64 offsets lie between entries, at random.
void index_lookup(benchmark::State& state) {
  std::uint64_t seed = 1;
  const auto random = [&] {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return static_cast<std::int64_t>(seed >> 33);
  };
  kwire::byte_buffer bytes;
  std::int64_t last_offset = 0;
  for (std::int32_t slot = 1; slot <= (10 << 20) / 8 * kwire::bench::scale(); ++slot) {
    last_offset += 1 + random() % 64;
    kwire::write_index_entry(bytes, kwire::offset_index_entry{last_offset, slot * 64}, 0).value();
  }
  const kwire::offset_index_view index(bytes, 0);

  // So many that the entries they touch do not fit the processor's inner caches.
  std::vector<std::int64_t> offsets(std::size_t{1} << 18);
  std::string shared(offsets.size() * 8, '\0');
  std::uint64_t positions = 0;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    offsets[i] = random() % last_offset;
    kwire::detail::store(&shared[i * 8], offsets[i]);
    const auto found = index.lookup(offsets[i]).value_or(kwire::offset_index_entry{});
    const auto next = static_cast<std::size_t>(found.position / 64);
    if (found.offset > offsets[i] || offsets[i] >= index[next].offset)
      state.SkipWithError("wrong entry");
    positions += static_cast<std::uint64_t>(found.position);
  }
  kwire::bench::share_input("index", bytes.view());
  kwire::bench::share_input("index-offsets", shared);

  std::size_t next = 0;
  for ([[maybe_unused]] auto round : state) {
    next = next + 1 == offsets.size() ? 0 : next + 1;
    benchmark::DoNotOptimize(index.lookup(offsets[next]));
  }
  state.SetLabel(std::to_string(positions));
}

/// Batches of 128 records, each with a 16-byte key and a 100-byte value. Returns the end offset.
std::int64_t write_segment(const std::string& directory, std::uint64_t size) {
  const std::string key(16, 'k');
  const std::string value(100, 'v');
  kwire::partition_writer log = *kwire::partition_writer::open(directory);
  kwire::byte_buffer batch;
  constexpr std::size_t more_than_a_batch = 1 << 15;
  while (log.segments().back().size + more_than_a_batch <= size) {
    batch.clear();
    kwire::batch_builder builder(batch, {});
    for (int i = 0; i < 128; ++i) {
      builder.append({.timestamp = log.end_offset(), .key = key, .value = value});
    }
    builder.finish().value();
    log.append_as_leader(batch, 0).value();
  }
  log.close().value();
  return log.end_offset();
}

/// Written once. If bench/run has a folder for inputs it stays there, for the peers.
class sample_segment {
 public:
  sample_segment() {
    if (const char* const mebibytes = std::getenv("KWIRE_BENCH_SEGMENT_MIB")) {
      size = std::strtoull(mebibytes, nullptr, 10) << 20;
    }
    if (shared_ != nullptr) {
      directory = std::string(shared_) + "/segment-0";
    } else if (::mkdtemp(directory.data()) == nullptr) {
      std::abort();
    }
    end_offset = write_segment(directory, size);
  }
  sample_segment(const sample_segment&) = delete;
  ~sample_segment() {
    if (shared_ == nullptr) std::filesystem::remove_all(directory);
  }

  [[nodiscard]] std::string path_of(kwire::file_kind kind) const {
    return directory + '/' + to_string(kwire::file_name{kind});
  }

  std::string directory = (std::filesystem::temp_directory_path() / "kwire-XXXXXX").string();
  std::uint64_t size = std::uint64_t{1} << 30;
  std::int64_t end_offset = 0;

 private:
  const char* shared_ = std::getenv("KWIRE_BENCH_INPUTS");
};

/// Includes writing the indexes and syncing them.
void segment_recover(benchmark::State& state) {
  static const sample_segment segment;
  const std::string& directory = segment.directory;
  constexpr std::array indexes{kwire::file_kind::offset_index, kwire::file_kind::time_index};
  for ([[maybe_unused]] auto round : state) {
    for (const auto kind : indexes) std::filesystem::remove(segment.path_of(kind));
    const auto log = kwire::partition_writer::open(directory, {.recovery_point = 0});
    if (log->end_offset() != segment.end_offset) state.SkipWithError("wrong end offset");
  }
  std::uint64_t answer = 0;
  for (const auto kind : indexes) answer += kwire::crc32c(*kwire::read_file(segment.path_of(kind)));
  state.SetLabel(std::to_string(answer));
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(segment.size));
}

BENCHMARK(index_lookup)->Name("index-lookup/kwire");
BENCHMARK(segment_recover)->Name("segment-recover/kwire");

}  // namespace
