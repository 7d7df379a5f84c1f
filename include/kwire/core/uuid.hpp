// Kafka's 128-bit ids, for topics, directories and clusters.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <kwire/core/base64.hpp>
#include <kwire/core/detail/endian.hpp>
#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE {

/// A 128-bit id of a topic, a directory or a cluster. The halves are signed because Kafka orders
/// ids that way. The zero id means "none".
struct uuid {
  std::int64_t high = 0;
  std::int64_t low = 0;

  /// Whether it is the id that means "none".
  [[nodiscard]] constexpr bool is_zero() const noexcept { return (high | low) == 0; }

  friend constexpr bool operator==(const uuid&, const uuid&) = default;
  friend constexpr std::strong_ordering operator<=>(const uuid&, const uuid&) = default;
};

/// Kafka's text form: 22 characters of URL-safe base64.
inline std::string to_string(const uuid& id) {
  char bytes[16];
  detail::store(detail::store(bytes, id.high), id.low);
  char text[22];
  detail::store_base64(text, {bytes, sizeof bytes}, detail::base64_url);
  return {text, sizeof text};
}

/// Prints Kafka's text form: 22 characters of URL-safe base64.
template <detail::text_stream Stream>
Stream& operator<<(Stream& stream, const uuid& id) {
  return detail::print_to(stream, to_string(id));
}

/// Reads a uuid in Kafka's text form, with or without `==` after it. Other text gives
/// errc::bad_syntax.
constexpr result<uuid> parse_uuid(std::string_view text) noexcept {
  if (text.ends_with("==")) text.remove_suffix(2);
  if (text.size() != 22 || text.ends_with('=')) {
    return error(errc::bad_syntax, "a uuid is 22 base64 digits, but this has {} characters",
                 text.size());
  }
  char bytes[16] = {};
  if (auto loaded = detail::load_base64(bytes, text); !loaded) return loaded.error();
  return uuid{detail::load<std::int64_t>(bytes), detail::load<std::int64_t>(bytes + 8)};
}

}  // namespace KWIRE_NAMESPACE

template <>
struct std::hash<kwire::uuid> {
  // Ids are random already, so folding them is enough.
  std::size_t operator()(const kwire::uuid& id) const noexcept {
    const auto bits = static_cast<std::uint64_t>(id.high ^ id.low);
    return static_cast<std::size_t>(bits ^ (bits >> 32));
  }
};
