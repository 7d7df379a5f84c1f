// The response that refuses a request, for every API.
#pragma once

#include <cstddef>

#include <kwire/protocol/detail/error_body_writer.hpp>
#include <kwire/protocol/encode_frames.hpp>
#include <kwire/protocol/request_tracker.hpp>

namespace KWIRE_NAMESPACE {

/// Writes the whole frame that refuses `request`, and returns its size. As in Kafka, the code goes
/// at the top, or to each topic, partition or group, wherever that version's clients look.
/// `message` goes wherever the response has a place for one. It compiles no codec. It fails if the
/// request is unknown or malformed, or if the answer would pass `bounds`. For Produce with acks=0
/// it writes nothing: close the connection instead. For an ApiVersions request that is too new, use
/// `answer_api_versions`.
template <byte_output Out>
result<std::size_t> encode_error_response(Out&& out, const request_frame& request, error_code code,
                                          nullable<any_bytes> message = {},
                                          const limits& bounds = {}) {
  if (!expects_response(request)) return std::size_t{0};
  const result<byte_buffer> body =
      detail::error_body_writer(request, code, message, bounds).write();
  if (!body) return body.error();
  return encode_response(out, response_frame{reply_to(request.header), *body});
}

/// The response that refuses `request` with `code`, as an owning message to add to before it is
/// sent. The code and `message` go wherever that version's clients look. It fails if `version`
/// cannot carry the request, or if the answer would pass `bounds`.
template <request_message Request>
result<response_to<owning_of<Request>>> error_response(const Request& request, api_version version,
                                                       error_code code,
                                                       nullable<any_bytes> message = {},
                                                       const limits& bounds = {}) {
  byte_buffer bytes;
  if (auto encoded = encode(bytes, request, version); !encoded) return encoded.error();
  const request_frame frame{{.key = key_of<Request>, .version = version}, bytes};
  const result<byte_buffer> body = detail::error_body_writer(frame, code, message, bounds).write();
  if (!body) return body.error();
  return decode<response_to<owning_of<Request>>>(*body, version, bounds);
}

}  // namespace KWIRE_NAMESPACE
