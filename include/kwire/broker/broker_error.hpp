// Why a broker refuses something.
#pragma once

#include <string>

#include <kwire/messages/error_code.hpp>

namespace KWIRE_NAMESPACE {

/// What a client is told in place of a success.
struct broker_error {
  error_code code = error_code::unknown_server_error;  ///< What the client acts on.
  std::string cause = {};  ///< For the response's `error_message`, where it has one.

  /// The code's name, and then the cause if there is one.
  [[nodiscard]] std::string message() const {
    const std::string name(to_string(code));
    return cause.empty() ? name : name + ": " + cause;
  }
};

}  // namespace KWIRE_NAMESPACE
