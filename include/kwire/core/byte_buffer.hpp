// The cheapest place to put encoded bytes.
#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>
#include <utility>

#include <kwire/core/bytes.hpp>
#include <kwire/core/detail/precondition.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {
struct buffer_access;
}

/// Growable bytes. Unlike std::string and std::vector, it does not fill the room that it makes,
/// and it is constexpr with every standard library. Moving it keeps views of it valid.
class byte_buffer {
 public:
  using value_type = char;

  constexpr byte_buffer() noexcept = default;
  /// Copies `bytes`.
  constexpr explicit byte_buffer(any_bytes bytes) { append(bytes); }
  constexpr byte_buffer(const byte_buffer& other) { append(other); }
  constexpr byte_buffer(byte_buffer&& other) noexcept { swap(other); }
  constexpr byte_buffer& operator=(byte_buffer other) noexcept {
    swap(other);
    return *this;
  }
  constexpr ~byte_buffer() { delete[] data_; }

  [[nodiscard]] constexpr char* data() noexcept { return data_; }
  [[nodiscard]] constexpr const char* data() const noexcept { return data_; }
  [[nodiscard]] constexpr std::size_t size() const noexcept { return size_; }
  [[nodiscard]] constexpr std::size_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] constexpr bool empty() const noexcept { return size_ == 0; }

  [[nodiscard]] constexpr char* begin() noexcept { return data_; }
  [[nodiscard]] constexpr char* end() noexcept { return data_ + size_; }
  [[nodiscard]] constexpr const char* begin() const noexcept { return data_; }
  [[nodiscard]] constexpr const char* end() const noexcept { return data_ + size_; }

  /// The contents, valid until the buffer next grows or is destroyed.
  [[nodiscard]] constexpr bytes_view view() const& noexcept { return {data_, size_}; }
  void view() const&& = delete;

  constexpr void clear() noexcept { size_ = 0; }

  /// Allocates exactly `count` bytes if there is room for fewer.
  constexpr void reserve(std::size_t count) {
    if (count > capacity_) delete[] move_to_new_block(count);
  }

  /// Sets the size, and may move the contents. New bytes have no value until they are written.
  constexpr void resize(std::size_t count) {
    if (count > capacity_) reserve(grown_capacity(count));
    size_ = count;
  }

  /// Copies `bytes` to the end, and may move the contents. `bytes` may be part of this buffer.
  constexpr void append(any_bytes bytes) {
    const std::size_t count = size_ + bytes.size();
    const char* old_block = count > capacity_ ? move_to_new_block(grown_capacity(count)) : nullptr;
    detail::copy_bytes(end(), bytes);
    size_ = count;
    delete[] old_block;
  }

  /// Removes the first `count` bytes, by moving the others. Aborts if there are fewer.
  constexpr void erase_front(std::size_t count) noexcept {
    detail::precondition(count <= size_, "more bytes were erased than the buffer holds");
    size_ -= count;
    if (std::is_constant_evaluated()) {
      for (std::size_t i = 0; i < size_; ++i) data_[i] = data_[count + i];
    } else if (count != 0) {
      std::memmove(data_, data_ + count, size_);
    }
  }

  constexpr void swap(byte_buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  friend constexpr bool operator==(const byte_buffer& left, const byte_buffer& right) noexcept {
    return left.view() == right.view();
  }

 private:
  friend detail::buffer_access;

  [[nodiscard]] constexpr std::size_t grown_capacity(std::size_t needed) const noexcept {
    return needed / 2 < capacity_ ? capacity_ * 2 : needed;
  }

  /// Returns the old block, for the caller to free.
  KWIRE_NOINLINE constexpr char* move_to_new_block(std::size_t new_capacity) {
    // A constant expression may not copy bytes that have no value, so there they get one.
    char* block = std::is_constant_evaluated() ? new char[new_capacity]() : new char[new_capacity];
    detail::copy_bytes(block, view());
    capacity_ = new_capacity;
    return std::exchange(data_, block);
  }

  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

struct detail::buffer_access {
  /// For a hot loop that has already checked the capacity.
  static constexpr void set_size(byte_buffer& buffer, std::size_t size) noexcept {
    buffer.size_ = size;
  }
};

}  // namespace KWIRE_NAMESPACE
