// Puts one direction of a TCP connection back in order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "capture/packet.hpp"

namespace kwire::cli {

class tcp_stream {
 public:
  class receiver {
   public:
    /// Each byte once, in order. `is_start` if these are the first of the connection.
    virtual void on_bytes(std::string_view bytes, bool is_start) = 0;
    /// Bytes that were sent, and are not in the capture.
    virtual void on_gap(std::uint64_t size) = 0;
    /// The same for the end of a packet that is in the capture, but longer than its snapshot.
    virtual void on_cut(std::uint64_t size) { on_gap(size); }

   protected:
    ~receiver() = default;
  };

  explicit tcp_stream(receiver& reader) : reader_(reader) {}

  void accept(const tcp_segment& segment);

  /// The peer has the bytes before `sequence`, so those that are missing will not be sent again.
  void acknowledge(std::uint32_t sequence);

  /// Stops waiting for missing bytes, and passes on all that came after them.
  void skip_gaps();

  /// Whether a SYN belongs to a later connection between the same ports.
  [[nodiscard]] bool is_another_opening(const tcp_segment& segment) const;

  [[nodiscard]] std::size_t memory() const { return early_memory_; }

 private:
  struct piece {
    std::string bytes;
    std::size_t uncaptured = 0;
  };

  /// Sequence numbers wrap, so each stands for the nearest position that has it.
  [[nodiscard]] std::int64_t position_of(std::uint32_t sequence) const;
  void deliver(std::int64_t position, std::string_view bytes, std::size_t uncaptured);
  void deliver_early_pieces(std::int64_t up_to);

  receiver& reader_;
  std::optional<std::uint32_t> origin_;  // The sequence number of position 0.
  bool saw_opening_ = false;
  std::int64_t next_ = 0;
  std::map<std::int64_t, piece> early_;
  std::size_t early_memory_ = 0;
};

}  // namespace kwire::cli
