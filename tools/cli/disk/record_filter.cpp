// Compares offsets, times and keys.
#include "disk/record_filter.hpp"

#include <kwire/schema/to_json.hpp>
#include <kwire/state/internal_topics.hpp>

#include "disk/times.hpp"

namespace kwire::cli {

namespace {

std::optional<std::int64_t> read_time_flag(const std::string& flag,
                                           const std::optional<std::string>& text,
                                           console& screen) {
  if (!text) return std::nullopt;
  const std::int64_t time = parse_time(*text);
  if (const std::optional<std::string> doubt = doubt_about_unit(*text)) {
    screen.note(flag + ' ' + *doubt);
  }
  return time;
}

/// A string is compared as it is, and a number or an id as `dump` prints it.
bool has_field_with_value(const struct_info& info, bytes_view key, std::string_view wanted) {
  byte_buffer printed;
  json_writer json(printed);
  bool is_found = false;
  const auto compare = [&](const field_info& /*field*/, const nullable<bytes_view>& contents) {
    std::string_view value = printed.view().substr(printed.view().rfind(':') + 1);
    if (contents) {
      value = *contents;
    } else if (value.starts_with('"')) {
      value = value.substr(1, value.size() - 2);
    }
    is_found = is_found || value == wanted;
  };
  return write_json(json, info, key, api_version{0}, compare) && is_found;
}

}  // namespace

record_filter::record_filter(const dump_options& options, console& screen)
    : first_offset_(options.from_offset.value_or(INT64_MIN)),
      last_offset_(options.to_offset.value_or(INT64_MAX)),
      first_time_(read_time_flag("--from-time", options.from_time, screen).value_or(INT64_MIN)),
      last_time_(read_time_flag("--to-time", options.to_time, screen).value_or(INT64_MAX)),
      key_(options.key),
      is_set_(options.from_offset || options.to_offset || options.from_time || options.to_time ||
              options.key) {
  if (first_offset_ > last_offset_) throw usage_failure("--from-offset is past --to-offset");
  if (first_time_ > last_time_) throw usage_failure("--from-time is after --to-time");
}

bool record_filter::may_match(std::span<const stored_file> files) const {
  if (files[0].name.kind != file_kind::log || files[0].name.offset > last_offset_) return false;
  // A remote segment may overlap the next.
  return files.size() == 1 || files[0].is_renamed || files[1].name.kind != file_kind::log ||
         files[1].name.offset > first_offset_;
}

bool record_filter::may_match(const batch_view& batch) const {
  if (batch.last_offset() < first_offset_) return false;
  if (batch.magic() < 2) return true;
  return batch.base_offset() <= last_offset_ &&
         (batch.max_timestamp() < 0 || batch.max_timestamp() >= first_time_);
}

bool record_filter::has_key(const record_view& record, std::string_view wanted,
                            const internal_topic* topic) {
  if (record.key == wanted) return true;
  if (topic == nullptr || !record.key) return false;
  const result<internal_record> parts = read_internal_record(*topic, record.key, null);
  if (!parts || parts->schema == nullptr || parts->schema->key == nullptr) return false;
  return has_field_with_value(*parts->schema->key, parts->key, wanted);
}

}  // namespace kwire::cli
