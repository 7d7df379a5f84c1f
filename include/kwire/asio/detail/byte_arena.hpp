// Copies of the parts of records, which stay in place while more are added.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/record/record.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Moving it keeps its copies valid.
class byte_arena {
 public:
  explicit byte_arena(std::size_t first_page_size) { add_page(first_page_size); }

  bytes_view keep(bytes_view bytes) {
    char* const copy = take(bytes.size());
    copy_bytes(copy, bytes);
    return {copy, bytes.size()};
  }

  nullable<bytes_view> keep(const nullable<bytes_view>& bytes) {
    if (!bytes) return null;
    return keep(*bytes);
  }

  record_header_range keep(const record_header_range& headers) {
    if (headers.empty()) return {};
    const auto size = static_cast<std::size_t>(header_wire::size(headers));
    char* const copy = take(size);
    header_wire::put(copy, headers);
    return header_wire::view({copy, size}, headers.size());
  }

  /// The memory that it holds.
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

 private:
  /// Below the size at which allocators map fresh memory for each block.
  static constexpr std::size_t largest_page = std::size_t{64} << 10;

  char* take(std::size_t size) {
    if (size > left_) add_page((std::max)(size, (std::min)(capacity_, largest_page)));
    left_ -= size;
    return std::exchange(next_, next_ + size);
  }

  KWIRE_NOINLINE void add_page(std::size_t size) {
    byte_buffer& page = pages_.emplace_back();
    page.resize(size);
    next_ = page.data();
    left_ = size;
    capacity_ += size;
  }

  std::vector<byte_buffer> pages_;
  char* next_ = nullptr;
  std::size_t left_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
