// Finds the frames in a stream that arrives in pieces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/detail/owned_index.hpp>
#include <kwire/protocol/frame.hpp>

namespace KWIRE_NAMESPACE {

/// Finds the frames in a stream whose bytes arrive cut anywhere. Its memory grows with the bytes
/// that arrive, never with a size that the peer only claims. Frames, and views decoded from them,
/// expire at the next `feed` or `prepare`.
class frame_reader {
 public:
  constexpr frame_reader() noexcept = default;
  /// A reader that refuses a frame above `bounds.max_frame_size`.
  constexpr explicit frame_reader(const limits& bounds) noexcept : bounds_(bounds) {}

  /// Copies in the next bytes of the stream. Frames given earlier expire.
  constexpr void feed(any_bytes bytes) {
    detail::copy_bytes(prepare(bytes.size()).data(), bytes);
    commit(bytes.size());
  }

  /// Room for at least `size` bytes, to receive into without a copy. Then call `commit`. Frames
  /// given earlier expire, and so does the room at the next `feed` or `prepare`.
  [[nodiscard]] constexpr std::span<char> prepare(std::size_t size = std::size_t{16} << 10) {
    const std::size_t held = end_ - start_;
    // Moving no more than was consumed keeps the total work linear.
    if (start_ >= held) {
      buffer_.resize(end_);
      buffer_.erase_front(start_);
      dropped_ += start_;
      start_ = 0;
      end_ = held;
    }
    if (size > buffer_.capacity() - end_) {
      buffer_.resize(end_);  // So that growing copies only bytes that matter.
      buffer_.resize(end_ + size);
    }
    buffer_.resize(buffer_.capacity());
    return {buffer_.data() + end_, buffer_.size() - end_};
  }

  /// Says that `count` bytes were written to the room from `prepare`. Aborts if the room was
  /// smaller.
  constexpr void commit(std::size_t count) noexcept {
    detail::precondition(count <= buffer_.size() - end_, "more bytes were committed than prepared");
    end_ += count;
  }

  /// The next whole frame, without its size, or nothing until more bytes arrive. It lasts until the
  /// next `feed` or `prepare`. A negative size gives errc::bad_length and one over the limit
  /// errc::limit_exceeded, for ever: a stream cannot be picked up again. Offsets count from the
  /// start of the stream.
  constexpr result<std::optional<bytes_view>> next() noexcept {
    const result<bytes_view> frame = read_frame(unread(), bounds_);
    if (frame) {
      start_ += frame_prefix_size + frame->size();
      return *frame;
    }
    if (frame.error().code() == errc::need_more_bytes) return std::nullopt;
    return frame.error().shifted_by(position());
  }

  /// Call it at the end of the stream, after the last frame was taken. It gives
  /// errc::need_more_bytes if the stream ends inside a frame.
  constexpr result<> finish() const noexcept {
    if (start_ == end_) return {};
    const result<bytes_view> frame = read_frame(unread(), bounds_);
    if (frame) return {};
    return frame.error().shifted_by(position());
  }

  /// Where in the stream the next frame's size stands.
  [[nodiscard]] constexpr std::uint64_t position() const noexcept { return dropped_ + start_; }

  /// The bytes that have arrived and are in no frame given so far. They last until the next `feed`
  /// or `prepare`.
  [[nodiscard]] constexpr bytes_view unread() const noexcept {
    return {buffer_.data() + start_, end_ - start_};
  }

  /// The memory that it holds. Assign a new reader to give that back.
  [[nodiscard]] constexpr std::size_t capacity() const noexcept { return buffer_.capacity(); }

 private:
  byte_buffer buffer_;
  detail::owned_index start_;
  detail::owned_index end_;
  std::uint64_t dropped_ = 0;
  limits bounds_;
};

}  // namespace KWIRE_NAMESPACE
