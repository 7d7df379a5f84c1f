// The SASL exchanges, and the reader of a client's properties.
#include <algorithm>

#include <kwire/network/sasl_oauthbearer.hpp>
#include <kwire/sasl/client_properties.hpp>

#include "target.hpp"

namespace kwire::fuzz {
namespace {

constexpr std::string_view sasl_secret = "Zq7.the-secret_Zq7";

/// Gives the exchange each line as a broker's message, and returns whether it came to `done`.
bool run_exchange(const sasl_exchange& exchange, std::string_view lines) {
  std::string_view message;
  for (int steps = 0; true; ++steps) {
    require(steps < 3, "an exchange ends within three steps");
    const auto step = exchange(message);
    if (!step) {
      const std::string& cause = step.error().cause();
      require(cause.find(sasl_secret) == std::string::npos, "no error holds the secret");
      require(cause.size() < 1000 && is_utf8(cause), "an error is a short text");
      return false;
    }
    if (step->next == sasl_step::kind::done) return true;
    message = detail::take_until(lines, "\n");
  }
}

sasl_mechanism replying_with(const oauthbearer_token& token) {
  return sasl_oauthbearer([token](const oauthbearer_reply& reply) { reply(token); });
}

void check_first_message(const sasl_mechanism& mechanism, char separator, std::ptrdiff_t count) {
  const auto step = mechanism.start({})({});
  require(!step || std::ranges::count(step->token, separator) == count,
          "no name, password or extension adds a field");
}

void check_sasl(bytes_view input) {
  // Kept between inputs, or nearly all the time would go to PBKDF2.
  static const auto keys =
      std::make_shared<detail::scram_keys>(EVP_sha256(), std::string(sasl_secret));
  const detail::scram_exchange scram({"user", keys, false, 4096}, "ours");
  require(!run_exchange(scram, input), "SCRAM does not end without the broker's signature");

  const bool is_quiet = input.empty() || input.front() == '\n';
  const std::string secret(sasl_secret);
  require(run_exchange(sasl_plain("user", secret).start({}), input) == is_quiet,
          "PLAIN ends on an empty answer alone");
  require(run_exchange(replying_with({secret}).start({}), input) == is_quiet,
          "OAUTHBEARER ends on an empty answer alone");

  std::string_view rest = input;
  const std::string name(detail::take_until(rest, "\n"));
  const std::string value(rest);
  check_first_message(sasl_plain(name, value), '\0', 2);
  check_first_message(scram_sha_256(name, value), ',', 3);
  check_first_message(replying_with({name}), '\1', 3);
  check_first_message(replying_with({"token", {{name, value}}}), '\1', 4);
}

seed_list sasl_seeds() {
  const std::string first = "r=ours+theirs,s=c2FsdA==,i=4096\n";
  return {first + "v=" + std::string(43, 'A') + '=', first + "e=" + std::string(sasl_secret),
          R"({"status":")" + std::string(sasl_secret) + "\"}\n", "name\nvalue", "\n"};
}

/// With JAAS's escapes, and the file's around those.
std::string escaped_twice(std::string_view password) {
  std::string text;
  for (const char symbol : password) {
    const std::size_t special = std::string_view("\\\"\n\r").find(symbol);
    constexpr std::string_view escapes[] = {R"(\\\\)", R"(\\")", R"(\\n)", R"(\\r)"};
    text += special == std::string_view::npos ? std::string_view(&symbol, 1) : escapes[special];
  }
  return text;
}

void check_client_properties(bytes_view input) {
  if (const auto read = read_client_properties(input); !read) {
    const std::string& cause = read.error().cause();
    require(cause.starts_with("line ") || cause.starts_with("the properties"),
            "a fault has a place");
    require(cause.size() < 5000 && is_utf8(cause), "a refusal is a short text");
  }
  if (detail::find_plain_fault("user", input) || input.size() > 100'000) return;
  const client_settings settings = must(
      read_client_properties("security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nsasl.jaas.config="
                             "a.PlainLoginModule required username=user password=\"" +
                             escaped_twice(input) + "\";"),
      "any password can be written in a file");
  const sasl_step step = must(settings.network.sasl.start({})({}), "PLAIN carries it");
  require(step.secret == input, "a password stays the same");
}

seed_list client_properties_seeds() {
  return {
      "\xEF\xBB\xBF# ours\r\nbootstrap.servers=a:1,\\\r\n [::1]:2\r\nacks : all\r\nlinger.ms 5\r\n"
      "group.id=\\u00e9\npartition.assignment.strategy=range,sticky\nenable.idempotence=true",
      "security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-256\nsasl.jaas.config="
      "a.ScramLoginModule required /* a */ username='a' password=\"\\\\101\" tokenauth=true;",
      "security.protocol=SSL\nssl.truststore.location=a.jks\nssl.enabled.protocols=TLSv1.3\n"
      "ssl.keystore.key=-----BEGIN A----- \\\n AA== \\\n -----END "
      "A-----\nssl.certificate.location=a"};
}

const registration sasl_target({"sasl", check_sasl, sasl_seeds});
const registration client_properties_target({"client_properties", check_client_properties,
                                             client_properties_seeds});

}  // namespace
}  // namespace kwire::fuzz
