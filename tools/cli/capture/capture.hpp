// pcap and pcapng files, through libpcap.
#pragma once

#include "commands.hpp"
#include "common/source.hpp"
#include "wire/frame_printer.hpp"

namespace kwire::cli {

/// By its first four bytes, none of which is the size of a frame under the default limit.
bool is_capture(source& file);

void decode_capture(source& file, const decode_options& options, frame_printer& printer,
                    console& screen);

}  // namespace kwire::cli
