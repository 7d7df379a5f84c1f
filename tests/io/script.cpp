#include "io/script.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <sstream>

#include <kwire/record/message_set_builder.hpp>

#include "io/fixtures.hpp"
#include "support/hex.hpp"

namespace kwire::test {
namespace {

enum class theme : std::uint8_t { replica, compaction, retention, full_indexes, legacy, count };

template <class... Parts>
std::string concatenate(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

std::uint32_t checksum_of(const std::string& path) {
  return crc32(ok(detail::read_if_present(path, {})));
}

class script_writer {
 public:
  explicit script_writer(int seed)
      : random_(static_cast<std::uint64_t>(seed)),
        theme_(static_cast<theme>(seed % static_cast<int>(theme::count))) {
    log_settings& settings = options_.settings;
    settings.segment_bytes = static_cast<std::int32_t>(1500 + below(2000));
    settings.index_interval_bytes = static_cast<std::int32_t>(below(3) * 150);
    settings.segment_ms = below(2) == 0 ? 700 : 1'000'000;
    settings.delete_retention_ms = 1000;
    settings.retention_ms = below(2) == 0 ? 3000 : -1;
    settings.retention_bytes = below(3) == 0 ? -1 : 7000;
    if (theme_ == theme::full_indexes) settings.segment_index_bytes = 53;
    open();
    note(concatenate("create ", seed, " internal.segment.bytes ", settings.segment_bytes,
                     " index.interval.bytes ", settings.index_interval_bytes, " segment.ms ",
                     settings.segment_ms, " delete.retention.ms ", settings.delete_retention_ms,
                     " retention.ms ", settings.retention_ms, " retention.bytes ",
                     settings.retention_bytes, " segment.index.bytes ",
                     settings.segment_index_bytes));
  }

  script_run run() {
    for (int step = 0; step < 200; ++step) {
      const std::int64_t choice = below(20);
      if (choice < 13) {
        append();
      } else if (choice < 16) {
        ask();
      } else if (choice < 17) {
        interrupt();
      } else {
        follow_theme();
      }
    }
    require_sound_segments(*log_);
    return std::move(run_);
  }

 private:
  std::int64_t below(std::int64_t bound) {
    return static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(bound));
  }
  std::int64_t between(std::int64_t low, std::int64_t high) { return low + below(high - low + 1); }

  void open(std::optional<std::int64_t> recovery_point = {}) {
    options_.start_offset = log_ ? log_->start_offset() : 0;
    options_.recovery_point = recovery_point;
    log_ = ok(partition_writer::open(scratch_.partition, options_));
    is_watermark_set_ = false;
  }

  void note(const std::string& step, const std::string& answer = "") {
    std::string line =
        concatenate(step.substr(0, step.find(' ')), ' ', answer, " | ", log_->start_offset(), ' ',
                    log_->last_stable_offset(), ' ', log_->end_offset());
    for (const segment_summary& segment : log_->segments()) {
      line += concatenate(" [", segment.base_offset);
      for (const file_kind kind : detail::segment_file_kinds) {
        line += concatenate(' ', checksum_of(scratch_.path(segment.base_offset, kind)));
      }
      line += ']';
    }
    for (const leader_epoch_entry& entry : log_->leader_epochs().entries()) {
      line += concatenate(" e", entry.epoch, '@', entry.start_offset);
    }
    for (const producer_snapshot_entry& entry : log_->producers().snapshot()) {
      line +=
          concatenate(" p", entry.producer_id, ',', entry.producer_epoch, ',', entry.last_sequence,
                      ',', entry.last_offset, ',', entry.transaction_first_offset, ',',
                      entry.coordinator_epoch, ',', entry.timestamp);
    }
    run_.steps.push_back(step);
    run_.transcript.push_back(line);
  }

  plain_record any_record() {
    now_ += below(30);
    plain_record record;
    record.key = concatenate("key-", below(12));
    record.value = std::string(static_cast<std::size_t>(below(40)), 'v');
    record.timestamp = now_ - below(60);
    // Old tombstones go by the time of their file, which a script cannot set.
    if (below(8) == 0 && theme_ != theme::legacy) record.value.reset();
    if (below(30) == 0) record.key.reset();
    return record;
  }

  std::string legacy_batch(std::int64_t offset) {
    byte_buffer bytes;
    message_set_builder builder(bytes, {.magic = 1});
    const plain_record record = any_record();
    record_view view = view_of(record);
    view.offset = offset;
    builder.append(view);
    ok(builder.finish());
    return std::string(bytes.view());
  }

  /// Producer 0 stands for none, 1 is idempotent, and the others write transactions.
  std::string any_batch(std::int64_t offset) {
    if (theme_ == theme::legacy && run_.steps.size() < 120) return legacy_batch(offset);
    std::int64_t id = below(5);
    if (has_ended_[static_cast<std::size_t>(id)]) id = 0;
    std::int16_t& producer_epoch = producer_epochs_[static_cast<std::size_t>(id)];
    if (id > 1 && below(5) < 2) {
      if (below(6) == 0) ++producer_epoch;
      has_ended_[static_cast<std::size_t>(id)] = true;
      const bool is_commit = below(2) == 0;
      return make_marker({offset, now_, epoch_, id, producer_epoch, is_commit, epoch_ / 2});
    }
    batch_options header{.base_offset = offset, .partition_leader_epoch = epoch_};
    std::vector<plain_record> records(static_cast<std::size_t>(1 + below(4)));
    for (plain_record& record : records) record = any_record();
    if (id > 0) {
      header.producer_id = id;
      header.producer_epoch = producer_epoch;
      header.base_sequence = static_cast<std::int32_t>(offset % 1000);
      header.is_transactional = id > 1;
    }
    return make_batch(header, records);
  }

  void append() {
    if (below(25) == 0) ++epoch_;
    std::int64_t offset = log_->end_offset();
    if (theme_ == theme::replica && below(15) == 0) offset += below(8) == 0 ? INT32_MAX : 5;
    // Kafka fails an append that fills an index before its last batch.
    std::int64_t count = theme_ == theme::full_indexes ? 1 : 1 + below(3);
    std::string batches;
    has_ended_ = {};
    for (; count > 0; --count) {
      const std::string batch = any_batch(offset);
      offset = read_batch(batch)->next_offset();
      batches += batch;
    }
    ok(log_->append(batches));
    note("append " + to_hex(batches, ""));
  }

  void ask() {
    const std::int64_t time = between(first_time, now_ + 20);
    const auto found = ok(log_->find_by_time(time));
    // Kafka looks in one segment only, and misses a later record if that one's are all deleted.
    if (log_->start_offset() == log_->segments()[0].base_offset && first_dirty_ == 0) {
      note(concatenate("time ", time),
           found ? concatenate(found->offset, ',', found->timestamp, ',', found->leader_epoch)
                 : "none");
    }
    const auto epoch = static_cast<std::int32_t>(below(epoch_ + 2));
    const leader_epoch_end end = log_->leader_epochs().end_of(epoch, log_->end_offset());
    note(concatenate("epoch-end ", epoch), concatenate(end.epoch, ',', end.end_offset));

    const std::int64_t from = between(log_->start_offset(), log_->end_offset());
    const std::int64_t to = from + below(40);
    std::string list;
    for (const auto& aborted : ok(log_->aborted_transactions(from, to))) {
      list += concatenate(aborted.producer_id, '@', aborted.first_offset, ',');
    }
    note(concatenate("aborted ", from, ' ', to), list);
  }

  void interrupt() {
    const std::int64_t choice = below(3);
    if (choice == 0 && log_->segments().back().size > 0) {
      ok(log_->roll());
      note("roll");
    } else if (choice == 1) {
      ok(log_->begin_epoch(++epoch_));
      note(concatenate("epoch ", epoch_));
    } else if (log_->end_offset() > log_->start_offset()) {
      ok(log_->close());
      const auto snapshot = scratch_.path(log_->end_offset(), file_kind::producer_snapshot);
      const std::uint32_t checksum = checksum_of(snapshot);
      open();
      note("reopen", concatenate(checksum));
    }
  }

  void follow_theme() {
    if (theme_ == theme::retention) {
      retain();
    } else if (theme_ == theme::full_indexes || (theme_ == theme::replica && below(2) == 0)) {
      truncate();
    } else if (theme_ == theme::replica || below(5) == 0) {
      crash();
    } else {
      compact();
    }
  }

  /// Only where a batch ends: elsewhere Kafka's end offset is not the one that it reopens with.
  void truncate() {
    const std::int64_t near = std::max(log_->end_offset() - below(25), log_->start_offset());
    const std::int64_t offset = ok(log_->read(near, {.max_bytes = 0})).next_offset;
    ok(log_->truncate(offset));
    note(concatenate("truncate ", offset));
  }

  void crash() {
    const segment_summary last = log_->segments().back();
    const std::int64_t lost =
        below(std::min(static_cast<std::int64_t>(last.size), std::int64_t{300}) + 1);
    const std::int64_t recovery_point = below(2) == 0 ? 0 : last.base_offset;
    ok(log_->close());
    std::filesystem::resize_file(scratch_.path(last.base_offset),
                                 last.size - static_cast<std::uint64_t>(lost));
    open(recovery_point);
    note(concatenate("crash ", lost, ' ', recovery_point));
  }

  void retain() {
    if (below(3) == 0) {
      const std::int64_t least = is_watermark_set_ ? log_->high_watermark() : log_->end_offset();
      const std::int64_t offset = between(least, log_->end_offset());
      log_->set_high_watermark(offset);
      is_watermark_set_ = true;
      note(concatenate("watermark ", offset));
    }
    const std::int64_t time = now_ + (below(10) == 0 ? 10'000 : 0);
    ok(log_->apply_retention(time));
    note(concatenate("retain ", time));
  }

  /// Kafka runs a round only when there is a dirty segment.
  void compact() {
    const compaction_options round{.first_dirty_offset = first_dirty_};
    const log_marks marks{.last_stable_offset = log_->last_stable_offset()};
    const std::size_t count =
        count_compactable_segments(log_->segments(), options_.settings, marks, now_, round);
    if (log_->segments()[count].base_offset <= first_dirty_) return;
    first_dirty_ = ok(log_->compact(now_, round));
    note(concatenate("compact ", now_, ' ', round.first_dirty_offset), concatenate(first_dirty_));
  }

  static constexpr std::int64_t first_time = 1'000'000;

  std::mt19937_64 random_;
  theme theme_;
  scratch_log scratch_;
  partition_options options_;
  std::optional<partition_writer> log_;
  script_run run_;
  std::array<std::int16_t, 5> producer_epochs_{};
  // In this append. If such a producer began again in it, Kafka's `.txnindex` could overstate the
  // last stable offset, which kwire does not copy.
  std::array<bool, 5> has_ended_{};
  std::int64_t now_ = first_time;
  std::int64_t first_dirty_ = 0;
  std::int32_t epoch_ = 0;
  bool is_watermark_set_ = false;
};

}  // namespace

script_run run_script(int seed) {
  return script_writer(seed).run();
}

}  // namespace kwire::test
