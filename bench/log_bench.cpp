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

void index_lookup(benchmark::State& state) {
  constexpr std::int32_t entries = (10 << 20) / 8;
  constexpr std::int64_t offsets_per_entry = 32;
  kwire::byte_buffer bytes;
  for (std::int32_t slot = 1; slot <= entries; ++slot) {
    const kwire::offset_index_entry entry{slot * offsets_per_entry, slot * 1024};
    kwire::write_index_entry(bytes, entry, 0).value();
  }
  const kwire::offset_index_view index(bytes, 0);

  std::uint64_t random = 1;
  bool is_right = true;
  for ([[maybe_unused]] auto round : state) {
    random = random * 6364136223846793005U + 1442695040888963407U;
    const auto offset = static_cast<std::int64_t>(random >> 33) % (entries * offsets_per_entry);
    const auto found = index.lookup(offset).value_or(kwire::offset_index_entry{});
    is_right &= found.position == offset / offsets_per_entry * 1024;
  }
  if (!is_right) state.SkipWithError("wrong position");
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

/// Includes writing the indexes and syncing them.
void segment_recover(benchmark::State& state) {
  const char* const chosen = std::getenv("KWIRE_BENCH_SEGMENT_MIB");
  const std::uint64_t mebibytes = chosen == nullptr ? 1024 : std::strtoull(chosen, nullptr, 10);
  std::string root = (std::filesystem::temp_directory_path() / "kwire-XXXXXX").string();
  if (::mkdtemp(root.data()) == nullptr) return state.SkipWithError("no temporary directory");
  const std::string directory = root + "/bench-0";
  const std::int64_t end_offset = write_segment(directory, mebibytes << 20);

  for ([[maybe_unused]] auto round : state) {
    for (const auto kind : {kwire::file_kind::offset_index, kwire::file_kind::time_index}) {
      std::filesystem::remove(directory + '/' + to_string(kwire::file_name{kind}));
    }
    const auto log = kwire::partition_writer::open(directory, {.recovery_point = 0});
    if (log->end_offset() != end_offset) state.SkipWithError("wrong end offset");
  }
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(mebibytes << 20));
  std::filesystem::remove_all(root);
}

BENCHMARK(index_lookup)->Name("index-lookup/kwire");
// A fixed count, so that the segment is written only once.
BENCHMARK(segment_recover)->Name("segment-recover/kwire")->Iterations(3);

}  // namespace
