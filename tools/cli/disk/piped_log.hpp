// The batches of a log that arrives through a pipe, which can be read only once and has no size.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <kwire/io/file_error.hpp>
#include <kwire/record/batch.hpp>

#include "common/source.hpp"

namespace kwire::cli {

/// Whether `path` is `-`, a pipe, or a name such as /dev/stdin for a file that is open already.
bool is_piped(const std::string& path);

/// Its calls are those of `segment_scanner`. A read that fails throws `data_failure`.
class piped_log {
 public:
  /// Borrows `bytes`.
  piped_log(source& bytes, const limits& bounds) : bytes_(bytes), bounds_(bounds) {}

  /// Nothing at the end, or at bad bytes: ask `status()`. The batch lasts until the next call.
  std::optional<batch_view> next();

  [[nodiscard]] std::uint64_t batch_position() const { return position_; }
  [[nodiscard]] const file_result<>& status() const { return status_; }
  [[nodiscard]] file_error locate(const error& fault) const;

 private:
  bool has_only_zeros_left();

  source& bytes_;
  limits bounds_;
  std::uint64_t position_ = 0;
  std::size_t batch_size_ = 0;
  file_result<> status_;
};

}  // namespace kwire::cli
