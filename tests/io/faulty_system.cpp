#include "io/faulty_system.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kwire::test {
namespace {

faulty_system* active_system = nullptr;

std::string descriptor_path(int descriptor) {
  return "/proc/self/fd/" + std::to_string(descriptor);
}

struct stat facts_of(const std::string& path) {
  struct stat facts{};
  ::stat(path.c_str(), &facts);
  return facts;
}

bool call_fails(int number = EIO) {
  if (active_system == nullptr) return false;
  const std::size_t call = active_system->calls++;
  errno = number;
  return call >= active_system->first_failure && call <= active_system->last_failure;
}

bool call_is_interrupted() {
  errno = EINTR;
  return active_system != nullptr && active_system->is_reluctant && active_system->calls % 2 == 0;
}

std::size_t bytes_allowed(std::size_t size) {
  if (active_system == nullptr || !active_system->is_reluctant) return size;
  return std::min(size, std::size_t{7});
}

}  // namespace

faulty_system::faulty_system() {
  active_system = this;
}

faulty_system::~faulty_system() {
  active_system = nullptr;
  for (const auto& [inode, descriptor] : pinned_) ::close(descriptor);
}

faulty_system::listing faulty_system::list(const std::string& directory) {
  listing names;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    names[entry.path().filename()] = facts_of(entry.path()).st_ino;
  }
  return names;
}

void faulty_system::note_creation(int descriptor) {
  const std::uint64_t inode = facts_of(descriptor_path(descriptor)).st_ino;
  if (!pinned_.contains(inode)) pinned_[inode] = ::dup(descriptor);
}

void faulty_system::note_sync(int descriptor) {
  const std::string path = descriptor_path(descriptor);
  const struct stat facts = facts_of(path);
  if (S_ISDIR(facts.st_mode)) {
    synced_directories_[facts.st_ino] = list(path);
    return;
  }
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  synced_files_[facts.st_ino] = bytes.str();
}

std::map<std::string, std::string> faulty_system::after_power_cut(const std::string& directory,
                                                                  bool keeps_names) const {
  std::map<std::string, std::string> image;
  const auto synced = synced_directories_.find(facts_of(directory).st_ino);
  if (synced == synced_directories_.end()) return image;
  for (const auto& [name, inode] : keeps_names ? list(directory) : synced->second) {
    image[name] = synced_files_.contains(inode) ? synced_files_.at(inode) : "";
  }
  return image;
}

// The linker chooses these names.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

decltype(::open) __real_open;
decltype(::pread) __real_pread;
decltype(::pwrite) __real_pwrite;
decltype(::ftruncate) __real_ftruncate;
decltype(::fstat) __real_fstat;
decltype(::futimens) __real_futimens;
decltype(::rename) __real_rename;
decltype(::unlink) __real_unlink;
decltype(::mkdir) __real_mkdir;
decltype(::opendir) __real_opendir;

int __wrap_open(const char* path, int flags, ...) {
  if (call_fails() || call_is_interrupted()) return -1;
  const int descriptor = __real_open(path, flags, 0666);
  if (active_system != nullptr && descriptor >= 0 && (flags & O_CREAT) != 0) {
    active_system->note_creation(descriptor);
  }
  return descriptor;
}

ssize_t __wrap_pread(int descriptor, void* to, std::size_t size, off_t position) {
  if (call_fails() || call_is_interrupted()) return -1;
  const ssize_t count = __real_pread(descriptor, to, bytes_allowed(size), position);
  if (active_system != nullptr && count > 0) {
    active_system->bytes_read += static_cast<std::size_t>(count);
  }
  return count;
}

ssize_t __wrap_pwrite(int descriptor, const void* from, std::size_t size, off_t position) {
  const bool is_first =
      active_system != nullptr && active_system->calls == active_system->first_failure;
  if (is_first && __real_pwrite(descriptor, from, size / 2, position) < 0) return -1;
  if (call_fails(ENOSPC) || call_is_interrupted()) return -1;
  return __real_pwrite(descriptor, from, bytes_allowed(size), position);
}

int __wrap_fsync(int descriptor) {
  if (call_fails() || call_is_interrupted()) return -1;
  errno = EIO;
  if (active_system != nullptr && active_system->fails_syncs) return -1;
  if (active_system != nullptr) active_system->note_sync(descriptor);
  return 0;
}

int __wrap_ftruncate(int descriptor, off_t size) {
  return call_fails() || call_is_interrupted() ? -1 : __real_ftruncate(descriptor, size);
}

int __wrap_fstat(int descriptor, struct stat* facts) {
  return call_fails() ? -1 : __real_fstat(descriptor, facts);
}

int __wrap_futimens(int descriptor, const timespec* times) {
  return call_fails() ? -1 : __real_futimens(descriptor, times);
}

int __wrap_rename(const char* from, const char* to) {
  return call_fails() ? -1 : __real_rename(from, to);
}

int __wrap_unlink(const char* path) {
  return call_fails() ? -1 : __real_unlink(path);
}

int __wrap_mkdir(const char* path, mode_t mode) {
  return call_fails(ENOSPC) ? -1 : __real_mkdir(path, mode);
}

DIR* __wrap_opendir(const char* path) {
  return call_fails() ? nullptr : __real_opendir(path);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace kwire::test
