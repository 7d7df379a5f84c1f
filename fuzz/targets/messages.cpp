// The compiled codec in both forms, against the code that follows the run-time tables.
#include <kwire/messages/all.hpp>
#include <kwire/schema/to_json.hpp>

#include "bodies.hpp"

namespace kwire::fuzz {
namespace {

template <class Message>
void check_message(bytes_view body, api_version version) {
  const result<std::size_t> walked = check_encoded(info_of<Message>, body, version);
  const auto view = decode<view_of<Message>>(body, version);
  const auto owning = decode<Message>(body, version);
  require(view.has_value() == accepted(walked, body) && owning.has_value() == view.has_value(),
          "both forms accept what the tables do");

  Message reused;
  const std::string earlier = sample_body(info_of<Message>, version, 1);
  must(decode_into(reused, earlier, version), "a sample decodes");
  require(decode_into(reused, body, version).has_value() == view.has_value(), "reuse is the same");
  if (!walked) return;
  require(view.spare_bytes() == body.size() - *walked && owning.spare_bytes() == view.spare_bytes(),
          "all end at the same byte");
  require(*view == *owning && reused == *owning, "the forms agree, and reuse leaves no trace");

  byte_buffer from_view;
  byte_buffer from_owning;
  const std::size_t size = must(encode(from_view, *view, version), "a decoded view encodes");
  must(encode(from_owning, *owning, version), "a decoded message encodes");
  require(size == from_view.size() && from_view == from_owning, "both forms give the same bytes");
  require(through_json(info_of<Message>, version, body) == from_view.view(),
          "the tables give the same bytes");
  require(must(decode<Message>(from_view, version), "our bytes decode") == *owning,
          "what decodes, encodes and decodes to the same value");
}

template <class... Messages>
struct message_subjects {
  static constexpr const struct_info* tables[] = {&info_of<Messages>...};
  static constexpr void (*checks[])(bytes_view, api_version) = {check_message<Messages>...};
};

#ifdef KWIRE_FUZZ_ALL_MESSAGES
template <class... Requests>
using with_responses = message_subjects<Requests..., response_to<Requests>...>;
using subjects = all_requests<with_responses>;
#else
// Each message costs seconds to compile, and all are made by the same templates.
using subjects =
    message_subjects<fetch_request,                      // A tagged struct and a tagged string.
                     fetch_response,                     // Records, and a tagged array.
                     consumer_group_heartbeat_request,   // Nullable arrays, and one of strings.
                     consumer_group_heartbeat_response,  // A nullable struct.
                     alter_client_quotas_request,        // A float64 and booleans.
                     add_raft_voter_request,             // A uint16.
                     sasl_authenticate_request>;         // Bytes.
#endif

void check_messages(bytes_view input) {
  const table_input chosen(subjects::tables, input);
  subjects::checks[chosen.index](chosen.rest, chosen.version);
}

const registration messages_target(
    {"messages", check_messages, [] { return table_seeds(subjects::tables, 4); },
     [](std::string& input) { repair_table_input(subjects::tables, input); }});

}  // namespace
}  // namespace kwire::fuzz
