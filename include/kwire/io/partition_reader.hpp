// A partition that somebody else may be writing. Nothing here takes a lock or changes a file.
#pragma once

#include <cerrno>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <kwire/io/detail/producer_loading.hpp>
#include <kwire/io/partition_log.hpp>

namespace KWIRE_NAMESPACE {

/// Shows the log as it was at `open` or the last `refresh`. A call that finds a segment removed or
/// replaced since then fails with the `error_number()` ESTALE: refresh, and try again.
class partition_reader : public partition_log {
 public:
  /// Opens a partition's directory, and takes no lock. It reads the ends of each segment, and no
  /// more while its indexes are there. Fails if a file cannot be read, or a checkpoint is damaged.
  static file_result<partition_reader> open(std::string directory,
                                            const partition_options& options = {}) {
    partition_reader reader;
    reader.log_.directory = std::move(directory);
    reader.log_.options = options;
    if (const auto loaded = reader.refresh(); !loaded) return loaded.error();
    return reader;
  }

  /// Takes in what has changed on disk. It fails as `open` does, and the reader is then as it was.
  file_result<> refresh() {
    constexpr int max_attempts = 20;
    file_result<> loaded = load();
    for (int attempt = 1; attempt < max_attempts && !loaded; ++attempt) {
      const int number = loaded.error().error_number();
      if (number != ENOENT && number != ESTALE) break;
      loaded = load();
    }
    return loaded;
  }

  /// Why the bytes after `end_offset()` are not a batch, if there are any. Beside a live broker,
  /// that is usually a batch that it has not finished writing. It lasts until the next `refresh`.
  [[nodiscard]] const file_result<>& tail_status() const noexcept { return tail_; }

  /// The producers as of the end of the log, from the last snapshot and the batches after it. Their
  /// `first_unstable_offset()` is as far as a read_committed reader may go. Fails if those batches
  /// cannot be read.
  file_result<producer_state> load_producers() const {
    return detail::load_producers(log_, end_offset());
  }

 private:
  partition_reader() = default;

  static file_result<> add_segments(detail::partition_contents& log,
                                    const detail::partition_layout& layout, file_result<>& tail) {
    for (const auto& [base_offset, files] : layout.segments) {
      const auto next = layout.segments.upper_bound(base_offset);
      const bool is_last = next == layout.segments.end();
      auto cached = std::make_shared<detail::cached_file>(files.path(file_kind::log), O_RDONLY);
      const file_result<detail::shared_file> source = cached->get();
      if (!source) return source.error();
      auto probe = detail::probe_segment(files, **source, is_last, log.options.limits);
      if (!probe) return probe.error();
      if (is_last) {
        tail = probe->tail;
        log.active_log = std::move(cached);
      } else if (!probe->tail || probe->summary.next_offset > next->first) {
        // Reads have to run into this damage, and not pass over it to the next segment.
        probe->summary.size = probe->info.size;
        probe->summary.next_offset = next->first;
      }
      log.segments.push_back(probe->summary);
      if (layout.abort_indexes.contains(base_offset)) log.aborting.add(base_offset);
      log.origins.emplace(base_offset,
                          detail::segment_origin{files, probe->info.inode, probe->last_batch});
    }
    if (log.segments.empty()) log.segments.emplace_back();
    return {};
  }

  file_result<> load() {
    const auto names = detail::list_partition_files(directory());
    if (!names) return names.error();
    // One listing can miss a file that is renamed meanwhile.
    const auto names_again = detail::list_partition_files(directory());
    if (!names_again) return names_again.error();
    if (*names != *names_again) return detail::partition_contents::stale(directory());
    const auto layout = detail::read_layout(directory(), *names, log_.options.limits);
    if (!layout) return layout.error();

    detail::partition_contents log{
        .directory = directory(), .options = log_.options, .snapshots = layout->snapshots};
    file_result<> last_tail;
    if (auto added = add_segments(log, *layout, last_tail); !added) return added;
    if (auto loaded = detail::load_epochs(log); !loaded) return loaded;
    if (const auto fitted = detail::load_checkpoints(log); !fitted) return fitted.error();
    log_ = std::move(log);
    tail_ = last_tail;
    return {};
  }

  file_result<> tail_;
};

}  // namespace KWIRE_NAMESPACE
