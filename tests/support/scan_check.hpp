// Compares what a scan delivers with what `decode` gives. The tests and a fuzz target share it.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/schema/codec.hpp>
#include <kwire/schema/scan.hpp>

namespace kwire::test {

/// One struct, without the insides of the structs in it.
struct seen_struct {
  const struct_info* info = nullptr;
  bool is_whole = true;
  bool is_default = false;
  std::vector<std::string> values = {};  ///< One for each field, and then the unknown tags.
  std::vector<bool> has = {};

  friend bool operator==(const seen_struct&, const seen_struct&) = default;
};

struct scan_trace {
  std::vector<seen_struct> structs;
  decoded<scan_end> outcome = scan_end::whole;
};

/// The start of a value is spelt as the start of the whole value's text.
template <class T>
KWIRE_NOINLINE std::string shallow_text(const T& value) {
  if constexpr (detail::optional_member<T>) {
    return value.has_value() ? "+" + shallow_text(*value) : "null";
  } else if constexpr (detail::fixed_member<T>) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  } else if constexpr (detail::bytes_member<T>) {
    return std::string(detail::bytes_of(value));
  } else if constexpr (message_struct<T>) {
    return "struct";
  } else if constexpr (detail::tag_element<T>) {
    return std::to_string(value.tag) + ':' + std::string(value.data);
  } else {
    std::string text;
    for (const auto& element : value) text += shallow_text(element) + ',';
    return text;
  }
}

template <class T, auto... Member>
KWIRE_NOINLINE void add_seen(scan_trace& trace, const T& value, scan_extent extent,
                             detail::member_list<Member...> /*members*/) {
  const auto values_of = [](const T& each) -> std::vector<std::string> {
    return {shallow_text(each.*Member)..., shallow_text(each.unknown_tags)};
  };
  trace.structs.push_back({&info_of<T>,
                           extent.is_whole(),
                           values_of(value) == values_of(T{}),
                           values_of(value),
                           {extent.has(Member)..., extent.is_whole()}});
}

/// In the order of a scan: inner structs first, and tagged ones after their siblings.
template <class T>
void add_decoded(scan_trace& trace, const T& value) {
  for (const bool is_tagged : {false, true}) {
    for_each_field(value, [&](const field_info& field, const auto& member) {
      if (field.is_tagged() != is_tagged) return;
      detail::visit_contents(member, [&]<class Inner>([[maybe_unused]] const Inner& inner) {
        if constexpr (message_struct<Inner>) add_decoded(trace, inner);
      });
    });
  }
  add_seen(trace, value, {}, detail::members_of<T>{});
}

enum class way_to_read { by_decode, by_scan, by_scan_prefix };

template <class Message>
scan_trace trace_of(way_to_read way, bytes_view bytes, std::size_t missing, api_version version) {
  scan_trace trace;
  const auto note = [&trace]<class T>(const T& value, scan_extent extent) {
    add_seen(trace, value, extent, detail::members_of<T>{});
  };
  if (way == way_to_read::by_scan) {
    trace.outcome = scan<Message>(bytes, version, note);
  } else if (way == way_to_read::by_scan_prefix) {
    trace.outcome = scan_prefix<Message>(bytes, missing, version, note);
  } else if (const auto message = decode<view_of<Message>>(bytes, version)) {
    add_decoded(trace, *message);
    detail::decoded_access::spare_bytes(trace.outcome) = message.spare_bytes();
  } else {
    trace.outcome = message.error();
  }
  return trace;
}

/// Each `find_` function says what is wrong, or gives nothing.
class scan_check {
 public:
  using tracer = scan_trace (*)(way_to_read, bytes_view, std::size_t, api_version);

  /// `bytes` may be malformed, and must outlive the check.
  scan_check(tracer trace, bytes_view bytes, api_version version)
      : trace_(trace),
        bytes_(bytes),
        version_(version),
        whole_(trace(way_to_read::by_scan_prefix, bytes, 0, version)) {}

  [[nodiscard]] std::string find_difference_from_decode() const {
    const scan_trace wanted = trace_(way_to_read::by_decode, bytes_, 0, version_);
    for (const scan_trace& got : {trace_(way_to_read::by_scan, bytes_, 0, version_), whole_}) {
      if (text_of(got.outcome) != text_of(wanted.outcome))
        return "a scan gives " + text_of(got.outcome) + ", and decode " + text_of(wanted.outcome);
      if (wanted.outcome && without_defaults(got) != without_defaults(wanted))
        return "a scan delivers other structs than decode";
    }
    return "";
  }

  [[nodiscard]] std::string find_fault_in_prefix(std::size_t size) const {
    // With nothing after it, so that ASan sees any overrun.
    const std::vector<char> start(bytes_.data(), bytes_.data() + size);
    const std::size_t missing = bytes_.size() - size;
    const scan_trace part = trace_(way_to_read::by_scan_prefix, start, missing, version_);
    if (!whole_.outcome) {
      const bool is_taken_for_sound = part.outcome && *part.outcome == scan_end::whole;
      return is_taken_for_sound ? "the start of bad bytes is a whole message" : "";
    }
    if (!part.outcome) return "the start of a message is refused: " + text_of(part.outcome);
    if ((*part.outcome == scan_end::cut) != (missing > whole_.outcome.spare_bytes()))
      return "the outcome does not tell whether the message is cut";
    if (part.structs.empty() || part.structs.back().info != whole_.structs.back().info)
      return "the message itself is not delivered";

    auto next = whole_.structs.begin();
    for (const seen_struct& seen : part.structs) {
      while (!seen.is_whole && next != whole_.structs.end() && next->info != seen.info) ++next;
      if (next == whole_.structs.end() || !is_start_of(seen, *next))
        return "a " + std::string(seen.info->name) + " is not as in the whole message";
      ++next;
    }
    const auto delivered = std::ranges::count(part.structs, true, &seen_struct::is_whole);
    return delivered < count_whole_structs(start, missing) ? "a whole struct is left out" : "";
  }

 private:
  static std::string text_of(const decoded<scan_end>& outcome) {
    if (!outcome) return outcome.error().message();
    if (*outcome != scan_end::whole) return "an early end";
    return std::to_string(outcome.spare_bytes()) + " spare bytes";
  }

  /// A decoded message does not tell whether such a struct was on the wire.
  static std::vector<seen_struct> without_defaults(scan_trace trace) {
    std::erase_if(trace.structs, [](const seen_struct& seen) { return seen.is_default; });
    return trace.structs;
  }

  static bool is_start_of(const seen_struct& seen, const seen_struct& whole) {
    if (seen.is_whole) return seen == whole;
    for (std::size_t i = 0; i < seen.info->fields.size(); ++i) {
      if (seen.has[i] && seen.values[i] != whole.values[i]) return false;
      const bool has_contents = seen.values[i].size() > 1 && seen.values[i] != "null";
      const field_info& field = seen.info->fields[i];
      const bool may_be_partial = field.is_array || field.type == field_type::records;
      if (may_be_partial && has_contents && !whole.values[i].starts_with(seen.values[i]))
        return false;
    }
    return true;
  }

  /// By the run-time tables. Tags are delivered only once all of their section is there.
  [[nodiscard]] std::ptrdiff_t count_whole_structs(bytes_view start, std::size_t missing) const {
    struct counter : detail::wire_listener {
      void begin_struct(const struct_info& /*info*/) { is_in_tags.push_back(false); }
      void begin_field(const field_info& field) { is_in_tags.back() = field.is_tagged(); }
      void end_struct(const struct_info& /*info*/) {
        is_in_tags.pop_back();
        if (std::ranges::count(is_in_tags, true) == 0) ++count;
      }
      std::vector<bool> is_in_tags;
      std::ptrdiff_t count = 0;
    } structs;
    const struct_info& info = *whole_.structs.back().info;
    detail::wire_walker walker(start, version_, info.flexible_versions.contains(version_), structs);
    walker.expect_missing(missing);
    walker.walk_struct(info);
    return structs.count;
  }

  tracer trace_;
  bytes_view bytes_;
  api_version version_;
  scan_trace whole_;
};

}  // namespace kwire::test
