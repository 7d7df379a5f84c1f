// What kafka-dump-log makes of a record's key and value.
#pragma once

#include <functional>
#include <string_view>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/record.hpp>

#include "commands.hpp"

namespace kwire::cli::dump_log {

/// Appends `prefix`, and then `key: ... payload: ...`. It fails where Kafka's tool gives up.
using record_decoder =
    std::function<result<>(byte_buffer& out, const record_view& record, std::string_view prefix)>;

/// Empty unless the options ask for the contents of records. Throws a `data_failure` for a class
/// that is not one of Kafka's own.
record_decoder choose_decoder(const dump_log_options& options);

/// Appends what a control record says.
result<> print_control_record(byte_buffer& out, const record_view& record);

}  // namespace kwire::cli::dump_log
