// Finds the coordinator of one group or one transactional id, and says when it may be asked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/cluster/backoff.hpp>
#include <kwire/cluster/detail/failures.hpp>
#include <kwire/cluster/detail/retry_timer.hpp>
#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/core/result.hpp>
#include <kwire/messages/constants.hpp>
#include <kwire/messages/find_coordinator.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Its owner sends the requests and keeps track of the one in flight. While there is no
/// `coordinator`, it sends `request` to `target`, but nothing to anyone before `allowed_at`.
class coordinator_lookup {
 public:
  /// `key_type` is a `coordinator_type`. `cache` is borrowed.
  coordinator_lookup(metadata_cache& cache, std::int8_t key_type, std::string key, backoff waits)
      : cache_(&cache), key_(std::move(key)), waits_(waits), key_type_(key_type) {}

  /// The versions of FindCoordinator that can carry the key's type.
  [[nodiscard]] api_range api() const noexcept {
    const std::int16_t first = is_for_group() ? 0 : 1;
    return {api_key::find_coordinator, {first, 6}};
  }

  /// Nothing until it is found, and while the metadata lacks that broker.
  [[nodiscard]] std::optional<std::int32_t> coordinator() const {
    if (cache_->find_broker(coordinator_) == nullptr) return std::nullopt;
    return coordinator_;
  }

  /// The coordinator, or else the broker whose turn it is to be asked for it.
  [[nodiscard]] std::optional<std::int32_t> target() const {
    if (coordinator() || cache_->brokers().empty()) return coordinator();
    return cache_->brokers()[turn_ % cache_->brokers().size()].id;
  }

  [[nodiscard]] find_coordinator_request request(api_version version) const {
    if (version.value < first_version_with_lists) return {.key = key_, .key_type = key_type_};
    return {.key_type = key_type_, .coordinator_keys = {key_}};
  }

  /// After an error the next broker is asked. Only one that `may_pass` is worth waiting for.
  template <class Form>
  result<void, client_error> on_response(const basic_find_coordinator_response<Form>& response,
                                         api_version version, time_point now) {
    for (const auto& each : response.coordinators) {
      if (each.key.empty() || std::string_view(each.key) == key_) return on_answer(each, now);
    }
    // From v4 the single answer is not sent, and its defaults would name broker 0.
    const bool is_left_out = version.value >= first_version_with_lists &&
                             response.error_code == error_code::none && response.node_id == 0 &&
                             response.host.empty();
    return is_left_out ? on_no_answer(now) : on_answer(response, now);
  }

  /// Whether a request to a coordinator, or for one, is worth making again after this code.
  [[nodiscard]] static bool may_pass(error_code code) noexcept {
    return is_retriable(code) || code == error_code::unknown_server_error;
  }

  /// Takes the error of any request to the coordinator, and backs off. After some, the coordinator
  /// is looked for again. False, with nothing done, for an error that no retry can mend.
  bool retry_after(error_code code, time_point now) {
    if (code == error_code::not_coordinator || code == error_code::coordinator_not_available ||
        code == error_code::request_timed_out) {
      look_again(now);
    } else if (may_pass(code)) {
      back_off(now);
    }
    return may_pass(code);
  }

  /// Forgets the coordinator, as when its connection is lost, and turns to the next broker.
  void look_again(time_point now) {
    coordinator_ = -1;
    ++turn_;
    back_off(now);
  }

  void back_off(time_point now) noexcept { retry_.fail(waits_, now); }

  /// The coordinator has served a request, so the next backoff is the shortest.
  void on_success() noexcept { retry_.succeed(); }

  [[nodiscard]] time_point allowed_at() const noexcept { return retry_.allowed_at(); }

  /// Such as `group billing`, for an error's cause.
  [[nodiscard]] std::string subject() const {
    return (is_for_group() ? "group " : "transactional id ") + key_;
  }

 private:
  static constexpr std::int16_t first_version_with_lists = 4;

  [[nodiscard]] bool is_for_group() const noexcept { return key_type_ == coordinator_type::group; }

  template <class Answer>
  result<void, client_error> on_answer(const Answer& answer, time_point now) {
    if (answer.error_code != error_code::none) {
      if (!retry_after(answer.error_code, now)) look_again(now);
      return request_failed(api_key::find_coordinator, answer.error_code, subject(),
                            text_of(answer.error_message));
    }
    const broker_info* known = cache_->find_broker(answer.node_id);
    if (known == nullptr || known->host != std::string_view(answer.host) ||
        known->port != answer.port) {
      cache_->on_broker_hint({answer.node_id, std::string(answer.host), answer.port});
    }
    coordinator_ = answer.node_id;
    if (!coordinator()) return on_no_answer(now);
    return {};
  }

  result<void, client_error> on_no_answer(time_point now) {
    look_again(now);
    return client_error(error_code::coordinator_not_available,
                        "FindCoordinator names no broker for " + subject(),
                        local_error::bad_response);
  }

  metadata_cache* cache_;
  std::string key_;
  backoff waits_;
  retry_timer retry_;
  std::size_t turn_ = 0;
  std::int32_t coordinator_ = -1;
  std::int8_t key_type_;
};

}  // namespace KWIRE_NAMESPACE::detail
