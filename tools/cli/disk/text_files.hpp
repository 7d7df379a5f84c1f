// Reads the text files of a log directory as strictly as a broker does. The library's readers
// forgive what an editor adds, such as a blank line or a byte order mark. Kafka's do not.
#pragma once

#include <optional>
#include <string>

#include <kwire/core/limits.hpp>
#include <kwire/core/uuid.hpp>

#include "disk/findings.hpp"
#include "disk/folders.hpp"

namespace kwire::cli {

/// Ids below 100 stand for a directory that is unknown or lost.
bool is_reserved_directory_id(const uuid& id);

bool is_text_file(file_kind kind);
bool is_offset_checkpoint(file_kind kind);

/// Nothing if a broker reads the file.
std::optional<finding> check_text_file(const stored_file& source, const limits& bounds);

/// What `partition.metadata` says, to a broker or to the library. Nothing if neither can read it.
std::optional<uuid> read_topic_id(const folder& partition, const limits& bounds);

std::string partition_metadata_text(const uuid& topic_id);

}  // namespace kwire::cli
