// How the parts of a client report a failure.
#pragma once

#include <string>
#include <utility>

#include <kwire/core/detail/text_stream.hpp>
#include <kwire/messages/error_code.hpp>

namespace KWIRE_NAMESPACE {

/// Kafka's code, to switch on, and a sentence for people. A failure that no broker reported has
/// the nearest code: REQUEST_TIMED_OUT for a timeout, for instance.
class client_error {
 public:
  client_error(error_code kind, std::string cause) : cause_(std::move(cause)), code_(kind) {}

  [[nodiscard]] error_code code() const noexcept { return code_; }

  /// Such as `the broker refused a batch for orders-3`.
  [[nodiscard]] const std::string& cause() const noexcept { return cause_; }

  /// Such as `the broker refused a batch for orders-3 (MESSAGE_TOO_LARGE)`.
  [[nodiscard]] std::string message() const { return cause_ + " (" + to_string(code_) + ')'; }

  friend bool operator==(const client_error&, const client_error&) = default;

  template <detail::text_stream Stream>
  friend Stream& operator<<(Stream& stream, const client_error& failure) {
    return detail::print_to(stream, failure.message());
  }

 private:
  std::string cause_;
  error_code code_;
};

}  // namespace KWIRE_NAMESPACE
