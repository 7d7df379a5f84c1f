// Bytes that stay in a file until they are sent.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kwire::inline v1 {

/// Encoders pass it on to a `gather_list`, and never read it.
struct file_range {
  std::intptr_t file = -1;  ///< A descriptor, a handle, or any number that the sender knows.
  std::uint64_t offset = 0;
  std::size_t size = 0;

  friend constexpr bool operator==(const file_range&, const file_range&) = default;
};

}  // namespace kwire::inline v1
