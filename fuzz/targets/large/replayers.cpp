// The replayers of the internal topics, on any series of records and transaction markers.
#include <kwire/record/batch_reader.hpp>
#include <kwire/state/group_replayer.hpp>
#include <kwire/state/internal_topics.hpp>
#include <kwire/state/metadata_replayer.hpp>
#include <kwire/state/share_replayer.hpp>
#include <kwire/state/transaction_replayer.hpp>

#include "bodies.hpp"

namespace kwire::fuzz {
namespace {

enum replay_step : std::uint8_t {
  plain_record,
  tombstone_record,
  transactional_record,
  commit_marker,
  abort_marker,
  replay_step_count
};

bytes_view take_sized(bytes_view& input) {
  const std::size_t size = take_choice(input);
  const bytes_view taken = input.substr(0, size);
  input.remove_prefix(taken.size());
  return taken;
}

/// Each step of the input is its kind, and for a record a key and a value, each after its size.
byte_buffer log_of_steps(bytes_view input) {
  byte_buffer log;
  for (std::int64_t offset = 0; !input.empty(); ++offset) {
    const int step = take_choice(input) % replay_step_count;
    if (step == commit_marker || step == abort_marker) {
      must(write_transaction_marker(
               log, {.offset = offset, .producer_id = 7, .is_commit = step == commit_marker}),
           "a marker can be written");
      continue;
    }
    const bool is_transactional = step == transactional_record;
    batch_builder builder(log, {.base_offset = offset,
                                .producer_id = is_transactional ? 7 : -1,
                                .is_transactional = is_transactional});
    const bytes_view key = take_sized(input);
    const nullable<bytes_view> value = take_sized(input);
    builder.append({.key = key, .value = step == tombstone_record ? null : value});
    must(builder.finish(), "a batch can be built");
  }
  return log;
}

template <class Replayer>
Replayer replayed(bytes_view log) {
  Replayer replayer;
  for (const batch_view& batch : batch_reader(log)) accepted(replayer.add(batch), log);
  return replayer;
}

void check_replayers(bytes_view input) {
  const byte_buffer log = log_of_steps(input);
  const metadata_image metadata = replayed<metadata_replayer>(log).image();
  require(metadata.topic_ids.size() == metadata.topics.size(), "each topic has one name");
  for (const auto& [id, topic] : metadata.topics) {
    require(metadata.find_topic(topic.name) == &topic, "a topic is found by its name");
  }
  for (const group_image& group : replayed<group_replayer>(log).groups(&metadata)) {
    require(group.members.empty() == (group.state == "Empty"), "only an empty group is Empty");
    for (const offset_image& offset : group.offsets) {
      require(metadata.find_topic(offset.topic) != nullptr, "an offset's topic exists");
    }
  }
  require(replayed<share_replayer>(log).partitions().size() <= input.size(), "no state is made up");
  const transactions_image coordinators = replayed<transaction_replayer>(log).image();
  for (const open_transaction& open : match_transactions(coordinators, {})) {
    require(open.transactional_id && !open.is_hanging, "a coordinator knows its own transactions");
  }
}

std::string versioned_sample(std::int16_t prefix, const struct_info& info, api_version version) {
  return choice(0) + choice(static_cast<std::size_t>(prefix)) + sample_body(info, version, 1);
}

/// Each type of record is written, written in a transaction that commits, and deleted.
seed_list replayer_seeds() {
  seed_list seeds;
  for (const internal_topic& topic : internal_topics) {
    for (const internal_record_schema& schema : topic.records) {
      const api_version version{schema.value->versions.max};
      std::string key;
      std::string value = versioned_sample(version.value, *schema.value, version);
      if (schema.key != nullptr) {
        key = versioned_sample(schema.type, *schema.key, api_version{0});
      } else {
        value.replace(0, 1, choice(1) + choice(static_cast<std::size_t>(schema.type)));
      }
      const std::string record =
          choice(key.size()).append(key) + choice(value.size()).append(value);
      std::string& seed = seeds.emplace_back();
      seed.append(choice(plain_record)).append(record);
      seed.append(choice(transactional_record)).append(record).append(choice(commit_marker));
      seed.append(choice(tombstone_record)).append(record);
    }
  }
  return seeds;
}

const registration replayers_target({"replayers", check_replayers, replayer_seeds});

}  // namespace
}  // namespace kwire::fuzz
