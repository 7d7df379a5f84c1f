// One request that the program has routed, from its call to its outcome.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include <kwire/cluster/detail/retry_timer.hpp>
#include <kwire/cluster/detail/throttle.hpp>
#include <kwire/messages/metadata.hpp>
#include <kwire/network/detail/retry_rules.hpp>
#include <kwire/network/request_target.hpp>
#include <kwire/protocol/client_connection.hpp>

namespace KWIRE_NAMESPACE::detail {

template <class Request>
using response_callback = std::function<void(result<response_to<Request>, client_error>)>;

/// What the router knows of a call, whatever its API.
class routed_call {
 public:
  routed_call(api_key api, request_target destination, const request_options& how)
      : key(api), target(std::move(destination)), options(how) {}
  routed_call(const routed_call&) = delete;
  routed_call& operator=(const routed_call&) = delete;
  virtual ~routed_call() = default;

  /// Ends the call with this error, or with an answer that says more.
  virtual void fail(const client_error& reason) = 0;

  api_key key;
  request_target target;
  request_options options;
  request_id id = {};
  time_point deadline = never;  ///< Set at the first turn.
  retry_timer retry;
  std::optional<client_error> last_failure;
  bool is_composite = false;
  /// A share of a split request. Its parent retries it, since the leaders may have changed.
  bool is_step_to_leader = false;
  bool is_in_flight = false;
  bool is_done = false;
};

/// A call that is one request to one broker.
class single_call : public routed_call {
 public:
  struct verdict {
    std::chrono::milliseconds throttle;
    bool wants_retry;
  };

  using routed_call::routed_call;

  /// Queues the request, and returns whether a response will come.
  virtual result<bool, client_error> send(std::int32_t broker, client_connection& connection) = 0;

  /// Keeps the response for `succeed`.
  virtual result<verdict> receive(const response_frame& frame, const limits& bounds) = 0;
  virtual void succeed() = 0;
};

/// The versions that have every field which is set in `request`. A field that Kafka calls ignorable
/// is dropped in silence elsewhere, as the `topic_names` of DeleteTopics are from v6 on.
template <class Request>
version_range versions_carrying(const Request& request) {
  version_range carrying = info_of<Request>.versions;
  for_each_struct(request, [&](const auto& each) {
    for_each_field(each, [&](const field_info& field, const auto& member) {
      if (!is_default(member, field)) carrying = intersect(carrying, field.versions);
    });
  });
  return carrying;
}

/// From v10 the answer for all of a group's offsets has topic ids, and no names.
constexpr version_range default_versions(api_key key) noexcept {
  return key == api_key::offset_fetch ? version_range{0, 9} : version_range{};
}

template <class Request>
class typed_call final : public single_call {
 public:
  typed_call(request_target destination, Request request, response_callback<Request> on_done,
             const request_options& how)
      : single_call(key_of<Request>, std::move(destination), how),
        request_(std::move(request)),
        on_done_(std::move(on_done)) {
    if (options.versions == version_range{}) options.versions = default_versions(key);
  }

  result<bool, client_error> send(std::int32_t broker, client_connection& connection) override {
    response_.reset();
    const version_range wanted = intersect(options.versions, info_of<Request>.versions);
    version_range usable = intersect(wanted, connection.versions().common(key));
    const version_range carrying = versions_carrying(request_);
    if (!carrying.empty()) usable.max = (std::min)(usable.max, carrying.max);

    client_error obstacle = no_common_version(broker, {key, intersect(wanted, carrying)});
    for (std::int16_t version = usable.max; version >= usable.min; --version) {
      const auto sent = connection.send(request_, api_version{version});
      if (sent) return expects_response(request_);
      if (version != usable.max) continue;
      obstacle = {error_code::unsupported_version,
                  to_string(key) + " cannot be sent to " + broker_name(broker) + ": " +
                      sent.error().message(),
                  local_error::no_common_version};
    }
    return obstacle;
  }

  result<verdict> receive(const response_frame& frame, const limits& bounds) override {
    auto decoded = decode_body<response_to<Request>>(frame, bounds);
    if (!decoded) return decoded.error();
    response_ = std::move(*decoded);
    const bool is_for_leader = target.role == request_target::kind::leader;
    const bool wants_retry = !is_step_to_leader && asks_for_retry(*response_, is_for_leader);
    if (wants_retry) last_failure = first_error(*response_);
    return verdict{throttle_of(*response_), wants_retry};
  }

  void succeed() override { on_done_(std::move(response_).value_or(response_to<Request>{})); }

  /// When time runs out between two attempts, the broker's last answer is the outcome.
  void fail(const client_error& reason) override {
    if (response_ && reason.local() == local_error::timed_out) return succeed();
    on_done_(reason);
  }

 private:
  Request request_;
  response_callback<Request> on_done_;
  std::optional<response_to<Request>> response_;
};

}  // namespace KWIRE_NAMESPACE::detail
