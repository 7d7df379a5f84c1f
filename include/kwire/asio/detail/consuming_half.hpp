// A consumer and its group member, which fetch ahead and commit only what has been given.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <kwire/asio/detail/client_context.hpp>
#include <kwire/asio/detail/fetched_topics.hpp>
#include <kwire/asio/detail/record_queue.hpp>
#include <kwire/asio/detail/uncommitted_input.hpp>
#include <kwire/asio/detail/whole_topics.hpp>
#include <kwire/consumer/consumer.hpp>
#include <kwire/group/member.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Unlike `pause`, holding back costs nothing for each partition, and wastes no fetch in flight.
class holdable_consumer : public consumer {
 public:
  using consumer::consumer;

  [[nodiscard]] std::optional<request> next_request(std::int32_t broker,
                                                    const negotiated_versions& versions,
                                                    time_point now) {
    if (is_held) return std::nullopt;
    return consumer::next_request(broker, versions, now);
  }

  bool is_held = false;
};

class consuming_half {
 public:
  using outcome = result<void, client_error>;

  explicit consuming_half(client_context& context)
      : context_(&context),
        consumer_(
            context.network.metadata(), context.settings.consumer,
            [this](fetched_records& records) { on_records(records); }, context.codecs),
        whole_topics_(context.network.metadata(), context.settings.consumer.default_api_timeout_ms),
        fetched_topics_(context.network.metadata()) {
    if (context.settings.member.group_id.empty()) return;
    member_.emplace(context.network.metadata(), context.settings.member, own_listener());
  }

  [[nodiscard]] consumer& reader() noexcept { return consumer_; }
  [[nodiscard]] consumer_group_member* member() noexcept { return member_ ? &*member_ : nullptr; }
  [[nodiscard]] const std::set<topic_partition>& assignment() const noexcept { return assigned_; }

  void set_listener(rebalance_listener listener) {
    listener_ = std::make_shared<const rebalance_listener>(std::move(listener));
  }

  outcome subscribe(std::vector<std::string> topics) {
    if (outcome allowed = check_mode(mode::subscribed); !allowed) return allowed;
    const mode next = topics.empty() ? mode::idle : mode::subscribed;
    outcome changed = member_ ? member_->subscribe(std::move(topics)) : whole_topics_.set(topics);
    if (!changed) return changed;
    if (!member_) keep_only([&](const auto& name) { return whole_topics_.contains(name.topic); });
    enter(next);
    return {};
  }

  outcome subscribe_pattern(topic_pattern pattern) {
    if (!member_) return not_allowed_now("a subscription by pattern needs a group_id");
    if (outcome allowed = check_mode(mode::subscribed); !allowed) return allowed;
    outcome changed = member_->subscribe_pattern(std::move(pattern));
    if (changed) enter(mode::subscribed);
    return changed;
  }

  outcome assign(const std::vector<partition_offset>& starts) {
    if (outcome allowed = check_mode(mode::assigned); !allowed) return allowed;
    std::set<topic_partition> names;
    for (const partition_offset& start : starts) {
      if (outcome valid = check_subscribable(start.partition.topic); !valid) return valid;
      names.insert(start.partition);
    }
    chosen_starts_.clear();
    std::vector<partition_offset> added;
    for (const partition_offset& start : starts) {
      if (!assigned_.contains(start.partition)) {
        added.push_back(start);
        if (member_ && start.offset >= 0) chosen_starts_[start.partition] = start;
      } else if (start.offset >= 0) {
        seek(start);
      }
    }
    enter(names.empty() ? mode::idle : mode::assigned);
    if (!member_) {
      keep_only([&](const topic_partition& name) { return names.contains(name); });
      on_assigned(added);
      return {};
    }
    if (!names.empty()) return member_->set_assignment({names.begin(), names.end()});
    member_->leave();
    return {};
  }

  bool seek(const partition_offset& place) {
    hand_back({place.partition});
    return consumer_.seek(place);
  }

  bool seek_to_time(const topic_partition& name, std::int64_t timestamp) {
    hand_back({name});
    if (timestamp == earliest_timestamp) return consumer_.seek_to_beginning(name);
    if (timestamp == latest_timestamp) return consumer_.seek_to_end(name);
    return consumer_.seek_to_time(name, timestamp);
  }

  bool pause(const topic_partition& name) {
    hand_back({name});
    return consumer_.pause(name);
  }

  /// Just past what has been given.
  [[nodiscard]] std::vector<partition_offset> positions() const {
    std::vector<partition_offset> given = consumer_.positions();
    queue_.rewind(given);
    return given;
  }

  [[nodiscard]] std::optional<std::int64_t> lag(const topic_partition& name) const {
    const std::optional<std::int64_t> end = consumer_.end_offset(name);
    const std::optional<std::int64_t> fetched = consumer_.position(name);
    if (!end || !fetched) return std::nullopt;
    return (std::max)(*end - queue_.first_offset(name).value_or(*fetched), std::int64_t{0});
  }

  void consume(operation_id id, std::size_t most, time_point deadline = never) {
    operation_table& operations = context_->operations;
    if (is_awaited()) return operations.fail(id, not_allowed_now("another consume is under way"));
    if (!is_attached_) {
      return operations.fail(id, not_allowed_now("subscribe or assign has to come before consume"));
    }
    if (most == 0) {
      return operations.fail(
          id, {error_code::invalid_request, "max_records is 0", local_error::bad_argument});
    }
    asked_ = {id, most, context_->refusals, deadline};
  }

  [[nodiscard]] bool is_consume(operation_id id) const noexcept { return id == asked_.id; }

  void commit(operation_id id, std::vector<partition_offset> offsets) {
    operation_table& operations = context_->operations;
    if (!member_) return operations.fail(id, not_allowed_now("a commit needs a group_id"));
    if (offsets.empty() && !member_->fatal_error()) return operations.finish<void>(id, {});
    attach();
    const auto on_done = [&operations, id](const outcome& done) { operations.finish(id, done); };
    const outcome accepted =
        member_->commit(std::move(offsets), std::chrono::steady_clock::now(), on_done);
    if (!accepted) operations.fail(id, accepted.error());
  }

  /// What an automatic commit stores.
  [[nodiscard]] std::vector<partition_offset> chosen_positions() const {
    const auto listener = listener_;
    return listener && listener->positions ? listener->positions() : positions();
  }

  /// Whether transactions make the automatic commits. The member then makes none, and a revocation
  /// waits for the transaction.
  [[nodiscard]] bool is_transacting() const noexcept {
    const client_settings& settings = context_->settings;
    return member_ && settings.producer.transactional_id && settings.member.enable_auto_commit;
  }

  [[nodiscard]] uncommitted_input& uncommitted() noexcept { return uncommitted_; }

  /// Makes `consume` give again what it has given since the last transaction that was committed.
  void rewind_uncommitted() {
    for (const auto& [name, start] : uncommitted_.take_back()) seek(start);
  }

  /// Drops what it has of topics that have been created anew. Call it whenever the metadata may
  /// have changed, or a seek or a commit could carry an old offset into the new topic.
  void forget_replaced_topics() {
    const std::set<std::string> topics = fetched_topics_.take_replaced();
    if (topics.empty()) return;
    const auto is_gone = [&](const topic_partition& name) { return topics.contains(name.topic); };
    queue_.drop(is_gone, [](const auto&... /*dropped*/) {});
    uncommitted_.forget(is_gone);
  }

  /// Ends any `consume`, and fetches no more.
  void stop(const client_error& reason) {
    is_stopping_ = true;
    context_->operations.fail(asked_.id, reason);
  }

  /// Commits, if that is automatic, and leaves the group. If output has failed, any record that
  /// was given may be its source, so only marks can still vouch for one.
  void leave(bool is_output_stored) {
    withholds_offsets_ = !is_output_stored && !marks_done();
    is_leaving_ = true;
    mode_ = mode::idle;
    if (member_) member_->leave();
  }

  /// Nothing until it has left. Then the first error on the way, if any.
  [[nodiscard]] std::optional<outcome> departure() const {
    if (!is_leaving_ || (member_ && !member_->has_left())) return std::nullopt;
    if (is_attached_ && member_ && member_->fatal_error()) return *member_->fatal_error();
    return departure_;
  }

  void take_turn(time_point now) {
    if (!is_attached_) return;
    if (member_) {
      take_group_turn(now);
    } else if (!is_stopping_) {
      follow_whole_topics(now);
    }
    take_consumer_errors(now);
    if (is_awaited()) answer(now);
    consumer_.is_held = is_stopping_ || queue_.memory() >= fetch_ahead();
    held_since_ = consumer_.is_held ? (std::min)(held_since_, now) : never;
  }

  [[nodiscard]] time_point next_deadline() const {
    if (is_stopping_) return never;
    return (std::min)(whole_topics_.next_deadline(), is_awaited() ? asked_.deadline : never);
  }

 private:
  enum class mode : std::uint8_t { idle, subscribed, assigned };

  struct consume_call {
    operation_id id = {};
    std::size_t most = 0;
    std::uint64_t refusals_before = 0;
    time_point deadline = never;
  };

  [[nodiscard]] bool is_awaited() const { return context_->operations.contains(asked_.id); }

  static std::size_t as_size(std::int32_t setting) noexcept {
    return static_cast<std::size_t>((std::max)(setting, 1));
  }

  /// No fetch starts while this much is waiting to be given.
  [[nodiscard]] std::size_t fetch_ahead() const noexcept {
    return as_size(context_->settings.consumer.max_partition_fetch_bytes);
  }

  /// Records can be a thousand times their size on the wire, so not all may be taken. Each
  /// partition still gets a share, or the last in the answer would never move.
  void on_records(fetched_records& records) {
    forget_replaced_topics();
    fetched_topics_.on_records(records.partition().topic);
    const std::size_t budget =
        4 * (std::max)(as_size(context_->settings.consumer.fetch_max_bytes), fetch_ahead());
    const std::size_t left = budget - (std::min)(budget, queue_.memory());
    queue_.add(records, (std::max)(left, fetch_ahead()));
  }

  void attach() {
    if (std::exchange(is_attached_, true)) return;
    context_->network.attach(consumer_);
    if (member_) context_->network.attach(*member_);
  }

  outcome check_mode(mode wanted) const {
    if (member_ && member_->fatal_error()) return *member_->fatal_error();
    const bool is_free = mode_ == mode::idle && (!member_ || member_->has_left());
    if (is_free || last_mode_ == wanted || last_mode_ == mode::idle) return {};
    return not_allowed_now("a client cannot both subscribe and be assigned partitions by hand");
  }

  void enter(mode next) {
    attach();
    mode_ = next;
    if (next != mode::idle) last_mode_ = next;
  }

  /// Makes it as if the records that wait for these partitions had never been fetched.
  void hand_back(const std::set<topic_partition>& names) {
    std::map<topic_partition, partition_offset> starts;
    const auto on_dropped = [&](const topic_partition& name, auto records) {
      starts.try_emplace(name, partition_offset{name, records[0].offset, records[0].leader_epoch});
      for (const consumed_record& each : records) consumer_.mark_done(name, each.offset);
    };
    queue_.drop([&](const topic_partition& name) { return names.contains(name); }, on_dropped);
    for (const auto& [name, start] : starts) consumer_.seek(start);
  }

  [[nodiscard]] bool marks_done() const noexcept {
    return context_->settings.consumer.enable_mark_done;
  }

  bool on_revoking(const std::vector<topic_partition>& names) {
    if (marks_done() || is_transacting()) hand_back({names.begin(), names.end()});
    const bool awaits_commit = is_transacting() && !is_leaving_ && uncommitted_.has_any_of(names);
    const bool is_drained = consumer_.drain(names) && !awaits_commit;
    const auto listener = listener_;
    if (!listener || !listener->on_revoking || context_->is_stopped) return is_drained;
    return listener->on_revoking(names) && is_drained;
  }

  rebalance_listener own_listener() {
    const auto give_up = [this](auto callback) {
      return [this, callback](const std::vector<topic_partition>& names) {
        tell(callback, names);
        unassign(names);
      };
    };
    return {.on_assigned = [this](const auto& starts) { on_assigned(starts); },
            .on_revoked = give_up(&rebalance_listener::on_revoked),
            .on_lost = give_up(&rebalance_listener::on_lost),
            .positions = [this] { return offsets_to_commit(); },
            .on_revoking = [this](const auto& names) { return on_revoking(names); }};
  }

  template <class Callback, class Partitions>
  void tell(Callback rebalance_listener::* callback, const Partitions& partitions) {
    const auto listener = listener_;  // The callback may replace it.
    if (listener && (*listener).*callback && !context_->is_stopped) {
      ((*listener).*callback)(partitions);
    }
  }

  [[nodiscard]] std::vector<partition_offset> offsets_to_commit() const {
    if (context_->is_stopped || is_transacting() || withholds_offsets_) return {};
    return chosen_positions();
  }

  void on_assigned(std::vector<partition_offset> starts) {
    if (starts.empty()) return;
    for (partition_offset& start : starts) {
      if (auto chosen = chosen_starts_.extract(start.partition)) start = std::move(chosen.mapped());
      assigned_.insert(start.partition);
    }
    consumer_.assign(starts);
    if (member_) tell(&rebalance_listener::on_assigned, starts);
  }

  void unassign(const std::vector<topic_partition>& names) {
    consumer_.unassign(names);
    for (const topic_partition& name : names) {
      assigned_.erase(name);
      uncommitted_.on_unassigned(name);
    }
    queue_.drop([&](const topic_partition& name) { return !assigned_.contains(name); },
                [](const auto&... /*dropped*/) {});
  }

  template <class Predicate>
  void keep_only(const Predicate& is_kept) {
    std::vector<topic_partition> leaving(assigned_.begin(), assigned_.end());
    std::erase_if(leaving, is_kept);
    unassign(leaving);
  }

  void take_group_turn(time_point now) {
    // Unless they are marked, only asking for more records says that the last are dealt with.
    if (is_awaited() || marks_done() || mode_ == mode::idle) member_->poll(now);
    member_->take_errors(now, [this](const client_error& failure) {
      if (is_leaving_ && departure_) departure_ = failure;
      queue_.add(failure);
    });
  }

  void follow_whole_topics(time_point now) {
    const whole_topics::news news = whole_topics_.take_news(now);
    if (!news.removed.empty()) unassign(news.removed);
    on_assigned(news.first_seen);
    on_assigned(news.added);
    for (const partition_offset& each : news.added) consumer_.seek_to_beginning(each.partition);
    for (const client_error& failure : news.errors) queue_.add(failure);
  }

  void take_consumer_errors(time_point now) {
    // A partition that was not asked for cannot have been left waiting by its broker. After a short
    // hold it was asked soon enough, so its timeout is real.
    const std::chrono::milliseconds timeout = context_->settings.consumer.default_api_timeout_ms;
    if (held_since_ != never && now >= later(held_since_, timeout / 2)) {
      excused_until_ = later(now, timeout);
    }
    consumer_.take_errors(now, [&](const consumer_error& each) {
      const bool is_timeout = each.error.code() == error_code::request_timed_out;
      if (!is_timeout || now > excused_until_) queue_.add(each.error);
    });
  }

  void answer(time_point now) {
    operation_table& operations = context_->operations;
    const client_error* refusal = context_->refusal();
    if (!queue_.empty()) {
      const auto on_given = [this](const topic_partition& name, const consumed_record& first) {
        if (!is_transacting()) return;
        uncommitted_.on_given({name, first.offset, first.leader_epoch});
      };
      operations.finish<consumed_records>(asked_.id, queue_.take(asked_.most, on_given));
    } else if (member_ && member_->fatal_error()) {
      operations.fail(asked_.id, *member_->fatal_error());
    } else if (refusal != nullptr && asked_.refusals_before != context_->refusals) {
      operations.fail(asked_.id, *refusal);
    } else if (now >= asked_.deadline) {
      operations.finish<consumed_records>(asked_.id, consumed_records());
    }
  }

  client_context* context_;
  holdable_consumer consumer_;
  std::optional<consumer_group_member> member_;
  whole_topics whole_topics_;
  fetched_topics fetched_topics_;
  std::shared_ptr<const rebalance_listener> listener_;

  std::set<topic_partition> assigned_;
  std::map<topic_partition, partition_offset> chosen_starts_;  // They replace committed offsets.
  record_queue queue_;
  uncommitted_input uncommitted_;
  consume_call asked_;
  outcome departure_;
  time_point held_since_ = never;
  time_point excused_until_ = at_once;  // No timeout of a partition is reported before then.
  mode mode_ = mode::idle;
  mode last_mode_ = mode::idle;
  bool is_attached_ = false;
  bool is_stopping_ = false;
  bool is_leaving_ = false;
  bool withholds_offsets_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
