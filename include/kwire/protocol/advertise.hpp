// The server's side of agreeing on versions.
#pragma once

#include <cstddef>
#include <span>

#include <kwire/messages/api_versions.hpp>
#include <kwire/protocol/api_range.hpp>
#include <kwire/protocol/encode_frames.hpp>

namespace KWIRE_NAMESPACE {

/// Checks that a request is within the ranges that a server speaks, or gives errc::unsupported_api
/// or errc::unsupported_version. Kafka closes the connection on one that is not, unless it is
/// ApiVersions.
constexpr result<> check_offered(std::span<const api_range> offered,
                                 const request_header& request) noexcept {
  const version_range versions = versions_of(offered, request.key);
  if (versions.contains(request.version)) return {};
  if (versions.empty()) return error(errc::unsupported_api, "API {} is not offered", request.key);
  return error(errc::unsupported_version, "version {} of API {} is not offered",
               request.version.value, request.key);
}

/// Writes the whole response to an ApiVersions request, whose body need not be decoded, and returns
/// its size. It fails as `encode_response` does, and aborts unless `offered` names ApiVersions too.
/// A request outside that range gets what clients expect: a v0 body with UNSUPPORTED_VERSION and
/// that range alone. `response` may bring features or a throttle time.
template <message_output Out, class Response = api_versions_response>
constexpr result<std::size_t> answer_api_versions(Out&& out, const request_header& request,
                                                  std::span<const api_range> offered,
                                                  Response response = {}) {
  const version_range askable = versions_of(offered, api_key::api_versions);
  detail::precondition(!askable.empty(), "a server must offer ApiVersions");
  response_header header = reply_to(request);
  const bool is_refused = !askable.contains(request.version);
  if (is_refused) {
    header.version = api_version{0};
    response = {.error_code = error_code::unsupported_version};
  }
  for (const api_range& range : offered) {
    if (is_refused && range.key != api_key::api_versions) continue;
    response.api_keys.push_back({.api_key = range.key,
                                 .min_version = range.versions.min,
                                 .max_version = range.versions.max});
  }
  return encode_response(out, header, response);
}

}  // namespace KWIRE_NAMESPACE
