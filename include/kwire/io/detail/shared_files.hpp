// One descriptor for each file, however many partitions, locks and slices of a process use it.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <utility>

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <kwire/io/file.hpp>

namespace KWIRE_NAMESPACE::detail {

using shared_file = std::shared_ptr<const file>;

/// Asked each time, because a program may raise it while it runs.
inline std::size_t descriptor_limit() noexcept {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return 1024;
  return static_cast<std::size_t>((std::min)(limit.rlim_cur, rlim_t{INT32_MAX}));
}

/// Any thread may call these.
class shared_files {
 public:
  struct opened {
    shared_file source;
    std::uint64_t inode = 0;
  };

  /// The file that has this name now. It closes when its last user drops it.
  static file_result<opened> open(const std::string& path, int flags = O_RDONLY) {
    file_result<file> fresh = file::open(path, flags);
    if (!fresh) return fresh.error();
    struct stat facts{};
    if (::fstat(fresh->descriptor(), &facts) != 0) return system_failure("cannot examine", path);

    const identity key{::getpid(), facts.st_dev, facts.st_ino, flags & O_ACCMODE};
    const std::lock_guard lock(all().mutex_);
    std::weak_ptr<const file>& known = all().files_[key];
    if (shared_file twin = known.lock()) return opened{std::move(twin), facts.st_ino};
    shared_file shared(new file(std::move(*fresh)), [key](const file* unused) {
      delete unused;
      forget(all().files_, key);
    });
    known = shared;
    return opened{std::move(shared), facts.st_ino};
  }

  /// For a slice, whose descriptor has to stay open for as long as the program likes. Refuses one
  /// more file that would leave too few descriptors for appends and connections.
  static file_result<shared_file> lend(const shared_file& source) {
    const std::lock_guard lock(all().mutex_);
    if (const auto known = all().loans_.find(source.get()); known != all().loans_.end()) {
      if (shared_file loan = known->second.lock()) return loan;
    }
    if (all().files_.size() > most_files()) {
      const error cause(errc::io_failure,
                        "slices keep {} files open, and the process may have {} descriptors; "
                        "drop some slices, or raise the limit",
                        all().loans_.size(), descriptor_limit());
      return file_error(cause, source->path(), EMFILE);
    }
    shared_file loan(source.get(), [kept = source](const file* returned) mutable {
      forget(all().loans_, returned);
      kept.reset();
    });
    all().loans_[source.get()] = loan;
    return loan;
  }

  /// Whether they have all the descriptors that they may.
  static bool are_many() {
    const std::lock_guard lock(all().mutex_);
    return all().files_.size() > most_files();
  }

 private:
  /// A child process shares none with its parent, because a lock belongs to its open file.
  using identity = std::tuple<pid_t, dev_t, ino_t, int>;

  static std::size_t most_files() noexcept { return descriptor_limit() / 4 * 3; }

  /// Never destroyed, so that a partition may be a static object.
  static shared_files& all() {
    static auto* const instance = new shared_files;
    return *instance;
  }

  template <class Map>
  static void forget(Map& entries, const typename Map::key_type& key) {
    const std::lock_guard lock(all().mutex_);
    const auto found = entries.find(key);
    if (found != entries.end() && found->second.expired()) entries.erase(found);
  }

  std::mutex mutex_;
  std::map<identity, std::weak_ptr<const file>> files_;
  std::map<const file*, std::weak_ptr<const file>> loans_;
};

}  // namespace KWIRE_NAMESPACE::detail
