// A checked cursor for formats that are parsed by hand.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <kwire/core/bytes.hpp>
#include <kwire/core/detail/endian.hpp>
#include <kwire/core/detail/varint.hpp>
#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Keeps its first failure and then empties itself, so that a parser reads straight on, gets
/// zeros, and asks `failed()` once. A loop over a count from the input must test it too.
/// Each read names its field, for the error.
class reader {
 public:
  constexpr explicit reader(std::string_view bytes) noexcept : rest_(bytes), size_(bytes.size()) {}

  [[nodiscard]] constexpr std::size_t position() const noexcept { return size_ - rest_.size(); }
  [[nodiscard]] constexpr std::size_t left() const noexcept { return rest_.size(); }
  [[nodiscard]] constexpr bytes_view rest() const noexcept { return rest_; }

  [[nodiscard]] constexpr bool failed() const noexcept { return failure_.has_value(); }
  [[nodiscard]] constexpr const error& failure() const noexcept { return *failure_; }

  constexpr void fail(const error& cause) noexcept {
    if (!failure_) failure_ = cause;
    rest_ = {};
  }

  /// Always false, to be returned.
  KWIRE_COLD constexpr bool fail_at(std::size_t byte, errc code, static_text cause,
                                    std::int64_t first = 0, std::int64_t second = 0) noexcept {
    fail(error(code, cause, first, second).at(byte));
    return false;
  }

  /// Puts a field in front of the failure's path.
  KWIRE_COLD constexpr void blame(const char* field, std::int64_t index = -1) noexcept {
    failure_ = failure_->in(field, index);
  }

  constexpr bytes_view take(std::size_t count, const char* field) noexcept {
    if (count > left()) {
      fail_here(field, errc::truncated, "needs {} bytes, but {} are left", count, left());
      return {};
    }
    const bytes_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Integer>
  constexpr Integer fixed(const char* field) noexcept {
    const bytes_view bytes = take(sizeof(Integer), field);
    return bytes.empty() ? Integer{} : load<Integer>(bytes.data());
  }

  /// LEB128 for an unsigned type, zigzag for a signed one.
  template <class Integer>
  constexpr Integer varint(const char* field) noexcept {
    using bits = std::make_unsigned_t<Integer>;
    const auto [next, value] = load_varint<bits>(rest_.data(), rest_.data() + left());
    if (next == nullptr) {
      constexpr std::size_t longest = max_varint_size<Integer>;
      const bool is_cut_off = left() < longest;
      fail_here(field, is_cut_off ? errc::truncated : errc::bad_varint,
                is_cut_off ? static_text("the input ends inside a varint")
                           : static_text("varint is over {} bytes long"),
                longest, 0);
      return 0;
    }
    rest_.remove_prefix(static_cast<std::size_t>(next - rest_.data()));
    if constexpr (std::is_signed_v<Integer>) {
      return unzigzag(value);
    } else {
      return value;
    }
  }

 private:
  KWIRE_COLD constexpr void fail_here(const char* field, errc code, static_text cause,
                                      std::size_t first, std::size_t second) noexcept {
    if (failed()) return;
    fail_at(position(), code, cause, static_cast<std::int64_t>(first),
            static_cast<std::int64_t>(second));
    if (field != nullptr) blame(field);
  }

  std::string_view rest_;
  std::size_t size_;
  slot_for<error> failure_;
};

}  // namespace KWIRE_NAMESPACE::detail
