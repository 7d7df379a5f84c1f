// `kwire repair`: rebuilds indexes, cuts what a crash tore, and mends text files.
#include <algorithm>
#include <set>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/io/check_segment.hpp>
#include <kwire/io/partition_writer.hpp>

#include "commands.hpp"
#include "disk/acting_user.hpp"
#include "disk/folders.hpp"
#include "disk/kept_bytes.hpp"
#include "disk/missing_records.hpp"
#include "disk/small_files.hpp"
#include "disk/start_up.hpp"

namespace kwire::cli {

namespace {

void refuse_if_held(const folder& place) {
  const folder top = place.is_log_directory() ? place : place.parent();
  if (!value_of(is_held_by_broker(top.path.string()))) return;
  throw data_failure(place.path.string() + ": a broker has locked its log directory; stop it");
}

/// The partition whose lock and owner stand for the file at `path`: its own, or one beside it.
const folder* partition_for(const std::vector<folder>& folders, const std::filesystem::path& path) {
  const auto found = std::ranges::find_if(folders, [&](const folder& place) {
    const bool is_beside = place.is_in_log_directory && place.holds_a_log() &&
                           place.path.parent_path() == path.parent_path();
    return is_beside || (place.partition && place.path / path.filename() == path);
  });
  return found == folders.end() ? nullptr : &*found;
}

/// Whether its start offset or its epochs show that segments may have gone to tiered storage.
bool shows_tiers(const folder& partition, const limits& bounds) {
  const std::string directory = partition.path.string();
  const std::int64_t first = partition.logs().front().name.offset;
  const auto line =
      detail::read_checkpoint_line(directory, file_kind::log_start_checkpoint, bounds);
  // A broker lists any other partition only if it starts inside a segment. A backup lists them all.
  if (line && line->offset && *line->offset <= first &&
      detail::is_broker_directory(log_directory_of(directory))) {
    return true;
  }
  return start_of_epochs(partition, bounds).value_or(first) < first;
}

class repairer {
 public:
  repairer(const repair_options& options, console& screen) : options_(options), screen_(screen) {}

  void run() {
    const std::vector<folder> folders = find_folders(options_.paths, screen_);
    for (const folder& place : folders) {
      if (place.is_whole) continue;
      throw usage_failure(place.files[0].path + " is a file; name its partition's directory");
    }
    for (const folder& place : folders) {
      refuse_if_held(place);
      if (!place.holds_a_log()) continue;
      for (const stored_file& source : place.files) screen_.expect_work(source.size);
    }
    for (const folder& place : folders) {
      if (place.holds_a_log()) attempt([&] { repair(place); });
    }
    for (const finding& found : check_start_up(folders, segment_ends_, options_.bounds)) {
      if (found.mended) {
        attempt([&] { mend(found, *found.mended, partition_for(folders, found.path)); });
      } else if (found.level == severity::fault && !planned_.contains(found.path)) {
        screen_.fault(found.message() + "; repair does not mend this");
      } else if (found.level != severity::fault && found.outcome != effect::none) {
        screen_.note(found.message());
      }
    }
    if (!has_plan_ && screen_.status() == fine) say("nothing to repair");
    if (has_plan_ && !options_.applies) screen_.note("nothing was changed; --apply does it");
  }

 private:
  /// One thing that cannot be mended does not keep the others from it.
  template <class Step>
  void attempt(const Step& step) {
    try {
      step();
    } catch (const data_failure& failure) {
      screen_.fault(failure.what());
    } catch (const closed_pipe&) {
      if (options_.applies) screen_.set_bad_data();  // The work is not done.
      throw;
    }
  }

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
      if (report.faults.empty() || report.faults[0].path() != log.path) {
        segment_ends_[log.path] = report.segment.next_offset;
      }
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
      if (source.name.kind != file_kind::producer_snapshot || !partition.has(source.name)) continue;
      const file_result<> sound = check_small_file(source, options_.bounds);
      if (!sound) screen_.fault(sound.error().message() + "; repair does not mend this file");
    }
  }

  void repair(const folder& partition) {
    const std::string directory = partition.path.string();
    std::optional<acting_user> owner;
    partition_lock lock;
    if (options_.applies) {
      owner.emplace(partition.files.front().path);
      lock = value_of(partition_lock::acquire(directory));
    }
    std::optional<std::int64_t> first = first_unsound_segment(partition);
    if (has_damaged_epochs(partition)) first = 0;
    if (!first) return report_other_damage(partition);

    // With both offsets given, the log directory's checkpoints may be damaged.
    partition_options settings{
        .settings = {.index_interval_bytes = options_.index_interval},
        .codecs = codecs_,
        .limits = options_.bounds,
        .start_offset = 0,
        .recovery_point = first,
        .may_cut = options_.cuts_sound_batches ? cut_policy::any_damage : cut_policy::torn_tail};
    // Sound epochs are kept whole even so, since a start offset would cut them.
    if (options_.is_not_tiered && !start_of_epochs(partition, options_.bounds)) {
      settings.start_offset = partition.logs().front().name.offset;
    }
    const recovery_plan plan = value_of(plan_recovery(directory, settings));
    if (plan.cut) check_cut(partition, *plan.cut);
    print_plan(partition, plan);
    if (!options_.applies) return;

    screen_.settle();
    keep_what_goes(plan);
    if (plan.damaged_epochs) settings.may_cut = cut_policy::any_damage;
    lock = {};  // The writer takes it again.
    value_of(value_of(partition_writer::open(directory, settings)).close());
    say("repaired " + directory + ", which ends before offset " + std::to_string(plan.end_offset));
    report_other_damage(partition);
  }

  void check_cut(const folder& partition, const log_cut& cut) const {
    if (cut.is_torn_tail) return;
    if (!options_.cuts_sound_batches) {
      throw data_failure(cut.reason.message() + "; this is not a torn tail, and only " +
                         "--cut-sound-batches cuts the " + std::to_string(cut.size) +
                         " bytes from here on");
    }
    // Only closed segments are uploaded.
    if (cut.later_segments.empty() || options_.is_not_tiered) return;
    if (!shows_tiers(partition, options_.bounds)) return;
    throw data_failure(cut.reason.message() + "; tiered storage may have sound copies of what " +
                       "would be cut, and a broker gives up those past the end of its log; copy " +
                       "the partition from another replica, or add --not-tiered");
  }

  void print_plan(const folder& partition, const recovery_plan& plan) {
    has_plan_ = true;
    for (const std::string& path : plan.leftovers) say("remove the leftover " + path);
    for (const std::string& path : plan.swapped) say("put in place " + path);
    for (const std::string& path : plan.reindexed) say("rebuild the indexes of " + path);
    if (const auto& damage = plan.damaged_epochs) {
      planned_.insert(damage->path());
      say("rebuild the leader epochs from the batches, because of " + damage->message());
      say("keep the old ones as " + name_for_cut_bytes(damage->path(), 0));
    }
    if (!plan.cut) return;
    const log_cut& cut = *plan.cut;
    planned_.insert(cut.reason.path());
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

  static void keep_what_goes(const recovery_plan& plan) {
    kept_bytes kept;
    if (plan.cut) {
      kept.add(plan.cut->reason.path(), plan.cut->position);
      for (const std::string& path : plan.cut->later_segments) kept.add(path, 0);
    }
    if (plan.damaged_epochs) kept.add(plan.damaged_epochs->path(), 0);
    kept.commit();
  }

  void mend(const finding& found, const std::string& contents, const folder* partition) {
    has_plan_ = true;
    const bool exists = std::filesystem::exists(found.path);
    say("write " + found.path + ", because of this: " + found.cause);
    if (exists) say("keep the old one as " + name_for_cut_bytes(found.path, 0));
    if (!options_.applies) return;

    screen_.settle();
    const bool has_log = partition != nullptr && partition->holds_a_log();
    const acting_user owner(has_log ? partition->files.front().path : found.path);
    partition_lock lock;
    if (partition != nullptr) lock = value_of(partition_lock::acquire(partition->path.string()));
    kept_bytes kept;
    if (exists) kept.add(found.path, 0);
    kept.commit();
    value_of(replace_file(found.path, contents));
    say("repaired " + found.path);
  }

  const repair_options& options_;
  console& screen_;
  all_codecs codecs_;
  segment_ends segment_ends_;
  std::set<std::string> planned_;  // Damaged files that a partition's plan deals with.
  bool has_plan_ = false;
};

}  // namespace

void run_repair(const repair_options& options, console& screen) {
  repairer(options, screen).run();
}

}  // namespace kwire::cli
