// Stands between the library and the system. The linker sends the file calls here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace kwire::test {

/// While one lives, calls are counted and can be made to fail. Syncs are noted and never passed
/// on, because tests do not need the device.
class faulty_system {
 public:
  faulty_system();
  faulty_system(const faulty_system&) = delete;
  ~faulty_system();

  std::size_t calls = 0;
  std::size_t bytes_read = 0;
  /// The calls in this range fail. A write that fails first takes half of its bytes.
  std::size_t first_failure = SIZE_MAX;
  std::size_t last_failure = SIZE_MAX;
  /// Whether every second call is interrupted, and the others move a few bytes only.
  bool is_reluctant = false;
  bool fails_syncs = false;

  /// What a power cut leaves of a directory: each file as at its last sync. The names are those
  /// at the directory's last sync or, if `keeps_names`, the present ones.
  [[nodiscard]] std::map<std::string, std::string> after_power_cut(const std::string& directory,
                                                                   bool keeps_names) const;

  void note_sync(int descriptor);
  void note_creation(int descriptor);

 private:
  using listing = std::map<std::string, std::uint64_t>;
  static listing list(const std::string& directory);

  std::map<std::uint64_t, std::string> synced_files_;  // Both by inode.
  std::map<std::uint64_t, listing> synced_directories_;
  std::map<std::uint64_t, int> pinned_;  // An open descriptor keeps an inode from being reused.
};

}  // namespace kwire::test
