// Room for a value that may be absent, for results and first failures.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Costs one store while it is empty. GCC fills all of an empty std::optional with zeros, which
/// takes as long as decoding a small message, and each std::optional is slow to compile.
template <class T>
class plain_slot {
 public:
  constexpr plain_slot() noexcept : nothing_() {
    if (!std::is_constant_evaluated()) keep_from_folding();
  }
  constexpr plain_slot(const T& value) noexcept : value_(value), is_full_(true) {}

  template <class... Args>
  constexpr explicit plain_slot(std::in_place_t /*tag*/, Args&&... args)
      : value_(std::forward<Args>(args)...), is_full_(true) {}

  [[nodiscard]] constexpr bool has_value() const noexcept { return is_full_; }
  constexpr explicit operator bool() const noexcept { return is_full_; }
  constexpr T& operator*() noexcept { return value_; }
  constexpr const T& operator*() const noexcept { return value_; }
  constexpr const T* operator->() const noexcept { return &value_; }

 private:
  /// GCC would fold the constructor into a constant, zeros and all.
  static void keep_from_folding() noexcept {}

  union {
    char nothing_;
    T value_;
  };
  bool is_full_ = false;
};

template <class T>
using slot_for =
    std::conditional_t<std::is_trivially_copyable_v<T>, plain_slot<T>, std::optional<T>>;

}  // namespace KWIRE_NAMESPACE::detail
