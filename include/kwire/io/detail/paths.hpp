// Paths, and the calls that take only a path.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include <dirent.h>
#include <unistd.h>

#include <kwire/io/file_error.hpp>

namespace kwire::inline v1::detail {

/// Call it straight after the call that failed.
KWIRE_COLD inline file_error system_failure(static_text action, const std::string& path) {
  const int number = errno;
  return {error(errc::io_failure, action), path, number};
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
  } const directory{::opendir(path.c_str())};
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

}  // namespace kwire::inline v1::detail
