// One line of results, as a JSON object or as text for people.
#pragma once

#include <cstdint>
#include <string_view>

#include <kwire/core/nullable.hpp>
#include <kwire/schema/json_writer.hpp>

#include "common/output.hpp"

namespace kwire::cli {

/// `{"type":"batch","size":96}`, or `batch size=96`.
class line {
 public:
  /// In text, the line is indented by `depth` steps.
  line(output& out, bool as_json, std::string_view type, int depth = 0);

  line& number(std::string_view name, std::int64_t value);
  line& text(std::string_view name, any_bytes value);

  // The rest of a line of text is written with these.
  line& word(std::string_view name);
  line& time(std::string_view name, std::int64_t milliseconds);
  line& quoted(std::string_view name, const nullable<bytes_view>& value);
  line& quoted_pair(std::string_view name, bytes_view key, const nullable<bytes_view>& value);

  /// For one value that is JSON either way.
  json_writer& member(std::string_view name);
  /// For more members of a JSON line.
  json_writer& json() { return json_; }

  void end();

 private:
  void label(std::string_view name);

  output& out_;
  bool as_json_;
  json_writer json_;
};

}  // namespace kwire::cli
