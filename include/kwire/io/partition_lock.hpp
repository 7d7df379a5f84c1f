// Keeps brokers and other writers away from a partition.
#pragma once

#include <cerrno>
#include <memory>
#include <string>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <kwire/io/detail/writer_claim.hpp>
#include <kwire/io/file.hpp>
#include <kwire/log/file_names.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

// A JVM's locks are those of fcntl. The OFD kind conflicts with them too, and is not lost when
// this process closes another descriptor of the same file.
#if defined(F_OFD_SETLK)
inline constexpr int set_lock_command = F_OFD_SETLK;
inline constexpr int test_lock_command = F_OFD_GETLK;
#else
inline constexpr int set_lock_command = F_SETLK;
inline constexpr int test_lock_command = F_GETLK;
#endif

inline constexpr static_text broker_is_running = "a broker is running on this directory";

inline struct flock whole_file_shared_lock() noexcept {
  struct flock lock{};
  lock.l_type = F_RDLCK;
  lock.l_whence = SEEK_SET;
  return lock;
}

inline std::string path_of(const std::string& directory, const file_name& name) {
  return join_path(directory, to_string(name));
}

inline bool is_broker_directory(const std::string& directory) {
  return ::access(path_of(directory, {file_kind::meta_properties}).c_str(), F_OK) == 0;
}

}  // namespace detail

/// The directory that has the lock and the checkpoints of a partition. For one that was moved to
/// another disk and linked back, that is where the link is.
inline std::string log_directory_of(const std::string& partition_directory) {
  std::string above = detail::join_path(partition_directory, "..");
  const std::string name = detail::without_end_slashes(partition_directory);
  struct stat facts{};
  if (::lstat(name.c_str(), &facts) != 0 || !S_ISLNK(facts.st_mode)) return above;
  std::string beside_link = detail::parent_of(name);
  if (detail::is_broker_directory(above) || !detail::is_broker_directory(beside_link)) return above;
  return beside_link;
}

/// Whether a broker is running on this log directory. It takes no lock and changes nothing. Fails
/// if `.lock` is there but cannot be opened or tested.
inline file_result<bool> is_held_by_broker(const std::string& log_directory) {
  const auto lock_file = detail::open_if_present(detail::path_of(log_directory, {file_kind::lock}));
  if (!lock_file) return lock_file.error();
  if (!lock_file->is_open()) return false;
  struct flock lock = detail::whole_file_shared_lock();
  if (::fcntl(lock_file->descriptor(), detail::test_lock_command, &lock) != 0) {
    return detail::system_failure("cannot test the lock", lock_file->path());
  }
  return lock.l_type != F_UNLCK;
}

/// While it lives, no other writer opens the partition and no broker starts on its log directory.
/// The system releases it when the process dies. The locks of one log directory share descriptors.
class partition_lock {
 public:
  /// Holds nothing. Assign it to a lock to release that.
  partition_lock() = default;

  /// Locks a partition's directory, which must exist. It does not wait: if a writer or a broker
  /// holds the lock, it fails with the `error_number()` EWOULDBLOCK.
  static file_result<partition_lock> acquire(const std::string& partition_directory) {
    partition_lock lock;
    lock.claim_ = std::make_unique<detail::writer_claim>();
    if (const auto claimed = lock.claim_->acquire(partition_directory); !claimed) {
      return claimed.error();
    }
    auto shared = share_log_directory(log_directory_of(partition_directory));
    if (!shared) return shared.error();
    lock.log_directory_lock_ = std::move(*shared);
    return lock;
  }

 private:
  /// A broker removes `.lock` when it stops, so it is made again, but only in a broker's directory.
  static file_result<detail::shared_file> share_log_directory(const std::string& log_directory) {
    const std::string path = detail::path_of(log_directory, {file_kind::lock});
    const int flags = detail::is_broker_directory(log_directory) ? O_RDONLY | O_CREAT : O_RDONLY;
    const auto opened = detail::shared_files::open(path, flags);
    if (!opened && opened.error().error_number() == ENOENT) return detail::shared_file();
    if (!opened) return opened.error();
    struct flock lock = detail::whole_file_shared_lock();
    if (::fcntl(opened->source->descriptor(), detail::set_lock_command, &lock) == 0) {
      return opened->source;
    }
    if (errno != EWOULDBLOCK && errno != EACCES) return detail::system_failure("cannot lock", path);
    return file_error({errc::io_failure, detail::broker_is_running}, path, EWOULDBLOCK);
  }

  std::unique_ptr<detail::writer_claim> claim_;
  detail::shared_file log_directory_lock_;
};

}  // namespace KWIRE_NAMESPACE
