// The event loop of a client: its turns, its sockets and its end.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <asio/cancellation_type.hpp>
#include <asio/steady_timer.hpp>

#include <kwire/asio/detail/broker_socket.hpp>
#include <kwire/asio/detail/consuming_half.hpp>
#include <kwire/asio/detail/producing_half.hpp>
#include <kwire/asio/detail/transaction_calls.hpp>

namespace KWIRE_NAMESPACE::detail {

inline client_settings with_seeds(client_settings settings) {
  std::random_device entropy;
  for (std::uint64_t* seed : {&settings.network.seed, &settings.producer.seed,
                              &settings.consumer.seed, &settings.member.seed}) {
    if (*seed == 0) *seed = std::uniform_int_distribution<std::uint64_t>()(entropy);
  }
  return settings;
}

/// Hold `lock()` for any use of it. Only handlers on the executor touch sockets and timers, so
/// a call from outside changes the parts and leaves the rest to the next turn.
class client_core final : public socket_owner, public std::enable_shared_from_this<client_core> {
 public:
  using outcome = result<void, client_error>;

  /// `settings` have their seeds.
  client_core(const asio::any_io_executor& executor, const client_settings& settings,
              codec_ref codecs)
      : executor_(executor),
        timer_(executor),
        lifeline_(executor, never),
        context_{settings, codecs, network_client(watched(settings.network)),
                 operation_table(executor)},
        producing_(context_),
        consuming_(context_),
        transactions_(context_, producing_, consuming_) {
    fault_ = context_.network.fatal_error();
    if (fault_ || !settings.tls.enabled) return;
    if (const outcome loaded = tls_.load(settings.tls); !loaded) fault_ = loaded.error();
  }

  void start() {
    *self_ = weak_from_this();
    lifeline_.async_wait([guard = std::make_unique<abandon_guard>(shared_from_this())](
                             const asio::error_code& /*error*/) { guard->core.reset(); });
    const auto held = lock();
    wake();
  }

  /// Recursive, since the user's callbacks run inside a turn and may call the client.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(mutex_); }

  [[nodiscard]] const asio::any_io_executor& executor() const noexcept { return executor_; }
  [[nodiscard]] network_client& network() noexcept { return context_.network; }
  [[nodiscard]] operation_table& operations() noexcept { return context_.operations; }
  [[nodiscard]] producing_half& producing() noexcept { return producing_; }
  [[nodiscard]] consuming_half& consuming() noexcept { return consuming_; }
  [[nodiscard]] transaction_calls& transactions() noexcept { return transactions_; }

  [[nodiscard]] std::optional<client_error> fatal_error() {
    if (fault_) return fault_;
    if (producing_.fatal_error()) return producing_.fatal_error();
    return consuming_.member() != nullptr ? consuming_.member()->fatal_error() : std::nullopt;
  }

  [[nodiscard]] bool takes_work() const noexcept { return !is_closing_ && !fault_; }

  /// Why no work is taken.
  [[nodiscard]] client_error obstacle() const { return fault_ ? *fault_ : closed(); }

  [[nodiscard]] transaction_calls::outcome check_transactions() const {
    const auto fault = takes_work() ? transactions_.find_fault() : obstacle();
    if (!fault) return {};
    return transaction_error(*fault, transaction_error_kind::fatal,
                             transactions_.may_be_committed());
  }

  /// A listener may still commit while the client closes.
  [[nodiscard]] bool takes_commits() const noexcept { return !context_.is_stopped && !fault_; }

  /// Says that there may be something to do. Any number of calls lead to one turn.
  void wake() {
    is_turned_away_ = false;
    post_turn();
  }

  void flush(operation_id id) {
    producing_.flush([this, id](const outcome& flushed) {
      const bool is_awaited = operations().contains(id);
      operations().finish(id, flushed);
      return is_awaited;
    });
  }

  void close(operation_id id) {
    if (context_.is_stopped) return operations().finish(id, closing_outcome_);
    closers_.push_back(id);
    if (std::exchange(is_closing_, true)) return;
    consuming_.stop(closed());
    // What was made of the consumed records is stored before their offsets are.
    transactions_.close([this](const outcome& ended) {
      producing_.flush([this, ended](const outcome& flushed) {
        closing_outcome_ = ended ? flushed : ended;
        consuming_.leave(/*is_output_stored=*/flushed.has_value());
        return true;
      });
    });
  }

  void cancel(operation_id id, asio::cancellation_type how) {
    if (!operations().contains(id) || how == asio::cancellation_type::none) return;
    const bool has_done_nothing = consuming_.is_consume(id) || producing_.is_waiting(id);
    if (how == asio::cancellation_type::total && !has_done_nothing) return;
    if (std::ranges::find(closers_, id) != closers_.end()) {
      closing_outcome_ = cancellation("the closing of the client was cancelled");
      return stop(closing_outcome_.error());
    }
    if (const std::optional<request_id> sent = operations().request_of(id)) network().cancel(*sent);
    operations().fail(
        id, cancellation(has_done_nothing ? "the call was cancelled"
                                          : "the call was cancelled, but may still take effect"));
    wake();
  }

  /// Ends every operation at once, and then closes the sockets.
  void stop(const client_error& reason) {
    if (std::exchange(context_.is_stopped, true)) return;
    is_closing_ = true;
    operations().fail_all(reason);
    asio::post(executor_, [self = shared_from_this()] { self->release_executor(); });
  }

  void on_connected(connection_id id) override {
    tell_network([&](time_point now) { network().on_connected(id, now); });
  }

  void on_written(connection_id id) override {
    tell_network([&](time_point now) { network().on_written(id, now); });
  }

  std::span<char> prepare_input(connection_id id) override {
    const auto held = lock();
    return context_.is_stopped ? std::span<char>() : network().prepare_input(id);
  }

  std::size_t missing_input(connection_id id) override {
    const auto held = lock();
    return context_.is_stopped ? 0 : detail::missing_input(network(), id);
  }

  void on_received(connection_id id, std::size_t size) override {
    tell_network([&](time_point now) { network().on_received(id, size, now); });
  }

  void on_closed(connection_id id, const client_error& reason) override {
    sockets_.erase(id);
    tell_network([&](time_point now) { network().on_closed(id, now, reason); });
  }

 private:
  /// A handler may own the client that holds it, as a coroutine does. If the executor's context is
  /// destroyed first, it destroys this guard unused, and that breaks the ring.
  struct abandon_guard {
    explicit abandon_guard(std::shared_ptr<client_core> owner) : core(std::move(owner)) {}
    abandon_guard(const abandon_guard&) = delete;
    abandon_guard& operator=(const abandon_guard&) = delete;
    ~abandon_guard() {
      if (!core) return;
      const auto held = core->lock();
      core->context_.is_stopped = true;
      core->operations().abandon_all();
    }

    std::shared_ptr<client_core> core;
  };

  static client_error closed() { return cancellation("the client is closed"); }

  network_settings watched(network_settings settings) {
    client_observer observer = settings.observer ? settings.observer : settings.metadata.observer;
    settings.observer = [this, observer = std::move(observer)](const client_event& event) {
      if (event.type == event_type::connection_failed) on_failure(*event.error);
      if (observer && !context_.is_stopped) observer(event);
    };
    // A SASL mechanism may call it from any thread, with a lock of its own, and at any later time.
    settings.wake = [self = self_] {
      const std::shared_ptr<client_core> core = self->lock();
      if (!core) return;
      asio::post(core->executor_, [core] { core->tell_network([](time_point /*now*/) {}); });
    };
    return settings;
  }

  void on_failure(const client_error& reason) {
    if (is_refusal(reason)) {
      ++context_.refusals;
      is_turned_away_ = network().metadata().brokers().empty();
    }
    post_turn();
  }

  template <class Tell>
  void tell_network(const Tell& tell) {
    const auto held = lock();
    if (context_.is_stopped) return;
    tell(std::chrono::steady_clock::now());
    consuming_.forget_replaced_topics();
    post_turn();
  }

  void post_turn() {
    if (is_turn_posted_ || context_.is_stopped) return;
    is_turn_posted_ = true;
    asio::post(executor_, [self = shared_from_this()] {
      const auto held = self->lock();
      self->is_turn_posted_ = false;
      self->take_turn();
    });
  }

  /// A callback of the user's may destroy the client, at any step.
  void take_turn() {
    const time_point now = std::chrono::steady_clock::now();
    if (!context_.is_stopped) producing_.take_turn(now);
    if (!context_.is_stopped) consuming_.take_turn(now);
    if (!context_.is_stopped) transactions_.take_turn();
    if (const std::optional<outcome> left = consuming_.departure()) {
      if (closing_outcome_) closing_outcome_ = *left;
      for (const operation_id id : closers_) operations().finish(id, closing_outcome_);
      stop(closed());
    }
    // A wrong password is tried again only for a call that needs the cluster.
    if (fault_ || (is_turned_away_ && operations().empty() && sockets_.empty())) return;
    while (!context_.is_stopped) {
      const std::optional<network_action> action = network().next_action(now);
      if (!action) return sleep(now);
      perform(*action);
    }
  }

  void perform(const network_action& action) {
    if (action.what == network_action::kind::connect) {
      const auto socket = std::make_shared<broker_socket>(executor_, shared_from_this(), action);
      sockets_[action.connection] = socket;
      return socket->connect(std::string(action.host), action.port, tls_);
    }
    const auto found = sockets_.find(action.connection);
    if (found == sockets_.end()) return;
    const std::shared_ptr<broker_socket> socket = found->second.lock();
    if (action.what == network_action::kind::write) {
      if (socket) socket->write(action.bytes);
      return;
    }
    sockets_.erase(found);
    if (socket) socket->close();
  }

  void sleep(time_point now) {
    const time_point deadline = (std::min)(
        {network().next_deadline(), producing_.next_deadline(), consuming_.next_deadline()});
    if (deadline <= now) return post_turn();
    // Most turns put the deadline off, and a turn too many costs less than setting the timer.
    if (deadline >= timer_set_for_) return;
    timer_set_for_ = deadline;
    timer_.expires_at(deadline);
    timer_.async_wait([self = shared_from_this()](const asio::error_code& error) {
      if (error) return;
      const auto held = self->lock();
      self->timer_set_for_ = never;
      self->take_turn();
    });
  }

  void release_executor() {
    timer_.cancel();
    lifeline_.cancel();
    for (const auto& [id, each] : std::exchange(sockets_, {})) {
      if (const std::shared_ptr<broker_socket> socket = each.lock()) socket->close();
    }
  }

  std::recursive_mutex mutex_;
  asio::any_io_executor executor_;
  asio::steady_timer timer_;
  asio::steady_timer lifeline_;  // It never expires.
  time_point timer_set_for_ = never;
  std::map<connection_id, std::weak_ptr<broker_socket>> sockets_;
  tls_context tls_;
  // For what is handed out before `weak_from_this` works.
  std::shared_ptr<std::weak_ptr<client_core>> self_ =
      std::make_shared<std::weak_ptr<client_core>>();

  client_context context_;
  producing_half producing_;
  consuming_half consuming_;
  transaction_calls transactions_;
  std::vector<operation_id> closers_;
  std::optional<client_error> fault_;
  outcome closing_outcome_;
  bool is_closing_ = false;
  bool is_turn_posted_ = false;
  bool is_turned_away_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
