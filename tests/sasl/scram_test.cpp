#include <kwire/sasl/client_properties.hpp>

#include "support/check.hpp"

namespace kwire::test {
namespace {

using namespace std::string_literals;

/// The example of RFC 7677.
struct rfc_exchange {
  detail::scram_exchange begin() {
    detail::scram_exchange exchange({"user", keys, false, 16'384}, ours);
    CHECK(ok(exchange({})).token == "n,,n=user,r=" + ours);
    return exchange;
  }

  std::string refusal_of_first(const std::string& message) {
    const client_error refusal = failure(begin()(message));
    CHECK(refusal.local() == local_error::authentication);
    return refusal.cause();
  }

  std::shared_ptr<detail::scram_keys> keys =
      std::make_shared<detail::scram_keys>(EVP_sha256(), "pencil");
  std::string ours = "rOprNGfwEbeRWgbNEkqO";
  std::string nonce = "r=" + ours + "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
  std::string salt = ",s=W22ZaJ0SNY7soEsUEjb6gQ==";
  std::string first = nonce + salt + ",i=4096";
  std::string signature = "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=";
};

TEST_CASE_FIXTURE(rfc_exchange, "SCRAM gives the proof of RFC 7677, and takes its signature") {
  auto exchange = begin();
  CHECK(ok(exchange(first)).token ==
        "c=biws," + nonce + ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");
  CHECK(ok(exchange(signature)).next == sasl_step::kind::done);
}

TEST_CASE_FIXTURE(rfc_exchange, "only the right signature ends the exchange") {
  for (const std::string& last : {""s, "v="s, "v=7" + signature.substr(3), signature.substr(0, 10),
                                  signature + "A", first, "e=invalid-proof"s, "e=pencil"s}) {
    auto exchange = begin();
    ok(exchange(first));
    const client_error refusal = failure(exchange(last));
    CHECK(refusal.code() == error_code::sasl_authentication_failed);
    CHECK(refusal.cause().find("pencil") == std::string::npos);
  }
}

TEST_CASE_FIXTURE(rfc_exchange, "a bad first message is refused before any key is derived") {
  CHECK(refusal_of_first("r=other" + salt + ",i=4096").ends_with("does not extend ours"));
  CHECK(refusal_of_first("r=" + ours + salt + ",i=4096").ends_with("does not extend ours"));
  CHECK(refusal_of_first(nonce + salt + ",i=4095").ends_with("fewer than 4096 iterations"));
  CHECK(refusal_of_first(nonce + salt + ",i=16385").ends_with("which is 16384"));
  CHECK(refusal_of_first(first + std::string(10'000, '0')).ends_with("too long"));
  CHECK(refusal_of_first("e=unknown-user").ends_with("says: unknown-user"));
  for (const std::string& message : {""s, signature, "m=x," + first, nonce + ",s=,i=4096",
                                     nonce + ",s=!,i=4096", nonce + salt + ",i=4294971392"}) {
    CHECK(refusal_of_first(message).ends_with("an iteration count"));
  }
  CHECK(keys->derivations() == 0);
}

TEST_CASE_FIXTURE(rfc_exchange, "keys are derived once for each salt and count") {
  for (int connection = 0; connection < 3; ++connection) {
    ok(begin()(nonce + ",s=AAAA,i=4096"));
    ok(begin()(nonce + salt + ",i=4097"));
    auto exchange = begin();
    ok(exchange(first));
    ok(exchange(signature));
  }
  CHECK(keys->derivations() == 3);
}

TEST_CASE("a SCRAM user's name stays a name, and each exchange has its own nonce") {
  const sasl_mechanism mechanism = scram_sha_512("a,tokenauth=true", "x");
  const std::string token = ok(mechanism.start({})({})).token;
  CHECK(token.starts_with("n,,n=a=2Ctokenauth=3Dtrue,r="));
  CHECK(token != ok(mechanism.start({})({})).token);

  for (const std::string& user : {""s, "a\0b"s, "zo\u00eb"s}) {
    CHECK(failure(scram_sha_256(user, "x").start({})({})).local() == local_error::bad_settings);
  }
}

TEST_CASE("properties give SCRAM, and delegation tokens") {
  const std::string file =
      "security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-512\nsasl.jaas.config="
      "org.apache.kafka.common.security.scram.ScramLoginModule required password=\"x\" ";
  const client_settings read = ok(read_client_properties(file + "username=id tokenauth=\"true\";"));
  CHECK(read.tls.enabled);
  CHECK(read.network.sasl.name == "SCRAM-SHA-512");
  CHECK(ok(read.network.sasl.start({})({})).token.ends_with(",tokenauth=true"));
  CHECK(failure(read_client_properties(file + "username=zo\u00eb;"))
            .cause()
            .starts_with("line 3: sasl.jaas.config: SCRAM cannot carry a user name"));
}

}  // namespace
}  // namespace kwire::test
