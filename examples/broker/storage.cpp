#include "storage.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <random>
#include <stdexcept>
#include <utility>

namespace broker {

namespace fs = std::filesystem;
using kwire::broker_error;
using kwire::error_code;

namespace {

constexpr std::string_view transactions_topic = "__transaction_state";

bool is_coordinators(std::string_view topic) {
  return topic == offsets_topic || topic == transactions_topic;
}

/// No file holds a topic's settings, so they follow from its name.
kwire::topic_configs configs_of(std::string_view topic) {
  if (is_coordinators(topic)) return {{"cleanup.policy", "compact"}};
  return {};
}

kwire::uuid new_topic_id() {
  return {static_cast<std::int64_t>(random_number() >> 1),
          static_cast<std::int64_t>(random_number())};
}

stored_topic folders_of(const kwire::hosted_topic& topic) {
  return {topic.name, static_cast<std::int32_t>(topic.partitions.size()), topic.id};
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

storage::storage(const options& chosen)
    : options_(chosen),
      self_{node_id, chosen.advertised_host, chosen.port},
      folders_(chosen.directory) {
  commons_.free_files = chosen.descriptors.responses;
  commons_.save_starts = [this] { return save_starts(); };
  fs::create_directory(folders_.path_of(offsets_topic, 0));
  for (stored_topic& topic : folders_.recover(chosen.max_partitions)) {
    if (topic.id.is_zero()) topic.id = new_topic_id();
    std::vector<std::string> made;
    if (const auto done = open_partitions(topic, 0, made); !done) {
      throw std::runtime_error("cannot open the topic " + topic.name + ": " +
                               done.error().message());
    }
  }
  if (!fs::exists(chosen.directory + "/log-start-offset-checkpoint")) saved_starts_.emplace();
  if (const auto saved = save_starts(); !saved) throw std::runtime_error(saved.error().message());

  // The first id is the time, to keep clear of the small ones in partitions that Kafka wrote.
  next_producer_id_ = wall_clock();
  const std::string ids = chosen.directory + "/producer-ids";
  if (fs::exists(ids) && !(std::ifstream(ids) >> next_producer_id_)) {
    throw std::runtime_error(ids + " holds no number");
  }
}

void storage::begin_request() {
  commons_.codecs.begin_request();
  has_failed_to_create_ = false;
}

const kwire::hosted_topic* storage::find_topic(kwire::uuid id) const {
  const auto found = topics_by_id_.find(id);
  return found == topics_by_id_.end() ? nullptr : found->second.facts;
}

/// A log that has failed is opened again in `advance`, when the handler is not using it.
kwire::leader_log* storage::find_log(const kwire::hosted_topic& topic, std::int32_t partition) {
  disk_log& log = *topics_by_id_.at(topic.id).logs.at(static_cast<std::size_t>(partition));
  if (log.is_usable()) return &log;
  has_failed_logs_ = true;
  return nullptr;
}

storage::outcome<kwire::uuid> storage::create_topic(std::string_view name,
                                                    const assignment& replicas,
                                                    const kwire::topic_configs& configs,
                                                    bool validate_only) {
  if (!configs.empty() && configs != configs_of(name)) {
    return broker_error{error_code::invalid_config,
                        "this broker has no settings for single topics"};
  }
  const stored_topic topic{std::string(name), 0, new_topic_id()};
  const outcome<void> made = make_partitions(topic, replicas.size(), validate_only);
  if (!made) return made.error();
  return validate_only ? kwire::uuid() : topic.id;
}

storage::outcome<void> storage::add_partitions(kwire::uuid id, const assignment& replicas,
                                               bool validate_only) {
  return make_partitions(folders_of(*find_topic(id)), replicas.size(), validate_only);
}

/// It refuses a partition that has a folder already, and after a failure removes only what it made.
storage::outcome<void> storage::make_partitions(const stored_topic& existing, std::size_t count,
                                                bool validate_only) {
  const bool is_exempt = existing.name == transactions_topic && count == 1;
  if (!is_exempt && std::cmp_greater(count, options_.max_partitions - partition_count_)) {
    return broker_error{error_code::policy_violation, "it would go beyond --max-partitions"};
  }
  if (validate_only) return {};
  if (has_failed_to_create_) return broker_error{error_code::kafka_storage_error};
  kwire::file_result<> done = folders_.check_vacant(existing.name, existing.partitions);
  if (!done) return report(done.error());

  stored_topic grown = existing;
  grown.partitions += static_cast<std::int32_t>(count);
  std::vector<std::string> made;
  // The start of a deleted topic must not pass to one of the same name.
  if (!saved_starts_) done = save_starts();
  if (done) done = open_partitions(grown, existing.partitions, made);
  if (done) return {};
  has_failed_to_create_ = true;
  std::error_code ignored;
  for (; !made.empty(); made.pop_back()) fs::remove_all(made.back(), ignored);
  return report(done.error());
}

/// Adds the folders that it makes to `made`. The last partition is made first, so that after a
/// crash it tells how many there are to be.
kwire::file_result<> storage::open_partitions(const stored_topic& topic, std::int32_t first,
                                              std::vector<std::string>& made) {
  kwire::partition_options wanted{
      .settings = options_.log, .codecs = codecs(), .topic_id = topic.id};
  if (is_coordinators(topic.name)) {
    wanted.settings.segment_bytes = std::min(wanted.settings.segment_bytes, 16 << 20);
  }
  std::vector<std::unique_ptr<disk_log>> logs;
  for (std::int32_t index = topic.partitions - 1; index >= first; --index) {
    const std::string path = folders_.path_of(topic.name, index);
    std::error_code left_to_open;
    if (fs::create_directory(path, left_to_open)) made.push_back(path);
    logs.push_back(std::make_unique<disk_log>(commons_, path, wanted, is_coordinators(topic.name)));
    if (auto done = logs.back()->open(); !done) return done;
  }

  open_topic& opened = topics_by_id_[topic.id];
  if (first == 0) {
    opened.facts = &(topics_[topic.name] = {topic.name, topic.id, {}, configs_of(topic.name)});
  }
  for (; !logs.empty(); logs.pop_back()) {
    opened.facts->partitions.push_back({.replicas = {node_id},
                                        .isr = {node_id},
                                        .leader = node_id,
                                        .leader_epoch = logs.back()->leader_epoch()});
    opened.logs.push_back(std::move(logs.back()));
    ++partition_count_;
  }
  return {};
}

storage::outcome<void> storage::delete_topic(kwire::uuid id) {
  const stored_topic topic = folders_of(*find_topic(id));
  if (const auto begun = folders_.begin_deletion(topic); !begun) return report(begun.error());
  topics_by_id_.erase(id);
  topics_.erase(topic.name);
  partition_count_ -= topic.partitions;
  // The topic is gone for good. What fails from here on is done at the next start.
  if (const auto finished = folders_.finish_deletion(topic); !finished) report(finished.error());
  if (const auto saved = save_starts(); !saved) report(saved.error());
  return {};
}

kwire::file_result<> storage::save_starts() {
  std::vector<kwire::offset_checkpoint_entry> starts;
  for (const auto& [id, topic] : topics_by_id_) {
    for (std::int32_t index = 0; const auto& log : topic.logs) {
      const std::int64_t start = log->deleted_before();
      if (start > 0) starts.push_back({topic.facts->name, index, start});
      ++index;
    }
  }
  if (starts == saved_starts_) return {};
  saved_starts_.reset();
  const std::string path = options_.directory + "/log-start-offset-checkpoint";
  kwire::byte_buffer text;
  const auto written = kwire::write_offset_checkpoint(text, starts);
  if (!written) return kwire::file_error(written.error(), path);
  if (auto replaced = kwire::replace_file(path, text); !replaced) return replaced;
  saved_starts_ = std::move(starts);
  return {};
}

/// Ids are reserved on disk a block at a time. A restart skips the rest of its block.
storage::outcome<std::int64_t> storage::new_producer_id() {
  if (next_producer_id_ >= reserved_producer_ids_end_) {
    const std::int64_t end = next_producer_id_ + 1000;
    const auto saved =
        kwire::replace_file(options_.directory + "/producer-ids", std::to_string(end) + '\n');
    if (!saved) {
      return broker_error{error_code::coordinator_not_available, report(saved.error()).cause};
    }
    reserved_producer_ids_end_ = end;
  }
  return next_producer_id_++;
}

void storage::advance(kwire::time_point now) {
  if (has_failed_logs_ && next_reopening_ <= now) {
    next_reopening_ = now + std::chrono::seconds(1);
    reopen_failed_logs();
  }
  if (next_cleaning_ <= now) {
    next_cleaning_ = now + std::chrono::milliseconds(options_.retention_check_interval_ms);
    clean();
  }
}

kwire::time_point storage::next_deadline() const {
  return std::min(next_cleaning_, has_failed_logs_ ? next_reopening_ : kwire::never);
}

void storage::reopen_failed_logs() {
  has_failed_logs_ = false;
  for (auto& [id, topic] : topics_by_id_) {
    for (std::size_t index = 0; index < topic.logs.size(); ++index) {
      disk_log& log = *topic.logs[index];
      if (log.is_usable()) continue;
      if (const auto opened = log.open(); !opened) {
        report(opened.error());
        has_failed_logs_ = true;
      }
      topic.facts->partitions[index].leader_epoch = log.leader_epoch();
      on_partition_changed(id, static_cast<std::int32_t>(index));
    }
  }
}

void storage::clean() {
  for (auto& [id, topic] : topics_by_id_) {
    for (std::int32_t index = 0; const auto& log : topic.logs) {
      if (log->is_usable()) log->clean(wall_clock());
      if (!log->is_usable()) has_failed_logs_ = true;
      on_partition_changed(id, index++);
    }
  }
  if (const auto saved = save_starts(); !saved) report(saved.error());
}

void storage::close() {
  bool is_flushed = true;
  for (auto& [id, topic] : topics_by_id_) {
    for (const auto& log : topic.logs) {
      const kwire::file_result<> closed = log->close();
      if (!closed) report(closed.error());
      is_flushed = is_flushed && closed;
    }
  }
  if (!is_flushed) throw std::runtime_error("not every partition could be flushed");
}

}  // namespace broker
