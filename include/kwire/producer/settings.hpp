// The settings that the parts of a producer share, with the Java client's names and defaults.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <kwire/cluster/client_error.hpp>
#include <kwire/producer/partitioners.hpp>
#include <kwire/record/codec.hpp>

namespace KWIRE_NAMESPACE {

/// The settings of a producer. Each means what it does in the Java client, unless it says
/// otherwise.
struct producer_settings {
  std::int16_t acks = -1;  ///< 0, 1, or -1 for all.
  /// Left out, it is on unless `acks`, `retries` or the number in flight rules it out.
  std::optional<bool> enable_idempotence = {};
  std::int32_t retries = INT32_MAX;
  std::size_t max_in_flight_requests_per_connection = 5;

  std::size_t batch_size = 16'384;                        ///< In bytes before compression.
  std::size_t buffer_memory = 33'554'432;                 ///< In bytes before compression.
  std::size_t max_request_size = 1'048'576;               ///< In bytes before compression.
  compression_type compression = compression_type::none;  ///< `compression.type`

  std::chrono::milliseconds linger_ms{5};
  std::chrono::milliseconds request_timeout_ms{30'000};
  std::chrono::milliseconds delivery_timeout_ms{120'000};
  std::chrono::milliseconds retry_backoff_ms{100};
  std::chrono::milliseconds retry_backoff_max_ms{1000};
  std::chrono::milliseconds metadata_max_idle_ms{300'000};

  /// From a key and the number of partitions to one of them, or to `any_partition`.
  std::function<std::int32_t(nullable<any_bytes>, std::int32_t)> partitioner = murmur2_partition;
  bool partitioner_adaptive_partitioning_enable = true;
  std::uint64_t seed = 0;  ///< Give each producer its own, or all will pick the same partitions.

  /// For a `transactional_producer`, which needs it; a plain `producer` refuses it. Each producer
  /// that runs has its own, and one that starts fences the last that had it.
  std::optional<std::string> transactional_id = {};
  /// The coordinator aborts a transaction that has been open for longer.
  std::chrono::milliseconds transaction_timeout_ms{60'000};
};

namespace detail {

/// A broker knows a repeated batch only if it is one of that producer's last five.
inline constexpr std::size_t batches_remembered = 5;

inline bool allows_idempotence(const producer_settings& settings) noexcept {
  return settings.acks == -1 && settings.retries > 0 &&
         settings.max_in_flight_requests_per_connection <= batches_remembered;
}

inline bool is_idempotent(const producer_settings& settings) noexcept {
  return settings.enable_idempotence.value_or(allows_idempotence(settings));
}

inline std::optional<client_error> find_fault(const producer_settings& settings) {
  const auto fault = [](const char* rule) {
    return client_error(error_code::invalid_config, rule, local_error::bad_settings);
  };
  if (settings.acks < -1 || settings.acks > 1) return fault("acks must be 0, 1, or -1 for all");
  if (settings.retries < 0) return fault("retries must not be negative");
  if (settings.max_in_flight_requests_per_connection == 0) {
    return fault("max_in_flight_requests_per_connection must be at least 1");
  }
  if (is_idempotent(settings) && !allows_idempotence(settings)) {
    return fault("idempotence needs acks=-1, some retries, and at most 5 requests in flight");
  }
  if (settings.request_timeout_ms.count() <= 0 || settings.request_timeout_ms.count() > INT32_MAX) {
    return fault("request_timeout_ms must be positive, and fit in 31 bits");
  }
  if (settings.linger_ms.count() < 0 || settings.delivery_timeout_ms <= settings.linger_ms) {
    return fault("linger_ms must be at least 0, and below delivery_timeout_ms");
  }
  if (!settings.partitioner) return fault("a partitioner is needed");
  return std::nullopt;
}

inline std::optional<client_error> find_fault(const producer_settings& settings,
                                              bool is_transactional) {
  const auto fault = [](const char* rule) {
    return client_error(error_code::invalid_config, rule, local_error::bad_settings);
  };
  const std::optional<std::string>& id = settings.transactional_id;
  if (!is_transactional) {
    return id ? fault("a transactional_id needs a transactional_producer") : find_fault(settings);
  }
  if (!id || id->empty() || id->size() > INT16_MAX) {
    return fault("transactions need a transactional_id, of 1 to 32767 bytes");
  }
  if (!is_idempotent(settings)) {
    return fault(
        "transactions need idempotence, and so acks=-1, some retries, and at most 5 "
        "requests in flight");
  }
  const auto timeout = settings.transaction_timeout_ms.count();
  if (timeout <= 0 || timeout > INT32_MAX) {
    return fault("transaction_timeout_ms must be positive, and fit in 31 bits");
  }
  return find_fault(settings);
}

}  // namespace detail

}  // namespace KWIRE_NAMESPACE
