#include <thread>

#include <kwire/network/sasl_oauthbearer.hpp>
#include <kwire/network/sasl_plain.hpp>

#include "support/check.hpp"

namespace kwire::test {
namespace {

using namespace std::string_literals;

result<sasl_step, client_error> first_step(const sasl_mechanism& mechanism) {
  return mechanism.start({.wake = [] {}})({});
}

sasl_mechanism bearing(const oauthbearer_token& token) {
  return sasl_oauthbearer([token](const oauthbearer_reply& reply) { reply(token); });
}

std::string refusal_of(const sasl_mechanism& mechanism) {
  const client_error refusal = failure(first_step(mechanism));
  CHECK(refusal.local() == local_error::bad_settings);
  return refusal.cause();
}

TEST_CASE("PLAIN sends a name and a password as they are") {
  const sasl_exchange exchange = sasl_plain("zo\u00eb,=", "\1 \"x\"").start({});
  CHECK(ok(exchange({})).token == "\0zo\u00eb,=\0\1 \"x\""s);
  CHECK(ok(exchange({})).next == sasl_step::kind::done);
}

TEST_CASE("PLAIN refuses what would reach the broker as something else") {
  CHECK(refusal_of(sasl_plain("a\0b"s, "x")) == "PLAIN cannot carry a user name with a NUL");
  CHECK(refusal_of(sasl_plain("a", "x\0y"s)) == "PLAIN cannot carry a password with a NUL");
  CHECK(refusal_of(sasl_plain("a", "\xff")) == "PLAIN cannot carry a password that is not UTF-8");
  CHECK(refusal_of(sasl_plain("\xff", "x")) == "PLAIN cannot carry a user name that is not UTF-8");
  CHECK(refusal_of(sasl_plain("", "x")) == "PLAIN cannot carry an empty user name");
  CHECK(refusal_of(sasl_plain("a", "")) == "PLAIN cannot carry an empty password");
}

TEST_CASE("OAUTHBEARER sends the token and its extensions") {
  const sasl_mechanism mechanism = bearing({"a.b-_~+/==", {{"pool", "x=1, y"}, {"cluster", "7"}}});
  CHECK(ok(first_step(mechanism)).token ==
        "n,,\1auth=Bearer a.b-_~+/==\1cluster=7\1pool=x=1, y\1\1");
}

TEST_CASE("OAUTHBEARER refuses what would change its message, and shows none of it") {
  const oauthbearer_token unfit[] = {{""},
                                     {"hush\n"},
                                     {"Bearer hush"},
                                     {"hush=a"},
                                     {"hush\1a=b"},
                                     {"t", {{"auth", "hush"}}},
                                     {"t", {{"hush=", "b"}}},
                                     {"t", {{"", "hush"}}},
                                     {"t", {{"a", ""}}},
                                     {"t", {{"a", "hush\1auth=Bearer u"}}},
                                     {"t", {{"a", "hush\u00e9"}}}};
  for (const oauthbearer_token& token : unfit) {
    const std::string cause = refusal_of(bearing(token));
    CHECK(cause.starts_with("OAUTHBEARER cannot carry"));
    CHECK(cause.find("hush") == std::string::npos);
  }
}

TEST_CASE("a token may come later, from another thread") {
  oauthbearer_reply reply;
  int wakes = 0;
  const auto mechanism = sasl_oauthbearer([&](oauthbearer_reply next) { reply = std::move(next); });
  sasl_exchange exchange = mechanism.start({.wake = [&] { ++wakes; }});
  CHECK(ok(exchange({})).next == sasl_step::kind::wait);

  SUBCASE("and the first reply counts") {
    std::thread([&] { reply(oauthbearer_token{"first"}); }).join();
    reply(oauthbearer_token{"second"});
    CHECK(wakes == 1);
    CHECK(ok(exchange({})).token == "n,,\1auth=Bearer first\1\1");
  }
  SUBCASE("or the reason why there is none") {
    const client_error outage(error_code::network_exception, "the provider is down");
    reply(outage);
    CHECK(failure(exchange({})) == outage);
  }
  SUBCASE("or too late, and then it wakes nobody") {
    exchange = nullptr;
    reply(oauthbearer_token{"late"});
    CHECK(wakes == 0);
  }
}

TEST_CASE("a challenge to a token is acknowledged, and is never taken for success") {
  const sasl_exchange exchange = bearing({"a.b.c"}).start({});
  ok(exchange({}));
  std::string expected = R"({"status":"invalid_token"})";
  std::string challenge = expected;
  SUBCASE("its words are shown") {}
  SUBCASE("unless they hold the token") {
    challenge = R"({"status":"a.b.c has expired"})";
    expected = "its words are left out, as they hold a secret";
  }
  CHECK(ok(exchange(challenge)).token == "\1");
  CHECK(failure(exchange({})).cause().ends_with(expected));
}

}  // namespace
}  // namespace kwire::test
