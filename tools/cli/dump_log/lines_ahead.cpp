// Cuts a log into parts of one size, and finds the batches that start in each.
#include "dump_log/lines_ahead.hpp"

#include <algorithm>
#include <utility>

#include "common/failure.hpp"
#include "dump_log/batch_text.hpp"

namespace kwire::cli::dump_log {

namespace {

constexpr std::int64_t part_size = std::int64_t{4} << 20;
/// The line of a small batch is several times its size.
constexpr std::size_t most_text_of_part = std::size_t{4} << 20;
/// It bounds the threads too. More would only wait for the printer.
constexpr std::size_t most_parts_ahead = 16;

/// The first batch that starts in the part and has a right CRC, or -1.
std::int64_t guess_start(file_records& log, std::int64_t from, std::int64_t to, std::int64_t end) {
  constexpr int most_guesses = 4;
  for (int guess = 0; guess < most_guesses; ++guess) {
    const std::optional<batch_place> place = log.find_likely_batch(from, to, end);
    if (!place) break;
    if (place->size <= part_size && log.load(*place).is_valid) return place->position;
    from = place->position + 1;
  }
  return -1;
}

stretch print_part(file_records log, std::int64_t from, std::int64_t end) {
  const std::int64_t to = std::min(end, from + part_size);
  stretch lines;
  lines.text.reserve(most_text_of_part);  // Growing it would take fresh pages for each part.
  std::size_t whole_lines = 0;
  try {
    lines.start = lines.end = from == 0 ? 0 : guess_start(log, from, to, end);
    while (lines.start >= 0 && lines.end < to && whole_lines < most_text_of_part) {
      const std::optional<batch_place> place = log.find_batch(lines.end, end);
      if (!place || place->size > part_size) break;
      print_batch(lines.text, log, *place, log.load(*place));
      whole_lines = lines.text.size();
      lines.end = place->end();
    }
  } catch (const data_failure&) {
    lines.text.resize(whole_lines);
  }
  return lines;
}

}  // namespace

lines_ahead::lines_ahead(const file_records& log, std::int64_t end, std::size_t jobs)
    : stretches_left_(
          jobs > 1 && end > part_size ? static_cast<std::size_t>((end - 1) / part_size + 1) : 0),
      work_(
          stretches_left_,
          [&log, end](std::size_t part) {
            return print_part(log.another_reader(), static_cast<std::int64_t>(part) * part_size,
                              end);
          },
          jobs, std::min(2 * jobs, most_parts_ahead)) {}

std::optional<stretch> lines_ahead::take_at(std::int64_t position) {
  for (; next_.start < position && stretches_left_ > 0; --stretches_left_) next_ = work_.next();
  if (next_.start != position) return std::nullopt;
  return std::exchange(next_, stretch());
}

}  // namespace kwire::cli::dump_log
