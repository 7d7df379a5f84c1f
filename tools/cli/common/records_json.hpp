// Batches and records as members of a JSON object, which the caller opens and closes.
#pragma once

#include <kwire/record/batch.hpp>
#include <kwire/schema/json_writer.hpp>

#include "common/output.hpp"

namespace kwire::cli {

/// `baseOffset`, `lastOffset`, `magic`, `compression` and the rest of the header.
void write_batch_members(json_writer& json, const batch_header_view& batch);

/// `offset`, `timestamp`, `key`, `value` and `headers`. `json` appends to `out`, which is flushed
/// as it fills.
void write_record_members(output& out, json_writer& json, const record_view& record);

}  // namespace kwire::cli
