// One partition's folder, as the request handler sees it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <kwire/broker/leader_log.hpp>
#include <kwire/io/partition_writer.hpp>

#include "metered_codecs.hpp"

namespace broker {

/// Prints the failure, and gives what a client gets for it.
kwire::broker_error report(const kwire::file_error& failure);

/// What all the logs have in common.
struct log_commons {
  metered_codecs codecs;
  /// How many more files may be held open by responses that wait to be sent.
  std::size_t free_files = 0;
  /// How much the response that is being made has had copied, for want of those.
  std::size_t copied_bytes = 0;
  /// Stores the `deleted_before` of every log.
  std::function<kwire::file_result<>()> save_starts;
};

/// The calls of `leader_log` may be made once it has been opened, until the next `open`.
class disk_log final : public kwire::leader_log {
 public:
  /// A coordinator's log is compacted, and any other is subject to retention.
  disk_log(log_commons& commons, std::string directory, const kwire::partition_options& options,
           bool is_coordinators)
      : commons_(commons),
        directory_(std::move(directory)),
        options_(options),
        is_coordinators_(is_coordinators) {}

  /// Recovers the log, and begins a leader epoch that it has never had.
  kwire::file_result<> open();
  /// False once its writer has stopped. Then it has to be opened again.
  [[nodiscard]] bool is_usable() const { return writer_ && writer_->status(); }
  [[nodiscard]] std::int32_t leader_epoch() const { return leader_epoch_; }
  /// The start of the log if the names of its segments do not show it, or else 0.
  [[nodiscard]] std::int64_t deleted_before() const { return deleted_before_; }
  void clean(std::int64_t timestamp);
  kwire::file_result<> close() { return writer_ ? writer_->close() : kwire::file_result<>(); }

  [[nodiscard]] extent offsets() const override;
  [[nodiscard]] const kwire::leader_epoch_cache& leader_epochs() const override {
    return writer_->leader_epochs();
  }
  [[nodiscard]] const kwire::producer_state& producers() const override {
    return writer_->producers();
  }
  [[nodiscard]] std::int64_t max_timestamp() const override { return writer_->max_timestamp(); }
  [[nodiscard]] kwire::error_code check_produce(std::int16_t acks) const override;
  [[nodiscard]] kwire::error_code append(const kwire::batch_view& batch) override;
  kwire::result<slice, kwire::broker_error> read(std::int64_t offset,
                                                 const kwire::log_read_options& options,
                                                 bool needs_bytes) override;
  kwire::result<std::optional<kwire::timestamped_offset>, kwire::broker_error> find_by_time(
      std::int64_t timestamp) override;
  kwire::result<std::vector<kwire::transaction_index_entry>, kwire::broker_error>
  aborted_transactions(std::int64_t from, std::int64_t to) override;
  [[nodiscard]] kwire::error_code delete_before(std::int64_t offset) override;

 private:
  void note_start();

  log_commons& commons_;
  std::string directory_;
  kwire::partition_options options_;
  bool is_coordinators_;
  std::optional<kwire::partition_writer> writer_;
  std::int32_t leader_epoch_ = -1;
  std::int64_t deleted_before_ = 0;
  std::int64_t first_dirty_offset_ = 0;  ///< For compaction.
};

}  // namespace broker
