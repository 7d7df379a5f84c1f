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

  /// Whether the list was made from other batches altogether, as its CRCs show.
  [[nodiscard]] bool describes_other_batches(bytes_view bytes) const;

 private:
  const json_object& parent_;
  const char* key_;
  std::size_t count_;
  all_codecs& codecs_;
};

}  // namespace kwire::cli
