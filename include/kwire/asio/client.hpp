// A whole Kafka client on Asio. Link `kwire::asio`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <asio/any_io_executor.hpp>

#include <kwire/asio/consumed_records.hpp>
#include <kwire/asio/detail/initiation.hpp>
#include <kwire/asio/stored_record.hpp>
#include <kwire/cluster/offset_lookup.hpp>
#include <kwire/messages/api_traits.hpp>
#include <kwire/producer/transaction_error.hpp>
#include <kwire/sasl/detail/client_properties_fwd.hpp>

#ifndef KWIRE_COMPILED_ONCE
#include <kwire/asio/detail/client_calls_impl.hpp>
#include <kwire/cluster/first_error.hpp>
#include <kwire/sasl/client_properties.hpp>
#endif

namespace KWIRE_NAMESPACE {

/// Produces, consumes and sends any request, on your executor and with no thread of its own.
///
/// A call that takes a completion token gives one `result`, never inside the call
/// itself. Without a token it gives something to `co_await`. Each can be cancelled through the
/// token's slot, and then fails with `local_error::cancelled`.
///
/// The executor must run one handler at a time: where several threads run it, pass a strand. Any
/// thread may make any call, except those that give a reference to a part. The observer, the result
/// handler and the listener run under the client's lock, so they must not throw or wait.
class asio_client {
 public:
  /// As for any I/O object of Asio's.
  using executor_type = asio::any_io_executor;

  /// Starts to connect, and keeps the executor busy until it is closed or destroyed. It borrows
  /// `codecs`, reads the files of `settings.tls`, and draws each `seed` that is 0. Settings that
  /// cannot work show in `fatal_error`, and fail the calls.
  asio_client(const executor_type& executor, const client_settings& settings, codec_ref codecs = {})
      : calls_(executor, settings, codecs) {}

  /// Calls that are under way go on. `other` may only be destroyed or assigned to.
  asio_client(asio_client&& other) noexcept = default;

  /// Ends this client as its destructor would. `other` may only be destroyed or assigned to.
  asio_client& operator=(asio_client&& other) noexcept {
    asio_client taken(std::move(other));
    std::swap(calls_, taken.calls_);
    return *this;
  }

  /// Fails the calls that are under way, with `local_error::cancelled`. It sends and commits
  /// nothing more, so `close` first. The executor's context must still exist.
  ~asio_client() { calls_.stop(); }

  /// The executor that it was made with.
  [[nodiscard]] executor_type get_executor() const noexcept { return calls_.executor(); }

  /// Stores a record, and gives a `stored_record`. It waits up to `max_block_ms` for the topic's
  /// metadata and for room, in the order of the calls. A `timestamp` of -1 becomes the present
  /// time. The bytes are copied when the operation starts: in this call, or at its `co_await`.
  template <detail::token_for<stored_record> Token = detail::default_token>
  auto produce(const producer_record& record, Token&& token = {}) {
    auto start = [record](const calls& client, operation_id id) { client.produce(id, record); };
    return detail::initiate<stored_record>(calls_, std::forward<Token>(token), start);
  }

  /// Copies a record into the producer's buffer, if that takes no waiting, and allocates nothing
  /// for it. Its result goes to the result handler, and a failure to `flush` too. If this returns
  /// false, give the record to `send`, which waits or says what is wrong.
  [[nodiscard]] bool try_send(const producer_record& record) { return calls_.try_send(record); }

  /// Waits as `produce` does, but succeeds as soon as the record is in the producer's buffer. Its
  /// result then goes to the result handler, and a failure to `flush` too.
  template <detail::token_for<void> Token = detail::default_token>
  auto send(const producer_record& record, Token&& token = {}) {
    auto start = [record](const calls& client, operation_id id) { client.send(id, record); };
    return detail::initiate<void>(calls_, std::forward<Token>(token), start);
  }

  /// `handler` is called on the executor with the result of each record that `try_send` or `send`
  /// has taken, in order for each partition. It may call the client.
  void set_result_handler(std::function<void(const record_result&)> handler) {
    calls_.set_result_handler(std::move(handler));
  }

  /// Ends the linger, and waits until each record given so far has its result. It fails if one from
  /// `try_send` or `send` has failed since the last flush, with the first such error.
  template <detail::token_for<void> Token = detail::default_token>
  auto flush(Token&& token = {}) {
    return detail::initiate<void>(calls_, std::forward<Token>(token), &calls::flush);
  }

  /// Reads these topics, in place of any before: a share of them with a `group_id`, and every
  /// partition without one. An empty list ends the subscription. It fails for a bad name, and while
  /// partitions are assigned by hand.
  result<void, client_error> subscribe(std::vector<std::string> topics) {
    return calls_.subscribe(std::move(topics));
  }

  /// Joins the group for every topic that matches, now or later, in place of any subscription. It
  /// fails without a `group_id`, and if `pattern` lacks what the group's protocol needs.
  result<void, client_error> subscribe_pattern(topic_pattern pattern) {
    return calls_.subscribe_pattern(std::move(pattern));
  }

  /// Reads exactly these partitions, without joining a group. A new one that has no offset starts
  /// at the group's committed offset, or else where `auto_offset_reset` says. It fails for a bad
  /// name, and while there is a subscription.
  result<void, client_error> assign(const std::vector<partition_offset>& starts) {
    return calls_.assign(starts);
  }

  /// Tells `listener` of the group's rebalances, on the executor. It may call the client, and need
  /// not steer the consumer. Its `positions`, if set, says what an automatic commit stores.
  void set_rebalance_listener(rebalance_listener listener) {
    calls_.set_rebalance_listener(std::move(listener));
  }

  /// Waits for records, and gives from one to `max_records` as `consumed_records`. Calling it says
  /// that those given before are dealt with, unless `enable_mark_done` is set: only then are they
  /// committed automatically, or their partitions revoked. One call may be under way at a time, and
  /// a cancelled one loses nothing. After an error it may be called again, unless there is a
  /// `fatal_error`.
  template <detail::token_for<consumed_records> Token = detail::default_token>
  auto consume(std::size_t max_records, Token&& token = {}) {
    return start_consume(max_records, never, std::forward<Token>(token));
  }

  /// Waits for records, and gives all that have been fetched. It is otherwise like the `consume`
  /// that takes a count.
  template <detail::token_for<consumed_records> Token = detail::default_token>
  auto consume(Token&& token = {}) {
    return start_consume(SIZE_MAX, never, std::forward<Token>(token));
  }

  /// Waits for records, and gives all that have been fetched; at `deadline` it gives none. It is
  /// otherwise like `consume`.
  template <detail::token_for<consumed_records> Token = detail::default_token>
  auto consume_until(time_point deadline, Token&& token = {}) {
    return start_consume(SIZE_MAX, deadline, std::forward<Token>(token));
  }

  /// With `enable_mark_done`, says that a record is dealt with. Records may be marked in any order.
  /// No commit passes one that is not, and a revocation waits for it. False, which is harmless, if
  /// the record is not in flight, as when its partition has been lost.
  bool mark_done(const topic_partition& name, std::int64_t offset) {
    return calls_.mark_done(name, offset);
  }

  /// Marks a record that `consume` has given, like the `mark_done` that takes an offset.
  bool mark_done(const consumed_record& record) {
    return mark_done({std::string(record.topic), record.partition}, record.offset);
  }

  /// Stores offsets in the group, each that of the next record to read. It fails without a
  /// `group_id`, and for a partition that a subscribed client does not hold.
  template <detail::token_for<void> Token = detail::default_token>
  auto commit(std::vector<partition_offset> offsets, Token&& token = {}) {
    return start_commit(std::move(offsets), std::forward<Token>(token));
  }

  /// Stores the `positions` in the group. It fails without a `group_id`.
  template <detail::token_for<void> Token = detail::default_token>
  auto commit(Token&& token = {}) {
    return start_commit(std::nullopt, std::forward<Token>(token));
  }

  /// Opens a transaction, which a client with a `transactional_id` needs for every record. The
  /// first call fences earlier clients with that id. It gives a `result<void, transaction_error>`,
  /// which is retriable if the call is cancelled or has waited for `max_block_ms`.
  ///
  /// Such a client makes its automatic commits by transactions alone: each answers for what
  /// `consume` has given since the last one, and those partitions are not revoked before it ends.
  template <detail::token_for<detail::transaction_step> Token = detail::default_token>
  auto begin_transaction(Token&& token = {}) {
    // Not a pointer to the member, which would be compiled whether or not this is called.
    const auto start = [](const auto& client, operation_id id) { client.begin_transaction(id); };
    return detail::initiate<detail::transaction_step>(calls_, std::forward<Token>(token), start);
  }

  /// Puts offsets of any group into the open transaction, each that of the next record to read.
  /// With automatic commits, those of this client's own group need no call. It fails as
  /// `transactional_producer::send_offsets` does.
  result<void, transaction_error> send_offsets(const std::vector<partition_offset>& offsets,
                                               const kwire::group_metadata& group) {
    return calls_.send_offsets(offsets, group);
  }

  /// A copy of what `send_offsets` has to name for this client's group. It has no `group_id` if the
  /// client has none.
  [[nodiscard]] kwire::group_metadata group_metadata() const { return calls_.group_metadata(); }

  /// Commits the transaction, with the `positions` if commits are automatic; or gives a
  /// `transaction_error`. It is abortable if a record has failed, or a consumed partition is lost.
  /// It is retriable if the call is cancelled or has waited for `max_block_ms`: the commit goes on,
  /// and the next call gives its outcome.
  template <detail::token_for<detail::commit_step> Token = detail::default_token>
  auto commit_transaction(Token&& token = {}) {
    return detail::initiate<detail::commit_step>(calls_, std::forward<Token>(token),
                                                 &calls::commit_transaction);
  }

  /// Aborts the transaction, or gives a `transaction_error`. If commits are automatic, `consume`
  /// then gives again what it has given since the last commit.
  template <detail::token_for<detail::transaction_step> Token = detail::default_token>
  auto abort_transaction(Token&& token = {}) {
    return detail::initiate<detail::transaction_step>(calls_, std::forward<Token>(token),
                                                      &calls::abort_transaction);
  }

  /// The partitions that are being read, in order.
  [[nodiscard]] std::vector<topic_partition> assignment() const { return calls_.assignment(); }

  /// For each partition whose place is known, the offset of the next record that `consume` gives;
  /// with `enable_mark_done`, of the first that is not done.
  [[nodiscard]] std::vector<partition_offset> positions() const { return calls_.positions(); }

  /// How many offsets lie between a partition's next record to be given and its end, as of the last
  /// fetch. Nothing if that is not known.
  [[nodiscard]] std::optional<std::int64_t> lag(const topic_partition& name) const {
    return calls_.lag(name);
  }

  /// Makes `consume` go on from this offset. False if the partition is not being read.
  bool seek(const partition_offset& place) { return calls_.seek(place); }

  /// Makes `consume` go on from the first record at or after a time, in milliseconds since 1970,
  /// or from `earliest_timestamp` or `latest_timestamp`. False if the partition is not being read.
  bool seek_to_time(const topic_partition& name, std::int64_t timestamp) {
    return calls_.seek_to_time(name, timestamp);
  }

  /// Gives no more of a partition's records until `resume`. False if it is not being read.
  bool pause(const topic_partition& name) { return calls_.pause(name); }

  /// Goes on after `pause`, or after an error has stopped a partition. False if it is not being
  /// read.
  bool resume(const topic_partition& name) { return calls_.resume(name); }

  /// Sends any request to a `request_target` or `to_leaders`, and gives its response, which may
  /// still hold error codes: see `first_error`. It is retried as by `network_client::request`.
  /// Under `KWIRE_COMPILED_ONCE`, include `<kwire/network/network_client.hpp>` to call it.
  template <class Target, request_message Request,
            detail::token_for<response_to<Request>> Token = detail::default_token>
  auto request(Target target, Request message, const request_options& options, Token&& token = {}) {
    using answer = result<response_to<Request>, client_error>;
    auto start = [target = std::move(target), message = std::move(message), options](
                     const auto& client, operation_id id) mutable {
      if (!client.admits(id)) return;
      detail::operation_table& operations = client.operations();
      const auto on_done = [&operations, id](answer given) {
        operations.finish(id, std::move(given));
      };
      operations.set_request(
          id, client.network().request(std::move(target), std::move(message), on_done, options));
    };
    return detail::initiate<response_to<Request>>(calls_, std::forward<Token>(token),
                                                  std::move(start));
  }

  /// Sends any request with the default `request_options`, and gives its response.
  template <class Target, request_message Request,
            detail::token_for<response_to<Request>> Token = detail::default_token>
  auto request(Target target, Request message, Token&& token = {}) {
    return request(std::move(target), std::move(message), request_options(),
                   std::forward<Token>(token));
  }

  /// Flushes, commits if that is automatic and the flush has succeeded, leaves the group and closes
  /// the connections. It gives the first error on the way, which includes a transaction that it has
  /// to abort. Any `consume`, any request that is still under way at the end, and all later work
  /// fail with `local_error::cancelled`. Cancelling it closes the client at once.
  template <detail::token_for<void> Token = detail::default_token>
  auto close(Token&& token = {}) {
    return detail::initiate<void>(calls_, std::forward<Token>(token), &calls::close);
  }

  /// Why the client, its producer or its group member can do no more, if so.
  [[nodiscard]] std::optional<client_error> fatal_error() const { return calls_.fatal_error(); }

  /// For the metadata and the counters, and to attach a part of your own; `wake` after a change.
  /// It lives as long as this client. Use it on the executor, while no other thread makes calls.
  [[nodiscard]] network_client& network() const noexcept { return calls_.network(); }

  /// The producer, to look at; with a `transactional_id` it is idle. It may be used where and while
  /// `network()` may.
  [[nodiscard]] const kwire::producer& producer() const noexcept { return calls_.producer(); }

  /// The consumer, whose positions are ahead of `positions()` by what it has fetched. It may be
  /// used where and while `network()` may.
  [[nodiscard]] const kwire::consumer& consumer() const noexcept { return calls_.consumer(); }

  /// The group member, or null without a `group_id`. It may be used where and while `network()`
  /// may.
  [[nodiscard]] const consumer_group_member* member() const noexcept { return calls_.member(); }

  /// Makes the client look for work soon, as it must after a part of your own has got some.
  void wake() { calls_.wake(); }

 private:
  using calls = detail::client_calls;
  using operation_id = detail::operation_id;

  template <class Token>
  auto start_consume(std::size_t max_records, time_point deadline, Token&& token) {
    auto start = [max_records, deadline](const calls& client, operation_id id) {
      client.consume(id, max_records, deadline);
    };
    return detail::initiate<consumed_records>(calls_, std::forward<Token>(token), start);
  }

  template <class Token>
  auto start_commit(std::optional<std::vector<partition_offset>> offsets, Token&& token) {
    auto start = [offsets = std::move(offsets)](const calls& client, operation_id id) mutable {
      client.commit(id, std::move(offsets));
    };
    return detail::initiate<void>(calls_, std::forward<Token>(token), std::move(start));
  }

  calls calls_;
};

}  // namespace KWIRE_NAMESPACE
