// Whom to ask for metadata: a known broker if one can be reached, and else a bootstrap server.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <kwire/cluster/detail/seeded_random.hpp>
#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/network/detail/connection_table.hpp>

namespace KWIRE_NAMESPACE::detail {

/// At most one of these is set. With neither, look again at `retry_at` or at the next event.
struct metadata_choice {
  broker_link* ask = nullptr;
  const broker_info* connect_to = nullptr;
  time_point retry_at = never;
};

class metadata_source {
 public:
  metadata_source(std::vector<broker_info> bootstrap_servers, std::uint64_t seed)
      : bootstrap_servers_(std::move(bootstrap_servers)), first_(seeded_random(seed).next()) {}

  metadata_choice choose(connection_table& table, std::span<const broker_info> known,
                         time_point now) const {
    metadata_choice choice;
    bool has_ready = false;
    time_point last_attempt = at_once;
    bool is_connecting = false;
    for (auto& [key, link] : table.links()) {
      if (link.set != shared_set) break;
      if (!link.open) continue;
      if (link.ready_since == never) {
        is_connecting = true;
        last_attempt = (std::max)(last_attempt, link.tried_at);
        continue;
      }
      has_ready = true;
      if (link.can_send(now) && (choice.ask == nullptr || is_better(link, *choice.ask))) {
        choice.ask = &link;
      }
    }
    if (has_ready) return choice;
    if (is_connecting && now < later(last_attempt, head_start)) {
      return {.retry_at = later(last_attempt, head_start)};
    }

    // The bootstrap address may lead to another cluster by now, so it comes last.
    const bool have_all_failed = all_of(known, [&](const broker_info& each) {
      return table.link_to(shared_set, each.id).is_unreachable;
    });
    time_point oldest_attempt = never;
    pick_among(known, table, now, oldest_attempt, choice);
    if (have_all_failed) pick_among(bootstrap_servers_, table, now, oldest_attempt, choice);
    if (choice.connect_to != nullptr) choice.retry_at = later(now, head_start);
    return choice;
  }

 private:
  /// How long one address is given before the next is tried beside it.
  static constexpr std::chrono::milliseconds head_start{1000};

  static bool is_better(const broker_link& one, const broker_link& other) noexcept {
    if (one.open->in_flight() != other.open->in_flight()) {
      return one.open->in_flight() < other.open->in_flight();
    }
    return one.broker >= 0 && other.broker < 0;
  }

  /// Picks the one that was tried longest ago, unless `oldest_attempt` is older still.
  void pick_among(std::span<const broker_info> brokers, connection_table& table, time_point now,
                  time_point& oldest_attempt, metadata_choice& choice) const {
    for (std::size_t count = 0; count < brokers.size(); ++count) {
      const broker_info& each =
          brokers[static_cast<std::size_t>((first_ + count) % brokers.size())];
      const broker_link& link = table.link_to(shared_set, each.id);
      if (link.open) continue;
      if (now < link.reconnect.allowed_at()) {
        choice.retry_at = (std::min)(choice.retry_at, link.reconnect.allowed_at());
      } else if (link.tried_at < oldest_attempt) {
        oldest_attempt = link.tried_at;
        choice.connect_to = &each;
      }
    }
  }

  std::vector<broker_info> bootstrap_servers_;
  std::uint64_t first_;  // Where each list is started, so that clients spread out.
};

}  // namespace KWIRE_NAMESPACE::detail
