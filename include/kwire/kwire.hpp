// Every format that Kafka has. The rules and the opt-in edges are included by name.
#pragma once

#include <kwire/checksum/crc32.hpp>
#include <kwire/checksum/crc32c.hpp>
#include <kwire/log/checkpoints.hpp>
#include <kwire/log/clean_shutdown.hpp>
#include <kwire/log/file_names.hpp>
#include <kwire/log/index.hpp>
#include <kwire/log/meta_properties.hpp>
#include <kwire/log/partition_metadata.hpp>
#include <kwire/log/producer_snapshot.hpp>
#include <kwire/log/quorum_state.hpp>
#include <kwire/messages/all.hpp>
#include <kwire/messages/kraft_control.hpp>
#include <kwire/protocol/advertise.hpp>
#include <kwire/protocol/client_connection.hpp>
#include <kwire/protocol/dispatch.hpp>
#include <kwire/protocol/encode_frames.hpp>
#include <kwire/protocol/error_response.hpp>
#include <kwire/protocol/frame_reader.hpp>
#include <kwire/record/accept.hpp>
#include <kwire/record/record_reader.hpp>
#include <kwire/record/rewrite.hpp>
#include <kwire/schema/to_json.hpp>
#include <kwire/state/consumer_protocol.hpp>
#include <kwire/state/internal_topics.hpp>
