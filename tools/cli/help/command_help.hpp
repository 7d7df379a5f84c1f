// The command line's definitions as plain data, and the files that are made from them.
#pragma once

#include <string>
#include <vector>

namespace kwire::cli {

/// A flag, or an argument that is known by its position.
struct option_help {
  std::vector<std::string> flags;  ///< With their dashes. Empty for a positional argument.
  std::string value;               ///< Such as `FILE`. Empty if it takes none.
  std::string description;
  bool is_required = false;
  bool may_repeat = false;
};

struct command_help {
  std::string name;
  std::string description;
  std::string footer;  ///< Paragraphs. One may be `Examples:`, with indented lines.
  std::vector<option_help> options;
  std::vector<command_help> commands;
};

std::string man_page(const command_help& program);
std::string bash_completion(const command_help& program);
std::string zsh_completion(const command_help& program);

}  // namespace kwire::cli
