// Writing unknown tags in ascending order, around the known ones.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/schema/detail/sinks.hpp>
#include <kwire/schema/detail/tag_section.hpp>

namespace KWIRE_NAMESPACE::detail {

inline constexpr std::int64_t past_every_tag = std::int64_t{1} << 32;

template <class Tags>
constexpr bool is_ascending(const Tags& tags) {
  std::int64_t last = -1;
  for (const auto& each : tags) {
    if (each.tag <= last) return false;
    last = each.tag;
  }
  return true;
}

/// The lowest tag above `last`, or `past_every_tag`.
template <class Tags>
constexpr std::int64_t next_tag(const Tags& tags, std::int64_t last) {
  std::int64_t lowest = past_every_tag;
  for (const auto& each : tags) {
    if (each.tag > last && each.tag < lowest) lowest = each.tag;
  }
  return lowest;
}

template <class Tags>
KWIRE_COLD constexpr bool check_unknown_tags(encode_context& context, const Tags& tags,
                                             std::uint32_t known_tags) {
  const bool ascending = is_ascending(tags);
  if (!ascending && tags.size() > max_unordered_tags) {
    return context.fail(errc::bad_tag, "a list of more than {} tags must be ascending",
                        max_unordered_tags);
  }
  for (const auto& each : tags) {
    if (is_known_tag(each.tag, known_tags)) {
      return context.refuse(tag_of_member, each.tag);
    }
    if (ascending) continue;
    std::size_t copies = 0;
    for (const auto& other : tags) copies += other.tag == each.tag ? 1 : 0;
    if (copies > 1) return context.refuse(repeated_tag, each.tag);
  }
  return true;
}

// Each function below takes a sink in pieces, and returns its new position or `Sink::failed`.

/// Puts the size of all from `start` on in front of it. Tagged values are rare and short, so moving
/// one costs less than compiling a second pass to measure it.
template <class Sink>
KWIRE_NOINLINE constexpr position_in<Sink> insert_size(position_in<Sink> position,
                                                       encode_context* context,
                                                       std::uint64_t start) {
  Sink out{position, context, 0};
  const auto size = static_cast<std::uint32_t>(out.offset() - start);
  if (!out.reserve(varint_size(size))) return Sink::failed;
  out.varint_before(size);
  return out.position;
}

/// Puts the tags that lie strictly between `above` and `below`.
template <class Sink, class Tags>
KWIRE_NOINLINE constexpr position_in<Sink> put_unknown_tags(position_in<Sink> position,
                                                            encode_context* context,
                                                            const Tags& tags, std::int64_t above,
                                                            std::int64_t below) {
  Sink out{position, context, 0};
  const bool ascending = is_ascending(tags);
  // One round puts all of an ascending list, or the lowest tag that is left of another.
  for (std::int64_t low = next_tag(tags, above); low < below; low = next_tag(tags, low)) {
    const std::int64_t high = ascending ? below - 1 : low;
    for (const auto& each : tags) {
      if (each.tag < low || each.tag > high) continue;
      const std::size_t size = each.data.size();
      if (!advance(out, put_varint<Sink>(out.position, context, each.tag)) ||
          !advance(out, put_varint<Sink>(out.position, context, size, size)))
        return Sink::failed;
      out.bytes(bytes_of(each.data));
    }
    low = high;
  }
  return out.position;
}

/// Checks the unknown tags, and puts the count of them and of `known` others.
template <class Sink, class Tags>
KWIRE_NOINLINE constexpr position_in<Sink> start_tags(position_in<Sink> position,
                                                      encode_context* context, const Tags& unknown,
                                                      std::uint32_t known_tags, std::size_t known) {
  if (!unknown.empty() && !check_unknown_tags(*context, unknown, known_tags)) {
    context->blame("unknown_tags");
    return Sink::failed;
  }
  return put_varint<Sink>(position, context, known + unknown.size());
}

/// The whole section of a struct that has no tagged members.
template <class Sink, class Tags>
KWIRE_NOINLINE constexpr position_in<Sink> put_only_unknown_tags(position_in<Sink> position,
                                                                 encode_context* context,
                                                                 const Tags& tags) {
  position = start_tags<Sink>(position, context, tags, 0, 0);
  if (position == Sink::failed) return position;
  return put_unknown_tags<Sink>(position, context, tags, -1, past_every_tag);
}

}  // namespace KWIRE_NAMESPACE::detail
