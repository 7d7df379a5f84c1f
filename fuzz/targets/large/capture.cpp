// The command's table of captured connections, from TCP segments to lines of JSON.
#include <cstdio>
#include <memory>

#include <kwire/json/parse.hpp>
#include <kwire/messages/all.hpp>
#include <kwire/protocol/encode_frames.hpp>

#include "batches.hpp"
#include "bodies.hpp"
#include "capture/connection_table.hpp"

namespace kwire::fuzz {
namespace {

/// The bits of a segment's first byte. Its second is its size, and its payload follows.
enum segment_flag : std::uint8_t {
  from_server = 1,
  on_second_connection = 2,
  opening = 4,
  closing = 8,
  acknowledging = 16,
  after_a_gap = 32,
  repeating_bytes = 64,
  cut_short = 128,
};

std::vector<cli::tcp_segment> segments_of(bytes_view input) {
  std::vector<cli::tcp_segment> segments;
  std::uint32_t sent[4] = {};
  while (!input.empty()) {
    const std::uint8_t flags = take_choice(input);
    const auto has = [flags](segment_flag flag) { return (flags & flag) != 0; };
    const std::size_t size = take_choice(input);
    std::uint32_t& position = sent[flags % 4];
    if (has(after_a_gap)) position += 3;
    if (has(repeating_bytes)) position -= 5;
    cli::tcp_segment segment{
        .from = {.port = has(on_second_connection) ? std::uint16_t{2} : std::uint16_t{1}},
        .to = {.port = 9092},
        .sequence = position,
        .acknowledged = std::nullopt,
        .opens = has(opening),
        .closes = has(closing),
        .payload = input.substr(0, size),
        .uncaptured = has(cut_short) ? 2U : 0U};
    if (has(from_server)) std::swap(segment.from, segment.to);
    if (has(acknowledging)) segment.acknowledged = sent[(flags ^ from_server) % 4];
    input.remove_prefix(segment.payload.size());
    position += static_cast<std::uint32_t>(segment.payload.size() + segment.uncaptured);
    if (segment.opens) ++position;
    segments.push_back(segment);
  }
  return segments;
}

/// The lines that are printed for the first connection; nothing if they overflow the buffer.
std::optional<std::string> decode_segments(const std::vector<cli::tcp_segment>& segments,
                                           std::size_t max_memory) {
  static const std::unique_ptr<std::FILE, int (*)(std::FILE*)> nowhere(std::fopen("/dev/null", "w"),
                                                                       std::fclose);
  constexpr limits bounds{.max_frame_size = 2000, .max_decompressed_size = 2000};
  cli::console screen;
  screen.notes = nowhere.get();
  cli::output out("/dev/null");
  cli::frame_printer printer(out, true, bounds);
  cli::capture_state state{"capture", bounds, printer, screen};
  cli::connection_table table(state, max_memory);
  out.write("\n");  // It is gone after a flush.
  for (const cli::tcp_segment& segment : segments) table.accept(segment);
  table.finish();

  std::string_view rest = out.buffer().view();
  if (!rest.starts_with("\n{") && rest != "\n") return std::nullopt;
  std::string lines;
  std::uint64_t count = 0;
  for (rest.remove_prefix(1); !rest.empty(); ++count) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(line.size() + 1);
    const auto object = must(parse_json(line), "each line is JSON");
    if (object.at("client") == "0.0.0.0:1" || object.at("server") == "0.0.0.0:1") lines += line;
  }
  require(count == state.frames, "each frame has one line");
  return lines;
}

void check_capture(bytes_view input) {
  const std::size_t little_memory = take_choice(input);
  const std::vector<cli::tcp_segment> segments = segments_of(input);
  decode_segments(segments, little_memory);

  std::vector<cli::tcp_segment> first_alone;
  for (const cli::tcp_segment& segment : segments) {
    if (segment.from.port == 1 || segment.to.port == 1)
      first_alone.insert(first_alone.end(), 2, segment);
  }
  const auto among_others = decode_segments(segments, SIZE_MAX);
  const auto alone = decode_segments(first_alone, SIZE_MAX);
  require(!among_others || among_others == alone,
          "neither another connection nor a repeated packet changes what is printed");
}

std::string captured(unsigned flags, std::string_view bytes) {
  std::string segments;
  for (; !bytes.empty(); bytes.remove_prefix(std::min<std::size_t>(bytes.size(), 90))) {
    const std::string_view payload = bytes.substr(0, 90);
    segments.append(choice(flags) + choice(payload.size())).append(payload);
  }
  return segments;
}

seed_list capture_seeds() {
  const std::string batch = sample_batch(2, compression_type::none);
  // Version 0, with acks=1, of one topic and one partition.
  const std::string produce = std::string("\0\1\0\0\0\0\0\0\0\1\0\1t\0\0\0\1\0\0\0\0\0\0\0", 24) +
                              choice(batch.size()) + batch;
  seed_list seeds;
  for (const api_key key : {api_key::produce, api_key::join_group, api_key::sasl_handshake}) {
    const api_schema& api = api_schemas[static_cast<std::size_t>(key)];
    const std::string asked = key == api_key::produce ? produce : sample_body(api.request, {}, 1);
    const std::string answered = sample_body(api.response, {}, 2);
    std::string request;
    std::string response;
    encode_request(request, request_frame{{key, {}, 7, "id"}, asked}).value();
    encode_response(response, response_frame{{key, {}, 7}, answered}).value();
    seeds.push_back(choice(100) + choice(opening) + choice(0) + captured(0, request) +
                    captured(on_second_connection, request) +
                    captured(from_server | acknowledging, response) + captured(closing, request));
  }
  return seeds;
}

const registration capture_target({"capture", check_capture, capture_seeds});

}  // namespace
}  // namespace kwire::fuzz
