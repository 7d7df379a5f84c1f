// Work that two files of one program both do: one built for any x86-64, and one for AVX2.
#pragma once

#include <string>
#include <string_view>

#include <kwire/record/batch_builder.hpp>
#include <kwire/record/batch_reader.hpp>

namespace kwire::test {

/// Static, so that each file has its own. The library's functions behind it are shared.
static inline std::string copy_of_batch(bytes_view bytes) {
  const batch_view batch = read_batch(bytes).value();
  batch_builder builder({}, {.base_offset = batch.base_offset(),
                             .partition_leader_epoch = batch.partition_leader_epoch(),
                             .producer_id = batch.producer_id(),
                             .producer_epoch = batch.producer_epoch(),
                             .base_sequence = batch.base_sequence()});
  batch.for_each_record([&](const record_view& record) { builder.append(record); }).value();
  return std::string(builder.finish().value().bytes());
}

std::string copy_of_batch_with_avx2(bytes_view bytes);

}  // namespace kwire::test
