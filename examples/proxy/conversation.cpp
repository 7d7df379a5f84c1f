#include "conversation.hpp"

#include <cstdint>
#include <vector>

#include <kwire/messages/describe_cluster.hpp>
#include <kwire/messages/fetch.hpp>
#include <kwire/messages/find_coordinator.hpp>
#include <kwire/messages/metadata.hpp>
#include <kwire/messages/produce.hpp>
#include <kwire/messages/sasl_handshake.hpp>
#include <kwire/messages/share_acknowledge.hpp>
#include <kwire/messages/share_fetch.hpp>
#include <kwire/protocol/advertise.hpp>
#include <kwire/protocol/dispatch.hpp>

namespace proxy {
namespace {

using kwire::api_key;

/// All can be changed in place, yet the records are not copied.
struct editable_form : kwire::owning_form {
  using records = kwire::bytes_view;
};

template <class Message>
using editable = kwire::in_form<Message, editable_form>;

kwire::result<> status_of(const kwire::result<std::size_t>& written) {
  return written ? kwire::result<>() : written.error();
}

bool is_edited(api_key key) {
  return !kwire::versions_of(edited_apis, key).empty();
}

/// Most traffic is of these two, and their older versions need not be decoded at all.
bool holds_no_address(const kwire::response_header& header) {
  if (header.key == api_key::produce) {
    return !can_hold_address(kwire::info_of<kwire::produce_response>, header.version);
  }
  return header.key == api_key::fetch &&
         !can_hold_address(kwire::info_of<kwire::fetch_response>, header.version);
}

kwire::result<> narrow_offers(const kwire::response_frame& frame, kwire::byte_buffer& out) {
  auto response = kwire::decode_body<kwire::api_versions_response>(frame);
  if (!response) return response.error();
  for (auto& offer : response->api_keys) {
    if (!is_edited(offer.api_key)) continue;
    const kwire::version_range both = kwire::intersect(
        {offer.min_version, offer.max_version}, kwire::versions_of(edited_apis, offer.api_key));
    offer.min_version = both.min;
    offer.max_version = both.max;
  }
  std::erase_if(response->api_keys, [](const auto& offer) { return offer.max_version < 0; });
  return status_of(kwire::encode_response(out, frame.header, *response));
}

}  // namespace

/// Nothing marks the last token. But a request starts with the high byte of its key, which is 0,
/// and in each of Kafka's mechanisms only the first token can start so.
bool conversation::is_token(kwire::bytes_view frame) {
  if (tokens_ == bare_tokens::first) {
    tracker_.sent_bare_sasl_token();
    tokens_ = bare_tokens::more;
  } else if (frame.starts_with('\0')) {
    tokens_ = bare_tokens::none;
  }
  return tokens_ == bare_tokens::more;
}

kwire::result<> conversation::pass_request(kwire::bytes_view frame, kwire::byte_buffer& out) {
  if (is_token(frame)) return status_of(kwire::encode_frame(out, frame));
  auto request = kwire::parse_request(frame);
  if (!request) return request.error();
  kwire::request_header& header = request->header;

  const kwire::result<> offered = kwire::check_offered(edited_apis, header);
  if (!offered && is_edited(header.key)) {
    if (header.key != api_key::api_versions) return offered;
    // A version that no broker has: its refusal comes in turn, and in the layout of v0.
    header.version = kwire::api_version{INT16_MAX};
  }
  tracker_.sent(*request);

  if (header.key != api_key::produce || !editor_.stamps()) {
    return status_of(kwire::encode_request(out, *request));
  }
  auto produce = kwire::decode_body<editable<kwire::produce_request>>(*request, bounds_);
  if (!produce) return produce.error();
  if (const auto stamped = editor_.stamp(*produce); !stamped) return stamped;
  return status_of(kwire::encode_request(out, header, *produce));
}

kwire::result<> conversation::pass_response(kwire::bytes_view frame, kwire::byte_buffer& out) {
  // Later tokens are not tracked, because Kerberos leaves its last one unanswered.
  if (tokens_ == bare_tokens::more && tracker_.waiting() == 0) {
    return status_of(kwire::encode_frame(out, frame));
  }
  const auto response = tracker_.match(frame);
  if (!response) return response.error();
  const kwire::response_header& header = response->header;

  if (header.key == api_key::api_versions) return narrow_offers(*response, out);
  if (is_edited(header.key)) return edit_response(*response, out);
  if (header.key == api_key::sasl_handshake && header.version.value == 0) {
    const auto handshake = kwire::decode_body<kwire::sasl_handshake_response_view>(*response);
    if (!handshake) return handshake.error();
    if (handshake->error_code == kwire::error_code::none) tokens_ = bare_tokens::first;
  }
  return status_of(kwire::encode_frame(out, frame));
}

kwire::result<> conversation::edit_response(const kwire::response_frame& response,
                                            kwire::byte_buffer& out) {
  const kwire::response_header& header = response.header;
  if (!editor_.redacts() && holds_no_address(header)) {
    return status_of(kwire::encode_response(out, response));
  }
  const auto edit = [&]<class Message>(const auto& /*header*/, Message& message) {
    bool has_changed = map_addresses(message, map_);
    constexpr api_key key = kwire::key_of<Message>;
    if constexpr (key == api_key::fetch || key == api_key::share_fetch) {
      if (editor_.redacts()) {
        if (const auto redacted = editor_.redact(message); !redacted) return redacted;
        has_changed = true;
      }
    }
    return status_of(has_changed ? kwire::encode_response(out, header, message)
                                 : kwire::encode_response(out, response));
  };
  return kwire::dispatch<
      editable<kwire::metadata_response>, editable<kwire::find_coordinator_response>,
      editable<kwire::describe_cluster_response>, editable<kwire::produce_response>,
      editable<kwire::fetch_response>, editable<kwire::share_fetch_response>,
      editable<kwire::share_acknowledge_response>>(response, edit, bounds_);
}

}  // namespace proxy
