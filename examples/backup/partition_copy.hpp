// One partition of a backup: its files, and how they stand to the source.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/io/partition_writer.hpp>
#include <kwire/messages/fetch.hpp>
#include <kwire/messages/list_offsets.hpp>

namespace backup {

struct copy_options {
  std::string topic;
  std::string directory;
  kwire::log_settings settings;
  bool allows_gap = false;
};

/// The files are the only record of progress, so a run can be killed at any moment. Nothing is ever
/// removed from them to match the source: what cannot be joined on is refused.
class partition_copy {
 public:
  /// Throws if the directory cannot be opened, or holds another topic. So does any failed write.
  partition_copy(const copy_options& options, kwire::uuid topic_id, std::int32_t index);

  [[nodiscard]] std::int32_t index() const { return index_; }
  [[nodiscard]] bool is_finished() const { return is_complete_ || refusal_; }

  /// Until the source's offsets are known, ask for those; then fetch.
  [[nodiscard]] bool knows_offsets() const { return goal_ && source_start_; }
  [[nodiscard]] kwire::list_offsets_request_partition offset_to_ask(std::int32_t epoch) const;
  [[nodiscard]] kwire::fetch_request_partition records_to_ask(std::int32_t epoch);

  // Each returns whether the copy got further. If not, ask again after a pause.
  bool take(const kwire::list_offsets_response_partition_view& answer);
  bool take(const kwire::fetch_response_partition_view& answer);

  /// Syncs the files and prints the outcome. Returns whether the copy is complete.
  bool close();

 private:
  [[nodiscard]] bool is_empty() const { return log_.start_offset() == log_.end_offset(); }
  [[nodiscard]] std::int64_t position() const;
  [[nodiscard]] std::int32_t last_epoch() const;
  [[nodiscard]] bool needs_comparing() const;
  [[nodiscard]] kwire::log_slice last_batch() const;
  bool compare_last_batch(kwire::bytes_view records);
  bool is_error(kwire::error_code code);
  void check_start();
  void append(kwire::bytes_view records);
  void save_start(std::int64_t offset) const;

  const copy_options& options_;
  std::int32_t index_;
  std::string name_;
  kwire::partition_writer log_;
  std::optional<std::int64_t> goal_;  // The high watermark when this run first asked.
  std::optional<std::int64_t> source_start_;
  kwire::error_code last_error_ = {};
  std::optional<std::string> refusal_;
  std::int32_t source_epoch_ = -1;  // As the last fetch named it.
  bool is_compared_ = false;
  bool is_complete_ = false;
};

}  // namespace backup
