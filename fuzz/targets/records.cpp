// Batches of every magic: reading, rewriting, converting, and a broker's validation.
#include <algorithm>

#include <kwire/record/accept.hpp>
#include <kwire/record/patch.hpp>
#include <kwire/record/record_reader.hpp>
#include <kwire/record/rewrite.hpp>
#include <kwire/record/unchecked.hpp>

#include "batches.hpp"

namespace kwire::fuzz {
namespace {

copying_codec copier;

/// Requires that the batches in `bytes` hold `wanted`, as far as `is_same` tells.
void require_records(bytes_view bytes, const std::vector<record_view>& wanted,
                     bool (*is_same)(const record_view&, const record_view&)) {
  byte_buffer scratch;
  std::size_t count = 0;
  const auto compare = [&](const record_view& record) {
    require(count < wanted.size() && is_same(record, wanted[count]), "records stay the same");
    ++count;
  };
  batch_reader batches(bytes);
  for (const batch_view& batch : batches) {
    must(batch.for_each_record(compare, copier, scratch), "written records can be read");
  }
  must(batches.status(), "written batches can be read");
  require(batches.position() == bytes.size() && count == wanted.size(), "no record is lost");
}

bool has_same_payload(const record_view& left, const record_view& right) {
  return left.key == right.key && left.value == right.value && left.headers == right.headers;
}

/// An offset of -1 stands for none, and a builder gives that record the next one.
bool is_same_record(const record_view& left, const record_view& right) {
  return has_same_payload(left, right) && (left.offset == right.offset || right.offset == -1) &&
         left.timestamp == right.timestamp;
}

void check_rewriting(const batch_view& batch, const std::vector<record_view>& records,
                     std::uint8_t choices) {
  const rewrite_options options{.magic = static_cast<std::int8_t>(choices % 3),
                                .compression = static_cast<compression_type>(choices / 4 % 2),
                                .edit_control_records = true};
  const bool drops_tombstones = (choices & 8) != 0;
  const auto keep = [&](const record_view& record) { return record.value || !drops_tombstones; };
  std::vector<record_view> kept;
  std::copy_if(records.begin(), records.end(), std::back_inserter(kept), keep);

  byte_buffer out("before");
  byte_buffer scratch;
  const result<bytes_view> written = rewrite_batch(out, batch, keep, options, copier, scratch);
  // A magic 0 message has no time even in a stamped wrapper, but gets that time when it is
  // converted.
  const auto lacks_stamp = [&](const record_view& record) {
    return record.timestamp == -1 && batch.magic() == 1 && batch.log_append_time();
  };
  const auto is_same = std::ranges::any_of(kept, lacks_stamp) ? has_same_payload : is_same_record;
  if (written) return require_records(*written, kept, is_same);
  require(out.view() == "before", "a failed rewrite adds nothing");
}

void check_patching(const batch_view& batch, const std::vector<record_view>& records,
                    std::uint8_t choices) {
  batch_patch patch;
  if ((choices & 1) != 0) patch.base_offset = 500;
  if ((choices & 2) != 0) patch.last_offset = 600;
  if ((choices & 4) != 0) patch.log_append_time = 700;
  if ((choices & 8) != 0) patch.max_timestamp = 800;
  if ((choices & 16) != 0) patch.producer_id = 900;
  std::string bytes(batch.bytes());
  const result<batch_view> patched = patch_batch(bytes, patch);
  if (!patched) return require(bytes == batch.bytes(), "a refused patch changes nothing");
  must(patched->check_crc(), "a patch keeps the CRC right");
  require(patched->base_offset() == patch.base_offset.value_or(patched->base_offset()) &&
              patched->last_offset() == patch.last_offset.value_or(patched->last_offset()) &&
              patched->producer_id() == patch.producer_id.value_or(batch.producer_id()),
          "a patch sets what it names");
  // The offset of a compressed message must not fall below those inside it.
  if (batch.magic() == 2 || !batch.is_compressed())
    require_records(bytes, records, has_same_payload);
}

void check_cutting(const batch_view& batch, const std::vector<record_view>& records,
                   std::uint8_t choices) {
  for (const std::size_t size : {batch.size(), batch.size() - 1, batch.size() * choices / 256}) {
    const std::vector<char> start(batch.bytes().data(), batch.bytes().data() + size);
    std::size_t count = 0;
    const auto compare = [&](const record_view& record) {
      require(count < records.size() && record == records[count], "a cut changes no record");
      ++count;
    };
    const scan_end end = must(for_each_unchecked_record(start, compare), "a cut is no fault");
    require((end == scan_end::cut) == (size < batch.size()), "the outcome tells of a cut");
    require(size + 1 < batch.size() || count + batch.size() - size >= records.size(),
            "each whole record is visited");
  }
}

void check_one_batch(const batch_view& batch, std::uint8_t choices) {
  byte_buffer scratch;
  std::vector<record_view> records;
  const auto keep = [&](const record_view& record) { records.push_back(record); };
  const result<> walked = batch.for_each_record(keep, copier, scratch);

  byte_buffer other_scratch;
  const result<record_range> range = batch.records(copier, other_scratch);
  require(range.has_value() == accepted(walked, batch.bytes()), "both readers accept the same");
  if (!range) return;
  require(range->size() == records.size(), "a range knows its size");
  require(std::equal(range->begin(), range->end(), records.begin(), records.end()),
          "both readers give the same records");
  accepted(read_transaction_marker(batch, copier), batch.bytes());
  if (!batch.is_compressed()) check_cutting(batch, records, choices);
  check_rewriting(batch, records, choices);
  check_patching(batch, records, choices);
}

void check_consuming(bytes_view bytes, std::int64_t fetch_offset) {
  struct aborted_transaction {
    std::int64_t producer_id;
    std::int64_t first_offset;
  };
  const std::vector<aborted_transaction> aborted = {{7, 0}, {8, 2}};
  byte_buffer scratch;
  record_reader reader(bytes, {fetch_offset, aborted}, copier, scratch);
  for (const record_view& record : reader) {
    require(record.offset >= fetch_offset, "no record is below the fetch offset");
    require(!reader.batch().is_control(), "a consumer sees no control record");
  }
  require(reader.next_offset() >= fetch_offset, "a consumer never moves back");
  accepted(reader.status(), bytes);
}

void check_records(bytes_view input) {
  const std::uint8_t choices = take_choice(input);
  batch_reader batches(input);
  for (const batch_view& batch : batches) check_one_batch(batch, choices);
  if (accepted(batches.status(), input)) {
    require(batches.position() + batches.partial_tail().size() == input.size(),
            "every byte is in a batch or in the tail");
  }
  accepted(for_each_unchecked_record(input, [](const record_view& /*record*/) {}), input);
  check_consuming(input, choices / 16);
}

void check_produce(bytes_view input) {
  const std::uint8_t choices = take_choice(input);
  produce_rules rules{.produce_version = (choices & 1) != 0 ? api_version{9} : api_version{2},
                      .now = 5000,
                      .is_compacted = (choices & 2) != 0,
                      .uses_log_append_time = (choices & 4) != 0};
  if ((choices & 8) != 0) rules.timestamp_before_max_ms = rules.timestamp_after_max_ms = 100000;
  if ((choices & 16) != 0) rules.compression = static_cast<compression_type>(choices / 32 % 2);
  if (choices >= 0xc0) rules.max_message_bytes = 120;

  byte_buffer log;
  byte_buffer scratch;
  const auto stored = accept_produced(log, input, rules, {.base_offset = 100}, copier, scratch);
  require(!validate_produced(input, rules) || stored || rules.max_message_bytes == 120,
          "what is valid can be stored, unless it grows too large");
  if (!stored) {
    require(!stored.error().message().empty(), "a rejection has a cause");
    require(stored.error().code != error_code::none, "a rejection has a code");
    return require(log.empty(), "a rejection adds nothing");
  }
  std::vector<record_view> sent;
  std::vector<byte_buffer> kept_scratch;
  for (const batch_view& batch : batch_reader(input)) {
    const auto range = must(batch.records(copier, kept_scratch.emplace_back()), "it was valid");
    sent.insert(sent.end(), range.begin(), range.end());
  }
  require_records(log, sent, has_same_payload);
  // Like Kafka, a CreateTime topic takes such a batch, and uncovers its records' own times.
  const bool was_stamped = read_batch(input)->log_append_time().has_value();
  std::int64_t next = 100;
  for (const record_view record : must(stored->records(copier, scratch), "it was just read")) {
    require(record.offset == next++, "stored records are numbered without a gap");
    require(record.timestamp <= stored->max_timestamp() || was_stamped,
            "no record is later than its batch");
  }
  require(stored->next_offset() == next, "a stored batch ends with its last record");
}

seed_list record_seeds() {
  seed_list seeds;
  for (const std::size_t choices : {0U, 5U, 14U, 0x31U, 0x1bU}) {
    std::string mixed = choice(choices);
    for (std::int8_t magic = 0; magic <= 2; ++magic) {
      for (const compression_type compression : {compression_type::none, copying_codec::type}) {
        seeds.push_back(choice(choices) + sample_batch(magic, compression));
      }
      mixed += sample_batch(magic, copying_codec::type, 3 * std::int64_t{magic});
    }
    seeds.push_back(mixed);
    seeds.push_back(choice(choices) + sample_transaction(0, false) + sample_transaction(4, true));
  }
  return seeds;
}

const registration records_target({"records", check_records, record_seeds,
                                   repair_batches_after_choice});
const registration produce_target({"produce", check_produce, record_seeds,
                                   repair_batches_after_choice});

}  // namespace
}  // namespace kwire::fuzz
