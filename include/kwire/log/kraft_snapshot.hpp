// KRaft snapshots (`.checkpoint`): batches numbered from 0, between a header and a footer.
// Both classes work batch by batch, so a snapshot need not fit in memory.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/result.hpp>
#include <kwire/messages/kraft_control.hpp>
#include <kwire/record/control.hpp>

namespace KWIRE_NAMESPACE {

/// The control records that open a snapshot.
struct kraft_snapshot_preamble {
  snapshot_header_record header = {};
  std::optional<kraft_version_record> kraft_version{};  ///< From `kraft.version` 1 on.
  std::optional<voters_record> voters{};                ///< From `kraft.version` 1 on.
};

/// Is shown each batch, and checks that they make a whole snapshot. The data is the values of
/// the records in those that are not control batches.
class kraft_snapshot_checker {
 public:
  /// Takes the next batch. Fails, at a byte of that batch, if it is out of place or its control
  /// records are bad. The records of other batches are not read.
  result<> add(const batch_view& batch, codec_ref codecs = {}, const limits& bounds = {}) {
    if (has_footer_) return misplaced("a batch follows the snapshot's footer");
    if (batch.base_offset() != next_offset_) {
      return error(errc::bad_value, "offset {} should be {}", batch.base_offset(), next_offset_)
          .at(0);
    }
    next_offset_ = batch.next_offset();
    if (batch.is_control()) {
      byte_buffer scratch;
      const result<record_range> records = batch.records(codecs, scratch, bounds);
      if (!records) return records.error();
      for (const record_view record : *records) {
        const result<> taken = take(record, bounds);
        if (!taken) return taken.error().at(0).in("records", record.offset - batch.base_offset());
      }
    }
    return has_header_ ? result<>() : misplaced("the snapshot does not start with a header");
  }

  /// Call it after the last batch. Fails with errc::truncated if there was no footer.
  result<> finish() const noexcept {
    if (has_footer_) return {};
    return error(errc::truncated, "the snapshot ends without a footer");
  }

  /// The records that open the snapshot, as far as they have been seen. They live as long as this
  /// checker.
  [[nodiscard]] const kraft_snapshot_preamble& preamble() const& noexcept { return preamble_; }
  void preamble() const&& = delete;

 private:
  static error misplaced(static_text cause) noexcept { return error(errc::bad_value, cause).at(0); }

  template <class Message>
  static result<> read_value(const record_view& record, const limits& bounds, Message& into) {
    auto message = decode_versioned<Message>(record.value.value_or({}), bounds);
    if (!message) return message.error();
    into = *std::move(message);
    return {};
  }

  result<> take(const record_view& record, const limits& bounds) {
    const result<control_type> type = read_control_type(record);
    if (!type) return type.error();
    if (has_footer_) return misplaced("a record follows the snapshot's footer");
    if (std::exchange(has_header_, true) == (*type == control_type::snapshot_header)) {
      return misplaced("a snapshot has one header, as its first record");
    }
    snapshot_footer_record footer;
    switch (*type) {
      case control_type::snapshot_header:
        return read_value(record, bounds, preamble_.header);
      case control_type::kraft_version:
        return read_value(record, bounds, preamble_.kraft_version.emplace());
      case control_type::kraft_voters:
        return read_value(record, bounds, preamble_.voters.emplace());
      case control_type::snapshot_footer:
        has_footer_ = true;
        return read_value(record, bounds, footer);
      default:
        return {};
    }
  }

  kraft_snapshot_preamble preamble_;
  std::int64_t next_offset_ = 0;
  bool has_header_ = false;
  bool has_footer_ = false;
};

/// Writes a snapshot. Each call adds one batch to the end of `out`, or after an error nothing.
/// `out` must stay where it is, and may be written away and cleared between calls.
class kraft_snapshot_builder {
 public:
  /// Borrows `out`, which must outlive the builder. `epoch` is the one in the snapshot's name.
  kraft_snapshot_builder(byte_buffer& out, std::int32_t epoch) noexcept
      : out_(&out), epoch_(epoch) {}

  /// Adds the first batch. Call it once, before all else. Fails if a record of the preamble cannot
  /// be encoded at its version.
  result<> begin(const kraft_snapshot_preamble& preamble, std::int64_t timestamp) {
    detail::precondition(next_offset_ == 0, "a snapshot was begun twice");
    byte_buffer values[3];
    result<> encoded = encode_value(values[0], preamble.header);
    if (encoded && preamble.kraft_version)
      encoded = encode_value(values[1], *preamble.kraft_version);
    if (encoded && preamble.voters) encoded = encode_value(values[2], *preamble.voters);
    if (!encoded) return encoded;

    batch_builder batch = start_batch(true);
    append_control_record(batch, control_type::snapshot_header, values[0], timestamp);
    if (preamble.kraft_version) {
      append_control_record(batch, control_type::kraft_version, values[1], timestamp);
    }
    if (preamble.voters) {
      append_control_record(batch, control_type::kraft_voters, values[2], timestamp);
    }
    return end_batch(batch);
  }

  /// Adds a batch of one or more metadata records, as `encode_versioned` writes them. Kafka reads
  /// no batch of more than 8 MiB, and one over the default `limits::max_frame_size` is
  /// errc::limit_exceeded.
  result<> append(std::span<const bytes_view> values, std::int64_t timestamp) {
    require_open();
    batch_builder batch = start_batch(false);
    for (const bytes_view value : values) batch.append({.timestamp = timestamp, .value = value});
    return end_batch(batch);
  }

  /// Adds the footer, which ends the snapshot. Nothing may be added after it.
  result<> finish(std::int64_t timestamp) {
    require_open();
    byte_buffer value;
    if (auto encoded = encode_value(value, snapshot_footer_record{}); !encoded) return encoded;
    batch_builder batch = start_batch(true);
    append_control_record(batch, control_type::snapshot_footer, value, timestamp);
    is_finished_ = true;
    return end_batch(batch);
  }

 private:
  template <class Message>
  static result<> encode_value(byte_buffer& value, const Message& message) {
    const result<std::size_t> size = encode_versioned(value, message, api_version{message.version});
    return size ? result<>() : size.error();
  }

  void require_open() const noexcept {
    detail::precondition(next_offset_ != 0 && !is_finished_, "a snapshot is not open");
  }

  batch_builder start_batch(bool is_control) {
    return batch_builder(
        *out_,
        {.base_offset = next_offset_, .partition_leader_epoch = epoch_, .is_control = is_control});
  }

  result<> end_batch(batch_builder& builder) {
    const result<batch_view> batch = builder.finish();
    if (!batch) return batch.error();
    if (const std::size_t size = batch->size(); size > limits().max_frame_size) {
      out_->resize(out_->size() - size);
      return error(errc::limit_exceeded, "a batch of {} bytes is over the {} that can be read back",
                   size, limits().max_frame_size);
    }
    next_offset_ = batch->next_offset();
    return {};
  }

  byte_buffer* out_;
  std::int32_t epoch_;
  std::int64_t next_offset_ = 0;
  bool is_finished_ = false;
};

}  // namespace KWIRE_NAMESPACE
