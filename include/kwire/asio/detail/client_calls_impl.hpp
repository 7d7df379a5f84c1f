// The definitions for client_calls.hpp. Each hands a call on to the part of the core that it is
// for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kwire/asio/detail/client_calls.hpp>
#include <kwire/asio/detail/client_core.hpp>

namespace KWIRE_NAMESPACE::detail {

template <class Core>
basic_client_calls<Core>::basic_client_calls(const asio::any_io_executor& executor,
                                             const client_settings& settings, codec_ref codecs)
    : core_(std::make_shared<Core>(executor, with_seeds(settings), codecs)) {
  core_->start();
}

template <class Core>
void basic_client_calls<Core>::canceller::operator()(asio::cancellation_type how) const {
  const std::shared_ptr<Core> core = owner.lock();
  if (!core) return;
  const auto held = core->lock();
  core->cancel(id, how);
}

template <class Core>
std::unique_lock<std::recursive_mutex> basic_client_calls<Core>::lock() const {
  return core_->lock();
}

template <class Core>
std::unique_lock<std::recursive_mutex> basic_client_calls<Core>::lock_and_wake() const {
  auto held = lock();
  core_->wake();
  return held;
}

template <class Core>
const asio::any_io_executor& basic_client_calls<Core>::executor() const noexcept {
  return core_->executor();
}

template <class Core>
operation_table& basic_client_calls<Core>::operations() const noexcept {
  return core_->operations();
}

template <class Core>
network_client& basic_client_calls<Core>::network() const noexcept {
  return core_->network();
}

template <class Core>
const producer& basic_client_calls<Core>::producer() const noexcept {
  return core_->producing().part();
}

template <class Core>
const consumer& basic_client_calls<Core>::consumer() const noexcept {
  return core_->consuming().reader();
}

template <class Core>
const consumer_group_member* basic_client_calls<Core>::member() const noexcept {
  return core_->consuming().member();
}

template <class Core>
bool basic_client_calls<Core>::admits(operation_id id) const {
  if (!core_->takes_work()) operations().fail(id, core_->obstacle());
  return core_->takes_work();
}

template <class Core>
template <class Step>
bool basic_client_calls<Core>::admits_step(operation_id id) const {
  const auto allowed = core_->check_transactions();
  if (!allowed) operations().template finish_as<Step>(id, allowed);
  return allowed.has_value();
}

template <class Core>
void basic_client_calls<Core>::produce(operation_id id, const producer_record& record) const {
  if (admits(id)) core_->producing().send(id, record, producing_half::ends_when::stored);
}

template <class Core>
void basic_client_calls<Core>::send(operation_id id, const producer_record& record) const {
  if (admits(id)) core_->producing().send(id, record, producing_half::ends_when::accepted);
}

template <class Core>
void basic_client_calls<Core>::flush(operation_id id) const {
  if (admits(id)) core_->flush(id);
}

template <class Core>
void basic_client_calls<Core>::consume(operation_id id, std::size_t max_records,
                                       time_point deadline) const {
  if (admits(id)) core_->consuming().consume(id, max_records, deadline);
}

template <class Core>
void basic_client_calls<Core>::commit(operation_id id,
                                      std::optional<std::vector<partition_offset>> offsets) const {
  if (!core_->takes_commits()) return operations().fail(id, core_->obstacle());
  core_->consuming().commit(id, offsets ? std::move(*offsets) : core_->consuming().positions());
}

template <class Core>
void basic_client_calls<Core>::begin_transaction(operation_id id) const {
  if (admits_step<transaction_step>(id)) core_->transactions().begin(id, core_->network());
}

template <class Core>
void basic_client_calls<Core>::commit_transaction(operation_id id) const {
  if (admits_step<commit_step>(id)) core_->transactions().commit(id);
}

template <class Core>
void basic_client_calls<Core>::abort_transaction(operation_id id) const {
  if (admits_step<transaction_step>(id)) core_->transactions().abort(id);
}

template <class Core>
void basic_client_calls<Core>::close(operation_id id) const {
  core_->close(id);
}

template <class Core>
void basic_client_calls<Core>::wake() const {
  const auto held = lock_and_wake();
}

template <class Core>
void basic_client_calls<Core>::stop() const {
  if (!core_) return;
  const auto held = lock();
  core_->stop(cancellation("the client was destroyed"));
}

template <class Core>
std::optional<client_error> basic_client_calls<Core>::fatal_error() const {
  const auto held = lock();
  return core_->fatal_error();
}

template <class Core>
bool basic_client_calls<Core>::try_send(const producer_record& record) const {
  const auto held = lock_and_wake();
  return core_->takes_work() && core_->producing().try_send(record);
}

template <class Core>
void basic_client_calls<Core>::set_result_handler(
    std::function<void(const record_result&)> handler) const {
  const auto held = lock();
  core_->producing().set_result_handler(std::move(handler));
}

template <class Core>
result<void, transaction_error> basic_client_calls<Core>::send_offsets(
    const std::vector<partition_offset>& offsets, const kwire::group_metadata& group) const {
  const auto held = lock_and_wake();
  if (auto allowed = core_->check_transactions(); !allowed) return allowed;
  return core_->transactions().send_offsets(offsets, group);
}

template <class Core>
result<void, client_error> basic_client_calls<Core>::subscribe(
    std::vector<std::string> topics) const {
  const auto held = lock_and_wake();
  if (!core_->takes_work()) return core_->obstacle();
  return core_->consuming().subscribe(std::move(topics));
}

template <class Core>
result<void, client_error> basic_client_calls<Core>::subscribe_pattern(
    topic_pattern pattern) const {
  const auto held = lock_and_wake();
  if (!core_->takes_work()) return core_->obstacle();
  return core_->consuming().subscribe_pattern(std::move(pattern));
}

template <class Core>
result<void, client_error> basic_client_calls<Core>::assign(
    const std::vector<partition_offset>& starts) const {
  const auto held = lock_and_wake();
  if (!core_->takes_work()) return core_->obstacle();
  return core_->consuming().assign(starts);
}

template <class Core>
void basic_client_calls<Core>::set_rebalance_listener(rebalance_listener listener) const {
  const auto held = lock();
  core_->consuming().set_listener(std::move(listener));
}

template <class Core>
bool basic_client_calls<Core>::mark_done(const topic_partition& name, std::int64_t offset) const {
  const auto held = lock_and_wake();
  return core_->consuming().reader().mark_done(name, offset);
}

template <class Core>
bool basic_client_calls<Core>::seek(const partition_offset& place) const {
  const auto held = lock_and_wake();
  return core_->consuming().seek(place);
}

template <class Core>
bool basic_client_calls<Core>::seek_to_time(const topic_partition& name,
                                            std::int64_t timestamp) const {
  const auto held = lock_and_wake();
  return core_->consuming().seek_to_time(name, timestamp);
}

template <class Core>
bool basic_client_calls<Core>::pause(const topic_partition& name) const {
  const auto held = lock_and_wake();
  return core_->consuming().pause(name);
}

template <class Core>
bool basic_client_calls<Core>::resume(const topic_partition& name) const {
  const auto held = lock_and_wake();
  return core_->consuming().reader().resume(name);
}

template <class Core>
group_metadata basic_client_calls<Core>::group_metadata() const {
  const auto held = lock();
  return member() != nullptr ? member()->group_metadata() : kwire::group_metadata();
}

template <class Core>
std::vector<topic_partition> basic_client_calls<Core>::assignment() const {
  const auto held = lock();
  const auto& names = core_->consuming().assignment();
  return {names.begin(), names.end()};
}

template <class Core>
std::vector<partition_offset> basic_client_calls<Core>::positions() const {
  const auto held = lock();
  return core_->consuming().positions();
}

template <class Core>
std::optional<std::int64_t> basic_client_calls<Core>::lag(const topic_partition& name) const {
  const auto held = lock();
  return core_->consuming().lag(name);
}

}  // namespace KWIRE_NAMESPACE::detail
