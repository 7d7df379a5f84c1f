#include "record/vectors.hpp"

#include <random>
#include <string>
#include <vector>

#include "record/samples.hpp"

namespace kwire::test {
namespace {

/// Reads a copy with no byte to spare, so that a sanitizer sees any read past the end.
bool reads_cleanly(const std::string& bytes) {
  const std::vector<char> exact(bytes.begin(), bytes.end());
  byte_buffer scratch;
  record_reader reader(exact, {}, shared_codecs(), scratch, {.max_decompressed_size = 1 << 17});
  for (const record_view& record : reader) {
    REQUIRE(std::distance(record.headers.begin(), record.headers.end()) == record.headers.size());
  }
  return reader.status().has_value();
}

std::string first_batch_of(const std::string& name) {
  const std::string bytes = committed_vectors().bytes(name + "/bytes");
  return std::string(ok(read_batch(bytes)).bytes());
}

TEST_CASE("we read from Kafka's batches what Kafka reads") {
  CHECK(committed_vectors().cases().size() == 64);
  check_reading(committed_vectors());
}

TEST_CASE("we build the bytes that Kafka builds") {
  check_building(committed_vectors());
}

TEST_CASE("we filter and convert to the bytes that Kafka does") {
  check_rewriting(committed_vectors());
}

TEST_CASE("a transaction marker is Kafka's, both ways") {
  for (const bool is_commit : {true, false}) {
    const std::string bytes = first_batch_of(is_commit ? "marker-commit" : "marker-abort");
    const transaction_marker marker{.offset = 41,
                                    .timestamp = 1'700'000'000'000,
                                    .partition_leader_epoch = 5,
                                    .producer_id = 7,
                                    .producer_epoch = 3,
                                    .is_commit = is_commit,
                                    .coordinator_epoch = 9};
    CHECK(ok(read_transaction_marker(ok(read_batch(bytes)))) == marker);
    CHECK(to_hex(marker_of(marker)) == to_hex(bytes));
  }
}

TEST_CASE("one reader takes every magic and codec in a row") {
  std::string all;
  std::string expected;
  for (const std::string& name : committed_vectors().cases()) {
    all += committed_vectors().bytes(name + "/bytes");
    const std::string& text = committed_vectors().text(name + "/text");
    expected += text.substr(0, text.rfind("tail"));
  }
  CHECK(describe_batches(all) == expected + "tail 0\n");
}

TEST_CASE("every prefix of a batch asks for more bytes") {
  for (const std::string& name : committed_vectors().cases()) {
    const std::string bytes = first_batch_of(name);
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      const std::vector<char> prefix(bytes.data(), bytes.data() + size);
      REQUIRE(failure(read_batch(prefix)).code() == errc::need_more_bytes);
    }
  }
}

TEST_CASE("every prefix of a batch fails, even with its length and CRC made right") {
  for (const std::string& name : committed_vectors().cases("-2/")) {
    CAPTURE(name);
    const std::string bytes = first_batch_of(name);
    for (std::size_t size = detail::batch_layout::attributes; size < bytes.size(); ++size) {
      REQUIRE_FALSE(reads_cleanly(resealed(bytes.substr(0, size))));
    }
  }
}

TEST_CASE("any flipped bit under the CRC is caught") {
  for (const std::string& name : committed_vectors().cases("-0/")) {
    CAPTURE(name);
    std::string bytes = first_batch_of(name);
    const std::size_t crc = detail::crc_position(ok(read_batch(bytes)).magic());
    for (std::size_t bit = crc * 8; bit < bytes.size() * 8; ++bit) {
      const auto flip = [&] {
        bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << bit % 8));
      };
      flip();
      if (bit / 8 == detail::entry_layout::magic) {
        REQUIRE_FALSE(reads_cleanly(bytes));
      } else {
        REQUIRE(error_reading(bytes).code() == errc::bad_checksum);
      }
      flip();
    }
  }
}

TEST_CASE("damage behind a right CRC is read or refused, and rewriting agrees") {
  std::mt19937 random(1);
  int refused = 0;
  int rounds = 0;
  for (const std::string& name : committed_vectors().cases("-0/")) {
    const std::string bytes = first_batch_of(name);
    for (int round = 0; round < 300; ++round, ++rounds) {
      std::string damaged = bytes;
      damaged[17 + random() % (bytes.size() - 17)] = static_cast<char>(random());
      damaged = resealed(damaged);
      if (reads_cleanly(damaged)) continue;
      ++refused;
      byte_buffer out;
      byte_buffer scratch;
      const auto batch = read_batch(damaged);
      if (batch && batch->is_control()) continue;
      REQUIRE_FALSE((batch && convert_batch(out, *batch, {}, shared_codecs(), scratch,
                                            {.max_decompressed_size = 1 << 17})));
      REQUIRE(out.empty());
    }
  }
  CHECK(refused > rounds / 4);
  CHECK(refused < rounds);
}

}  // namespace
}  // namespace kwire::test
