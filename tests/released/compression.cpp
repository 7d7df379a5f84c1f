// The released names of compression. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/compression/all_codecs.hpp>
#include <kwire/compression/gzip.hpp>
#include <kwire/compression/libdeflate.hpp>
#include <kwire/compression/lz4.hpp>
#include <kwire/compression/snappy.hpp>
#include <kwire/compression/zstd.hpp>

namespace released_compression {

using kwire::all_codecs;
using kwire::gzip_codec;
using kwire::libdeflate_codec;
using kwire::lz4_codec;
using kwire::snappy_codec;
using kwire::zstd_codec;

struct names_in_gzip_codec : kwire::gzip_codec {
  using kwire::gzip_codec::compress;
  using kwire::gzip_codec::decompress;
  using kwire::gzip_codec::type;
};

struct names_in_libdeflate_codec : kwire::libdeflate_codec {
  using kwire::libdeflate_codec::compress;
  using kwire::libdeflate_codec::decompress;
  using kwire::libdeflate_codec::type;
};

struct names_in_lz4_codec : kwire::lz4_codec {
  using kwire::lz4_codec::compress;
  using kwire::lz4_codec::decompress;
  using kwire::lz4_codec::type;
};

struct names_in_snappy_codec : kwire::snappy_codec {
  using kwire::snappy_codec::compress;
  using kwire::snappy_codec::decompress;
  using kwire::snappy_codec::type;
};

struct names_in_zstd_codec : kwire::zstd_codec {
  using kwire::zstd_codec::compress;
  using kwire::zstd_codec::decompress;
  using kwire::zstd_codec::type;
};

}
