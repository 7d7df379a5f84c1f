// Many partitions and slices, in a process that may have few descriptors.
#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include <sys/resource.h>
#include <sys/wait.h>

#include "io/faulty_system.hpp"
#include "io/fixtures.hpp"

namespace kwire::test {
namespace {

class lowered_limit {
 public:
  explicit lowered_limit(rlim_t descriptors) {
    REQUIRE(::getrlimit(RLIMIT_NOFILE, &before_) == 0);
    const rlimit lowered{descriptors, before_.rlim_max};
    REQUIRE(::setrlimit(RLIMIT_NOFILE, &lowered) == 0);
  }
  lowered_limit(const lowered_limit&) = delete;
  ~lowered_limit() { ::setrlimit(RLIMIT_NOFILE, &before_); }

 private:
  rlimit before_{};
};

std::size_t open_descriptors() {
  return ok(detail::list_directory("/proc/self/fd")).size();
}

std::string partition_path(const scratch_log& scratch, std::size_t index) {
  return scratch.root + "/many-" + std::to_string(index);
}

/// Each has one record.
std::vector<partition_writer> open_writers(const scratch_log& scratch, std::size_t count) {
  std::vector<partition_writer> logs;
  logs.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    append_numbered(logs.emplace_back(ok(partition_writer::open(partition_path(scratch, i)))), 1);
  }
  return logs;
}

/// Uses so many other files that those from before are closed.
void crowd_out(const std::string& directory) {
  std::vector<partition_reader> readers;
  readers.reserve(100);
  for (int i = 0; i < 100; ++i) readers.push_back(ok(partition_reader::open(directory)));
}

bool is_locked_for_a_child(const std::string& directory) {
  const pid_t child = ::fork();
  if (child == 0) {
    const auto lock = partition_lock::acquire(directory);
    std::_Exit(!lock && lock.error().error_number() == EWOULDBLOCK ? 1 : 0);
  }
  int status = 0;
  REQUIRE(::waitpid(child, &status, 0) == child);
  return WEXITSTATUS(status) == 1;
}

TEST_CASE("2,500 writers and 2,500 readers work within 1,024 descriptors, and keep their locks") {
  const scratch_log scratch;
  put_file(scratch.root + "/meta.properties", "");
  const lowered_limit limit(1024);
  const std::size_t before = open_descriptors();
  {
    std::vector<partition_writer> writers = open_writers(scratch, 2500);
    std::vector<partition_reader> readers;
    for (partition_writer& log : writers) {
      append_numbered(log, 1);
      readers.push_back(ok(partition_reader::open(log.directory())));
    }
    CHECK(open_descriptors() < before + 340);
    for (const partition_reader& log : readers) REQUIRE(values_of(log).size() == 2);

    for (const std::size_t index : {0U, 1234U, 2499U}) {
      const std::string path = partition_path(scratch, index);
      CHECK(failure(partition_writer::open(path + "/")).error_number() == EWOULDBLOCK);
      CHECK(is_locked_for_a_child(path));
      ok(writers[index].close());
      CHECK_FALSE(is_locked_for_a_child(path));
      CHECK(values_of(ok(partition_writer::open(path))).size() == 2);
    }
  }
  CHECK(open_descriptors() == before);
}

TEST_CASE("20,000 slices of a closed segment share one descriptor, and outlast the segment") {
  const scratch_log scratch;
  const lowered_limit limit(1024);
  partition_writer log = ok(partition_writer::open(scratch.partition));
  append_numbered(log, 1);
  ok(log.roll());
  const std::size_t before = open_descriptors();
  std::vector<log_slice> slices(20'000);
  for (log_slice& slice : slices) slice = ok(log.read(0));
  CHECK(open_descriptors() == before + 1);
  ok(log.delete_before(1));
  byte_buffer bytes;
  ok(slices.back().copy_to(bytes));
  CHECK(ok(read_batch(bytes)).base_offset() == 0);
}

TEST_CASE("slices of too many files are refused with the reason, and appends go on") {
  const scratch_log scratch;
  const lowered_limit limit(128);
  std::vector<partition_writer> logs = open_writers(scratch, 200);
  std::vector<log_slice> slices;
  while (auto slice = logs.at(slices.size()).read(0)) slices.push_back(*slice);
  CHECK(slices.size() >= 64);
  const file_error refusal = failure(logs.back().read(0));
  CHECK(refusal.error_number() == EMFILE);
  CHECK(refusal.cause().starts_with("slices keep "));
  CHECK(logs.front().read(0).has_value());
  for (partition_writer& log : logs) append_numbered(log, 1);
  slices.clear();
  CHECK(values_of(logs.back()).size() == 2);
}

TEST_CASE("idle files make way when the program has taken every other descriptor") {
  const scratch_log scratch;
  const lowered_limit limit(128);
  std::vector<partition_writer> logs = open_writers(scratch, 50);
  std::vector<int> taken;
  for (int next = ::dup(STDERR_FILENO); next >= 0; next = ::dup(STDERR_FILENO)) {
    taken.push_back(next);
  }
  std::size_t rolled = 0;
  for (partition_writer& log : logs) rolled += log.roll() ? 1U : 0U;
  for (const int descriptor : taken) ::close(descriptor);
  CHECK(rolled == logs.size());
}

TEST_CASE("a file is synced before it is closed, and a failure of that reaches its writer") {
  const scratch_log scratch;
  const lowered_limit limit(128);
  faulty_system system;
  std::vector<partition_writer> logs = open_writers(scratch, 2);
  partition_writer& log = logs[0];
  crowd_out(logs[1].directory());
  CHECK(system.after_power_cut(log.directory(), true).at(to_string(file_name{})).size() ==
        log.segments()[0].size);

  append_numbered(log, 1);
  system.fails_syncs = true;
  crowd_out(logs[1].directory());
  system.fails_syncs = false;
  SUBCASE("at a flush") {
    CHECK(failure(log.flush()).cause() == "cannot sync");
  }
  SUBCASE("at an append") {
    CHECK(failure(log.append_as_leader(make_batch({}), 1)).cause() == "cannot sync");
  }
  CHECK(failure(log.status()).error_number() == EIO);
  CHECK(logs[1].flush().has_value());
}

TEST_CASE("a reader whose last segment was closed notices other batches in its place") {
  const scratch_log scratch;
  const lowered_limit limit(128);
  std::vector<partition_writer> logs = open_writers(scratch, 2);
  const partition_reader reader = ok(partition_reader::open(logs[0].directory()));
  append_numbered(logs[0], 1);
  crowd_out(logs[1].directory());
  CHECK(values_of(reader).size() == 1);
  ok(logs[0].truncate(0));
  ok(logs[0].append(make_batch({}, {{"other", "record"}})));
  CHECK(failure(reader.read(0)).error_number() == ESTALE);
}

TEST_CASE("threads with partitions of their own close each other's files safely") {
  const scratch_log scratch;
  const lowered_limit limit(128);
  std::vector<partition_writer> logs = open_writers(scratch, 120);
  const std::string batch = make_batch({});
  std::atomic<int> failures = 0;
  const auto work = [&](std::size_t first) {
    for (std::size_t step = first; step < 20 * logs.size(); step += 4) {
      partition_writer& log = logs[step % logs.size()];
      const bool is_done = log.append_as_leader(batch, 1) && log.read(0) &&
                           (step % 7 == 0 ? log.roll() : log.flush());
      if (!is_done) ++failures;
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (std::size_t first = 0; first < 4; ++first) threads.emplace_back(work, first);
  for (std::thread& thread : threads) thread.join();
  CHECK(failures == 0);
  for (const partition_writer& log : logs) REQUIRE(values_of(log).size() == 21);
}

}  // namespace
}  // namespace kwire::test
