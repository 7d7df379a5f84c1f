// The copies that `kwire repair` makes of what it is about to cut or replace.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kwire::cli {

/// A broker passes over files of this name. An earlier repair's copy is never replaced.
std::string name_for_cut_bytes(const std::string& path, std::uint64_t position);

/// Makes all of its copies or none: those made so far are removed unless `commit` is reached.
class kept_bytes {
 public:
  kept_bytes() = default;
  kept_bytes(const kept_bytes&) = delete;
  kept_bytes& operator=(const kept_bytes&) = delete;
  ~kept_bytes();

  /// Copies the file from `position` on. Returns once the copy and its name are durable, or throws
  /// a `data_failure`.
  void add(const std::string& path, std::uint64_t position);

  /// Call it before the originals change.
  void commit() { made_.clear(); }

 private:
  std::vector<std::string> made_;
};

}  // namespace kwire::cli
