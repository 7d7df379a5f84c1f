// Every internal record that real brokers wrote is decoded, and encoded again to the same bytes.
#include <set>

#include <kwire/record/batch_reader.hpp>
#include <kwire/record/control.hpp>

#include "support/all_records.hpp"
#include "support/broker_directories/directories.hpp"

namespace kwire::test {
namespace {

template <class Message>
std::string encoded_again(bytes_view bytes) {
  std::string out;
  if constexpr (state_key<Message>) {
    ok(encode_key(out, ok(decode_key<Message>(bytes))));
  } else {
    const versioned<Message> value = decode_versioned<Message>(bytes);
    ok(encode_versioned(out, ok(value), value.version()));
  }
  return out;
}

/// The messages that the workload makes a broker write. Others are left out, to build faster.
template <class... Message>
struct message_set {
  static void check(const struct_info& info, bytes_view bytes, std::set<std::string_view>& seen) {
    INFO(info.name);
    std::string again;
    ((&info == &info_of<Message> ? again = encoded_again<view_of<Message>>(bytes) : again), ...);
    CHECK((again == bytes));
    seen.insert(info.name);
  }
  static constexpr std::size_t size = sizeof...(Message);
};

using written_messages = message_set<
    offset_commit_key, offset_commit_value, group_metadata_key, group_metadata_value,
    consumer_group_metadata_key, consumer_group_metadata_value, consumer_group_member_metadata_key,
    consumer_group_member_metadata_value, consumer_group_target_assignment_metadata_key,
    consumer_group_target_assignment_metadata_value, consumer_group_target_assignment_member_key,
    consumer_group_target_assignment_member_value, consumer_group_current_member_assignment_key,
    consumer_group_current_member_assignment_value, consumer_group_partition_metadata_key,
    share_group_metadata_key, share_group_metadata_value, share_group_member_metadata_key,
    share_group_member_metadata_value, share_group_target_assignment_metadata_key,
    share_group_target_assignment_metadata_value, share_group_target_assignment_member_key,
    share_group_target_assignment_member_value, share_group_current_member_assignment_key,
    share_group_current_member_assignment_value, share_group_state_partition_metadata_key,
    share_group_state_partition_metadata_value, transaction_log_key, transaction_log_value,
    share_snapshot_key, share_snapshot_value, share_update_key, share_update_value,
    register_broker_record, register_controller_record, broker_registration_change_record,
    topic_record, remove_topic_record, partition_record, partition_change_record, config_record,
    client_quota_record, user_scram_credential_record, feature_level_record, producer_ids_record,
    clear_elr_record, no_op_record, begin_transaction_record, end_transaction_record,
    zk_migration_state_record>;

template <class Visitor>
void for_each_internal_record(const Visitor& visit) {
  for (const broker_file& source : broker_files()) {
    INFO(source.path.string());
    const auto directory = parse_directory_name(source.path.parent_path().filename().string());
    const internal_topic* topic = directory ? find_internal_topic(directory->topic) : nullptr;
    const file_kind kind = source.name.kind;
    if (topic == nullptr || (kind != file_kind::log && kind != file_kind::kraft_snapshot)) continue;
    for (const batch_view& batch : batch_reader(source.bytes)) {
      if (batch.is_control()) continue;
      for (const record_view record : ok(batch.records())) {
        const internal_record parts = ok(read_internal_record(*topic, record.key, record.value));
        REQUIRE(parts.schema != nullptr);
        visit(record, *parts.schema);
      }
    }
  }
}

TEST_CASE("every internal record of a broker is encoded again to the same bytes") {
  std::set<std::string_view> seen;
  for_each_internal_record([&](const record_view& record, const internal_record_schema& schema) {
    if (schema.key != nullptr) written_messages::check(*schema.key, *record.key, seen);
    if (record.value) written_messages::check(*schema.value, *record.value, seen);
  });
  // A few depend on timing.
  CHECK(seen.size() >= written_messages::size - 3);
}

TEST_CASE("the subscriptions and assignments of real consumers are encoded again the same") {
  std::size_t sticky_members = 0;
  for_each_internal_record([&](const record_view& record, const internal_record_schema& schema) {
    if (schema.value != &info_of<group_metadata_value> || !record.value) return;
    const auto group = ok(decode_versioned<group_metadata_value_view>(*record.value));
    for (const auto member : group.members) {
      using subscription = consumer_protocol_subscription_view;
      CHECK(encoded_again<subscription>(member.subscription) == member.subscription);
      CHECK(encoded_again<consumer_protocol_assignment_view>(member.assignment) ==
            member.assignment);

      const auto user_data = ok(decode_versioned<subscription>(member.subscription)).user_data;
      if (group.protocol != "sticky" || !user_data) continue;
      const sticky_user_data past = decode_sticky_user_data(*user_data);
      CHECK(to_string(past) == R"(StickyUserData{previous_assignment=[{topic="codecs", )"
                               "partitions=[0]}], generation=1}");
      std::string again;
      ok(encode(again, past, api_version{1}));
      CHECK(again == *user_data);
      ++sticky_members;
    }
  });
  CHECK(sticky_members >= 2);
}

}  // namespace
}  // namespace kwire::test
