// Buffered bytes on their way to standard output or to a file.
#pragma once

#include <cstddef>
#include <string>

#include <kwire/core/byte_buffer.hpp>

namespace kwire::cli {

/// Call `flush` at the end. A write that fails throws `data_failure`, or `closed_pipe` if nobody
/// reads standard output.
class output {
 public:
  /// Standard output.
  output();
  /// Creates or empties a file.
  explicit output(const std::string& path);
  output(const output&) = delete;
  output& operator=(const output&) = delete;
  ~output();

  [[nodiscard]] bool is_terminal() const { return is_terminal_; }

  /// To append to, as a `json_writer` does.
  [[nodiscard]] byte_buffer& buffer() { return buffer_; }

  void write(any_bytes bytes) {
    buffer_.append(bytes);
    flush_if_full();
  }
  void end_line() { write("\n"); }

  void flush_if_full() {
    if (buffer_.size() >= full_size) flush();
  }
  void flush();

  /// For work that has to be finished even if nobody reads of it: a closed pipe then ends only
  /// the output.
  void outlive_reader() { outlives_reader_ = true; }

  /// For a terminal whose current line holds the progress bar.
  void erase_line_before_next_write() { erases_line_ = true; }

 private:
  static constexpr std::size_t full_size = std::size_t{64} << 10;

  std::string name_;
  int descriptor_;
  bool is_terminal_ = false;
  bool erases_line_ = false;
  bool outlives_reader_ = false;
  bool has_filled_ = false;
  byte_buffer buffer_;
};

}  // namespace kwire::cli
