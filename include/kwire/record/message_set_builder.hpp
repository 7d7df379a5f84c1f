// Builds magic 0 or 1 messages, for brokers and consumers from before Kafka 0.11.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/codec.hpp>
#include <kwire/record/detail/building.hpp>
#include <kwire/record/detail/legacy_message.hpp>

namespace KWIRE_NAMESPACE {

/// The fields of a message set that do not follow from its records.
struct message_set_options {
  std::int8_t magic = 1;  ///< 0 or 1.
  /// By default the first record's offset, or 0 if it names none.
  std::optional<std::int64_t> base_offset{};
  /// The broker's time, which then stands for every record's.
  std::optional<std::int64_t> log_append_time{};
};

/// Builds magic 0 or 1 messages. Uncompressed, each record becomes a batch of its own; compressed,
/// they share one. Magic 0 stores no time. While the builder is open, nothing else may change its
/// buffer. One that was moved from or finished may only be assigned to or destroyed.
class message_set_builder {
 public:
  /// Adds the messages to the end of `out`, which must stay where it is.
  constexpr explicit message_set_builder(byte_buffer& out,
                                         const message_set_options& options = {}) noexcept
      : out_(&out), start_(out.size()), options_(options) {
    next_offset_ = options.base_offset.value_or(0);
    if (options.magic == 0) options_.log_append_time.reset();
    if (options.magic != 0 && options.magic != 1) {
      status_ = error(errc::bad_magic, "a message set cannot have magic {}", options.magic);
    }
  }

  constexpr message_set_builder(message_set_builder&&) noexcept = default;
  constexpr message_set_builder& operator=(message_set_builder&&) noexcept = default;

  [[nodiscard]] constexpr bool empty() const noexcept { return count_ == 0; }
  /// How many records have been appended.
  [[nodiscard]] constexpr std::int32_t record_count() const noexcept { return count_; }

  /// The set's bytes so far. Compression counts only once it is finished.
  [[nodiscard]] constexpr std::size_t size() const noexcept { return size_; }

  /// Copies a record into the set. Offsets must rise, and there may be no headers. `finish` returns
  /// the first error.
  constexpr void append(const record_view& record) {
    if (status_) status_ = try_append(record, detail::entry_layout::max_size);
  }

  /// Appends unless `size()` would pass `max_size`, which gives errc::output_too_small, even for
  /// the first record. After any error the set is as it was.
  constexpr result<> try_append(record_view record, std::size_t max_size) {
    require_open();
    if (!status_) return status_;
    if (!record.headers.empty()) {
      return error(errc::not_in_version, "magic {} cannot carry headers", options_.magic)
          .in("records", count_);
    }
    if (record.offset == -1) record.offset = next_offset_;
    if (record.offset < next_offset_ || record.offset == INT64_MAX) {
      return detail::offset_out_of_order(record.offset, next_offset_).in("records", count_);
    }
    record.timestamp = options_.log_append_time.value_or(record.timestamp);
    if (const result<> written = write(record, compression_type::none, max_size); !written) {
      return written;
    }
    if (!options_.base_offset) options_.base_offset = record.offset;
    if (record.timestamp > max_timestamp_) max_timestamp_ = record.timestamp;
    next_offset_ = record.offset + 1;
    ++count_;
    return {};
  }

  /// Ends the set, and gives its bytes, which last until the buffer changes. It fails if an
  /// `append` did or the magic is wrong, and then takes the set out of the buffer.
  constexpr result<bytes_view> finish() { return finish({}, compression_type::none); }

  /// Compresses the set with `codec`, and gives its bytes, which last until the buffer changes. It
  /// fails if an `append` or the codec did, or for zstd, and then takes the set out of the buffer.
  template <compression_codec Codec>
  result<bytes_view> finish(Codec& codec) {
    return finish(codec, Codec::type);
  }

  /// Compresses the set with one of `codecs`, and gives its bytes, which last until the buffer
  /// changes. It fails if an `append` did, if the codec is missing or fails, or for zstd, which no
  /// magic below 2 can carry. It then takes the set out of the buffer.
  constexpr result<bytes_view> finish(codec_ref codecs, compression_type compression) {
    require_open();
    is_finished_ = true;
    if (status_ && !empty() && compression != compression_type::none) {
      status_ = wrap(codecs, compression);
    }
    if (status_) return bytes_view(out_->data() + start_, size_);
    out_->resize(start_);
    return status_.error();
  }

 private:
  constexpr void require_open() const noexcept {
    detail::precondition(!is_finished_, "a finished message set was used again");
    detail::precondition(out_->size() == start_ + size_,
                         "the buffer of an open message set was changed");
  }

  constexpr result<> write(const record_view& record, compression_type compression,
                           std::size_t max_size) {
    const std::uint64_t added = detail::legacy_message_size(options_.magic, record);
    if (size_ + added > max_size || size_ + added > detail::entry_layout::max_size) {
      return detail::batch_too_large(size_ + added, max_size);
    }
    auto attributes = static_cast<unsigned>(compression);
    if (options_.log_append_time) attributes |= detail::batch_attribute::log_append_time;
    detail::append_written(*out_, static_cast<std::size_t>(added), [&](char* to) {
      detail::put_legacy_message(to, options_.magic, attributes, record);
    });
    size_ += static_cast<std::size_t>(added);
    return {};
  }

  /// Replaces the messages by one that holds them compressed.
  result<> wrap(codec_ref codecs, compression_type compression) {
    if (compression == compression_type::zstd) {
      return error(errc::not_in_version, "magic {} cannot carry zstd", options_.magic);
    }
    if (options_.magic == 1) make_offsets_relative();
    byte_buffer compressed;
    const result<> done =
        codecs.compress(compression, {out_->data() + start_, size_}, compressed, options_.magic);
    if (!done) return done;
    out_->resize(start_);
    size_ = 0;
    const std::int64_t time = options_.log_append_time.value_or(max_timestamp_);
    return write({.offset = next_offset_ - 1, .timestamp = time, .value = compressed}, compression,
                 detail::entry_layout::max_size);
  }

  void make_offsets_relative() noexcept {
    for (char* message = out_->data() + start_; message != out_->end();) {
      const auto offset = detail::load<std::int64_t>(message);
      detail::store(message, detail::wrapping_difference(offset, *options_.base_offset));
      message += detail::entry_layout::prefix_size +
                 detail::load<std::uint32_t>(message + detail::entry_layout::length);
    }
  }

  byte_buffer* out_;
  std::size_t start_;
  std::size_t size_ = 0;
  message_set_options options_;
  std::int64_t next_offset_ = 0;
  std::int64_t max_timestamp_ = -1;
  std::int32_t count_ = 0;
  bool is_finished_ = false;
  result<> status_;
};

}  // namespace KWIRE_NAMESPACE
