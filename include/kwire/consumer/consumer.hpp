// Reads assigned partitions: keeps their positions, plans fetches, and hands over the records.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include <kwire/cluster/detail/request_sender.hpp>
#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/cluster/outgoing.hpp>
#include <kwire/cluster/partition_offset.hpp>
#include <kwire/consumer/consumer_error.hpp>
#include <kwire/consumer/detail/fetch_progress.hpp>
#include <kwire/consumer/detail/partition_table.hpp>
#include <kwire/consumer/detail/requests.hpp>
#include <kwire/consumer/fetched_records.hpp>
#include <kwire/consumer/settings.hpp>

namespace KWIRE_NAMESPACE {

/// It knows nothing of groups: a `consumer_group_member` assigns its partitions and commits its
/// positions.
class consumer : public detail::request_sender {
 public:
  static constexpr api_range apis[] = {{api_key::list_offsets, {0, 11}},
                                       {api_key::offset_for_leader_epoch, {3, 4}},
                                       {api_key::fetch, {4, 18}}};

  /// It may gain alternatives: see `outgoing`.
  using request = std::variant<outgoing<list_offsets_request>,
                               outgoing<offset_for_leader_epoch_request>, outgoing<fetch_request>>;

  /// Borrows `cache` and `codecs`. `on_records` is called from `on_response`, and may make the
  /// calls from `assign` down to `end_offset`.
  consumer(metadata_cache& cache, consumer_settings settings,
           std::function<void(fetched_records&)> on_records, codec_ref codecs = {})
      : table_(std::move(settings), cache), on_records_(std::move(on_records)), codecs_(codecs) {}

  consumer(const consumer&) = delete;
  consumer& operator=(const consumer&) = delete;
  ~consumer() = default;

  /// Adds to the assignment. A partition without an offset starts where `auto_offset_reset` says.
  void assign(const std::vector<partition_offset>& starts) {
    for (const partition_offset& start : starts) {
      const topic_partition& name = start.partition;
      if (!table_.states.contains(name)) {
        table_.states.emplace(name, state{name, detail::topic_lease(*table_.metadata, name.topic)});
      }
      seek(start);
    }
  }

  /// Forgets these partitions and their positions. Those that are not assigned are passed over.
  void unassign(const std::vector<topic_partition>& partitions) {
    for (const topic_partition& name : partitions) {
      change(name, [&](state& /*leaving*/) { table_.states.erase(name); });
    }
  }

  // The next six are false, and do nothing, if the partition is not assigned.

  /// To an offset; without one, to where `auto_offset_reset` says.
  bool seek(const partition_offset& place) {
    return change(place.partition, [&](state& moved) {
      moved.wanted_timestamp.reset();
      moved.move_to(place.offset, place.offset < 0 ? -1 : place.leader_epoch);
    });
  }
  /// These two ask the leader, and `position` is unknown until it has answered.
  bool seek_to_beginning(const topic_partition& name) { return look_up(name, earliest_timestamp); }
  bool seek_to_end(const topic_partition& name) { return look_up(name, latest_timestamp); }
  /// To the first record at or after the time, in milliseconds since 1970, or else to the end.
  bool seek_to_time(const topic_partition& name, std::int64_t timestamp) {
    return look_up(name, (std::max)(timestamp, std::int64_t{0}));
  }
  /// Gives no more of its records until `resume`. The position stays.
  bool pause(const topic_partition& name) {
    return change(name, [](state& paused) {
      paused.is_paused = true;
      paused.asked.reset();
    });
  }
  /// Goes on after `pause`, or after an error.
  bool resume(const topic_partition& name) {
    state* found = table_.find(name);
    if (found != nullptr && std::exchange(found->is_paused, false)) found->note_success();
    return found != nullptr;
  }

  /// Whether `pause` or an error has stopped it.
  [[nodiscard]] bool is_paused(const topic_partition& name) const {
    const auto found = table_.states.find(name);
    return found != table_.states.end() && found->second.is_paused;
  }

  /// The offset of the next record to be given, once it is known. One in a topic that has been
  /// created anew since is not.
  [[nodiscard]] std::optional<std::int64_t> position(const topic_partition& name) const {
    const auto found = table_.states.find(name);
    if (found == table_.states.end() || !found->second.has_position()) return std::nullopt;
    return position_of(found->second).offset;
  }

  /// All that are known, ready to be committed.
  [[nodiscard]] std::vector<partition_offset> positions() const {
    std::vector<partition_offset> all;
    for (const auto& [name, each] : table_.states) {
      if (each.has_position()) all.push_back(position_of(each));
    }
    return all;
  }

  /// How far the partition could be read at the last fetch: the high watermark, or under
  /// read_committed the last stable offset.
  [[nodiscard]] std::optional<std::int64_t> end_offset(const topic_partition& name) const {
    const auto found = table_.states.find(name);
    if (found == table_.states.end() || found->second.end_offset < 0) return std::nullopt;
    return found->second.end_offset;
  }

  /// Lets time pass, and calls `on_error` with each new `consumer_error`. After REQUEST_TIMED_OUT
  /// the consumer keeps trying; any other error has paused its partition.
  template <class OnError>
  void take_errors(time_point now, OnError&& on_error) {
    review(now);
    for (const consumer_error& each : std::exchange(table_.errors, {})) on_error(each);
  }

  /// Whether there should be a connection to this broker.
  [[nodiscard]] bool wants(std::int32_t broker) const {
    return broker >= 0 && std::ranges::any_of(table_.states, [&](const auto& each) {
             return each.second.broker() == broker;
           });
  }

  /// What to send to this broker now. It has one request at a time.
  [[nodiscard]] std::optional<request> next_request(std::int32_t broker,
                                                    const negotiated_versions& versions,
                                                    time_point now) {
    if (broker < 0 || links_[broker].awaited) return std::nullopt;
    review(now);
    for (const need kind : {need::offset, need::validation, need::records}) {
      if (kind == need::records && now < links_[broker].pacer.allowed_at()) break;
      collect(broker, kind, now);
      if (wanted_.empty()) continue;
      const std::optional<api_version> version = choose(kind, versions);
      if (kind == need::offset && version == api_version{0}) refuse_times();
      if (version && !wanted_.empty()) return ask(broker, kind, *version, now);
      do_without(kind);
    }
    return std::nullopt;
  }

  /// Takes the response to any of its requests, in any form. One that is not awaited is ignored.
  template <class Form>
  void on_response(std::int32_t broker, const basic_list_offsets_response<Form>& response,
                   time_point now) {
    if (links_[broker].awaited != need::offset) return;
    for (const auto& topic : response.topics) {
      for (const auto& answer : topic.partitions) {
        state* asked = accept(broker, topic.name, answer.partition_index, answer.error_code, now);
        if (asked == nullptr) continue;
        const auto& of_v0 = answer.old_style_offsets;
        table_.on_offset(*asked, of_v0.empty() ? answer.offset : *of_v0.begin(), now);
      }
    }
    finish(broker, error_code::unknown_server_error, now);
  }

  template <class Form>
  void on_response(std::int32_t broker,
                   const basic_offset_for_leader_epoch_response<Form>& response, time_point now) {
    if (links_[broker].awaited != need::validation) return;
    for (const auto& topic : response.topics) {
      for (const auto& answer : topic.partitions) {
        state* asked = accept(broker, topic.topic, answer.partition, answer.error_code, now);
        if (asked != nullptr) table_.on_epoch_end(*asked, answer.leader_epoch, answer.end_offset);
      }
    }
    finish(broker, error_code::unknown_server_error, now);
  }

  /// With a `fetch_response_view`, no record is copied.
  template <class Form>
  void on_response(std::int32_t broker, const basic_fetch_response<Form>& response,
                   time_point now) {
    link& from = links_[broker];
    if (from.awaited != need::records) return;
    if (response.error_code != error_code::none) {
      if (response.error_code == error_code::fetch_session_id_not_found) from.session.abandon();
      from.session.restart();
      return finish(broker, response.error_code, now);
    }
    from.session.advance(response, table_.settings.isolation_level);
    const fetch_guard guard{this, broker, now};
    for (const auto& node : response.node_endpoints) {
      const auto rack = node.rack ? std::optional(std::string(*node.rack)) : std::nullopt;
      table_.metadata->on_broker_hint({node.node_id, std::string(node.host), node.port, rack});
    }
    for (const auto& topic : response.responses) {
      const std::string_view name = from.session.topic_name(topic.topic, topic.topic_id);
      for (const auto& answer : topic.partitions) {
        state* asked = table_.find_asked(broker, name, answer.partition_index);
        if (asked == nullptr) continue;
        from.session.tell_end_offset(*asked);
        on_fetched(broker, *asked, answer, now);
      }
    }
  }

  /// Call it for every connection that is lost or cannot be made.
  void on_disconnect(std::int32_t broker, time_point now) {
    links_[broker].session.restart();
    for (auto& [name, each] : table_.states) {
      if (broker >= 0 && each.broker() == broker && !each.asked) each.asked = broker;
    }
    finish(broker, error_code::network_exception, now);
  }

  /// Whether a request has waited so long that its connection should be closed.
  [[nodiscard]] bool is_overdue(std::int32_t broker, time_point now) const {
    const auto found = links_.find(broker);
    return found != links_.end() && now >= found->second.timeout_at;
  }

  /// When to call `take_errors` and offer the connections again, if nothing happens before.
  [[nodiscard]] time_point next_deadline() const {
    time_point first = table_.errors.empty() ? never : detail::at_once;
    for (const auto& [broker, each] : links_) {
      const time_point fetch_at = each.pacer.allowed_at();
      first = (std::min)({first, each.timeout_at, fetch_at > now_ ? fetch_at : never});
    }
    for (const auto& [name, each] : table_.states) {
      if (each.is_paused || each.asked) continue;
      first = (std::min)({first, each.report_at, each.retry_at > now_ ? each.retry_at : never});
    }
    return first;
  }

 private:
  using state = detail::partition_state;
  using need = detail::partition_need;

  struct link {
    detail::fetch_session session;
    detail::fetch_pacer pacer;
    std::optional<need> awaited;
    time_point timeout_at = never;
  };

  // These two leave the consumer in order if `on_records` throws.
  struct fetch_guard {
    consumer* owner;
    std::int32_t broker;
    time_point now;
    ~fetch_guard() { owner->finish(broker, error_code::none, now); }
  };
  struct delivery_guard {
    consumer* owner;
    ~delivery_guard() { owner->end_delivery(); }
  };

  void review(time_point now) {
    now_ = now;
    for (auto& [name, each] : table_.states) table_.review(each, now);
  }

  template <class Change>
  bool change(const topic_partition& name, const Change& apply) {
    state* found = table_.find(name);
    if (found == nullptr) return false;
    if (found == delivering_) end_delivery();
    if (found->asked) links_[*found->asked].pacer.excuse();
    apply(*found);
    return true;
  }

  bool look_up(const topic_partition& name, std::int64_t timestamp) {
    return change(name, [&](state& moved) { moved.look_up(timestamp); });
  }

  void collect(std::int32_t broker, need kind, time_point now) {
    wanted_.clear();
    for (auto& [name, each] : table_.states) {
      const bool is_free = !each.asked && now >= each.retry_at;
      if (is_free && each.broker() == broker && each.need() == kind) wanted_.push_back(&each);
    }
  }

  [[nodiscard]] std::optional<api_version> choose(need kind,
                                                  const negotiated_versions& versions) const {
    api_range spoken = apis[static_cast<std::size_t>(kind)];
    const auto lacks_id = [](const state* each) { return each->topic->id.is_zero(); };
    if (kind == need::records && std::ranges::any_of(wanted_, lacks_id)) {
      spoken.versions.max = detail::fetch_session::first_version_with_ids - 1;
    }
    return detail::choose_version(versions, spoken);
  }

  /// ListOffsets v0 finds a time only to the nearest segment.
  void refuse_times() {
    std::erase_if(wanted_, [&](state* each) {
      if (*each->wanted_timestamp < 0) return false;
      table_.fail(*each, error_code::unsupported_version,
                  "a seek to a time needs ListOffsets v1, which its broker lacks");
      return true;
    });
  }

  /// Before 2.3 a consumer may not ask where an epoch ends, and has to trust its position.
  void do_without(need kind) {
    for (state* each : wanted_) {
      if (kind == need::validation) {
        each->validated_epoch = each->leader_epoch();
      } else {
        table_.fail(*each, error_code::unsupported_version,
                    "its broker has no version of Fetch or ListOffsets in common with us");
      }
    }
  }

  request ask(std::int32_t broker, need kind, api_version version, time_point now) {
    const consumer_settings& settings = table_.settings;
    for (state* each : wanted_) {
      each->asked = broker;
      each->asked_epoch = each->leader_epoch();
    }
    link& to = links_[broker];
    to.awaited = kind;
    to.timeout_at = detail::later(now, settings.request_timeout_ms);
    if (kind == need::offset) {
      return outgoing<list_offsets_request>{broker, version,
                                            ask_for_offsets(wanted_, settings, version)};
    }
    if (kind == need::validation) {
      return outgoing<offset_for_leader_epoch_request>{broker, version,
                                                       ask_for_epoch_ends(wanted_)};
    }
    to.pacer.on_request(settings, now);
    to.timeout_at = detail::later(to.timeout_at, settings.fetch_max_wait_ms);
    return outgoing<fetch_request>{broker, version,
                                   ask_for_records(wanted_, settings, version, to.session)};
  }

  /// The partition, if the answer still counts and has no error.
  state* accept(std::int32_t broker, std::string_view topic, std::int32_t partition,
                error_code code, time_point now) {
    state* asked = table_.find_asked(broker, topic, partition);
    if (asked == nullptr) return nullptr;
    asked->asked.reset();
    if (code == error_code::none) return asked;
    table_.on_error(*asked, code, now);
    return nullptr;
  }

  /// `outcome` is for the partitions that the answer has brought nothing.
  void finish(std::int32_t broker, error_code outcome, time_point now) {
    link& from = links_[broker];
    from.awaited.reset();
    from.timeout_at = never;
    if (outcome == error_code::none) from.pacer.on_answered(now);
    for (auto& [name, each] : table_.states) {
      if (each.asked != broker) continue;
      each.asked.reset();
      if (outcome == error_code::none) {
        on_nothing_fetched(from, each);
      } else {
        table_.on_error(each, outcome, now);
      }
    }
  }

  /// That is in order at the partition's end, or if others have filled the answer.
  static void on_nothing_fetched(const link& from, state& asked) {
    from.session.tell_end_offset(asked);
    if (!from.session.is_confirmed(asked.name)) {
      asked.last_trouble = "an answer that leaves it out";
    } else if (asked.offset < asked.end_offset && !from.pacer.has_records()) {
      asked.last_trouble = "an answer without records, though the partition has more";
    } else {
      asked.note_success();
    }
  }

  template <class Form>
  void on_fetched(std::int32_t broker, state& asked,
                  const basic_fetch_response_partition<Form>& answer, time_point now) {
    using detail::fetched_bytes;
    const bytes_view bytes = answer.records ? bytes_view(*answer.records) : bytes_view();
    const fetched_bytes found = detail::judge_fetched(bytes, asked.offset);
    const std::int32_t replica = answer.preferred_read_replica;
    const bool is_sent_on = replica >= 0 && replica != broker;
    const bool has_error = answer.error_code != error_code::none;
    if (found == fetched_bytes::none && !is_sent_on && !has_error)
      return;  // `finish` deals with it.

    asked.asked.reset();
    links_[broker].pacer.excuse();
    if (has_error) return on_fetch_error(asked, answer, now);
    if (found == fetched_bytes::readable) asked.note_success();
    if (is_sent_on) table_.on_preferred_replica(asked, replica, now);
    if (found == fetched_bytes::cut_off) {
      table_.fail(asked, error_code::corrupt_message,
                  "at offset " + std::to_string(asked.offset) + ", the " +
                      std::to_string(bytes.size()) +
                      " bytes that the broker sent hold no whole batch to go on with");
    } else if (found == fetched_bytes::outdated) {
      table_.on_detour(asked, "an answer whose batches all end below the position", now);
    } else if (found == fetched_bytes::readable) {
      links_[broker].pacer.on_records();
      const bool is_committed = table_.settings.isolation_level == isolation_level::read_committed;
      deliver(asked, bytes,
              is_committed ? read_committed_filter(answer.aborted_transactions)
                           : read_committed_filter());
    }
  }

  template <class Form>
  void on_fetch_error(state& asked, const basic_fetch_response_partition<Form>& answer,
                      time_point now) {
    if (answer.error_code == error_code::offset_out_of_range) {
      return table_.on_out_of_range(asked, now);
    }
    table_.on_error(asked, answer.error_code, now);
    const bool has_new_leader = table_.metadata->on_leader_hint(
        asked.name.topic, asked.name.partition, answer.current_leader.leader_id,
        answer.current_leader.leader_epoch);
    if (has_new_leader) table_.on_detour(asked, to_string(answer.error_code), now);
  }

  void deliver(state& to, bytes_view bytes, read_committed_filter aborted) {
    to.served_turn = ++turns_;
    fetched_records records(to.name, bytes,
                            record_reader(bytes, {to.offset, std::move(aborted)}, codecs_, scratch_,
                                          table_.settings.limits));
    delivering_ = &to;
    delivery_ = &records;
    const delivery_guard guard{this};
    on_records_(records);
  }

  [[nodiscard]] partition_offset position_of(const state& each) const {
    if (&each != delivering_ || delivery_->reader_.next_offset() == each.offset) {
      return {each.name, each.offset, each.offset_epoch};
    }
    return {each.name, delivery_->reader_.next_offset(), delivery_->leader_epoch()};
  }

  void end_delivery() {
    if (delivering_ == nullptr) return;
    const partition_offset reached = position_of(*delivering_);
    state& served = *std::exchange(delivering_, nullptr);
    served.offset = reached.offset;
    served.offset_epoch = reached.leader_epoch;
    delivery_->is_closed_ = true;
    if (const result<> read = std::exchange(delivery_, nullptr)->reader_.status(); !read) {
      const bool lacks_codec = read.error().code() == errc::missing_codec;
      table_.fail(
          served,
          lacks_codec ? error_code::unsupported_compression_type : error_code::corrupt_message,
          "at offset " + std::to_string(served.offset) + ", " + read.error().message());
    }
  }

  detail::partition_table table_;
  std::function<void(fetched_records&)> on_records_;
  codec_ref codecs_;
  std::map<std::int32_t, link> links_;
  std::vector<state*> wanted_;
  byte_buffer scratch_;
  state* delivering_ = nullptr;
  fetched_records* delivery_ = nullptr;
  std::uint64_t turns_ = 0;
  time_point now_ = detail::at_once;
};

}  // namespace KWIRE_NAMESPACE
