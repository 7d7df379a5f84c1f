// Paths, and the calls that take only a path.
#pragma once

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <kwire/io/file_error.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Call it straight after the call that failed.
KWIRE_COLD inline file_error system_failure(static_text action, const std::string& path) {
  const int number = errno;
  return {error(errc::io_failure, action), path, number};
}

/// Set once there are files that can be closed and opened again. It returns whether it closed one.
inline std::atomic<bool (*)()> close_an_idle_file{nullptr};

/// For a call that has just failed: whether it lacked a descriptor, and may find one now.
inline bool has_freed_descriptor() {
  const int number = errno;
  const auto close_one = close_an_idle_file.load();
  const bool has_freed =
      (number == EMFILE || number == ENFILE) && close_one != nullptr && close_one();
  errno = number;
  return has_freed;
}

inline std::string join_path(std::string_view directory, std::string_view name) {
  std::string path(directory);
  if (!path.empty() && path.back() != '/') path += '/';
  return path.append(name);
}

inline std::string parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "." : std::string(path.substr(0, slash + 1));
}

inline std::string_view name_of(std::string_view path) noexcept {
  return path.substr(path.rfind('/') + 1);
}

inline std::string without_end_slashes(const std::string& path) {
  return path.substr(0, path.find_last_not_of('/') + 1);
}

/// Also true of a link that leads nowhere.
inline bool exists(const std::string& path) noexcept {
  struct stat facts{};
  return ::lstat(path.c_str(), &facts) == 0;
}

inline bool is_directory(const std::string& path) noexcept {
  struct stat facts{};
  return ::stat(path.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode);
}

inline file_result<> remove_if_present(const std::string& path) {
  if (::unlink(path.c_str()) == 0 || errno == ENOENT) return {};
  return system_failure("cannot remove", path);
}

inline file_result<> rename_file(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) == 0) return {};
  return system_failure("cannot rename", from);
}

/// In no order, and without `.` and `..`.
inline file_result<std::vector<std::string>> list_directory(const std::string& path) {
  struct listing {
    DIR* stream;
    ~listing() {
      if (stream != nullptr) ::closedir(stream);
    }
  } directory{::opendir(path.c_str())};
  while (directory.stream == nullptr && has_freed_descriptor()) {
    directory.stream = ::opendir(path.c_str());
  }
  if (directory.stream == nullptr) return system_failure("cannot list", path);

  std::vector<std::string> names;
  errno = 0;
  while (const dirent* entry = ::readdir(directory.stream)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
    errno = 0;
  }
  if (errno != 0) return system_failure("cannot list", path);
  return names;
}

/// The name that a directory has in its parent, also if `path` is a link or `.`.
inline file_result<std::string> real_name_of(const std::string& path) {
  if (char* const resolved = ::realpath(path.c_str(), nullptr)) {
    std::string name(name_of(resolved));
    std::free(resolved);
    return name;
  }
  // A process may work below a directory that it cannot search.
  const file_error unresolved = system_failure("cannot resolve", path);
  struct stat own{};
  if (unresolved.error_number() != EACCES || ::stat(path.c_str(), &own) != 0) return unresolved;
  const std::string parent = join_path(path, "..");
  const auto names = list_directory(parent);
  if (!names) return names.error();
  for (const std::string& name : *names) {
    struct stat other{};
    if (::lstat(join_path(parent, name).c_str(), &other) != 0) continue;
    if (other.st_dev == own.st_dev && other.st_ino == own.st_ino) return name;
  }
  return unresolved;
}

}  // namespace KWIRE_NAMESPACE::detail
