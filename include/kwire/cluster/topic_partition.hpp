// The name of one partition.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include <kwire/core/detail/text_stream.hpp>

namespace KWIRE_NAMESPACE {

/// The name of one partition. It can be the key of an ordered or an unordered container.
struct topic_partition {
  std::string topic = {};
  std::int32_t partition = 0;

  friend bool operator==(const topic_partition&, const topic_partition&) = default;
  friend std::strong_ordering operator<=>(const topic_partition&, const topic_partition&) = default;
};

/// As Kafka writes it: `orders-3`.
[[nodiscard]] inline std::string to_string(const topic_partition& name) {
  return name.topic + '-' + std::to_string(name.partition);
}

/// Prints the name as Kafka writes it: `orders-3`.
template <detail::text_stream Stream>
Stream& operator<<(Stream& stream, const topic_partition& name) {
  return detail::print_to(stream, to_string(name));
}

}  // namespace KWIRE_NAMESPACE

template <>
struct std::hash<kwire::topic_partition> {
  std::size_t operator()(const kwire::topic_partition& name) const noexcept {
    return std::hash<std::string>()(name.topic) * 31 + static_cast<std::size_t>(name.partition);
  }
};
