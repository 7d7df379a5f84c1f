// Small batches for tests, sound and unsound.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include <kwire/record/batch_builder.hpp>
#include <kwire/record/control.hpp>
#include <kwire/record/message_set_builder.hpp>
#include <kwire/record/record_reader.hpp>

#include "record/describe.hpp"
#include "support/check.hpp"

namespace kwire::test {

inline constexpr compression_type every_compression[] = {
    compression_type::none, compression_type::gzip, compression_type::snappy, compression_type::lz4,
    compression_type::zstd};

inline std::string batch_of(std::initializer_list<record_view> records,
                            const batch_options& options = {},
                            compression_type compression = compression_type::none) {
  batch_builder builder({}, options);
  for (const record_view& record : records) builder.append(record);
  return std::string(ok(builder.finish(shared_codecs(), compression)).bytes());
}

inline std::string messages_of(std::initializer_list<record_view> records,
                               const message_set_options& options = {},
                               compression_type compression = compression_type::none) {
  byte_buffer bytes;
  message_set_builder builder(bytes, options);
  for (const record_view& record : records) builder.append(record);
  return std::string(ok(builder.finish(shared_codecs(), compression)));
}

inline std::string marker_of(const transaction_marker& marker) {
  byte_buffer bytes;
  return std::string(ok(write_transaction_marker(bytes, marker)).bytes());
}

/// With the length and the CRC made right again.
inline std::string resealed(std::string batch) {
  detail::seal_entry(batch.data(), batch.size());
  return batch;
}

template <class Integer>
std::string with_field(std::string batch, std::size_t position, Integer value) {
  detail::store(batch.data() + position, value);
  return resealed(std::move(batch));
}

/// A magic 2 batch at time 1000 around these bytes, whatever they are.
inline std::string batch_around(const std::string& payload, std::int32_t count = 1,
                                compression_type compression = compression_type::none) {
  std::string batch = batch_of({{.timestamp = 1000}}).substr(0, batch_header_size) + payload;
  batch = with_field(batch, detail::batch_layout::record_count, count);
  batch = with_field(batch, detail::batch_layout::last_offset_delta, count - 1);
  return with_field(batch, detail::batch_layout::attributes,
                    static_cast<std::uint16_t>(compression));
}

/// A gzip message around these bytes, whatever they are.
inline std::string wrapper_around(const std::string& inner, const message_set_options& options) {
  byte_buffer compressed;
  ok(gzip_codec().compress(inner, compressed));
  const std::string plain = messages_of({{.value = compressed}}, options);
  const int attributes = plain[detail::legacy_layout::attributes] | 1;
  return with_field(plain, detail::legacy_layout::attributes, static_cast<std::int8_t>(attributes));
}

using offset_list = std::vector<std::int64_t>;

inline offset_list offsets_from(record_reader& reader) {
  offset_list offsets;
  for (const record_view& record : reader) offsets.push_back(record.offset);
  return offsets;
}

inline offset_list offsets_in(const std::string& bytes, record_reader_options options = {}) {
  byte_buffer scratch;
  record_reader reader(bytes, std::move(options), shared_codecs(), scratch);
  offset_list offsets = offsets_from(reader);
  ok(reader.status());
  return offsets;
}

inline error error_reading(const std::string& bytes) {
  byte_buffer scratch;
  record_reader reader(bytes, {}, shared_codecs(), scratch);
  offsets_from(reader);
  return failure(reader.status());
}

}  // namespace kwire::test
