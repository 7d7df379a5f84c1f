// A group member's subscription or assignment, as `decode --expand` and `dump` both show it.
#pragma once

#include <kwire/schema/field_info.hpp>
#include <kwire/schema/json_writer.hpp>

#include "common/output.hpp"

namespace kwire::cli {

/// The bytes after the version. Some clients stop after any whole field, and the rest then get
/// their defaults, as in `decode_versioned`. `contents` has at least the two bytes of a version.
/// The result is part of it, or of `scratch`.
bytes_view member_fields(const struct_info& info, bytes_view contents, byte_buffer& scratch);

/// Adds a member named after `field`, with `version` and `value`. A newer version only adds fields
/// at the end. Brokers never look inside, so bytes that do not parse give an `error`, not a fault.
/// `json` appends to `out`, which is flushed as it fills.
void write_member_bytes(output& out, json_writer& json, const field_info& field,
                        const struct_info& info, bytes_view contents);

}  // namespace kwire::cli
