// For --expand: spells out the bytes that hold another format.
#pragma once

#include <optional>
#include <string>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/messages/api_key.hpp>
#include <kwire/record/batch.hpp>
#include <kwire/schema/field_info.hpp>
#include <kwire/schema/json_writer.hpp>

#include "common/output.hpp"
#include "wire/frame_facts.hpp"

namespace kwire::cli {

/// What a field of the classic group protocol holds in a group of consumers. Null for other fields.
const struct_info* consumer_format(api_key api, const field_info& field);

class expander {
 public:
  expander(output& out, const limits& bounds) : out_(out), bounds_(bounds) {}

  /// Follows one member of a message with `<key>Expanded`, if it has a format inside.
  /// `is_consumer_group` is what the connection's last protocol type said, and is updated.
  void expand(json_writer& json, api_key api, const field_info& field, captured_bytes contents,
              bool& is_consumer_group);

  /// The first fault since the last call. The JSON has each of them under `error`.
  std::optional<std::string> take_fault() { return std::exchange(fault_, std::nullopt); }

 private:
  void write_batches(json_writer& json, captured_bytes records);
  void write_cut_batch(json_writer& json, bytes_view start, std::size_t position);
  void write_record(json_writer& json, const record_view& record);
  void write_batch(json_writer& json, const batch_view& batch, std::size_t position);
  void write_fault(json_writer& json, const error& cause);

  output& out_;
  limits bounds_;
  all_codecs codecs_;
  byte_buffer scratch_;
  std::optional<std::string> fault_;
};

}  // namespace kwire::cli
