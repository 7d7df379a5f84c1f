// Lets a processor work on several elements of an array at once.
#pragma once

#include <cstddef>
#include <type_traits>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Where an element ends is known only once each length in it has been loaded, one after another.
/// This guesses that it is as large as the one before, and checks that in a branch. The processor
/// predicts the branch, and so starts on the next element without waiting for the lengths.
class size_guess {
 public:
  /// Always gives `end`.
  KWIRE_INLINE constexpr const char* confirm(const char* start, const char* end) noexcept {
    if (std::is_constant_evaluated()) return end;
    const auto size = static_cast<std::size_t>(end - start);
    if (opaque(size) != size_) [[unlikely]] {
      size_ = opaque(size);
    }
    return start + size_;
  }

 private:
  /// Keeps the compiler from seeing that the branch changes nothing.
  KWIRE_INLINE static std::size_t opaque(std::size_t value) noexcept {
#if defined(__GNUC__)
    __asm__ volatile("" : "+r"(value));
#endif
    return value;
  }

  std::size_t size_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
