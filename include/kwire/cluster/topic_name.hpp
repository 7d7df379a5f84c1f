// Which names a topic may have.
#pragma once

#include <cstddef>
#include <string_view>

#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE {

/// Fails, and says why, unless the name has 1 to 249 of `a-z A-Z 0-9 . _ -`, and is neither `.` nor
/// `..`.
constexpr result<> check_topic_name(std::string_view name) noexcept {
  if (name.empty() || name.size() > 249) {
    return error(errc::bad_length, "a topic's name has 1 to 249 characters, but this has {}",
                 name.size());
  }
  if (name == "." || name == "..") {
    return error(errc::bad_value, "a topic cannot be named '.' or '..'");
  }
  const std::size_t bad =
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
  if (bad != std::string_view::npos) {
    return error(errc::bad_value, "a topic's name has only ASCII letters, digits, '.', '_' and '-'")
        .at(bad);
  }
  return {};
}

/// Whether the names are equal once `.` is read as `_`. A cluster refuses the second such topic,
/// because the two would share their metrics.
[[nodiscard]] constexpr bool topic_names_collide(std::string_view left,
                                                 std::string_view right) noexcept {
  if (left.size() != right.size()) return false;
  const auto unified = [](char letter) { return letter == '.' ? '_' : letter; };
  for (std::size_t index = 0; index < left.size(); ++index) {
    if (unified(left[index]) != unified(right[index])) return false;
  }
  return true;
}

}  // namespace KWIRE_NAMESPACE
