// The ways in which a command ends early. `main` prints each and picks the exit status.
#pragma once

#include <stdexcept>

namespace kwire::cli {

enum exit_status : int { fine = 0, bad_data = 1, wrong_usage = 2 };

/// The data is bad or unreadable. The text names the place and the cause.
struct data_failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct usage_failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Nobody reads the output any more.
struct closed_pipe : std::exception {};

}  // namespace kwire::cli
