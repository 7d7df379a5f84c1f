// Turns the records of a Produce request into the batch that a broker stores.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/batch_builder.hpp>
#include <kwire/record/batch_reader.hpp>
#include <kwire/record/patch.hpp>
#include <kwire/record/validate.hpp>

namespace KWIRE_NAMESPACE {

/// Where in a partition's log a batch goes.
struct log_placement {
  std::int64_t base_offset = 0;
  std::int32_t partition_leader_epoch = -1;
};

namespace detail {

inline result<batch_view> copy_into_place(byte_buffer& out, const batch_view& batch,
                                          const produce_rules& rules, const log_placement& place,
                                          std::int64_t max_timestamp) {
  const std::size_t start = out.size();
  out.append(batch.bytes());
  char* const copy = out.data() + start;
  const std::int64_t time = rules.uses_log_append_time ? *rules.now : max_timestamp;
  if (time != batch.max_timestamp() ||
      rules.uses_log_append_time != batch.log_append_time().has_value()) {
    // When Kafka changes the time, it writes only the attributes that it knows.
    store(copy + batch_layout::attributes,
          static_cast<std::uint16_t>(batch.attributes() & batch_attribute::known));
    patch_sealed_fields(copy, *read_batch({copy, batch.size()}),
                        rules.uses_log_append_time ? batch_patch{.log_append_time = time}
                                                   : batch_patch{.max_timestamp = time});
  }
  return patch_in_place(
      copy, batch.size(),
      {.base_offset = place.base_offset, .partition_leader_epoch = place.partition_leader_epoch});
}

constexpr batch_options rebuilt_options(const batch_view& first, const produce_rules& rules,
                                        const log_placement& place) noexcept {
  batch_options options{.base_offset = place.base_offset,
                        .partition_leader_epoch = place.partition_leader_epoch,
                        .producer_id = first.producer_id(),
                        .producer_epoch = first.producer_epoch(),
                        .base_sequence = first.base_sequence(),
                        .is_transactional = first.is_transactional()};
  if (rules.uses_log_append_time) options.log_append_time = rules.now;
  return options;
}

}  // namespace detail

/// Validates, then adds to `out` the magic 2 batch that a broker would store: numbered, stamped,
/// and converted or recompressed if need be. The view lasts until `out` changes. A rejection has
/// the code to answer with, and adds nothing. `records`, `out` and `scratch` must all be apart.
inline result<batch_view, produce_rejection> accept_produced(byte_buffer& out, any_bytes records,
                                                             const produce_rules& rules,
                                                             const log_placement& place,
                                                             codec_ref codecs, byte_buffer& scratch,
                                                             const limits& bounds = {}) {
  detail::require_apart(records, out);
  detail::precondition(&out != &scratch, "one buffer was given as both output and scratch");
  const auto summary = validate_produced(records, rules, codecs, scratch, bounds);
  if (!summary) return summary.error();

  const bytes_view bytes(records.data(), records.size());
  const batch_view first = *read_batch(bytes);
  const auto rebuild = [&]() -> result<batch_view> {
    batch_builder builder(out, detail::rebuilt_options(first, rules, place));
    const auto renumber = [&builder](record_view record) {
      record.offset = -1;
      record.attributes = 0;  // Kafka does not carry them over.
      builder.append(record);
    };
    for (const batch_view& batch : batch_reader(bytes)) {
      const result<> walked = batch.for_each_record(renumber, codecs, scratch, bounds);
      if (!walked) return walked.error();
    }
    result<batch_view> built =
        builder.finish(codecs, rules.compression.value_or(summary->compression));
    if (!built || built->size() <= rules.max_message_bytes) return built;
    return error(errc::limit_exceeded, "rewritten, the batch has {} bytes, but may have {}",
                 built->size(), rules.max_message_bytes);
  };

  const std::size_t start = out.size();
  const result<batch_view> stored =
      summary->is_patchable
          ? detail::copy_into_place(out, first, rules, place, summary->max_timestamp)
          : rebuild();
  if (stored) return *stored;
  out.resize(start);
  return produce_rejection{detail::produce_validator::code_for(stored.error().code()),
                           stored.error()};
}

/// Validates uncompressed records, then adds to `out` the magic 2 batch that a broker would store.
/// The view lasts until `out` changes. A rejection, which compressed records get too, has the code
/// to answer with, and adds nothing.
inline result<batch_view, produce_rejection> accept_produced(byte_buffer& out, any_bytes records,
                                                             const produce_rules& rules,
                                                             const log_placement& place) {
  byte_buffer unused;
  return accept_produced(out, records, rules, place, {}, unused);
}

}  // namespace KWIRE_NAMESPACE
