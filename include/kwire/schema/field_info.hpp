// What a schema says about a struct and its fields, as constant tables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <kwire/schema/api_version.hpp>

namespace KWIRE_NAMESPACE {

/// A field's type on the wire. For an array, the type of its elements.
enum class field_type : std::uint8_t {
  boolean,
  int8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  float64,
  uuid,
  string,
  bytes,
  records,
  structure,
};

/// What a field's value names. Later releases may add values.
enum class entity_type : std::uint8_t {
  none,
  topic_name,
  topic_id,
  broker_id,
  host,  ///< Where a broker or a controller listens; not a client's host, nor an ACL's.
  port,  ///< The port that a broker or a controller listens on.
  group_id,
  producer_id,
  transactional_id,
  error_code,
  api_key,
};

struct struct_info;

/// What Kafka's schema says about one field. The tables of these live for ever.
struct field_info {
  std::string_view name = {};       ///< The member's name, such as `topic_id`.
  std::string_view json_name = {};  ///< Its key in Kafka's JSON, such as `topicId`.
  field_type type = field_type::boolean;
  bool is_array = false;
  const struct_info* nested = nullptr;  ///< Set when the type is `structure`.
  version_range versions = {};
  version_range nullable_versions = no_versions;
  std::int32_t tag = -1;           ///< Not negative for a tagged field.
  std::int64_t default_value = 0;  ///< What a number or a boolean starts at.
  bool null_by_default = false;    ///< Whether a string, array or struct starts null.
  bool ignorable = false;          ///< A version that lacks it drops its value without an error.
  bool secret = false;             ///< It can hold a credential, so printing masks it.
  entity_type entity = entity_type::none;
  std::int32_t replaced_by = -1;  ///< For a topic name, the index of the id that took its place.

  /// Whether the field travels among its struct's tags, and is left out while at its default.
  [[nodiscard]] constexpr bool is_tagged() const noexcept { return tag >= 0; }
};

/// What Kafka's schema says about a message, or a struct inside one. The versions are always the
/// message's.
struct struct_info {
  std::string_view name = {};               ///< Kafka's name, such as `MetadataResponse`.
  std::span<const field_info> fields = {};  ///< In Kafka's order, which is that of the wire.
  version_range versions = {};
  version_range flexible_versions = no_versions;  ///< These have compact lengths and tags.
};

}  // namespace KWIRE_NAMESPACE
