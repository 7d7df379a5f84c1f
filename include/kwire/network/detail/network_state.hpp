// The turn of a network client: which connections exist, what goes on each, and who hears of it.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/network/broker_counters.hpp>
#include <kwire/network/detail/metadata_source.hpp>

namespace KWIRE_NAMESPACE::detail {

class network_state {
 public:
  explicit network_state(network_settings settings)
      : settings_(std::move(settings)), cache_(cache_settings(settings_)), table_(settings_) {
    auto servers = parse_bootstrap_servers(settings_.bootstrap_servers);
    fatal_error_ = servers ? find_fault(settings_) : servers.error();
    if (!fatal_error_) source_.emplace(std::move(*servers), settings_.seed);
  }

  network_state(const network_state&) = delete;
  network_state& operator=(const network_state&) = delete;
  ~network_state() = default;

  [[nodiscard]] const network_settings& settings() const noexcept { return settings_; }
  [[nodiscard]] metadata_cache& cache() noexcept { return cache_; }
  [[nodiscard]] const metadata_cache& cache() const noexcept { return cache_; }
  [[nodiscard]] connection_table& table() noexcept { return table_; }
  [[nodiscard]] const connection_table& table() const noexcept { return table_; }
  [[nodiscard]] const std::optional<client_error>& fatal_error() const noexcept {
    return fatal_error_;
  }
  [[nodiscard]] const std::map<std::int32_t, broker_counters>& counters() const noexcept {
    return counters_;
  }

  /// With `has_own_set`, nothing else travels on the part's connections.
  void attach(part_pointer part, bool has_own_set) {
    if (has_own_set) part->set = ++last_set_;
    parts_.push_back(std::move(part));
    request_turn();
  }

  [[nodiscard]] attached_part* find_part(const void* address) const {
    for (const part_pointer& part : parts_) {
      if (part->address == address && part->is_attached()) return part.get();
    }
    return nullptr;
  }

  void request_turn() noexcept { has_news_ = true; }

  std::optional<network_action> next_action(time_point now) {
    // The call that finds the last turn's actions all taken need not take another turn.
    const bool ends_turn = !table_.has_actions() && std::exchange(turn_at_, never) == now;
    if (!table_.has_actions() && (!ends_turn || has_news_)) {
      take_turn(now);
      if (table_.has_actions()) turn_at_ = now;
    }
    return table_.take_action();
  }

  [[nodiscard]] time_point next_deadline() const {
    if (has_news_ || table_.has_actions()) return at_once;
    time_point first = wake_at_;
    // Once a turn has found the cache's request due, it waits for a connection and not for a time.
    if (!fatal_error_ && !awaits_connection_) first = (std::min)(first, cache_.next_deadline());
    for (const part_pointer& part : parts_) {
      first = (std::min)(first, part->is_attached() ? part->next_deadline() : at_once);
    }
    return first;
  }

  void on_written(broker_link& link, time_point now) {
    counters_[link.broker].bytes_sent += link.open->on_written(now);
    request_turn();
  }

  /// Hands each whole response in the connection's input to its part.
  void on_input(broker_link& link, std::size_t size, time_point now) {
    counters_[link.broker].bytes_received += size;
    request_turn();
    const std::shared_ptr<broker_connection> connection = link.open;
    while (link.open == connection) {
      const auto before = connection->current_stage();
      const auto next = connection->next_response(now);
      if (!next) return fail(link, next.error(), now);
      note_stage(link, before, now);
      if (!*next) return;
      deliver(link, **next, now);
    }
  }

  /// Closes the connection, and tells all who used it.
  void fail(broker_link& link, const client_error& failure, time_point now,
            bool has_socket = true) {
    const std::string address = address_of(link.open->broker());
    const client_error reason(failure.code(),
                              broker_name(link.broker) + " at " + address + ": " + failure.cause(),
                              failure.local());
    table_.note_failure(link, now);
    table_.close(link, has_socket);
    ++counters_[link.broker].connection_failures;
    cache_.notify({.type = event_type::connection_failed,
                   .broker = link.broker,
                   .address = address,
                   .error = &reason});
    tell_parts(link, reason, now);
  }

 private:
  static metadata_settings cache_settings(const network_settings& settings) {
    metadata_settings adopted = settings.metadata;
    adopted.seed = settings.seed;
    if (settings.observer) adopted.observer = settings.observer;
    return adopted;
  }

  static std::optional<client_error> find_fault(const network_settings& settings) {
    const auto fault = [](const char* rule) {
      return client_error(error_code::invalid_config, rule, local_error::bad_settings);
    };
    if (settings.client_id.size() > max_string_size) return fault("client_id is too long");
    if (settings.sasl.name.empty() == static_cast<bool>(settings.sasl.start)) {
      return fault("a SASL mechanism needs both a name and a start function");
    }
    if (settings.request_timeout_ms.count() <= 0)
      return fault("request_timeout_ms must be positive");
    if (settings.socket_connection_setup_timeout_ms.count() <= 0) {
      return fault("socket_connection_setup_timeout_ms must be positive");
    }
    if (settings.reconnect_backoff_ms.count() <= 0 ||
        settings.reconnect_backoff_max_ms.count() <= 0) {
      return fault("reconnect_backoff_ms and reconnect_backoff_max_ms must be positive");
    }
    if (settings.metadata_recovery_rebootstrap_trigger_ms.count() <= 0) {
      return fault("metadata_recovery_rebootstrap_trigger_ms must be positive");
    }
    return std::nullopt;
  }

  /// By index, since a part's callback may attach another.
  template <class Visit>
  void for_each_part(const Visit& visit) {
    for (std::size_t index = 0; index < parts_.size(); ++index) {  // NOLINT(modernize-loop-convert)
      const part_pointer part = parts_[index];
      if (part->is_attached()) visit(part);
    }
  }

  void take_turn(time_point now) {
    has_news_ = false;
    wake_at_ = never;
    drop_detached_parts();
    for_each_part([&](const part_pointer& part) { part->on_timeout(now); });
    if (fatal_error_) return refuse_all(now);

    if (std::exchange(revision_, cache_.revision()) != revision_) follow_metadata(now);
    for (auto& [key, link] : table_.links()) {
      if (link.open) let_time_pass(link, now);
    }
    for_each_part([&](const part_pointer& part) { serve(part, now); });
    refresh_metadata(now);
    for (auto& [key, link] : table_.links()) {
      if (!link.open) continue;
      table_.write(link);
      wake_by(link.open->next_deadline(now));
      if (link.pause.holds(now)) wake_by(link.pause.until());
    }
  }

  void wake_by(time_point deadline) noexcept { wake_at_ = (std::min)(wake_at_, deadline); }

  void refuse_all(time_point now) {
    cache_.on_disconnect(-1, now, *fatal_error_);
    for_each_part([&](const part_pointer& part) { part->on_disconnect(-1, now, *fatal_error_); });
  }

  void drop_detached_parts() {
    for (const part_pointer& part : parts_) {
      if (part->is_attached() || part->set == shared_set) continue;
      forget_links([&](broker_link& link) {
        if (link.set != part->set) return false;
        if (link.open) retire(link);
        return true;
      });
    }
    std::erase_if(parts_, [](const part_pointer& part) { return !part->is_attached(); });
  }

  template <class Predicate>
  void forget_links(const Predicate& is_forgotten) {
    auto& links = table_.links();
    for (auto next = links.begin(); next != links.end();) {
      next = is_forgotten(next->second) ? links.erase(next) : std::next(next);
    }
  }

  /// Closes what the metadata no longer justifies.
  void follow_metadata(time_point now) {
    const bool has_brokers = !cache_.brokers().empty();
    const bool starts_again = std::exchange(had_brokers_, has_brokers) && !has_brokers;
    if (starts_again) cache_.notify({.type = event_type::rebootstrapped});
    forget_links([&](broker_link& link) {
      const broker_info* listed = cache_.find_broker(link.broker);
      if (link.broker < 0 && !starts_again) return false;
      if (link.open && (listed == nullptr || !is_at(*listed, link.open->broker()))) {
        const client_error reason(
            error_code::network_exception,
            broker_name(link.broker) + " is no longer at " + address_of(link.open->broker()),
            local_error::connection_failed);
        const bool was_busy = !link.open->is_idle();
        retire(link);
        if (was_busy) tell_parts(link, reason, now);
      }
      return listed == nullptr;
    });
  }

  static bool is_at(const broker_info& broker, const broker_info& address) noexcept {
    return broker.host == address.host && broker.port == address.port;
  }

  void let_time_pass(broker_link& link, time_point now) {
    const auto before = link.open->current_stage();
    if (now >= link.open->unused_at() || is_spent_bootstrap(link)) return retire(link);
    if (const auto passed = link.open->on_timeout(now); !passed) {
      return fail(link, passed.error(), now);
    }
    note_stage(link, before, now);
  }

  /// A bootstrap server is kept only until a broker has been reached at its own address.
  [[nodiscard]] bool is_spent_bootstrap(const broker_link& link) const {
    if (link.broker >= 0 || link.open->in_flight() > 0 || cache_.brokers().empty()) return false;
    if (awaits_connection_) return false;
    return any_of(table_.links(), [](const auto& each) {
      return each.second.broker >= 0 && each.second.is_ready();
    });
  }

  /// Closes a connection that has not failed.
  void retire(broker_link& link) {
    const std::string address = address_of(link.open->broker());
    table_.close(link, true);
    cache_.notify(
        {.type = event_type::connection_closed, .broker = link.broker, .address = address});
  }

  void note_stage(broker_link& link, broker_connection::stage before, time_point now) {
    if (before == broker_connection::stage::ready || !link.is_ready()) return;
    const bool is_new = link.ready_since == never;
    if (is_new) {
      link.ready_since = now;
      link.is_unreachable = false;
      link.fallback.on_answered();
      ++counters_[link.broker].connections;
    }
    const std::string address = address_of(link.open->broker());
    cache_.notify({.type = is_new ? event_type::connected : event_type::reauthenticated,
                   .broker = link.broker,
                   .address = address});
  }

  void serve(const part_pointer& part, time_point now) {
    // By index, since a part may give the cache a broker's address meanwhile.
    for (std::size_t index = 0; index < cache_.brokers().size() && part->is_attached(); ++index) {
      const std::int32_t broker = cache_.brokers()[index].id;
      const auto found = table_.links().find({part->set, broker});
      if (found != table_.links().end() && found->second.open) {
        if (found->second.can_send(now)) send(part, found->second, now);
      } else if (part->wants(broker)) {
        connect(table_.link_to(part->set, broker), cache_.brokers()[index], now);
      }
    }
  }

  void connect(broker_link& link, const broker_info& broker, time_point now) {
    if (now < link.reconnect.allowed_at()) return wake_by(link.reconnect.allowed_at());
    table_.connect(link, broker, cache_.cluster_id(), now);
  }

  /// Returns how many requests were queued.
  std::size_t send(const part_pointer& part, broker_link& link, time_point now) {
    const auto sent = link.open->send(part, now);
    if (!sent) {
      fail(link, sent.error(), now);
      return 0;
    }
    counters_[link.broker].requests += *sent;
    return *sent;
  }

  void refresh_metadata(time_point now) {
    awaits_connection_ = now >= cache_.next_deadline();
    if (awaits_connection_ && rebootstrap_at_ == never) {
      rebootstrap_at_ = later(now, settings_.metadata_recovery_rebootstrap_trigger_ms);
    }
    if (now >= rebootstrap_at_) {
      rebootstrap_at_ = never;
      cache_.rebootstrap();
      return request_turn();
    }
    wake_by(rebootstrap_at_);
    if (!awaits_connection_) return;

    const metadata_choice choice = source_->choose(table_, cache_.brokers(), now);
    wake_by(choice.retry_at);
    if (choice.connect_to != nullptr) {
      connect(table_.link_to(shared_set, choice.connect_to->id), *choice.connect_to, now);
    } else if (choice.ask != nullptr && send(cache_part_, *choice.ask, now) > 0) {
      awaits_connection_ = false;
    } else if (choice.ask != nullptr && choice.ask->open) {
      fail(*choice.ask, no_common_version(choice.ask->broker, metadata_cache::apis[0]), now);
    }
  }

  void deliver(broker_link& link, const broker_connection::response& response, time_point now) {
    ++counters_[link.broker].responses;
    if (!response.part->is_attached()) return;
    const auto pause = response.part->receive(link.broker, response.frame, settings_.limits, now);
    if (!pause) return fail(link, bad_exchange(response.frame.header.key, pause.error()), now);
    if (response.part == cache_part_) {
      const auto& failure = cache_.last_failure();
      if (failure && failure->local() == local_error::wrong_cluster) {
        return fail(link, client_error(*failure), now);
      }
      if (!failure) rebootstrap_at_ = never;
    }
    link.reconnect.succeed();
    if (pause->count() == 0) return;

    link.pause.extend(*pause, now);
    link.open->on_throttle(link.pause.until());
    counters_[link.broker].throttled += *pause;
    cache_.notify({.type = event_type::throttled, .broker = link.broker, .duration = *pause});
  }

  void tell_parts(const broker_link& link, const client_error& reason, time_point now) {
    request_turn();
    if (link.set == shared_set) {
      cache_.on_disconnect(link.broker, now, reason);
    } else {
      cache_.request_refresh();
    }
    // Without metadata no part wants a broker, so none would ever learn why it is not let in.
    const bool concerns_all = link.broker < 0 && is_refusal(reason);
    for_each_part([&](const part_pointer& part) {
      const bool is_its_set = link.broker >= 0 && part->set == link.set;
      if (is_its_set || concerns_all) part->on_disconnect(link.broker, now, reason);
    });
  }

  network_settings settings_;
  metadata_cache cache_;
  part_pointer cache_part_ = std::make_shared<attachment<metadata_cache>>(cache_);
  connection_table table_;
  std::optional<metadata_source> source_;
  std::optional<client_error> fatal_error_;
  std::vector<part_pointer> parts_;
  std::map<std::int32_t, broker_counters> counters_;
  connection_set_id last_set_ = shared_set;

  std::uint64_t revision_ = 0;
  time_point turn_at_ = never;
  time_point wake_at_ = never;
  time_point rebootstrap_at_ = never;
  bool has_news_ = true;
  bool had_brokers_ = false;
  bool awaits_connection_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
