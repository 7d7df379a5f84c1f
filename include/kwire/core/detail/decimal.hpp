// Integers as decimal text, without the build time of <charconv>.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

class decimal {
 public:
  constexpr explicit decimal(std::int64_t number) noexcept {
    const auto bits = static_cast<std::uint64_t>(number);
    std::uint64_t magnitude = number < 0 ? 0 - bits : bits;
    do {
      digits_[--first_] = static_cast<char>('0' + magnitude % 10);
      magnitude /= 10;
    } while (magnitude != 0);
    if (number < 0) digits_[--first_] = '-';
  }

  [[nodiscard]] constexpr std::string_view text() const noexcept {
    return {digits_ + first_, capacity - first_};
  }

 private:
  static constexpr std::size_t capacity = 20;
  char digits_[capacity] = {};
  std::size_t first_ = capacity;
};

}  // namespace KWIRE_NAMESPACE::detail
