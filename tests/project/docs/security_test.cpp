#include <kwire/network/network_client.hpp>
#include <kwire/network/sasl_oauthbearer.hpp>
#include <kwire/sasl/scram.hpp>

#include "support/check.hpp"

namespace {

TEST_CASE("security: logging in with a password") {
  const std::string password = "from a vault";
  kwire::network_client network({
      .bootstrap_servers = "a:9092,b:9092",
      .sasl = kwire::scram_sha_512("billing", password),
  });
  CHECK_FALSE(network.fatal_error());
}

TEST_CASE("security: a token that comes later") {
  struct {
    void fetch(std::function<void(const std::string&)> then) { waiting = std::move(then); }
    std::function<void(const std::string&)> waiting;
  } provider;

  const auto mechanism = kwire::sasl_oauthbearer([&](const kwire::oauthbearer_reply& reply) {
    provider.fetch([reply](const std::string& jwt) {
      reply(kwire::oauthbearer_token{.value = jwt, .extensions = {{"logicalCluster", "lkc-1"}}});
    });
  });

  const kwire::sasl_exchange exchange = mechanism.start({});
  CHECK(exchange({}).value().next == kwire::sasl_step::kind::wait);
  provider.waiting("a.b.c");
  CHECK(exchange({}).value().token == "n,,\1auth=Bearer a.b.c\1logicalCluster=lkc-1\1\1");
}

std::string ticket_for(const std::string& host) {
  return "a ticket for " + host;
}

kwire::sasl_exchange start_with_ticket(const kwire::sasl_peer& peer) {
  return [ticket = ticket_for(peer.host), has_sent = false](kwire::bytes_view /*answer*/) mutable {
    if (std::exchange(has_sent, true)) return kwire::sasl_step{kwire::sasl_step::kind::done};
    return kwire::sasl_step{kwire::sasl_step::kind::send, ticket};
  };
}

const kwire::sasl_mechanism tickets{.name = "TICKET", .start = start_with_ticket};

TEST_CASE("security: a mechanism of your own") {
  const kwire::sasl_exchange exchange = tickets.start({.host = "a"});
  CHECK(exchange({}).value().token == "a ticket for a");
  CHECK(exchange({}).value().next == kwire::sasl_step::kind::done);
}

}  // namespace
