// Another program, whose output is read line by line without blocking.
#pragma once

#include <csignal>
#include <optional>
#include <string>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/check.hpp"

namespace kwire::test {

class child {
 public:
  explicit child(const std::string& command) {
    const std::string script = "exec " + command;
    int in[2];
    int out[2];
    REQUIRE((::pipe2(in, O_CLOEXEC) == 0 && ::pipe2(out, O_CLOEXEC) == 0));
    id_ = ::fork();
    REQUIRE(id_ >= 0);
    if (id_ == 0) {
      ::dup2(in[0], STDIN_FILENO);
      ::dup2(out[1], STDOUT_FILENO);
      ::execlp("sh", "sh", "-c", script.c_str(), nullptr);
      ::_exit(127);
    }
    ::close(in[0]);
    ::close(out[1]);
    input_ = in[1];
    output_ = out[0];
    ::fcntl(output_, F_SETFL, O_NONBLOCK);
  }
  child(const child&) = delete;
  child& operator=(const child&) = delete;

  ~child() {
    ::close(input_);
    ::close(output_);
    ::kill(id_, SIGKILL);
    ::waitpid(id_, nullptr, 0);
  }

  void write(const std::string& line) const {
    const std::string bytes = line + '\n';
    REQUIRE(::write(input_, bytes.data(), bytes.size()) == std::ssize(bytes));
  }

  std::optional<std::string> next_line() {
    char bytes[4096];
    const ssize_t count = ::read(output_, bytes, sizeof bytes);
    has_ended = count == 0;
    if (count > 0) unread_.append(bytes, static_cast<std::size_t>(count));
    const std::size_t end = unread_.find('\n');
    if (end == std::string::npos) return std::nullopt;
    std::string line = unread_.substr(0, end);
    unread_.erase(0, end + 1);
    return line;
  }

  bool has_ended = false;

 private:
  pid_t id_ = -1;
  int input_ = -1;
  int output_ = -1;
  std::string unread_;
};

}  // namespace kwire::test
