// The encoder runs twice over the same code: into a sink that counts and checks, then into one
// that writes. So the size cannot differ from what is written.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <kwire/core/endian.hpp>
#include <kwire/core/gather_list.hpp>
#include <kwire/core/result.hpp>
#include <kwire/core/varint.hpp>
#include <kwire/schema/field_info.hpp>
#include <kwire/schema/member_kinds.hpp>

namespace kwire::inline v1::detail {

/// What the whole of one encode shares.
struct encode_context {
  gather_list* gather = nullptr;
  void (*refer)(gather_list&, const char*, payload_view) = nullptr;  ///< Compiled only if used.
  bool size_only = false;        ///< Nothing will be written, so a range of a file is fine.
  std::uint64_t referenced = 0;  ///< Bytes that count towards the size, but are not written.
  error_slot<error> failure = {};

  [[nodiscard]] constexpr bool refers_to(const payload_view& payload) const noexcept {
    return gather != nullptr && gather_access::refers_to(*gather, payload);
  }

  // These return false, to be passed on. Callers gain by seeing that, so only the work is out of
  // line.

  KWIRE_INLINE constexpr bool fail(errc code, static_text cause, std::int64_t first = 0,
                                   std::int64_t second = 0, const char* field = nullptr) noexcept {
    record(code, cause, first, second, field);
    return false;
  }

  KWIRE_INLINE constexpr bool blame(const char* field, std::int64_t index = -1) noexcept {
    nest(field, index);
    return false;
  }

  KWIRE_INLINE constexpr bool refuse_field(const char* field, std::int16_t version) noexcept {
    return fail(errc::not_in_version, "is set, but version {} cannot carry it", version, 0, field);
  }

  KWIRE_COLD constexpr void record(errc code, static_text cause, std::int64_t first,
                                   std::int64_t second, const char* field) noexcept {
    failure = error(code, cause, first, second);
    if (field != nullptr) nest(field, -1);
  }

  KWIRE_COLD constexpr void nest(const char* field, std::int64_t index) noexcept {
    failure = failure->in(field, index);
  }
};

template <class Sink>
using position_in = decltype(Sink::position);

struct counting_sink {
  static constexpr bool checks = true;
  static constexpr std::uint64_t failed = UINT64_MAX;

  std::uint64_t position;
  encode_context* context;
  std::int16_t version;

  [[nodiscard]] KWIRE_INLINE constexpr bool is_sound() const noexcept { return position != failed; }

  template <class T>
  KWIRE_INLINE constexpr void fixed(const T& /*value*/) noexcept {
    position += sizeof(T);
  }
  template <class Array>
  KWIRE_INLINE constexpr void fixed_array(const Array& array) noexcept {
    position += std::uint64_t{array.size()} * sizeof(typename Array::value_type);
  }
  KWIRE_INLINE constexpr void varint(std::uint32_t value) noexcept {
    position += varint_size(value);
  }
  KWIRE_INLINE constexpr void bytes(std::string_view value) noexcept { position += value.size(); }

  KWIRE_INLINE constexpr bool payload(const payload_view& value) noexcept {
    if (value.size() > INT32_MAX) {
      return context->fail(errc::limit_exceeded, "records must be under 2 GiB");
    }
    position += value.size();
    if (context->refers_to(value)) {
      context->referenced += value.size();
    } else if (value.in_file() && !value.empty() && !context->size_only) {
      return context->fail(errc::bad_value, "a range of a file can only go into a gather_list");
    }
    return true;
  }
};

struct writing_sink {
  static constexpr bool checks = false;

  char* position;
  encode_context* context;
  std::int16_t version;

  [[nodiscard]] KWIRE_INLINE static constexpr bool is_sound() noexcept { return true; }

  template <class T>
  KWIRE_INLINE constexpr void fixed(T value) noexcept {
    if constexpr (std::same_as<T, bool>) {
      *position++ = value ? 1 : 0;
    } else if constexpr (std::same_as<T, double>) {
      position = store(position, std::bit_cast<std::uint64_t>(value));
    } else if constexpr (std::same_as<T, uuid>) {
      position = store(store(position, value.high), value.low);
    } else {
      position = store(position, value);
    }
  }
  template <class Array>
  KWIRE_INLINE constexpr void fixed_array(const Array& array) noexcept {
    for (const auto element : array) fixed(element);
  }
  KWIRE_INLINE constexpr void varint(std::uint32_t value) noexcept {
    position = store_varint(position, value);
  }
  KWIRE_INLINE constexpr void bytes(std::string_view value) noexcept {
    position = copy_bytes(position, value);
  }

  KWIRE_INLINE constexpr bool payload(const payload_view& value) {
    if (context->refers_to(value)) {
      context->refer(*context->gather, position, value);
    } else if (!value.empty()) {
      bytes(value.bytes());
    }
    return true;
  }
};

}  // namespace kwire::inline v1::detail
