// What a seed decides about a run, before it starts.
#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <set>

#include <kwire/cluster/detail/seeded_random.hpp>

#include "support/broker_releases.hpp"

namespace kwire::test::simulation {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

inline constexpr std::int32_t broker_count = 3;
inline constexpr milliseconds session_timeout = 3s;
inline constexpr milliseconds heartbeat_interval = 700ms;
inline constexpr milliseconds request_timeout = 2s;
inline constexpr std::size_t max_message_bytes = 400;

class dice : public detail::seeded_random {
 public:
  using seeded_random::seeded_random;

  bool one_in(int count) { return below(count) == 0; }
  milliseconds up_to(milliseconds most) { return milliseconds(1 + below(most.count())); }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
};

enum class rebalancing : std::uint8_t { eager, cooperative, by_broker };
enum class timestamps : std::uint8_t { current, none, old };

/// What few runs meet, and has been got wrong before.
enum class rare_case : std::uint8_t {
  overtaken_batch,             ///< At a broker that has forgotten its producer.
  regained_while_committing,   ///< A member gets a lost partition back within one transaction.
  revocation_stopped_waiting,  ///< For a transaction.
};
using rare_cases = std::set<rare_case>;

struct run_plan {
  run_plan(dice& random, bool pipeline)
      : is_pipeline(pipeline),
        has_faults(!random.one_in(8)),
        has_stale_brokers(has_faults && random.one_in(3)),
        protocol(
            random.pick({rebalancing::eager, rebalancing::cooperative, rebalancing::by_broker})),
        eager_assignor(random.below(3)),
        has_static_members(random.one_in(3)),
        stamps(random.pick(
            {timestamps::current, timestamps::current, timestamps::none, timestamps::old})),
        is_idempotent(!random.one_in(6)),
        has_bad_records(random.one_in(4)),
        is_impatient(random.one_in(4)),
        min_insync_replicas(1 + random.below(2)),
        transaction_version(random.pick<std::int16_t>({1, 2})) {
    const bool needs_recent = is_pipeline || protocol == rebalancing::by_broker;
    const int oldest = needs_recent ? static_cast<int>(release::v3_9) : 0;
    if (random.one_in(2)) {
      brokers = static_cast<release>(oldest + random.below(release_count - oldest));
    }
    has_static_members &= brokers >= release::v2_4;
  }

  /// A broker that has expired a producer takes any batch of it, repeated or late.
  [[nodiscard]] bool expires_producers() const { return stamps != timestamps::current; }

  bool is_pipeline;        ///< The members copy what they read to `output`, in transactions.
  bool has_faults;         ///< Without, members still come and go, and leaders move.
  bool has_stale_brokers;  ///< The links to the controller fail too.
  rebalancing protocol;
  int eager_assignor;
  bool has_static_members;
  timestamps stamps;
  bool is_idempotent;
  bool has_bad_records;
  bool is_impatient;  ///< The delivery timeout is shorter than the faults.
  int min_insync_replicas;
  std::int16_t transaction_version;
  release brokers = release::v4_4;
};

}  // namespace kwire::test::simulation
