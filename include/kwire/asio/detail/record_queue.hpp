// What has been fetched, or has gone wrong, and has not been given to the program yet.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <kwire/asio/consumed_records.hpp>
#include <kwire/asio/detail/byte_arena.hpp>
#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/partition_offset.hpp>
#include <kwire/consumer/fetched_records.hpp>

namespace KWIRE_NAMESPACE::detail {

class record_queue {
 public:
  [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }

  /// What its records take up.
  [[nodiscard]] std::size_t memory() const noexcept { return memory_; }

  /// Copies records until they take up `most_memory`. Those that it leaves are fetched again.
  void add(fetched_records& fetched, std::size_t most_memory) {
    const auto filled = std::make_shared<block>(fetched.partition());
    filled->records.reserve(expected_count_);
    for (const record_view& record : fetched) {
      filled->records.push_back({.topic = filled->source.topic,
                                 .partition = filled->source.partition,
                                 .leader_epoch = fetched.batch().partition_leader_epoch(),
                                 .offset = record.offset,
                                 .timestamp = record.timestamp,
                                 .key = filled->bytes.keep(record.key),
                                 .value = filled->bytes.keep(record.value),
                                 .headers = filled->bytes.keep(record.headers)});
      if (filled->memory() >= most_memory) break;
    }
    const std::size_t count = filled->records.size();
    expected_count_ = count + count / 8;
    if (count == 0) return;
    if (filled->records.capacity() / 2 > count) filled->records.shrink_to_fit();
    memory_ += filled->memory();
    entries_.push_back({.owner = filled, .records = filled->records});
  }

  /// A program that has stopped asking does not get each repeat of the same trouble.
  void add(const client_error& failure) {
    const auto is_same = [&](const entry& each) { return each.failure == failure; };
    if (std::ranges::none_of(entries_, is_same)) entries_.push_back({.failure = failure});
  }

  /// The records up to the next error, or else that error. It must not be empty.
  /// `on_given` sees where each run of them starts.
  template <class OnGiven>
  result<consumed_records, client_error> take(std::size_t most, const OnGiven& on_given) {
    if (const std::optional<client_error> failure = entries_.front().failure) {
      entries_.pop_front();
      return *failure;
    }
    consumed_records taken;
    while (most > 0 && !entries_.empty() && !entries_.front().failure) {
      entry& first = entries_.front();
      const std::size_t count = (std::min)(most, first.records.size());
      on_given(first.owner->source, first.records.front());
      taken.runs_.push_back({first.records.first(count), first.owner});
      first.records = first.records.subspan(count);
      most -= count;
      if (!first.records.empty()) break;
      memory_ -= first.owner->memory();
      entries_.pop_front();
    }
    return taken;
  }

  /// Drops the records of the partitions that `is_dropped`, and shows each run of them to
  /// `on_dropped`, in order.
  template <class Predicate, class OnDropped>
  void drop(const Predicate& is_dropped, const OnDropped& on_dropped) {
    std::erase_if(entries_, [&](const entry& each) {
      if (each.failure || !is_dropped(each.owner->source)) return false;
      on_dropped(each.owner->source, each.records);
      memory_ -= each.owner->memory();
      return true;
    });
  }

  /// The offset of a partition's first record that is still here.
  [[nodiscard]] std::optional<std::int64_t> first_offset(const topic_partition& name) const {
    for (const entry& each : entries_) {
      if (!each.failure && each.owner->source == name) return each.records.front().offset;
    }
    return std::nullopt;
  }

  /// Moves each of a consumer's positions back to the first record that is still here.
  void rewind(std::vector<partition_offset>& positions) const {
    const auto firsts = first_records();
    for (partition_offset& position : positions) {
      const auto found = firsts.find(position.partition);
      if (found == firsts.end() || found->second->offset > position.offset) continue;
      position.offset = found->second->offset;
      position.leader_epoch = found->second->leader_epoch;
    }
  }

 private:
  struct block {
    explicit block(topic_partition name) : source(std::move(name)) {}

    [[nodiscard]] std::size_t memory() const noexcept {
      return bytes.capacity() + records.size() * sizeof(consumed_record);
    }

    topic_partition source;
    byte_arena bytes{1024};
    std::vector<consumed_record> records;
  };

  /// Either a failure, or some records.
  struct entry {
    std::shared_ptr<const block> owner = {};
    std::span<const consumed_record> records = {};
    std::optional<client_error> failure = {};
  };

  [[nodiscard]] std::map<topic_partition, const consumed_record*> first_records() const {
    std::map<topic_partition, const consumed_record*> firsts;
    for (const entry& each : entries_) {
      if (!each.failure) firsts.try_emplace(each.owner->source, each.records.data());
    }
    return firsts;
  }

  std::deque<entry> entries_;
  std::size_t memory_ = 0;
  std::size_t expected_count_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
