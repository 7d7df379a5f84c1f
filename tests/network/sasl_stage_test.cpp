#include "network/wired_client.hpp"

namespace kwire::test {
namespace {

struct sasl_client : wired_client {
  sasl_client() {
    ours.answer = [this](const request_frame& frame, std::string& out) {
      const response_header header = reply_to(frame.header);
      if (header.key == api_key::sasl_handshake) {
        ok(encode_response(out, header, handshake));
      } else if (header.key == api_key::sasl_authenticate) {
        ok(encode_response(out, header, verdict));
      }
      return !out.empty();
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
  bool has_token = true;
};

TEST_CASE_FIXTURE(sasl_client, "nothing is sent before the mechanism is done") {
  has_token = false;
  start({.sasl = mechanism()});
  run_for(5s);
  CHECK(ours.requests == std::vector<std::string>{"ApiVersions v5", "SaslHandshake v1"});
  has_token = true;
  produce();
  CHECK(ours.batches == 1);
}

TEST_CASE_FIXTURE(sasl_client, "a session is renewed before its end, on the same connection") {
  verdict.session_lifetime_ms = 5000;
  start({.sasl = mechanism()});
  for (int count = 0; count < 20; ++count) produce();
  CHECK(ours.batches == 20);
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

}  // namespace
}  // namespace kwire::test
