// Lines up the columns.
#include "state/table.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "disk/times.hpp"

namespace kwire::cli {

namespace {

/// A longer cell pushes its own row out of line, and not all the others.
constexpr std::size_t widest_column = 72;

std::string heading_of(std::string_view key) {
  std::string heading;
  for (const char symbol : key) {
    const auto letter = static_cast<unsigned char>(symbol);
    if (std::isupper(letter) != 0) heading += '-';
    heading += static_cast<char>(std::toupper(letter));
  }
  return heading;
}

/// In characters of UTF-8.
std::size_t width_of(std::string_view text) {
  const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

}  // namespace

table::table(console& screen, bool as_json, std::string_view type)
    : screen_(screen), as_json_(as_json), type_(type) {}

table& table::time(std::string_view key, std::int64_t milliseconds) {
  if (as_json_ || milliseconds < 0) return column(key, unless_negative(milliseconds));
  byte_buffer text;
  append_time(text, milliseconds);
  return add_cell(key, std::string(text.view()));
}

void table::end_row() {
  has_rows_ = true;
  if (!as_json_) return rows_.push_back(std::exchange(cells_, {}));
  json_->end_object();
  json_.reset();
  screen_.out.end_line();
}

bool table::finish(std::string_view title) {
  if (rows_.empty()) return has_rows_;
  rows_.insert(rows_.begin(), headings_);
  std::vector<std::size_t> widths(headings_.size());
  for (const auto& row : rows_) {
    for (std::size_t slot = 0; slot < row.size(); ++slot) {
      const std::size_t width = width_of(row[slot]);
      if (width <= widest_column) widths[slot] = std::max(widths[slot], width);
    }
  }
  screen_.out.write(title);
  for (const auto& row : rows_) print_row(row, widths);
  return true;
}

json_writer& table::member(std::string_view key) {
  if (!json_) {
    json_.emplace(screen_.out.buffer()).begin_object();
    json_->key("type").text(type_);
  }
  return json_->key(key);
}

table& table::add_cell(std::string_view key, std::string text) {
  if (!has_rows_) headings_.push_back(heading_of(key));
  cells_.push_back(std::move(text));
  return *this;
}

void table::print_row(const std::vector<std::string>& cells,
                      const std::vector<std::size_t>& widths) {
  for (std::size_t slot = 0; slot + 1 < cells.size(); ++slot) {
    const std::size_t padding = widths[slot] - std::min(widths[slot], width_of(cells[slot]));
    screen_.out.write(cells[slot] + std::string(padding + 2, ' '));
  }
  screen_.out.write(cells.back());
  screen_.out.end_line();
}

}  // namespace kwire::cli
