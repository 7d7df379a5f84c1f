#include "partition_copy.hpp"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <stdexcept>
#include <utility>
#include <vector>

#include <kwire/cluster/offset_lookup.hpp>
#include <kwire/log/checkpoints.hpp>
#include <kwire/record/batch_reader.hpp>

namespace backup {
namespace {

template <class Result>
auto must(Result&& outcome) {
  if (!outcome) throw std::runtime_error(outcome.error().message());
  return std::forward<Result>(outcome).value();
}

kwire::partition_writer open_log(const copy_options& options, const std::string& name,
                                 kwire::uuid topic_id) {
  std::filesystem::create_directories(options.directory);
  kwire::partition_options wanted{.settings = options.settings};
  if (!topic_id.is_zero()) wanted.topic_id = topic_id;
  return must(kwire::partition_writer::open(options.directory + '/' + name, wanted));
}

bool is_uncompacted(const kwire::batch_view& batch) {
  return batch.record_count() == batch.next_offset() - batch.base_offset() &&
         !batch.delete_horizon();
}

/// Whether `theirs` shows that the source has other records than those of `ours`. Compaction
/// removes batches and thins them out, but never changes the offsets or the epoch of one.
bool contradicts(const kwire::batch_view& theirs, const kwire::batch_view& ours) {
  if (theirs.magic() < 2 || ours.magic() < 2) return false;
  if (theirs.base_offset() > ours.last_offset()) return false;
  if (theirs.base_offset() != ours.base_offset() || theirs.last_offset() != ours.last_offset())
    return true;
  if (theirs.partition_leader_epoch() != ours.partition_leader_epoch()) return true;
  return is_uncompacted(theirs) && is_uncompacted(ours) && theirs.crc() != ours.crc();
}

}  // namespace

partition_copy::partition_copy(const copy_options& options, kwire::uuid topic_id,
                               std::int32_t index)
    : options_(options),
      index_(index),
      name_(options.topic + '-' + std::to_string(index)),
      log_(open_log(options, name_, topic_id)) {}

std::int64_t partition_copy::position() const {
  return std::max(log_.end_offset(), *source_start_);
}

kwire::list_offsets_request_partition partition_copy::offset_to_ask(std::int32_t epoch) const {
  return {.partition_index = index_,
          .current_leader_epoch = epoch,
          .timestamp = goal_ ? kwire::earliest_timestamp : kwire::latest_timestamp};
}

std::int32_t partition_copy::last_epoch() const {
  return log_.leader_epochs().latest_epoch().value_or(-1);
}

/// Epochs cannot tell every loss: a source that was restored from older files uses one again.
/// So a run begins by fetching the last batch of the copy once more, if the source still has it.
bool partition_copy::needs_comparing() const {
  return !is_compared_ && !is_empty() && *source_start_ < log_.end_offset() &&
         !last_batch().empty();
}

kwire::log_slice partition_copy::last_batch() const {
  return must(log_.read(log_.end_offset() - 1));
}

/// As a follower does, it names the epoch of its last batch, for the leader to check.
kwire::fetch_request_partition partition_copy::records_to_ask(std::int32_t epoch) {
  source_epoch_ = epoch;
  const bool joins_on = !is_empty() && position() == log_.end_offset();
  kwire::fetch_request_partition wanted{.partition = index_,
                                        .current_leader_epoch = epoch,
                                        .fetch_offset = position(),
                                        .last_fetched_epoch = joins_on ? last_epoch() : -1,
                                        .partition_max_bytes = 1 << 20};
  if (needs_comparing()) {
    --wanted.fetch_offset;
    wanted.partition_max_bytes = static_cast<std::int32_t>(last_batch().range.size);
  }
  return wanted;
}

bool partition_copy::take(const kwire::list_offsets_response_partition_view& answer) {
  if (is_error(answer.error_code)) return false;
  if (goal_) {
    source_start_ = answer.offset;
    check_start();
  } else {
    goal_ = answer.offset;
    if (*goal_ < log_.end_offset()) {
      refusal_ = "the source was truncated: it ends at offset " + std::to_string(*goal_);
    }
  }
  return last_error_ != kwire::error_code::offset_out_of_range;  // Or it could ask for ever.
}

bool partition_copy::take(const kwire::fetch_response_partition_view& answer) {
  if (answer.error_code == kwire::error_code::offset_out_of_range) {
    last_error_ = answer.error_code;
    if (source_epoch_ >= 0 && source_epoch_ < last_epoch()) {
      refusal_ = "the source has another history: it is at leader epoch " +
                 std::to_string(source_epoch_) + ", and the copy at " +
                 std::to_string(last_epoch());
      return true;
    }
    goal_.reset();  // One of its ends has passed us. Find out which.
    source_start_.reset();
    return false;
  }
  if (is_error(answer.error_code)) return false;
  if (answer.diverging_epoch.end_offset >= 0) {
    const auto own = log_.leader_epochs().end_of(answer.diverging_epoch.epoch, log_.end_offset());
    refusal_ = "the source was truncated: it has other records from offset " +
               std::to_string(std::min(own.end_offset, answer.diverging_epoch.end_offset));
    return true;
  }
  const kwire::bytes_view records = answer.records ? answer.records->bytes() : kwire::bytes_view();
  if (needs_comparing()) return compare_last_batch(records);
  const std::int64_t before = position();
  append(records);
  is_complete_ = position() >= *goal_;
  last_error_ = {};
  return is_complete_ || position() > before;
}

bool partition_copy::compare_last_batch(kwire::bytes_view records) {
  kwire::batch_reader batches(records);
  const std::optional<kwire::batch_view> theirs = batches.next();
  must(batches.status());
  if (!theirs) return false;  // A larger one comes whole when this partition is asked for first.
  kwire::byte_buffer bytes;
  must(last_batch().copy_to(bytes));
  const kwire::batch_view ours = must(kwire::read_batch(bytes));
  if (contradicts(*theirs, ours)) {
    refusal_ = "the source was truncated or replaced: it has other records at offset " +
               std::to_string(ours.last_offset());
  }
  is_compared_ = true;
  return true;
}

bool partition_copy::is_error(kwire::error_code code) {
  if (code == kwire::error_code::none) return false;
  last_error_ = code;
  if (!is_retriable(code)) refusal_ = "the leader answers " + std::string(to_string(code));
  return true;
}

void partition_copy::check_start() {
  if (*source_start_ <= log_.end_offset() || is_empty()) return;
  const std::string gap = "offsets " + std::to_string(log_.end_offset()) + " to " +
                          std::to_string(*source_start_ - 1) + " left the source uncopied";
  if (log_.last_stable_offset() < log_.end_offset()) {
    // The producer's next marker would decide it, perhaps the wrong way.
    refusal_ = gap + ", and may have ended a transaction";
  } else if (!options_.allows_gap) {
    refusal_ = gap + "; --allow-gap goes on without them";
  } else {
    std::cerr << "kwire-backup: " << name_ << ": " << gap << '\n';
  }
}

/// Batches go to disk as they came, so offsets, gaps, headers and markers all stay. The writer
/// checks their CRCs, and derives the indexes, the `.txnindex` and the leader epochs.
void partition_copy::append(kwire::bytes_view records) {
  kwire::batch_reader batches(records);
  const std::optional<kwire::batch_view> first = batches.next();
  while (batches.next()) {
  }
  must(batches.status());

  const std::int64_t start = is_empty() ? position() : 0;
  if (is_empty()) save_start(start);
  if (start > 0) must(log_.restart_at(first ? std::min(first->base_offset(), start) : start));
  must(log_.append(records.substr(0, batches.position())));  // The last may be cut off.
  if (start > 0) must(log_.delete_before(start));
}

/// The source may start inside a batch. This file tells a broker not to serve the rest of it.
/// A start that an earlier copy left there has to go, or it would hide the records of this one.
void partition_copy::save_start(std::int64_t offset) const {
  const std::string path = options_.directory + "/log-start-offset-checkpoint";
  std::vector<kwire::offset_checkpoint_entry> starts;
  if (std::filesystem::exists(path)) {
    starts = must(kwire::read_offset_checkpoint(must(kwire::read_file(path))));
  }
  const auto earlier = std::erase_if(starts, [this](const kwire::offset_checkpoint_entry& entry) {
    return entry.topic == options_.topic && entry.partition == index_;
  });
  if (offset == 0 && earlier == 0) return;
  starts.push_back({options_.topic, index_, offset});
  std::string text;
  must(kwire::write_offset_checkpoint(text, starts));
  must(kwire::replace_file(path, text));
}

bool partition_copy::close() {
  must(log_.close());
  std::cout << name_ << ": from offset " << log_.start_offset() << " up to " << log_.end_offset();
  if (log_.last_stable_offset() < log_.end_offset()) {
    std::cout << ", with a transaction open from " << log_.last_stable_offset();
  }
  std::cout << '\n';
  if (!is_finished()) {
    const bool has_answered = last_error_ != kwire::error_code::none;
    refusal_ = has_answered ? "unfinished, after " + std::string(to_string(last_error_))
                            : "unfinished, since no leader gave more";
  }
  if (refusal_) std::cerr << "kwire-backup: " << name_ << ": " << *refusal_ << '\n';
  return !refusal_;
}

}  // namespace backup
