// Sample batches, and the repair of mutated bytes that have a CRC.
#include "batches.hpp"

#include <kwire/log/producer_snapshot.hpp>
#include <kwire/record/batch_builder.hpp>
#include <kwire/record/control.hpp>
#include <kwire/record/message_set_builder.hpp>

namespace kwire::fuzz {
namespace {

template <class Builder>
void add_sample_records(Builder& builder, record_header_range headers) {
  builder.append({.timestamp = 1000, .key = "key", .value = "value", .headers = headers});
  builder.append({.timestamp = 900, .key = "gone", .value = null});
  builder.append({.timestamp = 70000, .key = "key", .value = ""});
}

/// The value takes what the key leaves.
void repair_legacy_message(std::span<char> message, bool may_nest) {
  const std::int8_t magic = detail::magic_of(message.data());
  if (message.size() < detail::legacy_layout::overhead(magic)) return;
  const std::size_t room = message.size() - detail::legacy_layout::overhead(magic);
  char* const key = message.data() + detail::legacy_layout::key(magic);
  const auto stated = detail::load<std::uint32_t>(key);
  if (stated > room) detail::store(key, std::int32_t{-1});
  const std::size_t value_size = stated > room ? room : room - stated;
  if (value_size == 0) return;
  const std::span<char> value = message.last(value_size);
  detail::store(value.data() - sizeof(std::int32_t), static_cast<std::int32_t>(value_size));
  if (may_nest) repair_batches(value, false);
}

}  // namespace

std::string sample_batch(std::int8_t magic, compression_type compression, std::int64_t offset) {
  copying_codec codec;
  byte_buffer bytes;
  if (magic == 2) {
    const record_header_view headers[] = {{"trace", "7f3a"}, {"", null}};
    batch_builder builder(bytes, {.base_offset = offset, .partition_leader_epoch = 1});
    add_sample_records(builder, headers);
    must(builder.finish(codec, compression), "a sample batch can be built");
  } else {
    message_set_builder builder(bytes, {.magic = magic, .base_offset = offset});
    add_sample_records(builder, {});
    must(builder.finish(codec, compression), "a sample message set can be built");
  }
  return std::string(bytes.view());
}

std::string sample_transaction(std::int64_t offset, bool is_commit) {
  byte_buffer bytes;
  batch_builder builder(bytes, {.base_offset = offset,
                                .partition_leader_epoch = 1,
                                .producer_id = 7,
                                .producer_epoch = 0,
                                .base_sequence = 0,
                                .is_transactional = true});
  add_sample_records(builder, {});
  must(builder.finish(), "a sample transaction can be built");
  must(write_transaction_marker(bytes, {.offset = offset + 3,
                                        .timestamp = 80000,
                                        .partition_leader_epoch = 1,
                                        .producer_id = 7,
                                        .producer_epoch = 0,
                                        .is_commit = is_commit}),
       "a sample marker can be built");
  return std::string(bytes.view());
}

void repair_batches(std::span<char> bytes, bool may_nest) {
  constexpr std::size_t least = detail::legacy_layout::overhead(0);
  while (bytes.size() >= least) {
    const auto length = detail::load<std::uint32_t>(bytes.data() + detail::entry_layout::length);
    const std::uint64_t stated = std::uint64_t{length} + detail::entry_layout::prefix_size;
    const bool leaves_another = stated >= least && stated + least <= bytes.size();
    const std::size_t size = leaves_another ? static_cast<std::size_t>(stated) : bytes.size();
    if (detail::magic_of(bytes.data()) != 2) repair_legacy_message(bytes.first(size), may_nest);
    detail::seal_entry(bytes.data(), size);
    bytes = bytes.subspan(size);
  }
}

void repair_batches_after_choice(std::string& input) {
  if (!input.empty()) repair_batches(std::span(input).subspan(1));
}

void repair_producer_snapshot(std::span<char> bytes) {
  if (bytes.size() < detail::producer_snapshot_entries_at) return;
  const std::span<char> checked = bytes.subspan(detail::producer_snapshot_count_at);
  const std::size_t count = checked.size() / detail::producer_snapshot_entry_size;
  detail::store(checked.data(), static_cast<std::int32_t>(count));
  detail::store(bytes.data() + detail::producer_snapshot_crc_at, crc32c(checked));
}

}  // namespace kwire::fuzz
