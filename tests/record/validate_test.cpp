#include <string>

#include <kwire/record/accept.hpp>

#include "record/produce_cases.hpp"

namespace kwire::test {
namespace {

TEST_CASE("produced records get a broker's code") {
  byte_buffer scratch;
  for (const produce_case& sent : produce_cases(1'700'000'000'000)) {
    CAPTURE(sent.name);
    byte_buffer log("before");
    const auto stored =
        accept_produced(log, sent.records, sent.rules, {100, 4}, shared_codecs(), scratch);
    REQUIRE((stored ? error_code::none : stored.error().code) == sent.code);
    if (stored) {
      CHECK(stored->base_offset() == 100);
      CHECK(stored->partition_leader_epoch() == 4);
      std::int64_t expected = 100;
      for (const record_view& record : ok(stored->records(shared_codecs(), scratch))) {
        CHECK(record.offset == expected++);
      }
      CHECK(stored->next_offset() == expected);
    } else {
      CHECK(stored.error().record_indexes == sent.record_indexes);
      CHECK(log.view() == "before");
    }
  }
}

// Kafka stores these as they are, or fails on them if they are compressed.
TEST_CASE("records whose offsets leave their batch's range are renumbered") {
  const std::string skewed =
      batch_around(from_hex("0c 00 00 00 01 01 00  0c 00 00 0a 01 01 00"), 2);
  byte_buffer log;
  ok(accept_produced(log, skewed, {}, {.base_offset = 10}));
  CHECK(offsets_in(std::string(log.view())) == offset_list{10, 11});
}

TEST_CASE("attributes that Kafka does not know are lost where it writes them again") {
  const std::string odd = with_field(batch_of({{.timestamp = 5, .attributes = 1}}),
                                     detail::batch_layout::attributes, std::uint16_t{0x180});
  byte_buffer log;
  byte_buffer scratch;
  CHECK(ok(accept_produced(log, odd, {}, {})).attributes() == 0x180);
  CHECK(ok(accept_produced(log, odd, {.now = 9, .uses_log_append_time = true}, {})).attributes() ==
        0x08);
  const batch_view rebuilt = ok(accept_produced(log, odd, {.compression = compression_type::gzip},
                                                {}, shared_codecs(), scratch));
  CHECK(ok(rebuilt.records(shared_codecs(), scratch)).begin()->attributes == 0);
}

TEST_CASE("validation sums up the records") {
  const produce_summary summary =
      ok(validate_produced(batch_of({{.timestamp = 8}, {.timestamp = 5}}, {.max_timestamp = -1})));
  CHECK(summary.record_count == 2);
  CHECK(summary.max_timestamp == 8);
  CHECK(summary.is_patchable);
  CHECK_FALSE(
      ok(validate_produced(messages_of({{}}), {.produce_version = api_version{2}})).is_patchable);
}

TEST_CASE("the broker's time replaces the producer's") {
  byte_buffer log;
  const batch_view stored = ok(accept_produced(log, batch_of({{.timestamp = 5}}),
                                               {.now = 99, .uses_log_append_time = true}, {}));
  CHECK(ok(stored.records()).begin()->timestamp == 99);
}

TEST_CASE("a timestamp may be an hour ahead of the clock, if there is one") {
  const std::string ahead = batch_of({{.timestamp = 3'600'005}});
  ok(validate_produced(ahead));
  ok(validate_produced(ahead, {.now = 5}));
  CHECK(failure(validate_produced(ahead, {.now = 4})).code == error_code::invalid_timestamp);
}

TEST_CASE("a record has a limit of its own, if its batch is compressed") {
  const std::string value(1000, 'x');
  const std::initializer_list<record_view> records = {{.value = "v"}, {.value = value}, {}};
  byte_buffer scratch;
  const auto validate = [&](const std::string& bytes, std::size_t most) {
    const produce_rules rules{.produce_version = api_version{2},
                              .max_decompressed_message_bytes = most};
    return validate_produced(bytes, rules, shared_codecs(), scratch);
  };
  const std::string batch = batch_of(records, {}, compression_type::gzip);
  ok(validate(batch, 1007));
  const produce_rejection rejection = failure(validate(batch, 1006));
  CHECK(rejection.code == error_code::invalid_record);
  CHECK(rejection.message().starts_with("records[1]"));
  ok(validate(batch_of(records), 1));

  const std::string messages = messages_of(records, {}, compression_type::gzip);
  ok(validate(messages, 1022));
  CHECK(failure(validate(messages, 1021)).code == error_code::invalid_record);
}

TEST_CASE("the caller's codecs and limits have codes too") {
  const std::string value(1000, 'x');
  const std::string bytes = batch_of({{.value = value}}, {}, compression_type::zstd);
  byte_buffer scratch;
  CHECK(failure(validate_produced(bytes)).code == error_code::unsupported_compression_type);
  CHECK(failure(
            validate_produced(bytes, {}, shared_codecs(), scratch, {.max_decompressed_size = 999}))
            .code == error_code::message_too_large);
}

}  // namespace
}  // namespace kwire::test
