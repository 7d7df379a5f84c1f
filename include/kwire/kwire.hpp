// Every format that Kafka has. The rules and the opt-in edges are included by name.
#pragma once

#include <kwire/checksum/crc32.hpp>
#include <kwire/checksum/crc32c.hpp>
#include <kwire/messages/all.hpp>
#include <kwire/protocol/advertise.hpp>
#include <kwire/protocol/client_connection.hpp>
#include <kwire/protocol/dispatch.hpp>
#include <kwire/protocol/encode_frames.hpp>
#include <kwire/protocol/error_response.hpp>
#include <kwire/protocol/frame_reader.hpp>
#include <kwire/record/record_reader.hpp>
#include <kwire/record/rewrite.hpp>
#include <kwire/record/validate.hpp>
#include <kwire/schema/to_json.hpp>
