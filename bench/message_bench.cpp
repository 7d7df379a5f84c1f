// The message rows. Each checks its answer against the message that the bytes were made from.
#include <memory_resource>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <kwire/schema/pmr.hpp>

#include "message_workloads.hpp"

namespace kwire::bench {
namespace {

template <class Work>
struct fixture {
  typename Work::message message = Work::make(1);
  std::string bytes;
  api_version version = Work::version;

  fixture() {
    encode(bytes, message, version).value();
    benchmark::DoNotOptimize(version);  // It is a run-time value, as for users.
  }
};

/// `decode_and_read(bytes, version)` returns the checksum.
template <class Work, class Decoder>
void time_decoding(benchmark::State& state, Decoder decode_and_read) {
  const fixture<Work> work;
  std::uint64_t sum = 0;
  for ([[maybe_unused]] auto step : state) {
    sum = decode_and_read(work.bytes, work.version);
    benchmark::DoNotOptimize(sum);
    benchmark::ClobberMemory();
  }
  if (sum != Work::read(work.message)) state.SkipWithError("wrong checksum");
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(work.bytes.size()));
}

template <class Work, class Form>
void decode_fresh(benchmark::State& state) {
  time_decoding<Work>(state, [](bytes_view bytes, api_version version) {
    const auto message = decode<in_form<typename Work::message, Form>>(bytes, version);
    return Work::read(*message);
  });
}

template <class Work>
void decode_reused(benchmark::State& state) {
  typename Work::message message;
  time_decoding<Work>(state, [&](bytes_view bytes, api_version version) {
    decode_into(message, bytes, version).value();
    return Work::read(message);
  });
}

template <class Work>
void decode_in_arena(benchmark::State& state) {
  std::vector<std::byte> memory(std::size_t{32} << 20);
  time_decoding<Work>(state, [&](bytes_view bytes, api_version version) {
    std::pmr::monotonic_buffer_resource arena(memory.data(), memory.size());
    const auto message = decode<pmr_of<typename Work::message>>(bytes, version, arena);
    return Work::read(*message);
  });
}

template <class Work>
void encode_reused(benchmark::State& state) {
  const fixture<Work> work;
  byte_buffer out;
  for ([[maybe_unused]] auto step : state) {
    out.clear();
    encode(out, work.message, work.version).value();
    benchmark::DoNotOptimize(out.data());
    benchmark::ClobberMemory();
  }
  if (out.view() != work.bytes) state.SkipWithError("wrong bytes");
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(work.bytes.size()));
}

template <class Work>
bool add_decode_rows(const std::string& work) {
  benchmark::RegisterBenchmark((work + "/kwire-view").c_str(), decode_fresh<Work, view_form>);
  benchmark::RegisterBenchmark((work + "/kwire-reused").c_str(), decode_reused<Work>);
  benchmark::RegisterBenchmark((work + "/kwire-arena").c_str(), decode_in_arena<Work>);
  benchmark::RegisterBenchmark((work + "/kwire-fresh").c_str(), decode_fresh<Work, owning_form>);
  return true;
}

[[maybe_unused]] const bool decode_rows_added = add_decode_rows<metadata_work>("metadata-decode") &&
                                                add_decode_rows<fetch_work>("fetch-decode") &&
                                                add_decode_rows<produce_work>("produce-decode");

BENCHMARK(encode_reused<metadata_work>)->Name("metadata-encode/kwire");
BENCHMARK(encode_reused<fetch_work>)->Name("fetch-encode/kwire");

}  // namespace
}  // namespace kwire::bench
