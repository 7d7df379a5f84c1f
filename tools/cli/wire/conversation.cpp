// Correlation ids, acks=0, and the tokens after SaslHandshake v0.
#include "wire/conversation.hpp"

#include <algorithm>
#include <utility>

#include <kwire/protocol/request_tracker.hpp>

#include "wire/big_endian.hpp"
#include "wire/cut_body.hpp"

namespace kwire::cli {

namespace {

// These keep memory flat when only one direction was recorded.
constexpr std::size_t max_waiting = 4096;
constexpr std::size_t max_waiting_memory = std::size_t{16} << 20;

bool is_sound(const request_frame& request, std::size_t missing) {
  const auto& [header, body] = request;
  const struct_info* info = find_body(header.key, header.version, direction::request);
  return info != nullptr && is_sound_so_far(*info, header.version, {body, missing});
}

bool is_cut_in_header(captured_bytes frame, const auto& parsed) {
  return !parsed && frame.is_cut() && parsed.error().code() == errc::truncated;
}

/// A header that is cut in its client id or its tags still says what was asked.
result<request_frame> parse_captured_request(captured_bytes frame) {
  constexpr std::size_t numbers_size = 8;
  result<request_frame> request = parse_request(frame.start);
  if (!is_cut_in_header(frame, request) || frame.start.size() < numbers_size) return request;
  return request_frame{{api_key{big_endian_at<std::int16_t>(frame.start, 0)},
                        api_version{big_endian_at<std::int16_t>(frame.start, 2)},
                        big_endian_at<std::int32_t>(frame.start, 4)}};
}

}  // namespace

result<> conversation::on_request(captured_bytes frame) {
  const result<request_frame> request = parse_captured_request(frame);
  // How many tokens there are depends on the mechanism, but none reads as a whole request.
  if (sends_sasl_tokens_ && !(request && is_sound(*request, frame.missing))) {
    awaits_sasl_token_ = true;
    printer_.print_bare(frame, direction::request, "saslToken", context);
    return {};
  }
  if (!request) return request.error();

  const request_header& header = request->header;
  sends_sasl_tokens_ = header.key == api_key::sasl_handshake && header.version.value == 0;
  pending asked{header.key, header.version, header.correlation_id, {}};
  const result<> printed = printer_.print(frame, *request, context, asked.facts);
  if (expects_response(*request)) remember(std::move(asked));
  return printed;
}

result<> conversation::on_response(captured_bytes frame) {
  const auto found = find_request(frame.start);
  if (found != waiting_.end()) {
    forget_before(found);
    const pending request = take_oldest();
    if (request.key != api_key::sasl_handshake) awaits_sasl_token_ = false;
    auto response = parse_response(frame.start, request.key, request.version);
    if (is_cut_in_header(frame, response))
      response = response_frame{{request.key, request.version, request.correlation_id}};
    return response ? printer_.print(frame, *response, context, &request.facts) : response.error();
  }
  if (awaits_sasl_token_) {
    awaits_sasl_token_ = sends_sasl_tokens_;
    printer_.print_bare(frame, direction::response, "saslToken", context);
    return {};
  }
  if (frame.start.size() < sizeof(std::int32_t))
    return error(errc::truncated, "a response of {} bytes has no header", frame.size()).at(0);
  return error(errc::unexpected_response, "no waiting request has correlation id {}",
               big_endian_at<std::int32_t>(frame.start, 0))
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

std::size_t conversation::pending::memory() const {
  std::size_t bytes = sizeof(pending) + (facts.client_id ? facts.client_id->size() : 0);
  for (const std::string& topic : facts.topics) bytes += sizeof(std::string) + topic.size();
  return bytes;
}

void conversation::remember(pending request) {
  while (waiting_.size() == max_waiting || memory_ > max_waiting_memory) take_oldest();
  memory_ += request.memory();
  waiting_.push_back(std::move(request));
}

void conversation::forget_before(std::list<pending>::const_iterator kept) {
  while (waiting_.begin() != kept) take_oldest();
}

auto conversation::take_oldest() -> pending {
  pending oldest = std::move(waiting_.front());
  waiting_.pop_front();
  memory_ -= oldest.memory();
  return oldest;
}

auto conversation::find_request(bytes_view response) const -> std::list<pending>::const_iterator {
  if (response.size() < sizeof(std::int32_t)) return waiting_.end();
  const auto id = big_endian_at<std::int32_t>(response, 0);
  return std::find_if(waiting_.begin(), waiting_.end(),
                      [id](const pending& request) { return request.correlation_id == id; });
}

}  // namespace kwire::cli
