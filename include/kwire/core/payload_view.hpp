// Bytes that may stay in a file until they are sent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <kwire/core/bytes.hpp>
#include <kwire/core/detail/precondition.hpp>

namespace KWIRE_NAMESPACE {

/// Bytes that stay in a file. Encoders pass it on to a `gather_list`, and never read it.
struct file_range {
  std::intptr_t file = -1;  ///< A descriptor, a handle, or any number that the sender knows.
  std::uint64_t offset = 0;
  std::size_t size = 0;

  friend constexpr bool operator==(const file_range&, const file_range&) = default;
};

/// Borrowed bytes, or a range of a file. What a decoder gives is always bytes.
class payload_view {
 public:
  constexpr payload_view() noexcept = default;
  /// Stands for a range of a file, which must stay open until it is sent.
  constexpr payload_view(const file_range& range) noexcept
      : size_(range.size), file_(range.file), offset_(range.offset), in_file_(true) {}

  /// Borrows bytes in memory, which must outlive the view.
  template <class Bytes>
    requires(!std::is_same_v<std::remove_cvref_t<Bytes>, payload_view> &&
             std::is_convertible_v<Bytes, bytes_view>)
  constexpr payload_view(Bytes&& borrowed) noexcept
      : data_(bytes_view(borrowed).data()), size_(bytes_view(borrowed).size()) {}

  [[nodiscard]] constexpr std::size_t size() const noexcept { return size_; }
  [[nodiscard]] constexpr bool empty() const noexcept { return size_ == 0; }
  /// Whether it is a range of a file. If so read it with `file()`, and otherwise with `bytes()`.
  [[nodiscard]] constexpr bool in_file() const noexcept { return in_file_; }

  /// The range of a file. Aborts unless `in_file()`.
  [[nodiscard]] constexpr file_range file() const noexcept {
    detail::precondition(in_file_, "a payload in memory was used as a range of a file");
    return {file_, offset_, size_};
  }

  /// The borrowed bytes, which last as long as their owner. Aborts if `in_file()`.
  [[nodiscard]] constexpr bytes_view bytes() const noexcept {
    detail::precondition(!in_file_, "a range of a file was used as bytes");
    return {data_, size_};
  }
  /// The borrowed bytes. Aborts if `in_file()`.
  constexpr operator bytes_view() const noexcept { return bytes(); }
  /// The borrowed bytes. Aborts if `in_file()`.
  constexpr operator any_bytes() const noexcept { return bytes(); }

  /// Drops the first `count` bytes from the view. Aborts if there are fewer.
  constexpr void remove_prefix(std::size_t count) noexcept {
    detail::precondition(count <= size_, "more bytes were removed than the payload holds");
    size_ -= count;
    if (in_file_) {
      offset_ += count;
    } else {
      data_ += count;
    }
  }

  /// Compares bytes. Files are not read: a range equals only the same range.
  friend constexpr bool operator==(const payload_view& left, const payload_view& right) noexcept {
    if (left.in_file_ != right.in_file_) return false;
    return left.in_file_ ? left.file() == right.file() : left.bytes() == right.bytes();
  }

 private:
  const char* data_ = nullptr;
  std::size_t size_ = 0;
  std::intptr_t file_ = -1;
  std::uint64_t offset_ = 0;
  bool in_file_ = false;
};

}  // namespace KWIRE_NAMESPACE
