// The released names of core. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/core/base64.hpp>
#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/bytes.hpp>
#include <kwire/core/config.hpp>
#include <kwire/core/error.hpp>
#include <kwire/core/gather_list.hpp>
#include <kwire/core/limits.hpp>
#include <kwire/core/nullable.hpp>
#include <kwire/core/output.hpp>
#include <kwire/core/payload_view.hpp>
#include <kwire/core/result.hpp>
#include <kwire/core/uuid.hpp>

#ifndef KWIRE_VERSION_MAJOR
#error KWIRE_VERSION_MAJOR is gone
#endif
#ifndef KWIRE_VERSION_MINOR
#error KWIRE_VERSION_MINOR is gone
#endif
#ifndef KWIRE_VERSION_PATCH
#error KWIRE_VERSION_PATCH is gone
#endif
#ifndef KWIRE_VERSION_TEXT
#error KWIRE_VERSION_TEXT is gone
#endif

namespace released_core {

using kwire::any_bytes;
using kwire::byte_buffer;
using kwire::byte_output;
using kwire::bytes_view;
using kwire::decode_base64;
using kwire::empty;
using kwire::empty_t;
using kwire::errc;
using kwire::error;
using kwire::file_range;
using kwire::fixed_output;
using kwire::gather_list;
using kwire::growable_output;
using kwire::limits;
using kwire::null;
using kwire::nullable;
using kwire::parse_uuid;
using kwire::payload_view;
using kwire::result;
using kwire::static_text;
using kwire::to_string;
using kwire::uuid;

namespace names_in_errc {
using kwire::errc::bad_checksum;
using kwire::errc::bad_compression;
using kwire::errc::bad_count;
using kwire::errc::bad_length;
using kwire::errc::bad_magic;
using kwire::errc::bad_syntax;
using kwire::errc::bad_tag;
using kwire::errc::bad_value;
using kwire::errc::bad_varint;
using kwire::errc::io_failure;
using kwire::errc::limit_exceeded;
using kwire::errc::missing_codec;
using kwire::errc::need_more_bytes;
using kwire::errc::not_in_version;
using kwire::errc::output_too_small;
using kwire::errc::refused;
using kwire::errc::truncated;
using kwire::errc::unexpected_null;
using kwire::errc::unexpected_response;
using kwire::errc::unsupported_api;
using kwire::errc::unsupported_version;
}

struct names_in_byte_buffer : kwire::byte_buffer {
  using kwire::byte_buffer::append;
  using kwire::byte_buffer::begin;
  using kwire::byte_buffer::capacity;
  using kwire::byte_buffer::clear;
  using kwire::byte_buffer::data;
  using kwire::byte_buffer::empty;
  using kwire::byte_buffer::end;
  using kwire::byte_buffer::erase_front;
  using kwire::byte_buffer::reserve;
  using kwire::byte_buffer::resize;
  using kwire::byte_buffer::size;
  using kwire::byte_buffer::swap;
  using kwire::byte_buffer::value_type;
  using kwire::byte_buffer::view;
};

struct names_in_error : kwire::error {
  using kwire::error::at;
  using kwire::error::cause;
  using kwire::error::code;
  using kwire::error::field;
  using kwire::error::in;
  using kwire::error::message;
  using kwire::error::offset;
  using kwire::error::shifted_by;
};

struct names_in_file_range : kwire::file_range {
  using kwire::file_range::file;
  using kwire::file_range::offset;
  using kwire::file_range::size;
};

struct names_in_gather_list : kwire::gather_list {
  using kwire::gather_list::append;
  using kwire::gather_list::clear;
  using kwire::gather_list::consume;
  using kwire::gather_list::empty;
  using kwire::gather_list::for_each_piece;
  using kwire::gather_list::front;
  using kwire::gather_list::size;
  using kwire::gather_list::swap;
};

struct names_in_limits : kwire::limits {
  using kwire::limits::max_decompressed_size;
  using kwire::limits::max_frame_size;
  using kwire::limits::max_message_memory;
};

struct names_in_nullable_int : kwire::nullable<int> {
  using kwire::nullable<int>::emplace;
  using kwire::nullable<int>::has_value;
  using kwire::nullable<int>::reset;
  using kwire::nullable<int>::value;
  using kwire::nullable<int>::value_or;
  using kwire::nullable<int>::value_type;
};

struct names_in_payload_view : kwire::payload_view {
  using kwire::payload_view::bytes;
  using kwire::payload_view::empty;
  using kwire::payload_view::file;
  using kwire::payload_view::in_file;
  using kwire::payload_view::remove_prefix;
  using kwire::payload_view::size;
};

struct names_in_result_int : kwire::result<int> {
  using kwire::result<int>::error;
  using kwire::result<int>::error_type;
  using kwire::result<int>::has_value;
  using kwire::result<int>::value;
  using kwire::result<int>::value_or;
  using kwire::result<int>::value_type;
};

struct names_in_result_void : kwire::result<void> {
  using kwire::result<void>::error;
  using kwire::result<void>::error_type;
  using kwire::result<void>::has_value;
  using kwire::result<void>::value;
  using kwire::result<void>::value_type;
};

struct names_in_static_text : kwire::static_text {
  using kwire::static_text::c_str;
};

struct names_in_uuid : kwire::uuid {
  using kwire::uuid::high;
  using kwire::uuid::is_zero;
  using kwire::uuid::low;
};

}
