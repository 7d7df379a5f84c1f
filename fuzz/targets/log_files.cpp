// The small files of a log directory: indexes, snapshots, text files, and their names.
#include <type_traits>

#include <kwire/log/checkpoints.hpp>
#include <kwire/log/clean_shutdown.hpp>
#include <kwire/log/file_names.hpp>
#include <kwire/log/index.hpp>
#include <kwire/log/kraft_snapshot.hpp>
#include <kwire/log/meta_properties.hpp>
#include <kwire/log/partition_metadata.hpp>
#include <kwire/log/producer_snapshot.hpp>
#include <kwire/log/quorum_state.hpp>
#include <kwire/record/batch_reader.hpp>

#include "batches.hpp"

namespace kwire::fuzz {
namespace {

template <class Entry>
void check_index(bytes_view bytes, std::int64_t base_offset) {
  const index_view<Entry> index(bytes, base_offset);
  const bool is_sound = accepted(index.check(), bytes);
  std::string written;
  for (const Entry entry : index) {
    const auto found = index.lookup(detail::index_format<Entry>::key(entry));
    if (!is_sound) continue;
    require(found == entry, "a sound index finds each of its entries");
    must(write_index_entry(written, entry, base_offset), "a sound entry can be written");
  }
  require(bytes.starts_with(written), "entries are written as they were read");
}

void check_indexes(bytes_view input) {
  constexpr std::int64_t base_offsets[] = {0, 1000, INT64_MAX - 5};
  const std::int64_t base_offset = base_offsets[take_choice(input) % std::size(base_offsets)];
  check_index<offset_index_entry>(input, base_offset);
  check_index<time_index_entry>(input, base_offset);
  check_index<transaction_index_entry>(input, base_offset);
}

seed_list index_seeds() {
  seed_list seeds(3, choice(0));
  for (const std::int32_t step : {1, 2, 30}) {
    write_index_entry(seeds[0], offset_index_entry{step, step}, 0).value();
    write_index_entry(seeds[1], time_index_entry{step, step}, 0).value();
    write_index_entry(seeds[2], transaction_index_entry{7, 0, step, step}, 0).value();
  }
  seeds.push_back(seeds[0] + std::string(24, '\0'));
  return seeds;
}

void check_kraft_snapshot(bytes_view bytes) {
  kraft_snapshot_checker checker;
  for (const batch_view& batch : batch_reader(bytes)) {
    if (!accepted(checker.add(batch), batch.bytes())) return;
  }
  if (!checker.finish()) return;
  byte_buffer written;
  kraft_snapshot_builder builder(written, 1);
  must(builder.begin(checker.preamble(), 0), "a preamble that was read can be written");
  const bytes_view values[] = {bytes};
  must(builder.append(values, 0), "a record can be added");
  must(builder.finish(0), "a snapshot can be ended");
  kraft_snapshot_checker again;
  for (const batch_view& batch : batch_reader(written)) must(again.add(batch), "our batch is read");
  must(again.finish(), "our snapshot is whole");
  require(again.preamble().header == checker.preamble().header &&
              again.preamble().voters == checker.preamble().voters,
          "a preamble stays the same");
}

void check_snapshots(bytes_view input) {
  check_kraft_snapshot(input);
  const auto producers = read_producer_snapshot(input);
  if (!accepted(producers, input)) return;
  std::string written;
  must(write_producer_snapshot(written, *producers), "producers can be written");
  require(written == input, "a producer snapshot is written as it was read");
}

seed_list snapshot_seeds() {
  const producer_snapshot_entry producers[] = {{7, 0, 2, 2, 2, 1000, -1, 0}, {.producer_id = 8}};
  std::string producer_bytes;
  write_producer_snapshot(producer_bytes, producers).value();

  kraft_snapshot_preamble preamble;
  preamble.kraft_version.emplace();
  preamble.voters.emplace().voters.emplace_back().endpoints.emplace_back();
  const bytes_view values[] = {"data"};
  byte_buffer kraft_bytes;
  kraft_snapshot_builder builder(kraft_bytes, 1);
  builder.begin(preamble, 0).value();
  builder.append(values, 0).value();
  builder.finish(0).value();
  return {producer_bytes, std::string(kraft_bytes.view())};
}

void repair_snapshot(std::string& input) {
  if (input.starts_with(std::string_view("\0\1", 2))) return repair_producer_snapshot(input);
  repair_batches(input);
}

/// What is read can be written, and reading and writing that again changes nothing.
template <class Read, class Write>
void check_text_file(bytes_view text, Read read, Write write) {
  const auto file = read(text);
  if (!accepted(file, text)) return;
  std::string first;
  std::string second;
  const auto size = write(first, *file);
  // Like Kafka, `quorum-state` is read with a member that its version lacks, but not written so.
  if (!size && size.error().code() == errc::not_in_version) return;
  if constexpr (std::is_same_v<std::decay_t<decltype(*file)>, quorum_state_file>) {
    if (!is_utf8(file->cluster_id)) return require(!size, "JSON is written only from UTF-8");
  }
  must(size, "a file that was read can be written");
  const auto again = must(read(first), "our own file can be read");
  must(write(second, again), "our own file can be written");
  require(first == second, "a file stays the same");
}

void check_text_files(bytes_view text) {
  using out = std::string&;
  check_text_file(text, read_leader_epoch_checkpoint, write_leader_epoch_checkpoint<out>);
  check_text_file(text, read_offset_checkpoint, write_offset_checkpoint<out>);
  check_text_file(text, read_partition_metadata, write_partition_metadata<out>);
  check_text_file(text, read_meta_properties, write_meta_properties<out>);
  check_text_file(text, read_quorum_state, write_quorum_state<out>);
  check_text_file(text, read_clean_shutdown, write_clean_shutdown<out>);
  if (const auto name = parse_file_name(text)) {
    require(parse_file_name(to_string(*name)) == name, "a file's name stays the same");
  }
  if (const auto name = parse_directory_name(text); name && text.size() <= 255) {
    require(parse_directory_name(to_string(*name)) == name, "a directory's name stays the same");
  }
}

seed_list text_file_seeds() {
  const leader_epoch_entry epochs[] = {{0, 0}, {3, 90}};
  const offset_checkpoint_entry offsets[] = {{"orders", 0, 90}, {"a.b", 12, 0}};
  const uuid id{1, 2};
  seed_list seeds = {to_string(file_name{file_kind::kraft_snapshot, 9, 1, file_state::partial}),
                     to_string(file_name{file_kind::log, 90}),
                     to_string(directory_name{"orders", 3, directory_state::deleted, "0a"}),
                     "#date\nversion=0\nbroker.id : 1\nna\\ me=\\u00e9\\ud83d\\ude00\\\n  more\r\n",
                     R"({"version":0,"later":[{"a":"\u00e9\n"},-1.5e3,true,null]})"};
  write_leader_epoch_checkpoint(seeds.emplace_back(), epochs).value();
  write_offset_checkpoint(seeds.emplace_back(), offsets).value();
  write_partition_metadata(seeds.emplace_back(), {0, id}).value();
  write_meta_properties(seeds.emplace_back(), {1, "cluster", 1, id}).value();
  write_quorum_state(seeds.emplace_back(), {.cluster_id = "c", .current_voters = {{1, 2}}}).value();
  write_quorum_state(seeds.emplace_back(), {.version = 1, .voted_directory_id = id}).value();
  write_clean_shutdown(seeds.emplace_back(), {0, 5}).value();
  // Mutations seldom spell a member that a version lacks.
  seeds.push_back(R"({"data_version":1,"leaderId":1,"leaderEpoch":1,"votedId":1,"clusterId":"",)"
                  R"("votedDirectoryId":"AAAAAAAAAAAAAAAAAAAAAA","appliedOffset":0,)"
                  R"("currentVoters":[]})");
  return seeds;
}

const registration indexes_target({"indexes", check_indexes, index_seeds});
const registration snapshots_target({"snapshots", check_snapshots, snapshot_seeds,
                                     repair_snapshot});
const registration text_files_target({"text_files", check_text_files, text_file_seeds});

}  // namespace
}  // namespace kwire::fuzz
