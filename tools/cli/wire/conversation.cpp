// Correlation ids, acks=0, and the tokens after SaslHandshake v0.
#include "wire/conversation.hpp"

#include <algorithm>

#include <kwire/protocol/request_tracker.hpp>
#include <kwire/schema/to_json.hpp>

#include "wire/big_endian.hpp"

namespace kwire::cli {

namespace {

/// Keeps memory flat when only one direction was recorded.
constexpr std::size_t max_waiting = 4096;

bool is_sound(const request_frame& request) {
  const auto& [header, body] = request;
  const struct_info* info = find_body(header.key, header.version, direction::request);
  return info != nullptr && check_encoded(*info, body, header.version);
}

}  // namespace

result<> conversation::on_request(bytes_view frame) {
  const result<request_frame> request = parse_request(frame);
  // How many tokens there are depends on the mechanism, but none reads as a whole request.
  if (sends_sasl_tokens_ && !(request && is_sound(*request))) {
    awaits_sasl_token_ = true;
    printer_.print_bare(frame, direction::request, "saslToken", context);
    return {};
  }
  if (!request) return request.error();

  const request_header& header = request->header;
  sends_sasl_tokens_ = header.key == api_key::sasl_handshake && header.version.value == 0;
  if (expects_response(*request)) {
    if (waiting_.size() == max_waiting) waiting_.pop_front();
    waiting_.push_back({header.key, header.version, header.correlation_id});
  }
  return printer_.print(frame, *request, context);
}

result<> conversation::on_response(bytes_view frame) {
  const auto found = find_request(frame);
  if (found != waiting_.end()) {
    const pending request = *found;
    waiting_.erase(waiting_.begin(), std::next(found));
    if (request.key != api_key::sasl_handshake) awaits_sasl_token_ = false;
    const auto response = parse_response(frame, request.key, request.version);
    return response ? printer_.print(frame, *response, context) : response.error();
  }
  if (awaits_sasl_token_) {
    awaits_sasl_token_ = sends_sasl_tokens_;
    printer_.print_bare(frame, direction::response, "saslToken", context);
    return {};
  }
  if (frame.size() < sizeof(std::int32_t))
    return error(errc::truncated, "a response of {} bytes has no header", frame.size()).at(0);
  return error(errc::unexpected_response, "no waiting request has correlation id {}",
               big_endian_at<std::int32_t>(frame, 0))
      .at(0);
}

bool conversation::awaits(bytes_view frame) const {
  return find_request(frame) != waiting_.end();
}

bool conversation::answers(bytes_view response, bytes_view request) {
  constexpr std::size_t id_size = 4;
  constexpr std::size_t id_position = 4;
  return request.size() >= id_position + id_size &&
         response.starts_with(request.substr(id_position, id_size));
}

auto conversation::find_request(bytes_view response) const -> std::list<pending>::const_iterator {
  if (response.size() < sizeof(std::int32_t)) return waiting_.end();
  const auto id = big_endian_at<std::int32_t>(response, 0);
  return std::find_if(waiting_.begin(), waiting_.end(),
                      [id](const pending& request) { return request.correlation_id == id; });
}

}  // namespace kwire::cli
