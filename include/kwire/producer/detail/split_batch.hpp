// Halves a batch that a broker finds too large.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <kwire/producer/pending_batch.hpp>
#include <kwire/record/record_reader.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Takes the first half of the records out of `batch`, which is finished, and returns them.
/// After an error `batch` is as it was.
inline result<pending_batch> split_batch(pending_batch& batch, codec_ref codecs) {
  const auto whole = batch.records.finish();
  if (!whole) return whole.error();
  const std::size_t half = batch.tokens.size() / 2;

  const batch_options options{.is_transactional = whole->is_transactional()};
  pending_batch first{.destination = batch.destination,
                      .records = batch_builder(byte_buffer(), options),
                      .created_at = batch.created_at};
  batch_builder second(byte_buffer(), options);
  byte_buffer scratch;
  // These bytes are our own, so their size needs no limit.
  record_reader reader(whole->bytes(), {}, codecs, scratch, {.max_decompressed_size = INT32_MAX});
  for (record_view record : reader) {
    const auto index = static_cast<std::size_t>(std::exchange(record.offset, -1));
    (index < half ? first.records : second).append(record);
  }
  if (const result<> read = reader.status(); !read) return read.error();

  const auto middle = batch.tokens.begin() + static_cast<std::ptrdiff_t>(half);
  first.tokens.assign(batch.tokens.begin(), middle);
  batch.tokens.erase(batch.tokens.begin(), middle);
  batch.records = std::move(second);
  return first;
}

}  // namespace KWIRE_NAMESPACE::detail
