// Finds a partition's line in a checkpoint, which a process reads once for all its partitions.
#pragma once

#include <array>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include <sys/stat.h>

#include <kwire/io/partition_lock.hpp>
#include <kwire/io/stored_file.hpp>
#include <kwire/log/checkpoints.hpp>

namespace KWIRE_NAMESPACE::detail {

/// By topic and partition.
using checkpointed_offsets = std::map<std::pair<std::string, std::int32_t>, std::int64_t>;

/// What tells one state of a file from the next.
struct file_stamp {
  std::array<std::uint64_t, 2> device_and_inode{};
  std::uint64_t size = 0;
  std::chrono::nanoseconds modified{};
  std::chrono::nanoseconds changed{};

  friend bool operator==(const file_stamp&, const file_stamp&) = default;

  static file_result<file_stamp> of(const file& source) {
    struct stat facts{};
    if (::fstat(source.descriptor(), &facts) != 0) {
      return system_failure("cannot examine", source.path());
    }
    file_stamp stamp{{static_cast<std::uint64_t>(facts.st_dev), facts.st_ino},
                     static_cast<std::uint64_t>(facts.st_size)};
#if defined(__APPLE__)
    stamp.modified = since_1970(facts.st_mtimespec);
    stamp.changed = since_1970(facts.st_ctimespec);
#else
    stamp.modified = since_1970(facts.st_mtim);
    stamp.changed = since_1970(facts.st_ctim);
#endif
    return stamp;
  }

  /// Whether any write from `now` on gives another stamp. File times move in ticks: of a few
  /// milliseconds, or of up to two seconds where they have no fraction.
  [[nodiscard]] bool is_settled(std::chrono::system_clock::time_point now) const noexcept {
    const bool has_fraction = changed.count() % 1'000'000'000 != 0;
    const std::chrono::milliseconds tick(has_fraction ? 50 : 3000);
    return modified < now.time_since_epoch() - tick;
  }

 private:
  /// A time that does not fit counts as the latest, and so is never settled.
  static std::chrono::nanoseconds since_1970(const timespec& time) noexcept {
    constexpr std::int64_t most_seconds = 9'000'000'000;
    const std::int64_t seconds = time.tv_sec;
    if (seconds < -most_seconds || seconds > most_seconds) return (std::chrono::nanoseconds::max)();
    return std::chrono::seconds(seconds) + std::chrono::nanoseconds(time.tv_nsec);
  }
};

/// Keeps what each checkpoint said, for as long as its stamp stays. Any thread may call it.
class checkpoint_cache {
 public:
  using shared_offsets = std::shared_ptr<const result<checkpointed_offsets>>;

  /// Null if the file is not there.
  static file_result<shared_offsets> read(const std::string& log_directory, file_kind kind,
                                          const limits& bounds) {
    const std::string path = path_of(log_directory, {kind});
    const auto now = std::chrono::system_clock::now();
    const file_result<file> source = open_if_present(path);
    if (!source) return source.error();
    if (!source->is_open()) return shared_offsets();
    const file_result<file_stamp> stamp = file_stamp::of(*source);
    if (!stamp) return stamp.error();

    // By directory, so that a new checkpoint takes the place of the one that it replaces.
    struct stat directory{};
    const bool may_keep = ::stat(log_directory.c_str(), &directory) == 0 &&
                          stamp->size <= most_checkpoint_bytes(bounds) && stamp->is_settled(now);
    const place key{directory.st_dev, directory.st_ino, kind};
    if (shared_offsets known = may_keep ? all().find(key, *stamp) : nullptr) return known;

    const file_result<byte_buffer> text = read_stored_file(path, bounds);
    if (!text && text.error().error_number() == ENOENT) return shared_offsets();
    if (!text) return text.error();
    shared_offsets offsets = std::make_shared<result<checkpointed_offsets>>(parse(*text));
    if (may_keep) all().keep(key, {*stamp, offsets});
    return offsets;
  }

 private:
  using place = std::tuple<dev_t, ino_t, file_kind>;

  struct version {
    file_stamp stamp;
    shared_offsets offsets;
  };

  /// Enough for a broker with 80 disks.
  static constexpr std::size_t most_files = 256;

  /// Never destroyed, so that a partition may be a static object.
  static checkpoint_cache& all() {
    static auto* const instance = new checkpoint_cache;
    return *instance;
  }

  static result<checkpointed_offsets> parse(const byte_buffer& text) {
    auto entries = read_offset_checkpoint(text);
    if (!entries) return entries.error();
    checkpointed_offsets offsets;
    for (offset_checkpoint_entry& entry : *entries) {
      offsets.try_emplace({std::move(entry.topic), entry.partition}, entry.offset);
    }
    return offsets;
  }

  shared_offsets find(const place& key, const file_stamp& stamp) {
    const std::lock_guard lock(mutex_);
    const auto found = files_.find(key);
    if (found == files_.end() || found->second.stamp != stamp) return nullptr;
    return found->second.offsets;
  }

  void keep(const place& key, version newest) {
    const std::lock_guard lock(mutex_);
    if (files_.size() == most_files && !files_.contains(key)) files_.clear();
    files_.insert_or_assign(key, std::move(newest));
  }

  std::mutex mutex_;
  std::map<place, version> files_;
};

/// What a checkpoint of the log directory says of one partition.
struct checkpoint_line {
  bool has_file = false;
  std::optional<std::int64_t> offset{};
};

inline file_result<checkpoint_line> read_checkpoint_line(const std::string& directory,
                                                         file_kind kind, const limits& bounds) {
  const std::string log_directory = log_directory_of(directory);
  const auto read = checkpoint_cache::read(log_directory, kind, bounds);
  if (!read) return read.error();
  if (*read == nullptr) return checkpoint_line();
  const result<checkpointed_offsets>& offsets = **read;
  if (!offsets) return file_error(offsets.error(), path_of(log_directory, {kind}));

  const file_result<std::string> resolved = real_name_of(directory);
  if (!resolved) return resolved.error();
  const std::optional<directory_name> name = parse_directory_name(*resolved);
  if (!name) return checkpoint_line();
  const auto found = offsets->find({std::string(name->topic), name->partition});
  if (found == offsets->end()) return checkpoint_line{true};
  return checkpoint_line{true, found->second};
}

}  // namespace KWIRE_NAMESPACE::detail
