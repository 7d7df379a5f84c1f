// The client's side of SCRAM's four messages, by RFC 5802.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/core/base64.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/core/detail/take_until.hpp>
#include <kwire/log/detail/text.hpp>
#include <kwire/network/detail/sasl_credentials.hpp>
#include <kwire/network/sasl_mechanism.hpp>
#include <kwire/sasl/detail/scram_keys.hpp>

namespace KWIRE_NAMESPACE::detail {

struct scram_account {
  std::string user;
  std::shared_ptr<scram_keys> keys;
  bool is_delegation_token;
  std::int32_t max_iterations;
};

class scram_exchange {
 public:
  using outcome = result<sasl_step, client_error>;

  /// With fewer, whoever poses as a broker gets a proof from which guessing the password is cheap.
  static constexpr std::int32_t min_iterations = 4096;

  /// `nonce` is empty if none could be drawn.
  scram_exchange(scram_account account, std::string nonce)
      : account_(std::move(account)), nonce_(std::move(nonce)) {}

  outcome operator()(std::string_view from_broker) {
    if (from_broker.size() > longest_message) return fail("the broker's message is too long");
    if (client_first_.empty()) return send_first();
    if (from_broker.starts_with("e=")) {
      return fail("the broker says: " + secrets_.quote(from_broker.substr(2)));
    }
    return server_signature_.empty() ? send_proof(from_broker) : check_signature(from_broker);
  }

 private:
  static constexpr std::size_t longest_message = 8192;

  static client_error fail(std::string_view cause) { return bad_challenge("SCRAM", cause); }

  static std::string escaped(std::string_view user) {
    std::string name;
    for (const char symbol : user) {
      if (symbol == ',' || symbol == '=') {
        name += symbol == ',' ? "=2C" : "=3D";
      } else {
        name += symbol;
      }
    }
    return name;
  }

  /// Removes the first attribute, and gives its value. That is empty if it is another attribute.
  static std::string_view take_attribute(std::string_view& message, std::string_view prefix) {
    const std::string_view attribute = take_until(message, ",");
    return attribute.starts_with(prefix) ? attribute.substr(prefix.size()) : std::string_view();
  }

  outcome send_first() {
    const std::string& password = account_.keys->password();
    if (const auto fault = find_scram_fault(account_.user, password)) return *fault;
    if (nonce_.empty()) return fail("OpenSSL gave no random bytes");
    client_first_ = "n=" + escaped(account_.user) + ",r=" + nonce_;
    if (account_.is_delegation_token) client_first_ += ",tokenauth=true";
    secrets_.add(password);
    return sasl_step{sasl_step::kind::send, "n,," + client_first_, password};
  }

  outcome send_proof(std::string_view server_first) {
    std::string_view rest = server_first;
    const std::string_view nonce = take_attribute(rest, "r=");
    const std::string_view salt_digits = take_attribute(rest, "s=");
    const auto iterations = parse_integer<std::int32_t>(take_attribute(rest, "i="));
    const auto is_visible = [](char symbol) { return symbol > ' ' && symbol <= '~'; };
    byte_buffer salt;
    if (!iterations || !decode_base64(salt, salt_digits) || salt.empty() ||
        !all_of(nonce, is_visible)) {
      return fail("the broker's first message is not a nonce, a salt and an iteration count");
    }
    if (!nonce.starts_with(nonce_) || nonce == nonce_) {
      return fail("the broker's nonce does not extend ours");
    }
    if (*iterations < min_iterations) return fail("the broker asks for fewer than 4096 iterations");
    if (*iterations > account_.max_iterations) {
      return fail("the broker asks for more iterations than max_iterations, which is " +
                  std::to_string(account_.max_iterations));
    }

    // `biws` is `n,,` in base64: no channel binding, and no other identity.
    const std::string unproven = std::string("c=biws,r=").append(nonce);
    const std::string auth_message =
        client_first_ + ',' + std::string(server_first) + ',' + unproven;
    const auto proofs = account_.keys->prove(salt.view(), *iterations, auth_message);
    if (!proofs) return fail("OpenSSL could not derive the keys");
    server_signature_ = proofs->server_signature;
    const std::string proof = padded_base64(proofs->client_proof);
    secrets_.add(proof);
    return sasl_step{sasl_step::kind::send, unproven + ",p=" + proof, proof};
  }

  [[nodiscard]] outcome check_signature(std::string_view server_final) const {
    const std::string_view signature = take_attribute(server_final, "v=");
    if (!are_equal_in_constant_time(signature, padded_base64(server_signature_))) {
      return fail("the broker's signature is wrong, so it does not know the password");
    }
    return sasl_step{sasl_step::kind::done};
  }

  scram_account account_;
  std::string nonce_;
  std::string client_first_;      // Empty until it is sent.
  std::string server_signature_;  // Empty until the proof is sent.
  sasl_secrets secrets_;
};

}  // namespace KWIRE_NAMESPACE::detail
