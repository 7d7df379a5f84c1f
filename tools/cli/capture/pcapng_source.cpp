// Steps from block to block, and changes only how some of them start.
#include "capture/pcapng_source.hpp"

#include <algorithm>
#include <string>

#include "wire/big_endian.hpp"

namespace kwire::cli {

namespace {

constexpr std::uint32_t section_block = 0x0a0d0d0a;
constexpr std::uint32_t interface_block = 1;
constexpr std::uint32_t simple_packet_block = 3;

/// The type, the length and one more word. No block is shorter.
constexpr std::size_t block_start_size = 12;
constexpr std::size_t word_size = 4;

}  // namespace

bool pcapng_source::produce(byte_buffer& out) {
  if (file_.peek().empty()) return false;
  if (left_in_block_ == 0) {
    start_block(out);
    return true;
  }
  const std::string_view ready = file_.peek();
  const auto size = static_cast<std::size_t>(std::min<std::uint64_t>(ready.size(), left_in_block_));
  out.append(ready.substr(0, size));
  file_.consume(size);
  left_in_block_ -= size;
  return true;
}

void pcapng_source::start_block(byte_buffer& out) {
  std::string start(file_.peek(block_start_size).substr(0, block_start_size));
  left_in_block_ = UINT64_MAX;
  if (start.size() < block_start_size) return;
  const std::uint32_t type = number_at(start, 0);
  if (type == section_block) {
    is_big_endian_ = start[8] == '\x1a';
    first_snapshot_length_.reset();
  }
  if (type == interface_block) {
    const std::string_view longer = file_.peek(block_start_size + word_size);
    if (longer.size() < block_start_size + word_size) return;
    if (!first_snapshot_length_) first_snapshot_length_ = number_at(longer, block_start_size);
    start.append(word_size, '\0');  // No limit.
  }
  // This kind states only the length on the wire, and leaves the rest to the first interface.
  const std::uint32_t limit = first_snapshot_length_.value_or(0);
  if (type == simple_packet_block && limit != 0 && number_at(start, 8) > limit) {
    detail::store(&start[8], limit);
    if (!is_big_endian_) std::reverse(start.begin() + 8, start.end());
  }
  const std::uint32_t length = number_at(start, 4);
  if (length < start.size()) return;
  out.append(start);
  file_.consume(start.size());
  left_in_block_ = length - start.size();
}

std::uint32_t pcapng_source::number_at(std::string_view bytes, std::size_t position) const {
  std::string word(bytes.substr(position, word_size));
  if (!is_big_endian_) std::reverse(word.begin(), word.end());
  return big_endian_at<std::uint32_t>(word, 0);
}

}  // namespace kwire::cli
