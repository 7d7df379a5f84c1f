// The command's own parsers: pasted bytes, streams of JSON, times, packets and TCP reassembly.
#include <algorithm>

#include "capture/tcp_stream.hpp"
#include "disk/times.hpp"
#include "target.hpp"
#include "wire/object_reader.hpp"
#include "wire/pasted.hpp"

namespace kwire::fuzz {
namespace {

class piecewise_source final : public cli::source {
 public:
  piecewise_source(std::string_view text, std::size_t piece)
      : source("input"), text_(text), piece_(piece) {}

 private:
  bool produce(byte_buffer& out) override {
    const std::string_view next = text_.substr(0, piece_);
    text_.remove_prefix(next.size());
    out.append(next);
    return !next.empty();
  }

  std::string_view text_;
  std::size_t piece_;
};

/// Nothing if the text is refused. A dump's `*` can stand for any number of bytes, so this stops.
std::optional<std::string> read_pasted(std::string_view text, std::size_t piece) {
  constexpr std::size_t enough = 8192;
  std::string bytes;
  try {
    piecewise_source file(text, piece);
    cli::pasted_source pasted(file);
    for (auto next = pasted.peek(); !next.empty() && bytes.size() < enough; next = pasted.peek()) {
      bytes += next;
      pasted.consume(next.size());
    }
  } catch (const cli::data_failure&) {
    return std::nullopt;
  }
  return bytes.substr(0, enough);
}

void check_pasted(bytes_view input) {
  const std::size_t piece = 1 + std::size_t{take_choice(input)};
  require(read_pasted(input, piece) == read_pasted(input, SIZE_MAX), "a pipe reads as a file does");
}

seed_list pasted_seeds() {
  seed_list seeds = {"0000 0012 ff # comment\n",
                     "\\x00\\x12",
                     "00:12:0x7f",
                     "byte[] frame = {0x00, (byte) -1, 18}; // comment",
                     "[0, 18, -128]",
                     "\"AAAAEg==\"\nAAAA_-8",
                     "00000000: 0012 0000  ....\n00000004: ff  .\n",
                     "00000000  00 12 00 00  |....|\n*\n00000010  ff  |.|\n00000011\n",
                     "000000 00 12  >..<\n000002\n",
                     "00000000  00 61  .a\n    00000000  00  .\n",
                     std::string("\xff\xfe"
                                 "0\0"
                                 "0\0"
                                 "\x3d\xd8\x00\xde",
                                 10)};
  for (std::string& seed : seeds) seed.insert(0, choice(2));
  return seeds;
}

/// The objects, and then the refusal if there is one.
std::vector<std::string> read_objects(std::string_view text, std::size_t piece) {
  constexpr std::size_t max_size = 100;
  std::vector<std::string> objects;
  try {
    piecewise_source file(text, piece);
    cli::object_reader reader(file, max_size);
    while (const auto object = reader.next()) {
      require(object->starts_with('{') && object->size() <= max_size, "an object is in its limit");
      objects.push_back(reader.place(object->size()).append(*object));
    }
  } catch (const cli::data_failure& refusal) {
    objects.emplace_back(refusal.what());
  }
  return objects;
}

void check_json_stream(bytes_view input) {
  const std::size_t piece = 1 + std::size_t{take_choice(input)};
  require(read_objects(input, piece) == read_objects(input, SIZE_MAX), "cuts change no object");
}

seed_list json_stream_seeds() {
  return {choice(0) + R"({"a":[1,{}]} {"b":"}\"\\"})", choice(3) + "{\n  \"a\": 1\n}\r\n{}\n",
          choice(1) + "[{},\n {}] []"};
}

void check_time(bytes_view input) {
  constexpr std::int64_t year_10000 = 253'402'300'800'000;
  constexpr std::int64_t week = 604'800'000;
  const std::string text(input);
  try {
    const std::int64_t time = cli::parse_time(text);
    require(cli::parse_time(std::to_string(time)) == time, "a time can be given as its number");
    require(text.find('-') != 4 || time < year_10000 + week, "a year has four digits");
  } catch (const cli::usage_failure& refusal) {
    require(*refusal.what() != '\0' || text.front() == '\0', "a refusal has a cause");
  }
}

seed_list time_seeds() {
  return {"2024-05-17T09:30:00.123+02:00", "2024-02-29 23:59Z", "1970-01-01", "-1"};
}

void check_packet(bytes_view input) {
  const auto link = static_cast<cli::link_type>(take_choice(input) % 5);
  const std::optional<cli::tcp_segment> segment = cli::parse_packet(link, input);
  if (!segment) return;
  require(input.find(segment->payload) != bytes_view::npos, "the payload is in the packet");
  require(!cli::address_text(segment->from).empty(), "an address prints");
}

seed_list packet_seeds() {
  const std::string tcp = noise(12, 1) + "\x50\x18" + noise(6, 2) + "data";
  const std::string ipv4 = std::string("\x45\0\0\x2c\0\0\x40\0\x40\6", 10) + noise(10, 3) + tcp;
  const std::string ipv6 = std::string("\x60\0\0\0\0\x18\6\x40", 8) + noise(32, 4) + tcp;
  const auto on = [](cli::link_type link) { return choice(static_cast<std::size_t>(link)); };
  return {on(cli::link_type::raw_ip) + ipv4, on(cli::link_type::raw_ip) + ipv6,
          on(cli::link_type::ethernet) + noise(12, 5) + "\x86\xdd" + ipv6};
}

/// Every byte of the stream is the low byte of its position, so that a misplaced one shows.
struct counting_receiver final : cli::tcp_stream::receiver {
  std::uint64_t position = 0;

  void on_bytes(std::string_view bytes, bool is_start) override {
    require(is_start == (position == 0), "only the first bytes are the start");
    for (const char byte : bytes) {
      require(byte == static_cast<char>(position++), "each byte comes once, in its place");
    }
  }
  void on_gap(std::uint64_t size) override { position += size; }
};

/// Each three bytes are a segment: its position, its size, and what else it has.
void check_reassembly(bytes_view input) {
  const std::uint32_t origin = UINT32_MAX - take_choice(input);  // So that the numbers wrap.
  counting_receiver receiver;
  cli::tcp_stream stream(receiver);
  cli::tcp_segment segment;
  segment.sequence = origin - 1;
  segment.opens = true;
  stream.accept(segment);
  segment.opens = false;

  std::uint64_t furthest = 0;
  while (!input.empty()) {
    const std::uint32_t position = take_choice(input);
    std::string payload(take_choice(input) % 32, '\0');
    for (std::size_t i = 0; i < payload.size(); ++i) payload[i] = static_cast<char>(position + i);
    const std::uint8_t extras = take_choice(input);
    segment.sequence = origin + position;
    segment.payload = payload;
    segment.uncaptured = extras % 4;
    stream.accept(segment);
    if (extras >= 240) stream.acknowledge(segment.sequence);
    if (!payload.empty()) furthest = std::max<std::uint64_t>(furthest, position + payload.size());
  }
  stream.skip_gaps();
  require(receiver.position >= furthest, "nothing is held back at the end");
  require(stream.memory() == 0, "all memory is accounted for");
}

const registration pasted_target({"pasted", check_pasted, pasted_seeds});
const registration json_stream_target({"json_stream", check_json_stream, json_stream_seeds});
const registration times_target({"times", check_time, time_seeds});
const registration packets_target({"packets", check_packet, packet_seeds});
const registration reassembly_target({"reassembly", check_reassembly,
                                      [] { return seed_list{noise(31, 1), noise(301, 2)}; }});

}  // namespace
}  // namespace kwire::fuzz
