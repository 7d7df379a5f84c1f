// The records of internal topics, and what the members of a group send each other.
#include <kwire/schema/to_json.hpp>
#include <kwire/state/consumer_protocol.hpp>
#include <kwire/state/internal_topics.hpp>

#include "bodies.hpp"

namespace kwire::fuzz {
namespace {

template <class Message>
void check_versioned(bytes_view bytes) {
  const auto view = decode_versioned<view_of<Message>>(bytes);
  const auto owning = decode_versioned<Message>(bytes);
  require(accepted(view, bytes) == owning.has_value(), "both forms accept the same");
  if (!view) return;
  require(*view == *owning && view.version() == owning.version(), "both forms agree");
  byte_buffer written;
  must(encode_versioned(written, *owning, owning.version()), "what was read can be written");
  require(must(decode_versioned<Message>(written), "our bytes decode") == *owning,
          "it is the same");
}

void check_member_bytes(bytes_view input) {
  check_versioned<consumer_protocol_subscription>(input);
  check_versioned<consumer_protocol_assignment>(input);
  const sticky_user_data past = decode_sticky_user_data(input);
  byte_buffer written;
  must(encode(written, past, api_version{1}), "a member's past can be written");
  require(decode_sticky_user_data(written) == past, "a member's past stays the same");
}

std::string int16_bytes(std::int16_t number) {
  std::string bytes(sizeof number, '\0');
  detail::store(bytes.data(), number);
  return bytes;
}

seed_list member_seeds() {
  seed_list seeds = {sample_body(info_of<sticky_user_data>, api_version{1}, 1)};
  for (const struct_info* info :
       {&info_of<consumer_protocol_subscription>, &info_of<consumer_protocol_assignment>}) {
    for (api_version version; info->versions.contains(version); ++version.value) {
      const auto seed = static_cast<std::uint32_t>(seeds.size());
      seeds.push_back(int16_bytes(version.value) + sample_body(*info, version, seed));
    }
  }
  return seeds;
}

/// The input is a topic, the size of the key, the key, and the value.
void check_internal_record(bytes_view input) {
  const internal_topic& topic = internal_topics[take_choice(input) % std::size(internal_topics)];
  const std::size_t key_size = take_choice(input);
  const bytes_view key = input.substr(0, key_size);
  const bytes_view value = input.substr(key.size());
  const auto record = read_internal_record(topic, key, value);
  if (!accepted(record, input)) return;
  require(key.ends_with(record->key) && value.ends_with(*record->value), "only prefixes are cut");
  const bool has_keys = topic.records.front().key != nullptr;
  require(must(has_keys ? read_key_type(key) : read_metadata_type(value), "it has a type") ==
              record->type,
          "both ways to read the type agree");
  if (record->schema == nullptr) return;
  if (!has_keys) check_versioned<topic_record>(value);
  require(record->schema->type == record->type, "the schema is that of the type");
  accepted(check_encoded(*record->schema->value, *record->value, record->version), value);
}

seed_list internal_record_seeds() {
  seed_list seeds;
  for (std::size_t topic = 0; topic < std::size(internal_topics); ++topic) {
    for (const internal_record_schema& schema : internal_topics[topic].records) {
      const api_version version{schema.value->versions.max};
      std::string key;
      std::string prefix = {1, static_cast<char>(schema.type), static_cast<char>(version.value)};
      if (schema.key != nullptr) {
        key = int16_bytes(schema.type) + sample_body(*schema.key, api_version{0}, 1);
        prefix = int16_bytes(version.value);
      }
      std::string& seed = seeds.emplace_back(choice(topic) + choice(key.size()));
      seed.append(key).append(prefix).append(sample_body(*schema.value, version, 2));
    }
  }
  return seeds;
}

const registration member_bytes_target({"member_bytes", check_member_bytes, member_seeds});
const registration internal_records_target({"internal_records", check_internal_record,
                                            internal_record_seeds});

}  // namespace
}  // namespace kwire::fuzz
