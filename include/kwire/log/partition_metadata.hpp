// `partition.metadata`, which ties a partition's directory to the id of its topic.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <kwire/core/output.hpp>
#include <kwire/core/result.hpp>
#include <kwire/core/uuid.hpp>
#include <kwire/log/detail/text.hpp>

namespace KWIRE_NAMESPACE {

/// The contents of `partition.metadata`. The id cannot be zero.
struct partition_metadata_file {
  std::int32_t version = 0;
  uuid topic_id = {};

  friend constexpr bool operator==(const partition_metadata_file&,
                                   const partition_metadata_file&) = default;
};

namespace detail {

/// What follows `label` on the next line; empty if the line has another label.
constexpr std::string_view next_labelled(line_reader& lines, std::string_view label) noexcept {
  const std::string_view line = lines.next_filled_line().value_or("");
  return line.starts_with(label) ? trim(line.substr(label.size())) : std::string_view();
}

}  // namespace detail

/// Reads `partition.metadata`. Like Kafka, it takes any later version, and ignores the lines that
/// it may add. A bad line or a zero id is an error that names the line.
constexpr result<partition_metadata_file> read_partition_metadata(any_bytes text) noexcept {
  if (const auto readable = detail::refuse_utf16(text); !readable) return readable.error();
  detail::line_reader lines(text);
  const auto version =
      detail::parse_integer<std::int32_t>(detail::next_labelled(lines, "version:"));
  if (!version || *version < 0) return lines.fault("line {}: expected `version: ` and a number");
  const result<uuid> id = parse_uuid(detail::next_labelled(lines, "topic_id:"));
  if (!id) return lines.fault("line {}: expected `topic_id: ` and 22 base64 digits");
  if (id->is_zero()) return lines.fault("line {}: the topic id is zero", 0, errc::bad_value);
  return partition_metadata_file{*version, *id};
}

/// Writes `partition.metadata` to `out`, and returns its size. Fails for a negative version or a
/// zero id, or if `out` has no room.
template <byte_output Out>
result<std::size_t> write_partition_metadata(Out&& out, const partition_metadata_file& metadata) {
  if (metadata.version < 0) return error(errc::bad_value, "cannot be negative").in("version");
  if (metadata.topic_id.is_zero()) return error(errc::bad_value, "cannot be zero").in("topic_id");
  std::string text = "version: ";
  detail::append_number(text, metadata.version, "\ntopic_id: ");
  text += to_string(metadata.topic_id);
  return detail::write_bytes(out, text);
}

}  // namespace KWIRE_NAMESPACE
