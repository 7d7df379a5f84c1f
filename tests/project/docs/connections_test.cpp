// The samples of docs/connections.md.
#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include <sys/socket.h>
#include <unistd.h>

#include <kwire/messages/heartbeat.hpp>
#include <kwire/protocol/advertise.hpp>
#include <kwire/protocol/client_connection.hpp>
#include <kwire/protocol/dispatch.hpp>

#include "support/check.hpp"

namespace connections_page {

using kwire::test::ok;

// [apis]
constexpr kwire::api_range apis[] = {
    {kwire::api_key::api_versions, 0, 4},
    {kwire::api_key::heartbeat, 0, 4},
};
// [end]

// [server]
kwire::result<> serve(kwire::bytes_view bytes, std::string& out) {
  const auto frame = kwire::parse_request(bytes);
  if (!frame) return frame.error();

  if (frame->header.key == kwire::api_key::api_versions) {
    const auto written = kwire::answer_api_versions(out, frame->header, apis);
    return written ? kwire::result<>() : written.error();
  }
  if (auto offered = kwire::check_offered(apis, frame->header); !offered) return offered;

  return kwire::dispatch<kwire::heartbeat_request_view>(
      *frame,
      [&](const kwire::request_header& header, const kwire::heartbeat_request_view& request) {
        kwire::heartbeat_response_view response;
        if (request.member_id.empty()) response.error_code = kwire::error_code::unknown_member_id;
        return kwire::encode_response(out, kwire::reply_to(header), response);
      });
}
// [end]

// [socket]
bool write_and_read(kwire::client_connection& connection, int blocking_socket) {
  while (!connection.output().empty()) {
    const kwire::bytes_view bytes = connection.output();
    const auto sent = ::send(blocking_socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) return false;
    connection.consume_output(static_cast<std::size_t>(sent));
  }
  const std::span<char> room = connection.input().prepare();
  const auto received = ::recv(blocking_socket, room.data(), room.size(), 0);
  if (received <= 0) return false;
  connection.input().commit(static_cast<std::size_t>(received));
  return true;
}
// [end]

TEST_CASE("connections: a client and a server") {
  int sockets[2] = {};
  REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
  kwire::client_connection connection(apis, {.client_id = "docs"});
  std::string answer;  // It arrives a byte at a time.
  const auto exchange = [&] {
    if (!connection.output().empty()) ok(serve(ok(kwire::read_frame(connection.output())), answer));
    REQUIRE_FALSE(answer.empty());
    REQUIRE(::send(sockets[1], answer.data(), 1, 0) == 1);
    answer.erase(0, 1);
    REQUIRE(write_and_read(connection, sockets[0]));
  };

  // [client]
  // `exchange` calls write_and_read, and gives up if that fails.
  while (!connection.next_response().value() && !connection.ready()) exchange();

  connection.send(kwire::heartbeat_request_view{.group_id = "billing"}).value();
  std::optional<kwire::response_frame> frame;
  while (!(frame = connection.next_response().value())) exchange();
  const auto response = kwire::decode_body<kwire::heartbeat_response_view>(*frame);
  // [end]
  CHECK(ok(response).error_code == kwire::error_code::unknown_member_id);

  ::close(sockets[1]);
  CHECK_FALSE(write_and_read(connection, sockets[0]));
  ::close(sockets[0]);
}

}  // namespace connections_page
