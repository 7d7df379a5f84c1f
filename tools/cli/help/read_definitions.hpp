// From CLI11's definitions to `command_help`. Only command_line.cpp compiles CLI11 and this.
#pragma once

#include <string>

#include <CLI/CLI.hpp>

#include "help/command_help.hpp"

namespace kwire::cli {

inline option_help read_definition(const CLI::Option& option) {
  option_help help;
  for (const std::string& name : option.get_snames()) help.flags.push_back('-' + name);
  for (const std::string& name : option.get_lnames()) help.flags.push_back("--" + name);
  if (help.flags.empty()) {
    help.value = option.get_name(true);
  } else if (option.get_expected_max() > 0) {
    help.value = option.get_type_name();
  }
  help.description = option.get_description();
  help.is_required = option.get_required();
  help.may_repeat = option.get_expected_max() > 1;
  return help;
}

inline command_help read_definitions(const CLI::App& command) {
  command_help help{command.get_name(), command.get_description(), command.get_footer(), {}, {}};
  for (const CLI::Option* option : command.get_options()) {
    const bool is_hidden = option->get_group().empty();
    if (!is_hidden) help.options.push_back(read_definition(*option));
  }
  for (const CLI::App* inner : command.get_subcommands({}))
    help.commands.push_back(read_definitions(*inner));
  return help;
}

}  // namespace kwire::cli
