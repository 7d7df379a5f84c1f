// Batches and records as members of a JSON object, which the caller opens and closes.
#pragma once

#include <kwire/record/batch.hpp>
#include <kwire/schema/json_writer.hpp>

namespace kwire::cli {

/// Base64, or null.
void write_nullable_bytes(json_writer& json, nullable<bytes_view> bytes);

/// `baseOffset`, `lastOffset`, `magic`, `compression` and the rest of the header.
void write_batch_members(json_writer& json, const batch_header_view& batch);

/// `offset`, `timestamp`, `key`, `value` and `headers`.
void write_record_members(json_writer& json, const record_view& record);

}  // namespace kwire::cli
