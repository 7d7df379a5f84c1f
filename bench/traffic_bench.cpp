// Uneven records, as services send them: in one large batch, in a Fetch response and in a Produce
// request. Each input has about 8,000, which is more than a branch predictor can learn.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>

#include <kwire/checksum/crc32c.hpp>
#include <kwire/messages/fetch.hpp>
#include <kwire/messages/produce.hpp>
#include <kwire/protocol/encode_frames.hpp>
#include <kwire/record/batch_builder.hpp>
#include <kwire/record/record_reader.hpp>
#include <kwire/schema/scan.hpp>

#include "record_digest.hpp"
#include "row.hpp"

namespace kwire::bench {
namespace {

using record_list = std::vector<record_view>;

constexpr int partitions_per_topic = 10;

int topic_count() {
  return 10 * scale();
}

/// Makes records, and owns their bytes.
class record_source {
 public:
  /// Values of 1 to 400 bytes, a third of the keys null, 0 to 3 headers, and rising times.
  record_list take(int least, int most) {
    record_list records(static_cast<std::size_t>(random_.between(least, most)));
    for (record_view& record : records) {
      time_ += random_.between(0, 20);
      record.timestamp = time_;
      if (!random_.one_in(3)) record.key = text(4, 40);
      record.value = text(1, 400);
      record.headers = headers();
    }
    return records;
  }

  dice& random() { return random_; }

 private:
  bytes_view text(int least, int most) { return texts_.emplace_back(random_.letters(least, most)); }

  /// No key comes twice in a record, since one peer keeps its headers in a map.
  record_header_range headers() {
    constexpr std::array<std::string_view, 5> keys{"traceparent", "content-type", "id",
                                                   "x-correlation-id", "tenant"};
    std::vector<record_header_view>& list = header_lists_.emplace_back();
    auto key = static_cast<std::size_t>(random_.between(0, 4));
    for (int left = random_.between(0, 3); left > 0; --left)
      list.push_back({keys[key++ % keys.size()], text(1, 55)});
    return list;
  }

  dice random_;
  std::int64_t time_ = 1'700'000'000'000;
  std::deque<std::string> texts_;
  std::deque<std::vector<record_header_view>> header_lists_;
};

std::uint64_t expected_digest(const record_list& records, std::int64_t offset) {
  std::uint64_t sum = 0;
  for (record_view record : records) {
    record.offset = offset++;
    sum += digest(record);
  }
  return sum;
}

KWIRE_NOINLINE bytes_view build_batch(byte_buffer& out, const record_list& records,
                                      const batch_options& options = {}) {
  out.clear();
  batch_builder builder(out, options);
  for (const record_view& record : records) builder.append(record);
  return builder.finish()->bytes();
}

KWIRE_NOINLINE std::uint64_t read_by_batch(bytes_view bytes) {
  std::uint64_t sum = 0;
  batch_reader batches(bytes);
  for (const batch_view& batch : batches)
    batch.for_each_record([&sum](const record_view& record) { sum += digest(record); }).value();
  batches.status().value();
  return sum;
}

KWIRE_NOINLINE std::uint64_t read_as_consumer(bytes_view bytes) {
  std::uint64_t sum = 0;
  record_reader records(bytes);
  for (const record_view& record : records) sum += digest(record);
  records.status().value();
  return sum;
}

using records_reader = std::uint64_t (*)(bytes_view);

struct uneven_batch {
  uneven_batch() {
    build_batch(bytes, records);
    share_input("batch-uneven", bytes.view());
  }

  record_source source;
  record_list records = source.take(8000 * scale(), 8000 * scale());
  byte_buffer bytes;
};

void time_uneven_read(benchmark::State& state, records_reader read) {
  const uneven_batch given;
  std::uint64_t sum = 0;
  for ([[maybe_unused]] auto round : state) {
    sum = read(given.bytes);
    benchmark::DoNotOptimize(sum);
    benchmark::ClobberMemory();
  }
  report(state, sum, expected_digest(given.records, 0), given.bytes.size());
}

/// The sum of a batch shows few of its bytes.
bool holds_records(bytes_view batch, const record_list& records) {
  const auto is_same = [](record_view built, const record_view& given) {
    built.offset = given.offset;
    return built == given;
  };
  return std::ranges::equal(*read_batch(batch)->records(), records, is_same);
}

void time_uneven_build(benchmark::State& state) {
  uneven_batch given;
  for ([[maybe_unused]] auto round : state) {
    build_batch(given.bytes, given.records);
    benchmark::ClobberMemory();
  }
  if (!holds_records(given.bytes, given.records)) state.SkipWithError("wrong batch");
  report(state, read_by_batch(given.bytes), expected_digest(given.records, 0), given.bytes.size());
}

template <class Form>
std::uint64_t partition_digest(const basic_fetch_response_partition<Form>& partition) {
  return static_cast<std::uint64_t>(partition.high_watermark + partition.partition_index +
                                    static_cast<int>(partition.error_code));
}

/// Each partition has 2 to 6 batches of 1 to 40 records.
struct fetched_traffic {
  fetched_traffic() {
    std::deque<std::string> logs;
    std::deque<std::vector<fetch_response_partition_view>> partition_lists;
    std::vector<fetch_response_topic_view> topics;
    for (int topic = 0; topic < topic_count(); ++topic) {
      auto& partitions = partition_lists.emplace_back();
      for (int index = 0; index < partitions_per_topic; ++index)
        partitions.push_back(fill(index, logs.emplace_back()));
      topics.push_back({.topic_id = {1, topic + 1}, .partitions = partitions});
    }
    encode(bytes, fetch_response_view{.session_id = 77, .responses = topics}, version).value();
    share_input("fetch-response", bytes.view());
  }

  fetch_response_partition_view fill(int index, std::string& log) {
    std::int64_t offset = source.random().between(0, 1'000'000'000);
    byte_buffer batch;
    for (int left = source.random().between(2, 6); left > 0; --left) {
      const record_list records = source.take(1, 40);
      log += build_batch(batch, records, {.base_offset = offset, .partition_leader_epoch = 3});
      expected += expected_digest(records, offset);
      offset += std::ssize(records);
    }
    const fetch_response_partition_view partition{.partition_index = index,
                                                  .high_watermark = offset,
                                                  .last_stable_offset = offset,
                                                  .log_start_offset = 0,
                                                  .records = log};
    expected += partition_digest(partition);
    return partition;
  }

  record_source source;
  api_version version{15};
  byte_buffer bytes;
  std::uint64_t expected = 0;
};

void time_fetch_response(benchmark::State& state, records_reader read) {
  fetched_traffic given;
  benchmark::DoNotOptimize(given.version);  // It is a run-time value, as for users.
  std::uint64_t sum = 0;
  const auto on_partition = [&](const fetch_response_partition_view& partition) {
    sum += partition_digest(partition);
    if (partition.records) sum += read(*partition.records);
  };
  for ([[maybe_unused]] auto round : state) {
    sum = 0;
    scan<fetch_response>(given.bytes, given.version, on_partition).value();
    benchmark::DoNotOptimize(sum);
    benchmark::ClobberMemory();
  }
  report(state, sum, given.expected, given.bytes.size());
}

/// Each partition has one batch of 1 to 160 records. As on every side, the batches are built in
/// buffers of their own, and then copied into one frame.
class produced_traffic {
 public:
  produced_traffic() {
    const auto count = static_cast<std::size_t>(topic_count()) * partitions_per_topic;
    buffers_.resize(count);
    for (std::size_t slot = 0; slot < count; ++slot) {
      records_.push_back(source_.take(1, 160));
      partitions_.push_back({.index = static_cast<std::int32_t>(slot % partitions_per_topic)});
    }
    for (std::size_t first = 0; first < count; first += partitions_per_topic) {
      const std::span<const produce_request_partition_view> own(&partitions_[first],
                                                                partitions_per_topic);
      const std::string& name = names_.emplace_back(source_.random().letters(5, 55));
      topics_.push_back({.name = name, .partition_data = own});
    }
    benchmark::DoNotOptimize(header_.version);
  }

  bytes_view build() {
    for (std::size_t slot = 0; slot < partitions_.size(); ++slot)
      partitions_[slot].records = build_batch(buffers_[slot], records_[slot]);
    const produce_request_view request{.acks = -1, .timeout_ms = 30000, .topic_data = topics_};
    frame_.clear();
    encode_request(frame_, header_, request).value();
    return frame_;
  }

  /// Whether the frame has a batch of each partition's records, in order.
  [[nodiscard]] bool is_complete() const {
    std::size_t position = 0;
    for (std::size_t slot = 0; slot < records_.size(); ++slot) {
      position = frame_.view().find(buffers_[slot].view(), position);
      if (position == std::string_view::npos) return false;
      if (!holds_records(buffers_[slot], records_[slot])) return false;
    }
    return true;
  }

 private:
  record_source source_;
  std::vector<record_list> records_;
  std::vector<byte_buffer> buffers_;
  std::deque<std::string> names_;
  std::vector<produce_request_partition_view> partitions_;
  std::vector<produce_request_topic_view> topics_;
  request_header header_{.version = api_version{9}, .correlation_id = 7, .client_id = "bench"};
  byte_buffer frame_;
};

void time_produce_request(benchmark::State& state) {
  produced_traffic traffic;
  const std::string first(traffic.build());
  share_input("produce-request", first);
  bytes_view frame;
  for ([[maybe_unused]] auto round : state) {
    frame = traffic.build();
    benchmark::ClobberMemory();
  }
  if (!traffic.is_complete()) state.SkipWithError("wrong request");
  report(state, crc32c(frame), crc32c(first), first.size());
}

[[maybe_unused]] const bool traffic_rows_added = [] {
  using benchmark::RegisterBenchmark;
  RegisterBenchmark("batch-read-uneven/kwire", time_uneven_read, read_by_batch);
  RegisterBenchmark("batch-read-uneven/kwire-consumer", time_uneven_read, read_as_consumer);
  RegisterBenchmark("batch-build-uneven/kwire", time_uneven_build);
  RegisterBenchmark("fetch-response-read/kwire", time_fetch_response, read_by_batch);
  RegisterBenchmark("fetch-response-read/kwire-consumer", time_fetch_response, read_as_consumer);
  RegisterBenchmark("produce-request-build/kwire", time_produce_request);
  return true;
}();

}  // namespace
}  // namespace kwire::bench
