// Searches an index where it lies, so that no index has to be kept in memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <kwire/io/file.hpp>
#include <kwire/log/index.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A file that does not exist has no entries.
template <class Entry>
class index_file {
  using format = index_format<Entry>;

 public:
  static constexpr std::size_t block_slots = 4096 / format::size;

  struct prefix {
    std::size_t count = 0;
    std::optional<Entry> last{};
  };

  static file_result<index_file> open(std::string path, std::int64_t base_offset) {
    file_result<file> opened = open_if_present(std::move(path));
    if (!opened) return opened.error();
    index_file index;
    index.file_ = std::move(*opened);
    index.base_offset_ = base_offset;
    if (!index.exists()) return index;
    const file_result<file_info> info = index.file_.info();
    if (!info) return info.error();
    index.size_ = static_cast<std::size_t>((std::min)(info->size, std::uint64_t{INT32_MAX}));
    return index;
  }

  [[nodiscard]] bool exists() const noexcept { return file_.is_open(); }
  [[nodiscard]] const std::string& path() const noexcept { return file_.path(); }
  [[nodiscard]] std::size_t slot_count() const noexcept { return size_ / format::size; }
  [[nodiscard]] bool holds_exactly(std::size_t entries) const noexcept {
    return size_ == entries * format::size;
  }

  /// Replaces `out` with whole slots: fewer than `count` at the end of the file.
  file_result<> read(std::size_t first, std::size_t count, byte_buffer& out) const {
    out.resize(count * format::size);
    const file_result<std::size_t> size = file_.read_at(first * format::size, out);
    if (!size) return size.error();
    out.resize(*size - *size % format::size);
    return {};
  }

  /// The leading entries for which `holds` is true.
  template <class Predicate>
  file_result<prefix> search(const Predicate& holds) const {
    if (slot_count() == 0) return prefix{};
    byte_buffer block;
    const auto entry_at = [&](std::size_t slot) {
      return format::read(block.data() + slot * format::size, base_offset_);
    };
    const auto holds_at = [&](std::size_t slot) {
      return !is_index_padding(block.view().substr(slot * format::size, format::size),
                               slot_count()) &&
             holds(entry_at(slot));
    };

    std::size_t low = 0;
    std::size_t high = slot_count();
    // Most readers follow the end of the log, so the last block is tried first.
    for (std::size_t probe = high - block_slots; high - low > block_slots;
         probe = low + (high - low) / 2) {
      if (const auto done = read(probe, 1, block); !done) return done.error();
      (!block.empty() && holds_at(0) ? low : high) = probe;
    }
    if (const auto done = read(low, high - low, block); !done) return done.error();
    const std::size_t count = count_leading(block.size() / format::size, holds_at);
    if (count == 0) return prefix{low};
    return prefix{low + count, entry_at(count - 1)};
  }

 private:
  file file_;
  std::int64_t base_offset_ = 0;
  std::size_t size_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
