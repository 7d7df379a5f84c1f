// ApiVersions: what a broker offers, and whether it is the one that the client meant to reach.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include <kwire/broker/detail/context.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/protocol/advertise.hpp>
#include <kwire/protocol/parse.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Letters and digits, with dots and dashes between them.
constexpr bool is_software_label(std::string_view text) noexcept {
  const auto is_alphanumeric = [](char symbol) {
    return (symbol >= '0' && symbol <= '9') || (symbol >= 'a' && symbol <= 'z') ||
           (symbol >= 'A' && symbol <= 'Z');
  };
  const auto is_allowed = [&](char symbol) {
    return is_alphanumeric(symbol) || symbol == '.' || symbol == '-';
  };
  return !text.empty() && is_alphanumeric(text.front()) && is_alphanumeric(text.back()) &&
         all_of(text, is_allowed);
}

/// For v3 and later.
inline error_code check_versions_request(const broker_settings& settings,
                                         const api_versions_request_view& request) noexcept {
  if (!is_software_label(request.client_software_name) ||
      !is_software_label(request.client_software_version) ||
      request.cluster_id.has_value() != (request.node_id != -1)) {
    return error_code::invalid_request;
  }
  if (!request.cluster_id) return error_code::none;
  const bool is_for_us =
      *request.cluster_id == settings.cluster_id && request.node_id == settings.node_id;
  return is_for_us ? error_code::none : error_code::rebootstrap_required;
}

inline api_versions_response broker_features(const broker_settings& settings) {
  api_versions_response features{.finalized_features_epoch = 0};
  const auto add = [&features](const char* name, std::int16_t highest, std::int16_t level) {
    // Clients before v4 cannot take a feature whose lowest level is 0.
    features.supported_features.push_back({name, 1, highest});
    if (level > 0) features.finalized_features.push_back({name, level, level});
  };
  add("group.version", 1, 1);
  add("transaction.version", 2, settings.transaction_version);
  return features;
}

/// After an error, nothing has been sent.
inline result<> answer_versions_request(broker_context& context, const reply_address& reply,
                                        const request_frame& frame,
                                        std::span<const api_range> offered) {
  if (reply.is_at_least(3) && check_offered(offered, frame.header)) {
    const auto request = decode_body<api_versions_request_view>(frame);
    if (!request) return request.error();
    const error_code code = check_versions_request(context.settings, *request);
    if (code != error_code::none) {
      context.respond(reply, api_versions_response{.error_code = code});
      return {};
    }
  }
  broker_response response;
  const auto written =
      answer_api_versions(response.bytes, frame.header, offered, broker_features(context.settings));
  if (!written) return written.error();
  context.send(reply, std::move(response));
  return {};
}

}  // namespace KWIRE_NAMESPACE::detail
