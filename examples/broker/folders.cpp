#include "folders.hpp"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include <sys/file.h>
#include <sys/stat.h>

#include <kwire/log/file_names.hpp>
#include <kwire/log/partition_metadata.hpp>

namespace broker {

namespace fs = std::filesystem;

namespace {

kwire::file_error failure_of(kwire::static_text cause, const std::string& path, int number) {
  return {kwire::error(kwire::errc::io_failure, cause), path, number};
}

void or_throw(const kwire::file_result<>& outcome) {
  if (!outcome) throw std::runtime_error(outcome.error().message());
}

}  // namespace

topic_folders::topic_folders(std::string root) : root_(std::move(root)) {
  fs::create_directories(root_);
  // Kafka keeps its topics' settings elsewhere, so retention here could delete what it would keep.
  if (fs::exists(root_ + "/meta.properties")) {
    throw std::runtime_error(root_ + " is Kafka's own; copy partitions out of it");
  }
  auto opened = kwire::file::open(root_);
  if (!opened) throw std::runtime_error(opened.error().message());
  lock_ = std::move(*opened);
  if (::flock(lock_.descriptor(), LOCK_EX | LOCK_NB) != 0) {
    throw std::runtime_error(root_ + " is in use by another broker");
  }
}

std::string topic_folders::path_of(std::string_view topic, std::int32_t partition) const {
  return fs::path(root_) / to_string(kwire::directory_name{std::string(topic), partition});
}

/// Where Kafka has random digits, it has the topic's id, which tells whose deletion has begun.
std::string topic_folders::deleted_path_of(const stored_topic& topic, std::int32_t index) const {
  std::array<char, 33> digits{};
  std::snprintf(digits.data(), digits.size(), "%016" PRIx64 "%016" PRIx64,
                static_cast<std::uint64_t>(topic.id.high),
                static_cast<std::uint64_t>(topic.id.low));
  const kwire::directory_name name{topic.name, index, kwire::directory_state::deleted,
                                   digits.data()};
  return fs::path(root_) / to_string(name);
}

std::vector<stored_topic> topic_folders::recover(std::int32_t max_partitions) const {
  std::map<std::string, std::int32_t> counts;
  std::vector<fs::path> leftovers;
  for (const fs::directory_entry& entry : fs::directory_iterator(root_)) {
    const auto name = kwire::parse_directory_name(entry.path().filename().native());
    if (!name || !entry.is_directory()) continue;
    if (name->state == kwire::directory_state::deleted) leftovers.push_back(entry.path());
    if (name->state != kwire::directory_state::live) continue;
    if (name->partition >= max_partitions) {
      throw std::runtime_error(entry.path().string() + " is beyond --max-partitions");
    }
    counts[name->topic] = std::max(counts[name->topic], name->partition + 1);
  }

  std::multimap<std::int64_t, stored_topic> by_age;
  for (const auto& [name, count] : counts) {
    stored_topic topic{name, count};
    const std::int64_t id_time = read_id(topic);
    if (fs::exists(deleted_path_of(topic, 0)) && !fs::exists(path_of(name, 0))) {
      or_throw(finish_deletion(topic));
    } else {
      by_age.emplace(id_time, std::move(topic));
    }
  }
  for (const fs::path& leftover : leftovers) fs::remove_all(leftover);

  // Clients name topics by id, so a copy under another name cannot keep that of its original.
  std::set<kwire::uuid> ids;
  std::vector<stored_topic> topics;
  for (auto& [time, topic] : by_age) {
    if (!topic.id.is_zero() && !ids.insert(topic.id).second) remove_id(topic);
    topics.push_back(std::move(topic));
  }
  return topics;
}

/// Returns when the file with the id came here, in nanoseconds. No way of copying preserves that.
std::int64_t topic_folders::read_id(stored_topic& topic) const {
  for (std::int32_t index = topic.partitions - 1; index >= 0; --index) {
    const std::string path = path_of(topic.name, index) + "/partition.metadata";
    const auto text = kwire::read_file(path);
    struct stat facts = {};
    if (!text || ::stat(path.c_str(), &facts) != 0) continue;
    if (const auto stored = kwire::read_partition_metadata(*text)) {
      topic.id = stored->topic_id;
      return std::int64_t{facts.st_ctim.tv_sec} * 1'000'000'000 + facts.st_ctim.tv_nsec;
    }
  }
  return 0;
}

void topic_folders::remove_id(stored_topic& topic) const {
  std::cerr << "kwire-broker: " << topic.name << " has another topic's id, and gets its own\n";
  for (std::int32_t index = 0; index < topic.partitions; ++index) {
    const std::string path = path_of(topic.name, index);
    if (!fs::remove(path + "/partition.metadata")) continue;
    const auto folder = kwire::file::open(path);
    or_throw(folder ? folder->sync() : folder.error());
  }
  topic.id = {};
}

/// One that appeared since the start may be a copy that is still under way, which recovery would
/// cut short.
kwire::file_result<> topic_folders::check_vacant(std::string_view topic, std::int32_t from) const {
  std::error_code failure;
  for (fs::directory_iterator entry(root_, failure); !failure && entry != fs::directory_iterator();
       entry.increment(failure)) {
    const auto found = kwire::parse_directory_name(entry->path().filename().native());
    if (!found || found->state != kwire::directory_state::live) continue;
    if (found->topic != topic || found->partition < from) continue;
    return failure_of("it is in the way of a new partition; a restart serves a copied one",
                      entry->path(), 0);
  }
  if (failure) return failure_of("cannot list", root_, failure.value());
  return {};
}

kwire::file_result<> topic_folders::mark_deleted(const stored_topic& topic,
                                                 std::int32_t index) const {
  const std::string path = path_of(topic.name, index);
  std::error_code failure;
  fs::rename(path, deleted_path_of(topic, index), failure);
  // Only the first folder's absence matters, since its new name is what stands for the deletion.
  if (!failure || (index > 0 && failure == std::errc::no_such_file_or_directory)) return {};
  return failure_of("cannot rename", path, failure.value());
}

kwire::file_result<> topic_folders::begin_deletion(const stored_topic& topic) const {
  if (auto marked = mark_deleted(topic, 0); !marked) return marked;
  kwire::file_result<> synced = lock_.sync();
  std::error_code ignored;
  if (!synced) fs::rename(deleted_path_of(topic, 0), path_of(topic.name, 0), ignored);
  return synced;
}

/// Nothing is removed while a folder has its old name, which would bring the topic back.
kwire::file_result<> topic_folders::finish_deletion(const stored_topic& topic) const {
  for (std::int32_t index = 1; index < topic.partitions; ++index) {
    if (auto marked = mark_deleted(topic, index); !marked) return marked;
  }
  if (auto synced = lock_.sync(); !synced) return synced;
  for (std::int32_t index = 0; index < topic.partitions; ++index) {
    std::error_code failure;
    fs::remove_all(deleted_path_of(topic, index), failure);
    if (failure) return failure_of("cannot remove", deleted_path_of(topic, index), failure.value());
  }
  return {};
}

}  // namespace broker
