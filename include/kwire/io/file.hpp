// POSIX files, with short transfers and interrupted calls taken care of.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/bytes.hpp>
#include <kwire/core/limits.hpp>
#include <kwire/io/detail/paths.hpp>
#include <kwire/io/file_error.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

template <class Call>
auto uninterrupted(const Call& call) {
  auto outcome = call();
  while (outcome < 0 && errno == EINTR) outcome = call();
  return outcome;
}

}  // namespace detail

/// What the system knows of a file.
struct file_info {
  std::uint64_t size = 0;          ///< In bytes.
  std::int64_t modified_time = 0;  ///< Milliseconds since 1970.
  /// Another file may get the number once this one is removed and closed.
  std::uint64_t inode = 0;
};

/// Owns a descriptor. It has no position, so threads may read through one at the same time. What
/// the system refuses is errc::io_failure, with its `errno` in `error_number()`. Closing reports
/// nothing: `sync` is what tells whether the writes arrived.
class file {
 public:
  file() = default;
  file(file&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
  file& operator=(file other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    path_.swap(other.path_);
    return *this;
  }
  ~file() {
    if (is_open()) ::close(descriptor_);
  }

  /// Opens a file or a directory with the `flags` of open(2), and fails as that does. O_CLOEXEC is
  /// added, and a new file has mode 0666 less the umask.
  static file_result<file> open(std::string path, int flags = O_RDONLY) {
    file opened;
    // O_NONBLOCK means nothing to a file, but keeps a named pipe from hanging the call.
    const auto attempt = [&] { return ::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666); };
    do {
      opened.descriptor_ = detail::uninterrupted(attempt);
    } while (!opened.is_open() && detail::has_freed_descriptor());
    if (!opened.is_open()) return detail::system_failure("cannot open", path);
    opened.path_ = std::move(path);
    return opened;
  }

  /// Whether it holds a descriptor: false for one that was made empty, or moved from.
  [[nodiscard]] bool is_open() const noexcept { return descriptor_ >= 0; }
  /// The descriptor, or -1. It stays this object's to close.
  [[nodiscard]] int descriptor() const noexcept { return descriptor_; }
  /// The path that was given to `open`. It lasts until this object is moved or dropped.
  [[nodiscard]] const std::string& path() const noexcept { return path_; }

  /// The file's size, time and inode. Fails for a pipe or a device, whose size of 0 would pass for
  /// that of an empty file.
  file_result<file_info> info() const {
    struct stat facts{};
    if (::fstat(descriptor_, &facts) != 0) return detail::system_failure("cannot examine", path_);
    if (!S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode)) {
      return file_error({errc::io_failure, "it is not a regular file"}, path_, ESPIPE);
    }
#if defined(__APPLE__)
    const timespec modified = facts.st_mtimespec;
#else
    const timespec modified = facts.st_mtim;
#endif
    return file_info{static_cast<std::uint64_t>(facts.st_size),
                     std::int64_t{modified.tv_sec} * 1000 + modified.tv_nsec / 1'000'000,
                     facts.st_ino};
  }

  /// Fills `out` from byte `position`, and returns how many bytes it read: fewer than `out` holds
  /// only at the end of the file. Fails as pread(2) does.
  file_result<std::size_t> read_at(std::uint64_t position, std::span<char> out) const {
    std::size_t done = 0;
    while (done < out.size()) {
      const auto count = detail::uninterrupted([&] {
        return ::pread(descriptor_, &out[done], out.size() - done, to_off_t(position + done));
      });
      if (count < 0) return failure_at("cannot read", position + done);
      if (count == 0) break;
      done += static_cast<std::size_t>(count);
    }
    return done;
  }

  /// Writes all of `bytes` from byte `position`. Fails as pwrite(2) does, and some of them may then
  /// have been written.
  file_result<> write_at(std::uint64_t position, any_bytes bytes) const {
    for (std::size_t done = 0; done < bytes.size();) {
      const auto count = detail::uninterrupted([&] {
        return ::pwrite(descriptor_, &bytes[done], bytes.size() - done, to_off_t(position + done));
      });
      if (count == 0) errno = ENOSPC;
      if (count <= 0) return failure_at("cannot write", position + done);
      done += static_cast<std::size_t>(count);
    }
    return {};
  }

  /// Cuts the file, or extends it with zeros. Fails as ftruncate(2) does.
  file_result<> resize(std::uint64_t size) const {
    if (detail::uninterrupted([&] { return ::ftruncate(descriptor_, to_off_t(size)); }) == 0) {
      return {};
    }
    return failure_at("cannot resize", size);
  }

  /// Returns once the device has the contents; for a directory, the names in it.
  /// After a failure the system may have dropped the writes, and a second call would not say so.
  file_result<> sync() const {
#if defined(F_FULLFSYNC)
    if (detail::uninterrupted([&] { return ::fcntl(descriptor_, F_FULLFSYNC); }) == 0) return {};
    const bool is_unsupported = errno == ENOTSUP || errno == ENOTTY || errno == EINVAL;
    if (!is_unsupported) return detail::system_failure("cannot sync", path_);
#endif
    if (detail::uninterrupted([&] { return ::fsync(descriptor_); }) == 0) return {};
    return detail::system_failure("cannot sync", path_);
  }

 private:
  /// A position that does not fit becomes one that the system refuses.
  static off_t to_off_t(std::uint64_t position) noexcept {
    constexpr auto most = static_cast<std::uint64_t>((std::numeric_limits<off_t>::max)());
    return position <= most ? static_cast<off_t>(position) : -1;
  }

  [[nodiscard]] KWIRE_COLD file_error failure_at(static_text action, std::uint64_t byte) const {
    const int number = errno;
    return {error(errc::io_failure, action).at(byte), path_, number};
  }

  int descriptor_ = -1;
  std::string path_;
};

namespace detail {

/// A file that is not open, if there is none.
inline file_result<file> open_if_present(std::string path, int flags = O_RDONLY) {
  file_result<file> opened = file::open(std::move(path), flags);
  if (!opened && opened.error().error_number() == ENOENT) return file();
  return opened;
}

inline file_result<> sync_path(const std::string& path) {
  const file_result<file> opened = file::open(path);
  if (!opened) return opened.error();
  return opened->sync();
}

inline file_result<> fill_new_file(const file& created, any_bytes bytes) {
  if (auto written = created.write_at(0, bytes); !written) return written;
  return created.sync();
}

inline file_result<> write_new_file(const std::string& path, any_bytes bytes) {
  const file_result<file> created = file::open(path, O_WRONLY | O_CREAT | O_TRUNC);
  if (!created) return created.error();
  return fill_new_file(*created, bytes);
}

/// Shows `visit` a range of a file piece by piece, for as long as it returns true.
template <class Visitor>
file_result<> for_each_piece(const file& source, std::uint64_t from, std::uint64_t to,
                             const Visitor& visit) {
  byte_buffer piece;
  for (; from < to; from += piece.size()) {
    piece.resize(static_cast<std::size_t>((std::min)(to - from, std::uint64_t{64} << 10)));
    const file_result<std::size_t> read = source.read_at(from, piece);
    if (!read) return read.error();
    if (!visit(piece.view().substr(0, *read))) break;
  }
  return {};
}

}  // namespace detail

/// Reads all of a file. Fails if the system does, or with errc::limit_exceeded if the file is
/// larger than `max_frame_size`.
inline file_result<byte_buffer> read_file(const std::string& path, const limits& bounds = {}) {
  const file_result<file> source = file::open(path);
  if (!source) return source.error();
  const file_result<file_info> info = source->info();
  if (!info) return info.error();
  if (info->size > bounds.max_frame_size) {
    return file_error(
        {errc::limit_exceeded, "its {} bytes are over the {} of limits::max_frame_size", info->size,
         bounds.max_frame_size},
        path);
  }
  byte_buffer bytes;
  bytes.resize(static_cast<std::size_t>(info->size));
  const file_result<std::size_t> count = source->read_at(0, bytes);
  if (!count) return count.error();
  bytes.resize(*count);
  return bytes;
}

/// Gives a file new contents, durably and in one step: a crash or an error leaves the old contents
/// or the new. It writes `path` with `.tmp` added first, as Kafka does, so only one writer at a
/// time may replace a file.
inline file_result<> replace_file(const std::string& path, any_bytes bytes) {
  const std::string temporary = path + ".tmp";
  auto created = file::open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  if (!created) return created.error();
  file_result<> done = detail::fill_new_file(*std::move(created), bytes);
  if (done) done = detail::rename_file(temporary, path);
  if (done) return detail::sync_path(detail::parent_of(path));
  static_cast<void>(detail::remove_if_present(temporary));
  return done;
}

}  // namespace KWIRE_NAMESPACE
