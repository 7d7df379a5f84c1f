// The released names of schema. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/schema/api_version.hpp>
#include <kwire/schema/array_view.hpp>
#include <kwire/schema/codec.hpp>
#include <kwire/schema/convert.hpp>
#include <kwire/schema/decode.hpp>
#include <kwire/schema/encode.hpp>
#include <kwire/schema/field_info.hpp>
#include <kwire/schema/forms.hpp>
#include <kwire/schema/json_writer.hpp>
#include <kwire/schema/message_traits.hpp>
#include <kwire/schema/pmr.hpp>
#include <kwire/schema/print.hpp>
#include <kwire/schema/to_json.hpp>
#include <kwire/schema/visit.hpp>

namespace released_schema {

using kwire::api_version;
using kwire::array_view;
using kwire::basic_unknown_tag;
using kwire::check_encoded;
using kwire::decode;
using kwire::decode_into;
using kwire::decoded;
using kwire::encode;
using kwire::encoded_size;
using kwire::entity_type;
using kwire::field_info;
using kwire::field_type;
using kwire::for_each_field;
using kwire::for_each_struct;
using kwire::for_each_value;
using kwire::form_of;
using kwire::in_form;
using kwire::info_of;
using kwire::intersect;
using kwire::is_utf8;
using kwire::json_writer;
using kwire::message_output;
using kwire::message_struct;
using kwire::no_versions;
using kwire::owning_form;
using kwire::owning_of;
using kwire::pmr_form;
using kwire::pmr_of;
using kwire::struct_info;
using kwire::to_json;
using kwire::to_owning;
using kwire::to_string;
using kwire::to_view;
using kwire::unknown_tag;
using kwire::unknown_tag_view;
using kwire::version_range;
using kwire::view_form;
using kwire::view_of;
using kwire::write_json;

namespace names_in_entity_type {
using kwire::entity_type::api_key;
using kwire::entity_type::broker_id;
using kwire::entity_type::error_code;
using kwire::entity_type::group_id;
using kwire::entity_type::host;
using kwire::entity_type::none;
using kwire::entity_type::port;
using kwire::entity_type::producer_id;
using kwire::entity_type::topic_id;
using kwire::entity_type::topic_name;
using kwire::entity_type::transactional_id;
}

namespace names_in_field_type {
using kwire::field_type::boolean;
using kwire::field_type::bytes;
using kwire::field_type::float64;
using kwire::field_type::int16;
using kwire::field_type::int32;
using kwire::field_type::int64;
using kwire::field_type::int8;
using kwire::field_type::records;
using kwire::field_type::string;
using kwire::field_type::structure;
using kwire::field_type::uint16;
using kwire::field_type::uint32;
using kwire::field_type::uuid;
}

namespace names_in_form {
using kwire::form::array;
using kwire::form::bytes;
using kwire::form::nested;
using kwire::form::optional;
using kwire::form::records;
using kwire::form::string;
using kwire::form::tags;
}

struct names_in_api_version : kwire::api_version {
  using kwire::api_version::value;
};

struct names_in_array_view_int : kwire::array_view<int> {
  using kwire::array_view<int>::begin;
  using kwire::array_view<int>::empty;
  using kwire::array_view<int>::end;
  using kwire::array_view<int>::front;
  using kwire::array_view<int>::iterator;
  using kwire::array_view<int>::size;
  using kwire::array_view<int>::value_type;
};

struct names_in_array_view_int_iterator : kwire::array_view<int>::iterator {
  using kwire::array_view<int>::iterator::difference_type;
  using kwire::array_view<int>::iterator::iterator_category;
  using kwire::array_view<int>::iterator::iterator_concept;
  using kwire::array_view<int>::iterator::pointer;
  using kwire::array_view<int>::iterator::reference;
  using kwire::array_view<int>::iterator::value_type;
};

struct names_in_basic_unknown_tag_view_form : kwire::basic_unknown_tag<kwire::view_form> {
  using kwire::basic_unknown_tag<kwire::view_form>::data;
  using kwire::basic_unknown_tag<kwire::view_form>::tag;
};

struct names_in_decoded_heartbeat_request : kwire::decoded<kwire::heartbeat_request> {
  using kwire::decoded<kwire::heartbeat_request>::error;
  using kwire::decoded<kwire::heartbeat_request>::error_type;
  using kwire::decoded<kwire::heartbeat_request>::has_value;
  using kwire::decoded<kwire::heartbeat_request>::spare_bytes;
  using kwire::decoded<kwire::heartbeat_request>::value;
  using kwire::decoded<kwire::heartbeat_request>::value_or;
  using kwire::decoded<kwire::heartbeat_request>::value_type;
};

struct names_in_field_info : kwire::field_info {
  using kwire::field_info::default_value;
  using kwire::field_info::entity;
  using kwire::field_info::ignorable;
  using kwire::field_info::is_array;
  using kwire::field_info::is_tagged;
  using kwire::field_info::json_name;
  using kwire::field_info::name;
  using kwire::field_info::nested;
  using kwire::field_info::null_by_default;
  using kwire::field_info::nullable_versions;
  using kwire::field_info::replaced_by;
  using kwire::field_info::secret;
  using kwire::field_info::tag;
  using kwire::field_info::type;
  using kwire::field_info::versions;
};

struct names_in_json_writer : kwire::json_writer {
  using kwire::json_writer::begin_array;
  using kwire::json_writer::begin_object;
  using kwire::json_writer::boolean;
  using kwire::json_writer::bytes;
  using kwire::json_writer::end_array;
  using kwire::json_writer::end_object;
  using kwire::json_writer::id;
  using kwire::json_writer::integer;
  using kwire::json_writer::key;
  using kwire::json_writer::null;
  using kwire::json_writer::number;
  using kwire::json_writer::text;
};

struct names_in_owning_form : kwire::owning_form {
  using kwire::owning_form::array;
  using kwire::owning_form::bytes;
  using kwire::owning_form::optional;
  using kwire::owning_form::records;
  using kwire::owning_form::string;
};

struct names_in_pmr_form : kwire::pmr_form {
  using kwire::pmr_form::arena;
  using kwire::pmr_form::array;
  using kwire::pmr_form::bytes;
  using kwire::pmr_form::move_to_arena;
  using kwire::pmr_form::optional;
  using kwire::pmr_form::records;
  using kwire::pmr_form::string;
};

struct names_in_struct_info : kwire::struct_info {
  using kwire::struct_info::fields;
  using kwire::struct_info::flexible_versions;
  using kwire::struct_info::name;
  using kwire::struct_info::versions;
};

struct names_in_version_range : kwire::version_range {
  using kwire::version_range::contains;
  using kwire::version_range::empty;
  using kwire::version_range::max;
  using kwire::version_range::min;
};

struct names_in_view_form : kwire::view_form {
  using kwire::view_form::array;
  using kwire::view_form::bytes;
  using kwire::view_form::optional;
  using kwire::view_form::records;
  using kwire::view_form::string;
};

}
