// The encoder runs twice over the same code: into a sink that counts and checks, then into one
// that writes. So the size cannot differ from what is written.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <kwire/core/endian.hpp>
#include <kwire/core/error.hpp>
#include <kwire/core/gather_list.hpp>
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
  std::optional<error> failure = std::nullopt;

  [[nodiscard]] constexpr bool refers_to(const payload_view& payload) const noexcept {
    return gather != nullptr && gather_access::refers_to(*gather, payload);
  }

  KWIRE_COLD constexpr bool fail(errc code, static_text cause, std::int64_t first = 0,
                                 std::int64_t second = 0) noexcept {
    failure = error(code, cause, first, second);
    return false;
  }

  KWIRE_COLD constexpr bool blame(const char* name, std::int64_t index = -1) noexcept {
    failure = failure->in(name, index);
    return false;
  }
};

struct counting_sink {
  static constexpr bool checks = true;
  static constexpr std::uint64_t failed = UINT64_MAX;

  std::uint64_t position;
  encode_context* context;
  std::int16_t version;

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
