// Reads the files beside a log, which grow with the log whatever the limit on one batch is.
#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <sys/stat.h>

#include <kwire/io/file.hpp>
#include <kwire/log/file_names.hpp>
#include <kwire/log/producer_snapshot.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

/// The others say nothing against the bytes, so they are no reason to remove them.
constexpr bool is_damage(errc code) noexcept {
  return code != errc::io_failure && code != errc::limit_exceeded && code != errc::missing_codec;
}

constexpr std::size_t most_checkpoint_bytes(const limits& bounds) noexcept {
  return (std::max)(bounds.max_frame_size, limits().max_frame_size);
}

/// The size of a snapshot whose count and CRC are right. It is checked in flat memory.
inline file_result<std::size_t> sound_snapshot_size(const std::string& path) {
  const file_result<file> source = file::open(path);
  if (!source) return source.error();
  const file_result<file_info> info = source->info();
  if (!info) return info.error();
  std::array<char, producer_snapshot_entries_at> start{};
  if (const auto read = source->read_at(0, start); !read) return read.error();
  const auto count = load<std::uint32_t>(&start[producer_snapshot_count_at]);
  const std::uint64_t size = start.size() + std::uint64_t{count} * producer_snapshot_entry_size;
  if (size != info->size || size > INT32_MAX) {
    const error cause(errc::bad_count, "count {} does not match its {} bytes", count, info->size);
    return file_error(cause.at(producer_snapshot_count_at).in("entries"), path);
  }

  std::uint32_t crc = 0;
  const auto add = [&](std::string_view piece) {
    crc = crc32c(piece, crc);
    return true;
  };
  const file_result<> read = for_each_piece(*source, producer_snapshot_count_at, size, add);
  if (!read) return read.error();
  const auto stored = load<std::uint32_t>(&start[producer_snapshot_crc_at]);
  if (crc == stored) return static_cast<std::size_t>(size);
  const error cause(errc::bad_checksum, "the stored CRC is {}, but the bytes give {}", stored, crc);
  return file_error(cause.at(producer_snapshot_crc_at), path);
}

/// An entry is smaller than its batch, so only padding makes an index larger than its log.
inline std::size_t most_index_bytes(const std::string& path, file_name name, const limits& bounds) {
  name.kind = file_kind::log;
  struct stat log{};
  const bool has_log = ::stat(join_path(parent_of(path), to_string(name)).c_str(), &log) == 0;
  const off_t log_size = has_log ? (std::min)(log.st_size, off_t{INT32_MAX}) : 0;
  return (std::max)(static_cast<std::size_t>(log_size), most_checkpoint_bytes(bounds));
}

}  // namespace detail

/// Like `read_file`, but goes past `max_frame_size` for what a writer can leave under that name: a
/// producer snapshot whose CRC is right, an index that is no larger than its log, and an index or a
/// checkpoint within the default limit. It fails as `read_file` does.
inline file_result<byte_buffer> read_stored_file(const std::string& path,
                                                 const limits& bounds = {}) {
  file_result<byte_buffer> bytes = read_file(path, bounds);
  if (bytes || bytes.error().code() != errc::limit_exceeded) return bytes;
  const std::optional<file_name> name = parse_file_name(detail::name_of(path));
  if (!name || name->kind == file_kind::log || name->kind == file_kind::kraft_snapshot) {
    return bytes;
  }
  if (name->kind == file_kind::producer_snapshot) {
    const file_result<std::size_t> size = detail::sound_snapshot_size(path);
    if (!size) return size.error();
    return read_file(path, {.max_frame_size = *size});
  }
  const bool is_index = name->kind <= file_kind::transaction_index;
  return read_file(path, {.max_frame_size = is_index ? detail::most_index_bytes(path, *name, bounds)
                                                     : detail::most_checkpoint_bytes(bounds)});
}

namespace detail {

/// No bytes, if there is no such file.
inline file_result<byte_buffer> read_if_present(const std::string& path, const limits& bounds) {
  file_result<byte_buffer> bytes = read_stored_file(path, bounds);
  if (!bytes && bytes.error().error_number() == ENOENT) return byte_buffer();
  return bytes;
}

}  // namespace detail

}  // namespace KWIRE_NAMESPACE
