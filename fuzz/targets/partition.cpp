// A partition's directory on disk: reading it, recovering it, and going on with it.
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <kwire/io/check_segment.hpp>
#include <kwire/io/partition_reader.hpp>
#include <kwire/io/partition_writer.hpp>

#include "batches.hpp"

namespace kwire::fuzz {
namespace {

/// The input holds these files in this order, with `file_separator` after each.
constexpr file_name partition_files[] = {
    {file_kind::log, 0},
    {file_kind::offset_index, 0},
    {file_kind::time_index, 0},
    {file_kind::transaction_index, 0},
    {file_kind::producer_snapshot, 7},
    {file_kind::log, 7},
    {file_kind::offset_index, 7},
    {file_kind::time_index, 7},
    {file_kind::leader_epoch_checkpoint},
    {file_kind::log, 0, 0, file_state::swap},
};
constexpr std::string_view file_separator = "<file>";

class scratch_partition {
 public:
  scratch_partition() {
    require(mkdtemp(root_.data()) != nullptr, "a temporary directory can be made");
    std::filesystem::create_directory(directory());
  }
  scratch_partition(const scratch_partition&) = delete;
  scratch_partition& operator=(const scratch_partition&) = delete;
  ~scratch_partition() { std::filesystem::remove_all(root_); }

  [[nodiscard]] std::string directory() const { return root_ + "/topic-0"; }
  [[nodiscard]] std::string path(const file_name& name) const {
    return directory() + "/" + to_string(name);
  }

 private:
  std::string root_ = std::filesystem::temp_directory_path() / "kwire-fuzz-XXXXXX";
};

template <class Visitor>
void for_each_file(std::string_view input, const Visitor& visit) {
  for (const file_name& name : partition_files) {
    const std::string_view contents = input.substr(0, input.find(file_separator));
    if (!contents.empty()) visit(name, contents);
    input.remove_prefix(std::min(input.size(), contents.size() + file_separator.size()));
  }
}

partition_options small_partition() {
  static copying_codec codec;
  return {.settings = {.segment_index_bytes = 1024, .index_interval_bytes = 1},
          .codecs = codec,
          .limits = {.max_frame_size = 1 << 20}};
}

/// Whether the log could be read to its end. No damage may make a reader go round in circles.
bool read_through(const partition_log& log) {
  for (std::int64_t offset = log.start_offset(); offset < log.end_offset();) {
    const auto slice = log.read(offset, {.max_bytes = 150});
    byte_buffer bytes;
    if (!slice || !slice->copy_to(bytes)) return false;
    require(slice->next_offset > offset, "each read moves on");
    require(slice->next_offset <= log.end_offset(), "no read moves past the end");
    offset = slice->next_offset;
  }
  static_cast<void>(log.find_by_time(1000));
  return log.aborted_transactions(log.start_offset(), log.end_offset()).has_value();
}

void require_sound(const scratch_partition& partition, std::int64_t end_offset) {
  const auto log = must(partition_reader::open(partition.directory(), small_partition()),
                        "a recovered log opens");
  require(log.end_offset() == end_offset, "a reader finds the writer's end");
  require(read_through(log), "a recovered log can be read");
  for (const segment_summary& segment : log.segments()) {
    const std::string path = partition.path({file_kind::log, segment.base_offset});
    const auto report = must(check_segment(path, {.check_records = false}), "a segment is there");
    for (const file_error& fault : report.faults) fail("recovery leaves no fault", fault.message());
  }
}

void check_partition(bytes_view input) {
  const std::uint8_t choices = take_choice(input);
  const scratch_partition partition;
  for_each_file(input, [&](const file_name& name, std::string_view contents) {
    std::ofstream(partition.path(name), std::ios::binary) << contents;
  });
  partition_options options = small_partition();
  static_cast<void>(check_segment(partition.path({file_kind::log}), {.codecs = options.codecs}));
  if (const auto log = partition_reader::open(partition.directory(), options)) {
    read_through(*log);
    static_cast<void>(log->load_producers());
  }

  const bool checks_everything = (choices & 1) == 0;
  if (checks_everything) options.recovery_point = 0;
  options.may_cut = cut_policy::any_damage;
  auto writer = partition_writer::open(partition.directory(), options);
  if (!writer) return;
  // Each may refuse, as a log can end at the last offset or hold records that do not parse.
  if ((choices & 2) != 0) static_cast<void>(writer->truncate(choices / 16));
  static_cast<void>(writer->append_as_leader(sample_batch(2, compression_type::none), 9));
  if ((choices & 4) != 0) static_cast<void>(writer->compact(90000));
  if ((choices & 8) != 0) static_cast<void>(writer->apply_retention(604'900'000));
  const std::int64_t end_offset = writer->end_offset();
  if (writer->close() && checks_everything) require_sound(partition, end_offset);
}

seed_list partition_seeds() {
  const scratch_partition partition;
  auto writer = partition_writer::open(partition.directory(), small_partition()).value();
  writer.append(sample_batch(1, copying_codec::type)).value();
  writer.append(sample_transaction(3, false)).value();
  writer.roll().value();
  writer.append(sample_batch(2, copying_codec::type, 7)).value();
  writer.append(sample_batch(2, compression_type::none, 10)).value();
  writer.close().value();

  std::string files;
  for (const file_name& name : partition_files) {
    if (const auto contents = read_file(partition.path(name))) files += contents->view();
    files += file_separator;
  }
  seed_list seeds;
  for (const std::size_t choices : {0U, 1U, 4U, 5U, 8U, 0x52U, 0xa3U}) {
    seeds.push_back(choice(choices) + files);
  }
  seeds.push_back(choice(0) + files.substr(0, files.size() - file_separator.size()) +
                  sample_batch(2, compression_type::none));
  return seeds;
}

void repair_partition(std::string& input) {
  if (input.empty()) return;
  for_each_file(std::string_view(input).substr(1), [&](file_name name, std::string_view contents) {
    const std::span<char> bytes(input.data() + (contents.data() - input.data()), contents.size());
    if (name.kind == file_kind::log) repair_batches(bytes);
    if (name.kind == file_kind::producer_snapshot) repair_producer_snapshot(bytes);
  });
}

const registration partition_target({"partition", check_partition, partition_seeds,
                                     repair_partition});

}  // namespace
}  // namespace kwire::fuzz
