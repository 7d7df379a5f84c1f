// What a record holds never decides whether recovery may cut it.
#include <random>
#include <string>
#include <vector>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/record/message_set_builder.hpp>

#include "io/faulty_system.hpp"
#include "io/fixtures.hpp"

namespace kwire::test {
namespace {

struct batch_form {
  std::int8_t magic = 2;
  compression_type compression = compression_type::none;
};

constexpr batch_form forms[] = {{0},
                                {1},
                                {1, compression_type::gzip},
                                {2},
                                {2, compression_type::gzip},
                                {2, compression_type::snappy},
                                {2, compression_type::lz4},
                                {2, compression_type::zstd}};

std::string batch_of(const batch_form& form, std::int64_t offset, const std::string& value) {
  static all_codecs codecs;
  if (form.magic == 2) {
    return make_batch({.base_offset = offset}, {{"key", value}}, codecs, form.compression);
  }
  byte_buffer bytes;
  message_set_builder builder(bytes, {.magic = form.magic, .base_offset = offset});
  builder.append({.value = bytes_view(value)});
  return std::string(ok(builder.finish(codecs, form.compression)));
}

std::string noise(std::size_t size, std::uint32_t seed) {
  std::minstd_rand random(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() >> 8);
  return bytes;
}

/// Numbers of which half are zero, as in an executable's tables.
std::string sparse_numbers(std::size_t count) {
  std::minstd_rand random(1);
  std::string bytes(4 * count, '\0');
  for (std::size_t i = 0; i < count; ++i) {
    if (random() % 2 == 0) detail::store(&bytes[4 * i], static_cast<std::int32_t>(random() % 9000));
  }
  return bytes;
}

/// Sound batches with the offsets that would come next, amid bytes that no codec shortens.
std::string next_batches(std::int64_t offset) {
  return noise(300, 1) + batch_of({0}, offset, noise(40, 2)) +
         batch_of({2}, offset + 1, noise(300, 3)) + noise(300, 4);
}

std::string sound_batches(std::int64_t from, std::int64_t to) {
  std::string batches;
  for (; from < to; ++from) batches += make_batch({.base_offset = from});
  return batches;
}

/// Whether the default policy would cut what follows `sound`.
bool is_torn(const scratch_log& scratch, const std::string& sound, const std::string& tail) {
  std::filesystem::create_directory(scratch.partition);
  put_file(scratch.path(0), sound + tail);
  const recovery_plan plan = ok(plan_recovery(scratch.partition));
  REQUIRE(plan.cut.has_value());
  REQUIRE(plan.cut->position == sound.size());
  return plan.cut->is_torn_tail;
}

TEST_CASE("half a batch is cut, whatever its value is") {
  const std::string sound = sound_batches(0, 100);
  const std::string program = contents_of("/bin/sh").substr(0, 100'000);
  for (const std::string& value : {program, sparse_numbers(50'000), sound_batches(101, 400),
                                   next_batches(101) + noise(2000, 5)}) {
    for (const batch_form& form : forms) {
      INFO("magic ", int{form.magic}, ", codec ", static_cast<int>(form.compression));
      const std::string batch = batch_of(form, 100, value);
      for (const std::size_t zeros : {std::size_t{0}, 2 * batch.size()}) {
        const scratch_log scratch;
        const std::string tail = batch.substr(0, batch.size() / 2) + std::string(zeros, '\0');
        REQUIRE(is_torn(scratch, sound, tail));
        REQUIRE(ok(partition_writer::open(scratch.partition)).end_offset() == 100);
        REQUIRE(contents_of(scratch.path(0)) == sound);
      }
    }
  }
}

TEST_CASE("a batch that holds the next batches is torn at any byte") {
  const scratch_log scratch;
  const std::string sound = sound_batches(0, 1);
  // As a codec stores bytes that it cannot shorten.
  std::string stored = batch_of({2}, 1, next_batches(2));
  detail::store(&stored[detail::batch_layout::attributes], std::uint16_t{3});
  detail::seal_entry(stored.data(), stored.size());
  for (const std::string& batch :
       {batch_of({1}, 1, next_batches(2)), batch_of({2}, 1, next_batches(2)), stored}) {
    for (std::size_t size = 1; size < batch.size(); ++size) {
      INFO("magic ", int{batch[16]}, ", codec ", int{batch[22]}, ", size ", size);
      REQUIRE(is_torn(scratch, sound, batch.substr(0, size)));
    }
  }
}

TEST_CASE("pages that a power cut lost are cut, in one batch or in several") {
  const scratch_log scratch;
  const std::string sound = sound_batches(0, 100);
  std::string holed = batch_of({}, 100, next_batches(101));
  holed.replace(batch_header_size, 100, 100, '\0');
  CHECK(is_torn(scratch, sound, holed));
  holed = batch_of({}, 100, next_batches(101)).replace(100, 100, 100, '\0');
  CHECK(is_torn(scratch, sound, holed + batch_of({}, 101, next_batches(102)).substr(0, 900)));

  std::string headless = batch_of({}, 100, sparse_numbers(50'000));
  CHECK(is_torn(scratch, sound, headless.replace(0, 4096, 4096, '\0')));
}

TEST_CASE("no damage to a header hides the sound batches after it") {
  const scratch_log scratch;
  const std::string sound = sound_batches(0, 1);
  for (const batch_form& form : forms) {
    const std::string batch = batch_of(form, 1, noise(100, 1));
    // Before the length there is only the offset, which no CRC covers.
    for (std::size_t bit = 64; bit < 8 * (batch_header_size + 4); bit += bit < 96 ? 1 : 5) {
      if (form.magic == 2 && bit / 32 == 3) continue;  // Nor does one cover the leader epoch.
      INFO("magic ", int{form.magic}, ", codec ", static_cast<int>(form.compression), ", bit ",
           bit);
      std::string tail = batch + sound_batches(2, 4);
      tail[bit / 8] = static_cast<char>(tail[bit / 8] ^ (1 << bit % 8));
      REQUIRE_FALSE(is_torn(scratch, sound, tail));
    }
    std::string to_the_end = batch + sound_batches(2, 4);
    detail::store(&to_the_end[8], static_cast<std::int32_t>(to_the_end.size() - 12));
    REQUIRE_FALSE(is_torn(scratch, sound, to_the_end));
  }
}

TEST_CASE("nor does damage to both the length and the compressed records") {
  const scratch_log scratch;
  const std::string sound = sound_batches(0, 1);
  std::string tail = batch_of(forms[7], 1, noise(100, 1)) + sound_batches(2, 4);
  partition_options options;
  SUBCASE("by the index") {
    options.settings.index_interval_bytes = 1;
  }
  SUBCASE("by the snapshot") {}
  partition_writer log = ok(partition_writer::open(scratch.partition, options));
  ok(log.append(sound + tail));
  if (options.settings.index_interval_bytes != 1) ok(log.close());
  tail[9] = '\x7f';
  tail[90] ^= 1;
  CHECK_FALSE(is_torn(scratch, sound, tail));
}

TEST_CASE("a tail that is all headers costs reads in step with its size") {
  const scratch_log scratch;
  const std::string sound = sound_batches(0, 1);
  const auto calls_for = [&](std::size_t count) {
    std::string header = batch_of(forms[7], 1, "").substr(0, batch_header_size);
    detail::store(&header[8], static_cast<std::int32_t>(count * batch_header_size / 2));
    std::string tail = "junk";
    for (std::size_t i = 0; i < count; ++i) tail += header;
    const faulty_system system;
    static_cast<void>(is_torn(scratch, sound, tail));
    return system.calls;
  };
  CHECK(calls_for(16'000) < 5 * calls_for(4000));
}

}  // namespace
}  // namespace kwire::test
