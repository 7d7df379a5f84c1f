// Changes the effective user and group, and changes them back.
#include "disk/acting_user.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>

#include <sys/stat.h>
#include <unistd.h>

namespace kwire::cli {

acting_user::acting_user(const folder& partition) {
  if (geteuid() != 0) return;
  const std::string& log = partition.files.front().path;
  struct stat facts = {};
  if (lstat(log.c_str(), &facts) != 0) throw data_failure(log + ": " + std::strerror(errno));

  roots_group_ = getegid();
  const bool is_owner = setegid(facts.st_gid) == 0 && seteuid(facts.st_uid) == 0;
  if (is_owner && lstat(log.c_str(), &facts) == 0) return;
  const std::string cause = std::strerror(errno);
  return_to_root();
  throw data_failure(log + ": cannot work as its owner, user " + std::to_string(facts.st_uid) +
                     ": " + cause + (is_owner ? "; try from inside the log directory" : ""));
}

void acting_user::return_to_root() noexcept {
  if (roots_group_ && (seteuid(0) != 0 || setegid(*roots_group_) != 0)) std::abort();
}

}  // namespace kwire::cli
