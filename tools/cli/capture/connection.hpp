// One TCP connection, which may turn out to carry Kafka's protocol.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <kwire/protocol/frame_reader.hpp>

#include "capture/tcp_stream.hpp"
#include "wire/conversation.hpp"

namespace kwire::cli {

/// What all connections of a capture share.
struct capture_state {
  std::string file_name;
  limits bounds;
  frame_printer& printer;
  console& screen;
  std::uint64_t packet_number = 0;
  std::int64_t time_micros = 0;
  std::uint64_t frames = 0;

  // What the snapshot length has cost Kafka's connections.
  std::uint64_t cut_frames = 0;
  std::uint64_t cut_bytes = 0;
  std::uint64_t hidden_bytes = 0;  ///< Of frames whose start or request was cut off.
};

/// The client is whichever end is first seen to send a request, so no port has to be known.
class connection {
 public:
  connection(const tcp_segment& first, capture_state& state);
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;

  void accept(const tcp_segment& segment);
  [[nodiscard]] bool is_replaced_by(const tcp_segment& segment) const;

  /// Prints what is still held, and says what could not be read.
  void finish();

  /// Gives up the frames in progress, to free their memory.
  void shed();
  [[nodiscard]] std::size_t memory() const;

 private:
  /// Its size says where the next frame starts. It is printed once its last packet has passed.
  struct cut_frame {
    std::string start;
    std::size_t missing = 0;
    std::uint64_t bytes_to_come = 0;
  };

  /// One direction. It is out of step until a segment starts with what looks like a frame.
  struct half final : tcp_stream::receiver {
    half(connection& whole, const endpoint& end);
    void on_bytes(std::string_view bytes, bool is_start) override;
    void on_gap(std::uint64_t size) override;
    void on_cut(std::uint64_t size) override;

    connection& owner;
    endpoint sender;
    tcp_stream stream{*this};
    frame_reader frames;
    bool is_in_step = false;
    std::string fragment;  // Out of step, and too short to judge.
    bool fragment_is_start = false;
    std::uint64_t skipped = 0;
    std::optional<cut_frame> cut;
  };

  void seek_frame(half& side, std::string_view bytes, bool is_start);
  [[nodiscard]] bool starts_frame(const half& side, std::string_view bytes, bool is_start) const;
  void fall_in_step(half& side, std::string_view bytes, bool is_start);
  void fall_out_of_step(half& side);
  void read_frames(half& side, std::string_view bytes);
  bool prove_by(half& side, bytes_view first_frame_with_size);
  void cut_off(half& side, std::uint64_t size);
  std::uint64_t pass_over(half& side, std::uint64_t size);
  void end_cut_frame(half& side);
  void print_frame(const half& side, captured_bytes frame);
  void note_skipped(half& side);
  [[nodiscard]] std::string place(const half& side) const;

  capture_state& state_;
  half first_;
  half second_;
  const half* client_ = nullptr;
  bool is_proven_ = false;  // Until then it may carry another protocol, and nothing is said of it.
  bool has_been_cut_ = false;
  conversation talk_;
};

}  // namespace kwire::cli
