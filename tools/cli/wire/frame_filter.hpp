// Which frames `decode` prints or counts.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "commands.hpp"
#include "wire/seen_frame.hpp"

namespace kwire::cli {

/// A frame has to match one value of each kind that is given.
class frame_filter {
 public:
  frame_filter() = default;
  /// Throws `usage_failure`.
  explicit frame_filter(const decode_options& options);

  [[nodiscard]] bool is_set() const;
  [[nodiscard]] bool passes(const seen_frame& seen, const frame_context& context,
                            const topic_names& names) const;

 private:
  std::vector<api_choice> apis_;
  std::vector<std::string> clients_;
  std::vector<std::string> topics_;
  std::set<error_code> errors_;
  bool wants_any_error_ = false;
};

}  // namespace kwire::cli
