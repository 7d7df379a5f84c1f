// The message rows. Each checks its answer against the message that the bytes were made from.
#include <memory_resource>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <kwire/checksum/crc32c.hpp>
#include <kwire/schema/pmr.hpp>

#include "message_floors.hpp"
#include "message_workloads.hpp"
#include "row.hpp"

namespace kwire::bench {
namespace {

/// One way to fill a message. Its suffix ends the names of its rows and of its input.
template <class Work>
struct shape {
  typename Work::message (*make)(int scale) = Work::make;
  std::string suffix{};
};

template <class Work>
struct fixture {
  typename Work::message message;
  std::string bytes;
  api_version version = Work::version;

  explicit fixture(const shape<Work>& input) : message(input.make(scale())) {
    encode(bytes, message, version).value();
    share_input(Work::name + input.suffix, bytes);
    benchmark::DoNotOptimize(version);  // It is a run-time value, as for users.
  }
};

/// `decode_and_read(bytes, version)` returns the checksum.
template <class Work, class Decoder>
void time_decoding(benchmark::State& state, const shape<Work>& input, Decoder decode_and_read) {
  const fixture<Work> work(input);
  std::uint64_t sum = 0;
  for ([[maybe_unused]] auto step : state) {
    sum = decode_and_read(work.bytes, work.version);
    benchmark::DoNotOptimize(sum);
    benchmark::ClobberMemory();
  }
  report(state, sum, Work::read(work.message), work.bytes.size());
}

template <class Work, class Form>
void decode_fresh(benchmark::State& state, const shape<Work>& input) {
  time_decoding(state, input, [](bytes_view bytes, api_version version) {
    const auto message = decode<in_form<typename Work::message, Form>>(bytes, version);
    return Work::read(*message);
  });
}

template <class Work>
void decode_in_one_pass(benchmark::State& state, const shape<Work>& input) {
  time_decoding(state, input, [](bytes_view bytes, api_version version) {
    return Work::read_in_one_pass(bytes, version);
  });
}

template <class Work>
void decode_reused(benchmark::State& state, const shape<Work>& input) {
  typename Work::message message;
  time_decoding(state, input, [&](bytes_view bytes, api_version version) {
    decode_into(message, bytes, version).value();
    return Work::read(message);
  });
}

template <class Work>
void decode_in_arena(benchmark::State& state, const shape<Work>& input) {
  std::vector<std::byte> memory((std::size_t{8} << 20) * static_cast<std::size_t>(scale()));
  time_decoding(state, input, [&](bytes_view bytes, api_version version) {
    std::pmr::monotonic_buffer_resource arena(memory.data(), memory.size());
    const auto message = decode<pmr_of<typename Work::message>>(bytes, version, arena);
    return Work::read(*message);
  });
}

template <class Work>
void decode_by_hand(benchmark::State& state, const shape<Work>& input) {
  time_decoding(state, input, [](bytes_view bytes, api_version /*version*/) {
    return floor::read(Work{}, bytes);
  });
}

template <class Work, bool ByHand>
void time_encoding(benchmark::State& state, const shape<Work>& input) {
  const fixture<Work> work(input);
  byte_buffer out;
  out.resize(work.bytes.size() + 16);
  std::string_view written;
  for ([[maybe_unused]] auto step : state) {
    if constexpr (ByHand) {
      written = floor::write(work.message, out);
    } else {
      out.clear();
      encode(out, work.message, work.version).value();
      written = out.view();
    }
    benchmark::DoNotOptimize(written);
    benchmark::ClobberMemory();
  }
  report(state, crc32c(written), crc32c(work.bytes), work.bytes.size());
}

template <class Work>
void add_message_rows(const shape<Work>& input = {}) {
  const auto add = [&](const std::string& action, const char* who, auto* time) {
    const std::string row = Work::name + action + input.suffix + '/' + who;
    benchmark::RegisterBenchmark(row.c_str(), time, input);
  };
  add("-decode", "kwire-scan", decode_in_one_pass<Work>);
  add("-decode", "kwire-view", decode_fresh<Work, view_form>);
  add("-decode", "kwire-reused", decode_reused<Work>);
  add("-decode", "kwire-arena", decode_in_arena<Work>);
  add("-decode", "kwire-fresh", decode_fresh<Work, owning_form>);
  add("-decode", "floor", decode_by_hand<Work>);
  if constexpr (!std::is_same_v<Work, produce_work>) {
    add("-encode", "kwire", time_encoding<Work, false>);
    add("-encode", "floor", time_encoding<Work, true>);
  }
}

[[maybe_unused]] const bool message_rows_added = [] {
  add_message_rows<metadata_work>();
  add_message_rows<metadata_work>({metadata_work::make_uneven, "-uneven"});
  add_message_rows<fetch_work>();
  add_message_rows<produce_work>();
  return true;
}();

}  // namespace
}  // namespace kwire::bench
