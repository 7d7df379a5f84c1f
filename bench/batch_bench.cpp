// Reading and building a batch of 128 records, plain and with each codec. The floor is a
// hand-written loop for this one shape of batch, around the libraries called directly.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <benchmark/benchmark.h>
#include <libdeflate.h>
#include <lz4.h>
#include <snappy.h>
#include <zstd.h>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/compression/libdeflate.hpp>
#include <kwire/record/batch_builder.hpp>
#include <kwire/record/record_reader.hpp>

#include "record_digest.hpp"
#include "row.hpp"

namespace {

using kwire::compression_type;
using kwire::bench::digest;

struct sample_record {
  std::int64_t timestamp;
  std::string key;
  std::string value;
};
using sample_records = std::vector<sample_record>;

sample_records make_sample_records() {
  std::minstd_rand random(1);
  const auto digits = [&random](std::size_t count) {
    std::string text;
    while (text.size() < count) text += static_cast<char>('0' + random() % 10);
    return text;
  };
  sample_records records;
  for (int i = 0; i < 128 * kwire::bench::scale(); ++i) {
    std::string value = R"({"order":)" + digits(8);
    value += R"(,"customer":"c-)" + digits(6);
    value += R"(","status":"shipped","currency":"EUR","total":)" + digits(5);
    value += R"(,"note":")";
    value.resize(98, ' ');
    records.push_back({1'700'000'000'000 + i, "customer-" + digits(7), value + "\"}"});
  }
  return records;
}

std::uint64_t digest_of_all(const sample_records& records) {
  std::uint64_t sum = 0;
  std::int64_t offset = 0;
  for (const sample_record& record : records) {
    sum += digest(offset++, record.timestamp, record.key, record.value);
  }
  return sum;
}

template <class Codecs>
struct batches_with {
  compression_type type;
  Codecs codecs{};
  kwire::byte_buffer buffer{};

  std::string_view build(const sample_records& records) {
    buffer.clear();
    kwire::batch_builder builder(buffer);
    for (const sample_record& record : records) {
      builder.append({.timestamp = record.timestamp, .key = record.key, .value = record.value});
    }
    return builder.finish(codecs, type)->bytes();
  }

  std::uint64_t read(std::string_view bytes) {
    std::uint64_t sum = 0;
    const auto add = [&sum](const kwire::record_view& record) { sum += digest(record); };
    kwire::read_batch(bytes)->for_each_record(add, codecs, buffer).value();
    return sum;
  }
};

using zlib_batches = batches_with<kwire::all_codecs>;
using kwire_batches = batches_with<kwire::codec_set<kwire::libdeflate_codec, kwire::snappy_codec,
                                                    kwire::lz4_codec, kwire::zstd_codec>>;

struct kwire_range_batches : kwire_batches {
  std::uint64_t read(std::string_view bytes) {
    std::uint64_t sum = 0;
    for (const auto& record : *kwire::read_batch(bytes)->records(codecs, buffer)) {
      sum += digest(record);
    }
    return sum;
  }
};

struct kwire_consumer_batches : kwire_batches {
  std::uint64_t read(std::string_view bytes) {
    std::uint64_t sum = 0;
    for (const auto& record : kwire::record_reader(bytes, {}, codecs, buffer))
      sum += digest(record);
    return sum;
  }
};

/// Knows that the records fit one block of any codec, that nothing is null, and that no varint
/// that it writes has more than two bytes.
class floor_batches {
 public:
  explicit floor_batches(compression_type type) : type_(type) {}
  floor_batches(const floor_batches&) = delete;
  floor_batches& operator=(const floor_batches&) = delete;
  ~floor_batches() {
    libdeflate_free_compressor(deflater_);
    libdeflate_free_decompressor(inflater_);
    ZSTD_freeCCtx(compressor_);
    ZSTD_freeDCtx(decompressor_);
  }

  std::string_view build(const sample_records& records) {
    using kwire::detail::store;
    char* const body = batch_.data() + header_size;
    char* const first = type_ == compression_type::none ? body : plain_.data();
    char* next = first;
    const std::int64_t base_time = records.front().timestamp;
    std::int64_t max_time = base_time;
    std::int32_t count = 0;
    for (const sample_record& record : records) {
      const std::int64_t time = record.timestamp - base_time;
      const auto key_size = static_cast<std::int64_t>(record.key.size());
      const auto value_size = static_cast<std::int64_t>(record.value.size());
      const std::int64_t size = 2 + width(time) + width(count) + width(key_size) + key_size +
                                width(value_size) + value_size;
      if (next - first + size > room / 2) return {};
      next = put(next, size);
      *next++ = 0;
      next = put(put(put(next, time), count++), key_size);
      next = put(copy(next, record.key), value_size);
      next = put(copy(next, record.value), 0);
      max_time = std::max(max_time, record.timestamp);
    }
    const std::size_t size = header_size + compress({first, next}, body);

    next = store(store(batch_.data(), std::int64_t{0}), static_cast<std::int32_t>(size - 12));
    next = store(store(next, -1), std::int8_t{2}) + 4;
    next = store(store(next, static_cast<std::int16_t>(type_)), count - 1);
    next = store(store(next, base_time), max_time);
    store(store(store(store(next, std::int64_t{-1}), std::int16_t{-1}), -1), count);
    store(batch_.data() + 17, kwire::crc32c({batch_.data() + 21, size - 21}));
    return {batch_.data(), size};
  }

  std::uint64_t read(std::string_view bytes) {
    using kwire::detail::load;
    if (bytes.size() < header_size) return 0;
    if (load<std::uint32_t>(&bytes[17]) != kwire::crc32c(bytes.substr(21))) return 0;
    const auto base_offset = load<std::int64_t>(bytes.data());
    const auto base_time = load<std::int64_t>(&bytes[27]);
    const std::string_view body = decompress(bytes.substr(header_size));
    const char* next = body.data();
    const char* const end = next + body.size();
    std::uint64_t sum = 0;
    for (auto left = load<std::int32_t>(&bytes[57]); left > 0; --left) {
      const std::int64_t size = take(next, end);
      if (size < 1 || size > end - next) return 0;
      const char* const stop = next++ + size;
      const std::int64_t time = base_time + take(next, stop);
      const std::int64_t offset = base_offset + take(next, stop);
      const std::int64_t key_size = take(next, stop);
      if (key_size < 0 || key_size > stop - next) return 0;
      const std::string_view key(next, next + key_size);
      next += key_size;
      const std::int64_t value_size = take(next, stop);
      if (value_size < 0 || value_size + 1 != stop - next || stop[-1] != 0) return 0;
      sum += digest(offset, time, key, {next, next + value_size});
      next = stop;
    }
    return sum;
  }

 private:
  static constexpr std::size_t header_size = 61;
  static constexpr int room = 1 << 16;
  static constexpr std::string_view snappy_start{"\x82SNAPPY\0\0\0\0\1\0\0\0\1", 16};
  static constexpr std::string_view lz4_start = "\x04\x22\x4d\x18\x60\x40\x82";

  KWIRE_INLINE static std::int64_t width(std::int64_t number) {
    return static_cast<std::int64_t>(kwire::detail::short_size(kwire::detail::zigzag(number)));
  }

  KWIRE_INLINE static char* put(char* to, std::int64_t number) {
    return kwire::detail::put_short(to, kwire::detail::zigzag(number));
  }

  KWIRE_INLINE static char* copy(char* to, std::string_view from) {
    const std::size_t size = from.size();
    if (size < 16 || size > 32) return kwire::detail::copy_bytes(to, from);
    std::memcpy(to, from.data(), 16);
    std::memcpy(to + size - 16, from.data() + size - 16, 16);
    return to + size;
  }

  KWIRE_INLINE static std::int64_t take(const char*& next, const char* end) {
    std::uint64_t bits = 0;
    for (int shift = 0; next != end && shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(*next++);
      bits |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return kwire::detail::unzigzag(bits);
    }
    return -1;
  }

  std::size_t compress(std::string_view from, char* to) {
    std::size_t size = 0;
    switch (type_) {
      case compression_type::gzip:
        return libdeflate_gzip_compress(deflater_, from.data(), from.size(), to, room);
      case compression_type::snappy:
        snappy::RawCompress(from.data(), from.size(), to + 20, &size);
        kwire::detail::store(to + snappy_start.copy(to, 16), static_cast<std::int32_t>(size));
        return size + 20;
      case compression_type::lz4:
        size = static_cast<std::size_t>(
            LZ4_compress_default(from.data(), to + 11, static_cast<int>(from.size()), room));
        to += lz4_start.copy(to, 7);
        for (int i = 0; i < 4; ++i) to[i] = static_cast<char>(size >> (8 * i));
        std::memset(to + 4 + size, 0, 4);
        return size + 15;
      case compression_type::zstd:
        return ZSTD_compressCCtx(compressor_, to, room, from.data(), from.size(), 3);
      default:
        return from.size();
    }
  }

  std::string_view decompress(std::string_view from) {
    char* const to = plain_.data();
    std::size_t size = 0;
    switch (type_) {
      case compression_type::gzip:
        libdeflate_gzip_decompress(inflater_, from.data(), from.size(), to, room, &size);
        return {to, size};
      case compression_type::snappy:
        from.remove_prefix(20);
        if (!snappy::GetUncompressedLength(from.data(), from.size(), &size) || size > room)
          return {};
        snappy::RawUncompress(from.data(), from.size(), to);
        return {to, size};
      case compression_type::lz4:
        return {to,
                to + LZ4_decompress_safe(&from[11], to, static_cast<int>(from.size() - 15), room)};
      case compression_type::zstd:
        return {to, ZSTD_decompressDCtx(decompressor_, to, room, from.data(), from.size())};
      default:
        return from;
    }
  }

  compression_type type_;
  std::vector<char> plain_ = std::vector<char>(room);
  std::vector<char> batch_ = std::vector<char>(std::size_t{2} * room);
  libdeflate_compressor* deflater_ = libdeflate_alloc_compressor(1);
  libdeflate_decompressor* inflater_ = libdeflate_alloc_decompressor();
  ZSTD_CCtx* compressor_ = ZSTD_createCCtx();
  ZSTD_DCtx* decompressor_ = ZSTD_createDCtx();
};

/// Speeds are in uncompressed bytes.
void report_batch(benchmark::State& state, std::uint64_t sum, const sample_records& records) {
  const std::size_t size = kwire_batches{compression_type::none}.build(records).size();
  kwire::bench::report(state, sum, digest_of_all(records), size);
}

template <class Batches>
void time_batch_read(benchmark::State& state, compression_type type) {
  const sample_records records = make_sample_records();
  std::string bytes(zlib_batches{type}.build(records));  // Its gzip is Java's.
  kwire::bench::share_input("batch-" + std::string(to_string(type)), bytes);
  Batches batches{type};
  std::uint64_t sum = 0;
  for ([[maybe_unused]] auto round : state) {
    benchmark::DoNotOptimize(bytes);
    sum = batches.read(bytes);
    benchmark::DoNotOptimize(sum);
  }
  report_batch(state, sum, records);
}

/// The sum of a batch shows neither its codec nor most of its bytes.
bool holds_exactly(std::string_view bytes, compression_type type, const sample_records& records) {
  kwire::all_codecs codecs;
  kwire::byte_buffer scratch;
  const kwire::batch_view batch = *kwire::read_batch(bytes);
  const auto is_same = [](const kwire::record_view& built, const sample_record& given) {
    return built.timestamp == given.timestamp && built.key == given.key &&
           built.value == given.value;
  };
  return batch.compression() == type &&
         std::ranges::equal(*batch.records(codecs, scratch), records, is_same);
}

template <class Batches>
void time_batch_build(benchmark::State& state, compression_type type) {
  sample_records records = make_sample_records();
  Batches batches{type};
  std::string_view bytes;
  for ([[maybe_unused]] auto round : state) {
    benchmark::DoNotOptimize(records);
    bytes = batches.build(records);
    benchmark::ClobberMemory();
  }
  if (!holds_exactly(bytes, type, records)) state.SkipWithError("wrong batch");
  report_batch(state, zlib_batches{type}.read(bytes), records);
}

void add_batch_rows(compression_type type) {
  const bool is_plain = type == compression_type::none;
  const std::string codec = is_plain ? "" : "-" + std::string(to_string(type));
  const auto add = [&](const char* work, const char* who, auto* time) {
    benchmark::RegisterBenchmark((work + codec + "/" + who).c_str(), time, type);
  };
  add("batch-read", "kwire", time_batch_read<kwire_batches>);
  if (is_plain) {
    add("batch-read", "kwire-range", time_batch_read<kwire_range_batches>);
    add("batch-read", "kwire-consumer", time_batch_read<kwire_consumer_batches>);
  }
  add("batch-build", "kwire", time_batch_build<kwire_batches>);
  if (type == compression_type::gzip) {
    add("batch-read", "kwire-zlib", time_batch_read<zlib_batches>);
    add("batch-build", "kwire-zlib", time_batch_build<zlib_batches>);
  }
  if (kwire::bench::scale() > 1) return;  // The floor knows only batches of one block.
  add("batch-read", "floor", time_batch_read<floor_batches>);
  add("batch-build", "floor", time_batch_build<floor_batches>);
}

[[maybe_unused]] const bool batch_rows_added = [] {
  using enum compression_type;
  for (const compression_type type : {none, gzip, snappy, lz4, zstd}) add_batch_rows(type);
  return true;
}();

}  // namespace
