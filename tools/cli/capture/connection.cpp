// Finding frames in streams that may start anywhere and have holes.
#include "capture/connection.hpp"

#include <algorithm>
#include <utility>

#include <kwire/schema/to_json.hpp>

#include "wire/big_endian.hpp"

namespace kwire::cli {

namespace {

/// The size, the key, the version, the correlation id and the length of the client id.
constexpr std::size_t request_start_size = 14;
/// The size and the correlation id.
constexpr std::size_t response_start_size = 8;

/// Where a connection starts, an API from the future is believed. Elsewhere it must be a known one.
bool looks_like_request(std::string_view bytes, bool is_start) {
  if (bytes.size() < request_start_size) return false;
  const std::int64_t size = big_endian_at<std::int32_t>(bytes, 0);
  const auto key = big_endian_at<std::int16_t>(bytes, 4);
  const auto version = big_endian_at<std::int16_t>(bytes, 6);
  const auto id_size = big_endian_at<std::int16_t>(bytes, 12);
  if (id_size < -1 || size < 10 + std::max<std::int16_t>(id_size, 0)) return false;
  const std::string_view client_id =
      bytes.substr(request_start_size, id_size < 0 ? 0 : static_cast<std::size_t>(id_size));
  const auto is_control = [](char symbol) { return static_cast<unsigned char>(symbol) < ' '; };
  if (std::any_of(client_id.begin(), client_id.end(), is_control)) return false;
  if (is_start) return key >= 0 && version >= 0 && version < 1024;

  const struct_info* info = find_body(api_key{key}, api_version{version}, direction::request);
  if (info == nullptr) return false;
  // Zeros read as Produce v0 with an empty client id, and responses and records are full of them.
  if (id_size <= 0 && key == 0 && version == 0) return false;
  const auto frame = read_frame(bytes);
  if (!frame) return id_size > 0 || key == 0;  // Only Produce is often more than a segment.
  const auto request = parse_request(*frame);
  if (!request) return false;
  const auto used = check_encoded(*info, request->body, api_version{version});
  return used && (id_size > 0 || *used == request->body.size());
}

/// Many protocols start with a size and small numbers, as SMPP does, and those read as a header
/// with a client id of at most a byte or two. For bytes that `looks_like_request` has passed.
bool has_telling_header(std::string_view bytes) {
  const auto id_size = big_endian_at<std::int16_t>(bytes, 12);
  const api_key key{big_endian_at<std::int16_t>(bytes, 4)};
  return id_size == -1 || id_size > 2 || key == api_key::api_versions;
}

bool is_exact_request(bytes_view frame) {
  const result<request_frame> request = parse_request(frame);
  if (!request || frame.find_first_not_of('\0') == bytes_view::npos) return false;
  const auto& [header, body] = *request;
  const struct_info* info = find_body(header.key, header.version, direction::request);
  if (info == nullptr) return false;
  const result<std::size_t> used = check_encoded(*info, body, header.version);
  return used && *used == body.size();
}

}  // namespace

connection::half::half(connection& whole, const endpoint& end)
    : owner(whole), sender(end), frames(whole.state_.bounds) {}

void connection::half::on_bytes(std::string_view bytes, bool is_start) {
  if (is_in_step) return owner.read_frames(*this, bytes);
  owner.seek_frame(*this, bytes, is_start);
}

void connection::half::on_gap(std::uint64_t size) {
  if (is_in_step && owner.is_proven_) {
    owner.state_.screen.fault(owner.place(*this) + std::to_string(size) +
                              " bytes are missing from the capture");
  }
  owner.fall_out_of_step(*this);
}

connection::connection(const tcp_segment& first, capture_state& state)
    : state_(state), first_(*this, first.from), second_(*this, first.to), talk_(state.printer) {}

void connection::accept(const tcp_segment& segment) {
  half& side = segment.from == first_.sender ? first_ : second_;
  half& peer = &side == &first_ ? second_ : first_;
  if (segment.acknowledged) peer.stream.acknowledge(*segment.acknowledged);
  side.stream.accept(segment);
  // The connection itself stays, to recognise a late retransmission.
  if (segment.closes && side.frames.unread().empty()) side.frames = frame_reader(state_.bounds);
}

bool connection::is_replaced_by(const tcp_segment& segment) const {
  return (segment.from == first_.sender ? first_ : second_).stream.is_another_opening(segment);
}

void connection::finish() {
  half& client = client_ == &second_ ? second_ : first_;
  half& server = client_ == &second_ ? first_ : second_;
  for (half* side : {&client, &server}) side->stream.skip_gaps();
  if (!is_proven_) return;
  for (half* side : {&client, &server}) {
    if (const result<> ended = side->frames.finish(); !ended)
      state_.screen.note(place(*side) + "at the end, " + ended.error().cause());
    side->skipped += side->fragment.size();
    note_skipped(*side);
  }
}

void connection::shed() {
  for (half* side : {&first_, &second_}) {
    side->stream.skip_gaps();
    if (side->frames.unread().empty()) {
      side->frames = frame_reader(state_.bounds);
    } else {
      state_.screen.fault(place(*side) + "gave up a frame to stay under --max-capture-memory");
      fall_out_of_step(*side);
    }
  }
  talk_.forget_requests();
}

std::size_t connection::memory() const {
  constexpr std::size_t request_cost = 32;
  return first_.stream.memory() + first_.frames.capacity() + second_.stream.memory() +
         second_.frames.capacity() + talk_.waiting() * request_cost;
}

/// A sender writes whole frames, so one soon starts where a segment does. Some clients send the
/// size by itself, which is why short segments are joined to the next.
void connection::seek_frame(half& side, std::string_view bytes, bool is_start) {
  std::string joined = std::exchange(side.fragment, {});
  const std::size_t held = joined.size();
  if (held > 0) {
    joined += bytes;
    if (starts_frame(side, joined, side.fragment_is_start)) return fall_in_step(side, joined);
  } else {
    side.fragment_is_start = is_start;
  }
  if (starts_frame(side, bytes, is_start)) {
    side.skipped += held;
    return fall_in_step(side, bytes);
  }

  if (held + bytes.size() < request_start_size) {
    side.fragment = held > 0 ? joined : std::string(bytes);
  } else if (bytes.size() < request_start_size) {
    side.skipped += held;
    side.fragment = bytes;
    side.fragment_is_start = false;
  } else {
    side.skipped += held + bytes.size();
  }
}

bool connection::starts_frame(const half& side, std::string_view bytes, bool is_start) const {
  if (bytes.size() < response_start_size) return false;
  const auto size = big_endian_at<std::uint32_t>(bytes, 0);
  if (size > std::max(state_.bounds.max_frame_size, limits().max_frame_size)) return false;
  if (client_ == nullptr || client_ == &side) return looks_like_request(bytes, is_start);
  return size >= sizeof(std::int32_t) && talk_.awaits(bytes.substr(frame_prefix_size));
}

void connection::fall_in_step(half& side, std::string_view bytes) {
  if (client_ == nullptr) {
    client_ = &side;
    talk_.context.client = address_text(side.sender);
    talk_.context.server = address_text((&side == &first_ ? second_ : first_).sender);
  }
  is_proven_ = is_proven_ || has_telling_header(bytes);
  if (is_proven_) note_skipped(side);
  side.is_in_step = true;
  read_frames(side, bytes);
}

void connection::fall_out_of_step(half& side) {
  side.skipped += side.frames.unread().size() + std::exchange(side.fragment, {}).size();
  side.frames = frame_reader(state_.bounds);
  side.is_in_step = false;
  if (!is_proven_ && client_ == &side) client_ = nullptr;
}

void connection::read_frames(half& side, std::string_view bytes) {
  side.frames.feed(bytes);
  for (;;) {
    const auto frame = side.frames.next();
    if (!frame) {
      state_.screen.fault(place(side) + frame.error().cause());
      return fall_out_of_step(side);
    }
    if (!*frame || (!is_proven_ && !prove_by(side, **frame))) return;
    print_frame(side, **frame);
  }
}

bool connection::prove_by(half& side, bytes_view first_frame) {
  is_proven_ = is_exact_request(first_frame);
  if (is_proven_) {
    note_skipped(side);
  } else {
    side.skipped += frame_prefix_size + first_frame.size();
    fall_out_of_step(side);
  }
  return is_proven_;
}

void connection::print_frame(const half& side, bytes_view frame) {
  ++state_.frames;
  talk_.context.time_micros = state_.time_micros;
  const direction way = &side == client_ ? direction::request : direction::response;
  const result<> printed =
      way == direction::request ? talk_.on_request(frame) : talk_.on_response(frame);
  if (printed) {
    if (const auto fault = state_.printer.take_fault())
      state_.screen.fault(place(side) + "in records: " + *fault);
  } else if (printed.error().code() == errc::unexpected_response) {
    state_.printer.print_bare(frame, way, "unmatched", talk_.context);
  } else {
    state_.printer.print_bare(frame, way, "malformed", talk_.context);
    state_.screen.fault(place(side) + printed.error().message() + " of the frame");
  }
}

void connection::note_skipped(half& side) {
  if (side.skipped == 0) return;
  state_.screen.note(place(side) + "skipped " + std::to_string(std::exchange(side.skipped, 0)) +
                     " bytes of frames whose start or request was not captured");
}

std::string connection::place(const half& side) const {
  return state_.file_name + ": packet " + std::to_string(state_.packet_number) + ": " +
         address_text(side.sender) + " > " +
         address_text((&side == &first_ ? second_ : first_).sender) + ": ";
}

}  // namespace kwire::cli
