// TLS with no broker: the files, and what the first bytes say. Run it under `with-keys`.
#include <fstream>

#include "asio/harness.hpp"

namespace kwire::test {
namespace {

/// Empty if they can be used.
std::string fault_of(tls_settings tls) {
  tls.enabled = true;
  asio::io_context io;
  const asio_client client(io.get_executor(),
                           {.network = {.bootstrap_servers = "127.0.0.1:1"}, .tls = tls});
  return client.fatal_error() ? client.fatal_error()->cause() : "";
}

/// What a client sends first to a server of ours that it knows as `host`.
std::string client_hello(const std::string& host) {
  test_loop loop;
  asio::ip::tcp::acceptor server(loop.io, {asio::ip::address_v4::loopback(), 0});
  const std::string address = host + ':' + std::to_string(server.local_endpoint().port());
  const asio_client client(loop.executor,
                           {.network = {.bootstrap_servers = address},
                            .tls = {.enabled = true, .ca_file = key_file("ca.pem")}});
  asio::ip::tcp::socket peer(loop.io);
  std::string hello(4096, '\0');
  std::size_t size = 0;
  server.async_accept(peer, [&](const asio::error_code& /*error*/) {
    peer.async_read_some(asio::buffer(hello),
                         [&](const asio::error_code& /*error*/, std::size_t got) { size = got; });
  });
  loop.run_until([&] { return size > 0; });
  return hello.substr(0, size);
}

TEST_SUITE_BEGIN("alone");

TEST_CASE("SNI carries a name, and never an address") {
  CHECK(client_hello("localhost").find("localhost") != std::string::npos);
  CHECK(client_hello("127.0.0.1").find("127.0.0.1") == std::string::npos);
}

TEST_CASE("a file of certificates that cannot be used is named, with the reason") {
  CHECK(fault_of({.ca_file = key_file("ca.pem")}) == "");
  CHECK(fault_of({.ca_file = key_file("none.pem")})
            .ends_with("none.pem cannot be used: No such file or directory"));
  CHECK(fault_of({.ca_file = key_file("ca.key")}).ends_with("no certificate in PEM form"));

  std::ifstream file(key_file("ca.pem"));
  const std::string text(std::istreambuf_iterator<char>(file), {});
  CHECK(fault_of({.ca_pem = text}) == "");
  CHECK(fault_of({.ca_pem = text + text.substr(0, 200)}).ends_with("certificate 2 is damaged"));
  CHECK(fault_of({.ca_file = key_file("ca.pem"), .ca_pem = text}).ends_with("is given too"));
}

TEST_CASE("a key that cannot be used is named, with the reason") {
  const auto with_key = [](const std::string& name, const std::string& password = "") {
    return fault_of({.ca_file = key_file("ca.pem"),
                     .certificate_file = key_file("client.pem"),
                     .key_file = key_file(name),
                     .key_password = password});
  };
  CHECK(with_key("client.key") == "");
  CHECK(with_key("client.pem").ends_with("no private key in PEM form"));
  CHECK(with_key("stranger.key").ends_with("not the key of the client's certificate"));
  CHECK(with_key("client-locked.key").ends_with("no key password is given"));
  CHECK(with_key("client-locked.key", "a guess").ends_with("the key password is wrong"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace kwire::test
