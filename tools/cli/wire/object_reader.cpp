// Finding where each JSON object ends.
#include "wire/object_reader.hpp"

#include <algorithm>
#include <utility>

namespace kwire::cli {

std::optional<std::string_view> object_reader::next() {
  object_.clear();
  is_in_string_ = is_escaped_ = false;  // The last object may have been cut off in a string.
  if (!find_object()) return std::nullopt;
  do {
    const std::string_view piece = text_.peek();
    if (piece.empty()) break;
    const std::size_t used = scan(piece);
    if (used > max_size_ - object_.size()) {
      throw data_failure(place() + "the object is over the " + std::to_string(max_size_) +
                         " bytes of --max-line-size");
    }
    object_.append(piece.substr(0, used));
    text_.consume(used);
  } while (depth_ > 0);
  return object_.view();
}

/// Steps over the brackets and commas of an array.
bool object_reader::find_object() {
  for (; skip_blanks(); text_.consume(1)) {
    first_line_ = line_;
    const char symbol = text_.peek()[0];
    if (symbol == '{' && last_ != after::element) {
      if (last_ != after::top_level) last_ = after::element;
      return true;
    }
    if (symbol == '[' && last_ == after::top_level) {
      last_ = after::open_bracket;
    } else if (symbol == ',' && last_ == after::element) {
      last_ = after::comma;
    } else if (symbol == ']' && (last_ == after::element || last_ == after::open_bracket)) {
      last_ = after::top_level;
    } else if (last_ == after::element) {
      throw data_failure(place() + "expected a comma or the end of the array");
    } else {
      throw data_failure(place() + "expected a JSON object, one for each frame");
    }
  }
  if (last_ != after::top_level) throw data_failure(place() + "the array has no end");
  return false;
}

bool object_reader::skip_blanks() {
  for (std::string_view piece; !(piece = text_.peek()).empty(); text_.consume(1)) {
    if (piece[0] == '\n') {
      ++line_;
    } else if (piece[0] != ' ' && piece[0] != '\t' && piece[0] != '\r') {
      return true;
    }
  }
  return false;
}

/// Returns how much of `piece` belongs to the object.
std::size_t object_reader::scan(std::string_view piece) {
  const auto may_end_string = [](char symbol) {
    return symbol == '"' || symbol == '\\' || symbol == '\n';
  };
  for (auto next = piece.begin(); next != piece.end();) {
    if (is_in_string_ && !is_escaped_) next = std::find_if(next, piece.end(), may_end_string);
    if (next == piece.end()) break;
    const char symbol = *next++;
    if (symbol == '\n') {
      ++line_;
      if (is_in_string_) depth_ = 0;  // No string has a line break, so this object was cut off.
    } else if (is_in_string_) {
      const bool was_escaped = std::exchange(is_escaped_, !is_escaped_ && symbol == '\\');
      is_in_string_ = was_escaped || symbol != '"';
    } else if (symbol == '"') {
      is_in_string_ = true;
    } else if (symbol == '{' || symbol == '[') {
      ++depth_;
    } else if (symbol == '}' || symbol == ']') {
      --depth_;
    }
    if (depth_ == 0) return static_cast<std::size_t>(next - piece.begin());
  }
  return piece.size();
}

std::string object_reader::place() const {
  return text_.name() + ": line " + std::to_string(first_line_) + ": ";
}

std::string object_reader::place(std::uint64_t offset) const {
  const std::string_view before = object_.view().substr(0, static_cast<std::size_t>(offset));
  const auto breaks = static_cast<std::uint64_t>(std::count(before.begin(), before.end(), '\n'));
  const std::size_t column = before.size() - before.rfind('\n');  // No break is one before 0.
  return text_.name() + ": line " + std::to_string(first_line_ + breaks) + ", column " +
         std::to_string(column) + ": ";
}

}  // namespace kwire::cli
