// Prints faults, notes and the totals.
#include "disk/findings.hpp"

#include <algorithm>
#include <utility>

#include "disk/line.hpp"

namespace kwire::cli {

namespace {

std::string_view effect_name(effect outcome) {
  return outcome == effect::does_not_start ? "doesNotStart" : "servesLess";
}

}  // namespace

std::string finding::message() const {
  std::string text = path + ": " + cause;
  if (outcome == effect::does_not_start) text += "; a broker does not start";
  if (outcome == effect::serves_less) text += "; a broker does not serve every record";
  if (mended) return text + "; repair mends this";
  return remedy.empty() ? text : text + "; " + remedy;
}

finding finding_of(const file_error& problem, effect outcome, std::string remedy) {
  const std::size_t after_path = problem.path().size() + 2;
  return {.outcome = outcome,
          .path = problem.path(),
          .cause = problem.message().substr(after_path),
          .remedy = std::move(remedy),
          .position = problem.offset()};
}

finding unless_explained(finding found, bool may_explain) {
  if (!may_explain) return found;
  found.level = severity::doubt;
  found.outcome = effect::none;
  found.remedy = "the broker had not stopped";
  return found;
}

void findings::add(const finding& found) {
  const bool is_fault = found.level >= (options_.is_strict ? severity::doubt : severity::fault);
  ++(is_fault ? faults_ : notes_);
  worst_ = std::max(worst_, found.outcome);
  if (is_fault) {
    screen_.set_bad_data();
    faulty_.insert(found.path);
  }
  const std::string type = is_fault ? "fault" : "note";
  if (!options_.as_json) {
    screen_.out.write(type + ": " + printable(found.message()));
    return screen_.out.end_line();
  }
  line item(screen_.out, true, type);
  item.text("path", found.path);
  if (found.position) item.number("position", static_cast<std::int64_t>(*found.position));
  if (found.outcome != effect::none) item.text("effect", effect_name(found.outcome));
  item.text("message", found.message()).end();
}

void findings::note(const std::string& path, std::string remark) {
  add({.level = severity::note, .path = path, .cause = std::move(remark)});
}

void findings::print_summary() {
  std::string_view verdict = screen_.status() == fine ? "sound" : "damaged";
  if (worst_ != effect::none) verdict = effect_name(worst_);
  line(screen_.out, options_.as_json, "checked")
      .number("files", files_)
      .number("batches", batches_)
      .number("faults", faults_)
      .number("notes", notes_)
      .text("verdict", verdict)
      .end();
}

}  // namespace kwire::cli
