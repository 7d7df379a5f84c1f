// The calls that await their outcome, whatever the types of their handlers.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <asio/any_io_executor.hpp>
#include <asio/post.hpp>

#include <kwire/cluster/client_error.hpp>
#include <kwire/core/result.hpp>
#include <kwire/network/request_target.hpp>
#include <kwire/producer/transaction_error.hpp>

namespace KWIRE_NAMESPACE::detail {

enum class operation_id : std::uint64_t {};

class pending_operation {
 public:
  pending_operation() = default;
  pending_operation(const pending_operation&) = delete;
  pending_operation& operator=(const pending_operation&) = delete;
  virtual ~pending_operation() = default;

  virtual void set_error(const client_error& reason) = 0;

  /// Gives the outcome to the handler, on the handler's own executor.
  virtual void complete() = 0;

  std::optional<request_id> request;  ///< The one that it awaits, and that ends with it.
};

/// What an operation that gives a `Value` hands to its handler.
template <class Value>
struct operation_outcome {
  using type = result<Value, client_error>;

  static client_error error_for(const client_error& reason) { return reason; }
};

/// These stand for the value of an operation that gives nothing, or a `transaction_error`.
template <bool IsCommit>
struct transaction_operation {};
using transaction_step = transaction_operation<false>;
using commit_step = transaction_operation<true>;

template <bool IsCommit>
struct operation_outcome<transaction_operation<IsCommit>> {
  using type = result<void, transaction_error>;

  /// For a call that is cancelled, while its work goes on.
  static transaction_error error_for(const client_error& reason) {
    return {reason, transaction_error_kind::retriable, IsCommit};
  }
};

template <class Value>
using outcome_of = typename operation_outcome<Value>::type;

template <class Value>
class operation_giving : public pending_operation {
 public:
  void set_error(const client_error& reason) final {
    outcome.emplace(operation_outcome<Value>::error_for(reason));
  }

  std::optional<outcome_of<Value>> outcome;
};

/// Each operation ends once: a later outcome for it is dropped. No handler runs inside these calls.
class operation_table {
 public:
  explicit operation_table(asio::any_io_executor executor) : executor_(std::move(executor)) {}

  operation_id add(std::unique_ptr<pending_operation> operation) {
    const operation_id id{++added_};
    pending_.emplace_hint(pending_.end(), id, std::move(operation));
    return id;
  }

  [[nodiscard]] bool contains(operation_id id) const { return pending_.contains(id); }
  [[nodiscard]] bool empty() const noexcept { return pending_.empty(); }

  /// These two need an operation that has not ended.
  void set_request(operation_id id, request_id sent) { pending_.at(id)->request = sent; }
  [[nodiscard]] std::optional<request_id> request_of(operation_id id) const {
    return pending_.at(id)->request;
  }

  /// `Value` must be what the operation gives.
  template <class Value>
  void finish(operation_id id, result<Value, client_error> outcome) {
    finish_as<Value>(id, std::move(outcome));
  }

  /// Like `finish`, for an operation with any kind of error.
  template <class Value>
  void finish_as(operation_id id, outcome_of<Value> outcome) {
    auto found = pending_.extract(id);
    if (found.empty()) return;
    static_cast<operation_giving<Value>&>(*found.mapped()).outcome.emplace(std::move(outcome));
    post(std::move(found.mapped()));
  }

  void fail(operation_id id, const client_error& reason) {
    auto found = pending_.extract(id);
    if (found.empty()) return;
    found.mapped()->set_error(reason);
    post(std::move(found.mapped()));
  }

  void fail_all(const client_error& reason) {
    while (!pending_.empty()) fail(pending_.begin()->first, reason);
  }

  /// Destroys the handlers without calling them. That may destroy the client too.
  void abandon_all() { std::exchange(pending_, {}).clear(); }

 private:
  void post(std::unique_ptr<pending_operation> ended) {
    asio::post(executor_, [operation = std::move(ended)] { operation->complete(); });
  }

  asio::any_io_executor executor_;
  std::map<operation_id, std::unique_ptr<pending_operation>> pending_;
  std::uint64_t added_ = 0;
};

inline client_error cancellation(std::string cause) {
  return {error_code::request_timed_out, std::move(cause), local_error::cancelled};
}

inline client_error not_allowed_now(std::string cause) {
  return {error_code::invalid_request, std::move(cause), local_error::wrong_state};
}

}  // namespace KWIRE_NAMESPACE::detail
