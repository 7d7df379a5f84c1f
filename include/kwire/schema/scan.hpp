// Reading a message in one pass, which hands over each struct as soon as it is checked.
#pragma once

#include <cstddef>
#include <type_traits>

#include <kwire/schema/decode.hpp>
#include <kwire/schema/detail/scanner.hpp>
#include <kwire/schema/scan_types.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

template <class View, bool IsPrefix, class... Visitors>
KWIRE_INLINE constexpr decoded<scan_end> scan_message(std::string_view bytes, std::size_t missing,
                                                      api_version version, Visitors&... visitors) {
  static_assert((takes_any_in<Visitors, View>() && ...),
                "a visitor would never be called: it must take a const reference to the view of a "
                "struct of this message, after any of those that enclose it");
  constexpr const struct_info& info = info_of<View>;
  if (!info.versions.contains(version)) return unknown_version(info, version);
  // Null is how the decoder's loops say no, so an empty input must not be null.
  const char* const first = bytes.empty() ? "" : bytes.data();
  decode_context context;
  cursor<true> in{first, first + bytes.size(), &context, version.value};
  const scan_input input{&info, bytes, missing, version};
  using list = visitor_list<Visitors...>;
  message_scanner<IsPrefix, list> reader(input, list(visitors...));

  bool is_whole = false;
  if (has_one_encoding(info) || info.flexible_versions.contains(version)) {
    View message{};
    is_whole = reader.template read_struct<nearest_encoding(info, true)>(in, message);
  } else if constexpr (!has_one_encoding(info)) {
    View message{};
    is_whole = reader.template read_struct<false>(in, message);
  }
  if (!is_whole) [[unlikely]] {
    if (reader.was_stopped()) return scan_end::stopped;
    if (reader.met_cut()) return scan_end::cut;
    return *find_scan_fault({&info, bytes, missing, version});
  }
  decoded<scan_end> outcome = scan_end::whole;
  decoded_access::spare_bytes(outcome) = static_cast<std::size_t>(in.end - in.at) + missing;
  return outcome;
}

}  // namespace detail

/// Reads a message body in one pass, which is the fastest way, and calls `visitors` with the view
/// of each struct as soon as all of it is checked: inner structs first, the message last.
///
/// A visitor takes a const reference to the view that it wants. In front of that it may take the
/// structs that enclose it, whose later fields are still at their defaults. It returns nothing or a
/// `scan_step`. The references last for the call, and a copy as long as `bytes`.
///
/// It fails as `decode` does; the structs before the fault have then been visited.
template <message_struct Message, class... Visitors>
KWIRE_FLATTEN constexpr decoded<scan_end> scan(bytes_view bytes, api_version version,
                                               Visitors&&... visitors) {
  return detail::scan_message<view_of<Message>, false>(bytes, 0, version, visitors...);
}

/// Does what `scan` does for a body of which only `start` is here, and `missing` more bytes are
/// not. If the message reaches into those, the outcome is `scan_end::cut`. Bytes that are wrong
/// whatever follows them give an error.
///
/// A visitor whose last parameter is a `scan_extent` also gets the structs in which the cut falls.
/// Their later fields are at their defaults. The array in which it falls has its whole elements,
/// and bytes or records have their start. Views borrow from `start`.
template <message_struct Message, class... Visitors>
constexpr decoded<scan_end> scan_prefix(bytes_view start, std::size_t missing, api_version version,
                                        Visitors&&... visitors) {
  // No message is longer, and sums of sizes must not wrap.
  if (missing > INT32_MAX) missing = INT32_MAX;
  return detail::scan_message<view_of<Message>, true>(start, missing, version, visitors...);
}

}  // namespace KWIRE_NAMESPACE
