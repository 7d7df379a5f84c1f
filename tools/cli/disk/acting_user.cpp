// Changes the effective user and group, and changes them back.
#include "disk/acting_user.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/failure.hpp"

namespace kwire::cli {

acting_user::acting_user(const std::string& path) {
  if (geteuid() != 0) return;
  struct stat facts = {};
  if (lstat(path.c_str(), &facts) != 0) throw data_failure(path + ": " + std::strerror(errno));

  roots_group_ = getegid();
  const bool is_owner = take_groups_of(facts.st_uid, facts.st_gid) && setegid(facts.st_gid) == 0 &&
                        seteuid(facts.st_uid) == 0;
  if (is_owner && lstat(path.c_str(), &facts) == 0) return;
  const std::string cause = std::strerror(errno);
  return_to_root();
  throw data_failure(path + ": cannot work as its owner, user " + std::to_string(facts.st_uid) +
                     ": " + cause + (is_owner ? "; try from inside the log directory" : ""));
}

bool acting_user::take_groups_of(uid_t user, gid_t group) {
  if (user == 0) return true;
  const int count = getgroups(0, nullptr);
  if (count < 0) return false;
  std::vector<gid_t> groups(static_cast<std::size_t>(count));
  if (getgroups(count, groups.data()) != count) return false;
  // The user of a container has no account on its host.
  const passwd* account = getpwuid(user);
  if ((account != nullptr ? initgroups(account->pw_name, group) : setgroups(1, &group)) != 0) {
    return false;
  }
  roots_other_groups_ = std::move(groups);
  return true;
}

void acting_user::return_to_root() noexcept {
  if (roots_group_ && (seteuid(0) != 0 || setegid(*roots_group_) != 0)) std::abort();
  const auto& groups = roots_other_groups_;
  if (groups && setgroups(groups->size(), groups->data()) != 0) std::abort();
}

}  // namespace kwire::cli
