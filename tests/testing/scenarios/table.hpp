// Reads a table of fault scenarios. README.md describes the form.
#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace kwire::test {

/// One row, with the script above it and the row's own words in place of each `$`.
struct fault_scenario {
  std::string place;
  std::vector<std::string> flags;
  std::vector<std::string> settings;
  std::vector<std::string> steps;
  std::string of_java;
  std::string of_ours;
  std::string reason;  ///< Why the two differ: a heading of the manual. Empty if they do not.
};

/// The pieces between the separators, without spaces at their ends.
inline std::vector<std::string> pieces_of(std::string_view text, std::string_view separator) {
  std::vector<std::string> pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    std::string& piece = pieces.emplace_back(text.substr(0, end));
    piece.erase(piece.find_last_not_of(' ') + 1).erase(0, piece.find_first_not_of(' '));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + separator.size());
  }
}

inline std::string filled_in(std::string text, const std::string& words) {
  for (std::size_t at = text.find('$'); at != std::string::npos; at = text.find('$', at)) {
    text.replace(at, 1, words);
    at += words.size();
  }
  return text;
}

inline std::vector<std::string> script_items(const std::vector<std::string>& script,
                                             std::string_view heading, const std::string& words) {
  std::vector<std::string> found;
  for (const std::string& line : script) {
    if (!line.starts_with(heading)) continue;
    const auto items = pieces_of(filled_in(line.substr(heading.size()), words), "; ");
    found.insert(found.end(), items.begin(), items.end());
  }
  return found;
}

inline std::vector<fault_scenario> read_scenarios(const std::filesystem::path& path) {
  std::vector<fault_scenario> scenarios;
  std::vector<std::string> script;
  std::ifstream file(path);
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    if (line.empty()) {
      script.clear();
    } else if (line.starts_with('|')) {
      const std::vector<std::string> cells = pieces_of(line.substr(1), "|");
      const std::string& words = cells.at(0);
      const bool differs = cells.size() > 2;
      scenarios.push_back(
          {.place = path.filename().string() + ':' + std::to_string(number) + ' ' + words,
           .flags = script_items(script, "cluster:", words),
           .settings = script_items(script, "settings:", words),
           .steps = script_items(script, "steps:", words),
           .of_java = filled_in(cells.at(1), words),
           .of_ours = filled_in(cells.at(differs ? 2 : 1), words),
           .reason = differs ? cells.at(3) : ""});
    } else {
      script.push_back(line);
    }
  }
  return scenarios;
}

}  // namespace kwire::test
