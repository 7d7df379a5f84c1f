// Looks at a few sizes and times, which works on any file system, and refreshes when they change.
#include "disk/watched_partition.hpp"

#include <algorithm>
#include <utility>

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kwire::cli {

namespace {

std::string directory_of(const folder& place) {
  return place.path.empty() ? "." : place.path.string();
}

/// All zeros for a file that is not there.
struct stat facts_of(const std::string& path) {
  struct stat facts{};
  stat(path.c_str(), &facts);
  return facts;
}

std::int64_t inode_of(const folder& place) {
  return static_cast<std::int64_t>(facts_of(directory_of(place)).st_ino);
}

}  // namespace

watched_partition::watched_partition(folder place, const partition_cursor_options& options,
                                     console& screen)
    : place_(std::move(place)),
      options_(options),
      screen_(&screen),
      inode_(inode_of(place_)),
      cursor_(value_of(partition_cursor::open(directory_of(place_), options))) {}

std::optional<batch_view> watched_partition::next() {
  while (true) {
    const file_result<std::optional<batch_view>> batch = cursor_.next();
    if (const std::optional<cursor_jump> jump = cursor_.take_jump()) {
      const std::string range = std::to_string(std::min(jump->from, jump->to)) + " to " +
                                std::to_string(std::max(jump->from, jump->to) - 1);
      screen_->note(directory_of(place_) + ": offsets " + range +
                    (jump->to < jump->from ? " were truncated, and are read anew as they come"
                                           : " were deleted before they were read"));
    }
    if (batch) return *batch;
    screen_->fault(batch.error().message());
  }
}

void watched_partition::explain_end() const {
  const std::int64_t stable = cursor_.last_stable_offset();
  const std::int64_t end = cursor_.log().end_offset();
  if (stable >= options_.end_offset) return;
  if (stable < end) {
    const bool is_open = stable < cursor_.high_watermark();
    screen_->note(directory_of(place_) + ": offsets " + std::to_string(stable) + " to " +
                  std::to_string(end - 1) + " are left out, since " +
                  (is_open ? "a transaction is open there"
                           : "they are past the high watermark that was last saved"));
  }
  const file_result<>& tail = cursor_.log().tail_status();
  if (tail) return;
  const stored_file last{tail.error().path(),
                         {file_kind::log, cursor_.log().segments().back().base_offset}};
  if (is_unfinished_append(place_, last, tail.error(), options_.partition.limits)) {
    screen_->note(tail.error().message() + "; the broker was still writing it");
  } else {
    screen_->fault(tail.error().message());
  }
}

std::vector<std::int64_t> watched_partition::look_at_files() const {
  std::vector<std::string> paths = {
      directory_of(place_),
      place_.path_of({file_kind::log, cursor_.log().segments().back().base_offset})};
  if (options_.read_committed) {
    const std::string top = directory_of(place_) + "/../";
    paths.push_back(top + to_string(file_name{file_kind::high_watermark_checkpoint}));
    paths.push_back(top + to_string(file_name{file_kind::log_start_checkpoint}));
  }
  std::vector<std::int64_t> seen;
  for (const std::string& path : paths) {
    const struct stat facts = facts_of(path);
    seen.insert(seen.end(), {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec});
  }
  return seen;
}

bool watched_partition::catch_up() {
  if (inode_of(place_) != inode_) {
    screen_->note(directory_of(place_) + ": the partition has been deleted or moved");
    is_gone_ = true;
    return false;
  }
  std::vector<std::int64_t> seen = look_at_files();
  const bool has_changed = seen != files_seen_;
  // A file's time is coarse, so a change just after a look may not show in the next.
  if (!std::exchange(looks_again_, has_changed) && !has_changed) return false;
  files_seen_ = std::move(seen);

  const file_result<> refreshed = cursor_.refresh();
  const file_result<>& tail = cursor_.log().tail_status();
  const bool is_torn = !tail && tail.error().code() == errc::need_more_bytes;
  report_lasting(!refreshed || is_torn ? refreshed : tail);
  return refreshed.has_value();
}

/// What is seen only once is a broker in the middle of its work.
void watched_partition::report_lasting(const file_result<>& trouble) {
  const std::string text = trouble ? "" : trouble.error().message();
  if (std::exchange(trouble_seen_, text) != text) return;
  if (std::exchange(trouble_reported_, text) != text && !trouble) screen_->fault(text);
}

void wait_for_changes(console& screen) {
  constexpr int pause_ms = 100;
  screen.settle();
  pollfd reader{.fd = STDOUT_FILENO, .events = 0, .revents = 0};
  if (poll(&reader, 1, pause_ms) > 0) throw closed_pipe();
}

}  // namespace kwire::cli
