// The shape of a test cluster.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <kwire/broker/settings.hpp>
#include <kwire/protocol/parse.hpp>
#include <kwire/record/codec.hpp>

namespace KWIRE_NAMESPACE {

/// The settings of a `test_cluster`.
struct test_cluster_settings {
  std::int32_t brokers = 3;  ///< They are numbered from 1.
  /// Decides ids, the places of replicas and each latency. The same seed gives the same run.
  std::uint64_t seed = 0;
  std::int32_t partitions = 1;           ///< Of a topic that is created on first use.
  std::int32_t replication_factor = 3;   ///< Of any topic that does not say; at most `brokers`.
  std::int32_t internal_partitions = 5;  ///< Of `__consumer_offsets` and `__transaction_state`.
  /// For every broker. Its ids, its seed, and its numbers of partitions and replicas are not used.
  broker_settings broker = {};
  /// Without a codec, compressed batches are refused. The codecs must outlive the cluster.
  codec_ref codecs = {};

  /// Anything takes from this long to twice as long to cross a link.
  std::chrono::microseconds latency{500};
  /// How long after the controller last heard from a broker it gives its partitions to others.
  std::chrono::milliseconds broker_session_timeout_ms{9'000};
  /// How long a follower may lag before it leaves the ISR.
  std::chrono::milliseconds replica_lag_time_max_ms{30'000};
  /// A partition forgets a producer whose last timestamp is this old. It looks every ten minutes,
  /// or this often if that is sooner.
  std::chrono::milliseconds producer_id_expiration_ms{86'400'000};
  /// The wall clock at the start, in milliseconds since 1970.
  std::int64_t start_timestamp = 1'800'000'000'000;

  std::string host = "kwire.test";  ///< What the brokers advertise.
  /// One for each broker. Without them, they count up from 9092.
  std::vector<std::int32_t> ports = {};
  /// Sees each client's request before a broker takes it. It must not call the cluster.
  std::function<void(std::int32_t broker, const request_frame& request)> on_request = {};
};

}  // namespace KWIRE_NAMESPACE
