#include <iostream>

#include <kwire/network/network_client.hpp>
#include <kwire/network/sasl_oauthbearer.hpp>
#include <kwire/sasl/client_properties.hpp>

#include "support/check.hpp"

namespace {

int start_from_properties(const std::string& text) {
  const auto settings = kwire::read_client_properties(text);
  if (!settings) {
    std::cerr << settings.error().cause() << '\n';
    return 1;
  }
  kwire::network_client network(settings->network);
  return network.fatal_error() ? 1 : 0;
}

TEST_CASE("settings: a whole file") {
  CHECK(start_from_properties(R"(
bootstrap.servers=a:9093,b:9093
security.protocol=SASL_SSL
sasl.mechanism=SCRAM-SHA-512
sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \
    username="billing" password="from a vault";
ssl.truststore.type=PEM
ssl.truststore.location=/etc/kafka/ca.pem
linger.ms=20
)") == 0);
}

TEST_CASE("settings: one at a time") {
  const std::string text = "linger.ms=20\nacks=all";
  kwire::client_properties properties(text);
  properties.set("linger.ms", "50");
  properties.set("acks=1");  // As it comes after -X.
  const auto settings = kwire::read_client_properties(properties);
  CHECK(settings->producer.linger_ms.count() == 50);
  CHECK(settings->producer.acks == 1);
}

TEST_CASE("settings: another mechanism") {
  const kwire::client_properties properties(
      "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER");
  const auto fetch_token = [](const kwire::oauthbearer_reply& /*reply*/) {};
  const auto make_mechanism = [&](const kwire::sasl_login& login) -> kwire::sasl_mechanism {
    if (login.mechanism == "OAUTHBEARER") return kwire::sasl_oauthbearer(fetch_token);
    return {};
  };
  const auto settings = kwire::read_client_properties(properties, make_mechanism);
  CHECK(settings->network.sasl.name == "OAUTHBEARER");
}

}  // namespace
