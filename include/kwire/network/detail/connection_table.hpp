// The connections of a network client, what is remembered between them, and the actions that they
// are waiting for.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include <kwire/cluster/detail/retry_timer.hpp>
#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/network/detail/bootstrap_servers.hpp>
#include <kwire/network/detail/broker_connection.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Some servers drop a connection at an ApiVersions request that is too new, and say nothing.
class api_versions_fallback {
 public:
  [[nodiscard]] std::int16_t version() const noexcept { return version_; }

  /// After the lowest it starts again, since the version was not the trouble then.
  void on_dropped() noexcept {
    if (version_ == lowest) {
      version_ = newest;
    } else {
      version_ = version_ == newest ? with_features : lowest;
    }
  }

  /// A broker that was restarting drops connections too, and must not cost us its features.
  void on_answered() noexcept { version_ = (std::max)(version_, with_features); }

 private:
  static constexpr std::int16_t newest = 5;
  static constexpr std::int16_t with_features = 3;
  static constexpr std::int16_t lowest = 0;

  std::int16_t version_ = newest;
};

/// The way to one broker in one set of connections. It outlives its connections.
struct broker_link {
  connection_set_id set;
  std::int32_t broker;
  std::shared_ptr<broker_connection> open = {};
  retry_timer reconnect = {};
  throttle pause = {};
  api_versions_fallback fallback = {};
  time_point tried_at = at_once;
  time_point ready_since = never;
  bool is_unreachable = false;  ///< The last connection failed before it was ready.

  [[nodiscard]] bool is_ready() const noexcept { return open && open->is_ready(); }
  [[nodiscard]] bool can_send(time_point now) const noexcept {
    return open && open->can_send(now) && !pause.holds(now);
  }
};

class connection_table {
 public:
  using link_map = std::map<std::pair<connection_set_id, std::int32_t>, broker_link>;

  explicit connection_table(const network_settings& settings)
      : settings_(&settings),
        waits_(settings.reconnect_backoff_ms, settings.reconnect_backoff_max_ms, settings.seed) {}

  [[nodiscard]] link_map& links() noexcept { return links_; }
  [[nodiscard]] const link_map& links() const noexcept { return links_; }

  broker_link& link_to(connection_set_id set, std::int32_t broker) {
    return links_.try_emplace({set, broker}, broker_link{set, broker}).first->second;
  }

  /// Null once the connection is closed.
  [[nodiscard]] broker_link* find(connection_id id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : found->second;
  }

  void connect(broker_link& link, const broker_info& broker,
               const std::optional<std::string>& cluster_id, time_point now) {
    const connection_id id{++connections_made_};
    link.open = std::make_shared<broker_connection>(
        id, *settings_, connection_setup(*settings_, broker, cluster_id), link.fallback.version(),
        now);
    link.tried_at = now;
    by_id_.emplace(id, &link);
    actions_.push_back({.what = network_action::kind::connect,
                        .connection = id,
                        .host = link.open->broker().host,
                        .port = static_cast<std::uint16_t>(is_port(broker.port) ? broker.port : 0),
                        .buffers = link.open});
  }

  void write(broker_link& link) {
    if (const std::optional<bytes_view> bytes = link.open->start_write()) {
      actions_.push_back({.what = network_action::kind::write,
                          .connection = link.open->id(),
                          .bytes = *bytes,
                          .buffers = link.open});
    }
  }

  /// `has_socket` is false if the program has closed it already.
  void close(broker_link& link, bool has_socket) {
    const connection_id id = link.open->id();
    std::erase_if(actions_, [&](const network_action& action) {
      if (action.connection != id) return false;
      if (action.what == network_action::kind::connect) has_socket = false;
      return true;
    });
    if (has_socket) actions_.push_back({.what = network_action::kind::close, .connection = id});
    by_id_.erase(id);
    link.open.reset();
    link.ready_since = never;
  }

  /// Call it before `close`.
  void note_failure(broker_link& link, time_point now) {
    if (link.open->current_stage() == broker_connection::stage::negotiating) {
      link.fallback.on_dropped();
    }
    link.is_unreachable = link.ready_since == never;
    // Being let in is not enough: a broker may drop every connection at its first request.
    if (now >= later(link.ready_since, settings_->reconnect_backoff_max_ms)) {
      link.reconnect.succeed();
    }
    link.reconnect.fail(waits_, now);
  }

  [[nodiscard]] bool has_actions() const noexcept { return !actions_.empty(); }

  std::optional<network_action> take_action() {
    if (actions_.empty()) return std::nullopt;
    std::optional<network_action> next(std::move(actions_.front()));
    actions_.pop_front();
    return next;
  }

 private:
  const network_settings* settings_;
  backoff waits_;
  link_map links_;
  std::map<connection_id, broker_link*> by_id_;
  std::deque<network_action> actions_;
  std::uint64_t connections_made_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
