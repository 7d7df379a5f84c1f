// The released names of state. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/state/cluster_metadata.hpp>
#include <kwire/state/consumer_offsets.hpp>
#include <kwire/state/consumer_protocol.hpp>
#include <kwire/state/consumer_protocol_structs.hpp>
#include <kwire/state/internal_topics.hpp>
#include <kwire/state/record_type.hpp>
#include <kwire/state/share_group_state.hpp>
#include <kwire/state/transaction_state.hpp>

namespace released_state {

using kwire::decode_key;
using kwire::decode_sticky_user_data;
using kwire::encode_key;
using kwire::find_internal_topic;
using kwire::internal_record;
using kwire::internal_record_schema;
using kwire::internal_topic;
using kwire::internal_topics;
using kwire::read_internal_record;
using kwire::read_key_type;
using kwire::read_metadata_type;
using kwire::record_type_of;
using kwire::state_key;

struct names_in_internal_record : kwire::internal_record {
  using kwire::internal_record::key;
  using kwire::internal_record::schema;
  using kwire::internal_record::type;
  using kwire::internal_record::value;
  using kwire::internal_record::version;
};

struct names_in_internal_record_schema : kwire::internal_record_schema {
  using kwire::internal_record_schema::key;
  using kwire::internal_record_schema::name;
  using kwire::internal_record_schema::type;
  using kwire::internal_record_schema::value;
};

struct names_in_internal_topic : kwire::internal_topic {
  using kwire::internal_topic::name;
  using kwire::internal_topic::records;
};

}
