// The routed requests that wait for one set of connections, or are in flight on it.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include <kwire/network/detail/attached_part.hpp>
#include <kwire/network/detail/routed_call.hpp>

namespace KWIRE_NAMESPACE::detail {

using call_pointer = std::shared_ptr<routed_call>;
using single_call_pointer = std::shared_ptr<single_call>;

/// What a queue needs of the router.
class call_owner {
 public:
  virtual void succeed(single_call& call) = 0;
  virtual void fail(routed_call& call, const client_error& reason) = 0;
  virtual void retry(routed_call& call, time_point now) = 0;

 protected:
  ~call_owner() = default;
};

class request_queue final : public attached_part {
 public:
  request_queue(call_owner& owner, std::chrono::milliseconds request_timeout) noexcept
      : owner_(&owner), request_timeout_(request_timeout) {}

  void add(std::int32_t broker, single_call_pointer call) {
    brokers_[broker].queued.push_back(std::move(call));
  }

  [[nodiscard]] bool is_idle() const noexcept { return brokers_.empty(); }

  [[nodiscard]] bool is_attached() const noexcept override { return true; }

  /// Each call looks at the connection's versions itself.
  [[nodiscard]] std::span<const api_range> apis() const noexcept override { return {}; }

  [[nodiscard]] bool wants(std::int32_t broker) const override { return brokers_.contains(broker); }

  result<bool, client_error> send_next(std::int32_t broker, client_connection& connection,
                                       const negotiated_versions& /*versions*/,
                                       time_point now) override {
    while (const single_call_pointer call = take_queued(broker)) {
      const auto sent = call->send(broker, connection);
      if (!sent) {
        owner_->fail(*call, sent.error());
        continue;
      }
      if (*sent) {
        call->is_in_flight = true;
        brokers_[broker].in_flight.push_back({call, overdue_at(*call, now)});
      } else {
        owner_->succeed(*call);
      }
      return true;
    }
    return false;
  }

  result<std::chrono::milliseconds> receive(std::int32_t broker, const response_frame& frame,
                                            const limits& bounds, time_point now) override {
    const auto found = brokers_.find(broker);
    if (found == brokers_.end() || found->second.in_flight.empty()) {
      return error(errc::unexpected_response, "a response came, but no request is waiting");
    }
    const single_call_pointer call = found->second.in_flight.front().call;
    const auto verdict = call->receive(frame, bounds);
    if (!verdict) return verdict.error();
    found->second.in_flight.pop_front();
    if (found->second.is_empty()) brokers_.erase(found);

    call->is_in_flight = false;
    if (verdict->wants_retry) {
      owner_->retry(*call, now);
    } else {
      owner_->succeed(*call);
    }
    return verdict->throttle;
  }

  void on_disconnect(std::int32_t broker, time_point now, const client_error& reason) override {
    const auto lost = brokers_.extract(broker);
    if (lost.empty()) return;
    for (const sent_call& sent : lost.mapped().in_flight) on_lost(*sent.call, reason, now);
    for (const single_call_pointer& call : lost.mapped().queued) on_lost(*call, reason, now);
  }

  /// Gives back the calls that wait for a broker which the cluster no longer lists.
  template <class IsListed>
  void drop_unlisted(const IsListed& is_listed, time_point now) {
    for (auto next = brokers_.begin(); next != brokers_.end();) {
      const auto each = next++;
      if (is_listed(each->first) || !each->second.in_flight.empty()) continue;
      for (const single_call_pointer& call : each->second.queued) owner_->retry(*call, now);
      brokers_.erase(each);
    }
  }

  void on_timeout(time_point now) override { now_ = now; }

  [[nodiscard]] std::optional<bool> is_overdue(std::int32_t broker, time_point now) const override {
    const auto found = brokers_.find(broker);
    return found != brokers_.end() && now >= found->second.overdue_at();
  }

  [[nodiscard]] time_point next_deadline() const override {
    time_point first = never;
    for (const auto& [broker, calls] : brokers_) {
      if (calls.overdue_at() > now_) first = (std::min)(first, calls.overdue_at());
    }
    return first;
  }

 private:
  struct sent_call {
    single_call_pointer call;
    time_point overdue_at;
  };

  struct broker_calls {
    std::deque<single_call_pointer> queued;
    std::deque<sent_call> in_flight;

    [[nodiscard]] bool is_empty() const noexcept { return queued.empty() && in_flight.empty(); }
    [[nodiscard]] time_point overdue_at() const noexcept {
      return in_flight.empty() ? never : in_flight.front().overdue_at;
    }
  };

  /// A broker takes them one at a time anyway. More would only be lost with the connection.
  static constexpr std::size_t most_in_flight = 5;

  single_call_pointer take_queued(std::int32_t broker) {
    const auto found = brokers_.find(broker);
    if (found == brokers_.end()) return nullptr;
    broker_calls& calls = found->second;
    single_call_pointer next;
    while (!next && !calls.queued.empty() && calls.in_flight.size() < most_in_flight) {
      if (!calls.queued.front()->is_done) next = std::move(calls.queued.front());
      calls.queued.pop_front();
    }
    if (calls.is_empty()) brokers_.erase(found);
    return next;
  }

  /// Giving up early is of use only if the request can be made again elsewhere.
  [[nodiscard]] time_point overdue_at(const routed_call& call, time_point now) const noexcept {
    const time_point usual = later(now, request_timeout_);
    const bool can_move_on = is_repeatable(call.key) && !may_be_held(call.key);
    return can_move_on ? usual : (std::max)(usual, call.deadline);
  }

  void on_lost(routed_call& call, const client_error& reason, time_point now) {
    if (std::exchange(call.is_in_flight, false) && !is_repeatable(call.key)) {
      return owner_->fail(call, {reason.code(),
                                 to_string(call.key) + " may have been carried out, but got no " +
                                     "answer: " + reason.cause(),
                                 reason.local()});
    }
    if (is_refusal(reason)) return owner_->fail(call, reason);
    call.last_failure = reason;
    owner_->retry(call, now);
  }

  call_owner* owner_;
  std::chrono::milliseconds request_timeout_;
  std::map<std::int32_t, broker_calls> brokers_;  // Only those that have any.
  time_point now_ = at_once;
};

}  // namespace KWIRE_NAMESPACE::detail
