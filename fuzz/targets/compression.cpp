// The framing of each compression adapter, and its cap on output.
#include <kwire/compression/all_codecs.hpp>
#include <kwire/compression/libdeflate.hpp>

#include "target.hpp"

namespace kwire::fuzz {
namespace {

constexpr std::size_t decompression_cap = 70000;  // More than a block of lz4 or snappy.

compression_type chosen_codec(std::size_t choices) {
  return static_cast<compression_type>(1 + choices % 4);
}

codec_ref usual_codecs() {
  static all_codecs codecs;
  return codecs;
}

codec_ref chosen_adapters(std::size_t choices) {
  static libdeflate_codec other_gzip;
  const bool is_gzip = chosen_codec(choices) == compression_type::gzip;
  return is_gzip && (choices & 4) != 0 ? other_gzip : usual_codecs();
}

std::int8_t chosen_magic(std::size_t choices) {
  return (choices & 4) != 0 ? 0 : 2;
}

/// libdeflate has to read whatever zlib reads, and zlib whatever libdeflate writes.
void require_gzip_to_hold(compression_codec auto codec, any_bytes stream, any_bytes plain) {
  byte_buffer out;
  must(codec.decompress(stream, out, plain.size()), "the other gzip codec reads the stream");
  require(out.view() == plain, "the gzip codecs agree");
}

void check_compression(bytes_view input) {
  const std::uint8_t choices = take_choice(input);
  const codec_ref codecs = chosen_adapters(choices);
  const auto decompress = [&](any_bytes bytes, byte_buffer& out, std::size_t cap) {
    return codecs.decompress(chosen_codec(choices), bytes, out, cap, chosen_magic(choices));
  };
  byte_buffer plain;
  const result<> outcome = decompress(input, plain, decompression_cap);
  require(plain.capacity() <= decompression_cap, "no memory is taken past the cap");
  if (!accepted(outcome, input)) return require(plain.empty(), "a failure adds nothing");

  byte_buffer again;
  must(decompress(input, again, plain.size()), "a cap of the exact size is enough");
  require(again == plain, "the output does not depend on the cap or on earlier input");
  again.clear();
  if (!plain.empty()) {
    const result<> capped = decompress(input, again, plain.size() - 1);
    require(!capped && capped.error().code() == errc::limit_exceeded, "one byte less is refused");
  }

  byte_buffer packed;
  must(codecs.compress(chosen_codec(choices), plain, packed, chosen_magic(choices)),
       "any bytes compress");
  must(decompress(packed, again, plain.size()), "our own stream decompresses");
  require(again == plain, "compression loses nothing");

  if (chosen_codec(choices) != compression_type::gzip) return;
  require_gzip_to_hold(libdeflate_codec(), input, plain);
  require_gzip_to_hold(gzip_codec(), packed, plain);
}

seed_list compression_seeds() {
  seed_list seeds;
  for (std::size_t choices = 0; choices < 8; ++choices) {
    for (const std::string& plain : {std::string(), noise(40, 1), std::string(66000, 'a')}) {
      byte_buffer packed;
      must(chosen_adapters(choices).compress(chosen_codec(choices), plain, packed,
                                             chosen_magic(choices)),
           "a sample compresses");
      const std::string stream(packed.view());
      seeds.push_back(choice(choices) + stream);
      seeds.push_back(seeds.back() + stream);
    }
  }
  return seeds;
}

const registration compression_target({"compression", check_compression, compression_seeds});

}  // namespace
}  // namespace kwire::fuzz
