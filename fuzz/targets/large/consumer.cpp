// The consumer, on a test cluster whose faults and lies the input chooses.
#include <kwire/consumer/consumer.hpp>

#include "batches.hpp"
#include "lying_cluster.hpp"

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

class consumed_cluster : public lying_cluster {
 public:
  explicit consumed_cluster(bytes_view input)
      : lying_cluster(input),
        settings_{.auto_offset_reset = static_cast<offset_reset>(next() % 3),
                  .isolation_level = static_cast<isolation_level>(next() % 2),
                  .enable_mark_done = next() % 2 == 1},
        reader(
            network.metadata(), settings_, [this](fetched_records& records) { take(records); },
            is_rare() ? codec_ref() : codec_ref(codec)) {
    require(cluster.bootstrap_servers().ends_with(":9093"), "`confuses_brokers` knows the ports");
    attach(reader);
    on_request = [this](std::int32_t broker, const request_frame& frame) {
      has_confused_brokers_ = has_confused_brokers_ || confuses_brokers();
      if (frame.header.key != api_key::fetch) return;
      update_session(sessions_[broker], must(decode_body<fetch_request>(frame), "it can be read"));
    };
    lie_in<list_offsets_response, offset_for_leader_epoch_response>();
    for (const std::int32_t broker : {1, 2}) {
      const auto replace = [this, broker](fetch_response& response, api_version version) {
        response = serve_log(sessions_[broker], version);
      };
      edit_each<fetch_response>(replace, broker);
    }
  }

  void take_due_turns() {
    for (int turns = 0; turns == 0 || network.next_deadline() <= now; ++turns) {
      require(turns < 20, "an event loop does not spin");
      reader.take_errors(now, [](const consumer_error& /*error*/) {});
      cluster.run_for({});
    }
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

  /// A test cluster compacts nothing and damages no batch, so the records come from here.
  fetch_response serve_log(const session& offsets, api_version version) {
    fetch_response response{.throttle_time_ms = number(0)};
    if (version.value >= 7) response = {number(0), code(), number(5)};
    fetch_response_topic& topic = response.responses.emplace_back();
    topic.topic = "t";
    topic.topic_id = cluster.find_topic("t")->id;
    topic.topic_id.high = number(topic.topic_id.high);
    for (const auto& each : offsets) {
      if (is_rare()) continue;
      std::string records = served_log().substr(0, is_rare() ? std::size_t{next()} * 2 : SIZE_MAX);
      if (is_rare() && !records.empty()) records.back() ^= 1;
      topic.partitions.push_back({.partition_index = number(each.first),
                                  .error_code = code(),
                                  .high_watermark = number<std::int64_t>(23),
                                  .aborted_transactions = {{{7, 3}}},
                                  .records = std::move(records)});
      fetch_response_partition& added = topic.partitions.back();
      if (version.value >= 11 && is_rare()) added.preferred_read_replica = next() % 4;
      if (version.value >= 12) added.current_leader = {number(2), number(-1)};
    }
    if (version.value >= 16 && is_rare()) {
      response.node_endpoints = {{.node_id = number(2), .host = "h", .rack = "r"}};
    }
    return response;
  }

  /// Whether Metadata has lied about where a broker is. Broker 1 is at port 9092, and 2 at 9093.
  bool confuses_brokers() {
    const auto is_misplaced = [](const broker_info& each) {
      return each.port != std::int64_t{9091} + each.id;
    };
    return std::ranges::any_of(network.metadata().brokers(), is_misplaced);
  }

  void update_session(session& offsets, const fetch_request& request) const {
    if (request.session_epoch <= 0) offsets.clear();
    for (const auto& topic : request.topics) {
      for (const auto& each : topic.partitions) offsets[each.partition] = each.fetch_offset;
    }
    for (const auto& topic : request.forgotten_topics_data) {
      for (const std::int32_t index : topic.partitions) {
        require(offsets.erase(index) == 1 || has_confused_brokers_,
                "only what a session has is forgotten");
      }
    }
    if (has_confused_brokers_) return;  // A session may then go on at a broker that never had it.
    for (const auto& [index, offset] : offsets) {
      require(reader.position({"t", index}) == offset && !reader.is_paused({"t", index}),
              "a broker's session has the consumer's positions, and no other partition");
    }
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

  consumer_settings settings_;
  std::map<std::int32_t, session> sessions_;  ///< By broker.
  bool has_confused_brokers_ = false;

 public:
  consumer reader;
};

void check_consumer(bytes_view input) {
  consumed_cluster cluster(input);
  consumer& reader = cluster.reader;
  reader.assign({{{"t", 0}}, {{"t", 1}, 0}});
  while (!cluster.has_ended()) {
    if (cluster.is_rare()) cluster.steer();
    cluster.sleep();
    cluster.take_due_turns();
    cluster.serve();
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
