// What the mechanisms can carry, by the rules of Kafka's server, and how they say no.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <kwire/cluster/client_error.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/schema/json_writer.hpp>

namespace KWIRE_NAMESPACE::detail {

inline client_error bad_credentials(std::string_view mechanism, std::string_view rule) {
  return {error_code::invalid_config, std::string(mechanism).append(" cannot carry ").append(rule),
          local_error::bad_settings};
}

/// For a broker that does not keep to the mechanism.
inline client_error bad_challenge(std::string_view mechanism, std::string_view cause) {
  return {error_code::sasl_authentication_failed,
          std::string(mechanism).append(" failed: ").append(cause), local_error::authentication};
}

/// NUL separates the fields. Kafka reads bytes that are not UTF-8 as U+FFFD, so as another text.
inline std::optional<client_error> find_plain_fault(std::string_view user,
                                                    std::string_view password) {
  const auto fault = [](std::string_view rule) { return bad_credentials("PLAIN", rule); };
  if (user.empty()) return fault("an empty user name");
  if (password.empty()) return fault("an empty password");
  if (user.find('\0') != std::string_view::npos) return fault("a user name with a NUL");
  if (password.find('\0') != std::string_view::npos) return fault("a password with a NUL");
  if (!is_utf8(user)) return fault("a user name that is not UTF-8");
  if (!is_utf8(password)) return fault("a password that is not UTF-8");
  return std::nullopt;
}

/// The password is only hashed, so it may hold any bytes.
inline std::optional<client_error> find_scram_fault(std::string_view user,
                                                    std::string_view password) {
  const auto fault = [](std::string_view rule) { return bad_credentials("SCRAM", rule); };
  const auto is_ascii = [](char symbol) { return static_cast<unsigned char>(symbol) < 0x80; };
  if (user.empty()) return fault("an empty user name");
  if (password.empty()) return fault("an empty password");
  if (user.find('\0') != std::string_view::npos) return fault("a user name with a NUL");
  if (!all_of(user, is_ascii)) {
    return fault("a user name that is not ASCII, since Kafka refuses it");
  }
  return std::nullopt;
}

}  // namespace KWIRE_NAMESPACE::detail
