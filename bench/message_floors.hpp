// Hand-written loops for one message at one version, with bounds checks: what no codec can beat.
// The readers add up the checksum as they go and store nothing. None handles a tag or a null array.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "message_workloads.hpp"

namespace kwire::bench::floor {

/// After a failure it is empty, and gives zeros.
class input {
 public:
  explicit input(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  [[nodiscard]] std::uint64_t sum() const { return failed_ ? 0 : sum_.total; }

  /// One check for the run of fields.
  template <class... T>
  KWIRE_INLINE void add() {
    if (has((sizeof(T) + ...))) (sum_.add(take<T>()), ...);
  }

  /// A length or count; null counts as zero.
  KWIRE_INLINE std::size_t length() {
    std::size_t prefix = 0;
    for (int shift = 0; shift < 35 && has(1); shift += 7) {
      const auto byte = static_cast<unsigned char>(*at_++);
      prefix |= std::size_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return prefix > 0 && has(prefix - 1) ? prefix - 1 : 0;
    }
    return fail();
  }

  KWIRE_INLINE void add_bytes() {
    const std::size_t size = length();
    sum_.add(size);
    at_ += size;
  }

  KWIRE_INLINE void add_numbers() {
    const std::size_t count = length();
    if (!has(count * 4)) return;
    for (std::size_t i = 0; i < count; ++i) sum_.add(take<std::int32_t>());
  }

  KWIRE_INLINE void no_tags() {
    if (has(1) && *at_++ != 0) fail();
  }

 private:
  template <class T>
  KWIRE_INLINE T take() {
    at_ += sizeof(T);
    return detail::load<T>(at_ - sizeof(T));
  }

  KWIRE_INLINE bool has(std::size_t size) {
    if (size <= static_cast<std::size_t>(end_ - at_)) [[likely]] {
      return true;
    }
    return fail() != 0;
  }

  KWIRE_INLINE std::size_t fail() {
    failed_ = true;
    at_ = end_;
    return 0;
  }

  const char* at_;
  const char* end_;
  checksum sum_;
  bool failed_ = false;
};

/// Writes in one pass into room that is large enough already, and checks that it is.
class output {
 public:
  explicit output(std::span<char> room)
      : first_(room.data()), at_(first_), end_(at_ + room.size()) {}

  [[nodiscard]] std::string_view bytes() const { return {first_, at_}; }

  template <class... T>
  KWIRE_INLINE void put(T... values) {
    if (has((sizeof(T) + ...))) ((at_ = detail::store(at_, values)), ...);
  }

  KWIRE_INLINE bool put_length(std::size_t count, std::size_t bytes_behind = 0) {
    if (!has(5 + bytes_behind)) return false;
    at_ = detail::store_varint(at_, static_cast<std::uint32_t>(count + 1));
    return true;
  }

  KWIRE_INLINE void put_text(std::string_view text) {
    if (put_length(text.size(), text.size())) at_ = detail::copy_bytes(at_, text);
  }

  KWIRE_INLINE void put_numbers(std::span<const std::int32_t> numbers) {
    if (!put_length(numbers.size(), numbers.size_bytes())) return;
    for (const std::int32_t number : numbers) at_ = detail::store(at_, number);
  }

 private:
  [[nodiscard]] KWIRE_INLINE bool has(std::size_t size) const {
    return size <= static_cast<std::size_t>(end_ - at_);
  }

  char* first_;
  char* at_;
  char* end_;
};

using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
inline constexpr i8 no_tags = 0;

inline std::uint64_t read(metadata_work /*work*/, std::string_view bytes) {
  input in(bytes);
  in.add<i32>();
  for (std::size_t brokers = in.length(); brokers > 0; --brokers) {
    in.add<i32>();
    in.add_bytes();
    in.add<i32>();
    in.add_bytes();
    in.no_tags();
  }
  in.add_bytes();
  in.add<i32>();
  for (std::size_t topics = in.length(); topics > 0; --topics) {
    in.add<i16>();
    in.add_bytes();
    in.add<i64, i64, i8>();
    for (std::size_t partitions = in.length(); partitions > 0; --partitions) {
      in.add<i16, i32, i32, i32>();
      in.add_numbers();
      in.add_numbers();
      in.add_numbers();
      in.no_tags();
    }
    in.add<i32>();
    in.no_tags();
  }
  in.no_tags();
  return in.sum();
}

inline std::uint64_t read(fetch_work /*work*/, std::string_view bytes) {
  input in(bytes);
  in.add<i32, i32, i32, i8, i32, i32>();
  for (std::size_t topics = in.length(); topics > 0; --topics) {
    in.add<i64, i64>();
    for (std::size_t partitions = in.length(); partitions > 0; --partitions) {
      in.add<i32, i32, i64, i32, i64, i32>();
      in.no_tags();
    }
    in.no_tags();
  }
  for (std::size_t forgotten = in.length(); forgotten > 0; --forgotten) {
    in.add<i64, i64>();
    in.add_numbers();
    in.no_tags();
  }
  in.add_bytes();
  in.no_tags();
  return in.sum();
}

inline std::uint64_t read(produce_work /*work*/, std::string_view bytes) {
  input in(bytes);
  in.add_bytes();
  in.add<i16, i32>();
  for (std::size_t topics = in.length(); topics > 0; --topics) {
    in.add_bytes();
    for (std::size_t partitions = in.length(); partitions > 0; --partitions) {
      in.add<i32>();
      in.add_bytes();
      in.no_tags();
    }
    in.no_tags();
  }
  in.no_tags();
  return in.sum();
}

inline std::string_view write(const metadata_response& response, std::span<char> room) {
  output out(room);
  out.put(response.throttle_time_ms);
  out.put_length(response.brokers.size());
  for (const auto& broker : response.brokers) {
    out.put(broker.node_id);
    out.put_text(broker.host);
    out.put(broker.port);
    out.put_text(*broker.rack);
    out.put(no_tags);
  }
  out.put_text(*response.cluster_id);
  out.put(response.controller_id);
  out.put_length(response.topics.size());
  for (const auto& topic : response.topics) {
    out.put(topic.error_code);
    out.put_text(*topic.name);
    out.put(topic.topic_id.high, topic.topic_id.low, static_cast<i8>(topic.is_internal));
    out.put_length(topic.partitions.size());
    for (const auto& partition : topic.partitions) {
      out.put(partition.error_code, partition.partition_index, partition.leader_id,
              partition.leader_epoch);
      out.put_numbers(partition.replica_nodes);
      out.put_numbers(partition.isr_nodes);
      out.put_numbers(partition.offline_replicas);
      out.put(no_tags);
    }
    out.put(topic.topic_authorized_operations, no_tags);
  }
  out.put(no_tags);
  return out.bytes();
}

inline std::string_view write(const fetch_request& request, std::span<char> room) {
  output out(room);
  out.put(request.max_wait_ms, request.min_bytes, request.max_bytes, request.isolation_level,
          request.session_id, request.session_epoch);
  out.put_length(request.topics.size());
  for (const auto& topic : request.topics) {
    out.put(topic.topic_id.high, topic.topic_id.low);
    out.put_length(topic.partitions.size());
    for (const auto& partition : topic.partitions) {
      out.put(partition.partition, partition.current_leader_epoch, partition.fetch_offset,
              partition.last_fetched_epoch, partition.log_start_offset,
              partition.partition_max_bytes, no_tags);
    }
    out.put(no_tags);
  }
  out.put_length(0);
  out.put_text(request.rack_id);
  out.put(no_tags);
  return out.bytes();
}

}  // namespace kwire::bench::floor
