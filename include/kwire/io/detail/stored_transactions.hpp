// Which transactions of a stored partition have ended, and how. Both go by the markers in the log,
// so a `.txnindex` that a crash or a copy has lost cannot make an abort pass for a commit.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include <kwire/io/detail/batch_walk.hpp>
#include <kwire/io/detail/producer_loading.hpp>
#include <kwire/log/detail/open_transactions.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Follows the open transactions up to a high watermark. A rise of it costs the batches between.
class stable_offset_tracker {
 public:
  explicit stable_offset_tracker(const partition_options& options)
      : options_(options), walk_(options.limits) {}

  /// For a log that has been truncated.
  void forget() noexcept { open_.reset(); }

  /// A transaction whose marker is not below `high_watermark` counts as open.
  file_result<std::int64_t> last_stable_offset(const partition_log& log,
                                               std::int64_t high_watermark) {
    if (!open_ || walk_.position() > high_watermark || walk_.position() < log.start_offset()) {
      if (const auto loaded = start_from_snapshot(log, high_watermark); !loaded) {
        return loaded.error();
      }
    }
    while (true) {
      const maybe_batch batch = walk_.next(log, high_watermark);
      if (!batch) return batch.error();
      if (!batch->has_value()) return open_->first_offset().value_or(high_watermark);
      if (const result<> added = add(**batch); !added) {
        forget();
        return walk_.scanner().locate(added.error());
      }
    }
  }

 private:
  result<> add(const batch_view& batch) {
    if (!batch.is_transactional()) return {};
    if (!batch.is_control()) open_->begin(batch.producer_id(), batch.base_offset());
    const auto marker = read_transaction_marker(batch, options_.codecs, options_.limits);
    if (!marker) return marker.error();
    if (marker->has_value()) open_->end(**marker);
    return {};
  }

  file_result<> start_from_snapshot(const partition_log& log, std::int64_t high_watermark) {
    const auto names = list_partition_files(log.directory());
    if (!names) return names.error();
    partition_contents files{.directory = log.directory(), .options = options_};
    for (const file_name& name : *names) {
      if (name == file_name{file_kind::producer_snapshot, name.offset}) {
        files.snapshots.insert(name.offset);
      }
    }
    auto next = files.snapshots.upper_bound(high_watermark);
    while (next != files.snapshots.begin()) {
      --next;
      if (*next < log.start_offset()) break;
      const auto saved = load_snapshot(files, *next);
      if (!saved) return saved.error();
      if (saved->has_value()) return start_at(*next, producer_state(**saved));
    }
    const file_result<producer_state> recalled = recall_producers(files, log.start_offset());
    if (!recalled) return recalled.error();
    return start_at(log.start_offset(), *recalled);
  }

  file_result<> start_at(std::int64_t offset, const producer_state& producers) {
    open_ = open_transactions_of(producers);
    walk_.seek(offset);
    return {};
  }

  partition_options options_;
  batch_walk walk_;
  std::optional<open_transactions> open_;
};

/// Walks ahead of a reader, as far as the marker that it asks for, and keeps the markers between.
class marker_scout {
 public:
  explicit marker_scout(const partition_options& options)
      : options_(options), walk_(options.limits) {}

  /// For a reader that goes elsewhere.
  void forget() noexcept {
    is_commit_.clear();
    walk_.seek(0);
  }

  /// For each control batch that the reader passes.
  void pass(const batch_view& marker) {
    is_commit_.erase({marker.producer_id(), marker.base_offset()});
  }

  /// Closes its file, which may since have been replaced.
  void pause() noexcept { walk_.seek(walk_.position()); }

  /// For a transactional batch below the last stable offset.
  file_result<bool> is_committed(const partition_log& log, std::int64_t high_watermark,
                                 const batch_view& data) {
    const auto known = is_commit_.lower_bound({data.producer_id(), data.next_offset()});
    if (known != is_commit_.end() && known->first.first == data.producer_id()) return known->second;
    if (walk_.position() < data.next_offset()) walk_.seek(data.next_offset());
    while (true) {
      const std::int64_t before = walk_.position();
      const maybe_batch batch = walk_.next(log, high_watermark);
      if (!batch) return batch.error();
      if (!batch->has_value()) break;
      const auto read = read_transaction_marker(**batch, options_.codecs, options_.limits);
      if (!read) {
        const file_error fault = walk_.scanner().locate(read.error());
        walk_.seek(before);  // The producer's next marker must not pass for this one.
        return fault;
      }
      if (!read->has_value()) continue;
      const transaction_marker& marker = **read;
      is_commit_[{marker.producer_id, marker.offset}] = marker.is_commit;
      if (marker.producer_id == data.producer_id()) return marker.is_commit;
    }
    const error cause(errc::bad_value, "the transaction at offset {} has ended, but has no marker",
                      data.base_offset());
    return file_error(cause, log.directory());
  }

 private:
  partition_options options_;
  batch_walk walk_;
  std::map<std::pair<std::int64_t, std::int64_t>, bool> is_commit_;  // By producer and offset.
};

}  // namespace KWIRE_NAMESPACE::detail
