// What every reader of records adds up, to show that it saw each field.
#pragma once

#include <cstdint>
#include <string_view>

#include <kwire/record/record.hpp>

namespace kwire::bench {

KWIRE_INLINE std::uint64_t digest(std::int64_t offset, std::int64_t timestamp, std::string_view key,
                                  std::string_view value) {
  const auto of = [](std::string_view bytes) {
    return bytes.empty() ? 0 : bytes.size() + static_cast<unsigned char>(bytes.back());
  };
  return static_cast<std::uint64_t>(offset + timestamp) + of(key) + of(value);
}

/// Every side checks the headers as it passes them, but only their number is used.
KWIRE_INLINE std::uint64_t digest(const record_view& record) {
  return record.headers.size() + digest(record.offset, record.timestamp, record.key.value_or({}),
                                        record.value.value_or({}));
}

}  // namespace kwire::bench
