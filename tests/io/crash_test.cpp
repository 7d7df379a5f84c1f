// Whatever stops a writer, the log opens again with every record that it promised to keep.
#include <csignal>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include <sys/wait.h>

#include "io/faulty_system.hpp"
#include "io/fixtures.hpp"

namespace kwire::test {
namespace {

using open_writer = std::optional<partition_writer>;

struct workload_step {
  std::function<file_result<>(open_writer&, const std::string&)> run;
  bool flushes = false;
};

const partition_options workload_options{
    .settings = {.segment_bytes = 330, .index_interval_bytes = 60, .retention_ms = 100}};

template <class T>
file_result<> without_value(const file_result<T>& outcome) {
  return outcome ? file_result<>() : outcome.error();
}

file_result<> reopen(open_writer& log, const std::string& directory) {
  log.reset();
  auto opened = partition_writer::open(directory, workload_options);
  if (opened) log = std::move(*opened);
  return without_value(opened);
}

/// The batch that could follow `offset`, and then zeros.
std::string binary_value(std::int64_t offset) {
  return make_batch({.base_offset = offset + 1}) + std::string(160, '\0');
}

/// Every kind of change, with transactions that span segments.
std::vector<workload_step> make_workload() {
  std::vector<workload_step> steps = {{reopen}};
  const auto call = [&](const auto& action, bool flushes = false) {
    steps.push_back({[=](open_writer& log, const std::string&) { return action(*log); }, flushes});
  };
  const auto append = [&](const std::string& batches) {
    call([=](partition_writer& log) {
      // A writer that had to be opened again may find that the append got through.
      const bool is_there = log.end_offset() > read_batch(batches)->base_offset();
      return is_there ? file_result<>() : without_value(log.append(batches));
    });
  };
  const auto data = [](std::int64_t offset, const char* key, std::int32_t epoch) {
    std::string value = std::to_string(offset) + " in " + std::to_string(epoch);
    // A write that fails half-way then leaves a sound batch inside the torn one.
    if (offset == 9) value += binary_value(offset);
    return make_batch({.base_offset = offset, .partition_leader_epoch = epoch},
                      {{key, value, offset}});
  };

  append(data(0, "a", 1) + data(1, "b", 1));
  append(make_batch(in_transaction(2, 7), {{"a", "aborted", 2}}));
  call([](partition_writer& log) { return log.flush(); }, true);
  append(data(3, "a", 2));
  append(make_batch(in_transaction(4, 8), {{"b", "committed", 4}}));
  append(make_marker(5, 7, false));
  append(make_marker(6, 8, true));
  append(data(7, "c", 2));
  append(data(8, "d", 3));
  append(data(9, "d", 3));
  call([](partition_writer& log) { return log.truncate(7); }, true);
  append(make_batch(in_transaction(7, 7, 1), {{"c", "aborted", 7}}));
  append(make_marker(8, 7, false));
  steps.push_back({reopen, true});
  append(data(9, "c", 4));
  call([](partition_writer& log) { return log.roll(); }, true);
  call([](partition_writer& log) { return without_value(log.compact(10)); }, true);
  call([](partition_writer& log) { return without_value(log.compact(20)); }, true);
  append(data(10, "e", 4));
  call([](partition_writer& log) { return without_value(log.apply_retention(5000)); });
  append(data(11, "f", 4));
  call([](partition_writer& log) { return log.restart_at(40); }, true);
  append(data(40, "g", 5));
  call([](partition_writer& log) { return log.close(); }, true);
  return steps;
}

/// What a run without faults holds before each step, and after the last.
struct workload_history {
  std::vector<values_by_offset> values = {{}};
  std::vector<std::int64_t> flushed_end = {0};
  std::size_t calls = 0;
};

workload_history record_history(const std::vector<workload_step>& steps) {
  const scratch_log scratch;
  workload_history history;
  open_writer log;
  for (const workload_step& step : steps) {
    {
      const faulty_system system;
      ok(step.run(log, scratch.partition));
      history.calls += system.calls;
    }
    history.values.push_back(values_of(*log));
    history.flushed_end.push_back(step.flushes ? log->end_offset() : history.flushed_end.back());
  }
  return history;
}

/// The log holds all that both sides of a step have below `kept_end`, and nothing that neither has.
void require_between(const std::string& directory, const values_by_offset& before,
                     const values_by_offset& after, std::int64_t kept_end) {
  const partition_writer log = ok(partition_writer::open(directory, workload_options));
  require_sound_segments(log);
  const values_by_offset found = values_of(log);
  const auto holds = [](const values_by_offset& values, const auto& record) {
    return values.contains(record.first) && values.at(record.first) == record.second;
  };
  for (const auto& record : before) {
    INFO("offset ", record.first);
    if (record.first < kept_end && holds(after, record)) REQUIRE(holds(found, record));
  }
  for (const auto& [offset, value] : found) {
    INFO("offset ", offset);
    REQUIRE((holds(before, std::pair(offset, value)) || holds(after, std::pair(offset, value))));
    const std::size_t epoch = value.find(" in ");
    if (epoch == std::string::npos) continue;
    REQUIRE(log.leader_epochs().epoch_at(offset) == std::stoi(value.substr(epoch + 4)));
  }
  for (const auto& [offset, value] : values_of(log, log.last_stable_offset())) {
    REQUIRE(value != "aborted");
  }
}

/// Each call costs a whole workload, so only the full checks make every one fail.
std::size_t calls_between_faults() {
  return std::getenv("KWIRE_EVERY_CALL") != nullptr ? 1 : 3;
}

TEST_CASE("when any one call fails, the error says why and the work can be done again") {
  const std::vector<workload_step> steps = make_workload();
  const workload_history history = record_history(steps);
  REQUIRE(history.calls > 300);
  for (std::size_t call = 0; call < history.calls; call += calls_between_faults()) {
    INFO("call ", call);
    const scratch_log scratch;
    open_writer log;
    faulty_system system;
    system.first_failure = system.last_failure = call;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const std::int64_t end = log ? log->end_offset() : 0;
      const file_result<> done = steps[i].run(log, scratch.partition);
      if (done) continue;
      INFO("step ", i, ": ", done.error().message());
      REQUIRE(done.error().code() == errc::io_failure);
      REQUIRE(done.error().error_number() != 0);
      REQUIRE(done.error().path().starts_with(scratch.root));
      if (!log || !log->status()) {
        ok(reopen(log, scratch.partition));
      } else {
        REQUIRE(log->end_offset() <= end);
        require_sound_segments(*log);
      }
      ok(steps[i].run(log, scratch.partition));
      REQUIRE(values_of(*log) == history.values[i + 1]);
      require_sound_segments(*log);
      break;
    }
  }
}

TEST_CASE("the process or the power can fail at any call") {
  const std::vector<workload_step> steps = make_workload();
  const workload_history history = record_history(steps);
  for (std::size_t call = 0; call <= history.calls; call += calls_between_faults()) {
    INFO("call ", call);
    const scratch_log scratch;
    std::size_t before = 0;
    std::vector<directory_image> power_cuts;
    {
      open_writer log;
      faulty_system system;
      system.first_failure = call;
      while (before < steps.size() && steps[before].run(log, scratch.partition)) ++before;
      for (const bool keeps_names : {false, true}) {
        power_cuts.push_back(system.after_power_cut(scratch.partition, keeps_names));
      }
    }
    INFO("step ", before);
    const std::size_t after = std::min(before + 1, steps.size());
    require_between(scratch.partition, history.values[before], history.values[after], INT64_MAX);
    for (const directory_image& image : power_cuts) {
      INFO("power cut ", &image - power_cuts.data());
      restore_image(scratch.partition, image);
      require_between(scratch.partition, history.values[before], history.values[after],
                      history.flushed_end[before]);
    }
  }
}

TEST_CASE("a restart survives a power cut, also when the epochs stay as they are") {
  const scratch_log scratch;
  faulty_system system;
  partition_writer log = ok(partition_writer::open(scratch.partition));
  ok(log.restart_at(50));
  ok(log.restart_at(10));
  restore_image(scratch.partition, system.after_power_cut(scratch.partition, false));
  CHECK(ok(partition_reader::open(scratch.partition)).end_offset() == 10);
}

// Names that have not been synced may reach the disk in any order.
TEST_CASE("the name of a segment's aborts is durable before the next segment has one") {
  for (std::size_t call = 0;; ++call) {
    INFO("call ", call);
    const scratch_log scratch;
    faulty_system system;
    partition_writer log = ok(partition_writer::open(scratch.partition));
    ok(log.append(make_batch(in_transaction(0, 7)) + make_marker(1, 7, false)));
    system.first_failure = system.calls + call;
    const bool has_rolled = log.roll().has_value();
    if (std::filesystem::exists(scratch.path(2, file_kind::offset_index))) {
      REQUIRE(system.after_power_cut(scratch.partition, false)
                  .contains(to_string(file_name{file_kind::transaction_index})));
    }
    if (has_rolled) break;
  }
}

TEST_CASE("damaged epochs are written again only on request, and wholly after any crash") {
  const scratch_log scratch;
  const std::string path = scratch.path(0, file_kind::leader_epoch_checkpoint);
  {
    partition_writer log = ok(partition_writer::open(scratch.partition));
    for (const std::int32_t epoch : {1, 4, 7}) {
      ok(log.append_as_leader(make_batch({}, {{"key", "value", 0}}), epoch));
      ok(log.roll());
    }
  }
  const std::string sound = contents_of(path);
  put_file(path, "0\n3\n1 0\n4");
  const directory_image damaged = image_of(scratch.partition);
  CHECK(ok(plan_recovery(scratch.partition)).damaged_epochs->path() == path);
  CHECK(failure(partition_writer::open(scratch.partition)).path() == path);
  CHECK(image_of(scratch.partition) == damaged);

  const partition_options forced{.may_cut = cut_policy::any_damage};
  for (std::size_t call = 0;; ++call) {
    INFO("call ", call);
    restore_image(scratch.partition, damaged);
    faulty_system system;
    system.first_failure = call;
    const bool has_opened = partition_writer::open(scratch.partition, forced).has_value();
    system.first_failure = SIZE_MAX;
    ok(partition_writer::open(scratch.partition, forced));
    REQUIRE(contents_of(path) == sound);
    if (has_opened) break;
  }
}

TEST_CASE("interrupted calls and short transfers change nothing") {
  const std::vector<workload_step> steps = make_workload();
  const workload_history history = record_history(steps);
  const scratch_log scratch;
  open_writer log;
  faulty_system system;
  system.is_reluctant = true;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    ok(steps[i].run(log, scratch.partition));
    REQUIRE(values_of(*log) == history.values[i + 1]);
  }
}

TEST_CASE("a log that is cut at any byte keeps the batches before the cut") {
  const scratch_log scratch;
  std::vector<std::uint64_t> batch_ends;
  const partition_options options{.settings = {.index_interval_bytes = 100}};
  {
    partition_writer log = ok(partition_writer::open(scratch.partition, options));
    for (std::int64_t offset = 0; offset < 9; ++offset) {
      const plain_record record{"k", offset % 3 == 0 ? "v" : binary_value(offset), offset};
      ok(log.append(offset % 3 == 2 ? make_marker(offset, 7, false)
                                    : make_batch(in_transaction(offset, 7), {record})));
      batch_ends.push_back(log.segments()[0].size);
    }
    ok(log.close());
  }
  const directory_image whole = image_of(scratch.partition);
  for (std::uint64_t size = 0; size <= batch_ends.back(); ++size) {
    INFO("size ", size);
    restore_image(scratch.partition, whole);
    std::filesystem::resize_file(scratch.path(0), size);
    const auto kept =
        std::upper_bound(batch_ends.begin(), batch_ends.end(), size) - batch_ends.begin();
    const std::uint64_t kept_size = kept == 0 ? 0 : batch_ends[static_cast<std::size_t>(kept - 1)];
    REQUIRE(ok(partition_reader::open(scratch.partition)).end_offset() == kept);

    const recovery_plan plan = ok(plan_recovery(scratch.partition, options));
    REQUIRE(plan.end_offset == kept);
    REQUIRE(plan.cut.has_value() == (size != kept_size));
    if (plan.cut) {
      REQUIRE(plan.cut->position == kept_size);
      REQUIRE(plan.cut->size == size - kept_size);
    }
    REQUIRE(std::filesystem::file_size(scratch.path(0)) == size);

    const partition_writer log = ok(partition_writer::open(scratch.partition, options));
    REQUIRE(log.end_offset() == kept);
    REQUIRE(log.last_stable_offset() == kept - kept % 3);
    REQUIRE(std::ssize(ok(log.aborted_transactions(0, 9))) == kept / 3);
    require_sound_segments(log);
  }
}

const partition_options killed_options{
    .settings = {.segment_bytes = 500, .index_interval_bytes = 100, .retention_bytes = 1500}};

/// Reports the end offset after each flush. No key repeats, so compaction has to keep every record.
[[noreturn]] void write_until_killed(const std::string& directory, int reports) {
  partition_writer log = *partition_writer::open(directory, killed_options);
  for (;;) {
    const std::string text = std::to_string(log.end_offset());
    log.append_as_leader(make_batch({}, {{text, text}}), 1).value();
    log.flush().value();
    const std::int64_t end = log.end_offset();
    if (::write(reports, &end, sizeof end) < 0) std::_Exit(1);
    if (end % 7 == 0) log.compact(0).value();
    if (end % 5 == 0) log.apply_retention(0).value();
  }
}

TEST_CASE("a writer that is killed 200 times loses no flushed record") {
  const scratch_log scratch;
  for (int round = 0; round < 200; ++round) {
    INFO("round ", round);
    int ends[2] = {};
    REQUIRE(::pipe(ends) == 0);
    const pid_t child = ::fork();
    REQUIRE(child >= 0);
    if (child == 0) {
      ::close(ends[0]);
      write_until_killed(scratch.partition, ends[1]);
    }
    ::close(ends[1]);
    std::int64_t flushed = 0;
    for (int reports = 0; ::read(ends[0], &flushed, sizeof flushed) > 0; ++reports) {
      if (reports == round % 11) ::kill(child, SIGKILL);
    }
    ::close(ends[0]);
    int status = 0;
    REQUIRE(::waitpid(child, &status, 0) == child);
    REQUIRE((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));

    const values_by_offset seen = values_of(ok(partition_reader::open(scratch.partition)));
    const partition_writer log = ok(partition_writer::open(scratch.partition, killed_options));
    require_sound_segments(log);
    REQUIRE(log.end_offset() >= flushed);
    REQUIRE(log.start_offset() <= std::max(flushed - 15, std::int64_t{0}));
    REQUIRE(values_of(log) == seen);
    REQUIRE(std::ssize(seen) == log.end_offset() - log.start_offset());
    for (const auto& [offset, value] : seen) REQUIRE(value == std::to_string(offset));
  }
}

}  // namespace
}  // namespace kwire::test
