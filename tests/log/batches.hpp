// Short ways to make the batches that log tests need.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kwire/record/batch_builder.hpp>
#include <kwire/record/control.hpp>

namespace kwire::test {

struct plain_record {
  std::optional<std::string> key = "key";
  std::optional<std::string> value = "value";
  std::int64_t timestamp = 1000;
};

inline record_view view_of(const plain_record& record) {
  record_view view{.timestamp = record.timestamp};
  if (record.key) view.key = bytes_view(*record.key);
  if (record.value) view.value = bytes_view(*record.value);
  return view;
}

inline std::string make_batch(const batch_options& options,
                              const std::vector<plain_record>& records = {{}},
                              codec_ref codecs = {},
                              compression_type compression = compression_type::none) {
  byte_buffer bytes;
  batch_builder builder(bytes, options);
  for (const plain_record& record : records) builder.append(view_of(record));
  return std::string(builder.finish(codecs, compression)->bytes());
}

inline batch_options in_transaction(std::int64_t offset, std::int64_t producer_id,
                                    std::int32_t sequence = 0) {
  return {.base_offset = offset,
          .producer_id = producer_id,
          .producer_epoch = 0,
          .base_sequence = sequence,
          .is_transactional = true};
}

inline std::string make_marker(const transaction_marker& marker) {
  byte_buffer bytes;
  return std::string(write_transaction_marker(bytes, marker)->bytes());
}

inline std::string make_marker(std::int64_t offset, std::int64_t producer_id, bool is_commit) {
  return make_marker({.offset = offset,
                      .timestamp = 1000,
                      .producer_id = producer_id,
                      .producer_epoch = 0,
                      .is_commit = is_commit});
}

}  // namespace kwire::test
