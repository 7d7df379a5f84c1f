// Lookups in a full offset index, and recovery of a segment that is in the page cache.
// KWIRE_BENCH_SEGMENT_MIB sets the size of that segment: 1024 by default.
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>

#include <benchmark/benchmark.h>

#include <kwire/io/partition_writer.hpp>
#include <kwire/log/index.hpp>
#include <kwire/record/batch_builder.hpp>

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
  for (std::int32_t slot = 1; slot <= (10 << 20) / 8; ++slot) {
    last_offset += 1 + random() % 64;
    kwire::write_index_entry(bytes, kwire::offset_index_entry{last_offset, slot * 1024}, 0).value();
  }
  const kwire::offset_index_view index(bytes, 0);

  bool is_right = true;
  for ([[maybe_unused]] auto round : state) {
    const std::int64_t offset = random() % last_offset;
    const auto found = index.lookup(offset).value_or(kwire::offset_index_entry{});
    const auto next = static_cast<std::size_t>(found.position / 1024);
    is_right &= found.offset <= offset && offset < index[next].offset;
  }
  if (!is_right) state.SkipWithError("wrong entry");
}

/// Batches of 128 records, each with a 16-byte key and a 100-byte value. Returns the end offset.
std::int64_t write_segment(const std::string& directory, std::uint64_t size) {
  const std::string key(16, 'k');
  const std::string value(100, 'v');
  kwire::partition_writer log = *kwire::partition_writer::open(directory);
  kwire::byte_buffer batch;
  while (log.segments().back().size + batch.size() <= size) {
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

/// Written once, and removed when the program ends.
struct temporary_segment {
  std::string directory = (std::filesystem::temp_directory_path() / "kwire-XXXXXX").string();
  std::uint64_t size = std::uint64_t{1} << 30;
  std::int64_t end_offset = 0;

  temporary_segment() {
    if (const char* const mebibytes = std::getenv("KWIRE_BENCH_SEGMENT_MIB")) {
      size = std::strtoull(mebibytes, nullptr, 10) << 20;
    }
    if (::mkdtemp(directory.data()) == nullptr) std::abort();
    end_offset = write_segment(directory, size);
  }
  temporary_segment(const temporary_segment&) = delete;
  ~temporary_segment() { std::filesystem::remove_all(directory); }
};

/// Includes writing the indexes and syncing them.
void segment_recover(benchmark::State& state) {
  static const temporary_segment segment;
  const std::string& directory = segment.directory;
  for ([[maybe_unused]] auto round : state) {
    for (const auto kind : {kwire::file_kind::offset_index, kwire::file_kind::time_index}) {
      std::filesystem::remove(directory + '/' + to_string(kwire::file_name{kind}));
    }
    const auto log = kwire::partition_writer::open(directory, {.recovery_point = 0});
    if (log->end_offset() != segment.end_offset) state.SkipWithError("wrong end offset");
  }
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(segment.size));
}

BENCHMARK(index_lookup)->Name("index-lookup/kwire");
BENCHMARK(segment_recover)->Name("segment-recover/kwire");

}  // namespace
