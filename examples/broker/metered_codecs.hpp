// Counts what one request decompresses, because a few bytes of it can stand for very many.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <kwire/compression/all_codecs.hpp>

namespace broker {

/// Takes what it decompresses from `*left`.
template <class Codec>
struct metered {
  static constexpr kwire::compression_type type = Codec::type;

  std::size_t* left = nullptr;
  Codec codec = {};

  kwire::result<> compress(kwire::any_bytes input, kwire::byte_buffer& out, std::int8_t magic = 2) {
    return kwire::codec_ref(codec).compress(type, input, out, magic);
  }

  kwire::result<> decompress(kwire::any_bytes input, kwire::byte_buffer& out, std::size_t max_size,
                             std::int8_t magic = 2) {
    const std::size_t start = out.size();
    const std::size_t allowed = std::min(max_size, *left);
    const auto done = kwire::codec_ref(codec).decompress(type, input, out, allowed, magic);
    *left -= done ? out.size() - start : allowed;  // A failure may have come at the last byte.
    return done;
  }
};

/// All four codecs, which have no limit but between `begin_request` and `end_request`.
class metered_codecs {
 public:
  metered_codecs() = default;
  metered_codecs(const metered_codecs&) = delete;
  metered_codecs& operator=(const metered_codecs&) = delete;

  [[nodiscard]] kwire::codec_ref all() { return codecs_; }

  void begin_request() { left_ = 2 * largest_batch; }
  void end_request() { left_ = SIZE_MAX; }
  /// Whether the request should stop here, since the next batch might not fit in what it has left.
  [[nodiscard]] bool is_spent() const { return left_ < largest_batch; }

 private:
  static constexpr std::size_t largest_batch = kwire::limits().max_decompressed_size;

  std::size_t left_ = SIZE_MAX;
  kwire::codec_set<metered<kwire::gzip_codec>, metered<kwire::snappy_codec>,
                   metered<kwire::lz4_codec>, metered<kwire::zstd_codec>>
      codecs_{{&left_}, {&left_}, {&left_}, {&left_}};
};

}  // namespace broker
