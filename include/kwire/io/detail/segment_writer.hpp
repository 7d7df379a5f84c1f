// Appends to the files of one segment, all or nothing.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include <kwire/io/detail/cached_file.hpp>
#include <kwire/io/detail/segment_files.hpp>
#include <kwire/record/batch_reader.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The bytes that some batches add to each index. Their entries are known to fit the segment.
struct index_bytes {
  byte_buffer offsets{};
  byte_buffer times{};
  byte_buffer aborts{};

  template <class Entry>
  static void put(byte_buffer& out, const std::optional<Entry>& entry, std::int64_t base_offset) {
    if (entry)
      index_format<Entry>::write(*claim(out, index_format<Entry>::size), *entry, base_offset);
  }

  void add(const index_update& update, std::int64_t base_offset) {
    put(offsets, update.offset_entry, base_offset);
    put(times, update.time_entry, base_offset);
  }
};

class segment_writer {
 public:
  segment_writer() = default;

  /// The files end where `segment` says. For an empty segment they are made, the log last.
  static file_result<segment_writer> open(const segment_files& files,
                                          const segment_summary& segment,
                                          const log_settings& settings) {
    segment_writer writer;
    writer.files_ = files;
    writer.indexer_ = segment_indexer(segment, settings);
    writer.sizes_ = {segment.size, segment.offset_index_entries * offset_index_view::entry_size,
                     segment.time_index_entries * time_index_view::entry_size, 0};
    for (const file_kind kind : {file_kind::offset_index, file_kind::time_index, file_kind::log}) {
      if (const auto opened = writer.open_file(kind); !opened) return opened.error();
    }
    const auto aborts = files.transaction_index();
    if (!aborts) return aborts.error();
    writer.sizes_.back() = aborts->slot_count() * transaction_index_view::entry_size;
    return writer;
  }

  [[nodiscard]] const segment_indexer& indexer() const noexcept { return indexer_; }
  [[nodiscard]] const segment_summary& segment() const noexcept { return indexer_.segment(); }
  [[nodiscard]] const std::shared_ptr<cached_file>& log() const noexcept { return open_[0]; }
  [[nodiscard]] bool has_aborts() const noexcept { return sizes_.back() > 0; }

  /// False once a failed write could not be taken back, or a sync has failed.
  [[nodiscard]] bool is_sound() const noexcept { return is_sound_; }

  /// `batches` are whole.
  file_result<> append(bytes_view batches, std::span<const transaction_index_entry> aborted) {
    segment_indexer indexer = indexer_;
    index_bytes added;
    for (const batch_view& batch : batch_reader(batches)) {
      const result<index_update> update = indexer.add(batch);
      if (!update) return file_error(update.error(), log()->path());
      added.add(*update, files_.base_offset);
    }
    for (const transaction_index_entry& entry : aborted) {
      index_bytes::put(added.aborts, std::optional(entry), files_.base_offset);
    }
    return write(batches, added, indexer);
  }

  file_result<> seal() {
    segment_indexer indexer = indexer_;
    index_bytes added;
    index_bytes::put(added.times, indexer.seal(), files_.base_offset);
    return write({}, added, indexer);
  }

  /// Recovery rebuilds the indexes of a segment that is not sealed, so only its log needs this.
  file_result<> sync_log() { return check(*log(), log()->sync()); }

  file_result<> sync_all() {
    for (const auto& opened : open_) {
      if (!opened) continue;
      if (auto synced = check(*opened, opened->sync()); !synced) return synced;
    }
    if (!open_.back()) return {};
    // The `.txnindex` is made late. A sealed segment that had lost its name would show no aborts.
    const file_result<file> directory = file::open(files_.directory);
    if (!directory) return directory.error();
    file_result<> synced = directory->sync();
    if (!synced) is_sound_ = false;
    return synced;
  }

 private:
  file_result<> open_file(file_kind kind) {
    auto made = std::make_shared<cached_file>(files_.path(kind), O_RDWR | O_CREAT);
    if (const auto opened = made->get(); !opened) return opened.error();
    open_[static_cast<std::size_t>(kind)] = std::move(made);
    return {};
  }

  file_result<> check(cached_file& target, const file_result<>& outcome) {
    if (!outcome && target.has_failed_sync()) is_sound_ = false;
    return outcome;
  }

  file_result<> write(bytes_view batches, const index_bytes& added,
                      const segment_indexer& indexer) {
    const std::array<bytes_view, 4> parts = {batches, added.offsets, added.times, added.aborts};
    std::size_t touched = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (parts[i].empty()) continue;
      file_result<> written = open_[i] ? file_result<>() : open_file(segment_file_kinds[i]);
      const auto put = [&](const file& target) {
        touched = i + 1;
        return target.write_at(sizes_[i], parts[i]);
      };
      if (written) written = check(*open_[i], open_[i]->change(put));
      if (written) continue;
      take_back(touched);
      return written;
    }
    for (std::size_t i = 0; i < parts.size(); ++i) sizes_[i] += parts[i].size();
    indexer_ = indexer;
    return {};
  }

  /// Cuts the first `count` files back to their sizes.
  void take_back(std::size_t count) {
    for (std::size_t i = count; i-- > 0;) {
      const auto cut = [&](const file& target) { return target.resize(sizes_[i]); };
      if (open_[i] && !open_[i]->change(cut)) is_sound_ = false;
    }
  }

  segment_files files_;
  segment_indexer indexer_{segment_summary{}};
  // Both in the order of segment_file_kinds.
  std::array<std::shared_ptr<cached_file>, 4> open_;
  std::array<std::uint64_t, 4> sizes_{};
  bool is_sound_ = true;
};

}  // namespace KWIRE_NAMESPACE::detail
