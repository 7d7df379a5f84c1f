#include "disk_log.hpp"

#include <algorithm>
#include <iostream>
#include <memory>
#include <utility>

namespace broker {

using kwire::broker_error;
using kwire::error_code;

namespace {

/// Of one response, while no more files may be held open.
constexpr std::size_t most_copied_bytes = std::size_t{1} << 20;
/// For the partitions that are left when a request has had its share of work. Clients ask again.
constexpr error_code ask_again = error_code::request_timed_out;

/// Keeps a segment open, and counted, until its records are sent.
class held_file {
 public:
  held_file(kwire::log_slice slice, std::size_t& free_files)
      : slice_(std::move(slice)), free_files_(--free_files) {}
  held_file(const held_file&) = delete;
  held_file& operator=(const held_file&) = delete;
  ~held_file() { ++free_files_; }

 private:
  kwire::log_slice slice_;
  std::size_t& free_files_;
};

/// The last one in the partition's checkpoint. Opening the log forgets an epoch whose records were
/// all lost, but a client may have read them.
std::optional<std::int32_t> last_begun_epoch(const std::string& directory) {
  const auto text = kwire::read_file(directory + "/leader-epoch-checkpoint");
  if (!text) return std::nullopt;
  const auto entries = kwire::read_leader_epoch_checkpoint(*text);
  if (!entries) return std::nullopt;
  return kwire::leader_epoch_cache(*entries).latest_epoch();
}

}  // namespace

broker_error report(const kwire::file_error& failure) {
  std::cerr << "kwire-broker: " << failure << '\n';
  return {error_code::kafka_storage_error, failure.message()};
}

/// The end of the log may have been lost since it was last open. Under a new epoch, the records
/// that take those offsets cannot pass for the old ones.
kwire::file_result<> disk_log::open() {
  writer_.reset();
  const std::optional<std::int32_t> begun = last_begun_epoch(directory_);
  kwire::partition_options wanted = options_;
  if (!begun) wanted.recovery_point = 0;  // Then only the batches can tell their epochs.
  auto opened = kwire::partition_writer::open(directory_, wanted);
  if (!opened) return opened.error();
  const std::int32_t last = std::max(
      {leader_epoch_, begun.value_or(-1), opened->leader_epochs().latest_epoch().value_or(-1)});
  if (last == INT32_MAX) {
    return kwire::file_error({kwire::errc::io_failure, "it has no leader epoch left"}, directory_);
  }
  if (auto saved = opened->begin_epoch(last + 1); !saved) return saved;
  leader_epoch_ = last + 1;
  writer_.emplace(std::move(*opened));
  note_start();
  return {};
}

void disk_log::note_start() {
  const std::int64_t start = writer_->start_offset();
  deleted_before_ = start > writer_->segments().front().base_offset ? start : 0;
}

void disk_log::clean(std::int64_t timestamp) {
  writer_->expire_producers(timestamp);
  if (!is_coordinators_) {
    const auto removed = writer_->apply_retention(timestamp);
    if (removed) return note_start();
    report(removed.error());
  } else if (writer_->segments().back().base_offset > first_dirty_offset_) {
    const auto end = writer_->compact(timestamp, {.first_dirty_offset = first_dirty_offset_});
    if (!end) report(end.error());
    first_dirty_offset_ = end.value_or(first_dirty_offset_);
  }
}

disk_log::extent disk_log::offsets() const {
  return {.start_offset = writer_->start_offset(),
          .high_watermark = writer_->end_offset(),
          .end_offset = writer_->end_offset(),
          .active_segment_offset = writer_->segments().back().base_offset};
}

error_code disk_log::check_produce(std::int16_t /*acks*/) const {
  return !is_coordinators_ && commons_.codecs.is_spent() ? ask_again : error_code::none;
}

error_code disk_log::append(const kwire::batch_view& batch) {
  const auto appended = writer_->append(batch.bytes());
  return appended ? error_code::none : report(appended.error()).code;
}

/// It gives a range of a file, and reads that only if it has to.
kwire::result<disk_log::slice, broker_error> disk_log::read(std::int64_t offset,
                                                            const kwire::log_read_options& options,
                                                            bool needs_bytes) {
  const bool must_copy = needs_bytes || commons_.free_files == 0;
  std::size_t& copied = commons_.copied_bytes;
  if (options.at_least_one_batch) copied = 0;  // Only the first read of a response is owed one.
  kwire::log_read_options bounded = options;
  if (must_copy) {
    const std::size_t room = most_copied_bytes - std::min(copied, most_copied_bytes);
    bounded.max_bytes = std::min(options.max_bytes, room);
  }
  const auto found = writer_->read(offset, bounded);
  if (!found) return report(found.error());
  if (found->empty()) return slice{.next_offset = found->next_offset};
  if (!must_copy) {
    return slice{found->range, found->next_offset,
                 std::make_shared<held_file>(*found, commons_.free_files)};
  }
  const auto copy = std::make_shared<kwire::byte_buffer>();
  if (const auto done = found->copy_to(*copy); !done) return report(done.error());
  copied += copy->size();
  return slice{copy->view(), found->next_offset, copy};
}

kwire::result<std::optional<kwire::timestamped_offset>, broker_error> disk_log::find_by_time(
    std::int64_t timestamp) {
  if (commons_.codecs.is_spent()) return broker_error{ask_again};
  const auto found = writer_->find_by_time(timestamp);
  if (!found) return report(found.error());
  return *found;
}

kwire::result<std::vector<kwire::transaction_index_entry>, broker_error>
disk_log::aborted_transactions(std::int64_t from, std::int64_t to) {
  auto found = writer_->aborted_transactions(from, to);
  if (!found) return report(found.error());
  return std::move(*found);
}

/// The checkpoint decides, so it is written before any segment goes. The records are synced before
/// that: a start beyond the end of the log would hide the records that come next.
error_code disk_log::delete_before(std::int64_t offset) {
  const std::int64_t before = std::exchange(deleted_before_, offset);
  kwire::file_result<> done = writer_->flush();
  if (done) done = commons_.save_starts();
  if (!done) deleted_before_ = before;
  if (done) done = writer_->delete_before(offset);
  return done ? error_code::none : report(done.error()).code;
}

}  // namespace broker
