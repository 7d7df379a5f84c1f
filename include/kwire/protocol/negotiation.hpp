// The client's side of agreeing on versions.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/messages/api_versions.hpp>
#include <kwire/protocol/api_range.hpp>
#include <kwire/protocol/parse.hpp>

namespace KWIRE_NAMESPACE {

/// For each API, the versions that both ends speak.
class negotiated_versions {
 public:
  /// Nothing is agreed.
  negotiated_versions() = default;

  /// Copies what it needs of the ranges that this program and its peer speak.
  negotiated_versions(std::span<const api_range> ours, std::span<const api_range> theirs)
      : ours_(ours.begin(), ours.end()) {
    for (const api_range& wanted : ours)
      theirs_.emplace_back(wanted.key, versions_of(theirs, wanted.key));
  }

  /// The versions of an API that both ends speak, which may be none.
  [[nodiscard]] version_range common(api_key key) const noexcept {
    return intersect(versions_of(ours_, key), versions_of(theirs_, key));
  }

  /// What is agreed for a program that speaks only `apis`, such as one part of a client.
  [[nodiscard]] negotiated_versions narrowed_to(std::span<const api_range> apis) const {
    negotiated_versions narrowed(apis, theirs_);
    narrowed.features_ = features_;
    return narrowed;
  }

  /// The level of one of the cluster's features, such as `transaction.version`, when the connection
  /// was made. It is 0 if the feature is off, or if ApiVersions was asked below v3.
  [[nodiscard]] std::int16_t feature_level(std::string_view name) const noexcept {
    for (const auto& [feature, level] : features_) {
      if (feature == name) return level;
    }
    return 0;
  }

  /// The highest version of an API that both ends speak. errc::unsupported_api if one of them lacks
  /// the API, and errc::unsupported_version if their ranges do not meet.
  result<api_version> highest(api_key key) const noexcept {
    if (const version_range both = common(key); !both.empty()) return api_version{both.max};
    const api_info* api = find_api(key);
    return api == nullptr ? why_none(key) : why_none(key).in(api->name.data());
  }

 private:
  friend class version_negotiation;

  [[nodiscard]] error why_none(api_key key) const noexcept {
    if (versions_of(ours_, key).empty()) {
      return {errc::unsupported_api, "this program names no versions of API {}", key};
    }
    const version_range offered = versions_of(theirs_, key);
    if (offered.empty()) return {errc::unsupported_api, "the peer does not offer API {}", key};
    return {errc::unsupported_version,
            "the peer offers versions {} to {}, and this program none of those", offered.min,
            offered.max};
  }

  std::vector<api_range> ours_;
  std::vector<api_range> theirs_;
  std::vector<std::pair<std::string, std::int16_t>> features_;
};

/// A client's side of agreeing on versions. Until `done()`, send an ApiVersions request at
/// `request_version()` and pass in its response.
class version_negotiation {
 public:
  /// Copies the ranges that this program speaks. If they have none for ApiVersions itself, it asks
  /// at v0, which every broker answers.
  explicit version_negotiation(std::span<const api_range> ours) : ours_(ours.begin(), ours.end()) {
    const version_range named = versions_of(ours, api_key::api_versions);
    askable_ = named.empty() ? version_range{0, 0} : named;
  }

  /// Whether the versions are agreed.
  [[nodiscard]] bool done() const noexcept { return done_; }
  /// The version at which to send the next ApiVersions request.
  [[nodiscard]] api_version request_version() const noexcept { return api_version{askable_.max}; }
  /// What was agreed: nothing until `done()`. The reference lasts as long as this object.
  [[nodiscard]] const negotiated_versions& versions() const noexcept { return versions_; }

  /// The code with which the broker has refused to name its versions, or `error_code::none`.
  [[nodiscard]] error_code refusal() const noexcept { return refusal_; }

  /// Takes the response to ApiVersions. If the broker refused its version, `request_version()` is
  /// then lower, so asking again always comes to an end. It fails on a malformed response, with
  /// errc::unsupported_version if there is no lower version, and with errc::refused for any other
  /// error code. It is a template so that only files that negotiate compile the decoder.
  template <class Response = api_versions_response_view>
  result<> on_response(const response_frame& frame) {
    const auto reply = decode_body<Response>(frame);
    if (!reply) {
      const bool is_refusal = frame.header.key == api_key::api_versions &&
                              detail::starts_with_version_error(frame.body);
      return is_refusal ? step_down(0) : reply.error();
    }

    std::vector<api_range> theirs;
    for (const auto& offer : reply->api_keys)
      theirs.emplace_back(offer.api_key, offer.min_version, offer.max_version);
    if (reply->error_code == error_code::unsupported_version) {
      const version_range offered = versions_of(theirs, api_key::api_versions);
      return step_down(offered.empty() ? std::int16_t{0} : offered.max);
    }
    if (reply->error_code != error_code::none) {
      refusal_ = reply->error_code;
      return error(errc::refused, "the broker answered ApiVersions with error code {}",
                   reply->error_code);
    }
    versions_ = negotiated_versions(ours_, theirs);
    for (const auto& feature : reply->finalized_features) {
      versions_.features_.emplace_back(std::string(feature.name), feature.max_version_level);
    }
    done_ = true;
    return {};
  }

 private:
  result<> step_down(std::int16_t offered) noexcept {
    // A broker that offers what it has just refused is asked at the lowest version.
    const std::int16_t next = offered < askable_.max ? offered : askable_.min;
    if (next < askable_.min || next >= askable_.max) {
      return error(errc::unsupported_version,
                   "the broker refuses ApiVersions v{}, and this program asks at none below v{}",
                   askable_.max, askable_.min);
    }
    askable_.max = next;
    return {};
  }

  std::vector<api_range> ours_;
  version_range askable_;
  negotiated_versions versions_;
  error_code refusal_ = error_code::none;
  bool done_ = false;
};

}  // namespace KWIRE_NAMESPACE
