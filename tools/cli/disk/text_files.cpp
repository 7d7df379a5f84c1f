// What Kafka's reader of each text file refuses, and the same contents in a form that it takes.
#include "disk/text_files.hpp"

#include <algorithm>

#include <kwire/io/stored_file.hpp>
#include <kwire/log/checkpoints.hpp>
#include <kwire/log/clean_shutdown.hpp>
#include <kwire/log/meta_properties.hpp>
#include <kwire/log/partition_metadata.hpp>
#include <kwire/log/quorum_state.hpp>

namespace kwire::cli {

namespace {

using detail::line_reader;
using detail::utf8_byte_order_mark;

result<> refuse_byte_order_mark(std::string_view text) {
  if (!text.starts_with(utf8_byte_order_mark)) return {};
  return error(errc::bad_syntax, "line 1: it starts with a byte order mark").at(0);
}

/// For a checkpoint that the library reads.
result<> check_checkpoint_lines(std::string_view text) {
  if (const result<> plain = refuse_byte_order_mark(text); !plain) return plain;
  line_reader lines(text);
  int headings_left = 2;
  while (const std::optional<std::string_view> line = lines.next_line()) {
    if (detail::trim(*line).empty()) return lines.fault("line {}: it is empty");
    if (detail::is_blank(line->front())) return lines.fault("line {}: it starts with a blank");
    if (!is_utf8(*line)) return lines.fault("line {}: it is not UTF-8");
    if (headings_left == 0) continue;
    --headings_left;
    if (detail::is_blank(line->back())) return lines.fault("line {}: it ends with a blank");
  }
  return {};
}

/// Kafka takes any label, but needs a blank after the colon and none after the value.
std::string_view value_after_label(line_reader& lines) {
  const std::string_view line = lines.next_line().value_or("");
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos) return {};
  const std::string_view rest = line.substr(colon + 1);
  return !rest.empty() && detail::is_blank(rest.front()) ? detail::trim_front(rest) : "";
}

result<uuid> read_topic_id_strictly(std::string_view text) {
  if (const result<> readable = detail::refuse_utf16(text); !readable) return readable.error();
  line_reader lines(text);
  if (detail::parse_integer<std::int32_t>(value_after_label(lines)).value_or(-1) < 0) {
    return lines.fault("line {}: expected `version: `, a number, and no more");
  }
  const result<uuid> id = parse_uuid(value_after_label(lines));
  if (!id) return lines.fault("line {}: expected `topic_id: `, 22 base64 digits, and no more");
  if (id->is_zero()) return lines.fault("line {}: the topic id is zero", 0, errc::bad_value);
  return id;
}

/// Kafka reads only the first line.
result<> check_quorum_state(std::string_view text) {
  if (const result<> plain = refuse_byte_order_mark(text); !plain) return plain;
  const std::string_view first_line = text.substr(0, text.find_first_of("\r\n"));
  if (read_quorum_state(first_line)) return {};
  if (const auto whole = read_quorum_state(text); !whole) return whole.error();
  return error(errc::bad_syntax, "the object must be all on line 1").at(first_line.size());
}

result<> check_meta_properties(std::string_view text) {
  // To Java, a byte order mark is part of the first name.
  std::string as_java_sees(text);
  const result<> plain = refuse_byte_order_mark(text);
  if (!plain) as_java_sees.replace(0, utf8_byte_order_mark.size(), "???");
  const result<meta_properties_file> file = read_meta_properties(as_java_sees);
  if (!plain && !(file && file->node_id && file->cluster_id)) return plain;
  if (!file) return file.error();
  if (!file->node_id) return error(errc::bad_value, "it has no node id");
  if (!file->cluster_id) return error(errc::bad_value, "it has no cluster id");
  for (const auto& [name, value] : file->lines) {
    if (detail::trim(value) == value) continue;
    if (name == "directory.id") return error(errc::bad_syntax, "a blank follows the directory id");
    if (name == (file->version == 0 ? "broker.id" : "node.id")) {
      return error(errc::bad_syntax, "a blank follows the node id");
    }
  }
  if (file->directory_id && is_reserved_directory_id(*file->directory_id)) {
    return error(errc::bad_value, "its directory id is a reserved one");
  }
  return {};
}

template <class Entries>
result<> check_checkpoint(const result<Entries>& entries, std::string_view text) {
  if (!entries) return entries.error();
  return check_checkpoint_lines(text);
}

result<> check_text(file_kind kind, std::string_view text) {
  if (kind == file_kind::meta_properties) return check_meta_properties(text);
  if (kind == file_kind::quorum_state) return check_quorum_state(text);
  if (kind == file_kind::partition_metadata) {
    const result<uuid> id = read_topic_id_strictly(text);
    return id ? result<>() : id.error();
  }
  if (kind == file_kind::clean_shutdown) {
    const result<clean_shutdown_file> mark = read_clean_shutdown(text);
    return mark ? result<>() : mark.error();
  }
  if (is_offset_checkpoint(kind)) return check_checkpoint(read_offset_checkpoint(text), text);
  return check_checkpoint(read_leader_epoch_checkpoint(text), text);
}

/// Whether `out` now holds what the library reads in `text`.
bool write_again(file_kind kind, std::string_view text, std::string& out) {
  if (kind == file_kind::meta_properties) {
    const auto file = read_meta_properties(text);
    return file && write_meta_properties(out, *file);
  }
  if (kind == file_kind::quorum_state) {
    const auto state = read_quorum_state(text);
    return state && write_quorum_state(out, *state);
  }
  if (kind == file_kind::partition_metadata) {
    const auto metadata = read_partition_metadata(text);
    return metadata && write_partition_metadata(out, *metadata);
  }
  if (kind == file_kind::leader_epoch_checkpoint) {
    const auto epochs = read_leader_epoch_checkpoint(text);
    return epochs && write_leader_epoch_checkpoint(out, *epochs);
  }
  if (!is_offset_checkpoint(kind)) return false;
  const auto offsets = read_offset_checkpoint(text);
  if (offsets) return write_offset_checkpoint(out, *offsets).has_value();
  // A broker finds the other offsets again, but without these it would serve deleted records.
  return kind != file_kind::log_start_checkpoint && write_offset_checkpoint(out, {});
}

/// Whether the line at `position` has an entry's three words, so that only a number is wrong.
bool is_bad_number(std::string_view text, std::uint64_t position) {
  std::string_view line = line_reader(text.substr(position)).next_line().value_or("");
  if (line.empty() || detail::is_blank(line.front())) return false;
  std::string_view words[3];
  for (std::string_view& word : words) word = detail::take_word(line);
  if (words[2].empty() || !line.empty()) return false;
  return !detail::parse_integer<std::int32_t>(words[1]) ||
         !detail::parse_integer<std::int64_t>(words[2]);
}

effect effect_of(file_kind kind, std::string_view text, const error& problem) {
  if (kind == file_kind::clean_shutdown) return effect::none;
  // Kafka fails a directory for a line of the wrong shape, but gives up only the file for a number.
  if (is_offset_checkpoint(kind) && is_bad_number(text, problem.offset().value_or(0))) {
    return kind == file_kind::high_watermark_checkpoint ? effect::serves_less : effect::none;
  }
  return effect::does_not_start;
}

std::string remedy_for(file_kind kind) {
  switch (kind) {
    case file_kind::meta_properties:
      return "restore it, or write version=1, cluster.id, node.id and directory.id into it";
    case file_kind::quorum_state:
      return "restore it; without the file a node starts, but forgets its vote";
    case file_kind::partition_metadata:
      return "copy it from another partition or replica of the topic";
    case file_kind::leader_epoch_checkpoint:
      return "run repair, or copy the partition from another replica";
    case file_kind::clean_shutdown:
      return "a broker starts, and counts its last stop as unclean for elections";
    default:
      return "correct it; without the file a broker serves deleted records again";
  }
}

}  // namespace

bool is_reserved_directory_id(const uuid& id) {
  return id.high == 0 && static_cast<std::int64_t>(id.low) < 100;
}

bool is_offset_checkpoint(file_kind kind) {
  return kind >= file_kind::recovery_point_checkpoint && kind <= file_kind::cleaner_checkpoint;
}

bool is_text_file(file_kind kind) {
  return kind >= file_kind::leader_epoch_checkpoint && kind <= file_kind::clean_shutdown;
}

std::optional<finding> check_text_file(const stored_file& source, const limits& bounds) {
  const file_kind kind = source.name.kind;
  const file_result<byte_buffer> text = read_stored_file(source.path, bounds);
  if (!text) return finding_of(text.error());
  const result<> read = check_text(kind, text->view());
  if (read) return std::nullopt;

  finding found = finding_of({read.error(), source.path},
                             effect_of(kind, text->view(), read.error()), remedy_for(kind));
  if (kind == file_kind::clean_shutdown) found.level = severity::doubt;
  if (std::string mended; write_again(kind, text->view(), mended) && check_text(kind, mended)) {
    found.mended = std::move(mended);
  }
  return found;
}

std::optional<uuid> read_topic_id(const folder& partition, const limits& bounds) {
  const auto text = read_stored_file(partition.path_of({file_kind::partition_metadata}), bounds);
  if (!text) return std::nullopt;
  if (const result<uuid> id = read_topic_id_strictly(text->view())) return *id;
  if (const auto metadata = read_partition_metadata(*text)) return metadata->topic_id;
  return std::nullopt;
}

std::string partition_metadata_text(const uuid& topic_id) {
  std::string text;
  const result<std::size_t> written = write_partition_metadata(text, {.topic_id = topic_id});
  if (!written) throw data_failure(written.error().message());
  return text;
}

}  // namespace kwire::cli
