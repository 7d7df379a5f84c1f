// Both ends of a connection, which speak any versions and are cut off at any byte.
#include <kwire/cluster/exchange.hpp>
#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/protocol/advertise.hpp>

#include "bodies.hpp"
#include "script.hpp"

namespace kwire::fuzz {
namespace {

class session : public script {
 public:
  explicit session(bytes_view input)
      : script(input),
        ours_{{api_key::api_versions, 0, version_below(5)}, metadata_cache::apis[0]},
        offered_{{api_key::api_versions, 0, version_below(5)},
                 {is_rare() ? api_key::fetch : api_key::metadata, 0, version_below(16)}},
        connection_(ours_) {
    cache_.add_topic("");  // The name that a sample has most often.
  }

  void step() {
    let_time_pass(cache_.next_deadline());
    must(send_requests(cache_, 1, connection_, now), "a part's request can be sent");
    if (connection_.ready() && connection_.waiting() == 0 && is_rare()) {
      must(connection_.send_bare_sasl_token(token), "a token can be sent");
    }
    carry_requests();
    const std::string_view piece = responses_.view().substr(0, next());
    connection_.input().feed(piece);
    responses_.erase_front(piece.size());
    while (const auto response = must(connection_.next_response(), "our two ends agree")) {
      if (response->header.key == bare_sasl_token) {
        require(response->body == token, "a token's answer comes whole");
      } else {
        require(is_response_for(cache_, *response), "a response finds its part");
        must(receive_response(cache_, 1, *response, now), "any valid response is taken");
      }
    }
  }

 private:
  static constexpr bytes_view token = "token";

  std::int16_t version_below(int end) { return static_cast<std::int16_t>(next() % end); }

  void carry_requests() {
    byte_buffer written(connection_.output().substr(0, next()));
    if (is_rare()) {
      connection_.take_output(written);
    } else {
      connection_.consume_output(written.size());
    }
    requests_.feed(written);
    while (const auto frame = must(requests_.next(), "a client writes frames")) answer(*frame);
  }

  void answer(bytes_view frame) {
    if (frame == token) {
      must(encode_frame(responses_, token), "a token can be answered");
      return;
    }
    const request_header header = must(parse_request(frame), "a request has a header").header;
    if (const auto offered = check_offered(offered_, header); !accepted(offered, frame)) {
      require(header.key == api_key::api_versions, "a client asks only for what is offered");
    }
    if (header.key == api_key::api_versions) {
      must(answer_api_versions(responses_, header, offered_), "versions can be offered");
      return;
    }
    const std::string body = sample_body(info_of<metadata_response>, header.version, next());
    must(encode_response(responses_, response_frame{reply_to(header), body}), "it is answered");
  }

  api_range ours_[2];
  api_range offered_[2];
  client_connection connection_;
  metadata_cache cache_;
  frame_reader requests_;
  byte_buffer responses_;
};

void check_session(bytes_view input) {
  for (session both(input); !both.has_ended();) both.step();
}

const registration session_target({"session", check_session, script_seeds});

}  // namespace
}  // namespace kwire::fuzz
