// Changes a batch's header in place, without touching or decompressing its records.
#pragma once

#include <cstdint>
#include <optional>

#include <kwire/core/output.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/batch.hpp>

namespace KWIRE_NAMESPACE {

/// The header fields that `patch_batch` changes. What is left out stays as it is.
struct batch_patch {
  /// Moves the whole batch to start here. A compressed magic 0 or 1 batch does not take it.
  std::optional<std::int64_t> base_offset{};
  /// Moves the whole batch to end here. A compressed magic 0 batch does not take it.
  std::optional<std::int64_t> last_offset{};
  std::optional<std::int32_t> partition_leader_epoch{};

  // The CRC covers the rest, so these cost two passes over the batch: one to check, one to seal.

  std::optional<std::int64_t> producer_id{};
  std::optional<std::int16_t> producer_epoch{};
  std::optional<std::int32_t> base_sequence{};
  std::optional<bool> is_transactional{};
  /// Marks the batch as stamped by the broker, at this time.
  std::optional<std::int64_t> log_append_time{};
  /// Marks the batch as having its records' own times, of which this is the greatest.
  std::optional<std::int64_t> max_timestamp{};
};

namespace detail {

constexpr bool changes_producer(const batch_patch& patch) noexcept {
  return patch.producer_id || patch.producer_epoch || patch.base_sequence || patch.is_transactional;
}

constexpr result<> check_patch(const batch_view& batch, const batch_patch& patch) noexcept {
  if ((patch.base_offset && patch.last_offset) || (patch.log_append_time && patch.max_timestamp)) {
    return error(errc::bad_value, "the patch sets one field in two ways");
  }
  if (batch.magic() == 2) return {};
  if (patch.partition_leader_epoch || changes_producer(patch)) {
    return error(errc::not_in_version, "magic {} has no leader epoch or producer", batch.magic());
  }
  if (batch.magic() == 0 && (patch.log_append_time || patch.max_timestamp)) {
    return error(errc::not_in_version, "magic 0 has no timestamp");
  }
  if (batch.is_compressed() && (patch.base_offset || (patch.last_offset && batch.magic() == 0))) {
    return error(errc::not_in_version, "this offset is inside the compressed magic {} messages",
                 batch.magic());
  }
  return {};
}

constexpr void patch_sealed_fields(char* first, const batch_view& batch,
                                   const batch_patch& patch) noexcept {
  unsigned attributes = batch.attributes();
  if (patch.log_append_time) attributes |= batch_attribute::log_append_time;
  if (patch.max_timestamp) attributes &= ~batch_attribute::log_append_time;
  if (patch.is_transactional) attributes &= ~batch_attribute::transactional;
  if (patch.is_transactional == true) attributes |= batch_attribute::transactional;
  const std::int64_t time =
      patch.log_append_time.value_or(patch.max_timestamp.value_or(batch.max_timestamp()));

  if (batch.magic() == 1) {
    store(first + legacy_layout::attributes, static_cast<std::uint8_t>(attributes));
    store(first + legacy_layout::timestamp, time);
  } else {
    store(first + batch_layout::attributes, static_cast<std::uint16_t>(attributes));
    store(first + batch_layout::max_timestamp, time);
    if (patch.producer_id) store(first + batch_layout::producer_id, *patch.producer_id);
    if (patch.producer_epoch) store(first + batch_layout::producer_epoch, *patch.producer_epoch);
    if (patch.base_sequence) store(first + batch_layout::base_sequence, *patch.base_sequence);
  }
  seal_entry(first, batch.size());
}

constexpr result<batch_view> patch_in_place(char* first, std::size_t size,
                                            const batch_patch& patch) noexcept {
  const result<batch_view> batch = read_batch({first, size});
  if (!batch) return batch;
  if (const result<> allowed = check_patch(*batch, patch); !allowed) return allowed.error();

  const std::int64_t base_offset =
      patch.last_offset ? wrapping_difference(*patch.last_offset, batch->last_offset_delta())
                        : patch.base_offset.value_or(batch->base_offset());
  const result<> range = check_offset_range(base_offset, batch->last_offset_delta());
  if (!range) return range.error();

  if (changes_producer(patch) || patch.log_append_time || patch.max_timestamp) {
    // A new CRC would hide damage that the old one shows.
    if (const result<> crc = batch->check_crc(); !crc) return crc.error();
    patch_sealed_fields(first, *batch, patch);
  }
  store(first + entry_layout::offset, base_offset);
  if (patch.partition_leader_epoch) {
    store(first + batch_layout::leader_epoch, *patch.partition_leader_epoch);
  }
  return batch;
}

}  // namespace detail

/// Changes the header of the batch that `bytes` start with: a buffer, a string or a span. The view
/// borrows them. It fails on a malformed batch, a field that its magic lacks or one that is set in
/// two ways, and then the bytes are as they were.
template <byte_output Bytes>
constexpr result<batch_view> patch_batch(Bytes&& bytes, const batch_patch& patch) noexcept {
  return detail::patch_in_place(detail::as_chars(std::data(bytes)), std::size(bytes), patch);
}

}  // namespace KWIRE_NAMESPACE
