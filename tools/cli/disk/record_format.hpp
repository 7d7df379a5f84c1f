// `dump --format`: records alone, laid out by kcat's tokens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/record/record.hpp>

#include "common/output.hpp"

namespace kwire::cli {

class record_format {
 public:
  /// Throws a `usage_failure` for a token that kcat does not have.
  explicit record_format(std::string_view text);

  /// Keys, values and headers are written as they are. A null key or value is nothing.
  void print(output& out, const record_view& record, std::string_view topic,
             std::int32_t partition) const;

 private:
  struct piece {
    std::string text;
    char token = 0;  ///< What follows the text, if anything.
  };

  std::vector<piece> pieces_;
};

}  // namespace kwire::cli
