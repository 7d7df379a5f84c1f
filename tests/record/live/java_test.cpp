#include <map>
#include <random>
#include <sstream>
#include <string>

#include <kwire/compression/libdeflate.hpp>

#include "record/cases.hpp"
#include "record/live/oracle.hpp"

namespace kwire::test {
namespace {

using named_bytes = std::map<std::string, std::string>;

oracle_lines javas_reading(const std::string& release, const named_bytes& inputs) {
  std::string lines;
  for (const auto& [name, bytes] : inputs) {
    std::string encoded(detail::unpadded_base64_size(bytes.size()), '\0');
    detail::store_base64(encoded.data(), bytes, detail::base64_standard);
    lines.append(name).append(" ").append(encoded).append("\n");
  }
  return ask_oracle(release, "read /dev/stdin", lines);
}

void add_levels(named_bytes& inputs) {
  std::string noise(100'000, '\0');  // It does not compress, so lz4 stores it.
  std::mt19937 random(1);
  for (char& byte : noise) byte = static_cast<char>(random());
  const std::string text = record_bytes(100'000);
  const auto add = [&](auto codec) {
    batch_builder builder;
    builder.append({.key = noise, .value = text});
    inputs["level-" + std::to_string(inputs.size())] = ok(builder.finish(codec)).bytes();
  };
  for (const int level : {0, 1, 9}) add(gzip_codec(level));
  for (const int level : {0, 1, 6, 12}) add(libdeflate_codec(level));
  for (const int level : {1, 9, 17}) add(lz4_codec(level));
  for (const int level : {-5, 1, 15}) add(zstd_codec(level));
  add(snappy_codec());
}

/// One changed byte behind a right CRC. Java would rewrite a header key that is not UTF-8, and
/// ignores what follows a count of 0, so the samples have neither.
void add_damaged(named_bytes& inputs) {
  const record_header_view headers[] = {{"", "1"}, {"", null}};
  const record_view record{.timestamp = 70, .key = "key", .value = "value"};
  const std::string samples[] = {
      batch_of({record, {.offset = 200, .timestamp = 9000, .headers = headers}, record}),
      messages_of({record}, {.magic = 0}), messages_of({record}, {.magic = 1})};
  for (const std::string& sample : samples) {
    for (std::size_t position = 17; position < sample.size(); ++position) {
      for (const int change : {0x01, 0x02, 0x08, 0x10, 0x40, 0x80, 0xff}) {
        std::string damaged = sample;
        damaged[position] = static_cast<char>(damaged[position] ^ change);
        inputs["damaged-" + std::to_string(inputs.size())] = resealed(damaged);
      }
    }
  }
}

void check_against(const std::string& release, int seed) {
  const oracle_lines vectors(
      std::istringstream(output_of("'" KWIRE_SOURCE_DIR "/tests/record/oracle/write-vectors' " +
                                   release + " " + std::to_string(seed) + " 24")));
  check_reading(vectors);
  check_building(vectors);
  check_rewriting(vectors);

  named_bytes inputs = record_cases();
  add_levels(inputs);
  add_damaged(inputs);
  for (const std::string& name : vectors.cases()) {
    const std::string bytes = vectors.bytes(name + "/bytes");
    inputs[name] = rebuilt(bytes, ok(read_batch(bytes)).compression());
    inputs[name + "-up"] = converted(bytes, {.magic = 2});
    inputs[name + "-down"] =
        converted(bytes, {.magic = 1, .compression = compression_type::lz4, .allow_loss = true});
  }
  const oracle_lines read = javas_reading(release, inputs);
  for (const auto& input : inputs) {
    INFO(input.first, ": ", to_hex(input.second.substr(0, 200)));
    CHECK(read.text(input.first) == describe_batches(input.second));
    if (!input.first.starts_with("damaged-")) {
      CHECK((read.text(input.first) == "error\n") == input.first.starts_with("bad-"));
    }
  }
}

TEST_CASE("the newest Kafka's classes agree with us both ways" * doctest::test_suite("java")) {
  check_against("newest", 2);
}

TEST_CASE("Kafka 3's classes agree with us both ways" * doctest::test_suite("java")) {
  check_against("legacy", 3);
}

}  // namespace
}  // namespace kwire::test
