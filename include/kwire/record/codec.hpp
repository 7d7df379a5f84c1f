// The compression hook: what a codec is, a set of them, and a reference to either.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE {

/// A compression codec, as numbered in a batch's attributes.
enum class compression_type : std::uint8_t { none, gzip, snappy, lz4, zstd };

/// A codec's name in Kafka's `compression.type`, or "unknown". The text lives for ever.
[[nodiscard]] constexpr std::string_view to_string(compression_type type) noexcept {
  switch (type) {
    case compression_type::none:
      return "none";
    case compression_type::gzip:
      return "gzip";
    case compression_type::snappy:
      return "snappy";
    case compression_type::lz4:
      return "lz4";
    case compression_type::zstd:
      return "zstd";
  }
  return "unknown";
}

/// A class that compresses batches. `compress` and `decompress` append to `out`, which never holds
/// `input`. `decompress` fails with errc::limit_exceeded rather than append more than `max_size`
/// bytes. A codec whose framing depends on the record format may take the magic as one more
/// argument of each call.
template <class Codec>
concept compression_codec =
    requires(Codec& codec, any_bytes input, byte_buffer& out, std::size_t max_size) {
      { Codec::type } -> std::convertible_to<compression_type>;
      { codec.compress(input, out) } -> std::same_as<result<>>;
      { codec.decompress(input, out, max_size) } -> std::same_as<result<>>;
    };

template <compression_codec... Codecs>
class codec_set;

namespace detail {

template <class Codec>
struct codec_slot {
  Codec codec{};
};

template <class T>
inline constexpr bool is_codec_set = false;
template <class... Codecs>
inline constexpr bool is_codec_set<codec_set<Codecs...>> = true;

KWIRE_COLD constexpr error no_codec_for(compression_type type) noexcept {
  switch (type) {
    case compression_type::gzip:
      return {errc::missing_codec, "no gzip codec was given: include <kwire/compression/gzip.hpp>"};
    case compression_type::snappy:
      return {errc::missing_codec,
              "no snappy codec was given: include <kwire/compression/snappy.hpp>"};
    case compression_type::lz4:
      return {errc::missing_codec, "no lz4 codec was given: include <kwire/compression/lz4.hpp>"};
    case compression_type::zstd:
      return {errc::missing_codec, "no zstd codec was given: include <kwire/compression/zstd.hpp>"};
    default:
      return {errc::bad_value, "Kafka has no compression codec {}", type};
  }
}

constexpr error decompression_limit_error(std::size_t max_size) noexcept {
  return {errc::limit_exceeded,
          "the records decompress to more than the {} bytes of limits::max_decompressed_size",
          max_size};
}

/// One call of a codec, in either direction.
struct codec_call {
  compression_type type;
  std::int8_t magic;
  any_bytes input;
  byte_buffer* out;
  const std::size_t* max_size;  ///< Null to compress.
};

template <compression_codec Codec>
result<> call_codec(Codec& codec, const codec_call& call) {
  if (call.type != Codec::type) return no_codec_for(call.type);
  if (call.max_size == nullptr) {
    if constexpr (requires { codec.compress(call.input, *call.out, call.magic); }) {
      return codec.compress(call.input, *call.out, call.magic);
    } else {
      return codec.compress(call.input, *call.out);
    }
  }
  if constexpr (requires { codec.decompress(call.input, *call.out, *call.max_size, call.magic); }) {
    return codec.decompress(call.input, *call.out, *call.max_size, call.magic);
  } else {
    return codec.decompress(call.input, *call.out, *call.max_size);
  }
}

template <class... Codecs>
result<> call_codec(codec_set<Codecs...>& codecs, const codec_call& call) {
  result<> outcome = no_codec_for(call.type);
  const auto call_if_it_matches = [&]<class Codec>(Codec& codec) {
    if (call.type == Codec::type) outcome = call_codec(codec, call);
    return call.type == Codec::type;
  };
  static_cast<void>((call_if_it_matches(codecs.template get<Codecs>()) || ...));
  return outcome;
}

}  // namespace detail

/// Owns codecs of different types. `get<gzip_codec>()` reaches one of them.
template <compression_codec... Codecs>
class codec_set : detail::codec_slot<Codecs>... {
 public:
  codec_set() = default;
  /// Takes codecs that are already set up, such as with a level.
  explicit codec_set(Codecs... codecs)
    requires(sizeof...(Codecs) > 0)
      : detail::codec_slot<Codecs>{std::move(codecs)}... {}

  /// The set's codec of that type, which lives as long as the set.
  template <class Codec>
  [[nodiscard]] Codec& get() & noexcept {
    return static_cast<detail::codec_slot<Codec>&>(*this).codec;
  }
};

/// The caller's codecs, for code that is not a template: one codec, a `codec_set`, or none.
/// It borrows them, and is as cheap to copy as two pointers.
class codec_ref {
 public:
  constexpr codec_ref() noexcept = default;

  /// Borrows one codec or a `codec_set`, which must outlive the reference.
  template <class Codecs>
    requires(!std::is_same_v<std::remove_const_t<Codecs>, codec_ref> &&
             (detail::is_codec_set<Codecs> || compression_codec<Codecs>))
  constexpr codec_ref(Codecs& codecs) noexcept
      : codecs_(&codecs), call_([](void* erased, const detail::codec_call& call) {
          return detail::call_codec(*static_cast<Codecs*>(erased), call);
        }) {}

  /// Appends `input`, compressed, to `out`. It gives errc::missing_codec if there is no codec of
  /// that type, or the codec's own error, and then `out` is as it was.
  result<> compress(compression_type type, any_bytes input, byte_buffer& out,
                    std::int8_t magic = 2) const {
    return run({type, magic, input, &out, nullptr});
  }

  /// Appends `input`, decompressed, to `out`. It gives errc::missing_codec if there is no codec of
  /// that type, errc::limit_exceeded past `max_size` bytes, or the codec's own error, and then
  /// `out` is as it was.
  result<> decompress(compression_type type, any_bytes input, byte_buffer& out,
                      std::size_t max_size, std::int8_t magic = 2) const {
    return run({type, magic, input, &out, &max_size});
  }

 private:
  result<> run(const detail::codec_call& call) const {
    if (call_ == nullptr) return detail::no_codec_for(call.type);
    const std::size_t start = call.out->size();
    result<> outcome = call_(codecs_, call);
    if (outcome && call.max_size != nullptr && call.out->size() - start > *call.max_size) {
      outcome = detail::decompression_limit_error(*call.max_size);
    }
    if (!outcome) call.out->resize(start);
    return outcome;
  }

  void* codecs_ = nullptr;
  result<> (*call_)(void*, const detail::codec_call&) = nullptr;
};

namespace detail {

/// Writing into a buffer would move or overwrite the bytes that are being read.
constexpr void require_apart(std::string_view input, const byte_buffer& buffer) noexcept {
  if (std::is_constant_evaluated()) return;
  const auto distance = reinterpret_cast<std::uintptr_t>(input.data()) -
                        reinterpret_cast<std::uintptr_t>(buffer.data());
  precondition(input.empty() || distance >= buffer.capacity(),
               "a batch was read from the buffer that the same call writes to");
}

}  // namespace detail

}  // namespace KWIRE_NAMESPACE
