// What a broker does with its clients' requests, over any storage and with no I/O.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <kwire/broker/broker_host.hpp>
#include <kwire/broker/broker_io.hpp>
#include <kwire/broker/detail/broker_core.hpp>
#include <kwire/broker/settings.hpp>

#ifndef KWIRE_COMPILED_ONCE
#include <kwire/broker/detail/broker_parts.hpp>
#endif

namespace KWIRE_NAMESPACE {

/// Answers producers, consumers, groups, transactions and the administration of topics. It keeps
/// fetch sessions and waiting fetches, and runs the coordinators whose partitions its broker leads.
/// It does not serve followers.
///
/// After any call, drain `next_response` and `next_call`. To keep a connection's responses in
/// order, hold back its next request until the last is answered, as Kafka does. In each call,
/// `timestamp` is the wall clock at `now`, in milliseconds since 1970.
class request_handler {
 public:
  /// Loads the coordinators of the partitions that the broker leads; see `load_failure`. The host
  /// must outlive the handler.
  request_handler(broker_host& host, broker_settings settings, std::int64_t timestamp,
                  time_point now)
      : core_(detail::make_broker_core(host, std::move(settings))) {
    advance(timestamp, now);
  }

  /// Takes a frame without its size, and borrows nothing of it. It gets one `broker_response`, at
  /// once or later. A request that is malformed, or not offered, gets one with an error.
  void on_request(const request_source& source, bytes_view frame, std::int64_t timestamp,
                  time_point now) {
    advance(timestamp, now);
    core_->on_request(source, frame);
  }

  /// Says that a request's connection is closed. A fetch stops waiting and gets no response; any
  /// other request is carried out, and its response is for the broker to drop.
  void on_closed(std::uint64_t token) { core_->on_closed(token); }

  /// A response that is ready.
  [[nodiscard]] std::optional<broker_response> next_response() { return core_->next_response(); }

  /// A request for another broker. A broker that is alone never has one.
  [[nodiscard]] std::optional<broker_call> next_call() { return core_->next_call(); }

  /// Takes the answer to a call, without its size, or nothing if the connection failed. A call that
  /// is not reported fails after `request_timeout_ms`.
  void on_answer(std::int32_t call_id, std::optional<bytes_view> frame, std::int64_t timestamp,
                 time_point now) {
    advance(timestamp, now);
    core_->on_answer(call_id, frame);
  }

  /// Says that a partition's leader, high watermark or start has changed, or that it has come or
  /// gone, other than by the handler's own doing. It only takes note, so the host may call it at
  /// any time.
  void on_partition_changed(uuid topic, std::int32_t partition) {
    core_->on_partition_changed(topic, partition);
  }

  /// Says that a topic has been created, grown, deleted or given other settings, other than by the
  /// handler's own doing. It only takes note, so the host may call it at any time.
  void on_topic_changed(std::string_view name, uuid id) { core_->on_topic_changed(name, id); }

  /// When to call `advance`. It is in the past while changes have only been noted.
  [[nodiscard]] time_point next_deadline() const noexcept { return core_->next_deadline(); }

  /// Acts on the changes that were noted, and on the timeouts that have passed.
  void advance(std::int64_t timestamp, time_point now) { core_->advance(timestamp, now); }

  /// The versions that it offers, in order of key. They last until `limit_versions`.
  [[nodiscard]] std::span<const api_range> apis() const& noexcept { return core_->apis(); }

  /// Offers only these versions of an API, as far as it knows them; `no_versions` withdraws it.
  void limit_versions(api_key key, version_range versions) { core_->limit_versions(key, versions); }

  /// Why a coordinator could not load its partition, if one could not. Its clients get
  /// COORDINATOR_NOT_AVAILABLE. The reference lasts until the next call.
  [[nodiscard]] const std::optional<broker_error>& load_failure() const& noexcept {
    return core_->load_failure();
  }

 private:
  std::unique_ptr<detail::broker_core> core_;
};

}  // namespace KWIRE_NAMESPACE
