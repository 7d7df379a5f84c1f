#include "storage.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <stdexcept>

#include <sys/file.h>

#include <kwire/cluster/topic_name.hpp>
#include <kwire/log/partition_metadata.hpp>

namespace broker {

namespace fs = std::filesystem;
using kwire::error_code;

namespace {

/// Kafka's metrics read `.` as `_`, so it refuses a second topic that differs only in those.
std::string metric_name(std::string_view topic_name) {
  std::string name(topic_name);
  std::ranges::replace(name, '.', '_');
  return name;
}

/// The last one in the partition's checkpoint. Opening the log forgets an epoch whose records were
/// all lost, but a client may have read them.
std::optional<std::int32_t> last_begun_epoch(const std::string& directory) {
  const auto text = kwire::read_file(directory + "/leader-epoch-checkpoint");
  if (!text) return std::nullopt;
  const auto entries = kwire::read_leader_epoch_checkpoint(*text);
  if (!entries) return std::nullopt;
  return kwire::leader_epoch_cache(*entries).latest_epoch();
}

kwire::file_error failure_of(kwire::static_text cause, const std::string& path, int number) {
  return {kwire::error(kwire::errc::io_failure, cause), path, number};
}

}  // namespace

std::int64_t wall_clock() {
  const auto elapsed = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(elapsed).count();
}

std::uint64_t random_number() {
  static std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>()(entropy);
}

error_code report(const kwire::file_error& failure) {
  std::cerr << "kwire-broker: " << failure << '\n';
  return error_code::kafka_storage_error;
}

kwire::partition_writer* partition::log() {
  if (writer && writer->status()) return &*writer;
  writer.reset();
  if (std::chrono::steady_clock::now() < next_try) return nullptr;
  const kwire::file_result<> opened = open();
  if (opened) return &*writer;
  report(opened.error());
  next_try = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  return nullptr;
}

/// The end of the log may have been lost since it was last open. Under a new epoch, the records
/// that take those offsets cannot pass for the old ones.
kwire::file_result<> partition::open() {
  const std::optional<std::int32_t> begun = last_begun_epoch(directory);
  kwire::partition_options wanted = options;
  if (!begun) wanted.recovery_point = 0;  // Then only the batches can tell their epochs.
  auto opened = kwire::partition_writer::open(directory, wanted);
  if (!opened) return opened.error();
  const std::int32_t last = std::max(
      {leader_epoch, begun.value_or(-1), opened->leader_epochs().latest_epoch().value_or(-1)});
  if (last == INT32_MAX) return failure_of("it has no leader epoch left", directory, 0);
  if (auto saved = opened->begin_epoch(last + 1); !saved) return saved;
  leader_epoch = last + 1;
  writer.emplace(std::move(*opened));
  return {};
}

error_code check_usable(partition* one, std::int32_t epoch) {
  if (one == nullptr) return error_code::unknown_topic_or_partition;
  if (one->log() == nullptr) return error_code::kafka_storage_error;
  if (epoch == -1 || epoch == one->leader_epoch) return error_code::none;
  return epoch < one->leader_epoch ? error_code::fenced_leader_epoch
                                   : error_code::unknown_leader_epoch;
}

storage::storage(const options& chosen) : options_(chosen) {
  const fs::path root = chosen.directory;
  fs::create_directories(root);
  // Kafka keeps its topics' settings elsewhere, so retention here could delete what it would keep.
  if (fs::exists(root / "meta.properties")) {
    throw std::runtime_error(chosen.directory + " is Kafka's own; copy partitions out of it");
  }
  auto opened = kwire::file::open(chosen.directory);
  if (!opened) throw std::runtime_error(opened.error().message());
  lock_ = std::move(*opened);
  if (::flock(lock_.descriptor(), LOCK_EX | LOCK_NB) != 0) {
    throw std::runtime_error(chosen.directory + " is in use by another broker");
  }

  std::map<std::string, std::int32_t> last_partitions{{std::string(offsets_topic), 0}};
  for (const fs::directory_entry& entry : fs::directory_iterator(root)) {
    const auto name = kwire::parse_directory_name(entry.path().filename().native());
    if (!name || name->state != kwire::directory_state::live || !entry.is_directory()) continue;
    if (name->partition >= chosen.max_partitions) {
      throw std::runtime_error(entry.path().string() + " is beyond --max-partitions");
    }
    last_partitions[name->topic] = std::max(last_partitions[name->topic], name->partition);
  }
  for (const auto& [name, last] : last_partitions) {
    std::vector<std::string> made;
    if (const auto done = open_topic(name, last + 1, made); !done) {
      throw std::runtime_error("cannot open the topic " + name + ": " + done.error().message());
    }
  }

  // The first id is the time, to keep clear of the small ones in partitions that Kafka wrote.
  next_producer_id_ = wall_clock();
  const fs::path ids = root / "producer-ids";
  if (fs::exists(ids) && !(std::ifstream(ids) >> next_producer_id_)) {
    throw std::runtime_error(ids.string() + " holds no number");
  }
}

topic* storage::find(std::string_view name) {
  const auto found = topics_.find(name);
  return found == topics_.end() ? nullptr : &found->second;
}

topic* storage::find(kwire::uuid id) {
  const auto found = topics_by_id_.find(id);
  return found == topics_by_id_.end() ? nullptr : found->second;
}

partition* storage::find(std::string_view name, std::int32_t index) {
  topic* const found = find(name);
  if (found == nullptr || index < 0 || index >= std::ssize(found->partitions)) return nullptr;
  return &found->partitions[static_cast<std::size_t>(index)];
}

void storage::begin_request() {
  codecs_.begin_request();
  has_failed_to_create_ = false;
}

error_code storage::check_new(std::string_view name, std::int32_t partitions) const {
  if (!kwire::check_topic_name(name)) return error_code::invalid_topic_exception;
  if (topics_.contains(name)) return error_code::topic_already_exists;
  if (metric_names_.contains(metric_name(name))) return error_code::invalid_topic_exception;
  if (partitions <= 0) return error_code::invalid_partitions;
  const bool fits = partition_count_ + partitions <= options_.max_partitions;
  return fits ? error_code::none : error_code::policy_violation;
}

error_code storage::create(std::string_view name, std::int32_t partitions) {
  if (const error_code code = check_new(name, partitions); code != error_code::none) return code;
  if (has_failed_to_create_) return error_code::kafka_storage_error;
  if (const auto vacant = check_no_folders(name); !vacant) return report(vacant.error());
  std::vector<std::string> made;
  const kwire::file_result<> done = open_topic(name, partitions, made);
  if (done) return error_code::none;
  has_failed_to_create_ = true;
  std::error_code ignored;
  for (; !made.empty(); made.pop_back()) fs::remove_all(made.back(), ignored);
  return report(done.error());
}

/// One that appeared since the start may be a copy that is still under way, which recovery would
/// cut short.
kwire::file_result<> storage::check_no_folders(std::string_view name) const {
  std::error_code failure;
  for (fs::directory_iterator entry(options_.directory, failure);
       !failure && entry != fs::directory_iterator(); entry.increment(failure)) {
    const auto found = kwire::parse_directory_name(entry->path().filename().native());
    if (found && found->state == kwire::directory_state::live && found->topic == name) {
      return failure_of("it is in the way of a new topic; a restart serves a copied partition",
                        entry->path(), 0);
    }
  }
  if (failure) return failure_of("cannot list", options_.directory, failure.value());
  return {};
}

std::string storage::path_of(std::string_view name, std::int32_t index) const {
  return fs::path(options_.directory) / to_string(kwire::directory_name{std::string(name), index});
}

/// The id that the topic's folders have, or else a new one.
kwire::uuid storage::choose_id(std::string_view name, std::int32_t partitions) const {
  for (std::int32_t index = partitions - 1; index >= 0; --index) {
    const auto text = kwire::read_file(path_of(name, index) + "/partition.metadata");
    if (!text) continue;
    if (const auto stored = kwire::read_partition_metadata(*text)) return stored->topic_id;
  }
  return {static_cast<std::int64_t>(random_number() >> 1),
          static_cast<std::int64_t>(random_number())};
}

/// Adds the folders that it makes to `made`. The last partition is made first, so that after a
/// crash it tells how many there are to be.
kwire::file_result<> storage::open_topic(std::string_view name, std::int32_t partitions,
                                         std::vector<std::string>& made) {
  const kwire::uuid id = choose_id(name, partitions);
  topic opened{std::string(name), id};
  opened.partitions.resize(static_cast<std::size_t>(partitions));
  kwire::partition_options wanted{
      .settings = options_.log, .codecs = codecs_.all(), .topic_id = id};
  if (name == offsets_topic) {
    wanted.settings.segment_bytes = std::min(wanted.settings.segment_bytes, 16 << 20);
  }
  for (std::int32_t index = partitions - 1; index >= 0; --index) {
    partition& one = opened.partitions[static_cast<std::size_t>(index)];
    one = {path_of(name, index), wanted};
    std::error_code left_to_open;
    if (fs::create_directory(one.directory, left_to_open)) made.push_back(one.directory);
    if (auto done = one.open(); !done) return done;
  }
  topics_by_id_.emplace(id, &topics_.emplace(name, std::move(opened)).first->second);
  metric_names_.insert(metric_name(name));
  partition_count_ += partitions;
  return {};
}

/// Ids are reserved on disk a block at a time. A restart skips the rest of its block.
kwire::file_result<std::int64_t> storage::new_producer_id() {
  if (next_producer_id_ >= reserved_producer_ids_end_) {
    const std::int64_t end = next_producer_id_ + 1000;
    const auto saved =
        kwire::replace_file(options_.directory + "/producer-ids", std::to_string(end) + '\n');
    if (!saved) return saved.error();
    reserved_producer_ids_end_ = end;
  }
  return next_producer_id_++;
}

void storage::clean() {
  const std::int64_t now = wall_clock();
  for (auto& [name, each] : topics_) {
    for (partition& one : each.partitions) {
      kwire::partition_writer* const log = one.log();
      if (log == nullptr) continue;
      log->expire_producers(now);
      if (name != offsets_topic) {
        if (const auto removed = log->apply_retention(now); !removed) report(removed.error());
      } else if (log->segments().back().base_offset > one.first_dirty_offset) {
        const auto end = log->compact(now, {.first_dirty_offset = one.first_dirty_offset});
        if (!end) report(end.error());
        one.first_dirty_offset = end.value_or(one.first_dirty_offset);
      }
    }
  }
}

void storage::close() {
  bool is_flushed = true;
  for (auto& entry : topics_) {
    for (partition& one : entry.second.partitions) {
      const kwire::file_result<> closed = one.writer ? one.writer->close() : kwire::file_result<>();
      if (!closed) report(closed.error());
      is_flushed = is_flushed && closed;
    }
  }
  if (!is_flushed) throw std::runtime_error("not every partition could be flushed");
}

}  // namespace broker
