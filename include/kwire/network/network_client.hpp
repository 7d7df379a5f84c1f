// The connections of a Kafka client, without the sockets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/network/broker_counters.hpp>
#include <kwire/network/client_part.hpp>
#include <kwire/network/detail/network_state.hpp>
#include <kwire/network/detail/split_call.hpp>
#include <kwire/network/network_action.hpp>
#include <kwire/network/request_target.hpp>
#include <kwire/network/settings.hpp>

namespace KWIRE_NAMESPACE {

class network_client;

namespace detail {
/// Expires when the client is destroyed.
inline std::weak_ptr<const void> lifetime_of(const network_client& client) noexcept;
/// How many bytes of a response that has begun to arrive are yet to come, or 0 if that is unknown.
inline std::size_t missing_input(network_client& client, connection_id connection);
}  // namespace detail

/// Decides which connections exist, what travels on each, and which part gets each answer. On each
/// turn of the event loop: take the parts' results, perform each `next_action` until there is none,
/// and sleep until a socket has news or `next_deadline` has come.
///
/// Parts' callbacks run inside its calls. They may use the parts, `request`, `cancel`, `attach`
/// and `detach`, but must not call `next_action` or an `on_` call. A call about a closed connection
/// is ignored.
class network_client {
 public:
  /// Settings that cannot work show in `fatal_error`, and every part is told.
  explicit network_client(network_settings settings) : state_(std::move(settings)) {}

  /// What is known of the cluster, for the parts to borrow. It lives as long as this client.
  [[nodiscard]] metadata_cache& metadata() & noexcept { return state_.cache(); }
  /// What is known of the cluster. It lives as long as this client.
  [[nodiscard]] const metadata_cache& metadata() const& noexcept { return state_.cache(); }

  /// Carries this part's requests from now on. One that sends Fetch or JoinGroup gets connections
  /// of its own. A part of the library is detached when it is destroyed; detach your own first.
  template <client_part Part>
  void attach(Part& part) {
    detail::precondition(state_.find_part(&part) == nullptr, "a part was attached twice");
    const auto may_be_held = [](const api_range& api) { return detail::may_be_held(api.key); };
    state_.attach(std::make_shared<detail::attachment<Part>>(part),
                  detail::any_of(Part::apis, may_be_held));
  }

  /// Stops calling the part. It gets no answer to what it has in flight.
  template <client_part Part>
  void detach(const Part& part) {
    if (detail::attached_part* found = state_.find_part(&part)) found->is_detached = true;
  }

  /// Sends any request to the broker that `target` stands for. `on_done` is called once, from a
  /// later call, with a `result` of the response or of the reason why there is none. The response
  /// may still hold error codes: see `first_error`.
  ///
  /// It is sent again while that is safe: if it has not left, if it only reads, or if the broker
  /// says that it is the wrong one. If the client is destroyed first, `on_done` is not called.
  template <request_message Request>
  request_id request(request_target target, Request message,
                     std::type_identity_t<detail::response_callback<Request>> on_done,
                     const request_options& options = {}) {
    static_assert(std::same_as<Request, owning_of<Request>>,
                  "the request is kept for later, so it must own its values: use to_owning");
    return router().submit(std::make_shared<detail::typed_call<Request>>(
        std::move(target), std::move(message), std::move(on_done), options));
  }

  /// Sends each leader its share of a request. `on_done` is called once, with a response that has
  /// an entry for each partition, in order of topic and number. One that has no leader, or gets no
  /// answer in time, has an error code there.
  template <request_message Request>
  request_id request(to_leaders_t /*target*/, Request message,
                     std::type_identity_t<detail::response_callback<Request>> on_done,
                     const request_options& options = {}) {
    static_assert(std::same_as<Request, owning_of<Request>>,
                  "the request is kept for later, so it must own its values: use to_owning");
    static_assert(detail::can_split_by_leader(key_of<Request>),
                  "this request does not go to the leaders of its partitions");
    return router().submit(std::make_shared<detail::split_call<Request>>(
        std::move(message), std::move(on_done), options));
  }

  /// Ends a request now, with `local_error::cancelled`. False if it has had its outcome already.
  bool cancel(request_id id) { return router_ && router_->cancel(id); }

  /// Lets time pass, for the attached parts too, and gives the next thing to do with a socket.
  [[nodiscard]] std::optional<network_action> next_action(time_point now) {
    return state_.next_action(now);
  }

  /// When to take another turn, if no socket has news before. It covers the attached parts, and is
  /// in the past while one has results or errors to be taken. Take a turn after using a part, too.
  [[nodiscard]] time_point next_deadline() const { return state_.next_deadline(); }

  /// Says that the socket is connected, and that any TLS handshake is done.
  void on_connected(connection_id connection, time_point now) {
    if (detail::broker_link* link = state_.table().find(connection)) link->open->on_connected(now);
    state_.request_turn();
  }

  /// Says that all the bytes of the last `write` action are written.
  void on_written(connection_id connection, time_point now) {
    if (detail::broker_link* link = state_.table().find(connection)) state_.on_written(*link, now);
  }

  /// Copies bytes that have arrived, cut anywhere, and gives each whole response to its part.
  void on_bytes(connection_id connection, any_bytes bytes, time_point now) {
    detail::broker_link* link = state_.table().find(connection);
    if (link == nullptr) return;
    link->open->input().feed(bytes);
    state_.on_input(*link, bytes.size(), now);
  }

  /// Room for at least `size` bytes, to receive into without a copy; then call `on_received`.
  /// It lasts until that call or `on_bytes`. It is empty if the connection is closed.
  [[nodiscard]] std::span<char> prepare_input(connection_id connection,
                                              std::size_t size = std::size_t{64} << 10) {
    detail::broker_link* link = state_.table().find(connection);
    return link == nullptr ? std::span<char>() : link->open->input().prepare(size);
  }

  /// Says that `size` bytes are in the room from `prepare_input`, and gives each whole response to
  /// its part.
  void on_received(connection_id connection, std::size_t size, time_point now) {
    detail::broker_link* link = state_.table().find(connection);
    if (link == nullptr) return;
    link->open->input().commit(size);
    state_.on_input(*link, size, now);
  }

  /// Says that the connection is lost or could not be made, and that its socket is closed. `why`
  /// is for people, such as the system's text for the error.
  void on_closed(connection_id connection, time_point now,
                 std::string_view why = "the connection was closed") {
    on_closed(connection, now,
              client_error(error_code::network_exception, std::string(why),
                           local_error::connection_failed));
  }

  /// Says that the connection has failed with this error, and that its socket is closed. Unless the
  /// code `is_retriable`, as for a certificate that is not trusted, the parts stop waiting for it.
  void on_closed(connection_id connection, time_point now, const client_error& reason) {
    detail::broker_link* link = state_.table().find(connection);
    if (link != nullptr) state_.fail(*link, link->open->explain_loss(reason), now, false);
  }

  /// Whether a request has yet to be written. With acks=0, wait for this to end before exiting.
  [[nodiscard]] bool has_unwritten_bytes() const {
    return detail::any_of(state_.table().links(), [](const auto& each) {
      return each.second.is_ready() && each.second.open->has_unwritten_bytes();
    });
  }

  /// By broker id, which is negative for a bootstrap server. The map lives as long as this client.
  [[nodiscard]] const std::map<std::int32_t, broker_counters>& counters() const& noexcept {
    return state_.counters();
  }

  /// Why this client can do nothing, if so. Only bad settings do that: it tries again after all
  /// else, and `metadata().last_failure()` says what is in the way.
  [[nodiscard]] const std::optional<client_error>& fatal_error() const noexcept {
    return state_.fatal_error();
  }

 private:
  detail::request_router& router() {
    if (!router_) {
      router_ = std::make_shared<detail::request_router>(state_);
      state_.attach(router_, true);
    }
    return *router_;
  }

  friend std::weak_ptr<const void> detail::lifetime_of(const network_client& client) noexcept;
  friend std::size_t detail::missing_input(network_client& client, connection_id connection);

  detail::network_state state_;
  std::shared_ptr<const void> lifetime_ = std::make_shared<char>();
  std::shared_ptr<detail::request_router> router_;
};

inline std::weak_ptr<const void> detail::lifetime_of(const network_client& client) noexcept {
  return client.lifetime_;
}

inline std::size_t detail::missing_input(network_client& client, connection_id connection) {
  const broker_link* link = client.state_.table().find(connection);
  if (link == nullptr) return 0;
  const bytes_view arrived = link->open->input().unread();
  if (arrived.size() < frame_prefix_size) return 0;
  const std::size_t whole = frame_prefix_size + load<std::uint32_t>(arrived.data());
  return whole - (std::min)(whole, arrived.size());
}

}  // namespace KWIRE_NAMESPACE
