// The code of docs/internal-topics.md.
#include <map>
#include <string>
#include <vector>

#include <kwire/log/checkpoints.hpp>
#include <kwire/schema/to_json.hpp>
#include <kwire/state/internal_topics.hpp>

#include "support/check.hpp"

namespace {

using committed_offsets = std::map<std::int32_t, std::int64_t>;

kwire::result<> follow_commits(kwire::bytes_view key, kwire::nullable<kwire::bytes_view> value,
                               committed_offsets& offsets) {
  const auto type = kwire::read_key_type(key);
  if (!type) return type.error();
  if (*type != kwire::record_type_of<kwire::offset_commit_key>) return {};

  const auto where = kwire::decode_key<kwire::offset_commit_key_view>(key);
  if (!where) return where.error();
  if (!value) {  // A tombstone.
    offsets.erase(where->partition);
    return {};
  }
  const auto commit = kwire::decode_versioned<kwire::offset_commit_value_view>(*value);
  if (!commit) return commit.error();
  offsets[where->partition] = commit->offset;
  return {};
}

TEST_CASE("internal topics: writing and reading a commit") {
  const kwire::offset_commit_key_view where{.group = "billing", .topic = "orders", .partition = 3};
  const kwire::offset_commit_value_view commit{.offset = 42};
  std::string key;
  std::string value;
  kwire::encode_key(key, where).value();
  kwire::encode_versioned(value, commit, kwire::api_version{3}).value();

  committed_offsets offsets;
  kwire::test::ok(follow_commits(key, value, offsets));
  CHECK(offsets == committed_offsets{{3, 42}});
  kwire::test::ok(follow_commits(key, kwire::null, offsets));
  CHECK(offsets.empty());

  kwire::byte_buffer text;
  kwire::json_writer json(text);
  const kwire::internal_topic& topic = *kwire::find_internal_topic("__consumer_offsets");
  const auto record = kwire::read_internal_record(topic, key, value);
  if (record && record->schema != nullptr && record->value) {
    kwire::write_json(json, *record->schema->value, *record->value, record->version).value();
  }
  CHECK(text.view() == R"({"offset":42,"leaderEpoch":-1,"metadata":"","commitTimestamp":0})");
}

TEST_CASE("internal topics: a checkpoint") {
  auto entries = kwire::read_offset_checkpoint("0\r\n1\r\norders 3 42\r\n").value();
  entries.push_back({.topic = "refunds", .partition = 0, .offset = 7});
  std::string text;
  kwire::write_offset_checkpoint(text, entries).value();
  CHECK(text == "0\n2\norders 3 42\nrefunds 0 7\n");
}

}  // namespace
