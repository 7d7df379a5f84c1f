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
  auto opened = kwire::partition_writer::open(directory, options);
  if (opened) return &writer.emplace(std::move(*opened));
  report(opened.error());
  return nullptr;
}

std::int32_t partition::leader_epoch() const {
  return writer ? writer->leader_epochs().latest_epoch().value_or(0) : -1;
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
    if (!open_topic(name, last + 1)) throw std::runtime_error("cannot open the topic " + name);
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
  for (auto& entry : topics_) {
    if (entry.second.id == id) return &entry.second;
  }
  return nullptr;
}

partition* storage::find(std::string_view name, std::int32_t index) {
  topic* const found = find(name);
  if (found == nullptr || index < 0 || index >= std::ssize(found->partitions)) return nullptr;
  return &found->partitions[static_cast<std::size_t>(index)];
}

error_code storage::check_new(std::string_view name, std::int32_t partitions) const {
  if (!kwire::check_topic_name(name)) return error_code::invalid_topic_exception;
  if (topics_.contains(name)) return error_code::topic_already_exists;
  const auto collides = [name](const auto& each) {
    return kwire::topic_names_collide(name, each.first);
  };
  if (std::ranges::any_of(topics_, collides)) return error_code::invalid_topic_exception;
  if (partitions <= 0) return error_code::invalid_partitions;
  const bool fits = partition_count_ + partitions <= options_.max_partitions;
  return fits ? error_code::none : error_code::policy_violation;
}

error_code storage::create(std::string_view name, std::int32_t partitions) {
  if (const error_code code = check_new(name, partitions); code != error_code::none) return code;
  if (open_topic(name, partitions)) return error_code::none;
  std::error_code ignored;
  for (std::int32_t index = 0; index < partitions; ++index) {
    fs::remove_all(path_of(name, index), ignored);
  }
  return error_code::kafka_storage_error;
}

std::string storage::path_of(std::string_view name, std::int32_t index) const {
  return fs::path(options_.directory) / to_string(kwire::directory_name{std::string(name), index});
}

/// The last partition is made first, so that after a crash it tells how many there are to be.
bool storage::open_topic(std::string_view name, std::int32_t partitions) {
  kwire::uuid id{static_cast<std::int64_t>(random_number() >> 1),
                 static_cast<std::int64_t>(random_number())};
  if (const auto text = kwire::read_file(path_of(name, partitions - 1) + "/partition.metadata")) {
    if (const auto stored = kwire::read_partition_metadata(*text)) id = stored->topic_id;
  }
  topic opened{std::string(name), id};
  opened.partitions.resize(static_cast<std::size_t>(partitions));
  kwire::partition_options wanted{.settings = options_.log, .codecs = codecs_, .topic_id = id};
  if (name == offsets_topic) {
    wanted.settings.segment_bytes = std::min(wanted.settings.segment_bytes, 16 << 20);
  }
  for (std::int32_t index = partitions - 1; index >= 0; --index) {
    partition& one = opened.partitions[static_cast<std::size_t>(index)];
    one = {path_of(name, index), wanted};
    if (one.log() == nullptr) return false;
  }
  topics_.emplace(name, std::move(opened));
  partition_count_ += partitions;
  return true;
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
