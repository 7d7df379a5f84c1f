#include <optional>
#include <string>
#include <vector>

#include <kwire/record/control.hpp>
#include <kwire/record/read_committed.hpp>
#include <kwire/record/sequence.hpp>

#include "record/samples.hpp"

namespace kwire::test {
namespace {

static_assert(advance_sequence(5, 3) == 8);
static_assert(advance_sequence(INT32_MAX, 1) == 0);
static_assert(advance_sequence(INT32_MAX - 1, INT32_MAX) == INT32_MAX - 2);
static_assert(advance_sequence(1, -3) == INT32_MAX - 1);

struct aborted_entry {
  std::int64_t producer_id;
  std::int64_t first_offset;
};
using aborted_list = std::vector<aborted_entry>;

std::string data_at(std::int64_t offset, std::int64_t producer, bool is_transactional = true) {
  return batch_of({{.offset = offset}},
                  {.producer_id = producer, .is_transactional = is_transactional});
}

std::string end_at(std::int64_t offset, std::int64_t producer, bool is_commit) {
  return marker_of({.offset = offset, .producer_id = producer, .is_commit = is_commit});
}

TEST_CASE("a stray abort marker does not end a later transaction") {
  const std::string log = data_at(0, 7) + end_at(1, 7, true) + end_at(2, 7, false) + data_at(3, 7) +
                          end_at(4, 7, false);
  record_reader reader(log, {.aborted_transactions = aborted_list{{7, 3}}});
  CHECK(offsets_from(reader) == offset_list{0});
  CHECK(reader.next_offset() == 5);
  CHECK(offsets_in(log) == offset_list{0, 3});
  CHECK(offsets_in(log, {.aborted_transactions = std::optional<aborted_list>()}) ==
        offset_list{0, 3});
}

TEST_CASE("interleaved transactions, with the aborted ones listed in any order") {
  const std::string log = data_at(0, 1) + data_at(1, 2) + data_at(2, 1, false) +
                          end_at(3, 1, false) + data_at(4, 1) + end_at(5, 2, false) +
                          end_at(6, 1, true) + data_at(7, 2) + data_at(8, 1) + end_at(9, 1, false) +
                          end_at(10, 2, true);
  const std::optional<aborted_list> aborted{{{1, 8}, {2, 1}, {1, 0}}};
  CHECK(offsets_in(log, {.aborted_transactions = aborted}) == offset_list{2, 4, 7});
  CHECK(offsets_in(log, {.fetch_offset = 4, .aborted_transactions = aborted}) == offset_list{4, 7});
}

TEST_CASE("a marker that compaction emptied ends nothing") {
  const std::string emptied = batch_of({}, {.base_offset = 1,
                                            .producer_id = 7,
                                            .is_transactional = true,
                                            .is_control = true,
                                            .last_offset = 1});
  CHECK_FALSE(ok(read_transaction_marker(ok(read_batch(emptied)))).has_value());
  CHECK(offsets_in(data_at(0, 7) + emptied + data_at(2, 7),
                   {.aborted_transactions = aborted_list{{7, 0}}})
            .empty());
}

TEST_CASE("a damaged batch is reported even if it would be skipped") {
  std::string log = data_at(0, 7);
  log.back() ^= 1;
  record_reader reader(log, {.aborted_transactions = aborted_list{{7, 0}}});
  CHECK(offsets_from(reader).empty());
  CHECK(failure(reader.status()).code() == errc::bad_checksum);
}

TEST_CASE("control records of other types keep their number and their value") {
  batch_builder builder({}, {.is_control = true});
  append_control_record(builder, control_type::kraft_voters, "voters", 5);
  append_control_record(builder, control_type{99}, "later", 5);
  const batch_view batch = ok(builder.finish());
  auto record = ok(batch.records()).begin();
  CHECK(to_hex(*record->key) == "00 00 00 06");
  CHECK(record->value == "voters");
  CHECK(ok(read_control_type(*++record)) == control_type{99});
  CHECK_FALSE(ok(read_transaction_marker(batch)).has_value());
  CHECK(offsets_in(std::string(batch.bytes())).empty());
}

TEST_CASE("a marker of a later version reads, and a short or negative one does not") {
  const auto read = [](const char* key_hex, const char* value_hex) {
    const std::string key = from_hex(key_hex);
    const std::string value = from_hex(value_hex);
    const std::string bytes = batch_of({{.key = key, .value = value}}, {.is_control = true});
    return read_transaction_marker(ok(read_batch(bytes)));
  };
  CHECK(ok(read("0001 0001 ff", "0001 00000009 ff"))->coordinator_epoch == 9);
  CHECK(failure(read("0000 00", "0000 00000009")).field() == "records[0].key");
  CHECK(failure(read("ffff 0000", "0000 00000009")).code() == errc::bad_value);
  CHECK(failure(read("0000 0000", "0000 0000")).field() == "records[0].value");
}

}  // namespace
}  // namespace kwire::test
