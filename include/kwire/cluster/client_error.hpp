// How the parts of a client report a failure.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <kwire/core/detail/text_stream.hpp>
#include <kwire/messages/error_code.hpp>

namespace KWIRE_NAMESPACE {

/// Why the client itself gave up, where no broker sent the error. Later releases may add values.
enum class local_error : std::uint8_t {
  none,               ///< A broker sent the code.
  bad_settings,       ///< A setting has a value that cannot work.
  bad_argument,       ///< A call was given something that cannot be sent.
  buffer_full,        ///< Records that have no result yet fill `buffer_memory`.
  too_large,          ///< A record is over one of the client's own limits.
  no_metadata,        ///< The topic or the partition is not known yet.
  timed_out,          ///< One of the client's own timeouts ran out.
  connection_failed,  ///< A connection could not be made, or was lost.
  no_common_version,  ///< The broker speaks no version of an API that the client needs.
  missing_codec,      ///< No codec was given for a compression type, or it failed.
  bad_response,       ///< An answer was malformed or incomplete, or its records are damaged.
  no_position,        ///< There is no offset to go on from, and `auto_offset_reset` is `none`.
  overtaken,          ///< A later batch was stored, so this one cannot be sent again in order.
  wrong_cluster,      ///< An address leads to another cluster, or to another broker.
  authentication,     ///< The SASL mechanism gave up, as when a broker's proof is wrong.
  tls_handshake,      ///< TLS could not be set up, as when the broker refuses our certificate.
  certificate,        ///< The broker's certificate is not trusted.
  host_name,          ///< The broker's certificate is for another host.
  cancelled,          ///< The program cancelled the call, or closed the client.
  wrong_state,        ///< The call is not allowed now, such as a commit with no transaction.
};

/// Kafka's code, to switch on, and a sentence for people. A failure that no broker reported has
/// the nearest code, such as REQUEST_TIMED_OUT for a timeout, and says why in `local()`.
class client_error {
 public:
  /// `origin` is left out for an error that a broker sent.
  client_error(error_code kind, std::string cause, local_error origin = local_error::none)
      : cause_(std::move(cause)), code_(kind), local_(origin) {}

  /// What the broker sent, or else the nearest of Kafka's codes.
  [[nodiscard]] error_code code() const noexcept { return code_; }

  /// Why the error arose in the client, or `local_error::none` if a broker sent it.
  [[nodiscard]] local_error local() const noexcept { return local_; }

  /// Such as `Produce failed for orders-3`. It lives as long as this error.
  [[nodiscard]] const std::string& cause() const noexcept { return cause_; }

  /// Such as `Produce failed for orders-3 (MESSAGE_TOO_LARGE)`.
  [[nodiscard]] std::string message() const { return cause_ + " (" + to_string(code_) + ')'; }

  /// Compares the codes and the causes.
  friend bool operator==(const client_error& left, const client_error& right) {
    return left.code_ == right.code_ && left.cause_ == right.cause_;
  }

  /// Prints `message()`.
  template <detail::text_stream Stream>
  friend Stream& operator<<(Stream& stream, const client_error& failure) {
    return detail::print_to(stream, failure.message());
  }

 private:
  std::string cause_;
  error_code code_;
  local_error local_;
};

}  // namespace KWIRE_NAMESPACE
