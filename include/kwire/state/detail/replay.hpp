// What the replayers of the internal topics share.
#pragma once

#include <cstdint>

#include <kwire/record/batch.hpp>
#include <kwire/state/record_type.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Shows `apply` every record, even after it has failed on one, and returns the first error.
template <class Apply>
result<> replay_records(const batch_view& batch, codec_ref codecs, byte_buffer& scratch,
                        const limits& bounds, const Apply& apply) {
  result<> outcome;
  std::int64_t index = 0;
  const auto visit = [&](const record_view& record) {
    const result<> applied = apply(record);
    if (!applied && outcome) outcome = applied.error().at(0).in("records", index);
    ++index;
  };
  const result<> walked = batch.for_each_record(visit, codecs, scratch, bounds);
  return walked ? outcome : walked;
}

/// Decodes a record's value, and shows it to `use`.
template <class Value, class Use>
result<> with_value(bytes_view bytes, const limits& bounds, const Use& use) {
  auto value = decode_versioned<Value>(bytes, bounds);
  if (!value) return value.error().in("value");
  use(*value);
  return {};
}

/// For keys of several types that have the same fields as `Key`. `read_key_type` must have passed.
template <class Key>
decoded<Key> decode_key_fields(bytes_view key) {
  return decode<Key>(key.substr(sizeof(std::int16_t)), api_version{0});
}

inline error unknown_record_type(std::int16_t type) noexcept {
  return {errc::unsupported_version, "record type {} is unknown", type};
}

}  // namespace KWIRE_NAMESPACE::detail
