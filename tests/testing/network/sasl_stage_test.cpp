// A connection's SASL stage, against a broker that has one in front of it.
#include <kwire/network/sasl_oauthbearer.hpp>
#include <kwire/network/sasl_plain.hpp>

#include "testing/network/wired_client.hpp"

namespace kwire::test {
namespace {

struct sasl_client : wired_client {
  sasl_client() {
    ours.answer = [this](const request_frame& frame, std::string& out) {
      const response_header header = reply_to(frame.header);
      if (header.key == api_key::api_versions) {
        greet_as_newest(frame, out);
      } else if (header.key == api_key::sasl_handshake) {
        ok(encode_response(out, header, handshake));
      } else if (header.key == api_key::sasl_authenticate) {
        const auto request = ok(decode_body<sasl_authenticate_request_view>(frame));
        if (words) verdict.error_message = words(std::string(request.auth_bytes));
        ok(encode_response(out, header, verdict));
      }
    };
  }

  /// A user's own mechanism, which sends one token once it has it.
  sasl_mechanism mechanism() {
    const auto begin = [this](const sasl_peer& /*peer*/) -> sasl_exchange {
      return [this, has_sent = false](
                 bytes_view /*from_broker*/) mutable -> result<sasl_step, client_error> {
        if (!has_token) return sasl_step{sasl_step::kind::wait};
        if (std::exchange(has_sent, true)) return sasl_step{sasl_step::kind::done};
        return sasl_step{sasl_step::kind::send, "secret"};
      };
    };
    return {"OWN", begin};
  }

  sasl_handshake_response handshake;
  sasl_authenticate_response verdict;
  /// If set, gives the verdict its message, from the client's token.
  std::function<std::string(const std::string&)> words;
  bool has_token = true;
};

TEST_CASE_FIXTURE(sasl_client, "nothing is sent before the mechanism is done") {
  has_token = false;
  start({.sasl = mechanism()});
  run_for(5s);
  CHECK(ours.requests == std::vector<std::string>{"ApiVersions v5", "SaslHandshake v1"});
  has_token = true;
  produce();
  CHECK(ours.stored() == 1);
}

TEST_CASE_FIXTURE(sasl_client, "a session is renewed before its end, on the same connection") {
  verdict.session_lifetime_ms = 5000;
  start({.sasl = mechanism()});
  for (int count = 0; count < 20; ++count) produce();
  CHECK(ours.stored() == 20);
  CHECK(ours.connections == 2);
  CHECK(std::ranges::count(events, event_type::reauthenticated) == 5);
}

TEST_CASE_FIXTURE(sasl_client, "a refusal reaches the producer, in the broker's words") {
  const sasl_authenticate_response refusal{.error_code = error_code::sasl_authentication_failed,
                                           .error_message = "Invalid password"};
  start({.sasl = mechanism()});
  SUBCASE("from a bootstrap server") {
    verdict = refusal;
    run_for(1s);
    CHECK(failure(sender->send({.topic = "t"}, now)).message() ==
          "the bootstrap server at seed:9092: SaslAuthenticate failed for OWN: Invalid password "
          "(SASL_AUTHENTICATION_FAILED)");
  }
  SUBCASE("from a leader") {
    produce();
    verdict = refusal;
    drop_connections();
    produce();
    CHECK(results.at(1).ends_with("Invalid password (SASL_AUTHENTICATION_FAILED)"));
    verdict = {};
    produce(2s);
    CHECK(results.at(2) == "1");
  }
  SUBCASE("of the mechanism") {
    handshake = {.error_code = error_code::unsupported_sasl_mechanism, .mechanisms = {"A", "B"}};
    run_for(1s);
    CHECK(failure(sender->send({.topic = "t"}, now)).cause().ends_with("the listener offers A, B"));
  }
}

/// What the observer hears when the broker refuses the first token with `words(token)`.
std::string heard_after(const sasl_mechanism& mechanism,
                        const std::function<std::string(const std::string&)>& words) {
  sasl_client client;
  client.verdict.error_code = error_code::sasl_authentication_failed;
  client.words = words;
  client.start({.sasl = mechanism});
  client.run_for(10ms);
  return client.failures.at(0).cause();
}

TEST_CASE("a broker's words are left out if they echo a secret") {
  const std::string password = "correct \"horse\" battery staple";
  const sasl_mechanism own{"OWN", [&](const sasl_peer& /*peer*/) -> sasl_exchange {
                             return [&](bytes_view /*from_broker*/) {
                               return sasl_step{sasl_step::kind::send, password};
                             };
                           }};
  const std::function<std::string(const std::string&)> echoes[] = {
      [](const std::string& token) { return "bad: " + token; },
      [](const std::string& token) { return "bad: " + token.substr(token.size() - 20); },
      [](const std::string& token) { return "bad: " + detail::padded_base64(token); }};
  const sasl_mechanism bearer = sasl_oauthbearer([](const oauthbearer_reply& reply) {
    reply(oauthbearer_token{"eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0."});
  });
  for (const auto& mechanism : {sasl_plain("alice", password), bearer, own}) {
    for (const auto& echo : echoes) CHECK(heard_after(mechanism, echo).ends_with("hold a secret"));
  }
  const auto as_json = [](const std::string& /*token*/) { return R"({"was":"a\"b"})"; };
  CHECK(heard_after(sasl_plain("alice", "a\"b"), as_json).ends_with("hold a secret"));
}

TEST_CASE("other words are shown, on one line and not at any length") {
  const sasl_mechanism mechanism = sasl_plain("a-user-with-a-long-name", "my-password-1");
  const auto heard = [&](const std::string& words) {
    return heard_after(mechanism, [&](const std::string& /*token*/) { return words; });
  };
  CHECK(heard("Invalid password for a-user-with-a-long-name").ends_with("a-long-name"));
  CHECK(heard("one\n\x1b[2Jtwo").ends_with(": one??[2Jtwo"));
  CHECK(heard(std::string(30'000, 'x')).size() < 600);
}

}  // namespace
}  // namespace kwire::test
