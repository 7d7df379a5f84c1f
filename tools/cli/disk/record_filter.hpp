// Which files, batches and records the filters of `kwire dump` let through.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <kwire/record/batch.hpp>

#include "commands.hpp"
#include "disk/folders.hpp"

namespace KWIRE_NAMESPACE {
struct internal_topic;
}  // namespace KWIRE_NAMESPACE

namespace kwire::cli {

/// Both ends of each range are included.
class record_filter {
 public:
  /// Throws `usage_failure`. A time that seems to be in another unit gets a note.
  record_filter(const dump_options& options, console& screen);

  [[nodiscard]] bool is_set() const { return is_set_; }

  /// For the first of `files`. A log ends before the next one starts.
  [[nodiscard]] bool may_match(std::span<const stored_file> files) const;

  /// An old compressed batch states only its last offset, and some producers state no time.
  [[nodiscard]] bool may_match(const batch_view& batch) const;

  /// If `topic` is not null, `--key` may also be the value of any field of the decoded key.
  [[nodiscard]] bool matches(const record_view& record, const internal_topic* topic) const {
    return record.offset >= first_offset_ && record.offset <= last_offset_ &&
           record.timestamp >= first_time_ && record.timestamp <= last_time_ &&
           (!key_ || has_key(record, *key_, topic));
  }

 private:
  static bool has_key(const record_view& record, std::string_view wanted,
                      const internal_topic* topic);

  std::int64_t first_offset_;
  std::int64_t last_offset_;
  std::int64_t first_time_;
  std::int64_t last_time_;
  std::optional<std::string> key_;
  bool is_set_;
};

}  // namespace kwire::cli
