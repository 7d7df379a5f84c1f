// Runs a coordinator for each partition of an internal topic that this broker leads.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <kwire/broker/detail/appender.hpp>
#include <kwire/broker/detail/context.hpp>
#include <kwire/cluster/coordinator_io.hpp>
#include <kwire/record/batch_reader.hpp>

namespace KWIRE_NAMESPACE::detail {

template <class Request>
using answer_to = result<response_to<owning_of<Request>>, broker_error>;

/// A coordinator loads its partition when all that it holds is committed, and is dropped when the
/// leader epoch ends.
template <class Coordinator>
class hosted_coordinators {
 public:
  using message = decltype(std::declval<Coordinator&>().next_response()->message);

  struct shard {
    partition_id home;
    std::int32_t leader_epoch = -1;
    std::int64_t loads_up_to = 0;
    std::optional<Coordinator> coordinator = {};
    /// Why there is no coordinator.
    error_code refusal = error_code::coordinator_load_in_progress;
    /// By token. Each is called with its response, or with null if the coordinator goes.
    std::map<std::uint64_t, std::function<void(message*)>> askers = {};
    timer_queue::handle timer = {never, 0};
    bool is_draining = false;
  };
  using shard_pointer = std::shared_ptr<shard>;

  /// Makes the coordinator for a leader epoch.
  std::function<Coordinator(std::int32_t leader_epoch)> make;
  /// Takes what a coordinator gives besides writes and responses. Returns whether there was any.
  std::function<bool(const shard_pointer&)> drain_more;

  hosted_coordinators(broker_context& context, appender& writer, std::string_view topic) noexcept
      : context_(context), appender_(writer), topic_(topic) {}

  [[nodiscard]] const std::map<std::int32_t, shard_pointer>& shards() const noexcept {
    return shards_;
  }

  /// -1 while the topic does not exist.
  [[nodiscard]] std::int32_t partition_of(std::string_view key) const {
    const hosted_topic* topic = context_.find_topic(topic_);
    return topic == nullptr ? -1 : home_partition(*topic, key);
  }

  [[nodiscard]] shard_pointer find(std::int32_t index) const {
    const auto found = shards_.find(index);
    return found == shards_.end() ? nullptr : found->second;
  }

  void on_changed(const partition_id& id) {
    const hosted_topic* topic = context_.find_topic(topic_);
    const bool is_present = topic != nullptr && topic->id == id.topic;
    shard_pointer one = find(id.index);
    if (!is_present && !(one && one->home == id)) return;
    if (one && !context_.lead_still(one->home, one->leader_epoch)) drop(*std::exchange(one, {}));
    const auto home = context_.lead(id);
    if (!home) return;
    const leader_log::extent offsets = home->log->offsets();
    if (!one) {
      one = std::make_shared<shard>(shard{id, home->leader_epoch, offsets.end_offset});
      shards_.emplace(id.index, one);
    }
    const bool is_loading = one->refusal == error_code::coordinator_load_in_progress;
    if (is_loading && offsets.high_watermark >= one->loads_up_to) load(one, *home);
  }

  /// Calls `done` once, at once or later, with an `answer_to<Request>`.
  template <class Request, class Done>
  void ask(std::int32_t index, coordinator_caller caller, const Request& request, Done done) {
    using answer = answer_to<Request>;
    const shard_pointer one = find(index);
    if (!one) return done(answer(broker_error{error_code::not_coordinator}));
    if (!one->coordinator) return done(answer(broker_error{one->refusal}));
    caller.token = ++last_token_;
    one->askers[caller.token] = [done = std::move(done)](message* response) {
      if (response == nullptr) return done(answer(broker_error{error_code::not_coordinator}));
      return done(answer(std::move(std::get<typename answer::value_type>(*response))));
    };
    one->coordinator->on_request(caller, request, context_.now);
    drain(one);
  }

  /// Calls `change` with the coordinator, unless it has been dropped, and takes what it then gives.
  template <class Change>
  void update(const std::weak_ptr<shard>& target, const Change& change) {
    const shard_pointer one = target.lock();
    if (!one || !one->coordinator || find(one->home.index) != one) return;
    change(*one->coordinator);
    drain(one);
  }

  /// Why a partition could not be loaded, for the last that could not.
  std::optional<broker_error> load_failure;

 private:
  void load(const shard_pointer& one, const led_partition& home) {
    Coordinator coordinator = make(home.leader_epoch);
    if (const auto loaded = replay(coordinator, *home.log); !loaded) {
      one->refusal = error_code::coordinator_not_available;
      load_failure = {loaded.error().code, "cannot load " + std::string(topic_) + '-' +
                                               std::to_string(home.id.index) + ": " +
                                               loaded.error().cause};
      return;
    }
    coordinator.start(context_.timestamp, context_.now);
    one->coordinator.emplace(std::move(coordinator));
    one->refusal = error_code::none;
    drain(one);
  }

  result<void, broker_error> replay(Coordinator& coordinator, leader_log& log) {
    const leader_log::extent offsets = log.offsets();
    for (std::int64_t offset = offsets.start_offset; offset < offsets.end_offset;) {
      const auto slice = log.read(offset, {}, /*needs_bytes=*/true);
      if (!slice) return slice.error();
      if (slice->bytes.empty()) break;
      batch_reader batches(slice->bytes.bytes());
      result<> loaded;
      for (const batch_view& batch : batches) {
        if (loaded) loaded = coordinator.load(batch, context_.host.codecs());
      }
      if (loaded) loaded = batches.status();
      if (!loaded) return broker_error{error_code::corrupt_message, loaded.error().message()};
      offset = slice->next_offset;
    }
    return {};
  }

  void drop(shard& one) {
    context_.timers.cancel(one.timer);
    const auto askers = std::move(one.askers);
    shards_.erase(one.home.index);
    for (const auto& asker : askers) asker.second(nullptr);
  }

  /// A write may be reported before `store` returns, which leads here again.
  void drain(const shard_pointer& one) {
    if (std::exchange(one->is_draining, true)) return;
    Coordinator& coordinator = *one->coordinator;
    for (;;) {
      if (auto write = coordinator.next_write()) {
        store(one, std::move(*write));
      } else if (auto response = coordinator.next_response()) {
        one->askers.extract(response->token).mapped()(&response->message);
      } else if (!drain_more || !drain_more(one)) {
        break;
      }
    }
    one->is_draining = false;
    schedule(one);
  }

  void store(const shard_pointer& one, coordinator_write write) {
    const auto report = [this, target = std::weak_ptr(one), id = write.id](error_code outcome) {
      update(target, [&](Coordinator& writer) { writer.on_stored(id, outcome, context_.now); });
    };
    const auto home = context_.lead_still(one->home, one->leader_epoch);
    if (!home) {
      context_.changed_partitions.insert(one->home);
      return report(error_code::not_leader_or_follower);
    }
    appender_.replicate(*home, std::move(write.batch), report);
  }

  void schedule(const shard_pointer& one) {
    const time_point deadline = one->coordinator->next_deadline();
    if (deadline == one->timer.first) return;
    context_.timers.cancel(one->timer);
    one->timer = context_.timers.schedule(deadline, [this, target = std::weak_ptr(one)] {
      target.lock()->timer = {never, 0};
      update(target, [this](Coordinator& due) { due.advance(context_.timestamp, context_.now); });
    });
  }

  broker_context& context_;
  appender& appender_;
  std::string_view topic_;
  std::map<std::int32_t, shard_pointer> shards_;
  std::uint64_t last_token_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
