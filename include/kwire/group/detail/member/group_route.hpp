// Where a member's next request goes, when it may go, and the one that is in flight.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/group/detail/member/timers.hpp>
#include <kwire/group/member_settings.hpp>

namespace KWIRE_NAMESPACE::detail {

/// One request at a time: the coordinator answers a connection in order anyway, and so no answer
/// can be about a generation that another answer has replaced.
class group_route {
 public:
  struct exchange {
    std::int32_t broker;
    api_key key;
    api_version version;
    time_point sent_at;
    time_point overdue_at;
  };

  group_route(metadata_cache& cache, const member_settings& settings)
      : retry(settings), cache_(&cache) {}

  [[nodiscard]] std::optional<std::int32_t> coordinator() const {
    if (cache_->find_broker(coordinator_) == nullptr) return std::nullopt;
    return coordinator_;
  }

  /// The coordinator, or else the broker whose turn it is to be asked for it.
  [[nodiscard]] std::optional<std::int32_t> target() const {
    if (in_flight) return in_flight->broker;
    if (coordinator() || cache_->brokers().empty()) return coordinator();
    return cache_->brokers()[turn_ % cache_->brokers().size()].id;
  }

  void on_found(std::int32_t id, std::string host, std::int32_t port) {
    const broker_info* known = cache_->find_broker(id);
    if (known == nullptr || known->host != host || known->port != port) {
      cache_->on_broker_hint({id, std::move(host), port});
    }
    coordinator_ = id;
  }

  void look_again(time_point now) {
    coordinator_ = -1;
    ++turn_;
    retry.fail(now);
  }

  /// Ends the exchange, if this is its answer.
  std::optional<exchange> accept(std::int32_t broker, api_key key) {
    if (!in_flight || in_flight->broker != broker || in_flight->key != key) return std::nullopt;
    return std::exchange(in_flight, std::nullopt);
  }

  std::optional<exchange> in_flight;
  member_retry retry;

 private:
  metadata_cache* cache_;
  std::int32_t coordinator_ = -1;
  std::size_t turn_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
