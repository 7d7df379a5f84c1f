// kwire(1), in roff.
#include <sstream>
#include <string_view>

#include <kwire/core/config.hpp>

#include "help/command_help.hpp"

namespace kwire::cli {

namespace {

/// So that it prints as it is, and a command that is copied from the page works.
std::string roff_text(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char symbol : text) {
    switch (symbol) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '\n':
        escaped += ' ';
        break;
      default:
        escaped += symbol;
    }
  }
  return escaped;
}

std::string roff_usage(const command_help& command) {
  std::string usage = "\\fBkwire " + roff_text(command.name) + "\\fR [\\fIOPTIONS\\fR]";
  for (const option_help& option : command.options) {
    if (!option.flags.empty()) continue;
    const std::string name = "\\fI" + option.value + "\\fR" + (option.may_repeat ? "..." : "");
    usage += option.is_required ? ' ' + name : " [" + name + ']';
  }
  return usage + '\n';
}

std::string roff_option(const option_help& option) {
  std::string term;
  for (const std::string& flag : option.flags)
    term += (term.empty() ? "\\fB" : ", \\fB") + roff_text(flag) + "\\fR";
  if (!option.value.empty()) term += (term.empty() ? "\\fI" : " \\fI") + option.value + "\\fR";
  return ".TP\n" + term + '\n' + roff_text(option.description) + '\n';
}

/// Indented lines are commands, and are not filled.
std::string roff_footer(const std::string& footer) {
  std::string page = footer.empty() ? "" : ".PP\n";
  std::istringstream lines(footer);
  for (std::string line; std::getline(lines, line);) {
    if (line.empty()) {
      page += ".PP\n";
    } else {
      page +=
          line.starts_with(' ') ? ".EX\n" + roff_text(line) + "\n.EE\n" : roff_text(line) + '\n';
    }
  }
  return page;
}

}  // namespace

std::string man_page(const command_help& program) {
  std::string page = ".TH KWIRE 1 \"\" \"kwire " KWIRE_VERSION_TEXT "\"\n.nh\n.ad l\n";
  page += ".SH NAME\nkwire \\- " + roff_text(program.description) + "\n.SH SYNOPSIS\n";
  for (const command_help& command : program.commands) page += roff_usage(command) + ".br\n";
  page += ".SH DESCRIPTION\nResults go to standard output, and all else to standard error.\n";
  page += roff_footer(program.footer) + ".SH OPTIONS\n";
  for (const option_help& option : program.options) page += roff_option(option);

  page += ".SH COMMANDS\n";
  for (const command_help& command : program.commands) {
    page += ".SS " + roff_text(command.name) + '\n' + roff_text(command.description) + ".\n";
    for (const option_help& option : command.options) {
      if (option.flags.empty() || option.flags.back() != "--help") page += roff_option(option);
    }
    page += roff_footer(command.footer);
  }
  return page + ".SH SEE ALSO\n\\fBjq\\fR(1), \\fBtcpdump\\fR(8)\n";
}

}  // namespace kwire::cli
