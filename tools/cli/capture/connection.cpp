// Finding frames in streams that may start anywhere and have holes.
#include "capture/connection.hpp"

#include <algorithm>
#include <utility>

#include <kwire/protocol/recognise.hpp>

#include "wire/big_endian.hpp"

namespace kwire::cli {

namespace {

/// The size, the key, the version, the correlation id and the length of the client id.
constexpr std::size_t request_start_size = 14;
/// The size and the correlation id.
constexpr std::size_t response_start_size = 8;

/// A frame over a lower limit is still Kafka's, and is reported as too large.
limits widened(const limits& bounds) {
  return {.max_frame_size = std::max(bounds.max_frame_size, limits().max_frame_size)};
}

likeness judge_request(std::string_view bytes, bool is_start, const limits& bounds) {
  if (bytes.size() < request_start_size) return likeness::no;
  const stream_place place = is_start ? stream_place::start : stream_place::anywhere;
  const likeness verdict = looks_like_request(bytes, place, widened(bounds));
  if (verdict != likeness::perhaps || is_start) return verdict;
  // Waiting for the rest of a false frame loses true ones, and only Produce is often that long.
  const bool is_named = big_endian_at<std::int16_t>(bytes, 12) > 0;
  const api_key key{big_endian_at<std::int16_t>(bytes, 4)};
  return is_named || key == api_key::produce ? verdict : likeness::no;
}

}  // namespace

connection::half::half(connection& whole, const endpoint& end)
    : owner(whole), sender(end), frames(whole.state_.bounds) {}

void connection::half::on_bytes(std::string_view bytes, bool is_start) {
  if (cut) bytes.remove_prefix(bytes.size() - owner.pass_over(*this, bytes.size()));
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

void connection::half::on_cut(std::uint64_t size) {
  if (owner.is_proven_) {
    owner.has_been_cut_ = true;
    owner.state_.cut_bytes += size;
  }
  owner.cut_off(*this, size);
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
    end_cut_frame(*side);
    if (const result<> ended = side->frames.finish(); !ended)
      state_.screen.note(place(*side) + "at the end, " + ended.error().cause());
    side->skipped += side->fragment.size();
    note_skipped(*side);
  }
}

void connection::shed() {
  for (half* side : {&first_, &second_}) {
    side->stream.skip_gaps();
    if (side->frames.unread().empty() && !side->cut) {
      side->frames = frame_reader(state_.bounds);
    } else {
      state_.screen.fault(place(*side) + "gave up a frame to stay under --max-capture-memory");
      fall_out_of_step(*side);
    }
  }
  talk_.forget_requests();
}

std::size_t connection::memory() const {
  std::size_t bytes = talk_.memory();
  for (const half* side : {&first_, &second_})
    bytes +=
        side->stream.memory() + side->frames.capacity() + (side->cut ? side->cut->start.size() : 0);
  return bytes;
}

/// A sender writes whole frames, so one soon starts where a segment does. Some clients send the
/// size by itself, which is why short segments are joined to the next.
void connection::seek_frame(half& side, std::string_view bytes, bool is_start) {
  std::string joined = std::exchange(side.fragment, {});
  const std::size_t held = joined.size();
  if (held > 0) {
    joined += bytes;
    if (starts_frame(side, joined, side.fragment_is_start))
      return fall_in_step(side, joined, side.fragment_is_start);
  } else {
    side.fragment_is_start = is_start;
  }
  if (starts_frame(side, bytes, is_start)) {
    side.skipped += held;
    return fall_in_step(side, bytes, is_start);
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
  if (size > widened(state_.bounds).max_frame_size) return false;
  if (client_ == nullptr || client_ == &side)
    return judge_request(bytes, is_start, state_.bounds) != likeness::no;
  return size >= sizeof(std::int32_t) && talk_.awaits(bytes.substr(frame_prefix_size));
}

void connection::fall_in_step(half& side, std::string_view bytes, bool is_start) {
  if (client_ == nullptr) {
    client_ = &side;
    talk_.context.client = address_text(side.sender);
    talk_.context.server = address_text((&side == &first_ ? second_ : first_).sender);
  }
  is_proven_ = is_proven_ || judge_request(bytes, is_start, state_.bounds) == likeness::yes;
  if (is_proven_) note_skipped(side);
  side.is_in_step = true;
  read_frames(side, bytes);
}

void connection::fall_out_of_step(half& side) {
  end_cut_frame(side);
  side.skipped += side.frames.unread().size() + std::exchange(side.fragment, {}).size();
  side.frames = frame_reader(state_.bounds);
  side.is_in_step = false;
  if (!is_proven_ && client_ == &side) client_ = nullptr;
}

void connection::read_frames(half& side, std::string_view bytes) {
  side.frames.feed(bytes);
  for (;;) {
    const bytes_view unread = side.frames.unread();
    const auto frame = side.frames.next();
    if (!frame) {
      state_.screen.fault(place(side) + frame.error().cause());
      return fall_out_of_step(side);
    }
    if (!*frame) return;
    if (!is_proven_ && !prove_by(side, unread.substr(0, frame_prefix_size + (*frame)->size())))
      return;
    print_frame(side, {**frame});
  }
}

bool connection::prove_by(half& side, bytes_view first_frame_with_size) {
  is_proven_ = judge_request(first_frame_with_size, true, state_.bounds) == likeness::yes;
  if (is_proven_) {
    note_skipped(side);
  } else {
    side.skipped += first_frame_with_size.size();
    fall_out_of_step(side);
  }
  return is_proven_;
}

/// `size` bytes were sent right after those that have been read.
void connection::cut_off(half& side, std::uint64_t size) {
  const bytes_view unread = side.frames.unread();
  if (is_proven_ && unread.size() >= frame_prefix_size) {
    const bytes_view start = unread.substr(frame_prefix_size);
    const std::size_t missing = big_endian_at<std::uint32_t>(unread, 0) - start.size();
    side.cut = cut_frame{std::string(start), missing, missing};
    side.frames = frame_reader(state_.bounds);
  }
  if (side.cut) size = pass_over(side, size);
  if (size == 0) return;
  // Another frame starts among them, and nothing says where that one ends.
  side.skipped += size;
  fall_out_of_step(side);
}

/// Returns how many of the next `size` bytes lie after the cut frame.
std::uint64_t connection::pass_over(half& side, std::uint64_t size) {
  const std::uint64_t inside = std::min(size, side.cut->bytes_to_come);
  side.cut->bytes_to_come -= inside;
  if (side.cut->bytes_to_come == 0) end_cut_frame(side);
  return size - inside;
}

void connection::end_cut_frame(half& side) {
  if (const auto cut = std::exchange(side.cut, std::nullopt))
    print_frame(side, {cut->start, cut->missing});
}

void connection::print_frame(const half& side, captured_bytes frame) {
  ++state_.frames;
  if (frame.is_cut()) ++state_.cut_frames;
  talk_.context.time_micros = state_.time_micros;
  const direction way = &side == client_ ? direction::request : direction::response;
  const result<> printed =
      way == direction::request ? talk_.on_request(frame) : talk_.on_response(frame);
  if (printed) {
    if (const auto fault = state_.printer.take_fault())
      state_.screen.fault(place(side) + "in records: " + *fault);
  } else if (printed.error().code() == errc::unexpected_response) {
    state_.printer.print_bare(frame, way, "unmatched", talk_.context);
  } else if (frame.is_cut() && printed.error().code() == errc::truncated) {
    state_.printer.print_bare(frame, way, "cut", talk_.context);
  } else {
    state_.printer.print_bare(frame, way, "malformed", talk_.context);
    state_.screen.fault(place(side) + printed.error().message() + " of the frame");
  }
}

void connection::note_skipped(half& side) {
  // In a capture that is cut short it happens all the time, so it is said once, at the end.
  if (has_been_cut_) state_.hidden_bytes += std::exchange(side.skipped, 0);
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
