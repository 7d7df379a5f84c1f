// Walks the batches of a `.log` file or a KRaft snapshot, in flat memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <kwire/io/file.hpp>
#include <kwire/log/index.hpp>
#include <kwire/record/batch.hpp>
#include <kwire/record/batch_reader.hpp>

namespace KWIRE_NAMESPACE {

/// Which part of a file to walk, and how.
struct segment_scanner_options {
  std::uint64_t position = 0;               ///< Where a batch starts.
  std::uint64_t end_position = UINT64_MAX;  ///< By default, the file's size when the scan starts.
  std::size_t read_size = std::size_t{128} << 10;  ///< The least that one read asks for.
  /// Whether to read preallocated zeros to their end, in case something else follows them.
  bool check_padding = true;
  kwire::limits limits{};  ///< `max_frame_size` bounds one batch.
};

/// Walks the batches of a `.log` file or a KRaft snapshot, in flat memory. It checks no CRC: call
/// `check_crc`, or read the records.
class segment_scanner {
 public:
  /// Borrows `log`, which must outlive the scanner. If its size cannot be found, `status()` says
  /// so.
  explicit segment_scanner(const file& log, const segment_scanner_options& options = {})
      : log_(&log), options_(options), position_(options.position), buffered_from_(position_) {
    if (options_.end_position != UINT64_MAX) return;
    const file_result<file_info> facts = log.info();
    options_.end_position = facts ? facts->size : 0;
    if (!facts) status_ = facts.error();
  }
  explicit segment_scanner(const file&& log, const segment_scanner_options& options = {}) = delete;

  /// The next batch, which lasts until the next call. Nothing at the end, or at bad bytes: ask
  /// `status()`.
  [[nodiscard]] std::optional<batch_view> next() {
    result<batch_view> batch = read_batch(buffered());
    if (!batch || batch->size() > options_.limits.max_frame_size) {
      if (!load_batch()) return std::nullopt;
      batch = read_batch(buffered());
    }
    step_over(*batch);
    return *batch;
  }

  /// The header of the next batch, without reading the records of a large one. It lasts until the
  /// next call. Nothing at the end, or at bad bytes: ask `status()`.
  [[nodiscard]] std::optional<batch_header_view> next_header() {
    const std::optional<batch_header_view> header = load_header();
    if (header) step_over(*header);
    return header;
  }

  /// For one pass in a range-for, which calls `next`. Ask `status()` afterwards.
  [[nodiscard]] auto begin() { return detail::batch_iterator<segment_scanner>(*this); }
  [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

  /// Where the batch that was given last starts.
  [[nodiscard]] std::uint64_t batch_position() const noexcept { return batch_position_; }

  /// Where the batches given so far end.
  [[nodiscard]] std::uint64_t position() const noexcept { return position_; }

  /// Why the walk stopped early. A last batch that is cut off is errc::need_more_bytes.
  /// Preallocated zeros are no error.
  [[nodiscard]] const file_result<>& status() const noexcept { return status_; }

  /// Turns an error in the batch that was given last into one at that byte of the file.
  [[nodiscard]] file_error locate(const error& fault) const {
    return {fault.at(batch_position_ + fault.offset().value_or(0)), log_->path()};
  }

 private:
  [[nodiscard]] bytes_view buffered() const noexcept {
    const std::uint64_t used = position_ - buffered_from_;
    if (used >= buffer_.size()) return {};
    return {buffer_.data() + used, buffer_.size() - static_cast<std::size_t>(used)};
  }

  [[nodiscard]] std::uint64_t left() const noexcept {
    return options_.end_position > position_ ? options_.end_position - position_ : 0;
  }

  void step_over(const batch_header_view& batch) noexcept {
    batch_position_ = position_;
    position_ += batch.size();
  }

  /// Gives fewer than `count` bytes only at the end, which a file that shrinks brings nearer.
  bool fill(std::size_t count) {
    const std::size_t kept = buffered().size();
    if (kept >= count || kept == left()) return true;
    buffer_.erase_front(buffer_.size() - kept);
    buffered_from_ = position_;
    const std::uint64_t wanted = (std::max)(count - kept, options_.read_size);
    const std::uint64_t most = (std::min)(left(), std::uint64_t{INT32_MAX} + batch_header_size);
    buffer_.resize(kept + static_cast<std::size_t>((std::min)(wanted, most - kept)));
    const auto read = log_->read_at(position_ + kept, std::span(buffer_).subspan(kept));
    if (!read) return stop(read.error());
    if (kept + *read < buffer_.size()) options_.end_position = position_ + kept + *read;
    buffer_.resize(kept + *read);
    return true;
  }

  KWIRE_COLD bool stop(const file_result<>& reason) {
    status_ = reason;
    options_.end_position = position_;
    buffer_.clear();
    return false;
  }

  bool stop_at_batch(const error& fault) {
    const std::uint64_t within = fault.code() == errc::need_more_bytes ? 0 : *fault.offset();
    return stop(file_error(fault.at(position_ + within), log_->path()));
  }

  /// The header of a batch that ends within the file.
  std::optional<batch_header_view> load_header() {
    if (!fill(batch_header_size) || left() == 0) return std::nullopt;
    const result<batch_header_view> header = read_batch_header(buffered());
    if (header && header->size() <= left()) return *header;
    if (header) {
      stop_at_batch(detail::cut_off_batch(header->size(), static_cast<std::size_t>(left())));
    } else if (header.error().code() != errc::bad_length || !stop_at_padding()) {
      stop_at_batch(header.error());
    }
    return std::nullopt;
  }

  KWIRE_NOINLINE bool load_batch() {
    const std::optional<batch_header_view> header = load_header();
    if (!header) return false;
    const std::size_t size = header->size();
    if (size > options_.limits.max_frame_size) return refuse_large(*header);
    if (!fill(size)) return false;
    const std::size_t present = buffered().size();
    return present >= size || stop_at_batch(detail::cut_off_batch(size, present));
  }

  KWIRE_COLD bool stop_at_padding() {
    bool is_zero = detail::is_all_zero(buffered().substr(0, batch_header_size));
    file_result<> read;
    if (is_zero && options_.check_padding) {
      read = detail::for_each_piece(
          *log_, position_, options_.end_position,
          [&](std::string_view piece) { return is_zero = detail::is_all_zero(piece); });
    }
    if (is_zero) stop(read);
    return is_zero;
  }

  /// Only the CRC tells a large batch from a damaged length, and recovery may cut only the latter.
  KWIRE_COLD bool refuse_large(const batch_header_view& header) {
    const std::size_t crc_at = detail::crc_position(header.magic());
    std::uint32_t crc = 0;
    const auto add = [&](std::string_view piece) {
      crc = header.magic() == 2 ? crc32c(piece, crc) : crc32(piece, crc);
      return true;
    };
    const file_result<> read = detail::for_each_piece(*log_, position_ + crc_at + sizeof crc,
                                                      position_ + header.size(), add);
    if (!read) return stop(read);
    if (crc != header.crc()) {
      return stop_at_batch(error(errc::bad_checksum, "the stored CRC is {}, but the bytes give {}",
                                 header.crc(), crc)
                               .at(crc_at));
    }
    return stop_at_batch(error(errc::limit_exceeded,
                               "a batch of {} bytes is over the {} of limits::max_frame_size",
                               header.size(), options_.limits.max_frame_size)
                             .at(0));
  }

  const file* log_;
  segment_scanner_options options_;
  std::uint64_t position_;
  std::uint64_t buffered_from_;
  std::uint64_t batch_position_ = 0;
  byte_buffer buffer_;
  file_result<> status_;
};

}  // namespace KWIRE_NAMESPACE
