// Reads a `client.properties` whole, SCRAM included. Link `kwire::sasl`, or `-lcrypto`.
#pragma once

#include <kwire/network/client_properties.hpp>
#include <kwire/sasl/detail/client_properties_fwd.hpp>
#include <kwire/sasl/scram.hpp>

namespace KWIRE_NAMESPACE {

/// The settings that the properties stand for, with PLAIN or SCRAM. It opens no file. The error has
/// `local_error::bad_settings`, names each fault on a line of its own, and shows no secret.
[[nodiscard]] inline result<client_settings, client_error> read_client_properties(
    const client_properties& properties) {
  return read_client_properties(properties, [](const sasl_login& login) -> sasl_mechanism {
    const scram_settings settings{.is_delegation_token = login.is_delegation_token};
    if (login.mechanism == "SCRAM-SHA-256")
      return scram_sha_256(login.user, login.password, settings);
    if (login.mechanism == "SCRAM-SHA-512")
      return scram_sha_512(login.user, login.password, settings);
    return {};
  });
}

/// The settings in the text of a `client.properties`. It fails as the call on `client_properties`
/// does, and keeps no pointer to the text.
template <class>
result<client_settings, client_error> read_client_properties(any_bytes text) {
  return read_client_properties(client_properties(text));
}

}  // namespace KWIRE_NAMESPACE
