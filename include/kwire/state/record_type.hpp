// The type of a record in an internal topic, and the keys that carry it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <kwire/core/detail/reader.hpp>
#include <kwire/messages/versioned.hpp>

namespace KWIRE_NAMESPACE {

/// The key of a record in `__consumer_offsets`, `__transaction_state` or `__share_group_state`.
template <class T>
concept state_key =
    message_struct<T> && !versioned_message<T> && requires { detail::schema_of<T>::record_type; };

/// The number that a key, a value or a metadata record has in its own topic.
template <message_struct T>
inline constexpr std::int16_t record_type_of = detail::schema_of<T>::record_type;

/// One type of record, for programs that do not compile the codec for each.
struct internal_record_schema {
  std::int16_t type = 0;
  std::string_view name = {};        ///< Kafka's name, such as `OffsetCommit`.
  const struct_info* key = nullptr;  ///< Null in the two metadata topics, which have no keys.
  const struct_info* value = nullptr;
};

/// The type that a key names. It selects the value's schema too. Fails if the key has under two
/// bytes.
constexpr result<std::int16_t> read_key_type(any_bytes key) noexcept {
  detail::reader in(key);
  const auto type = in.fixed<std::int16_t>("type");
  if (in.failed()) return in.failure();
  return type;
}

/// The type that a value in `__cluster_metadata` or `__remote_log_metadata` names. Fails if the
/// value does not start with a metadata record's frame.
constexpr result<std::int16_t> read_metadata_type(any_bytes value) noexcept {
  detail::reader in(value);
  const detail::metadata_frame frame = detail::read_metadata_frame(in);
  if (in.failed()) return in.failure();
  return frame.type;
}

/// Decodes what `encode_key` wrote. A view borrows from `bytes`. It fails as `decode` does, and for
/// a key of another type.
template <state_key Key>
constexpr decoded<Key> decode_key(detail::input_for<Key> bytes, const limits& bounds = {}) {
  const result<std::int16_t> type = read_key_type(bytes);
  if (!type) return type.error();
  if (*type != record_type_of<Key>) return detail::other_record_type(*type, record_type_of<Key>);
  decoded<Key> key = decode<Key>(bytes.substr(sizeof *type), api_version{0}, bounds);
  if (!key) return key.error().shifted_by(sizeof *type);
  return key;
}

/// Encodes the type and the key, and returns their size. It fails, and treats `out`, as `encode`
/// does.
template <byte_output Out, state_key Key>
constexpr result<std::size_t> encode_key(Out&& out, const Key& key) {
  detail::short_prefix prefix;
  prefix.add_int16(record_type_of<Key>);
  return detail::encode_after(out, prefix, key, api_version{0});
}

}  // namespace KWIRE_NAMESPACE
