// Runs the chosen command, and turns the way in which it ends into the exit status.
#include <csignal>
#include <exception>
#include <new>

#include <fcntl.h>
#include <unistd.h>

#include "command_line.hpp"

namespace kwire::cli {

namespace {

/// Prints why the command stopped, after its output if that can still be written.
void report(console& screen, const char* cause) {
  try {
    screen.settle();
  } catch (const std::exception& lost_output) {
    if (dynamic_cast<const closed_pipe*>(&lost_output) == nullptr) screen.note(lost_output.what());
  }
  screen.note(cause);
}

exit_status perform(const action& chosen) {
  console screen;
  try {
    chosen(screen);
    screen.settle();
    return screen.status();
  } catch (const closed_pipe&) {
    screen.settle();
    return screen.status();
  } catch (const usage_failure& failure) {
    report(screen, failure.what());
    return wrong_usage;
  } catch (const std::bad_alloc&) {
    report(screen, "out of memory; lower the limits that --help lists");
  } catch (const std::exception& failure) {
    report(screen, failure.what());
  }
  return bad_data;
}

/// Otherwise the next file to be opened would take a closed stream's number, and its output.
/// Each is opened the wrong way round, so that using it still fails.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace

}  // namespace kwire::cli

int main(int count, char** arguments) {
  std::signal(SIGPIPE, SIG_IGN);  // The write then fails, and the command ends in good order.
  kwire::cli::occupy_closed_streams();
  const kwire::cli::action chosen = kwire::cli::read_command_line(count, arguments);
  return chosen ? kwire::cli::perform(chosen) : kwire::cli::wrong_usage;
}
