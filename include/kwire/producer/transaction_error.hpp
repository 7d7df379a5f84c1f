// How a call of a transactional producer fails, and what to do about it.
#pragma once

#include <cstdint>
#include <utility>

#include <kwire/cluster/client_error.hpp>

namespace KWIRE_NAMESPACE {

/// What a failed call of a transactional producer leaves its caller to do.
enum class transaction_error_kind : std::uint8_t {
  retriable,  ///< Make the same call again. A commit or an abort goes on meanwhile.
  abortable,  ///< The transaction cannot commit. Abort it; then another may begin.
  fatal,      ///< The producer can do no more, as when it is fenced. Destroy it.
  misuse,  ///< The call is not allowed now, such as a commit with no transaction. It did nothing.
};

/// A `client_error` that says how to go on. Go by `kind`, and not by `is_retriable` of its code.
class transaction_error : public client_error {
 public:
  /// Keeps `cause`, with what `kind` and `may_be_committed` are to give.
  transaction_error(client_error cause, transaction_error_kind what, bool is_in_doubt = false)
      : client_error(std::move(cause)), kind_(what), may_be_committed_(is_in_doubt) {}

  /// What to do next.
  [[nodiscard]] transaction_error_kind kind() const noexcept { return kind_; }

  /// Whether the transaction may be committed, or may yet be, in spite of this error. After a fatal
  /// error only what the cluster has stored can tell, such as the group's offsets.
  [[nodiscard]] bool may_be_committed() const noexcept { return may_be_committed_; }

 private:
  transaction_error_kind kind_;
  bool may_be_committed_;
};

}  // namespace KWIRE_NAMESPACE
