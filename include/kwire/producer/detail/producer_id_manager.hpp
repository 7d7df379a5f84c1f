// An idempotent producer's id and epoch: asking a broker for them, and raising the epoch.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

#include <kwire/cluster/detail/failures.hpp>
#include <kwire/cluster/detail/retry_timer.hpp>
#include <kwire/core/result.hpp>
#include <kwire/messages/init_producer_id.hpp>

namespace KWIRE_NAMESPACE::detail {

struct producer_id_and_epoch {
  std::int64_t id = -1;
  std::int16_t epoch = -1;

  friend bool operator==(const producer_id_and_epoch&, const producer_id_and_epoch&) = default;
};

class producer_id_manager {
 public:
  [[nodiscard]] producer_id_and_epoch current() const noexcept { return current_; }
  [[nodiscard]] bool has_id() const noexcept { return current_.id >= 0; }

  /// With transactions, ids and epochs come from the coordinator alone.
  void adopt(producer_id_and_epoch given) noexcept { current_ = given; }

  /// Without transactions a producer raises its own epoch, and asks for a new id when they run out.
  void bump_epoch() noexcept {
    if (current_.epoch == INT16_MAX) {
      current_ = {};
    } else {
      ++current_.epoch;
    }
  }

  /// When to ask for an id; once it is asked for, when the answer is overdue.
  [[nodiscard]] time_point next_deadline() const noexcept {
    return asked_broker_ ? overdue_at_ : retry_.allowed_at();
  }

  [[nodiscard]] bool may_ask(time_point now) const noexcept {
    return !asked_broker_ && now >= retry_.allowed_at();
  }

  [[nodiscard]] bool is_overdue(std::int32_t broker, time_point now) const noexcept {
    return asked_broker_ == broker && now >= overdue_at_;
  }

  init_producer_id_request_view ask(std::int32_t broker, time_point overdue_at) noexcept {
    asked_broker_ = broker;
    overdue_at_ = overdue_at;
    return {.transactional_id = null, .transaction_timeout_ms = INT32_MAX};
  }

  /// Fails if the broker refuses for good.
  template <class Form>
  result<void, client_error> on_response(std::int32_t broker,
                                         const basic_init_producer_id_response<Form>& response,
                                         backoff& waits, time_point now) {
    if (asked_broker_ != broker) return {};
    asked_broker_.reset();
    const error_code code = response.error_code;
    if (code == error_code::none && response.producer_id >= 0 && response.producer_epoch >= 0) {
      current_ = {response.producer_id, response.producer_epoch};
      retry_ = {};
    } else if (code == error_code::none || is_retriable(code)) {
      retry_.fail(waits, now);
    } else {
      return request_failed(api_key::init_producer_id, code);
    }
    return {};
  }

  void on_disconnect(std::int32_t broker, backoff& waits, time_point now) noexcept {
    if (asked_broker_ != broker) return;
    asked_broker_.reset();
    retry_.fail(waits, now);
  }

 private:
  producer_id_and_epoch current_;
  std::optional<std::int32_t> asked_broker_;
  time_point overdue_at_ = never;
  retry_timer retry_;
};

}  // namespace KWIRE_NAMESPACE::detail
