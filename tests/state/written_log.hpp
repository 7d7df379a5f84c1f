// The log of an internal topic, written one record to a batch.
#pragma once

#include <cstdint>

#include <kwire/record/batch_reader.hpp>
#include <kwire/record/control.hpp>
#include <kwire/state/record_type.hpp>

#include "support/check.hpp"

namespace kwire::test {

struct written_log {
  byte_buffer bytes;
  std::int64_t next_offset = 0;
  std::int64_t producer = -1;  ///< While it is set, the records are in its transaction.

  template <class Key, class Value>
  void put(const Key& key, const Value& value) {
    const byte_buffer encoded = encode_newest(value);
    put_bytes(key, encoded);
  }

  template <class Key>
  void put_bytes(const Key& key, nullable<bytes_view> value) {
    byte_buffer encoded;
    ok(encode_key(encoded, key));
    append(encoded, value);
  }

  template <class Key>
  void tombstone(const Key& key) {
    put_bytes(key, null);
  }

  /// For `__cluster_metadata`, which has no keys.
  template <class... Records>
  void add(const Records&... records) {
    for (const byte_buffer& encoded : {encode_newest(records)...}) append(null, encoded);
  }

  void append(nullable<bytes_view> key, nullable<bytes_view> value) {
    batch_builder builder(
        bytes,
        {.base_offset = next_offset++, .producer_id = producer, .is_transactional = producer >= 0});
    builder.append({.key = key, .value = value});
    ok(builder.finish());
  }

  void end_transaction(std::int64_t producer_id, bool is_commit) {
    ok(write_transaction_marker(
        bytes, {.offset = next_offset++, .producer_id = producer_id, .is_commit = is_commit}));
  }

  /// Shows `replayer` what was written since the last call, and returns the first error.
  template <class Replayer>
  result<> replay(Replayer& replayer) {
    result<> outcome;
    for (const batch_view& batch : batch_reader(bytes)) {
      const result<> added = replayer.add(batch);
      if (outcome) outcome = added;
    }
    bytes.clear();
    return outcome;
  }

  template <class Value>
  static byte_buffer encode_newest(const Value& value) {
    byte_buffer encoded;
    ok(encode_versioned(encoded, value, api_version{info_of<Value>.versions.max}));
    return encoded;
  }
};

}  // namespace kwire::test
