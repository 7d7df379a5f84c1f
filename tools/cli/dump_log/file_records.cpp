// Reads through one window, and mends a copy of a batch that the library would refuse.
#include "dump_log/file_records.hpp"

#include <algorithm>

#include "disk/folders.hpp"
#include "dump_log/java_text.hpp"
#include "wire/big_endian.hpp"

namespace kwire::cli::dump_log {

namespace {

constexpr std::int64_t window_size = std::int64_t{128} << 10;

// Places in a batch.
constexpr std::size_t length_at = 8;
constexpr std::size_t legacy_crc_at = 12;
constexpr std::size_t magic_at = 16;
constexpr std::size_t crc_at = 17;
constexpr std::size_t attributes_at = 21;
constexpr std::size_t last_offset_delta_at = 23;
constexpr std::size_t record_count_at = 57;

constexpr std::int64_t prefix_size = 12;
constexpr std::int64_t size_up_to_magic = 17;
constexpr std::int32_t least_length = 14;

void write_right_crc(byte_buffer& batch, bool is_legacy) {
  const std::size_t at = is_legacy ? legacy_crc_at : crc_at;
  const bytes_view covered = batch.view().substr(at + sizeof(std::uint32_t));
  detail::store(batch.data() + at, is_legacy ? crc32(covered) : crc32c(covered));
}

}  // namespace

file_records::file_records(const std::string& path, const limits& bounds)
    : file_(std::make_shared<file>(value_of(file::open(path)))),
      bounds_(bounds),
      size_(static_cast<std::int64_t>(value_of(file_->info()).size)) {
  if (size_ > INT32_MAX) throw data_failure(path + ": a segment cannot have 2 GiB or more");
}

void file_records::fail(std::int64_t position, const error& fault) const {
  const auto byte = static_cast<std::uint64_t>(position) + fault.offset().value_or(0);
  throw data_failure(file_error(fault.at(byte), file_->path()).message());
}

std::int64_t file_records::slice_end(std::int64_t position, std::int64_t most) const {
  if (position < 0 || position > size_ || most < 0) {
    throw data_failure(joined(file_->path(), ": cannot read ", most, " bytes from byte ", position,
                              " of its ", size_));
  }
  return std::min(size_, position + most);
}

byte_buffer file_records::with_possible_count(const batch_view& batch) {
  byte_buffer copy(batch.bytes());
  if (batch.magic() < 2) return copy;
  const auto most =
      static_cast<std::int32_t>((copy.size() - batch_header_size) / detail::least_record_size);
  detail::store(copy.data() + record_count_at, std::min(most, batch.record_count().value_or(0)));
  write_right_crc(copy, false);
  return copy;
}

bytes_view file_records::read(std::int64_t position, std::int64_t count) {
  if (position < window_start_ || position + count > window_start_ + std::ssize(window_)) {
    const std::int64_t passed = position - window_start_;
    const bool overlaps = passed >= 0 && passed < std::ssize(window_);
    window_.erase_front(overlaps ? static_cast<std::size_t>(passed) : window_.size());
    window_start_ = position;
    const std::size_t kept = window_.size();
    window_.resize(static_cast<std::size_t>(std::max(count, window_size)));
    const file_result<std::size_t> added = file_->read_at(
        static_cast<std::uint64_t>(position) + kept, std::span(window_).subspan(kept));
    window_.resize(kept + added.value_or(0));
    if (!added) throw data_failure(added.error().message());
    if (std::ssize(window_) < count) fail(position, {errc::truncated, "it ends inside a batch"});
  }
  return {window_.data() + (position - window_start_), static_cast<std::size_t>(count)};
}

std::optional<batch_place> file_records::find_batch(std::int64_t position, std::int64_t end) {
  if (position + size_up_to_magic >= end) return std::nullopt;
  const bytes_view start = read(position, size_up_to_magic);
  const auto length = big_endian_at<std::int32_t>(start, length_at);
  if (length < least_length) {
    fail(position,
         {errc::bad_length, "length {} is below the least possible, {}", length, least_length});
  }
  const batch_place place{position, prefix_size + length,
                          big_endian_at<std::int8_t>(start, magic_at)};
  return place.end() <= end ? std::optional(place) : std::nullopt;
}

std::optional<batch_place> file_records::find_likely_batch(std::int64_t from, std::int64_t to,
                                                           std::int64_t end) {
  constexpr auto header_size = std::int64_t{batch_header_size};
  constexpr std::int64_t most_starts = 4096;
  to = std::min(to, end - header_size);
  for (; from < to; from += most_starts) {
    const std::int64_t starts = std::min(most_starts, to - from);
    const std::string_view bytes = read(from, starts + header_size);
    const std::string_view magics = bytes.substr(magic_at, static_cast<std::size_t>(starts));
    for (auto at = magics.find('\2'); at != magics.npos; at = magics.find('\2', at + 1)) {
      const bytes_view header(bytes.data() + at, batch_header_size);
      const batch_place place{from + static_cast<std::int64_t>(at),
                              prefix_size + big_endian_at<std::int32_t>(header, length_at), 2};
      const bool has_known_attributes = header[attributes_at] == 0;
      if (has_known_attributes && place.size >= header_size && place.end() <= end) return place;
    }
  }
  return std::nullopt;
}

std::int64_t file_records::last_offset(const batch_place& place) {
  const auto offset = big_endian_at<std::int64_t>(read(place.position, size_up_to_magic), 0);
  if (place.magic < 2) return offset;
  const bytes_view header = read(place.position, batch_header_size);
  return detail::wrapping_sum(offset, big_endian_at<std::int32_t>(header, last_offset_delta_at));
}

loaded_batch file_records::load(const batch_place& place) {
  if (static_cast<std::uint64_t>(place.size) > bounds_.max_frame_size) {
    fail(place.position,
         {errc::limit_exceeded, "a batch of {} bytes is over the {} of --max-frame-size",
          place.size, bounds_.max_frame_size});
  }
  const bytes_view bytes = read(place.position, place.size);
  if (const result<batch_view> batch = read_batch(bytes); batch && batch->check_crc()) {
    return {*batch, batch->crc(), true};
  }

  mended_ = byte_buffer(bytes);
  if (place.magic > 2) mended_.data()[magic_at] = 2;
  const result<batch_view> batch = read_batch(mended_.view());
  if (!batch) fail(place.position, batch.error());
  const std::uint32_t stored_crc = batch->crc();
  write_right_crc(mended_, place.magic < 2);
  return {*batch, stored_crc, batch->crc() == stored_crc};
}

}  // namespace kwire::cli::dump_log
