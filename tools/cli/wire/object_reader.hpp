// Cuts a stream of JSON into its objects, whether each has one line or, as jq prints them, many.
// They may also stand in an array, which is never held whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/source.hpp"

namespace kwire::cli {

/// It only counts brackets. What is wrong inside an object is for the parser to say.
class object_reader {
 public:
  object_reader(source& file, std::size_t max_size) : text_(file), max_size_(max_size) {}

  /// Nothing at the end. The text lasts until the next call.
  std::optional<std::string_view> next();

  /// Such as `in.json: line 3: `, for the last object.
  [[nodiscard]] std::string place() const;
  /// The same with a column, for a byte of that object.
  [[nodiscard]] std::string place(std::uint64_t offset) const;

 private:
  /// What came last, outside the objects.
  enum class after { top_level, open_bracket, element, comma };

  bool find_object();
  bool skip_blanks();
  std::size_t scan(std::string_view piece);

  text_source text_;
  std::size_t max_size_;
  byte_buffer object_;
  std::uint64_t line_ = 1;
  std::uint64_t first_line_ = 1;
  std::size_t depth_ = 0;
  after last_ = after::top_level;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
};

}  // namespace kwire::cli
