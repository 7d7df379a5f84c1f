// The records of __remote_log_metadata, which Kafka prints as Java objects and not as JSON.
#pragma once

#include <optional>
#include <string>

#include <kwire/core/byte_buffer.hpp>

namespace KWIRE_NAMESPACE {
struct internal_record;
}

namespace kwire::cli::dump_log {

/// For a record whose bytes have been checked. If Kafka's classes refuse its values, this appends
/// nothing and says why.
std::optional<std::string> print_remote_metadata(byte_buffer& out, const internal_record& record);

}  // namespace kwire::cli::dump_log
