// Every codec that Kafka has. Link kwire::codecs.
#pragma once

#include <kwire/compression/gzip.hpp>
#include <kwire/compression/lz4.hpp>
#include <kwire/compression/snappy.hpp>
#include <kwire/compression/zstd.hpp>
#include <kwire/record/codec.hpp>

namespace KWIRE_NAMESPACE {

/// Every codec that Kafka has. It is cheap to make: a codec allocates only when it is first used.
using all_codecs = codec_set<gzip_codec, snappy_codec, lz4_codec, zstd_codec>;

}  // namespace KWIRE_NAMESPACE
