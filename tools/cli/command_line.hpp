// From the arguments to what is to be done.
#pragma once

#include <functional>

#include "common/console.hpp"

namespace kwire::cli {

using action = std::function<void(console&)>;

/// For wrong arguments, an action that throws the failure. If they name no command, it prints the
/// help on standard error and returns an empty one.
action read_command_line(int count, char** arguments);

}  // namespace kwire::cli
