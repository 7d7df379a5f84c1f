// `kwire repair`: rebuilds indexes, and cuts what a crash tore.
#include <algorithm>
#include <cerrno>
#include <span>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/io/check_segment.hpp>
#include <kwire/io/partition_writer.hpp>

#include "commands.hpp"
#include "disk/acting_user.hpp"
#include "disk/folders.hpp"
#include "disk/small_files.hpp"

namespace kwire::cli {

namespace {

/// A broker passes over files of this name. An earlier repair's copy is never replaced.
std::string name_for_cut_bytes(const std::string& log, std::uint64_t position) {
  const std::string stem = log + ".cut-at-" + std::to_string(position);
  std::string name = stem;
  for (int copy = 2; std::filesystem::exists(name); ++copy)
    name = stem + '.' + std::to_string(copy);
  return name;
}

/// Returns once the copy and its name are durable.
void keep_cut_bytes(const folder& partition, const std::string& log, std::uint64_t position) {
  const file source = value_of(file::open(log));
  const file copy =
      value_of(file::open(name_for_cut_bytes(log, position), O_WRONLY | O_CREAT | O_EXCL));
  std::error_code has_no_modes;
  std::filesystem::permissions(copy.path(), std::filesystem::status(log).permissions(),
                               has_no_modes);
  byte_buffer piece;
  piece.resize(std::size_t{1} << 20);
  std::uint64_t done = 0;
  while (const std::size_t size = value_of(source.read_at(position + done, piece))) {
    value_of(copy.write_at(done, piece.view().substr(0, size)));
    done += size;
  }
  value_of(copy.sync());
  value_of(value_of(file::open(partition.path.string())).sync());
}

void refuse_if_held(const folder& partition) {
  if (!value_of(is_held_by_broker(partition.parent().path.string()))) return;
  throw data_failure(partition.path.string() + ": a broker has locked its log directory; stop it");
}

class repairer {
 public:
  repairer(const repair_options& options, console& screen) : options_(options), screen_(screen) {}

  void run() {
    std::vector<folder> partitions = find_folders(options_.paths, screen_);
    for (const folder& place : partitions) {
      if (place.is_whole) continue;
      throw usage_failure(place.files[0].path + " is a file; name its partition's directory");
    }
    std::erase_if(partitions, [](const folder& place) { return !place.holds_a_log(); });
    for (const folder& partition : partitions) {
      refuse_if_held(partition);
      for (const stored_file& source : partition.files) screen_.expect_work(source.size);
    }
    for (const folder& partition : partitions) {
      try {
        repair(partition);
      } catch (const data_failure& failure) {
        screen_.fault(failure.what());
      } catch (const closed_pipe&) {
        if (options_.applies) screen_.set_bad_data();  // The work is not done.
        throw;
      }
    }
    if (!has_plan_ && screen_.status() == fine) say("nothing to repair");
    if (has_plan_ && !options_.applies) screen_.note("nothing was changed; --apply does it");
  }

 private:
  void say(const std::string& text) {
    screen_.out.write(printable(text));
    screen_.out.end_line();
  }

  /// A broker keeps a batch whose CRC is right, whatever its records are, and so does this. They
  /// are reported, and the report that comes back is of the batches alone.
  segment_report check_log(const std::string& path) {
    segment_report whole =
        value_of(check_segment(path, {.codecs = codecs_, .limits = options_.bounds}));
    if (whole.faults.empty() || whole.faults[0].path() != path) return whole;
    segment_report batches =
        value_of(check_segment(path, {.check_records = false, .limits = options_.bounds}));
    if (batches.batch_count > whole.batch_count) {
      screen_.fault(whole.faults[0].message() + "; repair keeps a batch whose CRC is right");
    }
    return batches;
  }

  /// The first segment whose log or indexes need work. Those before it are left as they are.
  std::optional<std::int64_t> first_unsound_segment(const folder& partition) {
    std::optional<std::int64_t> first;
    std::optional<segment_summary> previous;
    for (const stored_file& log : partition.files) {
      screen_.advance(log.size);
      if (log.name.kind != file_kind::log) continue;
      const std::int64_t base = log.name.offset;
      const segment_report report = check_log(log.path);
      if (first) continue;
      const bool has_indexes = partition.has({file_kind::offset_index, base}) &&
                               partition.has({file_kind::time_index, base});
      if (!report.faults.empty() || !has_indexes ||
          !find_loose_ends(partition, log, report.segment).empty()) {
        first = base;
      }
      if (previous && previous->next_offset > base) first = previous->base_offset;
      previous = report.segment;
    }
    return first;
  }

  [[nodiscard]] bool has_damaged_epochs(const folder& partition) const {
    return std::ranges::any_of(partition.files, [this](const stored_file& source) {
      return source.name.kind == file_kind::leader_epoch_checkpoint &&
             !check_small_file(source, options_.bounds);
    });
  }

  /// So that "nothing to repair" is never said of a partition that is damaged.
  void report_other_damage(const folder& partition) {
    for (const stored_file& source : partition.files) {
      if (source.name.kind < file_kind::producer_snapshot || holds_batches(source.name.kind) ||
          !partition.has(source.name)) {
        continue;
      }
      const file_result<> sound = check_small_file(source, options_.bounds);
      if (!sound) screen_.fault(sound.error().message() + "; repair does not mend this file");
    }
  }

  void repair(const folder& partition) {
    const std::string directory = partition.path.string();
    std::optional<acting_user> owner;
    partition_lock lock;
    if (options_.applies) {
      owner.emplace(partition);
      lock = value_of(partition_lock::acquire(directory));
    }
    std::optional<std::int64_t> first = first_unsound_segment(partition);
    if (has_damaged_epochs(partition)) first = 0;
    if (!first) return report_other_damage(partition);

    // With both offsets given, the log directory's checkpoints are not read, and may be damaged.
    partition_options settings{
        .settings = {.index_interval_bytes = options_.index_interval},
        .codecs = codecs_,
        .limits = options_.bounds,
        .start_offset = 0,
        .recovery_point = first,
        .may_cut = options_.cuts_sound_batches ? cut_policy::any_damage : cut_policy::torn_tail};
    const recovery_plan plan = value_of(plan_recovery(directory, settings));
    if (plan.cut && !plan.cut->is_torn_tail && !options_.cuts_sound_batches) {
      throw data_failure(plan.cut->reason.message() + "; this is not a torn tail, and only " +
                         "--cut-sound-batches cuts the " + std::to_string(plan.cut->size) +
                         " bytes from here on");
    }
    print_plan(partition, plan);
    if (!options_.applies) return;

    screen_.settle();
    if (plan.cut) keep_cut(partition, *plan.cut);
    if (plan.damaged_epochs) {
      keep_cut_bytes(partition, plan.damaged_epochs->path(), 0);
      settings.may_cut = cut_policy::any_damage;
    }
    lock = {};  // The writer takes it again.
    value_of(value_of(partition_writer::open(directory, settings)).close());
    say("repaired " + directory + ", which ends before offset " + std::to_string(plan.end_offset));
    report_other_damage(partition);
  }

  void print_plan(const folder& partition, const recovery_plan& plan) {
    has_plan_ = true;
    for (const std::string& path : plan.leftovers) say("remove the leftover " + path);
    for (const std::string& path : plan.swapped) say("put in place " + path);
    for (const std::string& path : plan.reindexed) say("rebuild the indexes of " + path);
    if (const auto& damage = plan.damaged_epochs) {
      say("rebuild the leader epochs from the batches, because of " + damage->message());
      say("keep the old ones as " + name_for_cut_bytes(damage->path(), 0));
    }
    if (!plan.cut) return;
    const log_cut& cut = *plan.cut;
    say("cut " + std::to_string(cut.size) + " bytes, from byte " + std::to_string(cut.position) +
        ", because of " + cut.reason.message());
    say("keep them as " + name_for_cut_bytes(cut.reason.path(), cut.position));
    for (const std::string& path : cut.later_segments) {
      say("move " + path + " to " + name_for_cut_bytes(path, 0));
    }
    if (const folder top = partition.parent(); top.has({file_kind::clean_shutdown})) {
      say("remove " + top.path_of({file_kind::clean_shutdown}));
    }
  }

  static void keep_cut(const folder& partition, const log_cut& cut) {
    keep_cut_bytes(partition, cut.reason.path(), cut.position);
    for (const std::string& path : cut.later_segments) keep_cut_bytes(partition, path, 0);
  }

  const repair_options& options_;
  console& screen_;
  all_codecs codecs_;
  bool has_plan_ = false;
};

}  // namespace

void run_repair(const repair_options& options, console& screen) {
  repairer(options, screen).run();
}

}  // namespace kwire::cli
