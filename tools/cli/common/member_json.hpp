// A group member's subscription or assignment, as `decode --expand` and `dump` both show it.
#pragma once

#include <kwire/schema/field_info.hpp>
#include <kwire/schema/json_writer.hpp>

namespace kwire::cli {

/// Adds a member named after `field`, with `version` and `value`. A newer version only adds fields
/// at the end. Brokers never look inside, so bytes that do not parse give an `error`, not a fault.
void write_member_bytes(json_writer& json, const field_info& field, const struct_info& info,
                        bytes_view contents);

}  // namespace kwire::cli
