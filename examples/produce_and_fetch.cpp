// Talks to a real broker with kwire and POSIX sockets, and links nothing.
//
//   kwire-produce-and-fetch HOST:PORT TOPIC [VALUE...]
//
// Creates the topic if it is missing, appends the values to partition 0, then prints all of that
// partition. It stays on one connection, so that broker has to lead the partition.
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <span>
#include <string>
#include <thread>

#include <fcntl.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <kwire/messages/create_topics.hpp>
#include <kwire/messages/fetch.hpp>
#include <kwire/messages/produce.hpp>
#include <kwire/protocol/client_connection.hpp>
#include <kwire/record/batch_builder.hpp>
#include <kwire/record/record_reader.hpp>

namespace {

// The versions that this program was written for. From v13, Produce and Fetch want topic ids.
constexpr kwire::api_range apis[] = {
    {kwire::api_key::api_versions, 0, 4},
    {kwire::api_key::create_topics, 2, 7},
    {kwire::api_key::produce, 3, 12},
    {kwire::api_key::fetch, 4, 12},
};

[[noreturn]] void fail(const std::string& reason) {
  std::cerr << "error: " << reason << '\n';
  std::exit(1);
}

template <class Result>
auto checked(Result outcome) {
  if (!outcome) fail(outcome.error().message());
  return std::move(outcome).value();
}

void check(kwire::error_code code) {
  if (code != kwire::error_code::none) fail("the broker answered " + to_string(code));
}

/// `front()` aborts on an empty array, and what a broker sends is not ours to promise.
template <class T>
T first_of(const kwire::array_view<T>& answers) {
  if (answers.empty()) fail("the broker left the partition out of its response");
  return answers.front();
}

int connect_to(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(address.substr(0, colon).c_str(), address.substr(colon + 1).c_str(), &wanted,
                  &found) != 0) {
    fail("cannot resolve " + address);
  }
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    const int descriptor = socket(each->ai_family, each->ai_socktype, each->ai_protocol);
    if (descriptor < 0) continue;
    if (connect(descriptor, each->ai_addr, each->ai_addrlen) == 0) {
      freeaddrinfo(found);
      return descriptor;
    }
    close(descriptor);
  }
  freeaddrinfo(found);
  fail("cannot connect to " + address);
}

/// kwire does no I/O. This class is all the glue between it and a socket.
class broker {
 public:
  explicit broker(const std::string& address) : socket_(connect_to(address)) {
    while (!checked(connection_.next_response()) && !connection_.ready()) exchange();
  }

  /// The response has the request's form. A view lasts until the next call.
  template <class Request>
  kwire::response_to<Request> call(const Request& request) {
    checked(connection_.send(request));
    for (;; exchange()) {
      if (const auto frame = checked(connection_.next_response())) {
        return checked(kwire::decode_body<kwire::response_to<Request>>(*frame));
      }
    }
  }

 private:
  void exchange() {
    while (!connection_.output().empty()) {
      const kwire::bytes_view bytes = connection_.output();
      const ssize_t sent = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent <= 0) fail("the broker closed the connection");
      connection_.consume_output(static_cast<std::size_t>(sent));
    }
    const std::span<char> room = connection_.input().prepare();
    const ssize_t received = recv(socket_, room.data(), room.size(), 0);
    if (received <= 0) fail("the broker closed the connection");
    connection_.input().commit(static_cast<std::size_t>(received));
  }

  int socket_;
  kwire::client_connection connection_{apis};
};

/// A new topic has no leader for a moment. `attempt` returns the partition's error code.
void retry(const auto& attempt) {
  kwire::error_code code = attempt();
  for (int tries = 0; tries < 100 && is_retriable(code); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    code = attempt();
  }
  check(code);
}

void create_topic(broker& kafka, const std::string& topic) {
  const auto response = kafka.call(kwire::create_topics_request{
      .topics = {{.name = topic, .num_partitions = 1, .replication_factor = 1}}});
  for (const auto& created : response.topics) {
    if (created.error_code != kwire::error_code::topic_already_exists) check(created.error_code);
  }
}

void produce(broker& kafka, const std::string& topic, std::span<char*> values) {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  const std::int64_t now =
      std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
  kwire::batch_builder batch;
  for (const char* value : values) batch.append({.timestamp = now, .value = value});

  const kwire::produce_request_partition_view partitions[] = {
      {.records = checked(batch.finish()).bytes()}};
  const kwire::produce_request_topic_view topics[] = {
      {.name = topic, .partition_data = partitions}};
  retry([&] {
    const auto response = kafka.call(
        kwire::produce_request_view{.acks = -1, .timeout_ms = 30000, .topic_data = topics});
    return first_of(first_of(response.responses).partition_responses).error_code;
  });
}

void print_all(broker& kafka, const std::string& topic) {
  kwire::fetch_request_partition_view wanted[] = {{.partition_max_bytes = 1 << 20}};
  const kwire::fetch_request_topic_view topics[] = {{.topic = topic, .partitions = wanted}};
  kwire::fetch_response_partition_view fetched;
  do {
    retry([&] {
      const auto response = kafka.call(kwire::fetch_request_view{.topics = topics});
      check(response.error_code);
      fetched = first_of(first_of(response.responses).partitions);
      return fetched.error_code;
    });

    kwire::record_reader records(fetched.records.value_or({}),
                                 {.fetch_offset = wanted[0].fetch_offset});
    for (const kwire::record_view& record : records) {
      std::cout << record.offset << ' ' << record.value.value_or("null") << '\n';
    }
    if (!std::cout.flush()) fail("standard output cannot be written");
    checked(records.status());
    wanted[0].fetch_offset = records.next_offset();
  } while (wanted[0].fetch_offset < fetched.high_watermark);
}

}  // namespace

int main(int count, char** words) {
  if (count < 3) {
    std::cerr << "usage: kwire-produce-and-fetch HOST:PORT TOPIC [VALUE...]\n";
    return 2;
  }
  // Its number would go to the socket, and the records with it.
  if (::fcntl(STDOUT_FILENO, F_GETFD) == -1) fail("standard output is closed");
  broker kafka(words[1]);
  create_topic(kafka, words[2]);
  if (count > 3) produce(kafka, words[2], {words + 3, words + count});
  print_all(kafka, words[2]);
}
