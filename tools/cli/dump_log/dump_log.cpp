// `kwire dump-log`: the flags, text and exit status of Kafka's kafka-dump-log.
#include <filesystem>
#include <vector>

#include "dump_log/files.hpp"
#include "dump_log/java_text.hpp"

namespace kwire::cli::dump_log {

namespace {

/// As Java's `split`, which drops the empty parts at the end.
std::vector<std::string_view> split_at_commas(std::string_view list) {
  if (list.empty()) return {list};
  std::vector<std::string_view> parts;
  for (std::size_t comma = 0; comma != std::string_view::npos; list.remove_prefix(comma + 1)) {
    comma = list.find(',');
    parts.push_back(list.substr(0, comma));
  }
  while (!parts.empty() && parts.back().empty()) parts.pop_back();
  return parts;
}

void print_by_suffix(job& work, const java_file& source) {
  work.screen.out.write(joined("Dumping ", source.path, "\n"));
  const std::string& name = source.name;
  if (name.ends_with(".log") || name.ends_with(".checkpoint")) return print_log(work, source);
  if (name.ends_with(".index")) return print_offset_index(work, source);
  if (name.ends_with(".timeindex")) return print_time_index(work, source);
  if (name.ends_with(".txnindex")) return print_transaction_index(work, source);
  if (name.ends_with(".snapshot")) return print_producer_snapshot(work, source);
  work.complain("Ignoring unknown file " + source.path);
}

}  // namespace

java_file::java_file(std::string_view argument) {
  for (const char letter : argument) {
    if (letter != '/' || !path.ends_with('/')) path += letter;
  }
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  name = path.substr(path.rfind('/') + 1);
  absolute_path = path.empty() ? "" : std::filesystem::absolute(path).string();
}

std::int64_t java_file::base_offset() const {
  const auto offset = parse_number<std::int64_t>(name.substr(0, name.find('.')));
  if (!offset) throw data_failure(path + ": its name does not start with an offset");
  return *offset;
}

std::string java_file::sibling(std::string_view suffix) const {
  return joined(path.substr(0, path.size() - name.size() + name.find('.')), suffix);
}

void job::complain(const std::string& text) const {
  screen.settle();
  std::fprintf(screen.notes, "%s\n", text.c_str());
}

std::int32_t read_int_flag(std::string_view flag, const std::string& text) {
  const auto number = parse_number<std::int32_t>(text);
  if (!number) throw data_failure(joined(flag, " takes a number below 2^31, and not ", text));
  return *number;
}

}  // namespace kwire::cli::dump_log

namespace kwire::cli {

void run_dump_log(const dump_log_options& options, console& screen) {
  if (!options.ignored.empty()) {
    screen.note(options.ignored.front() + " is ignored: --files takes one list, with commas");
  }
  dump_log::job work{options, screen};
  for (const std::string_view argument : dump_log::split_at_commas(options.files)) {
    dump_log::print_by_suffix(work, dump_log::java_file(argument));
  }
  screen.settle();
  work.found.print_to(screen.notes);
}

}  // namespace kwire::cli
