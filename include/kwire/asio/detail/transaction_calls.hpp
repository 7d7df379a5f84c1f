// A client's transactions, which tie what it produces to what it has consumed.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <kwire/asio/detail/consuming_half.hpp>
#include <kwire/asio/detail/producing_half.hpp>

namespace KWIRE_NAMESPACE::detail {

class transaction_calls {
 public:
  using outcome = result<void, transaction_error>;

  transaction_calls(client_context& context, producing_half& producing, consuming_half& consuming)
      : context_(&context), producing_(&producing), consuming_(&consuming) {}

  /// Why this client cannot have transactions, if so.
  [[nodiscard]] std::optional<client_error> find_fault() const {
    const client_settings& settings = context_->settings;
    const auto fault = [](const char* rule) {
      return client_error(error_code::invalid_config, rule, local_error::bad_settings);
    };
    if (!settings.producer.transactional_id) return fault("a transaction needs a transactional_id");
    if (settings.consumer.enable_mark_done && commits_input()) {
      return fault(
          "a transaction commits all that was consumed, so with enable_mark_done turn "
          "off enable_auto_commit, and use send_offsets");
    }
    return std::nullopt;
  }

  /// Whether a commit was asked for, and has not been heard to end.
  [[nodiscard]] bool may_be_committed() const noexcept {
    return is_commit_started_ || has_unheard_commit_;
  }

  /// A template, so that only a program that begins transactions compiles their messages.
  template <class Network>
  void begin(operation_id id, Network& network) {
    if (!std::exchange(is_attached_, true)) network.attach(part());
    const auto open = [this, id](const outcome& initialized) {
      if (!operations().contains(id)) return;
      const outcome opened = initialized ? part().begin_transaction() : initialized;
      if (opened) {
        // The last commit may have succeeded after its call had timed out.
        if (std::exchange(is_commit_started_, false)) consuming_->uncommitted().on_committed();
        has_unheard_commit_ = false;
      }
      operations().finish_as<transaction_step>(id, opened);
    };
    part().init_transactions(now(), open, context_->settings.max_block_ms);
  }

  outcome send_offsets(const std::vector<partition_offset>& offsets, const group_metadata& group) {
    return part().send_offsets(offsets, group, now());
  }

  void commit(operation_id id) {
    if (std::exchange(has_unheard_commit_, false))
      return operations().finish_as<commit_step>(id, {});
    if (part().in_transaction() && !std::exchange(is_commit_started_, true)) add_input();
    waiting_commits_.push_back(id);
    take_turn();
  }

  void abort(operation_id id) {
    abort(
        [this, id](const outcome& ended) { operations().finish_as<transaction_step>(id, ended); });
  }

  /// Aborts a transaction that is open, or waits for the end that is under way.
  void close(const std::function<void(const result<void, client_error>&)>& on_done) {
    if (!is_attached_ || !part().in_transaction()) return on_done({});
    const auto on_aborted = [on_done](const outcome& aborted) {
      if (!aborted) return on_done(client_error(aborted.error()));
      on_done(not_allowed_now("the client was closed in a transaction, which is aborted"));
    };
    if (!is_commit_started_ || !waiting_commits_.empty()) return abort(on_aborted);
    const auto on_committed = [this, on_done, on_aborted](const outcome& committed) {
      if (committed) return on_done({});
      if (committed.error().kind() == transaction_error_kind::abortable) return abort(on_aborted);
      on_done(client_error(committed.error()));
    };
    part().commit_transaction(now(), on_committed, context_->settings.max_block_ms);
  }

  /// A commit starts when no record waits to enter the producer.
  void take_turn() {
    // The group may still take the offsets, after the partition has been read again from before.
    if (consuming_->uncommitted().commits_orphans()) fail_for_lost_input();
    if (!producing_->has_waiting_records()) start_commits();
  }

 private:
  static time_point now() noexcept { return std::chrono::steady_clock::now(); }

  [[nodiscard]] transactional_producer& part() const noexcept {
    return *producing_->transactional_part();
  }
  [[nodiscard]] operation_table& operations() const noexcept { return context_->operations; }

  [[nodiscard]] bool commits_input() const noexcept { return consuming_->is_transacting(); }

  void fail_for_lost_input() {
    part().fail_transaction(
        {error_code::rebalance_in_progress,
         "the transaction has input from a partition that this client has lost since",
         local_error::wrong_state});
  }

  void add_input() {
    uncommitted_input& input = consuming_->uncommitted();
    if (!commits_input()) return;
    if (input.has_orphans()) {
      fail_for_lost_input();
    } else if (input.has_records()) {
      std::vector<partition_offset> offsets = consuming_->chosen_positions();
      std::erase_if(offsets, [](const partition_offset& each) { return each.offset < 0; });
      // A refusal shows in the commit.
      static_cast<void>(send_offsets(offsets, consuming_->member()->group_metadata()));
    }
    input.on_committing();
  }

  void start_commits() {
    for (const operation_id id : std::exchange(waiting_commits_, {})) {
      const auto on_done = [this, id](const outcome& ended) {
        if (ended) {
          consuming_->uncommitted().on_committed();
          is_commit_started_ = false;
          has_unheard_commit_ = !operations().contains(id);
        }
        operations().finish_as<commit_step>(id, ended);
      };
      part().commit_transaction(now(), on_done, context_->settings.max_block_ms);
    }
  }

  void abort(const transactional_producer::completion& on_done) {
    if (has_unheard_commit_) {
      return on_done(transaction_error(
          not_allowed_now("abort_transaction came after the transaction was committed"),
          transaction_error_kind::misuse, /*is_in_doubt=*/true));
    }
    if (!waiting_commits_.empty()) {
      part().fail_transaction(cancellation("the transaction was aborted before its commit began"));
      start_commits();
    }
    const auto rewind = [this, on_done](const outcome& ended) {
      // An abort that has timed out goes on.
      if (ended || ended.error().kind() == transaction_error_kind::retriable) {
        is_commit_started_ = false;
        producing_->forget_failure();
        if (commits_input()) consuming_->rewind_uncommitted();
      }
      on_done(ended);
    };
    part().abort_transaction(now(), rewind, context_->settings.max_block_ms);
  }

  client_context* context_;
  producing_half* producing_;
  consuming_half* consuming_;
  std::vector<operation_id> waiting_commits_;
  bool is_attached_ = false;
  bool is_commit_started_ = false;   // The transaction has its input's offsets.
  bool has_unheard_commit_ = false;  // It succeeded after its call was cancelled.
};

}  // namespace KWIRE_NAMESPACE::detail
