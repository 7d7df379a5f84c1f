// TLS and SASL against a real broker. Run it under `with-keys` and `with-listeners`.
#include <ctime>
#include <deque>
#include <fstream>

#include <kwire/network/sasl_oauthbearer.hpp>
#include <kwire/network/sasl_plain.hpp>
#include <kwire/sasl/scram.hpp>

#include "asio/numbered_stream.hpp"

namespace kwire::test {
namespace {

std::string password() {
  std::ifstream file(key_file("password"));
  return {std::istreambuf_iterator<char>(file), {}};
}

/// The token comes later, as it would from an identity provider.
sasl_mechanism unsigned_bearer(const asio::any_io_executor& executor) {
  const auto encoded = [](const std::string& json) {
    std::string text(detail::unpadded_base64_size(json.size()), '\0');
    detail::store_base64(text.data(), json, detail::base64_url);
    return text + '.';
  };
  const std::string token =
      encoded(R"({"alg":"none"})") +
      encoded(R"({"sub":"ann","exp":)" + std::to_string(std::time(nullptr) + 3600) + '}');
  return sasl_oauthbearer([=](const oauthbearer_reply& reply) {
    asio::post(executor, [=] { reply(oauthbearer_token{token}); });
  });
}

client_settings over_tls(const char* listener, const std::string& identity = "") {
  client_settings settings = settings_for(listener);
  settings.tls = {.enabled = true, .ca_file = key_file("ca.pem")};
  if (!identity.empty()) settings.tls.certificate_file = key_file(identity + "-store.pem");
  return settings;
}

struct secured_loop : test_loop {
  [[nodiscard]] std::vector<sasl_mechanism> mechanisms() const {
    return {sasl_plain("ann", password()), scram_sha_256("ann", password()),
            scram_sha_512("ann", password()), unsigned_bearer(executor)};
  }

  /// With a value of many TLS records.
  void check_round_trip(const client_settings& settings) {
    asio_client client(executor, settings);
    const std::string value(300'000, 'v');
    const stored_record stored = ok(produce(client, {.topic = "secured", .value = value}));
    ok(client.assign({{{"secured", stored.partition}, stored.offset}}));
    const consumed_records records = ok(consume(client));
    CHECK((*records.begin()->value == value));
    ok(close(client));
  }

  /// Every kind of call must give the same reason, long before any timeout.
  client_error refusal_with(client_settings settings) {
    asio_client client(executor, settings);
    const client_error reason = failure(produce(client, {.topic = "secured"}));
    const kept<metadata_response> answer;
    client.request(to_any_broker, metadata_request{}, answer);
    CHECK(failure(await(answer)).local() == reason.local());
    for (const char* group : {"", "refused"}) {
      settings.member.group_id = group;
      asio_client reader(executor, settings);
      ok(reader.subscribe({"secured"}));
      const client_error same = failure(consume(reader));
      CHECK(same.code() == reason.code());
      CHECK(same.local() == reason.local());
    }
    CHECK_FALSE(is_retriable(reason.code()));
    return reason;
  }
};

TEST_SUITE_BEGIN("broker");

TEST_CASE_FIXTURE(secured_loop, "each mechanism works, over TLS and not") {
  for (const sasl_mechanism& mechanism : mechanisms()) {
    for (auto settings : {settings_for("KAFKA_SASL_PLAINTEXT"), over_tls("KAFKA_SASL_SSL")}) {
      INFO(mechanism.name, " on ", settings.network.bootstrap_servers);
      settings.network.sasl = mechanism;
      check_round_trip(settings);
    }
  }
}

TEST_CASE_FIXTURE(secured_loop, "a client certificate is sent, in both versions of TLS") {
  for (const tls_version version : {tls_version::v1_2, tls_version::v1_3}) {
    const auto strict = [&](const std::string& identity) {
      client_settings settings = over_tls("KAFKA_STRICT", identity);
      settings.tls.min_version = settings.tls.max_version = version;
      return settings;
    };
    client_settings settings = strict("client");
    check_round_trip(settings);
    settings.tls.key_file = key_file("client-locked.key");
    settings.tls.key_password = password();
    check_round_trip(settings);

    const client_error unknown = refusal_with(strict("stranger"));
    CHECK(unknown.local() == local_error::tls_handshake);
    mentions(unknown, "may not trust the client's certificate");
    mentions(refusal_with(strict("")), "asks for a client certificate");
  }
}

TEST_CASE_FIXTURE(secured_loop, "a broker's certificate must be trusted, and be for its host") {
  client_settings settings = over_tls("KAFKA_SSL");
  const std::string port = variable("KAFKA_SSL").substr(variable("KAFKA_SSL").find(':'));
  settings.network.bootstrap_servers = "localhost" + port;
  check_round_trip(settings);
  for (const std::string& authorities : {key_file("other-ca.pem"), std::string()}) {
    settings.tls.ca_file = authorities;
    CHECK(refusal_with(settings).local() == local_error::certificate);
  }

  settings = over_tls("KAFKA_MISNAMED");
  const client_error by_address = refusal_with(settings);
  CHECK(by_address.local() == local_error::host_name);
  mentions(by_address, "not for the host 127.0.0.1");
  settings.network.bootstrap_servers.replace(0, 9, "localhost");
  mentions(refusal_with(settings), "not for the host localhost");
  settings.tls.check_host_name = false;
  check_round_trip(settings);
  settings.tls.ca_file = key_file("other-ca.pem");
  CHECK(refusal_with(settings).local() == local_error::certificate);
}

TEST_CASE_FIXTURE(secured_loop, "a wrong password is reported, and tried again only for a call") {
  client_settings settings = over_tls("KAFKA_SASL_SSL");
  settings.network.sasl = scram_sha_512("ann", password() + 'x');
  CHECK(refusal_with(settings).code() == error_code::sasl_authentication_failed);

  asio_client client(executor, settings);
  for (const std::uint64_t attempts : {1U, 2U}) {
    CHECK_FALSE(produce(client, {.topic = "secured"}));
    io.run_for(300ms);  // Several times the backoff.
    CHECK(client.network().counters().at(-1).connection_failures == attempts);
  }
}

TEST_CASE_FIXTURE(secured_loop, "TLS on one side alone is named") {
  for (const auto& settings : {over_tls("KAFKA_BOOTSTRAP"), settings_for("KAFKA_SSL")}) {
    asio_client client(executor, settings);
    const metadata_cache& metadata = client.network().metadata();
    run_until([&] { return metadata.last_failure().has_value(); });
    mentions(*metadata.last_failure(), "TLS");
  }
}

TEST_CASE_FIXTURE(secured_loop, "sessions of five seconds are renewed under load") {
  struct session {
    numbered_stream stream;
    std::optional<asio_client> writer = {};
    std::optional<asio_client> reader = {};
    std::function<bool()> is_written = {};
    std::function<bool()> is_read = {};
    int renewals[2] = {};
  };
  std::deque<session> sessions;
  for (const sasl_mechanism& mechanism : mechanisms()) {
    session& each = sessions.emplace_back(session{{"renewed-" + mechanism.name}});
    const auto settings_counting = [&](int& renewals) {
      client_settings settings = over_tls("KAFKA_BRIEF");
      settings.network.sasl = mechanism;
      settings.network.observer = [&renewals](const client_event& event) {
        renewals += event.type == event_type::reauthenticated ? 1 : 0;
      };
      return settings;
    };
    each.writer.emplace(executor, settings_counting(each.renewals[0]));
    each.reader.emplace(executor, settings_counting(each.renewals[1]));
    each.is_written = spawn(each.stream.write(*each.writer, 10));
    each.is_read = spawn(each.stream.read(*each.reader));
  }
  for (session& each : sessions) {
    run_until([&] { return each.renewals[0] >= 2 && each.renewals[1] >= 2; });
  }
  for (session& each : sessions) each.stream.has_enough = true;
  for (session& each : sessions) {
    run_until([&] { return each.is_written() && each.stream.is_all_read(); });
    ok(close(*each.reader));
    run_until(each.is_read);
    each.stream.check_each_came_once();
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace kwire::test
