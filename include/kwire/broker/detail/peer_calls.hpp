// Requests that one broker sends to another, or to itself.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include <kwire/broker/detail/context.hpp>
#include <kwire/protocol/parse.hpp>

namespace KWIRE_NAMESPACE::detail {

class peer_calls {
 public:
  explicit peer_calls(broker_context& context) noexcept : context_(context) {}

  std::deque<broker_call> remote;  ///< For the host to send.
  std::deque<broker_call> local;   ///< For this handler to answer.

  /// Calls `done` once, later, with the response's view or with null if none came.
  template <class Request, class Done>
  void send(std::int32_t broker, api_version version, const Request& request, Done done) {
    last_id_ = last_id_ == INT32_MAX ? 1 : last_id_ + 1;
    broker_call call{.id = last_id_, .broker = broker};
    const bool is_valid =
        encode_request(call.bytes, {.version = version, .correlation_id = call.id}, request)
            .has_value();
    const auto read = [version, done = std::move(done)](std::optional<bytes_view> frame) {
      using response_view = view_of<response_to<Request>>;
      const auto parsed = parse_response(frame.value_or(bytes_view()), key_of<Request>, version);
      if (!parsed) return done(static_cast<const response_view*>(nullptr));
      const auto response = decode_body<response_view>(*parsed);
      return done(response ? &*response : nullptr);
    };
    const auto timeout_ms = is_valid ? context_.settings.request_timeout_ms.count() : 0;
    const auto timer = context_.timers.schedule(context_.after(timeout_ms),
                                                [this, id = call.id] { finish(id, std::nullopt); });
    waiting_[call.id] = {timer, read};
    if (is_valid) (broker == context_.settings.node_id ? local : remote).push_back(std::move(call));
  }

  /// A call that has had its outcome is passed over.
  void finish(std::int32_t id, std::optional<bytes_view> frame) {
    const auto call = waiting_.extract(id);
    if (call.empty()) return;
    context_.timers.cancel(call.mapped().timer);
    call.mapped().read(frame);
  }

 private:
  struct waiter {
    timer_queue::handle timer;
    std::function<void(std::optional<bytes_view>)> read;
  };

  broker_context& context_;
  std::map<std::int32_t, waiter> waiting_;
  std::int32_t last_id_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
