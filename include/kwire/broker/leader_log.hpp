// What a request handler needs of a partition that its broker leads.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <kwire/broker/broker_error.hpp>
#include <kwire/core/payload_view.hpp>
#include <kwire/core/result.hpp>
#include <kwire/log/leader_epoch_cache.hpp>
#include <kwire/log/lookup.hpp>
#include <kwire/log/producer_state.hpp>

namespace KWIRE_NAMESPACE {

/// The leader's replica of one partition, in files or anywhere else. The two calls that have a
/// default are right for a partition without followers; with them, ask a `partition_leader`.
class leader_log {
 public:
  /// Where the log starts and ends.
  struct extent {
    std::int64_t start_offset = 0;    ///< The first offset that may be read.
    std::int64_t high_watermark = 0;  ///< Consumers see only what is below it.
    std::int64_t end_offset = 0;      ///< After the last batch.
    /// Where the last segment starts. A read that stops before it does not wait for more.
    std::int64_t active_segment_offset = 0;
  };

  /// Whole batches that were read.
  struct slice {
    payload_view bytes = {};                 ///< In memory, or a range of a file.
    std::int64_t next_offset = 0;            ///< Where to read next.
    std::shared_ptr<const void> owner = {};  ///< Keeps `bytes` in place.
  };

  virtual ~leader_log() = default;

  /// Where the log starts and ends at this moment.
  [[nodiscard]] virtual extent offsets() const = 0;
  /// The epochs of the log, with the present one. The reference lasts until the log changes.
  [[nodiscard]] virtual const leader_epoch_cache& leader_epochs() const = 0;
  /// The producers of the log, which have been told the high watermark. The reference lasts until
  /// the log changes.
  [[nodiscard]] virtual const producer_state& producers() const = 0;
  /// The greatest timestamp in the log, or -1.
  [[nodiscard]] virtual std::int64_t max_timestamp() const = 0;

  /// Whether records may be appended for a producer that asks for these `acks`.
  [[nodiscard]] virtual error_code check_produce(std::int16_t /*acks*/) const { return {}; }
  /// Stores one valid batch, which has its offsets and its leader epoch. A failure stores nothing.
  [[nodiscard]] virtual error_code append(const batch_view& batch) = 0;
  /// The answer under acks=all for records that end before `end_offset`; nothing while they wait.
  [[nodiscard]] virtual std::optional<error_code> acknowledgement(
      std::int64_t /*end_offset*/) const {
    return error_code::none;
  }

  /// The batches from the one that holds `offset`, which is within the log. With `needs_bytes`,
  /// they must be in memory.
  virtual result<slice, broker_error> read(std::int64_t offset, const log_read_options& options,
                                           bool needs_bytes) = 0;
  /// The first record whose timestamp is `timestamp` or later, if there is one.
  virtual result<std::optional<timestamped_offset>, broker_error> find_by_time(
      std::int64_t timestamp) = 0;
  /// The aborted transactions that overlap the offsets from `from` up to `to`.
  virtual result<std::vector<transaction_index_entry>, broker_error> aborted_transactions(
      std::int64_t from, std::int64_t to) = 0;
  /// Moves the start up to `offset`, which is above it and not above the high watermark.
  [[nodiscard]] virtual error_code delete_before(std::int64_t offset) = 0;

 protected:
  leader_log() = default;
  leader_log(const leader_log&) = default;
  leader_log& operator=(const leader_log&) = default;
};

}  // namespace KWIRE_NAMESPACE
