// The compiled decoder's place in its input, and what it keeps beside that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <kwire/core/detail/endian.hpp>
#include <kwire/core/detail/varint.hpp>
#include <kwire/schema/detail/layout.hpp>
#include <kwire/schema/detail/tag_section.hpp>
#include <kwire/schema/detail/wire_walker.hpp>

namespace KWIRE_NAMESPACE::detail {

/// What the whole of one decode shares.
struct decode_context {
  std::size_t memory_left = 0;
  void* arena = nullptr;
  const char* out_of_memory_at = nullptr;
  bool saw_tags = false;

  /// `at` is the start of the contents that need the memory.
  KWIRE_INLINE constexpr bool affords(std::uint64_t bytes, const char* at) noexcept {
    if (bytes <= memory_left) [[likely]] {
      return true;
    }
    out_of_memory_at = at;
    return false;
  }

  KWIRE_INLINE constexpr bool charge(std::uint64_t bytes, const char* at) noexcept {
    if (!affords(bytes, at)) return false;
    memory_left -= static_cast<std::size_t>(bytes);
    return true;
  }
};

/// `Checked` is false over bytes that an earlier pass has accepted. A cursor is only ever passed
/// to inlined functions, so that it stays in registers.
template <bool Checked>
struct cursor {
  const char* at;
  const char* end;
  decode_context* context;
  std::int16_t version;
  bool untagged = false;

  [[nodiscard]] KWIRE_INLINE constexpr bool has(std::uint64_t bytes) const noexcept {
    if constexpr (Checked) {
      return bytes <= static_cast<std::uint64_t>(end - at);
    } else {
      return true;
    }
  }

  template <class Integer>
  KWIRE_INLINE constexpr Integer take() noexcept {
    at += sizeof(Integer);
    return load<Integer>(at - sizeof(Integer));
  }

  /// Of bytes that have been checked, as tagged values always are.
  KWIRE_INLINE constexpr std::uint32_t take_unsigned_varint() noexcept {
    return take_checked_varint(at);
  }

  /// The first byte is known to be there.
  KWIRE_INLINE constexpr bool take_varint(std::uint32_t& value) noexcept {
    if constexpr (!Checked) {
      value = take_checked_varint(at);
      return true;
    }
    value = static_cast<unsigned char>(*at);
    if (value < 0x80) [[likely]] {
      ++at;
      return true;
    }
    const auto loaded = load_long_varint(at, end);
    at = loaded.next;
    value = loaded.value;
    return at != nullptr;
  }

  /// Gives a length or a count plus one, and zero for null, in either encoding.
  template <length_form Form>
  KWIRE_INLINE constexpr bool take_prefix(std::uint32_t& prefix) noexcept {
    if constexpr (Form == length_form::compact) {
      return take_varint(prefix);
    } else {
      prefix = take_length_plus_one(*this, Form);
      return true;
    }
  }

  /// Steps over a struct's tags. `section` is left null when there are none.
  KWIRE_INLINE constexpr bool take_tags(const struct_info& info, const char*& section) noexcept {
    if (*at == no_tags) [[likely]] {
      ++at;
      return true;
    }
    section = at;
    if constexpr (Checked) {
      context->saw_tags = true;
      at = check_tags(info, at, end, version);
      return at != nullptr;
    } else {
      at = end_of_tags(at);
      return true;
    }
  }

 private:
  KWIRE_NOINLINE static constexpr auto load_long_varint(const char* from,
                                                        const char* last) noexcept {
    return load_varint<std::uint32_t>(from, last);
  }

  KWIRE_COLD static constexpr const char* check_tags(const struct_info& info, const char* from,
                                                     const char* last,
                                                     std::int16_t in_version) noexcept {
    wire_listener nobody;
    const std::string_view rest(from, static_cast<std::size_t>(last - from));
    wire_walker<> walker(rest, api_version{in_version}, true, nobody);
    return walker.walk_tags(info) ? from + walker.position() : nullptr;
  }
};

}  // namespace KWIRE_NAMESPACE::detail
