// Finds out whether a response of any API reports a failure.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include <kwire/cluster/detail/failures.hpp>
#include <kwire/messages/api_traits.hpp>
#include <kwire/schema/visit.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

/// What one struct of a response says of itself.
struct error_report {
  error_code code = error_code::none;
  bool has_code = false;
  std::string_view name = {};
  std::optional<std::int32_t> partition = {};
  std::string_view words = {};

  template <class T>
  void note(const field_info& field, [[maybe_unused]] const T& member) {
    if constexpr (std::same_as<T, error_code>) {
      has_code = true;
      if (code == error_code::none) code = member;
    } else if constexpr (std::same_as<T, std::int32_t>) {
      if (field.name.starts_with("partition") || field.name == "index") {
        if (!partition) partition = member;
      }
    } else if constexpr (std::convertible_to<const T&, std::string_view>) {
      note_text(field, member);
    } else if constexpr (optional_member<T>) {
      if (member.has_value()) note(field, *member);
    }
  }

  void note_text(const field_info& field, std::string_view text) noexcept {
    const bool is_name =
        field.entity == entity_type::topic_name || field.entity == entity_type::group_id ||
        field.entity == entity_type::transactional_id || field.name == "resource_name" ||
        field.name == "user" || field.name == "key";
    if (is_name && name.empty()) name = text;
    if (field.name == "error_message") words = text;
  }

  /// Such as `orders-3`.
  [[nodiscard]] std::string subject() const {
    if (!partition || name.empty()) return std::string(name);
    return std::string(name) + '-' + std::to_string(*partition);
  }
};

/// Calls `visit(report, depth)` for each struct that has an error code, from the outside in.
template <class Struct, class Visit>
void for_each_error_report(const Struct& value, std::string_view outer_name, int depth,
                           Visit& visit) {
  error_report report;
  for_each_field(value,
                 [&](const field_info& field, const auto& each) { report.note(field, each); });
  if (report.name.empty()) report.name = outer_name;
  if (report.has_code) visit(report, depth);
  for_each_field(value, [&](const field_info& /*field*/, const auto& member) {
    visit_contents(member, [&]<class T>([[maybe_unused]] const T& inner) {
      if constexpr (message_struct<T>) for_each_error_report(inner, report.name, depth + 1, visit);
    });
  });
}

}  // namespace detail

/// The first error code that is set anywhere in a response, in any form, or nothing if all went
/// well. The error names the request, the topic, partition or group, and the broker's own words.
template <response_message Response>
[[nodiscard]] std::optional<client_error> first_error(const Response& response) {
  std::optional<client_error> first;
  auto keep_first = [&](const detail::error_report& report, int /*depth*/) {
    if (first || report.code == error_code::none) return;
    first = detail::request_failed(key_of<Response>, report.code, report.subject(), report.words);
  };
  detail::for_each_error_report(response, {}, 0, keep_first);
  return first;
}

}  // namespace KWIRE_NAMESPACE
