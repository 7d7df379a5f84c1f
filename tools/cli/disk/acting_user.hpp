// Lets root work in a broker's directory without leaving files that the broker cannot write.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace kwire::cli {

/// While it lives, root has the user and the group of the file at `path`, that user's other groups,
/// and no more rights than they have. For any other user it does nothing.
class acting_user {
 public:
  explicit acting_user(const std::string& path);
  acting_user(const acting_user&) = delete;
  acting_user& operator=(const acting_user&) = delete;
  ~acting_user() { return_to_root(); }

 private:
  bool take_groups_of(uid_t user, gid_t group);
  void return_to_root() noexcept;

  std::optional<gid_t> roots_group_;
  std::optional<std::vector<gid_t>> roots_other_groups_;
};

}  // namespace kwire::cli
