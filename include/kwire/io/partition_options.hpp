// How to open a partition's directory.
#pragma once

#include <cstdint>
#include <optional>

#include <kwire/core/limits.hpp>
#include <kwire/core/uuid.hpp>
#include <kwire/log/settings.hpp>
#include <kwire/record/codec.hpp>

namespace KWIRE_NAMESPACE {

/// What recovery may remove. If it would have to remove more, opening fails and cuts nothing.
enum class cut_policy : std::uint8_t {
  nothing,    ///< Only preallocated zeros.
  torn_tail,  ///< Bad bytes that no intact batch follows, as a crash leaves them.
  /// The first bad batch and everything after it, as a broker does. Also a damaged
  /// `leader-epoch-checkpoint`, which is written again from the batches, unless that could lose
  /// the epochs of remote segments.
  any_damage,
};

/// For a reader, a writer or `plan_recovery`.
struct partition_options {
  /// The topic's settings.
  log_settings settings{};
  /// For the calls that look inside batches: `find_by_time` and `compact`. They must outlive
  /// the reader or the writer.
  codec_ref codecs{};
  /// `max_frame_size` bounds one batch. The other files are read as by `read_stored_file`.
  kwire::limits limits{};
  /// Records below it count as deleted. By default, from `log-start-offset-checkpoint`.
  std::optional<std::int64_t> start_offset{};

  // The rest is for a writer.

  /// Segments with records from here on are checked and indexed again; 0 means all of them.
  /// By default, from `recovery-point-offset-checkpoint`. Without that file, the last segment is
  /// checked unless it was closed.
  std::optional<std::int64_t> recovery_point{};
  /// What recovery may remove.
  cut_policy may_cut = cut_policy::torn_tail;
  /// Goes into `partition.metadata`. If that names another topic, opening fails.
  std::optional<uuid> topic_id{};
};

}  // namespace KWIRE_NAMESPACE
