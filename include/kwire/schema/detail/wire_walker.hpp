// Walks encoded bytes by the run-time tables, with one copy of code for all messages.
//
// The compiled decoder only says yes or no, which keeps it small and fast. This walker says why
// and where. It also checks tag sections for the decoder, and serves whole-protocol tools.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <kwire/core/detail/reader.hpp>
#include <kwire/schema/detail/layout.hpp>
#include <kwire/schema/detail/refusals.hpp>
#include <kwire/schema/detail/tag_section.hpp>
#include <kwire/schema/field_info.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The events of a walk, in wire order. A listener derives from this and hides what it wants.
struct wire_listener {
  constexpr void begin_struct(const struct_info& /*info*/) {}
  constexpr void end_struct(const struct_info& /*info*/) {}
  constexpr void begin_field(const field_info& /*field*/) {}
  constexpr void begin_array(const field_info& /*field*/, std::size_t /*count*/) {}
  constexpr void end_array(const field_info& /*field*/) {}
  constexpr void null_value(const field_info& /*field*/) {}
  /// A number or uuid as it stands on the wire, or the contents of a string, bytes or records.
  constexpr void value(const field_info& /*field*/, bytes_view /*bytes*/) {}
  constexpr void unknown_tag(std::uint32_t /*tag*/, bytes_view /*data*/) {}
  /// The start of a value of `size` bytes, in which the input ends.
  constexpr void cut_value(const field_info& /*field*/, bytes_view /*start*/,
                           std::size_t /*size*/) {}
};

/// Each `walk_` function returns false after a fault, which `failure()` then describes.
template <class Listener = wire_listener>
class wire_walker {
 public:
  constexpr wire_walker(std::string_view bytes, api_version version, bool flexible,
                        Listener& listener) noexcept
      : in_(bytes), version_(version), flexible_(flexible), listener_(listener) {}

  [[nodiscard]] constexpr std::size_t position() const noexcept { return in_.position(); }
  [[nodiscard]] constexpr const error& failure() const noexcept { return in_.failure(); }

  /// Fails with `reason` in the field whose contents start at `position`, to learn its path.
  constexpr void stop_at(std::size_t position, const error& reason) noexcept {
    stop_position_ = position;
    stop_reason_ = &reason;
  }
  void stop_at(std::size_t position, const error&& temporary_that_would_dangle) = delete;

  /// The message has `count` more bytes than the input, so lengths and counts may reach into those.
  constexpr void expect_missing(std::size_t count) noexcept { missing_ = count; }

  /// After a failure: whether all was sound up to the bytes that are missing.
  [[nodiscard]] constexpr bool met_cut() const noexcept {
    return missing_ > 0 && failure().code() == errc::truncated;
  }

  constexpr bool walk_struct(const struct_info& info) {
    listener_.begin_struct(info);
    if (!walk_untagged(info.fields) || (flexible_ && !walk_tags(info))) return false;
    listener_.end_struct(info);
    return true;
  }

  constexpr bool walk_untagged(std::span<const field_info> fields) {
    for (const field_info& field : fields) {
      if (!field.is_tagged() && field.versions.contains(version_) && !walk_field(field))
        return false;
    }
    return true;
  }

  constexpr bool walk_tags(const struct_info& info) {
    const std::size_t start = position();
    const std::size_t count = in_.varint<std::uint32_t>(nullptr);
    if (in_.failed() || !check_count(start, count)) return blame("unknown_tags");

    const char* first = in_.rest().data();
    std::int64_t highest = -1;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t tag_start = position();
      const auto tag = in_.varint<std::uint32_t>(nullptr);
      const bool in_place =
          !in_.failed() && (tag > highest || check_unordered(tag_start, tag, first, i, count));
      if (!in_place) return blame("unknown_tags");
      if (tag > highest) highest = tag;
      if (!walk_tag(info, tag_start, tag)) return false;
    }
    return true;
  }

 private:
  /// The reader as the wire rules want it. The walker names the field afterwards.
  struct unnamed_input {
    reader& in;

    template <class Integer>
    constexpr Integer take() noexcept {
      return in.fixed<Integer>(nullptr);
    }
    constexpr std::uint32_t take_unsigned_varint() noexcept {
      return in.varint<std::uint32_t>(nullptr);
    }
  };

  constexpr unnamed_input input() noexcept { return {in_}; }

  /// Of the whole message.
  [[nodiscard]] constexpr std::size_t left() const noexcept { return in_.left() + missing_; }

  constexpr bool walk_field(const field_info& field) {
    listener_.begin_field(field);
    const bool may_be_null = field.nullable_versions.contains(version_);
    if (!field.is_array) return walk_value(field, may_be_null) || blame(field.name.data());

    const std::size_t start = position();
    const std::int64_t count = take_length(input(), count_form(flexible_));
    if (in_.failed()) return blame(field.name.data());
    if (count < 0) return accept_null(field, may_be_null, start) || blame(field.name.data());
    if (!check_count(start, static_cast<std::size_t>(count))) return blame(field.name.data());

    listener_.begin_array(field, static_cast<std::size_t>(count));
    for (std::int64_t i = 0; i < count; ++i) {
      if (!walk_value(field, false)) return blame(field.name.data(), i);
    }
    listener_.end_array(field);
    return true;
  }

  constexpr bool walk_value(const field_info& field, bool may_be_null) {
    const std::size_t start = position();
    if (field.type == field_type::structure) {
      const bool is_present = !may_be_null || take_struct_marker(input(), field.is_tagged());
      if (is_present) return !in_.failed() && walk_struct(*field.nested);
      return !in_.failed() && accept_null(field, true, start);
    }

    std::size_t size = fixed_size(field.type);
    if (size == 0) {
      const bool is_string = field.type == field_type::string;
      const std::int64_t length = take_length(input(), length_form_of(field.type, flexible_));
      if (in_.failed()) return false;
      if (length < 0) return accept_null(field, may_be_null, start);
      size = static_cast<std::size_t>(length);
      if (is_string && size > max_string_size) return fail(string_too_long(length).at(start));
      if (!check_length(start, size)) return false;
    }
    if (size > in_.left()) listener_.cut_value(field, in_.rest(), size);
    const bytes_view bytes = in_.take(size, nullptr);
    if (in_.failed()) return false;
    listener_.value(field, bytes);
    return true;
  }

  constexpr bool walk_tag(const struct_info& info, std::size_t start, std::uint32_t tag) {
    const field_info* known = nullptr;
    for (const field_info& field : info.fields) {
      if (field.is_tagged() && static_cast<std::uint32_t>(field.tag) == tag) known = &field;
    }
    const char* name = known != nullptr ? known->name.data() : "unknown_tags";

    const std::size_t size_start = position();
    const std::size_t size = in_.varint<std::uint32_t>(nullptr);
    if (in_.failed() || !check_length(size_start, size)) return blame(name);
    if (known == nullptr) {
      const bytes_view data = in_.take(size, nullptr);
      if (in_.failed()) return blame(name);
      listener_.unknown_tag(tag, data);
      return true;
    }
    if (!known->versions.contains(version_)) {
      fail(start, errc::bad_tag, "tag {} is not valid in version {}", tag, version_.value);
      return blame(name);
    }

    const std::size_t value_start = position();
    if (!walk_field(*known)) return false;
    const std::size_t used = position() - value_start;
    if (used == size) return true;
    fail(size_start, errc::bad_length, "the tag claims {} bytes, but its value has {}", size, used);
    return blame(name);
  }

  constexpr bool accept_null(const field_info& field, bool allowed, std::size_t start) {
    if (!allowed) return fail(null_in_version(version_.value).at(start));
    listener_.null_value(field);
    return true;
  }

  constexpr bool check_count(std::size_t start, std::size_t count) {
    if (count <= left()) return check_stop(start);
    return fail(start, errc::bad_count, "count {} exceeds the {} bytes left", count, left());
  }

  constexpr bool check_length(std::size_t start, std::size_t size) {
    if (size <= left()) return check_stop(start);
    return fail(start, errc::bad_length, "length {} exceeds the {} bytes left", size, left());
  }

  constexpr bool check_stop(std::size_t start) {
    return position() < stop_position_ || fail(stop_reason_->at(start));
  }

  /// For a tag that is no higher than one before it. `earlier` tags start at `first`.
  constexpr bool check_unordered(std::size_t start, std::uint32_t tag, const char* first,
                                 std::size_t earlier, std::size_t count) {
    if (count > max_unordered_tags) {
      return fail(start, errc::bad_tag, "tag {} is out of order in a list of {}", tag, count);
    }
    for (; earlier > 0; --earlier) {
      if (take_tag(first).tag == tag) return fail(repeated_tag(tag).at(start));
    }
    return true;
  }

  constexpr bool fail(const error& cause) {
    in_.fail(cause);
    return false;
  }

  template <class First, class Second = int>
  constexpr bool fail(std::size_t byte, errc code, static_text cause, First first,
                      Second second = 0) {
    return in_.fail_at(byte, code, cause, static_cast<std::int64_t>(first),
                       static_cast<std::int64_t>(second));
  }

  constexpr bool blame(const char* name, std::int64_t index = -1) {
    in_.blame(name, index);
    return false;
  }

  reader in_;
  api_version version_;
  bool flexible_;
  Listener& listener_;
  std::size_t missing_ = 0;
  std::size_t stop_position_ = SIZE_MAX;
  const error* stop_reason_ = nullptr;
};

}  // namespace KWIRE_NAMESPACE::detail
