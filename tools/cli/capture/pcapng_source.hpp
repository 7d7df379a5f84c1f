// A pcapng file with its snapshot lengths lifted. libpcap refuses one in which they differ, as they
// do after a merge, although each packet states its own length.
#pragma once

#include <cstdint>
#include <optional>

#include "common/source.hpp"

namespace kwire::cli {

/// What is malformed passes through, for libpcap to name.
class pcapng_source final : public source {
 public:
  /// Borrows `file`.
  explicit pcapng_source(source& file) : source(file.name()), file_(file) {}

 private:
  bool produce(byte_buffer& out) override;
  void start_block(byte_buffer& out);
  [[nodiscard]] std::uint32_t number_at(std::string_view bytes, std::size_t position) const;

  source& file_;
  std::uint64_t left_in_block_ = 0;
  bool is_big_endian_ = false;
  std::optional<std::uint32_t> first_snapshot_length_;  // Of this section.
};

}  // namespace kwire::cli
