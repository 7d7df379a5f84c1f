// Writes with the system call, to tell a closed pipe from a full disk.
#include "common/output.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <string_view>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "common/failure.hpp"

namespace kwire::cli {
namespace {

/// A pipe holds 64 KiB, so its writer and its reader would take turns instead of running together.
/// Nothing happens if the descriptor is no pipe, or if the system allows no more.
void widen_pipe(int descriptor) {
  constexpr int wide_size = 1 << 20;
  const int size = fcntl(descriptor, F_GETPIPE_SZ);
  if (size > 0 && size < wide_size) fcntl(descriptor, F_SETPIPE_SZ, wide_size);
}

}  // namespace

output::output()
    : name_("standard output"),
      descriptor_(STDOUT_FILENO),
      is_terminal_(isatty(descriptor_) != 0) {}

output::output(const std::string& path)
    : name_(path), descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666)) {
  if (descriptor_ < 0) throw data_failure(name_ + ": " + std::strerror(errno));
  is_terminal_ = isatty(descriptor_) != 0;
}

output::~output() {
  if (descriptor_ != STDOUT_FILENO) close(descriptor_);
}

void output::flush() {
  if (!buffer_.empty() && std::exchange(erases_line_, false)) std::fputs("\r\x1b[K", stderr);
  if (buffer_.size() >= full_size && !std::exchange(has_filled_, true)) widen_pipe(descriptor_);
  std::string_view rest = buffer_.view();
  buffer_.clear();  // First, so that bytes that cannot be written are not tried again.
  while (!rest.empty()) {
    const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EPIPE && descriptor_ == STDOUT_FILENO) {
      if (outlives_reader_) return;
      throw closed_pipe();
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = descriptor_, .events = POLLOUT, .revents = 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      throw data_failure(name_ + ": " + std::strerror(errno));
    }
  }
}

}  // namespace kwire::cli
