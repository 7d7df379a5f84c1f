// A checkpoint that cannot be read is passed over here, since `check_text_file` reports it.
#include "disk/checkpoint_entries.hpp"

#include <kwire/io/stored_file.hpp>
#include <kwire/log/checkpoints.hpp>

#include "disk/text_files.hpp"

namespace kwire::cli {

namespace {

/// Places an error at an entry of a checkpoint, which follows the version and the count.
error at_checkpoint_entry(const error& problem, std::string_view text, std::size_t entry) {
  std::size_t start = 0;
  for (std::size_t skipped = 0; skipped < entry + 2; ++skipped) {
    start = text.find_first_not_of(" \t\r\n", text.find_first_of("\r\n", start));
  }
  return problem.at(start).in("entries", static_cast<std::int64_t>(entry));
}

/// Calls `check(entries, slot, place)`, where `place` turns an error into one at that entry.
template <class Reader, class Checker>
void for_each_entry(const stored_file& source, const limits& bounds, Reader read,
                    const Checker& check) {
  const file_result<byte_buffer> text = read_stored_file(source.path, bounds);
  if (!text) return;
  const auto entries = read(*text);
  if (!entries) return;
  for (std::size_t slot = 0; slot < entries->size(); ++slot) {
    check(*entries, slot, [&](const error& problem) {
      return file_error(at_checkpoint_entry(problem, text->view(), slot), source.path);
    });
  }
}

/// Nothing if the last segment is damaged, or may be about to be replaced.
std::optional<std::int64_t> end_of(const folder& partition, const segment_ends& ends) {
  if (!partition.is_whole || partition.is_being_swapped()) return std::nullopt;
  if (!partition.holds_a_log()) return 0;
  const auto last = ends.find(partition.logs().back().path);
  if (last == ends.end()) return std::nullopt;
  return last->second;
}

}  // namespace

void check_epochs(const folder& partition, const stored_file& source, const segment_ends& ends,
                  const limits& bounds, std::vector<finding>& found) {
  const std::string remedy = "copy the file from another replica";
  const std::optional<std::int64_t> end = end_of(partition, ends);
  const auto check = [&](const auto& entries, std::size_t slot, const auto& place) {
    const auto [epoch, start] = entries[slot];
    if (epoch < 0 || start < 0) {
      const error negative(errc::bad_value, "an epoch or an offset is negative");
      found.push_back(finding_of(place(negative), effect::does_not_start, remedy));
    } else if (slot > 0 &&
               (epoch <= entries[slot - 1].epoch || start < entries[slot - 1].start_offset)) {
      const error disorder(errc::bad_value, "it does not come after the entry before it");
      found.push_back(finding_of(place(disorder), effect::none, remedy));
    } else if (end && start > *end && slot + 1 == entries.size()) {
      found.push_back({severity::note, effect::none, source.path,
                       "an epoch starts past the end of the log; a broker would drop it"});
    }
  };
  for_each_entry(source, bounds, read_leader_epoch_checkpoint, check);
}

void check_offsets(const log_directory& directory, const segment_ends& ends, const limits& bounds,
                   std::vector<finding>& found) {
  partition_offsets log_ends;
  for (const folder* partition : directory.partitions) {
    const std::optional<std::int64_t> end = end_of(*partition, ends);
    if (end && partition->state() == directory_state::live) log_ends[key_of(*partition)] = *end;
  }
  for (const stored_file& source : directory.top->files) {
    if (!is_offset_checkpoint(source.name.kind)) continue;
    const effect outcome =
        source.name.kind == file_kind::cleaner_checkpoint ? effect::none : effect::serves_less;
    const auto check = [&](const auto& entries, std::size_t slot, const auto& place) {
      const offset_checkpoint_entry& entry = entries[slot];
      const auto end = log_ends.find({entry.topic, entry.partition});
      if (end == log_ends.end() || entry.offset <= end->second) return;
      const error past(errc::bad_value, "offset {} is past the end of its log, {}", entry.offset,
                       end->second);
      const std::string remedy = "restore the last segments of " + name_of(end->first) +
                                 ", or correct the offset if it is wrong";
      found.push_back(
          unless_explained(finding_of(place(past), outcome, remedy), !directory.stopped_cleanly));
    };
    for_each_entry(source, bounds, read_offset_checkpoint, check);
  }
}

}  // namespace kwire::cli
