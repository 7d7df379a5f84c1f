// What a scan and its visitors tell each other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kwire/schema/message_traits.hpp>

namespace KWIRE_NAMESPACE {

/// What a visitor of `scan` may return. One that returns nothing goes on.
enum class scan_step : std::uint8_t {
  next,  ///< Go on.
  skip,  ///< Check the rest of the array that this struct is in, but visit nothing in it.
  stop,  ///< End the scan. The bytes after this struct are not checked.
};

/// How a scan ended that found no fault.
enum class scan_end : std::uint8_t {
  whole,    ///< Everything was read and checked.
  stopped,  ///< A visitor ended it.
  cut,      ///< The bytes that were given end before the whole does.
};

/// How much of a struct has been read. A visitor that takes one as its last parameter also gets
/// the structs in which the input is cut.
class scan_extent {
 public:
  /// That of a whole struct.
  constexpr scan_extent() noexcept = default;
  /// That of a struct whose input ends after this many of its fields.
  constexpr explicit scan_extent(std::size_t fields_read) noexcept : fields_read_(fields_read) {}

  /// Whether the struct was read to its end.
  [[nodiscard]] constexpr bool is_whole() const noexcept { return fields_read_ == SIZE_MAX; }

  /// Whether a member of the visited struct has the value that the whole message gives it. Tagged
  /// fields travel last, so only a whole struct has them.
  template <message_struct Struct, class Member>
  [[nodiscard]] constexpr bool has(Member Struct::* member) const noexcept {
    return is_whole() || is_among_read<Struct>(member, detail::members_of<Struct>{});
  }

 private:
  template <class Struct, class Pointer, auto... Member>
  [[nodiscard]] constexpr bool is_among_read(
      Pointer wanted, detail::member_list<Member...> /*members*/) const noexcept {
    const auto is_wanted = [wanted]<class Other>([[maybe_unused]] Other member) {
      if constexpr (std::is_same_v<Other, Pointer>) {
        return member == wanted;
      } else {
        return false;
      }
    };
    const bool matches[] = {is_wanted(Member)..., false};
    for (std::size_t i = 0; i < fields_read_ && i < sizeof...(Member); ++i) {
      if (matches[i]) return !info_of<Struct>.fields[i].is_tagged();
    }
    return false;
  }

  std::size_t fields_read_ = SIZE_MAX;
};

}  // namespace KWIRE_NAMESPACE
