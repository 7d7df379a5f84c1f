// Checkpoint files: a version, a count, and then an entry on each line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/core/output.hpp>
#include <kwire/core/result.hpp>
#include <kwire/log/detail/text.hpp>

namespace KWIRE_NAMESPACE {

/// A line of `leader-epoch-checkpoint`: the first offset that a leader wrote.
struct leader_epoch_entry {
  std::int32_t epoch = 0;
  std::int64_t start_offset = 0;

  friend constexpr bool operator==(const leader_epoch_entry&, const leader_epoch_entry&) = default;
};

/// A line of one of the four `*-offset-checkpoint` files of a log directory.
struct offset_checkpoint_entry {
  std::string topic = {};
  std::int32_t partition = 0;
  std::int64_t offset = 0;

  friend bool operator==(const offset_checkpoint_entry&, const offset_checkpoint_entry&) = default;
};

namespace detail {

inline bool parse_checkpoint_line(std::string_view line, leader_epoch_entry& entry) {
  const auto epoch = parse_integer<std::int32_t>(take_word(line));
  const auto offset = parse_integer<std::int64_t>(line);
  if (!epoch || !offset) return false;
  entry = {*epoch, *offset};
  return true;
}

inline bool parse_checkpoint_line(std::string_view line, offset_checkpoint_entry& entry) {
  const std::string_view topic = take_word(line);
  const auto partition = parse_integer<std::int32_t>(take_word(line));
  const auto offset = parse_integer<std::int64_t>(line);
  if (!partition || !offset) return false;
  entry = {std::string(topic), *partition, *offset};
  return true;
}

template <class Entry>
result<std::vector<Entry>> read_checkpoint(std::string_view text, static_text malformed) {
  if (const auto readable = refuse_utf16(text); !readable) return readable.error();
  std::vector<Entry> entries;
  line_reader lines(text);

  auto line = lines.next_filled_line();
  if (!line) return entries;
  const auto version = parse_integer<std::int32_t>(*line);
  if (!version) return lines.fault("line {}: expected the version");
  if (*version != 0) {
    return lines.fault("line {}: version {} is unknown", *version, errc::unsupported_version);
  }

  line = lines.next_filled_line();
  if (!line) return entries;
  const auto count = parse_integer<std::int32_t>(*line);
  if (!count || *count < 0) return lines.fault("line {}: expected the number of entries");

  for (std::int32_t i = 0; i < *count; ++i) {
    line = lines.next_filled_line();
    if (!line) return lines.fault("line {}: expected {} more entries", *count - i, errc::bad_count);
    if (!parse_checkpoint_line(*line, entries.emplace_back())) return lines.fault(malformed);
  }
  if (!lines.next_filled_line()) return entries;
  return lines.fault("line {}: more entries than the count of {}", *count, errc::bad_count);
}

inline std::string checkpoint_heading(std::size_t count) {
  std::string text = "0\n";
  append_number(text, static_cast<std::int64_t>(count), "\n");
  return text;
}

}  // namespace detail

/// Reads `leader-epoch-checkpoint`: its entries in the order of the file, which is not checked. An
/// empty file has none. A bad line, a wrong count or an unknown version is an error that names the
/// line.
inline result<std::vector<leader_epoch_entry>> read_leader_epoch_checkpoint(any_bytes text) {
  return detail::read_checkpoint<leader_epoch_entry>(text,
                                                     "line {}: expected an epoch and an offset");
}

/// Reads any `*-offset-checkpoint`: its entries in the order of the file. An empty file has none. A
/// bad line, a wrong count or an unknown version is an error that names the line.
inline result<std::vector<offset_checkpoint_entry>> read_offset_checkpoint(any_bytes text) {
  return detail::read_checkpoint<offset_checkpoint_entry>(
      text, "line {}: expected a topic, a partition and an offset");
}

/// Writes `leader-epoch-checkpoint` to `out`, and returns its size. Fails only if `out` has no
/// room.
template <byte_output Out>
result<std::size_t> write_leader_epoch_checkpoint(Out&& out,
                                                  std::span<const leader_epoch_entry> entries) {
  std::string text = detail::checkpoint_heading(entries.size());
  for (const leader_epoch_entry& entry : entries) {
    detail::append_number(text, entry.epoch, " ");
    detail::append_number(text, entry.start_offset, "\n");
  }
  return detail::write_bytes(out, text);
}

/// Writes any `*-offset-checkpoint` to `out`, and returns its size. Fails if a topic is not one
/// word, or if `out` has no room.
template <byte_output Out>
result<std::size_t> write_offset_checkpoint(Out&& out,
                                            std::span<const offset_checkpoint_entry> entries) {
  std::string text = detail::checkpoint_heading(entries.size());
  for (const offset_checkpoint_entry& entry : entries) {
    if (entry.topic.empty() || entry.topic.find_first_of(" \t\f\v\r\n") != std::string::npos) {
      return error(errc::bad_value, "must be one word")
          .in("topic")
          .in("entries", &entry - entries.data());
    }
    text += entry.topic;
    text += ' ';
    detail::append_number(text, entry.partition, " ");
    detail::append_number(text, entry.offset, "\n");
  }
  return detail::write_bytes(out, text);
}

}  // namespace KWIRE_NAMESPACE
