// Inputs on which other codecs have failed. The live tests show each to Java as well.
#pragma once

#include <map>
#include <string>

#include <lz4frame.h>
#include <snappy-c.h>
#include <zstd.h>

#include "record/samples.hpp"

namespace kwire::test {

/// The bytes of one record whose value is this long.
inline std::string record_bytes(std::size_t value_size) {
  std::string value;
  for (int i = 0; value.size() < value_size; ++i) value += std::to_string(i % 1000) + ',';
  value.resize(value_size);
  return batch_of({{.timestamp = 1000, .value = value}}).substr(batch_header_size);
}

inline std::string bare_snappy_block(const std::string& bytes) {
  std::size_t size = snappy_max_compressed_length(bytes.size());
  std::string block(size, '\0');
  REQUIRE(snappy_compress(bytes.data(), bytes.size(), block.data(), &size) == SNAPPY_OK);
  return block.substr(0, size);
}

inline std::string sized_snappy_blocks(const std::string& bytes, std::size_t block_size) {
  std::string stream = from_hex("82 53 4e 41 50 50 59 00  00000001 00000001");
  for (std::size_t start = 0; start < bytes.size(); start += block_size) {
    const std::string block = bare_snappy_block(bytes.substr(start, block_size));
    char length[4];
    detail::store(length, static_cast<std::int32_t>(block.size()));
    stream += std::string(length, 4) + block;
  }
  return stream;
}

/// A standard frame, by liblz4's own framing.
inline std::string lz4_frame(const std::string& bytes, const LZ4F_frameInfo_t& info) {
  LZ4F_preferences_t preferences{};
  preferences.frameInfo = info;
  std::string frame(LZ4F_compressFrameBound(bytes.size(), &preferences), '\0');
  const std::size_t size =
      LZ4F_compressFrame(frame.data(), frame.size(), bytes.data(), bytes.size(), &preferences);
  REQUIRE(LZ4F_isError(size) == 0);
  return frame.substr(0, size);
}

inline LZ4F_frameInfo_t lz4_with_every_option() {
  LZ4F_frameInfo_t info{};
  info.blockSizeID = LZ4F_max256KB;
  info.blockMode = LZ4F_blockIndependent;
  info.contentChecksumFlag = LZ4F_contentChecksumEnabled;
  info.blockChecksumFlag = LZ4F_blockChecksumEnabled;
  info.contentSize = 1;  // liblz4 puts the true one.
  return info;
}

inline std::string zstd_frame_without_size(const std::string& bytes) {
  ZSTD_CCtx* const context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 0);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(ZSTD_compress2(context, frame.data(), frame.size(), bytes.data(), bytes.size()));
  ZSTD_freeCCtx(context);
  REQUIRE(ZSTD_getFrameContentSize(frame.data(), frame.size()) == ZSTD_CONTENTSIZE_UNKNOWN);
  return frame;
}

inline std::string compressed_with(compression_type type, const std::string& bytes) {
  byte_buffer out;
  ok(codec_ref(shared_codecs()).compress(type, bytes, out));
  return std::string(out.view());
}

/// The byte has five bits for a power of two above 1 KiB, and three for eighths of it.
inline std::string zstd_frame_with_window(const std::string& bytes, char window_descriptor) {
  return zstd_frame_without_size(bytes).replace(5, 1, 1, window_descriptor);
}

inline std::map<std::string, std::string> make_record_cases() {
  using enum compression_type;
  std::map<std::string, std::string> cases;
  const record_header_view headers[] = {{"a", "1"}, {"b", "2"}, {"a", "3"}};
  const std::string three = batch_of({{.timestamp = 30}, {.timestamp = 50}, {.timestamp = 40}});

  cases["wide-time-delta"] = batch_around(from_hex("1a 00 808080808002 00 026b 0276 00"));
  cases["repeated-header"] = batch_of({{.headers = headers}});
  cases["three-times"] = three;
  cases["max-time-unset"] =
      with_field(three, detail::batch_layout::max_timestamp, std::int64_t{-1});
  for (const std::size_t size : {5U, 12U, 17U, 60U}) {
    cases["tail-" + std::to_string(size)] = three + three.substr(0, size);
  }
  cases["compacted"] = batch_of({{.offset = 11}}, {.base_offset = 10, .last_offset = 14});
  cases["emptied"] = batch_of({}, {.base_offset = 10, .last_offset = 14});
  cases["padded-varints"] = batch_around(from_hex("9800 00 808000 8000 8100 8200 76 00"));
  cases["other-negative-null"] = batch_around(from_hex("0c 00 00 00 03 7f 00"));

  const std::string medium = record_bytes(40 << 10);
  const std::string head = medium.substr(0, 100);
  const std::string rest = medium.substr(100);
  cases["medium"] = batch_around(medium);
  cases["medium-snappy-bare"] = batch_around(bare_snappy_block(medium), 1, snappy);
  cases["medium-snappy-sized"] = batch_around(sized_snappy_blocks(medium, 30000), 1, snappy);
  for (const compression_type type : {gzip, snappy, zstd}) {
    cases["medium-" + std::string(to_string(type)) + "-twice"] =
        batch_around(compressed_with(type, head) + compressed_with(type, rest), 1, type);
  }
  for (const compression_type type : {gzip, lz4}) {
    cases["medium-" + std::string(to_string(type)) + "-junk"] =
        batch_around(compressed_with(type, medium) + "junk after the stream", 1, type);
  }
  std::string frame = lz4_frame(medium, lz4_with_every_option());
  cases["medium-lz4-options"] = batch_around(frame, 1, lz4);
  frame.back() ^= 1;
  cases["medium-lz4-bad-content-checksum"] = batch_around(frame, 1, lz4);
  const std::string skippable = from_hex("5a2a4d18 03000000 616263");
  cases["medium-zstd-skippable"] =
      batch_around(skippable + compressed_with(zstd, medium) + skippable, 1, zstd);
  cases["medium-zstd-widest"] = batch_around(zstd_frame_with_window(medium, '\x88'), 1, zstd);
  cases["medium-snappy-version-0"] =
      batch_around(compressed_with(snappy, medium).replace(8, 4, 4, '\0'), 1, snappy);

  cases["bad-stream-zstd-too-wide"] = batch_around(zstd_frame_with_window(medium, '\x89'), 1, zstd);
  cases["bad-stream-zstd-junk"] = batch_around(compressed_with(zstd, medium) + "junk too", 1, zstd);
  cases["bad-stream-lz4-linked"] = batch_around(lz4_frame(record_bytes(70'000), {}), 1, lz4);

  cases["large-lz4"] = batch_around(compressed_with(lz4, record_bytes(200 << 10)), 1, lz4);
  cases["large-zstd-unsized"] =
      batch_around(zstd_frame_without_size(record_bytes(2 << 20)), 1, zstd);
  cases["v0-lz4"] = messages_of({{.value = "v"}}, {.magic = 0}, lz4);

  const std::string inner = messages_of({{.timestamp = 5}, {.offset = 2, .timestamp = 6}});
  cases["v1-gap"] = wrapper_around(inner, {.base_offset = 12});
  cases["v1-wrapper-at-0"] = wrapper_around(inner, {.base_offset = 0});
  cases["v1-appended"] = wrapper_around(inner, {.base_offset = 2, .log_append_time = 99});
  cases["v1-inner-tail"] = wrapper_around(inner + inner.substr(0, 20), {.base_offset = 2});
  cases["v0-around-v1"] = wrapper_around(inner, {.magic = 0, .base_offset = 2});
  cases["v1-around-v0"] =
      wrapper_around(messages_of({{}}, {.magic = 0}), {.base_offset = 2, .log_append_time = 99});
  cases["v1-spare-bytes"] = resealed(messages_of({{.value = "v"}}) + "spare");

  cases["bad-v1-wrapper-too-low"] = wrapper_around(inner, {.base_offset = 1});
  cases["bad-v1-empty-wrapper"] = wrapper_around("", {});
  cases["bad-v1-nested"] = wrapper_around(cases["v1-gap"], {.base_offset = 12});
  cases["bad-v1-inner-crc"] = wrapper_around(inner.substr(0, inner.size() - 1) + '\xfe', {});
  cases["bad-v1-null-wrapper"] =
      with_field(messages_of({{}}), detail::legacy_layout::attributes, std::int8_t{1});
  cases["bad-v1-zstd"] =
      with_field(cases["v1-gap"], detail::legacy_layout::attributes, std::int8_t{4});
  return cases;
}

inline const std::map<std::string, std::string>& record_cases() {
  static const auto cases = make_record_cases();
  return cases;
}

}  // namespace kwire::test
