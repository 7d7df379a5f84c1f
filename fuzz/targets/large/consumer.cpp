// The consumer, against brokers whose every answer the input chooses.
#include <kwire/consumer/consumer.hpp>

#include "batches.hpp"
#include "scripted_cluster.hpp"

namespace kwire::fuzz {
namespace {

/// Offsets 3 to 5 are aborted, 6 and 10 are markers, and 11 to 19 have been compacted away.
const std::string& served_log() {
  static const std::string log = sample_batch(1, copying_codec::type) +
                                 sample_transaction(3, false) + sample_transaction(7, true) +
                                 sample_batch(2, copying_codec::type, 20);
  return log;
}

std::int64_t first_visible(std::int64_t from, isolation_level level) {
  const bool hides_aborted = level == isolation_level::read_committed;
  for (const std::int64_t offset : {0, 1, 2, 3, 4, 5, 7, 8, 9, 20, 21, 22}) {
    const bool is_hidden = hides_aborted && offset >= 3 && offset <= 5;
    if (offset >= from && !is_hidden) return offset;
  }
  return -1;
}

class consumed_cluster : public scripted_cluster {
 public:
  explicit consumed_cluster(bytes_view input)
      : scripted_cluster(input),
        settings_{.auto_offset_reset = static_cast<offset_reset>(next() % 3),
                  .isolation_level = static_cast<isolation_level>(next() % 2),
                  .enable_mark_done = next() % 2 == 1},
        reader(
            cache, settings_, [this](fetched_records& records) { take(records); },
            is_rare() ? codec_ref() : codec_ref(codec_)) {}

  list_offsets_response answer(const list_offsets_request& request) {
    list_offsets_response response{.topics = {{.name = "t"}}};
    for (const auto& partition : request.topics.front().partitions) {
      response.topics.front().partitions.push_back(
          {.partition_index = number(partition.partition_index),
           .error_code = code(),
           .offset = number<std::int64_t>(next() % 4)});
    }
    return response;
  }

  offset_for_leader_epoch_response answer(const offset_for_leader_epoch_request& request) {
    offset_for_leader_epoch_response response{.topics = {{.topic = "t"}}};
    for (const auto& partition : request.topics.front().partitions) {
      response.topics.front().partitions.push_back(
          {code(), number(partition.partition), number(1), number<std::int64_t>(next() % 32)});
    }
    return response;
  }

  fetch_response answer(const fetch_request& request) {
    fetch_response response{
        .throttle_time_ms = number(0), .error_code = code(), .session_id = number(5)};
    response.responses.push_back({.topic = "t", .topic_id = {number(scripted_topic_id.high), 1}});
    for (const auto& [index, offset] : update_session(request)) {
      require(reader.position({"t", index}) == offset && !reader.is_paused({"t", index}),
              "a broker's session has the consumer's positions, and no other partition");
      if (request.session_epoch > 0 && is_rare()) continue;
      std::string records = served_log().substr(0, is_rare() ? std::size_t{next()} * 2 : SIZE_MAX);
      if (is_rare() && !records.empty()) records.back() ^= 1;
      response.responses.front().partitions.push_back(
          {.partition_index = number(index),
           .error_code = code(),
           .high_watermark = number<std::int64_t>(23),
           .current_leader = {number(2), number(-1)},
           .aborted_transactions = {{{7, 3}}},
           .preferred_read_replica = is_rare() ? next() % 4 : -1,
           .records = std::move(records)});
    }
    if (is_rare()) response.node_endpoints = {{.node_id = number(2), .host = "h", .rack = "r"}};
    return response;
  }

  /// One of the calls that an application may make at any time, even amid the records.
  void steer() {
    const topic_partition name{"t", next() % 3};
    const partition_offset place{name, number<std::int64_t>(next() % 24), number(-1)};
    switch (next() % 10) {
      case 0:
        return reader.assign({place});
      case 1:
        reader.unassign({name});
        return require(!reader.position(name) && !reader.end_offset(name), "nothing is left of it");
      case 2:
        return require(reader.pause(name) == reader.is_paused(name), "a pause holds");
      case 3:
        reader.resume(name);
        return require(!reader.is_paused(name), "a pause ends");
      case 4:
        if (!reader.seek(place) || place.offset < 0) return;
        return require(reader.position(name) == place.offset, "a seek sets the position");
      case 5:
        reader.seek_to_beginning(name);
        break;
      case 6:
        reader.seek_to_end(name);
        break;
      case 7:
        reader.mark_done(name, place.offset);
        return require(!reader.mark_done(name, place.offset), "a record is done once");
      case 8:
        return require(reader.drain({name}) || reader.counters(name)->in_flight > 0,
                       "only records in flight are waited for");
      default:
        reader.seek_to_time(name, number<std::int64_t>(1000));
    }
    require(!reader.position(name), "a position is unknown until it has been looked up");
  }

 private:
  using session = std::map<std::int32_t, std::int64_t>;

  const session& update_session(const fetch_request& request) {
    session& offsets = sessions_[serving];
    if (request.session_epoch == 0) offsets.clear();
    for (const auto& topic : request.topics) {
      for (const auto& each : topic.partitions) offsets[each.partition] = each.fetch_offset;
    }
    for (const auto& topic : request.forgotten_topics_data) {
      for (const std::int32_t index : topic.partitions) {
        require(offsets.erase(index) == 1, "only what a session has is forgotten");
      }
    }
    return offsets;
  }

  void take(fetched_records& records) {
    const topic_partition& name = records.partition();
    std::int64_t position = reader.position(name).value();
    for (const record_view& record : records) {
      require(!reader.is_paused(name), "a paused partition gives no record");
      require(record.offset == first_visible(position, settings_.isolation_level),
              "no record is skipped or repeated, and no marker or aborted record is given");
      position = record.offset + 1;
      require(reader.position(name) == position, "each record moves the position past it");
      if (is_rare()) steer();
      if (is_rare()) return records.put_back(record);
      if (is_rare()) return;
    }
  }

  copying_codec codec_;
  consumer_settings settings_;
  session sessions_[std::size(broker_ids)];

 public:
  consumer reader;
};

void check_consumer(bytes_view input) {
  consumed_cluster cluster(input);
  consumer& reader = cluster.reader;
  reader.assign({{{"t", 0}}, {{"t", 1}, 0}});
  while (!cluster.has_ended()) {
    if (cluster.is_rare()) cluster.steer();
    cluster.let_time_pass(reader.next_deadline());
    reader.take_errors(cluster.now, [](const consumer_error& /*error*/) {});
    require(reader.next_deadline() > cluster.now || reader.is_overdue(1, cluster.now) ||
                reader.is_overdue(2, cluster.now),
            "an event loop does not spin");
    serve(cluster, reader);
    for (const partition_offset& place : reader.positions()) {
      const std::int64_t position = reader.position(place.partition).value();
      const bool has_work = reader.counters(place.partition)->in_flight > 0;
      require(has_work ? place.offset <= position : place.offset == position,
              "what is committed is the position, or a record before it that is not done");
    }
  }
}

const registration consumer_target({"consumer", check_consumer, script_seeds});

}  // namespace
}  // namespace kwire::fuzz
