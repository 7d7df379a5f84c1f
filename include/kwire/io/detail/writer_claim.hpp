// Keeps a second writer out of a partition, without a descriptor for each.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <kwire/checksum/crc32c.hpp>
#include <kwire/io/detail/shared_files.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A writer takes the `flock` of the partition's directory. Once descriptors are scarce, it trades
/// that for a lock on one byte of the directory above, whose one descriptor serves all the
/// partitions there. No sooner, because the kernel goes through all those bytes for each new one.
class writer_claim {
 public:
  writer_claim() = default;
  writer_claim(const writer_claim&) = delete;
  writer_claim& operator=(const writer_claim&) = delete;

  ~writer_claim() {
    const std::lock_guard lock(all().mutex);
    if (directory_.is_open()) --all().kept_directories;
    if (!parent_) return;
    all().bytes.erase({parent_.get(), byte_});
    // A child process must not release what its parent holds.
    if (owner_ == ::getpid()) set_lock(*parent_, F_UNLCK);
  }

  /// Call it once. If another writer has the partition, the `error_number()` is EWOULDBLOCK.
  file_result<> acquire(const std::string& path) {
    file_result<file> directory = file::open(path, O_RDONLY | O_DIRECTORY);
    if (!directory) return directory.error();
    if (::flock(directory->descriptor(), LOCK_EX | LOCK_NB) != 0) {
      const bool is_held = errno == EWOULDBLOCK || errno == EACCES;
      return is_held ? refusal(path) : system_failure("cannot lock", path);
    }
    if (auto tested = test_or_lock_byte(*directory); !tested) return tested;

    const std::lock_guard lock(all().mutex);
    if (parent_) {
      // Closing alone would leave it locked in a child that another thread has just forked.
      ::flock(directory->descriptor(), LOCK_UN);
      return {};
    }
    directory_ = std::move(*directory);
    ++all().kept_directories;
    return {};
  }

 private:
  struct claims {
    std::mutex mutex;
    std::set<std::pair<const file*, off_t>> bytes;  // An open file never conflicts with itself.
    std::size_t kept_directories = 0;
  };

  /// Never destroyed, so that a partition may be a static object.
  static claims& all() {
    static auto* const instance = new claims;
    return *instance;
  }

  static file_error refusal(const std::string& path) {
    return {error(errc::io_failure, "another writer has it open"), path, EWOULDBLOCK};
  }

#if defined(__linux__) && defined(F_OFD_SETLK)
  [[nodiscard]] struct flock byte_lock(short type) const noexcept {
    struct flock lock{};
    lock.l_type = type;
    lock.l_whence = SEEK_SET;
    lock.l_start = byte_;
    lock.l_len = 1;
    return lock;
  }

  bool set_lock(const file& parent, short type) const noexcept {
    struct flock lock = byte_lock(type);
    return ::fcntl(parent.descriptor(), F_OFD_SETLK, &lock) == 0;
  }

  /// A directory takes only shared locks. The `flock` makes one step of the test and the lock.
  file_result<> test_or_lock_byte(const file& directory) {
    const file_result<file_info> info = directory.info();
    if (!info) return info.error();
    const auto parent = shared_files::open(join_path(directory.path(), ".."), O_DIRECTORY);
    if (!parent) return parent.error().error_number() == EACCES ? file_result<>() : parent.error();
    const file_result<std::string> name = real_name_of(directory.path());
    if (!name) return name.error();
    // With the name, since a directory that is removed gives its inode's number to the next.
    const std::uint64_t mixed = info->inode ^ (std::uint64_t{crc32c(*name)} << 30);
    byte_ = static_cast<off_t>(mixed & ((std::numeric_limits<off_t>::max)() >> 1));

    const std::lock_guard lock(all().mutex);
    const file& above = *parent->source;
    struct flock other = byte_lock(F_WRLCK);
    if (::fcntl(above.descriptor(), F_OFD_GETLK, &other) != 0) return {};
    if (other.l_type != F_UNLCK || all().bytes.contains({&above, byte_})) {
      return refusal(directory.path());
    }
    if (all().kept_directories < descriptor_limit() / 16) return {};
    if (!set_lock(above, F_RDLCK)) return {};
    all().bytes.emplace(&above, byte_);
    parent_ = parent->source;
    return {};
  }
#else
  static bool set_lock(const file& /*parent*/, short /*type*/) noexcept { return false; }
  static file_result<> test_or_lock_byte(const file& /*directory*/) { return {}; }
#endif

  file directory_;
  shared_file parent_;  // Null unless the byte is locked.
  off_t byte_ = 0;
  pid_t owner_ = ::getpid();
};

}  // namespace KWIRE_NAMESPACE::detail
