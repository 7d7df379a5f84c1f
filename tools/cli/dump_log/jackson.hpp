// Messages as Kafka's JSON converters and Jackson print them.
#pragma once

#include <cstdint>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE {
struct struct_info;
}

namespace kwire::cli::dump_log {

/// Appends the message that `bytes` start with, and returns how many bytes it takes. A malformed
/// one appends nothing. As in kafka-dump-log, a transaction's status is named, and the bytes of a
/// consumer group's members are decoded.
result<std::size_t> print_json(byte_buffer& out, const struct_info& info, bytes_view bytes,
                               std::int16_t version);

}  // namespace kwire::cli::dump_log
