// Asks its source for as many bytes as the next batch needs.
#include "disk/piped_log.hpp"

#include <filesystem>
#include <utility>

#include <kwire/log/file_names.hpp>

namespace kwire::cli {

bool is_piped(const std::string& path) {
  if (path == "-" || path == "/dev/stdin") return true;
  if (path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/")) return true;
  // A pipe in the place of one of Kafka's files is damage, and may never get a writer.
  if (parse_file_name(std::filesystem::path(path).filename().string())) return false;
  std::error_code unknown;
  return std::filesystem::is_fifo(path, unknown);
}

std::optional<batch_view> piped_log::next() {
  bytes_.consume(batch_size_);
  position_ += std::exchange(batch_size_, 0);
  const bytes_view start = bytes_.peek(batch_header_size);
  if (start.empty()) return std::nullopt;

  const result<batch_header_view> header = read_batch_header(start);
  if (!header) {
    const bool is_padding = header.error().code() == errc::bad_length && has_only_zeros_left();
    const bool is_cut_off = header.error().code() == errc::need_more_bytes;
    if (!is_padding) status_ = locate(is_cut_off ? header.error().at(0) : header.error());
    return std::nullopt;
  }
  const std::size_t size = header->size();
  if (size > bounds_.max_frame_size) {
    status_ =
        locate({errc::limit_exceeded, "a batch of {} bytes is over the {} of --max-frame-size",
                size, bounds_.max_frame_size});
    return std::nullopt;
  }
  const result<batch_view> batch = read_batch(bytes_.peek(size));
  if (!batch) {
    status_ = locate(batch.error().at(0));
    return std::nullopt;
  }
  batch_size_ = size;
  return *batch;
}

file_error piped_log::locate(const error& fault) const {
  return {fault.at(position_ + fault.offset().value_or(0)), bytes_.name()};
}

/// A broker may fill a segment with zeros before it writes to it.
bool piped_log::has_only_zeros_left() {
  for (std::string_view piece; !(piece = bytes_.peek()).empty(); bytes_.consume(piece.size())) {
    if (piece.find_first_not_of('\0') != std::string_view::npos) return false;
  }
  return true;
}

}  // namespace kwire::cli
