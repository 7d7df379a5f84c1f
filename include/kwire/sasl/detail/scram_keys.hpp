// SCRAM's keys and signatures. OpenSSL does all the cryptography.
#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <kwire/network/detail/sasl_secrets.hpp>

namespace KWIRE_NAMESPACE::detail {

inline const unsigned char* octets(std::string_view bytes) noexcept {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

inline unsigned char* writable_octets(std::string& bytes) noexcept {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

/// Nothing if OpenSSL has no randomness.
inline std::optional<std::string> random_nonce() {
  constexpr int size = 24;
  std::string bytes(size, '\0');
  if (RAND_bytes(writable_octets(bytes), size) != 1) return std::nullopt;
  return unpadded_base64(bytes);
}

inline bool are_equal_in_constant_time(std::string_view one, std::string_view other) noexcept {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

/// What each side sends to show that it knows the password.
struct scram_proofs {
  std::string client_proof;
  std::string server_signature;
};

/// One password, and the keys derived from it. Clients on several threads may share it.
class scram_keys {
 public:
  scram_keys(const EVP_MD* hash, std::string password)
      : hash_(hash), password_(std::move(password)) {}

  [[nodiscard]] const std::string& password() const noexcept { return password_; }

  /// How often PBKDF2 has run.
  [[nodiscard]] std::size_t derivations() const {
    const std::lock_guard lock(mutex_);
    return derivations_;
  }

  /// As in section 3 of RFC 5802. Nothing if OpenSSL fails.
  std::optional<scram_proofs> prove(std::string_view salt, std::int32_t iterations,
                                    std::string_view auth_message) {
    const std::optional<std::string> salted = salted_password(salt, iterations);
    if (!salted) return std::nullopt;
    const std::optional<std::string> client_key = hmac(*salted, "Client Key");
    const std::optional<std::string> server_key = hmac(*salted, "Server Key");
    if (!client_key || !server_key) return std::nullopt;
    const std::optional<std::string> stored_key = digest(*client_key);
    if (!stored_key) return std::nullopt;

    std::optional<std::string> proof = hmac(*stored_key, auth_message);
    std::optional<std::string> server_signature = hmac(*server_key, auth_message);
    if (!proof || !server_signature) return std::nullopt;
    for (std::size_t at = 0; at < proof->size(); ++at) {
      (*proof)[at] = static_cast<char>((*proof)[at] ^ (*client_key)[at]);
    }
    return scram_proofs{std::move(*proof), std::move(*server_signature)};
  }

 private:
  struct derived {
    std::string salt;
    std::int32_t iterations;
    std::string salted_password;
  };

  /// A user has one salt for the whole cluster, but a delegation token has one for each broker.
  static constexpr std::size_t most_kept = 256;

  std::optional<std::string> salted_password(std::string_view salt, std::int32_t iterations) {
    const std::lock_guard lock(mutex_);
    for (const derived& each : kept_) {
      if (each.salt == salt && each.iterations == iterations) return each.salted_password;
    }
    if (password_.size() > INT_MAX) return std::nullopt;
    std::string salted = room();
    if (PKCS5_PBKDF2_HMAC(password_.data(), static_cast<int>(password_.size()), octets(salt),
                          static_cast<int>(salt.size()), iterations, hash_,
                          static_cast<int>(salted.size()), writable_octets(salted)) != 1) {
      return std::nullopt;
    }
    ++derivations_;
    if (kept_.size() == most_kept) kept_.pop_front();
    kept_.push_back({std::string(salt), iterations, salted});
    return salted;
  }

  [[nodiscard]] std::optional<std::string> hmac(std::string_view key, std::string_view text) const {
    std::string code = room();
    if (HMAC(hash_, key.data(), static_cast<int>(key.size()), octets(text), text.size(),
             writable_octets(code), nullptr) == nullptr) {
      return std::nullopt;
    }
    return code;
  }

  [[nodiscard]] std::optional<std::string> digest(std::string_view bytes) const {
    std::string sum = room();
    if (EVP_Digest(bytes.data(), bytes.size(), writable_octets(sum), nullptr, hash_, nullptr) !=
        1) {
      return std::nullopt;
    }
    return sum;
  }

  [[nodiscard]] std::string room() const {
    return std::string(static_cast<std::size_t>(EVP_MD_size(hash_)), '\0');
  }

  const EVP_MD* hash_;
  std::string password_;
  mutable std::mutex mutex_;
  std::deque<derived> kept_;
  std::size_t derivations_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
