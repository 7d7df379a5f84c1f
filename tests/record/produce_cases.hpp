// Records that a producer might send, and the code that a broker answers each with.
// The live tests put the same cases to real brokers.
#pragma once

#include <string>
#include <vector>

#include <kwire/record/accept.hpp>

#include "record/cases.hpp"

namespace kwire::test {

struct produce_case {
  std::string name;
  std::string records;
  error_code code = error_code::none;
  produce_rules rules{};
  std::vector<std::int32_t> record_indexes{};
};

inline std::vector<produce_case> produce_cases(std::int64_t now) {
  using enum error_code;
  namespace layout = detail::batch_layout;
  constexpr auto gzip = compression_type::gzip;
  constexpr auto lz4 = compression_type::lz4;
  constexpr auto zstd = compression_type::zstd;
  constexpr auto plain = compression_type::none;
  constexpr std::int64_t hour = 3'600'000;

  const record_view keyed{.timestamp = now, .key = "k", .value = "v"};
  const record_view keyless{.timestamp = now + 1, .value = "v"};
  const record_view early{.timestamp = now - 2 * hour, .key = "k"};
  const record_view late{.timestamp = now + 2 * hour, .key = "k"};
  const std::string good = batch_of({keyed, keyless});
  const std::string long_value(3000, 'x');
  const std::string v0 = messages_of({keyed, keyless}, {.magic = 0});
  const std::string v1 = messages_of({keyed, keyless});
  const std::string v1_gzip = messages_of({keyed, keyless}, {}, gzip);
  const auto with_byte = [](std::string bytes, std::size_t position, char byte) {
    bytes.at(position) = byte;
    return bytes;
  };

  const std::string odd_attributes = with_field(good, layout::attributes, std::uint16_t{0x180});

  const produce_rules v2{.produce_version = api_version{2}};
  const produce_rules small{.max_message_bytes = 1000};
  const produce_rules small_and_plain{.max_message_bytes = 1000, .compression = plain};
  const produce_rules compacted{.is_compacted = true};
  const produce_rules stamped{.now = now, .uses_log_append_time = true};
  const produce_rules strict{.now = now,
                             .is_compacted = true,
                             .timestamp_before_max_ms = hour,
                             .timestamp_after_max_ms = hour};
  return {
      {"plain", good},
      {"gzip", batch_of({keyed, keyless}, {}, gzip)},
      {"idempotent",
       batch_of({keyed}, {.producer_id = 9000, .producer_epoch = 0, .base_sequence = 0})},
      {"max time unset", with_field(good, layout::max_timestamp, std::int64_t{-1})},
      {"unknown attributes", odd_attributes},
      {"unknown attributes, stamped", odd_attributes, none, stamped},
      {"record attributes, decompressed",
       batch_of({{.timestamp = now, .attributes = 1}}, {}, lz4),
       none,
       {.compression = plain}},
      {"cut-off tail", good + good.substr(0, 30)},
      {"stamped by the broker", good, none, stamped},
      {"decompressed by the broker", batch_of({keyed}, {}, lz4), none, {.compression = plain}},
      {"compressed by the broker", good, none, {.compression = lz4}},
      {"bare snappy", record_cases().at("medium-snappy-bare")},
      {"lz4 options", record_cases().at("medium-lz4-options")},
      {"stamp with times", batch_of({keyed}, {.log_append_time = now})},

      {"nothing", "", invalid_record},
      {"only a tail", good.substr(0, 70), invalid_record},
      {"two batches", good + good, invalid_record},
      {"magic 1", v1, invalid_record},
      {"magic 3", with_byte(good, 16, 3), corrupt_message},
      {"short length", with_byte(good, 11, 3), corrupt_message},
      {"bad CRC", with_byte(good, 70, '?'), corrupt_message},
      {"base offset", batch_of({keyed}, {.base_offset = 1}), invalid_record},
      {"no records", batch_of({}, {.last_offset = 0}), invalid_record},
      {"gap", batch_of({keyed}, {.last_offset = 1}), invalid_record},
      {"control", batch_of({keyed}, {.is_control = true}), invalid_record},
      {"no sequence", batch_of({keyed}, {.producer_id = 9002, .producer_epoch = 0}),
       invalid_record},
      {"bad record", batch_around(from_hex("0c 00 00 00 06 01 00")), invalid_record},
      {"spare bytes", resealed(good + "x"), invalid_record},
      {"zstd too early",
       batch_of({keyed}, {}, zstd),
       unsupported_compression_type,
       {.produce_version = api_version{6}}},
      {"unknown codec", batch_around(record_bytes(9), 1, compression_type{5}),
       unknown_server_error},
      {"not gzip", batch_around(record_bytes(9), 1, gzip), unknown_server_error},
      {"linked lz4 blocks", batch_around(lz4_frame(record_bytes(200 << 10), {}), 1, lz4),
       unknown_server_error},
      {"too large", batch_of({{.value = long_value}}), message_too_large, small},
      {"too large once plain", batch_of({{.value = long_value}}, {}, gzip), message_too_large,
       small_and_plain},
      {"no key", batch_of({keyless, keyed, keyless}), invalid_record, compacted, {0, 2}},
      {"bad times", batch_of({keyless, early, keyed, late}), invalid_timestamp, strict, {0, 1, 3}},
      {"two hours ahead",
       batch_of({{.timestamp = now + 2 * hour}}),
       invalid_timestamp,
       {.now = now},
       {0}},
      {"stamp by the producer",
       batch_of({keyed}, {.log_append_time = now}),
       invalid_timestamp,
       stamped,
       {0}},

      {"old: magic 0", v0, none, v2},
      {"old: magic 1", v1, none, v2},
      {"old: gzip", v1_gzip, none, v2},
      {"old: magic 2 with zstd", batch_of({keyed}, {}, zstd), none, v2},
      {"old: magic 1 with zstd", with_field(v1, detail::legacy_layout::attributes, std::int8_t{4}),
       invalid_record, v2},
      {"old: mixed magics", v0 + v1, invalid_record, v2},
      {"old: two wrappers", v1_gzip + v1_gzip, invalid_record, v2},
      {"old: other magic inside", record_cases().at("v0-around-v1"), invalid_record, v2},
      {"old: bad inner CRC", record_cases().at("bad-v1-inner-crc"), corrupt_message, v2},
  };
}

}  // namespace kwire::test
