// The leading fields of a body whose end was not captured.
#pragma once

#include <functional>

#include <kwire/schema/json_writer.hpp>

#include "wire/frame_facts.hpp"

namespace kwire::cli {

/// Called after each string, bytes or records, and may add members.
using after_contents = std::function<void(const field_info& field, captured_bytes contents)>;

/// Writes one object, with the fields that stand before the cut. Bytes and records in which it
/// falls have their start. The body must have been checked.
void write_cut_body(json_writer& json, const struct_info& info, api_version version,
                    captured_bytes body, const after_contents& annotate);

/// Whether all of `body` that is there is sound.
bool is_sound_so_far(const struct_info& info, api_version version, captured_bytes body);

}  // namespace kwire::cli
