// Lets root work in a broker's directory without leaving files that the broker cannot write.
#pragma once

#include <optional>

#include <sys/types.h>

#include "disk/folders.hpp"

namespace kwire::cli {

/// While it lives, root has the user and the group of the partition's first log, and no more rights
/// than they have. For any other user it does nothing.
class acting_user {
 public:
  explicit acting_user(const folder& partition);
  acting_user(const acting_user&) = delete;
  acting_user& operator=(const acting_user&) = delete;
  ~acting_user() { return_to_root(); }

 private:
  void return_to_root() noexcept;

  std::optional<gid_t> roots_group_;
};

}  // namespace kwire::cli
