// The SASL mechanisms SCRAM-SHA-256 and SCRAM-SHA-512. Link `kwire::sasl`, or `-lcrypto`.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <kwire/network/sasl_mechanism.hpp>
#include <kwire/sasl/detail/scram_exchange.hpp>

namespace KWIRE_NAMESPACE {

/// What few users of SCRAM need to set.
struct scram_settings {
  /// The user and the password are the id and the HMAC of a delegation token. Kafka's `tokenauth`.
  bool is_delegation_token = false;
  /// A broker that asks for more is refused, since the work holds up the event loop. This is the
  /// most that Kafka's admin API stores. One that asks for fewer than 4096 is always refused.
  std::int32_t max_iterations = 16'384;
};

namespace detail {

inline sasl_mechanism make_scram(std::string name, const EVP_MD* hash, std::string user,
                                 std::string password, const scram_settings& settings) {
  const scram_account account{std::move(user),
                              std::make_shared<scram_keys>(hash, std::move(password)),
                              settings.is_delegation_token, settings.max_iterations};
  auto start = [account](const sasl_peer& /*peer*/) -> sasl_exchange {
    return scram_exchange(account, random_nonce().value_or(""));
  };
  return {std::move(name), std::move(start)};
}

}  // namespace detail

/// Proves that the client knows the password, and has the broker prove it too; a broker that cannot
/// gives `local_error::authentication`. The user is ASCII without NUL, and the password is any
/// bytes. Neither is empty; otherwise each connection fails with `local_error::bad_settings`.
/// Copies of the mechanism share the keys that it derives, and may be used on any threads.
[[nodiscard]] inline sasl_mechanism scram_sha_256(std::string user, std::string password,
                                                  const scram_settings& settings = {}) {
  return detail::make_scram("SCRAM-SHA-256", EVP_sha256(), std::move(user), std::move(password),
                            settings);
}

/// As `scram_sha_256`, with SHA-512. Kafka keeps a user's password apart for each of the two.
[[nodiscard]] inline sasl_mechanism scram_sha_512(std::string user, std::string password,
                                                  const scram_settings& settings = {}) {
  return detail::make_scram("SCRAM-SHA-512", EVP_sha512(), std::move(user), std::move(password),
                            settings);
}

}  // namespace KWIRE_NAMESPACE
