// The gzip codec, over zlib. Link kwire::gzip.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include <zlib.h>

#include <kwire/compression/detail/capped_output.hpp>
#include <kwire/compression/detail/gzip_member.hpp>
#include <kwire/record/codec.hpp>

namespace KWIRE_NAMESPACE {

/// The gzip codec, over zlib. It keeps zlib's state between batches, from its first use on. One
/// thread at a time.
class gzip_codec {
 public:
  static constexpr compression_type type = compression_type::gzip;

  gzip_codec() noexcept = default;
  /// Compresses at a level from 0 to 9, or -1 for zlib's default.
  explicit gzip_codec(int level) noexcept : level_(level) {}

  /// Appends `input` to `out` as one gzip member. A level that zlib lacks gives errc::bad_value,
  /// and more than a batch can hold errc::limit_exceeded.
  result<> compress(any_bytes input, byte_buffer& out) {
    if (input.size() > detail::max_codec_input) return detail::oversized_codec_input(input.size());
    if (const result<> ready = start_deflating(); !ready) return ready;
    z_stream& stream = *deflater_;
    const std::size_t start = out.size();
    out.resize(start + deflateBound(&stream, static_cast<uLong>(input.size())));
    set_input(stream, input);
    set_output(stream, {out.data() + start, out.size() - start});
    const int status = deflate(&stream, Z_FINISH);
    out.resize(out.size() - stream.avail_out);
    if (status != Z_STREAM_END) {
      return error(errc::bad_compression, "zlib failed to compress, with status {}", status);
    }
    // zlib names the operating system in the header. Java writes "unknown".
    out.data()[start + detail::gzip_header_size - 1] = '\xff';
    return {};
  }

  /// Appends what `input` holds to `out`. Like Java, it reads members that follow one another, and
  /// ignores other bytes after the last. A bad stream gives errc::bad_compression, and more than
  /// `max_size` bytes errc::limit_exceeded; `out` may then hold part of it.
  result<> decompress(any_bytes input, byte_buffer& out, std::size_t max_size) {
    if (input.size() > detail::max_codec_input) return detail::oversized_codec_input(input.size());
    detail::capped_output output(out, max_size);
    std::string_view rest = input;
    do {
      if (const result<> ready = start_inflating(); !ready) return ready;
      set_input(*inflater_, rest);
      if (const result<> member = inflate_member(output); !member) return member;
      rest.remove_prefix(rest.size() - inflater_->avail_in);
    } while (detail::starts_gzip_member(rest));
    return {};
  }

 private:
  static constexpr int gzip_window_bits = 16 + MAX_WBITS;
  static constexpr int default_memory_level = 8;

  // zlib's state points back at its z_stream, which therefore cannot move with the codec.
  template <bool Deflates>
  struct end_stream {
    void operator()(z_stream* stream) const noexcept {
      static_cast<void>(Deflates ? deflateEnd(stream) : inflateEnd(stream));
      delete stream;
    }
  };

  static void set_input(z_stream& stream, std::string_view input) noexcept {
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    stream.avail_in = static_cast<uInt>(input.size());
  }

  static void set_output(z_stream& stream, std::span<char> room) noexcept {
    stream.next_out = reinterpret_cast<Bytef*>(room.data());
    stream.avail_out = static_cast<uInt>(room.size());
  }

  result<> start_deflating() {
    if (deflater_ && deflateReset(deflater_.get()) == Z_OK) return {};
    if (level_ < Z_DEFAULT_COMPRESSION || level_ > Z_BEST_COMPRESSION) {
      return error(errc::bad_value, "gzip has no level {}", level_);
    }
    deflater_.reset(new z_stream{});
    const int status = deflateInit2(deflater_.get(), level_, Z_DEFLATED, gzip_window_bits,
                                    default_memory_level, Z_DEFAULT_STRATEGY);
    if (status == Z_OK) return {};
    return error(errc::bad_compression, "zlib failed to start, with status {}", status);
  }

  result<> start_inflating() {
    if (inflater_ && inflateReset(inflater_.get()) == Z_OK) return {};
    inflater_.reset(new z_stream{});
    const int status = inflateInit2(inflater_.get(), gzip_window_bits);
    if (status == Z_OK) return {};
    return error(errc::bad_compression, "zlib failed to start, with status {}", status);
  }

  result<> inflate_member(detail::capped_output& output) {
    z_stream& stream = *inflater_;
    for (;;) {
      const std::span<char> room = output.room(4096);
      set_output(stream, room);
      const int status = inflate(&stream, Z_FINISH);
      output.commit(room.size() - stream.avail_out);
      if (status == Z_STREAM_END) return {};
      if (status == Z_MEM_ERROR) return error(errc::bad_compression, "zlib has no memory");
      if (status != Z_BUF_ERROR) {
        return error(errc::bad_compression, "the gzip stream is corrupt: zlib's status is {}",
                     status);
      }
      if (stream.avail_in == 0) return error(errc::bad_compression, "the gzip stream is cut off");
      if (output.allowance() == 0) return output.exceeded();
    }
  }

  int level_ = Z_DEFAULT_COMPRESSION;
  std::unique_ptr<z_stream, end_stream<true>> deflater_;
  std::unique_ptr<z_stream, end_stream<false>> inflater_;
};

}  // namespace KWIRE_NAMESPACE
