// What surrounds the bodies of internal records. tests/messages checks the bodies themselves.
#include <algorithm>
#include <string>

#include <kwire/messages/kraft_control.hpp>
#include <kwire/state/consumer_protocol.hpp>
#include <kwire/state/internal_topics.hpp>

#include "support/check.hpp"
#include "support/hex.hpp"

namespace kwire::test {
namespace {

TEST_CASE("a subscription of a later version is read as far as it is known") {
  const std::string bytes =
      from_hex("0009 00000001 000174 ffffffff 00000000 00000005 000172 c0ffee");
  const auto subscription = decode_versioned<consumer_protocol_subscription_view>(bytes);
  CHECK(to_string(ok(subscription)) ==
        R"(ConsumerProtocolSubscription{topics=["t"], user_data=null, owned_partitions=[], )"
        R"(generation_id=5, rack_id="r"})");
  CHECK(subscription.version() == api_version{3});
  CHECK(subscription.spare_bytes() == 3);
}

TEST_CASE("an assignment of no bytes has no partitions, but a subscription needs some") {
  using assignment = consumer_protocol_assignment_view;
  CHECK(ok(decode_versioned<assignment>("")).assigned_partitions.empty());
  CHECK(failure(decode_versioned<assignment>("\1")).code() == errc::truncated);
  CHECK(failure(decode_versioned<assignment>("\xff\xff")).code() == errc::unsupported_version);
  CHECK(failure(decode_versioned<consumer_protocol_subscription_view>("")).field() == "version");
}

TEST_CASE("a subscription or an assignment may end after any whole field, but not inside one") {
  const std::string whole = from_hex(
      "0003 00000001 000174 00000001 75 00000001 000174 00000001 00000002 00000005 000172");
  const consumer_protocol_subscription after_field[] = {
      {{"t"}}, {{"t"}, "u"}, {{"t"}, "u", {{"t", {2}}}}, {{"t"}, "u", {{"t", {2}}}, 5}};
  const std::size_t field_ends[] = {9, 14, 29, 33};
  std::size_t next = 0;
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CAPTURE(size);
    const bytes_view bytes(whole.data(), size);
    const auto view = decode_versioned<consumer_protocol_subscription_view>(bytes);
    const auto owning = decode_versioned<consumer_protocol_subscription>(bytes);
    if (std::ranges::count(field_ends, size) == 0) {
      CHECK((!view && !owning));
    } else {
      CHECK(ok(view) == after_field[next]);
      CHECK(ok(owning) == after_field[next++]);
    }
  }
  const std::string no_user_data = from_hex("0001 00000001 000174 00000001 00000002");
  CHECK(ok(decode_versioned<consumer_protocol_assignment>(no_user_data)) ==
        consumer_protocol_assignment{{{"t", {2}}}});
}

TEST_CASE("sticky user data may lack its generation, or be garbage") {
  const std::string old_form = from_hex("00000001 000174 00000001 00000002");
  const std::string new_form = old_form + from_hex("00000009");
  const auto read = [](bytes_view bytes) {
    const auto data = decode_sticky_user_data<sticky_user_data_view>(bytes);
    return std::pair(data.previous_assignment.size(), data.generation);
  };
  CHECK(read(new_form) == std::pair(std::size_t{1}, 9));
  CHECK(read(old_form) == std::pair(std::size_t{1}, -1));
  CHECK(read("garbage") == std::pair(std::size_t{0}, -1));
}

TEST_CASE("an offset commit is flexible in version 4, and a later version is refused") {
  std::string bytes = from_hex("0004 000000000000002a 00000003 01 0000000000000007 00");
  const auto value = ok(decode_versioned<offset_commit_value_view>(bytes));
  CHECK(value == offset_commit_value_view{.offset = 42, .leader_epoch = 3, .commit_timestamp = 7});
  CHECK(failure(decode_versioned<offset_commit_value_view>({bytes.data(), 18})).message() ==
        "commit_timestamp: needs 8 bytes, but 3 are left, at byte 15");
  bytes[1] = 5;
  CHECK(failure(decode_versioned<offset_commit_value_view>(bytes)).code() ==
        errc::unsupported_version);
}

TEST_CASE("a key starts with its type") {
  std::string bytes;
  ok(encode_key(bytes, group_metadata_key_view{.group = "g"}));
  CHECK(to_hex(bytes) == "00 02 00 01 67");
  CHECK(ok(read_key_type(bytes)) == record_type_of<group_metadata_value>);
  CHECK(failure(decode_key<offset_commit_key_view>(bytes)).cause() ==
        "the record has type 2, not 1");
}

constexpr bool metadata_round_trips() {
  byte_buffer bytes;
  encode_versioned(bytes, topic_record_view{.name = "t"}, api_version{0}).value();
  return *read_metadata_type(bytes) == 2 &&
         decode_versioned<topic_record_view>(bytes).value().name == "t";
}
static_assert(metadata_round_trips());

TEST_CASE("a metadata record has a frame, and nothing after it") {
  const auto problem = [](const char* hex) {
    const std::string bytes = from_hex(hex);
    const auto record = decode_versioned<no_op_record_view>(bytes);
    return record ? "" : record.error().message();
  };
  CHECK(problem("01 14 00 00").empty());
  CHECK(problem("01 14 00 00 00") == "1 bytes follow the record, at byte 4");
  CHECK(problem("00 14 00 00") == "frame_version: version 0 is unknown, at byte 0");
  CHECK(problem("01 18 00 00") == "the record has type 24, not 20, at byte 0");
  CHECK(problem("01 948004 00 00") == "type: 65556 does not fit in 16 bits, at byte 1");
}

TEST_CASE("a control record's version is its first field") {
  std::string bytes;
  const leader_change_message_view change{.version = 1, .leader_id = 2};
  CHECK(failure(encode_versioned(bytes, change, api_version{0})).field() == "version");
  ok(encode_versioned(bytes, change, api_version{1}));
  CHECK(to_hex(bytes) == "00 01 00 00 00 02 01 01 00");
  CHECK(decode_versioned<leader_change_message_view>(bytes).version() == api_version{1});
}

TEST_CASE("a record of an unknown type passes through") {
  const std::string key = from_hex("7fff 61");
  const std::string value = from_hex("0003 62");
  const internal_topic& offsets = *find_internal_topic("__consumer_offsets");
  const internal_record record = ok(read_internal_record(offsets, key, value));
  CHECK(record.schema == nullptr);
  CHECK(record.type == INT16_MAX);
  CHECK(record.key == "a");
  CHECK(record.version == api_version{3});
  CHECK(record.value == "b");
  CHECK(ok(read_internal_record(offsets, key, null)).value == null);
  CHECK(failure(read_internal_record(offsets, null, value)).field() == "key.type");

  const internal_topic& metadata = *find_internal_topic("__cluster_metadata");
  CHECK(ok(read_internal_record(metadata, null, "\1\x7f\2")).schema == nullptr);
  CHECK(find_internal_topic("orders") == nullptr);
}

TEST_CASE("credentials are masked in print") {
  const std::string printed =
      to_string(config_record_view{.name = "ssl.key.password", .value = "hunter2"}) +
      to_string(user_scram_credential_record_view{
          .salt = "hunter2", .stored_key = "hunter2", .server_key = "hunter2"});
  CHECK(printed.find("ssl.key.password") != std::string::npos);
  CHECK(printed.find("hunter2") == std::string::npos);
  for (const field_info& field : info_of<user_scram_credential_record>.fields) {
    CHECK(field.secret == (field.type == field_type::bytes));
  }
}

}  // namespace
}  // namespace kwire::test
