// Which partition a record goes to.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <kwire/checksum/crc32.hpp>
#include <kwire/cluster/cluster_info.hpp>
#include <kwire/cluster/detail/seeded_random.hpp>
#include <kwire/core/detail/precondition.hpp>
#include <kwire/core/nullable.hpp>

namespace KWIRE_NAMESPACE {

class producer;

/// In place of a partition: leaves the choice to whoever comes next, and last to the sticky one.
inline constexpr std::int32_t any_partition = -1;

namespace detail {

/// Of up to four bytes. With a loop, GCC would not make one load of a whole word.
KWIRE_INLINE constexpr std::uint32_t little_endian_word(std::string_view bytes) noexcept {
  std::uint32_t word = 0;
  if (!bytes.empty()) word |= std::uint32_t{static_cast<unsigned char>(bytes[0])};
  if (bytes.size() > 1) word |= std::uint32_t{static_cast<unsigned char>(bytes[1])} << 8;
  if (bytes.size() > 2) word |= std::uint32_t{static_cast<unsigned char>(bytes[2])} << 16;
  if (bytes.size() > 3) word |= std::uint32_t{static_cast<unsigned char>(bytes[3])} << 24;
  return word;
}

constexpr std::uint32_t murmur2(std::string_view bytes) noexcept {
  constexpr std::uint32_t multiplier = 0x5bd1e995;
  std::uint32_t hash = 0x9747b28c ^ static_cast<std::uint32_t>(bytes.size());
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    const std::uint32_t word = little_endian_word({bytes.data(), 4}) * multiplier;
    hash = (hash * multiplier) ^ ((word ^ (word >> 24)) * multiplier);
  }
  if (!bytes.empty()) hash = (hash ^ little_endian_word(bytes)) * multiplier;
  hash = (hash ^ (hash >> 13)) * multiplier;
  return hash ^ (hash >> 15);
}

constexpr std::int32_t partition_of(std::uint32_t hash, std::int32_t partition_count) noexcept {
  precondition(partition_count > 0, "a topic has at least one partition");
  return static_cast<std::int32_t>(hash % static_cast<std::uint32_t>(partition_count));
}

}  // namespace detail

/// The Java client's choice. A null key gives `any_partition`.
[[nodiscard]] constexpr std::int32_t murmur2_partition(nullable<any_bytes> key,
                                                       std::int32_t partition_count) noexcept {
  if (!key) return any_partition;
  return detail::partition_of(detail::murmur2(*key) & INT32_MAX, partition_count);
}

/// librdkafka's choice (`consistent_random`). A null or empty key gives `any_partition`.
[[nodiscard]] constexpr std::int32_t crc32_partition(nullable<any_bytes> key,
                                                     std::int32_t partition_count) noexcept {
  if (!key || key->empty()) return any_partition;
  return detail::partition_of(crc32(*key), partition_count);
}

/// Sarama's choice. A null key gives `any_partition`.
[[nodiscard]] constexpr std::int32_t fnv1a_partition(nullable<any_bytes> key,
                                                     std::int32_t partition_count) noexcept {
  if (!key) return any_partition;
  std::uint32_t hash = 0x811c9dc5;
  for (const char byte : *key) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x01000193;
  // Sarama reads the hash as signed, and drops the sign of the remainder.
  return detail::partition_of(hash > INT32_MAX ? 0 - hash : hash, partition_count);
}

/// For the records of one topic that have no key. As in the Java client, it gives a partition
/// about one batch's worth of bytes and then moves on, so batches are full and the load is even.
class sticky_partitioner {
 public:
  /// It moves on after about `batch_size` bytes. Equal seeds give equal choices.
  sticky_partitioner(std::size_t batch_size, std::uint64_t seed) noexcept
      : batch_size_(batch_size), random_(seed) {}

  /// The partition for the next record, or `any_partition` when it is time to `choose`.
  [[nodiscard]] std::int32_t current() const noexcept { return current_; }

  /// Picks at random among the partitions that have a leader, or else among all. If `backlogs`
  /// says how many batches wait for each partition, a longer queue is picked less often.
  std::int32_t choose(std::span<const partition_info> partitions,
                      std::span<const std::size_t> backlogs = {}) noexcept {
    detail::precondition(!partitions.empty(), "a topic has at least one partition");
    detail::precondition(backlogs.empty() || backlogs.size() == partitions.size(),
                         "there must be one backlog for each partition, or none");
    const auto backlog = [&](std::size_t index) { return backlogs.empty() ? 0 : backlogs[index]; };
    return choose_among(partitions, partitions.size(), backlog);
  }

  /// Says how much the current partition's batch has grown.
  void on_append(std::size_t size) noexcept {
    bytes_ += size;
    if (bytes_ / 2 >= batch_size_) current_ = any_partition;
  }

  /// Says that the next record, of `size` bytes, needs a new batch: the best time to move on.
  void on_batch_end(std::size_t size) noexcept {
    if (bytes_ + size > batch_size_) current_ = any_partition;
  }

 private:
  friend producer;

  /// Looks at `count` neighbours from a random start, and at all only if none of those has a
  /// leader.
  template <class Backlog>
  std::int32_t choose_among(std::span<const partition_info> partitions, std::size_t count,
                            const Backlog& backlog) {
    const std::size_t size = partitions.size();
    count = (std::min)(count, size);
    const std::size_t start = count == size ? 0 : random_.below(size);
    const auto index_at = [&](std::size_t step) { return (start + step) % size; };

    std::size_t longest = 0;
    for (std::size_t step = 0; step < count; ++step) {
      longest = (std::max)(longest, backlog(index_at(step)));
    }
    const auto weight = [&](std::size_t step) -> std::uint64_t {
      return partitions[index_at(step)].leader < 0 ? 0 : longest - backlog(index_at(step)) + 1;
    };
    std::uint64_t total = 0;
    for (std::size_t step = 0; step < count; ++step) total += weight(step);
    if (total == 0 && count < size) return choose_among(partitions, size, backlog);

    std::size_t chosen = 0;
    if (total == 0) {
      chosen = random_.below(size);
    } else {
      std::uint64_t left = random_.below(total);
      while (left >= weight(chosen)) left -= weight(chosen++);
    }
    bytes_ = 0;
    return current_ = static_cast<std::int32_t>(index_at(chosen));
  }

  std::size_t batch_size_;
  detail::seeded_random random_;
  std::size_t bytes_ = 0;
  std::int32_t current_ = any_partition;
};

}  // namespace KWIRE_NAMESPACE
