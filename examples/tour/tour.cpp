// A tour of kwire that needs no broker: it plays both ends of a Produce call in memory.
//
// For brevity it calls `value()` on results that cannot fail here. That aborts with the error's
// message if one does; real programs test the result, as `show_an_error` does.
#include <iostream>
#include <string>

#include <kwire/messages/metadata.hpp>
#include <kwire/messages/produce.hpp>
#include <kwire/protocol/encode_frames.hpp>
#include <kwire/protocol/frame_reader.hpp>
#include <kwire/record/batch_builder.hpp>

namespace {

/// The client's end: records go into a batch, the batch into a request, and that into a frame.
std::string make_produce_frame() {
  kwire::byte_buffer records;
  kwire::batch_builder batch(records);
  batch.append({.timestamp = 1700000000000, .key = "order-1", .value = "two coffees"});
  batch.append({.timestamp = 1700000000007, .key = "order-2", .value = "one tea"});
  batch.finish().value();

  const kwire::produce_request request{
      .acks = -1,
      .timeout_ms = 30000,
      .topic_data = {
          {.name = "orders", .partition_data = {{.records = std::string(records.view())}}}}};

  std::string wire;
  kwire::encode_request(
      wire, {.version = kwire::api_version{9}, .correlation_id = 1, .client_id = "tour"}, request)
      .value();
  std::cout << "Encoded " << wire.size() << " bytes: " << request << "\n\n";
  return wire;
}

/// The server's end. Views borrow from the frame, so nothing here is copied or allocated.
void read_produce_frame(kwire::bytes_view bytes) {
  const kwire::request_frame frame = kwire::parse_request(bytes).value();
  std::cout << to_string(frame.header.key) << " v" << frame.header.version.value << " from "
            << frame.header.client_id.value_or("nobody") << '\n';

  const auto request = kwire::decode_body<kwire::produce_request_view>(frame).value();
  for (const auto topic : request.topic_data) {
    for (const auto partition : topic.partition_data) {
      const kwire::batch_view batch = kwire::read_batch(*partition.records).value();
      for (const kwire::record_view& record : batch.records().value()) {
        std::cout << "  " << topic.name << '-' << partition.index << " @" << record.offset << ": "
                  << *record.key << " = " << *record.value << '\n';
      }
    }
  }
}

/// A socket gives bytes in any pieces. The frame reader puts them together.
void receive_in_pieces(const std::string& wire) {
  kwire::frame_reader frames;
  for (std::size_t sent = 0; sent < wire.size(); sent += 10) {
    frames.feed(wire.substr(sent, 10));
    while (const auto frame = frames.next().value()) read_produce_frame(*frame);
  }
}

void show_an_error() {
  const kwire::metadata_response response{
      .topics = {{.name = "orders", .partitions = {{.replica_nodes = {1, 2, 3}}}}}};
  std::string body;
  kwire::encode(body, response, kwire::api_version{12}).value();
  body.resize(body.size() - 12);

  const auto reply = kwire::decode<kwire::metadata_response_view>(body, kwire::api_version{12});
  if (!reply) std::cout << "\nBad bytes say what and where: " << reply.error() << '\n';
}

/// The same code runs in the compiler.
constexpr bool round_trips_at_compile_time() {
  const kwire::metadata_request_topic_view topics[] = {{.name = "orders"}};
  const kwire::metadata_request_view request{.topics = topics};
  kwire::byte_buffer bytes;
  kwire::encode(bytes, request, kwire::api_version{12}).value();
  return *kwire::decode<kwire::metadata_request_view>(bytes, kwire::api_version{12}) == request;
}
static_assert(round_trips_at_compile_time());

}  // namespace

int main() {
  receive_in_pieces(make_produce_frame());
  show_an_error();
  if (std::cout.flush()) return 0;
  std::cerr << "standard output cannot be written\n";
  return 1;
}
