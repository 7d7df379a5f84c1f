// The names of the files and directories that Kafka keeps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <kwire/core/detail/decimal.hpp>
#include <kwire/core/detail/precondition.hpp>
#include <kwire/core/uuid.hpp>
#include <kwire/log/detail/text.hpp>

namespace KWIRE_NAMESPACE {

/// Which of Kafka's files a name stands for. Later releases may add values.
enum class file_kind : std::uint8_t {
  // In a partition's directory, named by an offset.
  log,                ///< `.log`
  offset_index,       ///< `.index`
  time_index,         ///< `.timeindex`
  transaction_index,  ///< `.txnindex`
  producer_snapshot,  ///< `.snapshot`
  kraft_snapshot,     ///< `.checkpoint`, named by an epoch too
  // In a partition's directory.
  leader_epoch_checkpoint,  ///< `leader-epoch-checkpoint`
  partition_metadata,       ///< `partition.metadata`
  quorum_state,             ///< `quorum-state`
  // In a log directory.
  recovery_point_checkpoint,  ///< `recovery-point-offset-checkpoint`
  log_start_checkpoint,       ///< `log-start-offset-checkpoint`
  high_watermark_checkpoint,  ///< `replication-offset-checkpoint`
  cleaner_checkpoint,         ///< `cleaner-offset-checkpoint`
  meta_properties,            ///< `meta.properties`
  clean_shutdown,             ///< `.kafka_cleanshutdown`
  bootstrap_snapshot,         ///< `bootstrap.checkpoint`
  lock,                       ///< `.lock`
};

/// What a suffix after the name says about a file.
enum class file_state : std::uint8_t {
  live,       ///< No suffix.
  deleted,    ///< `.deleted`: waiting to be removed.
  cleaned,    ///< `.cleaned`: compaction is still writing it.
  swap,       ///< `.swap`: finished, but not yet in the place of what it replaces.
  temporary,  ///< `.tmp`: a checkpoint that is being written.
  partial,    ///< `.part`: a KRaft snapshot that is being written.
};

/// What a file's name says. `parse_file_name` reads one, and `to_string` writes it.
struct file_name {
  file_kind kind = file_kind::log;
  std::int64_t offset = 0;  ///< A segment's base offset, or the offset that a snapshot ends before.
  std::int32_t epoch = 0;   ///< Of a KRaft snapshot.
  file_state state = file_state::live;

  friend constexpr bool operator==(const file_name&, const file_name&) = default;
};

/// What a suffix after the name says about a partition's directory.
enum class directory_state : std::uint8_t {
  live,
  deleted,  ///< `-delete`: waiting to be removed.
  future,   ///< `-future`: a copy on its way from another disk.
  stray,    ///< `-stray`: the broker found it, but does not own it.
};

/// A partition's directory: `orders-3`, or `orders-3.<unique id>-delete`.
struct directory_name {
  std::string topic = {};  ///< Kafka may have shortened that of a deleted or stray directory.
  std::int32_t partition = 0;
  directory_state state = directory_state::live;
  std::string unique_id = {};  ///< 32 hex digits when Kafka chose it. A live directory has none.

  friend bool operator==(const directory_name&, const directory_name&) = default;
};

/// The folder of a log directory in which a broker keeps the indexes that it has fetched from
/// tiered storage. It fetches them again if they are gone.
inline constexpr std::string_view remote_index_cache_name = "remote-log-index-cache";

/// A file in `remote-log-index-cache`: `<offset>_<segment id>.index`, `.timeindex` or `.txnindex`.
struct remote_index_name {
  /// What the index would be called beside its segment. Its offset is the segment's first.
  file_name index = {.kind = file_kind::offset_index};
  uuid segment_id = {};  ///< As in the records of `__remote_log_metadata`.

  friend constexpr bool operator==(const remote_index_name&, const remote_index_name&) = default;
};

namespace detail {

// Each in the order of its enum.
inline constexpr std::string_view file_kind_names[] = {".log",
                                                       ".index",
                                                       ".timeindex",
                                                       ".txnindex",
                                                       ".snapshot",
                                                       ".checkpoint",
                                                       "leader-epoch-checkpoint",
                                                       "partition.metadata",
                                                       "quorum-state",
                                                       "recovery-point-offset-checkpoint",
                                                       "log-start-offset-checkpoint",
                                                       "replication-offset-checkpoint",
                                                       "cleaner-offset-checkpoint",
                                                       "meta.properties",
                                                       ".kafka_cleanshutdown",
                                                       "bootstrap.checkpoint",
                                                       ".lock"};
inline constexpr std::string_view file_state_suffixes[] = {"",      ".deleted", ".cleaned",
                                                           ".swap", ".tmp",     ".part"};
inline constexpr std::string_view directory_state_suffixes[] = {"", "-delete", "-future", "-stray"};

inline constexpr std::size_t offset_digits = 20;
inline constexpr std::size_t epoch_digits = 10;
inline constexpr std::size_t longest_directory_name = 255;

constexpr bool is_named_by_offset(file_kind kind) noexcept {
  return kind <= file_kind::kraft_snapshot;
}

inline constexpr file_kind index_kinds[] = {file_kind::offset_index, file_kind::time_index,
                                            file_kind::transaction_index};

/// Removes one of `suffixes` from `name`, and says which. The first is the empty one.
template <class State, std::size_t Count>
constexpr State take_suffix(std::string_view& name,
                            const std::string_view (&suffixes)[Count]) noexcept {
  for (std::size_t i = 1; i < Count; ++i) {
    if (!name.ends_with(suffixes[i])) continue;
    name.remove_suffix(suffixes[i].size());
    return static_cast<State>(i);
  }
  return State{};
}

template <class Integer>
constexpr std::optional<Integer> parse_digits(std::string_view text) noexcept {
  if (text.empty() || !is_digit(text.front())) return std::nullopt;
  return parse_integer<Integer>(text);
}

/// Reads what stands before the extension.
constexpr std::optional<file_name> with_numbers(file_name name, std::string_view stem) noexcept {
  if (name.kind == file_kind::kraft_snapshot) {
    const std::size_t dash = stem.find('-');
    if (dash == std::string_view::npos) return std::nullopt;
    // A partial snapshot has random digits straight after its epoch.
    const auto digits = name.state == file_state::partial ? epoch_digits : std::string_view::npos;
    const auto epoch = parse_digits<std::int32_t>(stem.substr(dash + 1, digits));
    if (!epoch) return std::nullopt;
    name.epoch = *epoch;
    stem = stem.substr(0, dash);
  }
  const auto offset = parse_digits<std::int64_t>(stem);
  if (!offset || stem.size() != offset_digits) return std::nullopt;
  name.offset = *offset;
  return name;
}

inline void append_padded(std::string& text, std::int64_t number, std::size_t width) {
  precondition(number >= 0, "the numbers in a file's name cannot be negative");
  const decimal digits(number);
  text.append(width - digits.text().size(), '0');
  text += digits.text();
}

}  // namespace detail

/// Reads the name of a file, without its directory. Nothing if Kafka would not write that name.
[[nodiscard]] constexpr std::optional<file_name> parse_file_name(std::string_view name) noexcept {
  const auto state = detail::take_suffix<file_state>(name, detail::file_state_suffixes);
  for (std::size_t i = 0; i < std::size(detail::file_kind_names); ++i) {
    const std::string_view known = detail::file_kind_names[i];
    const file_name found{.kind = static_cast<file_kind>(i), .state = state};
    if (name == known && !detail::is_named_by_offset(found.kind)) return found;
    if (!name.ends_with(known) || !detail::is_named_by_offset(found.kind)) continue;
    const auto numbered = detail::with_numbers(found, name.substr(0, name.size() - known.size()));
    if (numbered) return numbered;
  }
  return std::nullopt;
}

/// The name as Kafka writes it. Its offset and its epoch must not be negative.
[[nodiscard]] inline std::string to_string(const file_name& name) {
  std::string text;
  if (detail::is_named_by_offset(name.kind)) {
    detail::append_padded(text, name.offset, detail::offset_digits);
  }
  if (name.kind == file_kind::kraft_snapshot) {
    text += '-';
    detail::append_padded(text, name.epoch, detail::epoch_digits);
  }
  text += detail::file_kind_names[static_cast<std::size_t>(name.kind)];
  text += detail::file_state_suffixes[static_cast<std::size_t>(name.state)];
  return text;
}

/// Reads the name of a file in `remote-log-index-cache`, without its directory. Nothing if a broker
/// would not give it to a cached index. `parse_file_name` knows none of these, since they are no
/// part of a partition.
[[nodiscard]] constexpr std::optional<remote_index_name> parse_remote_index_name(
    std::string_view name) noexcept {
  const auto state = detail::take_suffix<file_state>(name, detail::file_state_suffixes);
  if (state != file_state::live && state != file_state::deleted && state != file_state::temporary) {
    return std::nullopt;
  }
  // The id may hold underscores too, but no dot.
  const std::size_t underscore = name.find('_');
  const std::size_t dot = name.find('.', underscore);
  if (dot == std::string_view::npos) return std::nullopt;
  const auto offset = detail::parse_digits<std::int64_t>(name.substr(0, underscore));
  const result<uuid> id = parse_uuid(name.substr(underscore + 1, dot - underscore - 1));
  if (!offset || !id) return std::nullopt;
  for (const file_kind kind : detail::index_kinds) {
    if (name.substr(dot) != detail::file_kind_names[static_cast<std::size_t>(kind)]) continue;
    return remote_index_name{{.kind = kind, .offset = *offset, .state = state}, *id};
  }
  return std::nullopt;
}

/// The name as Kafka writes it, with no zeros before the offset, which must not be negative.
[[nodiscard]] inline std::string to_string(const remote_index_name& name) {
  detail::precondition(name.index.offset >= 0, "the numbers in a file's name cannot be negative");
  std::string text;
  detail::append_number(text, name.index.offset);
  text += '_';
  text += to_string(name.segment_id);
  text += detail::file_kind_names[static_cast<std::size_t>(name.index.kind)];
  text += detail::file_state_suffixes[static_cast<std::size_t>(name.index.state)];
  return text;
}

/// Reads the name of a directory, without its parent. Nothing if it is not a partition's.
[[nodiscard]] inline std::optional<directory_name> parse_directory_name(std::string_view name) {
  directory_name found;
  found.state = detail::take_suffix<directory_state>(name, detail::directory_state_suffixes);
  if (found.state != directory_state::live) {
    const std::size_t dot = name.rfind('.');
    if (dot == std::string_view::npos || dot + 1 == name.size()) return std::nullopt;
    found.unique_id = name.substr(dot + 1);
    name = name.substr(0, dot);
  }
  const std::size_t dash = name.rfind('-');
  if (dash == std::string_view::npos || dash == 0) return std::nullopt;
  const auto partition = detail::parse_digits<std::int32_t>(name.substr(dash + 1));
  if (!partition) return std::nullopt;
  found.topic = name.substr(0, dash);
  found.partition = *partition;
  return found;
}

/// The name as Kafka writes it. Like Kafka, it shortens the topic of a deleted or stray directory
/// to fit 255 characters.
[[nodiscard]] inline std::string to_string(const directory_name& name) {
  std::string tail = "-";
  detail::append_number(tail, name.partition);
  if (name.state == directory_state::live) return name.topic + tail;
  tail += '.';
  tail += name.unique_id;
  tail += detail::directory_state_suffixes[static_cast<std::size_t>(name.state)];
  const bool may_shorten =
      name.state != directory_state::future && tail.size() < detail::longest_directory_name;
  if (!may_shorten) return name.topic + tail;
  return name.topic.substr(0, detail::longest_directory_name - tail.size()) + tail;
}

}  // namespace KWIRE_NAMESPACE
