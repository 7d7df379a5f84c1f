// From a completion token to an operation of the client. Only this depends on a handler's type.
#pragma once

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include <asio/associated_cancellation_slot.hpp>
#include <asio/associated_executor.hpp>
#include <asio/async_result.hpp>
#include <asio/dispatch.hpp>
#include <asio/executor_work_guard.hpp>
#include <asio/use_awaitable.hpp>

#include <kwire/asio/detail/client_calls.hpp>

namespace KWIRE_NAMESPACE::detail {

#ifdef ASIO_HAS_CO_AWAIT
using default_token = asio::use_awaitable_t<>;
#else
// Asio before 1.23 does not see that Clang has coroutines. Every other token still works.
struct define_asio_has_co_await_or_pass_a_token {};
using default_token = define_asio_has_co_await_or_pass_a_token;
#endif

template <class Token, class Value>
concept token_for = asio::completion_token_for<Token, void(outcome_of<Value>)>;

template <class Value, class Handler>
class handler_operation final : public operation_giving<Value> {
 public:
  handler_operation(Handler handler, const asio::any_io_executor& fallback)
      : work_(asio::get_associated_executor(handler, fallback)), handler_(std::move(handler)) {}

  void complete() override {
    asio::dispatch(work_.get_executor(),
                   [handler = std::move(handler_), given = std::move(*this->outcome)]() mutable {
                     asio::get_associated_cancellation_slot(handler).clear();
                     std::move(handler)(std::move(given));
                   });
  }

 private:
  asio::executor_work_guard<asio::associated_executor_t<Handler, asio::any_io_executor>> work_;
  Handler handler_;
};

template <class Value>
struct initiation {
  using executor_type = asio::any_io_executor;

  [[nodiscard]] executor_type get_executor() const noexcept { return client.executor(); }

  template <class Handler, class Start>
  void operator()(Handler&& handler, Start start) const {
    auto slot = asio::get_associated_cancellation_slot(handler);
    auto operation = std::make_unique<handler_operation<Value, std::decay_t<Handler>>>(
        std::forward<Handler>(handler), client.executor());
    const auto held = client.lock();
    const operation_id id = client.operations().add(std::move(operation));
    if (slot.is_connected()) slot.assign(client.canceller_of(id));
    std::invoke(start, client, id);
    client.wake();
  }

  client_calls client;
};

/// `start` is called with the client and the operation's id, under the lock. A lazy token, such as
/// `use_awaitable`, puts that off, so `start` must own what it needs.
template <class Value, class Token, class Start>
auto initiate(const client_calls& client, Token&& token, Start start) {
  return asio::async_initiate<Token, void(outcome_of<Value>)>(initiation<Value>{client}, token,
                                                              std::move(start));
}

}  // namespace KWIRE_NAMESPACE::detail
