// Completion for bash and zsh. What a value may be is told from the name that --help gives it.
#include <string_view>

#include <kwire/messages/api_key.hpp>
#include <kwire/messages/error_code.hpp>

#include "help/command_help.hpp"

namespace kwire::cli {

namespace {

bool is_path_value(const option_help& option) {
  return option.value.starts_with("FILE") || option.value.starts_with("PATH") ||
         option.value == "RESPONSES";
}

/// Split by spaces. Empty if the value may be anything.
std::string words_for_value(const option_help& option) {
  if (option.value == "SHELL") return "bash zsh";
  const bool is_subject = option.flags.empty() && option.value == "NAME";
  std::string words;
  if (is_subject || option.value.starts_with("API")) {
    for (const api_info& api : known_apis) words.append(api.name) += ' ';
  }
  if (is_subject || option.value == "ERROR") {
    for (const error_code_info& code : known_error_codes) words.append(code.name) += ' ';
  }
  if (!words.empty()) words.pop_back();
  return words;
}

std::string bash_offer(const option_help& option) {
  return is_path_value(option) ? "paths=1" : "words='" + words_for_value(option) + "'";
}

/// Sets `words` or `paths`.
std::string bash_cases(const command_help& command) {
  std::string cases = "      case $previous,$current in\n";
  std::string flags;
  std::string positional;
  for (const option_help& option : command.options) {
    if (option.flags.empty()) positional = bash_offer(option);
    for (const std::string& flag : option.flags) {
      flags += ' ' + flag;
      if (!option.value.empty()) cases += "        " + flag + ",*) " + bash_offer(option) + " ;;\n";
    }
  }
  if (!command.commands.empty()) {
    for (const command_help& inner : command.commands) positional += ' ' + inner.name;
    positional = "words='" + positional + "'";
  }
  cases += "        *,-*) words='" + flags + "' ;;\n";
  if (positional.empty()) positional = "words='" + flags + "'";
  return cases + "        *) " + positional + " ;;\n      esac ;;\n";
}

/// For inside single quotes. Each of `special` gets a backslash.
std::string zsh_text(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char symbol : text) {
    if (special.find(symbol) != std::string_view::npos) escaped += '\\';
    escaped += symbol == '\'' ? "'\\''" : std::string(1, symbol == '\n' ? ' ' : symbol);
  }
  return escaped;
}

/// The arguments of `_arguments`, each on a line that continues the one before.
std::string zsh_specs(const command_help& command) {
  std::string specs;
  for (const option_help& option : command.options) {
    const std::string words = words_for_value(option);
    const std::string action = is_path_value(option) ? "_files"
                               : words.empty()       ? " "
                                                     : '(' + words + ')';
    const std::string value = ':' + zsh_text(option.value, ":") + ':' + action;
    const std::string start = std::string(" \\\n        '") + (option.may_repeat ? "*" : "");
    if (option.flags.empty()) specs += start + value + '\'';
    for (const std::string& flag : option.flags) {
      specs += start + flag + (option.value.empty() ? "[" : "=[");
      specs += zsh_text(option.description, "\\[]") + ']';
      specs += (option.value.empty() ? "" : value) + '\'';
    }
  }
  return specs;
}

}  // namespace

std::string bash_completion(const command_help& program) {
  std::string script = R"sh(# Completion of kwire for bash, as `kwire completion bash` prints it.
_kwire() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local command= words= paths=
  ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}
  # Bash splits --flag=value into three words.
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $current == = ]] && current=
  case $command in
    '')
)sh";
  script += bash_cases(program);
  for (const command_help& command : program.commands)
    script += "    " + command.name + ")\n" + bash_cases(command);
  return script + R"sh(  esac
  if [[ $paths ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -f -- "$current")
  else
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
  fi
}
complete -F _kwire kwire
)sh";
}

std::string zsh_completion(const command_help& program) {
  std::string script = R"sh(#compdef kwire
# Completion of kwire for zsh, as `kwire completion zsh` prints it.
_kwire() {
  if ((CURRENT == 2)); then
    local -a kwire_commands=(
)sh";
  for (const command_help& command : program.commands)
    script += "      '" + command.name + ':' + zsh_text(command.description, "") + "'\n";
  script += "    )\n    _describe command kwire_commands || _arguments" + zsh_specs(program);
  script += "\n    return\n  fi\n  shift words\n  ((CURRENT--))\n  case $words[1] in\n";
  for (const command_help& command : program.commands)
    script += "    " + command.name + ")\n      _arguments" + zsh_specs(command) + " ;;\n";
  return script + R"sh(  esac
}
if [[ $funcstack[1] == _kwire ]]; then
  _kwire "$@"
else
  compdef _kwire kwire
fi
)sh";
}

}  // namespace kwire::cli
