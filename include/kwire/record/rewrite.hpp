// Writes a batch again: with other records, another codec or another magic.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/batch.hpp>
#include <kwire/record/batch_builder.hpp>
#include <kwire/record/message_set_builder.hpp>

namespace KWIRE_NAMESPACE {

/// How `rewrite_batch` and `convert_batch` write a batch. What is left out stays as the batch has
/// it.
struct rewrite_options {
  std::optional<std::int8_t> magic{};
  /// The codec to write with. Control batches keep their own.
  std::optional<compression_type> compression{};
  /// When compaction may remove tombstones, for a magic 2 batch that has no such time yet.
  std::optional<std::int64_t> delete_horizon{};
  /// Whether a magic 2 batch with no record left stays as a bare header. That carries its offsets
  /// for consumers, and its producer's last sequence for brokers.
  bool keep_empty = true;
  /// Whether the edit sees control records. Removing a marker leaves its transaction open.
  bool edit_control_records = false;
  /// Whether an older magic may drop what it cannot carry, as brokers did for old consumers:
  /// headers, producer fields, control batches and, in magic 0, time. If not, that is an error.
  bool allow_loss = false;
};

namespace detail {

template <class T>
constexpr result<> status_of(const result<T>& outcome) noexcept {
  if (outcome) return {};
  return outcome.error();
}

/// The options that give a new batch this one's header.
constexpr batch_options options_to_keep(const batch_view& batch) noexcept {
  if (batch.magic() < 2) return {.log_append_time = batch.log_append_time()};
  return {.base_offset = batch.base_offset(),
          .partition_leader_epoch = batch.partition_leader_epoch(),
          .producer_id = batch.producer_id(),
          .producer_epoch = batch.producer_epoch(),
          .base_sequence = batch.base_sequence(),
          .is_transactional = batch.is_transactional(),
          .is_control = batch.is_control(),
          .log_append_time = batch.log_append_time(),
          .delete_horizon = batch.delete_horizon(),
          .last_offset = batch.last_offset()};
}

/// One call of `rewrite_batch`. `Edit` is the only part that is compiled for each caller.
class batch_rewriter {
 public:
  constexpr batch_rewriter(byte_buffer& out, const batch_view& batch,
                           const rewrite_options& options)
      : out_(out),
        start_(out.size()),
        batch_(batch),
        options_(options),
        magic_(options.magic.value_or(batch.magic())),
        compression_(batch.is_control() ? batch.compression()
                                        : options.compression.value_or(batch.compression())),
        is_changed_(magic_ != batch.magic() || compression_ != batch.compression()) {
    require_apart(batch.bytes(), out);
    if (magic_ != 2) {
      legacy_.emplace(
          out, message_set_options{.magic = magic_, .log_append_time = batch.log_append_time()});
      return;
    }
    batch_options header = options_to_keep(batch);
    if (options.delete_horizon && !header.delete_horizon) {
      header.delete_horizon = options.delete_horizon;
      is_changed_ = true;
    }
    modern_.emplace(out, header);
  }

  template <class Edit>
  constexpr void take(const record_view& record, Edit& edit) {
    record_view edited = record;
    const bool is_edited = !batch_.is_control() || options_.edit_control_records;
    if (is_edited && !edit(edited)) {
      is_changed_ = true;
      return;
    }
    is_changed_ = is_changed_ || edited != record;
    append(edited);
  }

  constexpr result<bytes_view> finish(const result<>& walked, codec_ref codecs) {
    const result<> done = walked ? write(codecs) : walked;
    if (done) return bytes_view(out_.data() + start_, out_.size() - start_);
    out_.resize(start_);
    return done.error();
  }

 private:
  constexpr void append(record_view record) {
    has_records_ = true;
    if (modern_) {
      modern_->append(record);
      return;
    }
    loses_fields_ = loses_fields_ || !record.headers.empty() || batch_.producer_id() >= 0 ||
                    batch_.is_control() || (magic_ == 0 && record.timestamp != -1);
    record.headers = {};
    if (!batch_.is_control()) legacy_->append(record);
  }

  constexpr result<> write(codec_ref codecs) {
    if (loses_fields_ && !options_.allow_loss) {
      return error(errc::not_in_version, "magic {} cannot carry all that this batch holds", magic_);
    }
    if (modern_ && !has_records_) return write_empty();
    if (!is_changed_) {
      out_.resize(start_);
      out_.append(batch_.bytes());
      return {};
    }
    return modern_ ? status_of(modern_->finish(codecs, compression_))
                   : status_of(legacy_->finish(codecs, compression_));
  }

  constexpr result<> write_empty() {
    out_.resize(start_);
    if (!options_.keep_empty || batch_.magic() < 2) return {};
    batch_options header = options_to_keep(batch_);
    header.delete_horizon.reset();
    header.max_timestamp = batch_.max_timestamp();
    batch_builder bare(out_, header);
    return status_of(bare.finish());
  }

  byte_buffer& out_;
  std::size_t start_;
  batch_view batch_;
  rewrite_options options_;
  std::int8_t magic_;
  compression_type compression_;
  bool is_changed_;
  bool has_records_ = false;
  bool loses_fields_ = false;
  std::optional<batch_builder> modern_;
  std::optional<message_set_builder> legacy_;
};

}  // namespace detail

/// Adds an edited copy of the batch to the end of `out`, and returns what it added, which lasts
/// until `out` changes. It fails on bad bytes, a missing codec or what the new magic cannot carry,
/// and then adds nothing. `edit` gets each record as a `record_view&` that it may change, and
/// returns whether to keep it. New bytes that it points to are copied after it returns and before
/// its next call, so they must not be its own locals. Offsets, gaps, producer fields and the leader
/// epoch are kept, and a batch in which nothing changes is copied as it is. As in a builder, a
/// record whose offset is -1 gets the next one.
template <class Edit>
constexpr result<bytes_view> rewrite_batch(byte_buffer& out, const batch_view& batch, Edit&& edit,
                                           const rewrite_options& options, codec_ref codecs,
                                           byte_buffer& scratch, const limits& bounds = {}) {
  detail::precondition(&out != &scratch, "one buffer was given as both output and scratch");
  detail::batch_rewriter rewriter(out, batch, options);
  const auto take = [&](const record_view& record) { rewriter.take(record, edit); };
  return rewriter.finish(batch.for_each_record(take, codecs, scratch, bounds), codecs);
}

/// Adds an edited copy of an uncompressed batch to the end of `out`, and returns what it added,
/// which lasts until `out` changes. `edit` gets each record as a `record_view&` that it may change,
/// and returns whether to keep it; new bytes must outlive that call. It fails on bad bytes, any
/// compression or what the new magic cannot carry, and then adds nothing.
template <class Edit>
constexpr result<bytes_view> rewrite_batch(byte_buffer& out, const batch_view& batch, Edit&& edit,
                                           const rewrite_options& options = {}) {
  byte_buffer unused;
  return rewrite_batch(out, batch, edit, options, {}, unused);
}

/// Adds the batch to the end of `out` with another codec or magic, and returns what it added, which
/// lasts until `out` changes. It fails on bad bytes, a missing codec or what the new magic cannot
/// carry, and then adds nothing.
constexpr result<bytes_view> convert_batch(byte_buffer& out, const batch_view& batch,
                                           const rewrite_options& options, codec_ref codecs,
                                           byte_buffer& scratch, const limits& bounds = {}) {
  const auto keep = [](const record_view& /*record*/) { return true; };
  return rewrite_batch(out, batch, keep, options, codecs, scratch, bounds);
}

/// Adds an uncompressed batch to the end of `out` with another magic, and returns what it added,
/// which lasts until `out` changes. It fails on bad bytes, any compression or what the new magic
/// cannot carry, and then adds nothing.
constexpr result<bytes_view> convert_batch(byte_buffer& out, const batch_view& batch,
                                           const rewrite_options& options) {
  byte_buffer unused;
  return convert_batch(out, batch, options, {}, unused);
}

}  // namespace KWIRE_NAMESPACE
