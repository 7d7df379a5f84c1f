// The files of active segments, of which a process keeps only the busiest open.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include <kwire/io/detail/shared_files.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Any thread may close it to make room for another, and it opens again when it is next used.
/// The system may forget a failed write once a file is closed, so it is synced first, and a
/// failure of that sync is given to its owner.
class cached_file {
 public:
  /// It opens when it is first used. O_CREAT counts only then.
  cached_file(std::string path, int flags) : path_(std::move(path)), flags_(flags) {}
  cached_file(const cached_file&) = delete;
  cached_file& operator=(const cached_file&) = delete;

  ~cached_file() {
    const std::lock_guard own(mutex_);
    if (!file_) return;
    const std::lock_guard listing(all().mutex);
    all().open.erase(place_);
  }

  [[nodiscard]] const std::string& path() const noexcept { return path_; }

  /// For reading. Fails with ESTALE if another file has taken its name.
  file_result<shared_file> get() {
    const std::lock_guard own(mutex_);
    if (const auto opened = open(); !opened) return opened.error();
    return file_;
  }

  /// Null if it has been closed.
  shared_file get_if_open() {
    const std::lock_guard own(mutex_);
    chances_ = 1;
    return file_;
  }

  /// Calls `action` with the open file.
  template <class Action>
  file_result<> change(const Action& action) {
    const std::lock_guard own(mutex_);
    if (!synced_) return synced_;
    if (auto opened = open(); !opened) return opened;
    is_dirty_ = true;
    return action(*file_);
  }

  file_result<> sync() {
    const std::lock_guard own(mutex_);
    if (!synced_) return synced_;
    if (auto opened = open(); !opened) return opened;
    sync_open_file();
    return synced_;
  }

  /// After a failed sync the system may have dropped the data, and a second one would not say so.
  [[nodiscard]] bool has_failed_sync() {
    const std::lock_guard own(mutex_);
    return !synced_;
  }

 private:
  struct cache {
    std::mutex mutex;
    std::list<cached_file*> open;  // The next to be closed is first.
  };

  /// Never destroyed, so that a partition may be a static object.
  static cache& all() {
    static auto* const instance = [] {
      close_an_idle_file = &close_one;
      return new cache;
    }();
    return *instance;
  }

  static bool is_full() {
    constexpr std::size_t least = 8;
    std::unique_lock listing(all().mutex);
    const std::size_t count = all().open.size();
    listing.unlock();
    return count >= descriptor_limit() / 4 || (count >= least && shared_files::are_many());
  }

  /// Passes over files that were used lately, and once more over those that would cost a sync.
  /// It never waits for a file, so it cannot deadlock with a thread that waits for the list.
  static bool close_one() {
    std::unique_lock listing(all().mutex);
    std::list<cached_file*>& files = all().open;
    for (std::size_t steps = 3 * files.size(); steps > 0; --steps) {
      cached_file& next = *files.front();
      const std::unique_lock own(next.mutex_, std::try_to_lock);
      if (!own || next.chances_-- > (next.is_dirty_ ? -1 : 0)) {
        files.splice(files.end(), files, files.begin());
        continue;
      }
      files.pop_front();
      listing.unlock();
      if (next.is_dirty_) next.sync_open_file();
      next.file_.reset();
      return true;
    }
    return false;
  }

  file_result<> open() {
    chances_ = 1;
    if (file_) return {};
    while (is_full() && close_one()) continue;
    auto opened = shared_files::open(path_, inode_ ? flags_ & ~O_CREAT : flags_);
    if (!opened) return opened.error();
    if (inode_.value_or(opened->inode) != opened->inode) {
      return file_error({errc::io_failure, "another file has taken its place"}, path_, ESTALE);
    }
    inode_ = opened->inode;
    file_ = std::move(opened->source);
    const std::lock_guard listing(all().mutex);
    place_ = all().open.insert(all().open.end(), this);
    return {};
  }

  void sync_open_file() {
    synced_ = file_->sync();
    is_dirty_ = false;
  }

  std::string path_;
  int flags_;
  std::mutex mutex_;  // Guards what follows.
  shared_file file_;
  std::list<cached_file*>::iterator place_;
  std::optional<std::uint64_t> inode_;
  file_result<> synced_;
  int chances_ = 0;
  bool is_dirty_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
