// Strings of any length, spelled piece by piece, so that the output never holds a whole one.
#pragma once

#include <string>

#include <kwire/core/nullable.hpp>
#include <kwire/schema/json_writer.hpp>

#include "common/output.hpp"

namespace kwire::cli {

/// Text that cannot drive a terminal: controls, C1 ones too, are escaped as in JSON, and the high
/// bytes of anything that is not UTF-8 as `\xNN`. Quotes and backslashes are escaped too.
std::string printable(any_bytes text);

/// Writes `printable(text)`.
void write_printable(output& out, bytes_view text);

/// UTF-8 as it is. In anything else, each high byte becomes U+FFFD.
std::string readable(bytes_view text);

/// Writes `readable(text)` as a JSON string. `json` must append to the buffer of `out`.
void write_readable(output& out, json_writer& json, bytes_view text);

/// Writes a JSON string of base64, or null. `json` must append to the buffer of `out`.
void write_base64(output& out, json_writer& json, nullable<bytes_view> bytes);

}  // namespace kwire::cli
