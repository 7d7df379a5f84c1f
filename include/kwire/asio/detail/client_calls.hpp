// All that `asio_client` asks of its core, declared without the core, so that a program can compile
// that once. The definitions are in client_calls_impl.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <asio/any_io_executor.hpp>
#include <asio/cancellation_type.hpp>

#include <kwire/asio/detail/operation_table.hpp>
#include <kwire/cluster/group_metadata.hpp>
#include <kwire/cluster/time.hpp>
#include <kwire/group/rebalance_listener.hpp>
#include <kwire/group/topic_pattern.hpp>
#include <kwire/network/client_settings.hpp>
#include <kwire/producer/producer_record.hpp>

namespace KWIRE_NAMESPACE {

class consumer;
class consumer_group_member;
class network_client;
class producer;

namespace detail {

class client_core;

/// Shares a core. It is a template so that its members can be defined apart and still be inlined,
/// and so that a program with no transactions does not compile their messages.
template <class Core>
class basic_client_calls {
 public:
  using outcome = result<void, client_error>;

  /// Cancels an operation. It may outlive that, and the client too.
  struct canceller {
    void operator()(asio::cancellation_type how) const;

    std::weak_ptr<Core> owner;
    operation_id id;
  };

  basic_client_calls(const asio::any_io_executor& executor, const client_settings& settings,
                     codec_ref codecs);

  [[nodiscard]] canceller canceller_of(operation_id id) const { return {core_, id}; }
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock() const;

  [[nodiscard]] const asio::any_io_executor& executor() const noexcept;
  [[nodiscard]] operation_table& operations() const noexcept;
  [[nodiscard]] network_client& network() const noexcept;
  [[nodiscard]] const kwire::producer& producer() const noexcept;
  [[nodiscard]] const kwire::consumer& consumer() const noexcept;
  [[nodiscard]] const consumer_group_member* member() const noexcept;

  // These start an operation, and the caller holds the lock.

  /// Fails the operation, and gives false, if the client is closing or cannot work.
  [[nodiscard]] bool admits(operation_id id) const;
  void produce(operation_id id, const producer_record& record) const;
  void send(operation_id id, const producer_record& record) const;
  void flush(operation_id id) const;
  void consume(operation_id id, std::size_t max_records, time_point deadline) const;
  void commit(operation_id id, std::optional<std::vector<partition_offset>> offsets) const;
  void begin_transaction(operation_id id) const;
  void commit_transaction(operation_id id) const;
  void abort_transaction(operation_id id) const;
  void close(operation_id id) const;

  // These take the lock.

  void wake() const;
  /// Does nothing once this has been moved from.
  void stop() const;
  [[nodiscard]] std::optional<client_error> fatal_error() const;

  [[nodiscard]] bool try_send(const producer_record& record) const;
  void set_result_handler(std::function<void(const record_result&)> handler) const;
  [[nodiscard]] result<void, transaction_error> send_offsets(
      const std::vector<partition_offset>& offsets, const kwire::group_metadata& group) const;

  [[nodiscard]] outcome subscribe(std::vector<std::string> topics) const;
  [[nodiscard]] outcome subscribe_pattern(topic_pattern pattern) const;
  [[nodiscard]] outcome assign(const std::vector<partition_offset>& starts) const;
  void set_rebalance_listener(rebalance_listener listener) const;
  [[nodiscard]] bool mark_done(const topic_partition& name, std::int64_t offset) const;
  [[nodiscard]] bool seek(const partition_offset& place) const;
  [[nodiscard]] bool seek_to_time(const topic_partition& name, std::int64_t timestamp) const;
  [[nodiscard]] bool pause(const topic_partition& name) const;
  [[nodiscard]] bool resume(const topic_partition& name) const;

  [[nodiscard]] kwire::group_metadata group_metadata() const;
  [[nodiscard]] std::vector<topic_partition> assignment() const;
  [[nodiscard]] std::vector<partition_offset> positions() const;
  [[nodiscard]] std::optional<std::int64_t> lag(const topic_partition& name) const;

 private:
  /// Takes the lock for a call that may give the client work.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock_and_wake() const;

  /// Like `admits`, for a step of a transaction.
  template <class Step>
  [[nodiscard]] bool admits_step(operation_id id) const;

  std::shared_ptr<Core> core_;
};

using client_calls = basic_client_calls<client_core>;

}  // namespace detail
}  // namespace KWIRE_NAMESPACE
