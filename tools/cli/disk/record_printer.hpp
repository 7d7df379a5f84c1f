// The lines of batches and records, with the contents of internal topics decoded.
#pragma once

#include <cstdint>

#include <kwire/record/batch.hpp>

#include "commands.hpp"
#include "disk/line.hpp"

namespace KWIRE_NAMESPACE {
struct internal_topic;
struct struct_info;
}  // namespace KWIRE_NAMESPACE

namespace kwire::cli {

/// Throws a `usage_failure` for a topic whose records cannot be decoded.
void require_internal_topic(std::string_view name);

class record_printer {
 public:
  /// `topic` is the name of the topic that the records belong to, if that is known.
  record_printer(output& out, const dump_options& options, std::string_view topic);

  /// Null unless the records are those of an internal topic.
  [[nodiscard]] const internal_topic* topic() const { return topic_; }

  void print_batch(const batch_view& batch, std::uint64_t position);

  /// Prints a whole line even if the record's contents turn out to be malformed.
  result<> print_record(const batch_view& batch, const record_view& record);

 private:
  result<> add_control(line& item, const batch_view& batch, const record_view& record);
  result<> add_internal(line& item, const record_view& record);
  result<> add_message(line& item, const char* name, const struct_info& info, bytes_view bytes,
                       std::int16_t version);

  output& out_;
  const dump_options& options_;
  const internal_topic* topic_;
};

}  // namespace kwire::cli
