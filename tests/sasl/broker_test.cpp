// Each mechanism against a real broker. Run it under `with-users`.
#include <cstdlib>
#include <ctime>
#include <deque>

#include <kwire/messages/alter_user_scram_credentials.hpp>
#include <kwire/messages/create_delegation_token.hpp>
#include <kwire/network/sasl_oauthbearer.hpp>
#include <kwire/sasl/client_properties.hpp>

#include "sasl/polled_client.hpp"
#include "support/blocking_client.hpp"

namespace kwire::test {
namespace {

using namespace std::string_literals;

const std::string ascii_user = "a =2C\1\"b";
const std::string utf8_user = "zo\u00eb,=\1";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  REQUIRE_MESSAGE(value != nullptr, "run this test under with-users");
  return value;
}

std::string password() {
  return variable("KAFKA_PASSWORD");
}

network_settings using_sasl(sasl_mechanism mechanism,
                            const char* listener = "KAFKA_SASL_PLAINTEXT") {
  return {.bootstrap_servers = variable(listener), .sasl = std::move(mechanism)};
}

/// Empty if a record is stored.
std::string refusal_with(network_settings settings) {
  polled_client client(std::move(settings));
  return client.produce() ? "" : client.failures.at(0).message();
}

std::string refusal_of(sasl_mechanism mechanism) {
  return refusal_with(using_sasl(std::move(mechanism)));
}

/// For what was just created, which a broker learns a moment after it has answered.
bool is_let_in_soon(const sasl_mechanism& mechanism) {
  for (int tries = 0; tries < 300; ++tries) {
    if (refusal_of(mechanism).empty()) return true;
    ::usleep(100'000);
  }
  return false;
}

std::string unsigned_token(std::time_t expires_at) {
  const auto encoded = [](const std::string& json) {
    std::string text(detail::unpadded_base64_size(json.size()), '\0');
    detail::store_base64(text.data(), json, detail::base64_url);
    return text;
  };
  return encoded(R"({"alg":"none"})") + '.' +
         encoded(R"({"sub":"ann","exp":)" + std::to_string(expires_at) + '}') + '.';
}

sasl_mechanism bearing(std::time_t expires_at) {
  return sasl_oauthbearer([=](const oauthbearer_reply& reply) {
    reply(oauthbearer_token{unsigned_token(expires_at), {{"pool", "a=b, \"c\"\t\n"}}});
  });
}

void store_scram_user(const std::string& name, const std::string& word, std::int32_t iterations) {
  const std::string salt = detail::random_nonce().value();
  std::string salted(32, '\0');
  REQUIRE(PKCS5_PBKDF2_HMAC(word.data(), static_cast<int>(word.size()), detail::octets(salt),
                            static_cast<int>(salt.size()), iterations, EVP_sha256(), 32,
                            detail::writable_octets(salted)) == 1);
  const api_range apis[] = {{api_key::alter_user_scram_credentials, 0, 0}};
  const alter_user_scram_credentials_request_upsertion_view users[] = {{.name = name,
                                                                        .mechanism = 1,
                                                                        .iterations = iterations,
                                                                        .salt = salt,
                                                                        .salted_password = salted}};
  blocking_client admin(apis);
  const auto answer = admin.call(alter_user_scram_credentials_request_view{.upsertions = users});
  for (const auto& each : answer.results) REQUIRE(each.error_code == error_code::none);
}

TEST_CASE("each mechanism lets in a user with an awkward name and password") {
  CHECK(refusal_of(sasl_plain(ascii_user, password())) == "");
  CHECK(refusal_of(sasl_plain(utf8_user, password())) == "");
  CHECK(refusal_of(scram_sha_256(ascii_user, password())) == "");
  CHECK(refusal_of(scram_sha_512(ascii_user, password())) == "");
  CHECK(refusal_of(bearing(std::time(nullptr) + 3600)) == "");
}

TEST_CASE("a wrong password is reported as that, in the broker's words") {
  const std::string wrong = password() + ' ';
  const std::string code = " (SASL_AUTHENTICATION_FAILED)";
  CHECK(refusal_of(sasl_plain(ascii_user, wrong)).ends_with("username or password" + code));
  CHECK(refusal_of(scram_sha_256(ascii_user, wrong)).ends_with("mechanism SCRAM-SHA-256" + code));
  CHECK(refusal_of(scram_sha_512(ascii_user, wrong)).ends_with("mechanism SCRAM-SHA-512" + code));
  CHECK(refusal_of(scram_sha_512("nobody", wrong)).ends_with("mechanism SCRAM-SHA-512" + code));
  CHECK(refusal_of(bearing(1000)).ends_with(R"({"status":"invalid_token"})" + code));
}

TEST_CASE("SCRAM carries a comma in a name, any bytes in a password, and Kafka's most iterations") {
  const std::string word = "\0\xff"s + password();
  store_scram_user("a,r=b", word, 16'384);
  CHECK(is_let_in_soon(scram_sha_256("a,r=b", word)));
  CHECK(refusal_of(scram_sha_256("a,r=b", word, {.max_iterations = 8192})).find("which is 8192") !=
        std::string::npos);
}

TEST_CASE("Kafka does refuse a SCRAM name that is not ASCII, though it stores one") {
  store_scram_user("zo\u00eb", password(), 4096);
  store_scram_user("zoe", password(), 4096);
  REQUIRE(is_let_in_soon(scram_sha_256("zoe", password())));
  const auto unchecked = [](const sasl_peer& /*peer*/) -> sasl_exchange {
    return [](bytes_view from_broker) -> result<sasl_step, client_error> {
      CHECK(from_broker.empty());
      return sasl_step{sasl_step::kind::send, "n,,n=zo\u00eb,r=nonce"};
    };
  };
  CHECK(refusal_of({"SCRAM-SHA-256", unchecked}).ends_with("(SASL_AUTHENTICATION_FAILED)"));
}

TEST_CASE("a delegation token is a password, with tokenauth") {
  const api_range apis[] = {{api_key::sasl_handshake, 1, 1},
                            {api_key::sasl_authenticate, 2, 2},
                            {api_key::create_delegation_token, 2, 2}};
  const std::string address = variable("KAFKA_SASL_PLAINTEXT");
  const int port = std::stoi(address.substr(address.find(':') + 1));
  blocking_client owner(apis, static_cast<std::uint16_t>(port));
  owner.call(sasl_handshake_request{.mechanism = "PLAIN"});
  const std::string login = '\0' + ascii_user + '\0' + password();
  owner.call(sasl_authenticate_request_view{.auth_bytes = login});
  const auto token = owner.call(create_delegation_token_request{.max_lifetime_ms = -1});
  REQUIRE(token.error_code == error_code::none);

  const std::string hmac = detail::padded_base64(any_bytes(token.hmac));
  CHECK(is_let_in_soon(scram_sha_512(token.token_id, hmac, {.is_delegation_token = true})));
  CHECK(refusal_of(scram_sha_512(token.token_id, hmac)) != "");
}

TEST_CASE("a file's escapes give the password that the broker has") {
  const std::string text = password();
  const std::string file =
      "bootstrap.servers=" + variable("KAFKA_SASL_PLAINTEXT") +
      "\r\nsecurity.protocol=SASL_PLAINTEXT\r\nsasl.mechanism=SCRAM-SHA-512\r\n"
      "sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \\\r\n" +
      R"(  username='a =2C\u0001"b' password=" \\1,=\\"'\\\\;\\n)" +
      text.substr(text.find('\n') + 1) + "\";\r\n";
  CHECK(refusal_with(ok(read_client_properties(file)).network) == "");
}

TEST_CASE("each mechanism renews its session") {
  std::deque<polled_client> clients;
  for (const sasl_mechanism& each :
       {sasl_plain(utf8_user, password()), scram_sha_256(ascii_user, password()),
        bearing(std::time(nullptr) + 3600)}) {
    clients.emplace_back(using_sasl(each, "KAFKA_BRIEF"));
  }
  const auto is_renewed = [](const polled_client& client) { return client.renewals > 0; };
  for (bool is_last = false; !is_last;) {
    is_last = std::ranges::all_of(clients, is_renewed);
    for (polled_client& client : clients) REQUIRE(client.produce());
  }
}

}  // namespace
}  // namespace kwire::test
