// A partition's directory on disk: reading it, recovering it, and going on with it.
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <kwire/io/check_segment.hpp>
#include <kwire/io/partition_reader.hpp>
#include <kwire/io/partition_writer.hpp>
#include <kwire/io/recovery.hpp>

#include "batches.hpp"
#include "script.hpp"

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
    {file_kind::offset_index, 0, 0, file_state::swap},
    {file_kind::partition_metadata},
    {file_kind::recovery_point_checkpoint},
    {file_kind::meta_properties},
    {file_kind::clean_shutdown},
};
constexpr uuid partition_topic_id{1, 2};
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
    const bool is_the_brokers = name.kind >= file_kind::recovery_point_checkpoint;
    return (is_the_brokers ? root_ : directory()) + "/" + to_string(name);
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

/// All that only reads.
void look_at(const scratch_partition& partition, const limits& bounds) {
  partition_options options = small_partition();
  options.limits = bounds;
  const auto report =
      check_segment(partition.path({file_kind::log}), {.codecs = options.codecs, .limits = bounds});
  for (const file_error& fault : report ? report->faults : std::vector{report.error()}) {
    require(fault.message().starts_with(fault.path()), "a fault names its file");
  }
  if (const auto log = partition_reader::open(partition.directory(), options)) {
    read_through(*log);
    static_cast<void>(log->load_producers());
  }
}

void check_partition(bytes_view input) {
  const std::uint8_t choices = take_choice(input);
  const scratch_partition partition;
  for_each_file(input, [&](const file_name& name, std::string_view contents) {
    std::ofstream(partition.path(name), std::ios::binary) << contents;
  });
  partition_options options = small_partition();
  look_at(partition, choices >= 0xe0 ? limits{.max_frame_size = 100} : options.limits);

  const bool checks_everything = (choices & 1) == 0;
  if (checks_everything) options.recovery_point = 0;
  options.may_cut = cut_policy::any_damage;
  options.topic_id = partition_topic_id;
  const auto plan = plan_recovery(partition.directory(), options);
  auto writer = partition_writer::open(partition.directory(), options);
  if (!writer) return;
  require(must(plan, "what can be recovered can be planned").end_offset ==
              writer->recovery().end_offset,
          "recovery ends where its plan does");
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
  for (const std::size_t choices : {0U, 1U, 4U, 5U, 8U, 0x52U, 0xa3U, 0xe0U}) {
    seeds.push_back(choice(choices) + files);
  }
  // These start at the swap file, which like the five after it is empty above.
  files.resize(files.size() - 6 * file_separator.size());
  seeds.push_back(choice(0) + files + sample_batch(2, compression_type::none));
  const offset_checkpoint_entry points[] = {{"other", 0, 1}, {"topic", 0, 7}};
  files += "<file><file>";
  write_partition_metadata(files, {.topic_id = partition_topic_id}).value();
  write_offset_checkpoint(files += file_separator, points).value();
  seeds.push_back(choice(1) + files + "<file>version=1<file>{}");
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

/// A writer, and beside it a list of the batches that its log must hold.
class modelled_writer : public script {
 public:
  explicit modelled_writer(bytes_view input) : script(input), options_(small_partition()) {
    if (is_rare()) options_.settings.segment_bytes = 100 + 2 * next();
    options_.settings.retention_bytes = 500;
    std::ofstream(partition_.path({file_kind::meta_properties})) << "version=1";
    reopen();
  }

  void step() {
    const std::int64_t end = writer_->end_offset();
    const std::int64_t earlier = number(end - next() % 12);
    switch (next() % 16) {
      case 0:
        must(writer_->roll(), "a log rolls");
        break;
      case 1:
        cut(earlier, writer_->truncate(earlier));
        break;
      case 2:
        cut(INT64_MIN, writer_->restart_at(earlier));
        break;
      case 3:
        require(!writer_->delete_before(earlier) || writer_->start_offset() >= earlier,
                "deleted records cannot be read");
        break;
      case 4:
        writer_->set_high_watermark(earlier);
        break;
      case 5:
        must(writer_->apply_retention(number<std::int64_t>(0)), "retention applies");
        break;
      case 6:
        must(writer_->begin_epoch(next() % 4), "an epoch begins");
        break;
      case 7:
        reopen();
        require(writer_->end_offset() == end, "a log opens where it ended, closed or not");
        break;
      default:
        if (end < INT64_MAX / 2) append(end + (is_rare() ? next() % 4 - 1 : 0));
    }
    compare();
  }

 private:
  void reopen() {
    if (writer_) {
      require(!partition_writer::open(partition_.directory(), options_), "there is one writer");
      if (!is_rare()) must(writer_->close(), "a writer closes");
    }
    writer_.reset();
    require(!is_held_by_broker(log_directory_of(partition_.directory())).value(), "no lock stays");
    writer_.emplace(must(partition_writer::open(partition_.directory(), options_), "a log opens"));
  }

  void append(std::int64_t offset) {
    if (offset < 0) return;
    std::string batches;
    for (int left = next() % 2; left >= 0; --left, offset += 4) {
      const std::uint8_t kind = next() % 5;
      batches += kind < 3
                     ? sample_batch(static_cast<std::int8_t>(kind), copying_codec::type, offset)
                     : sample_transaction(offset, kind == 3);
    }
    if (is_rare()) batches.back() ^= 1;
    if (!writer_->append(batches)) return;
    for (const batch_view& batch : batch_reader(batches)) {
      model_.emplace(batch.last_offset(), batch.bytes());
    }
  }

  void cut(std::int64_t from, const file_result<>& outcome) {
    if (outcome) model_.erase(model_.lower_bound(from), model_.end());
  }

  void compare() {
    must(writer_->status(), "a refusal does not stop a writer");
    const std::int64_t start = writer_->start_offset();
    const std::int64_t end = writer_->end_offset();
    std::string wanted;
    std::size_t aborts = 0;
    for (auto each = model_.lower_bound(start); each != model_.end(); ++each) {
      wanted += each->second;
      const auto marker = read_transaction_marker(read_batch(each->second).value()).value();
      if (marker && !marker->is_commit) ++aborts;
    }
    byte_buffer found;
    for (std::int64_t offset = start; offset < end;) {
      const log_slice slice = must(writer_->read(offset), "a log can be read");
      must(slice.copy_to(found), "a slice can be copied");
      offset = slice.next_offset;
    }
    require(found.view() == wanted, "a log holds what was appended and not removed");
    require(must(writer_->aborted_transactions(start, end), "aborts are read").size() == aborts,
            "each abort is indexed once");
    require(!writer_->read(start - 1), "nothing is read before the start");
    require(writer_->last_stable_offset() <= writer_->high_watermark(), "the marks are in order");
  }

  scratch_partition partition_;
  partition_options options_;
  std::optional<partition_writer> writer_;
  std::map<std::int64_t, std::string> model_;  // By last offset.
};

void check_writer(bytes_view input) {
  // Each step reads the whole log.
  for (modelled_writer writer(input.substr(0, 200)); !writer.has_ended();) writer.step();
}

const registration writer_target({"writer", check_writer, script_seeds});
const registration partition_target({"partition", check_partition, partition_seeds,
                                     repair_partition});

}  // namespace
}  // namespace kwire::fuzz
