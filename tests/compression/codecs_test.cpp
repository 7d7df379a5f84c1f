#include <cstddef>
#include <random>
#include <string>
#include <vector>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/compression/libdeflate.hpp>

#include "record/cases.hpp"
#include "record/vectors.hpp"

namespace kwire::test {
namespace {

struct adapter {
  std::string name;
  compression_type type;
  codec_ref codec;

  adapter(compression_type usual) : name(to_string(usual)), type(usual), codec(shared_codecs()) {}
  explicit adapter(libdeflate_codec& other) : name("libdeflate"), type(other.type), codec(other) {}
};

adapter libdeflate() {
  static libdeflate_codec codec;
  return adapter(codec);
}

std::vector<adapter> gzip_adapters() {
  return {compression_type::gzip, libdeflate()};
}

std::vector<adapter> every_adapter() {
  using enum compression_type;
  return {gzip, libdeflate(), snappy, lz4, zstd};
}

std::string compressed(const adapter& with, const std::string& bytes) {
  byte_buffer out("before");
  ok(with.codec.compress(with.type, bytes, out));
  REQUIRE(out.view().starts_with("before"));
  return std::string(out.view().substr(6));
}

result<std::string> decompressed(const adapter& with, const std::string& bytes,
                                 std::size_t max_size = std::size_t{1} << 22) {
  const std::vector<char> exact(bytes.begin(), bytes.end());
  byte_buffer out("before");
  const result<> done = with.codec.decompress(with.type, exact, out, max_size);
  REQUIRE(out.view().starts_with("before"));
  REQUIRE((out.capacity() == 6 || out.capacity() - 6 <= max_size));
  if (done) return std::string(out.view().substr(6));
  REQUIRE(out.size() == 6);
  return done.error();
}

std::string noise_of(std::size_t size) {
  std::string bytes(size, '\0');
  std::mt19937 random(1);
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

std::string repeated(const std::string& bytes, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += bytes;
  return all;
}

TEST_CASE("the cap is exact, at sizes around each framing's blocks") {
  for (const std::size_t size : {0U, 1U, 4096U, 32768U, 32769U, 65535U, 65536U, 65537U, 200000U}) {
    for (const std::string& bytes : {noise_of(size), std::string(size, 'x')}) {
      for (const adapter& with : every_adapter()) {
        INFO(with.name, " ", size);
        const std::string packed = compressed(with, bytes);
        CHECK((ok(decompressed(with, packed, size)) == bytes));
        CHECK((ok(decompressed(with, packed, SIZE_MAX)) == bytes));
        if (size == 0) continue;
        CHECK(failure(decompressed(with, packed, size - 1)).code() == errc::limit_exceeded);
      }
    }
  }
}

TEST_CASE("a batch that expands to gigabytes is refused within the cap") {
  const std::string megabyte(1 << 20, '\0');
  const auto refuses = [](const adapter& with, const std::string& bomb) {
    INFO(with.name);
    const std::string bytes = batch_around(bomb, 1, with.type);
    byte_buffer scratch;
    const limits bounds{.max_decompressed_size = 3'000'000};
    CHECK(failure(ok(read_batch(bytes)).records(with.codec, scratch, bounds)).code() ==
          errc::limit_exceeded);
    CHECK(scratch.capacity() <= bounds.max_decompressed_size);
  };
  using enum compression_type;
  for (const adapter& with : gzip_adapters()) {
    refuses(with, repeated(compressed_with(gzip, megabyte), 2048));
  }

  const std::string frame = compressed_with(lz4, megabyte);
  refuses(lz4, frame.substr(0, 7) + repeated(frame.substr(7, frame.size() - 11), 2048) +
                   std::string(4, '\0'));

  // One frame with no stated size, whose blocks each repeat a byte 128 Ki times.
  refuses(zstd, from_hex("28b52ffd 00 58") + repeated(from_hex("020010 00"), 32767) +
                    from_hex("030010 00"));
  refuses(zstd, repeated(compressed_with(zstd, megabyte), 4096));

  // Snappy cannot expand more than 22 times, so its gigabytes can only be claimed.
  refuses(snappy, from_hex("ffffffff0f 00 00"));
  refuses(snappy, repeated(compressed_with(snappy, megabyte), 16));
}

TEST_CASE("a size that a block or a frame could not reach is not allocated") {
  byte_buffer out;
  CHECK(failure(snappy_codec().decompress(from_hex("80808020 00 00"), out, SIZE_MAX)).code() ==
        errc::bad_compression);
  const std::string frame = from_hex("28b52ffd a0 00000004 090000 78");
  CHECK(failure(zstd_codec().decompress(frame, out, SIZE_MAX)).code() == errc::bad_compression);
  CHECK(out.capacity() == 0);
}

TEST_CASE("a zstd frame that holds more than it states is corrupt, whatever the cap") {
  const std::string frame = from_hex("28b52ffd 80 00 01000000 110000 7878");
  for (const std::size_t cap : {1U, 2U, 100U}) {
    CHECK(failure(decompressed(compression_type::zstd, frame, cap)).code() ==
          errc::bad_compression);
  }
}

TEST_CASE("a zstd frame from before 1.0 is refused, however libzstd was built") {
  const std::string frame = from_hex("27b52ffd 20 01 400001 78 c00000");
  CHECK(failure(decompressed(compression_type::zstd, frame)).code() == errc::bad_compression);
}

TEST_CASE("each gzip codec reads the members of both, and ignores what follows them") {
  const std::string bytes = record_bytes(50'000);
  std::string members;
  for (const adapter& with : gzip_adapters()) {
    members += compressed(with, "") + compressed(with, bytes);
  }
  for (const adapter& with : gzip_adapters()) {
    INFO(with.name);
    CHECK((ok(decompressed(with, members + "junk after the stream")) == bytes + bytes));
    CHECK((ok(decompressed(with, members, 2 * bytes.size())) == bytes + bytes));
    CHECK(failure(decompressed(with, members, 2 * bytes.size() - 1)).code() ==
          errc::limit_exceeded);
    CHECK(failure(decompressed(with, members + members.substr(0, 19))).code() ==
          errc::bad_compression);
  }
}

TEST_CASE("a damaged gzip member is an error, or gives the same bytes") {
  const std::string bytes = record_bytes(300);
  for (const adapter& with : gzip_adapters()) {
    const std::string packed = compressed(with, bytes);
    for (std::size_t position = 0; position < packed.size(); ++position) {
      INFO(with.name, " ", position);
      std::string damaged = packed;
      damaged[position] ^= 4;
      const result<std::string> plain = decompressed(with, damaged);
      CHECK((plain ? *plain == bytes : plain.error().code() == errc::bad_compression));
      if (position + 8 >= packed.size()) CHECK_FALSE(plain.has_value());
    }
  }
}

TEST_CASE("libdeflate reads Kafka's gzip batches as zlib does") {
  const auto described = [](const std::string& bytes, const adapter& with) {
    byte_buffer scratch;
    record_reader reader(bytes, {}, with.codec, scratch);
    std::string text;
    for (const record_view& record : reader) text += describe_record(record);
    ok(reader.status());
    return text;
  };
  for (const std::string& name : committed_vectors().cases("gzip")) {
    CAPTURE(name);
    const std::string bytes = committed_vectors().bytes(name + "/bytes");
    CHECK(described(bytes, libdeflate()) == described(bytes, compression_type::gzip));
  }
}

TEST_CASE("a stream that is cut off is an error, and the codec works on") {
  const std::string bytes = record_bytes(300);
  for (const adapter& with : every_adapter()) {
    const std::string packed = compressed(with, bytes);
    for (std::size_t size = 0; size < packed.size(); ++size) {
      INFO(with.name, " ", size);
      if (with.name == "snappy" && size == 16) continue;  // A whole stream of no block.
      CHECK(failure(decompressed(with, packed.substr(0, size))).code() == errc::bad_compression);
    }
    CHECK(ok(decompressed(with, packed)) == bytes);
  }
}

TEST_CASE("we read every kind of frame with independent blocks that liblz4 writes") {
  const std::string bytes = record_bytes(300'000) + noise_of(70'000) + record_bytes(70'000);
  for (unsigned kind = 0; kind < 32; kind += 3) {
    LZ4F_frameInfo_t info{};
    info.blockSizeID = static_cast<LZ4F_blockSizeID_t>(4 + (kind & 3));
    info.blockMode = LZ4F_blockIndependent;
    info.contentChecksumFlag = static_cast<LZ4F_contentChecksum_t>((kind >> 2) & 1);
    info.blockChecksumFlag = static_cast<LZ4F_blockChecksum_t>((kind >> 3) & 1);
    info.contentSize = kind >> 4;
    CAPTURE(kind);
    CHECK((ok(decompressed(compression_type::lz4, lz4_frame(bytes, info), bytes.size())) == bytes));
  }
}

TEST_CASE("an lz4 block's checksum is checked, at every length") {
  for (std::size_t size = 1; size < 70; ++size) {
    std::string frame = lz4_frame(noise_of(size), lz4_with_every_option());
    CHECK(ok(decompressed(compression_type::lz4, frame)) == noise_of(size));
    frame[frame.size() - 13] ^= 1;
    CHECK(failure(decompressed(compression_type::lz4, frame)).code() == errc::bad_compression);
  }
}

// Reading on would let validation pass a batch that no Java consumer can read.
TEST_CASE("an empty stored block ends an lz4 frame, as it does for Java") {
  std::string frame = compressed_with(compression_type::lz4, "bytes");
  const std::size_t end_mark = frame.size() - 4;
  frame.insert(end_mark, from_hex("00 00 00 80  01 00 00 80 21"));
  CHECK(ok(decompressed(compression_type::lz4, frame)) == "bytes");
}

TEST_CASE("an lz4 frame with a dictionary is refused") {
  LZ4F_frameInfo_t info{};
  info.dictID = 5;
  CHECK(failure(decompressed(compression_type::lz4, lz4_frame("bytes", info))).code() ==
        errc::bad_compression);
}

TEST_CASE("a level is used, and one that the codec lacks is an error") {
  std::string words;
  std::mt19937 random(1);
  while (words.size() < 50'000) words += "word-" + std::to_string(random() % 300) + ' ';
  const auto size_with = [&words](auto codec) {
    byte_buffer out;
    ok(codec.compress(words, out));
    CHECK((ok(decompressed(codec.type, std::string(out.view()))) == words));
    return out.size();
  };
  CHECK(size_with(gzip_codec(9)) < size_with(gzip_codec(1)));
  CHECK(size_with(libdeflate_codec(12)) < size_with(libdeflate_codec()));
  CHECK(size_with(lz4_codec(12)) < size_with(lz4_codec()));
  CHECK(size_with(zstd_codec(15)) < size_with(zstd_codec(-5)));

  byte_buffer out;
  CHECK(failure(gzip_codec(10).compress(words, out)).code() == errc::bad_value);
  CHECK(failure(libdeflate_codec(13).compress(words, out)).code() == errc::bad_value);
  CHECK(failure(lz4_codec(0).compress(words, out)).code() == errc::bad_value);
  CHECK(failure(zstd_codec(23).compress(words, out)).code() == errc::bad_value);
}

TEST_CASE("a codec can be moved after use, and into a set") {
  gzip_codec gzip(1);
  byte_buffer first;
  ok(gzip.compress("bytes", first));
  codec_set codecs(std::move(gzip), zstd_codec(5));
  byte_buffer second;
  ok(codec_ref(codecs).compress(compression_type::gzip, "bytes", second));
  CHECK(first == second);
  CHECK(failure(codec_ref(codecs).compress(compression_type::lz4, "bytes", second)).code() ==
        errc::missing_codec);
}

struct careless_codec {
  static constexpr compression_type type = compression_type::gzip;

  static result<> compress(any_bytes input, byte_buffer& out) {
    out.append(input);
    return {};
  }
  static result<> decompress(any_bytes input, byte_buffer& out, std::size_t /*max_size*/) {
    return compress(input, out);
  }
};

TEST_CASE("the cap holds for a codec that ignores it") {
  careless_codec codec;
  byte_buffer out;
  CHECK(failure(codec_ref(codec).decompress(codec.type, "bytes", out, 4)).code() ==
        errc::limit_exceeded);
  CHECK(out.empty());
}

}  // namespace
}  // namespace kwire::test
