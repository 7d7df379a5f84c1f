// Checks the records of a Produce request as a broker does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/detail/reader.hpp>
#include <kwire/core/result.hpp>
#include <kwire/messages/error_code.hpp>
#include <kwire/record/batch_reader.hpp>
#include <kwire/schema/api_version.hpp>

namespace KWIRE_NAMESPACE {

/// What a broker judges produced records by: the request's version, the time, and the topic's
/// settings, with Kafka 4's names and defaults.
struct produce_rules {
  /// From 3 the records must be one magic 2 batch, which may not be zstd until 7.
  api_version produce_version{9};
  /// The broker's clock, in milliseconds since 1970. Without it, any timestamp passes.
  std::optional<std::int64_t> now{};
  /// The most that a whole batch may take, as it was sent and as it is stored.
  std::size_t max_message_bytes = 1048588;
  /// `cleanup.policy=compact`: every record needs a key.
  bool is_compacted = false;
  /// `message.timestamp.type=LogAppendTime`. It needs `now`.
  bool uses_log_append_time = false;
  /// How far a record's timestamp may lie before `now`.
  std::int64_t timestamp_before_max_ms = INT64_MAX;
  /// How far a record's timestamp may lie after `now`.
  std::int64_t timestamp_after_max_ms = 3'600'000;
  /// `compression.type`; by default the producer's.
  std::optional<compression_type> compression{};
  /// The most that one record of a compressed batch may take once decompressed, without its length.
  std::size_t max_decompressed_message_bytes = 2'147'483'639;
};

/// Why a broker refuses records, and the code that it answers with.
struct produce_rejection {
  error_code code = error_code::unknown_server_error;
  error cause;
  /// For the response's `record_errors`, if single records are at fault.
  std::vector<std::int32_t> record_indexes{};

  /// The cause in words, for the response's `error_message`.
  [[nodiscard]] std::string message() const { return cause.message(); }
};

/// What validation learned from the records themselves.
struct produce_summary {
  std::int64_t record_count = 0;
  std::int64_t max_timestamp = -1;
  compression_type compression = compression_type::none;  ///< The codec that the producer used.
  /// Whether they are one magic 2 batch with the right codec and offsets that count from 0, so
  /// that `patch_batch` is enough to store them: with the offset, the leader epoch, and
  /// `max_timestamp` or else the broker's time.
  bool is_patchable = true;
};

namespace detail {

/// Runs Kafka's checks in Kafka's order, because the first to fail decides the code.
class produce_validator {
 public:
  using verdict = result<void, produce_rejection>;

  produce_validator(const produce_rules& rules, codec_ref codecs, byte_buffer& scratch,
                    const limits& bounds) noexcept
      : rules_(rules), codecs_(codecs), scratch_(scratch), limits_(bounds) {}

  result<produce_summary, produce_rejection> run(bytes_view records) {
    verdict outcome = check_request(records);
    if (outcome) outcome = for_each_batch(records, &produce_validator::check_envelope);
    if (outcome) outcome = check_batch_count();
    if (outcome) outcome = for_each_batch(records, &produce_validator::check_contents);
    if (!outcome) return outcome.error();
    summary_.is_patchable =
        summary_.is_patchable && first_magic_ == 2 &&
        rules_.compression.value_or(summary_.compression) == summary_.compression;
    return summary_;
  }

  /// Kafka has no code for a stream that it cannot decompress.
  static error_code code_for(errc kind) noexcept {
    switch (kind) {
      case errc::bad_checksum:
        return error_code::corrupt_message;
      case errc::missing_codec:
        return error_code::unsupported_compression_type;
      case errc::limit_exceeded:
        return error_code::message_too_large;
      case errc::bad_compression:
        return error_code::unknown_server_error;
      default:
        return error_code::invalid_record;
    }
  }

 private:
  static produce_rejection invalid(const error& cause) {
    return {error_code::invalid_record, cause};
  }

  verdict for_each_batch(bytes_view records,
                         verdict (produce_validator::*check)(const batch_view&)) {
    batch_reader batches(records);
    for (const batch_view& batch : batches) {
      const verdict outcome = (this->*check)(batch);
      if (outcome) continue;
      produce_rejection rejection = outcome.error();
      rejection.cause = rejection.cause.shifted_by(batches.batch_position());
      return rejection;
    }
    if (batches.status()) return {};
    return produce_rejection{error_code::corrupt_message, batches.status().error()};
  }

  [[nodiscard]] verdict check_request(bytes_view records) const {
    const std::int16_t version = rules_.produce_version.value;
    batch_reader batches(records);
    const std::optional<batch_view> first = batches.next();
    if (first && version >= 3 && first->magic() != 2) {
      return invalid({errc::bad_magic, "Produce v{} takes only magic 2", version});
    }
    if (first && version >= 3 && version < 7 && first->compression() == compression_type::zstd) {
      return produce_rejection{error_code::unsupported_compression_type,
                               {errc::not_in_version, "Produce v{} cannot carry zstd", version}};
    }
    if (first && version >= 3 && batches.next()) {
      return invalid({errc::bad_count, "Produce v{} takes one batch for a partition", version});
    }
    if (!batches.status()) {
      return produce_rejection{error_code::corrupt_message, batches.status().error()};
    }
    if (!first) return invalid({errc::bad_count, "the records hold no whole batch"});
    return {};
  }

  verdict check_envelope(const batch_view& batch) {
    if (batch_count_++ == 0) first_magic_ = batch.magic();
    if (batch.magic() == 2 && batch.base_offset() != 0) {
      return invalid(
          {errc::bad_value, "the base offset is {}, and must be 0", batch.base_offset()});
    }
    if (batch.size() > rules_.max_message_bytes) {
      return produce_rejection{error_code::message_too_large,
                               {errc::limit_exceeded, "the batch has {} bytes, but may have {}",
                                batch.size(), rules_.max_message_bytes}};
    }
    if (const result<> crc = batch.check_crc(); !crc) {
      return produce_rejection{error_code::corrupt_message, crc.error()};
    }
    if (batch.compression() > compression_type::zstd) {
      return produce_rejection{error_code::unknown_server_error, no_codec_for(batch.compression())};
    }
    if (batch.is_compressed()) summary_.compression = batch.compression();
    return {};
  }

  [[nodiscard]] verdict check_batch_count() const {
    const bool is_plain_legacy = first_magic_ < 2 && summary_.compression == compression_type::none;
    if (batch_count_ == 1 || is_plain_legacy) return {};
    return invalid({errc::bad_count, "only uncompressed messages may come several at a time"});
  }

  [[nodiscard]] verdict check_header(const batch_view& batch) const {
    if (batch.magic() != first_magic_) {
      return invalid({errc::bad_magic, "magic {} follows magic {}", batch.magic(), first_magic_});
    }
    if (batch.magic() < 2) return {};
    const std::int32_t count = *batch.record_count();
    if (count <= 0 || count - 1 != batch.last_offset_delta()) {
      return invalid({errc::bad_count, "count {} does not go with last offset delta {}", count,
                      batch.last_offset_delta()});
    }
    if (batch.is_control()) {
      return invalid({errc::bad_value, "a client may not write control records"});
    }
    if (batch.producer_id() >= 0 && batch.base_sequence() < 0) {
      return invalid({errc::bad_value, "producer {} has the negative sequence {}",
                      batch.producer_id(), batch.base_sequence()});
    }
    return {};
  }

  /// Our codec reads them, but storing them would stop every Java consumer. The batch has opened.
  static bool has_linked_lz4_blocks(const batch_view& batch) noexcept {
    constexpr std::size_t flags_position = 4;
    constexpr unsigned independent_blocks = 0x20;
    if (batch.compression() != compression_type::lz4) return false;
    const std::string_view frame = batch.magic() == 2
                                       ? batch.bytes().substr(batch_header_size)
                                       : *read_legacy_message(batch.bytes()).value().value;
    return frame.size() > flags_position &&
           (load<std::uint8_t>(frame.data() + flags_position) & independent_blocks) == 0;
  }

  /// Of the records in `scratch_`. It stops where the rest is too short to break the limit, and
  /// leaves malformed lengths to the cursor.
  [[nodiscard]] verdict check_decompressed_sizes(std::int8_t magic) const {
    const std::size_t most = rules_.max_decompressed_message_bytes;
    reader in(scratch_.view());
    for (std::int32_t index = 0; in.left() > most; ++index) {
      if (magic < 2) in.take(entry_layout::length, "offset");
      const std::int32_t size =
          magic < 2 ? in.fixed<std::int32_t>("length") : in.varint<std::int32_t>("length");
      if (size <= 0) break;
      if (static_cast<std::size_t>(size) > most) {
        const error cause(errc::limit_exceeded,
                          "decompressed, the record has {} bytes, but may have {}", size, most);
        return invalid(cause.in("records", index));
      }
      in.take(static_cast<std::size_t>(size), "record");
    }
    return {};
  }

  verdict check_contents(const batch_view& batch) {
    if (verdict header = check_header(batch); !header) return header;
    const auto opened = record_cursor::open(batch, batch.bytes(), codecs_, scratch_, limits_);
    if (!opened) return produce_rejection{code_for(opened.error().code()), opened.error()};
    if (opened->has_other_magic()) {
      return invalid({errc::bad_magic, "a compressed message holds one of another magic"});
    }

    if (has_linked_lz4_blocks(batch)) {
      return produce_rejection{code_for(errc::bad_compression),
                               {errc::bad_compression, "Java cannot read linked lz4 blocks"}};
    }

    if (batch.is_compressed()) {
      if (verdict sizes = check_decompressed_sizes(batch.magic()); !sizes) return sizes;
    }

    record_cursor cursor = *opened;
    const bool is_stamped = batch.log_append_time().has_value();
    std::int32_t index = 0;
    for (record_view record; cursor.next(record); ++index) {
      check_record(record, index, is_stamped);
      if (record.offset != index) summary_.is_patchable = false;
      if (record.timestamp > summary_.max_timestamp) summary_.max_timestamp = record.timestamp;
    }
    summary_.record_count += index;
    if (const result<> walked = cursor.finish(); !walked) return invalid(walked.error());
    if (bad_records_) return *bad_records_;
    return {};
  }

  void check_record(const record_view& record, std::int32_t index, bool is_stamped) {
    if (rules_.is_compacted && !record.key) {
      blame(index, error_code::invalid_record,
            {errc::unexpected_null, "a compacted topic needs a key"});
    } else if (!rules_.uses_log_append_time && record.timestamp != -1) {
      if (!rules_.now) return;
      const std::int64_t age = wrapping_difference(*rules_.now, record.timestamp);
      if (age > rules_.timestamp_before_max_ms ||
          wrapping_difference(0, age) > rules_.timestamp_after_max_ms) {
        blame(index, error_code::invalid_timestamp,
              {errc::bad_value, "timestamp {} is too far from {}", record.timestamp, *rules_.now});
      }
    } else if (is_stamped) {
      blame(index, error_code::invalid_timestamp,
            {errc::bad_value, "a producer may not set LogAppendTime"});
    }
  }

  /// A bad timestamp outranks the other faults.
  KWIRE_COLD void blame(std::int32_t index, error_code code, const error& cause) {
    if (!bad_records_) bad_records_ = {code, cause.in("records", index)};
    if (code == error_code::invalid_timestamp && bad_records_->code != code) {
      bad_records_->code = code;
      bad_records_->cause = cause.in("records", index);
    }
    bad_records_->record_indexes.push_back(index);
  }

  const produce_rules& rules_;
  codec_ref codecs_;
  byte_buffer& scratch_;
  const limits& limits_;
  std::size_t batch_count_ = 0;
  std::int8_t first_magic_ = 2;
  produce_summary summary_;
  std::optional<produce_rejection> bad_records_;
};

}  // namespace detail

/// Checks one partition's `records` as a broker does. Like a broker, it ignores a cut-off tail. A
/// rejection has the code to answer with. It overwrites `scratch`, and aborts if `rules` ask for
/// LogAppendTime without `now`.
inline result<produce_summary, produce_rejection> validate_produced(any_bytes records,
                                                                    const produce_rules& rules,
                                                                    codec_ref codecs,
                                                                    byte_buffer& scratch,
                                                                    const limits& bounds = {}) {
  detail::precondition(rules.now || !rules.uses_log_append_time,
                       "LogAppendTime needs produce_rules::now");
  return detail::produce_validator(rules, codecs, scratch, bounds)
      .run({records.data(), records.size()});
}

/// Checks one partition's uncompressed `records` as a broker does. Like a broker, it ignores a
/// cut-off tail. A rejection, which compressed records get too, has the code to answer with. Aborts
/// if `rules` ask for LogAppendTime without `now`.
inline result<produce_summary, produce_rejection> validate_produced(
    any_bytes records, const produce_rules& rules = {}) {
  byte_buffer unused;
  return validate_produced(records, rules, {}, unused);
}

}  // namespace KWIRE_NAMESPACE
