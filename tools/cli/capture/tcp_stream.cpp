// Segments that come early, twice, overlapping or never.
#include "capture/tcp_stream.hpp"

#include <algorithm>

namespace kwire::cli {

namespace {

/// What holding a segment costs besides its bytes.
constexpr std::size_t piece_overhead = 128;

}  // namespace

void tcp_stream::accept(const tcp_segment& segment) {
  const std::uint32_t first = segment.sequence + (segment.opens ? 1 : 0);
  const bool has_data = !segment.payload.empty() || segment.uncaptured > 0;
  // A keep-alive repeats an old number, so only an opening or data can be the origin.
  if (!origin_ && (segment.opens || has_data)) {
    origin_ = first;
    saw_opening_ = segment.opens;
  }
  if (!has_data) return;

  const std::int64_t position = position_of(first);
  if (position <= next_) {
    deliver(position, segment.payload, segment.uncaptured);
    return deliver_early_pieces(next_);
  }
  const auto [held, is_new] = early_.try_emplace(position);
  if (!is_new && held->second.bytes.size() >= segment.payload.size()) return;
  early_memory_ += segment.payload.size() - held->second.bytes.size();
  early_memory_ += is_new ? piece_overhead : 0;
  held->second = {std::string(segment.payload), segment.uncaptured};
}

void tcp_stream::acknowledge(std::uint32_t sequence) {
  if (!early_.empty()) deliver_early_pieces(position_of(sequence));
}

void tcp_stream::skip_gaps() {
  deliver_early_pieces(INT64_MAX);
}

bool tcp_stream::is_another_opening(const tcp_segment& segment) const {
  return segment.opens && origin_ && *origin_ != segment.sequence + 1;
}

std::int64_t tcp_stream::position_of(std::uint32_t sequence) const {
  return next_ + static_cast<std::int32_t>(sequence - *origin_ - static_cast<std::uint32_t>(next_));
}

void tcp_stream::deliver(std::int64_t position, std::string_view bytes, std::size_t uncaptured) {
  if (position > next_) {
    reader_.on_gap(static_cast<std::uint64_t>(position - next_));
    next_ = position;
  }
  const std::int64_t end = position + static_cast<std::int64_t>(bytes.size());
  if (end > next_) {
    const bool is_start = saw_opening_ && next_ == 0;
    bytes.remove_prefix(static_cast<std::size_t>(next_ - position));
    next_ = end;
    reader_.on_bytes(bytes, is_start);
  }
  const std::int64_t sent_end = end + static_cast<std::int64_t>(uncaptured);
  if (sent_end > next_) {
    reader_.on_cut(static_cast<std::uint64_t>(sent_end - next_));
    next_ = sent_end;
  }
}

void tcp_stream::deliver_early_pieces(std::int64_t up_to) {
  while (!early_.empty() && early_.begin()->first <= std::max(up_to, next_)) {
    const auto node = early_.extract(early_.begin());
    early_memory_ -= node.mapped().bytes.size() + piece_overhead;
    deliver(node.key(), node.mapped().bytes, node.mapped().uncaptured);
  }
}

}  // namespace kwire::cli
