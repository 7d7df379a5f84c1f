// Every file that real brokers wrote is read, and encoded again to the same bytes.
#include <set>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/log/checkpoints.hpp>
#include <kwire/log/clean_shutdown.hpp>
#include <kwire/log/index.hpp>
#include <kwire/log/kraft_snapshot.hpp>
#include <kwire/log/meta_properties.hpp>
#include <kwire/log/partition_metadata.hpp>
#include <kwire/log/producer_snapshot.hpp>
#include <kwire/log/quorum_state.hpp>
#include <kwire/record/batch_reader.hpp>
#include <kwire/record/patch.hpp>

#include "support/broker_directories/directories.hpp"

namespace kwire::test {
namespace {

/// The producer's own timestamps are still in a batch that the broker stamped.
std::string before_stamping(const batch_view& batch) {
  std::string bytes(batch.bytes());
  bytes[22] = static_cast<char>(bytes[22] & ~0x08);
  detail::store(&bytes[17], crc32c(bytes.substr(21)));
  return bytes;
}

/// Java streams its zstd frames, and kwire states their size. So this checks what goes into the
/// frame, and gives the broker's own.
struct same_zstd_frame : zstd_codec {
  std::string_view frame;

  result<> compress(any_bytes input, byte_buffer& out) {
    byte_buffer records;
    ok(decompress(frame, records, input.size()));
    CHECK((records.view() == input));
    out.append(frame);
    return {};
  }
};

std::string rebuilt_batch(const batch_view& batch) {
  static all_codecs codecs;
  byte_buffer scratch;
  byte_buffer out;
  batch_builder builder(out, {.base_offset = batch.base_offset(),
                              .partition_leader_epoch = batch.partition_leader_epoch(),
                              .producer_id = batch.producer_id(),
                              .producer_epoch = batch.producer_epoch(),
                              .base_sequence = batch.base_sequence(),
                              .is_transactional = batch.is_transactional(),
                              .is_control = batch.is_control(),
                              .delete_horizon = batch.delete_horizon(),
                              .last_offset = batch.last_offset(),
                              .max_timestamp = batch.max_timestamp()});
  const std::string unstamped = before_stamping(batch);
  for (const record_view record : ok(ok(read_batch(unstamped)).records(codecs, scratch))) {
    builder.append(record);
  }
  same_zstd_frame zstd;
  zstd.frame = batch.bytes().substr(batch_header_size);
  const bool is_zstd = batch.compression() == compression_type::zstd;
  ok(is_zstd ? builder.finish(zstd) : builder.finish(codecs, batch.compression()));
  return std::string(ok(patch_batch(out, {.log_append_time = batch.log_append_time()})).bytes());
}

std::string rebuilt_log(const broker_file& log) {
  std::string out;
  for (const batch_view& batch : batch_reader(log.bytes)) {
    const std::string again = rebuilt_batch(batch);
    CHECK_MESSAGE((again == batch.bytes()), to_string(batch.compression()), " at ", out.size());
    out += again;
  }
  return out;
}

std::string rebuilt_snapshot(const broker_file& snapshot) {
  kraft_snapshot_checker checker;
  byte_buffer out;
  kraft_snapshot_builder builder(out, snapshot.name.epoch);
  for (const batch_view& batch : batch_reader(snapshot.bytes)) {
    ok(checker.add(batch));
    std::vector<bytes_view> values;
    for (const record_view record : ok(batch.records())) values.push_back(*record.value);
    if (!batch.is_control()) {
      ok(builder.append(values, batch.max_timestamp()));
    } else if (checker.finish()) {
      ok(builder.finish(batch.max_timestamp()));
    } else {
      ok(builder.begin(checker.preamble(), batch.max_timestamp()));
    }
  }
  ok(checker.finish());
  return std::string(out.view());
}

template <class Index>
std::string rebuilt_index(const broker_file& source) {
  const Index index(source.bytes, source.name.offset);
  ok(index.check());
  std::string out;
  for (const auto entry : index) ok(write_index_entry(out, entry, source.name.offset));
  return out;
}

std::string rebuilt_file(const broker_file& source) {
  std::string out;
  switch (source.name.kind) {
    case file_kind::log:
      return rebuilt_log(source);
    case file_kind::offset_index:
      return rebuilt_index<offset_index_view>(source);
    case file_kind::time_index:
      return rebuilt_index<time_index_view>(source);
    case file_kind::transaction_index:
      return rebuilt_index<transaction_index_view>(source);
    case file_kind::kraft_snapshot:
    case file_kind::bootstrap_snapshot:
      return rebuilt_snapshot(source);
    case file_kind::producer_snapshot:
      ok(write_producer_snapshot(out, ok(read_producer_snapshot(source.bytes))));
      break;
    case file_kind::leader_epoch_checkpoint:
      ok(write_leader_epoch_checkpoint(out, ok(read_leader_epoch_checkpoint(source.bytes))));
      break;
    case file_kind::partition_metadata:
      ok(write_partition_metadata(out, ok(read_partition_metadata(source.bytes))));
      break;
    case file_kind::quorum_state:
      ok(write_quorum_state(out, ok(read_quorum_state(source.bytes))));
      break;
    case file_kind::meta_properties:
      ok(write_meta_properties(out, ok(read_meta_properties(source.bytes))));
      break;
    case file_kind::clean_shutdown:
      ok(write_clean_shutdown(out, ok(read_clean_shutdown(source.bytes))));
      break;
    case file_kind::lock:
      break;
    default:
      ok(write_offset_checkpoint(out, ok(read_offset_checkpoint(source.bytes))));
  }
  return out;
}

TEST_CASE("every file of a broker is encoded again to the same bytes") {
  std::set<file_kind> kinds;
  for (const broker_file& source : broker_files()) {
    INFO(source.path.string());
    CHECK(to_string(source.name) == source.path.filename().string());
    if (source.bytes.empty()) continue;  // A broker makes its files before it has their contents.
    kinds.insert(source.name.kind);
    std::string again = rebuilt_file(source);
    const bool may_be_padded = source.name.kind <= file_kind::time_index;
    if (may_be_padded && again.size() < source.bytes.size()) again.resize(source.bytes.size());
    CHECK((again == source.bytes));
  }
  CHECK(kinds.size() == static_cast<std::size_t>(file_kind::lock));
}

TEST_CASE("every directory of a broker is named again the same") {
  std::set<directory_state> states;
  for (const broker_file& source : broker_files()) {
    if (source.name.kind != file_kind::log) continue;
    const std::string text = source.path.parent_path().filename().string();
    const directory_name name = parse_directory_name(text).value();
    CHECK(to_string(name) == text);
    states.insert(name.state);
  }
  CHECK(states == std::set{directory_state::live, directory_state::deleted});
}

}  // namespace
}  // namespace kwire::test
