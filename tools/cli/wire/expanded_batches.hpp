// Reads `recordsExpanded` back: to build batches from it, or to hold it against their bytes.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <kwire/compression/all_codecs.hpp>

#include "wire/json_object.hpp"

namespace kwire::cli {

/// The list of batches under `key` of `parent`. Its calls throw `line_failure`.
class expanded_batches {
 public:
  /// Borrows all three.
  expanded_batches(const json_object& parent, const char* key, all_codecs& codecs)
      : parent_(parent), key_(key), count_(parent.count(key)), codecs_(codecs) {}

  /// Sizes and CRCs are worked out again. All else is written as it is given.
  [[nodiscard]] byte_buffer build() const;

  /// The path of the first value that `bytes` do not hold, if there is one.
  [[nodiscard]] std::optional<std::string> find_difference(bytes_view bytes,
                                                           const limits& bounds) const;

  /// The path of a difference that no edit of `bytes` explains, so that the list was edited: it is
  /// under the CRC of a batch that `bytes` still hold, or the list has a batch with no CRC.
  [[nodiscard]] std::optional<std::string> find_edit(bytes_view bytes, const limits& bounds) const;

 private:
  const json_object& parent_;
  const char* key_;
  std::size_t count_;
  all_codecs& codecs_;
};

}  // namespace kwire::cli
