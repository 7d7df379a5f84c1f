// What the example programs share as processes: their output, their status and their descriptors.
#pragma once

#include <algorithm>
#include <climits>
#include <cstddef>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string_view>

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace client {

/// Throws if any of what was printed so far has been lost, as on a full disk.
inline void flush_output() {
  if (!std::cout.flush()) throw std::runtime_error("standard output cannot be written");
}

/// Returns the status that `run` returns, or else says what went wrong and returns 1.
template <class Run>
int run_program(std::string_view name, const Run& run) try {
  // Its number would go to the next file or socket that is opened, and the output with it.
  if (::fcntl(STDOUT_FILENO, F_GETFD) == -1) throw std::runtime_error("standard output is closed");
  const int status = run();
  flush_output();
  return status;
} catch (const std::exception& failure) {
  std::cerr << name << ": " << failure.what() << '\n';
  return 1;
}

/// Raises the limit on open files as far as it may, and returns it.
inline std::size_t raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  if (::setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  return static_cast<std::size_t>(std::min<rlim_t>(limit.rlim_cur, INT_MAX));
}

}  // namespace client
