// What `kwire verify` finds, as lines of results.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include <kwire/io/file_error.hpp>

#include "commands.hpp"

namespace kwire::cli {

enum class severity : std::uint8_t {
  note,
  doubt,  ///< A note, or a fault for `--strict`.
  fault,
};

/// What a Kafka 4.4 broker makes of a finding, from the least to the worst.
enum class effect : std::uint8_t {
  none,  ///< None that the files can foretell.
  serves_less,
  does_not_start,  ///< A broker that has other log directories may only take this one offline.
};

struct finding {
  severity level = severity::fault;
  effect outcome = effect::none;
  std::string path = {};
  std::string cause = {};
  std::string remedy = {};
  std::optional<std::uint64_t> position = {};
  /// The contents that mend the file, if it is safe for `repair` to write them.
  std::optional<std::string> mended = {};

  /// The path, the cause, the effect and the remedy.
  [[nodiscard]] std::string message() const;
};

finding finding_of(const file_error& problem, effect outcome = effect::none,
                   std::string remedy = {});

class findings {
 public:
  findings(const verify_options& options, console& screen) : options_(options), screen_(screen) {}

  void add(const finding& found);
  void fault(const file_error& problem) { add(finding_of(problem)); }
  /// Something that does a broker no harm.
  void note(const std::string& path, std::string remark);

  [[nodiscard]] bool has_fault_in(const std::string& path) const { return faulty_.contains(path); }

  void count_file() { ++files_; }
  void count_batches(std::uint64_t count) { batches_ += static_cast<std::int64_t>(count); }
  void print_summary();

 private:
  const verify_options& options_;
  console& screen_;
  std::set<std::string> faulty_;
  effect worst_ = effect::none;
  std::int64_t files_ = 0;
  std::int64_t batches_ = 0;
  std::int64_t faults_ = 0;
  std::int64_t notes_ = 0;
};

/// `found`, or only a doubt if a broker that had not stopped `may_explain` it.
finding unless_explained(finding found, bool may_explain);

}  // namespace kwire::cli
