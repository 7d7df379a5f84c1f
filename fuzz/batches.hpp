// Sample batches, and the repair of mutated bytes that have a CRC.
#pragma once

#include <span>

#include <kwire/record/codec.hpp>

#include "target.hpp"

namespace kwire::fuzz {

/// Stands in for gzip and copies its input, so that mutations reach the records inside.
struct copying_codec {
  static constexpr compression_type type = compression_type::gzip;

  static result<> compress(any_bytes input, byte_buffer& out) {
    out.append(input);
    return {};
  }
  /// `codec_ref` enforces the limit.
  static result<> decompress(any_bytes input, byte_buffer& out, std::size_t /*max_size*/) {
    return compress(input, out);
  }
};

/// Three records from `offset` on.
std::string sample_batch(std::int8_t magic, compression_type compression, std::int64_t offset = 0);
/// A batch of three records in a transaction, and its marker.
std::string sample_transaction(std::int64_t offset, bool is_commit);

/// Makes the lengths and CRCs of batches right, and those of the messages inside them.
void repair_batches(std::span<char> bytes, bool may_nest = true);
/// For an input that has one byte before its batches.
void repair_batches_after_choice(std::string& input);
/// Makes the count and the CRC right.
void repair_producer_snapshot(std::span<char> bytes);

}  // namespace kwire::fuzz
