// Stores a record in the topic `greetings`, and reads it back in a group.
// Usage: kwire-hello < client.properties
#include <iostream>

#include <asio.hpp>

#include <kwire/asio/client.hpp>

asio::awaitable<void> greet(kwire::asio_client client) {
  const auto stored = co_await client.produce({.topic = "greetings", .key = "en", .value = "hi"});
  std::cout << "stored at offset " << stored.value().offset << '\n';

  client.subscribe({"greetings"}).value();
  const auto records = co_await client.consume();
  for (const auto& record : records.value()) std::cout << record.value.value_or("null") << '\n';
  (co_await client.close()).value();  // Commits, and leaves the group.
}

int main() {
  const std::string properties(std::istreambuf_iterator<char>(std::cin), {});
  asio::io_context io;
  kwire::asio_client client(io.get_executor(), kwire::read_client_properties(properties).value());
  asio::co_spawn(io, greet(std::move(client)), asio::detached);
  io.run();
}
