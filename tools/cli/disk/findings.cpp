// Prints faults, notes and the totals.
#include "disk/findings.hpp"

#include "disk/line.hpp"

namespace kwire::cli {

void findings::fault(const file_error& problem) {
  ++faults_;
  screen_.set_bad_data();
  print("fault", problem);
}

void findings::fault_unless(const file_result<>& outcome) {
  if (!outcome) fault(outcome.error());
}

void findings::note(const std::string& path, static_text remark) {
  ++notes_;
  print("note", {{errc::bad_value, remark}, path});
}

void findings::flaw(const file_error& problem) {
  if (options_.is_strict) return fault(problem);
  ++notes_;
  print("note", problem, "; repair mends this");
}

void findings::mismatch(const file_error& problem, bool may_explain) {
  if (!may_explain || options_.is_strict) return fault(problem);
  ++notes_;
  print("note", problem, "; the broker had not stopped");
}

void findings::print_summary() {
  line(screen_.out, options_.as_json, "checked")
      .number("files", files_)
      .number("batches", batches_)
      .number("faults", faults_)
      .number("notes", notes_)
      .end();
}

void findings::print(std::string_view type, const file_error& finding, std::string_view comment) {
  const std::string message = finding.message().append(comment);
  if (!options_.as_json) {
    screen_.out.write(std::string(type) + ": " + printable(message));
    return screen_.out.end_line();
  }
  line item(screen_.out, true, type);
  item.text("path", finding.path());
  if (const auto byte = finding.offset()) item.number("position", static_cast<std::int64_t>(*byte));
  item.text("message", message).end();
}

}  // namespace kwire::cli
