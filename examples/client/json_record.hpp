// A record from one line of `kwire dump --json`.
#pragma once

#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/record/record.hpp>

namespace client {

class json_record_reader {
 public:
  /// Nothing for an empty line, or for one whose `type` is not `record`. The record lasts until the
  /// next call. Throws `std::invalid_argument`, which names the key that is wrong.
  std::optional<kwire::record_view> read(std::string_view line);

 private:
  std::deque<kwire::byte_buffer> bytes_;
  std::vector<kwire::record_header_view> headers_;
};

}  // namespace client
