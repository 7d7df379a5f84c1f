// The released names of protocol. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/protocol/advertise.hpp>
#include <kwire/protocol/api_range.hpp>
#include <kwire/protocol/client_connection.hpp>
#include <kwire/protocol/dispatch.hpp>
#include <kwire/protocol/encode_frames.hpp>
#include <kwire/protocol/error_response.hpp>
#include <kwire/protocol/frame.hpp>
#include <kwire/protocol/frame_reader.hpp>
#include <kwire/protocol/header.hpp>
#include <kwire/protocol/negotiation.hpp>
#include <kwire/protocol/parse.hpp>
#include <kwire/protocol/request_tracker.hpp>

namespace released_protocol {

using kwire::answer_api_versions;
using kwire::api_range;
using kwire::bare_sasl_token;
using kwire::check_offered;
using kwire::client_connection;
using kwire::connection_settings;
using kwire::decode_body;
using kwire::dispatch;
using kwire::encode_error_response;
using kwire::encode_frame;
using kwire::encode_request;
using kwire::encode_response;
using kwire::error_response;
using kwire::expects_response;
using kwire::frame_prefix_size;
using kwire::frame_reader;
using kwire::is_known;
using kwire::negotiated_versions;
using kwire::parse_request;
using kwire::parse_response;
using kwire::read_frame;
using kwire::reply_to;
using kwire::request_frame;
using kwire::request_header;
using kwire::request_header_version;
using kwire::request_tracker;
using kwire::response_frame;
using kwire::response_header;
using kwire::response_header_version;
using kwire::version_negotiation;
using kwire::versions_of;

struct names_in_api_range : kwire::api_range {
  using kwire::api_range::key;
  using kwire::api_range::versions;
};

struct names_in_client_connection : kwire::client_connection {
  using kwire::client_connection::consume_output;
  using kwire::client_connection::input;
  using kwire::client_connection::next_response;
  using kwire::client_connection::output;
  using kwire::client_connection::ready;
  using kwire::client_connection::send;
  using kwire::client_connection::send_bare_sasl_token;
  using kwire::client_connection::take_output;
  using kwire::client_connection::versions;
  using kwire::client_connection::waiting;
};

struct names_in_connection_settings : kwire::connection_settings {
  using kwire::connection_settings::client_id;
  using kwire::connection_settings::client_software_name;
  using kwire::connection_settings::client_software_version;
  using kwire::connection_settings::limits;
};

struct names_in_frame_reader : kwire::frame_reader {
  using kwire::frame_reader::capacity;
  using kwire::frame_reader::commit;
  using kwire::frame_reader::feed;
  using kwire::frame_reader::finish;
  using kwire::frame_reader::next;
  using kwire::frame_reader::position;
  using kwire::frame_reader::prepare;
  using kwire::frame_reader::unread;
};

struct names_in_negotiated_versions : kwire::negotiated_versions {
  using kwire::negotiated_versions::common;
  using kwire::negotiated_versions::highest;
};

struct names_in_request_frame : kwire::request_frame {
  using kwire::request_frame::body;
  using kwire::request_frame::header;
};

struct names_in_request_header : kwire::request_header {
  using kwire::request_header::client_id;
  using kwire::request_header::correlation_id;
  using kwire::request_header::key;
  using kwire::request_header::unknown_tags;
  using kwire::request_header::version;
};

struct names_in_request_tracker : kwire::request_tracker {
  using kwire::request_tracker::match;
  using kwire::request_tracker::sent;
  using kwire::request_tracker::sent_bare_sasl_token;
  using kwire::request_tracker::waiting;
};

struct names_in_response_frame : kwire::response_frame {
  using kwire::response_frame::body;
  using kwire::response_frame::header;
};

struct names_in_response_header : kwire::response_header {
  using kwire::response_header::correlation_id;
  using kwire::response_header::key;
  using kwire::response_header::unknown_tags;
  using kwire::response_header::version;
};

struct names_in_version_negotiation : kwire::version_negotiation {
  using kwire::version_negotiation::done;
  using kwire::version_negotiation::on_response;
  using kwire::version_negotiation::request_version;
  using kwire::version_negotiation::versions;
};

}
