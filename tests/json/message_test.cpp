// Messages to JSON and back. tests/cli/ takes every API and version through the same code.
#include <random>
#include <string>

#include <kwire/json/from_json.hpp>
#include <kwire/messages/alter_client_quotas.hpp>
#include <kwire/messages/fetch.hpp>
#include <kwire/messages/metadata.hpp>
#include <kwire/state/consumer_offsets.hpp>

#include "support/check.hpp"
#include "support/hex.hpp"

namespace kwire::test {
namespace {

template <class Message>
json_result<std::string> encoded_from(std::string_view text, std::int16_t version) {
  const auto object = parse_json(text);
  if (!object) return object.error();
  byte_buffer out("kept");
  const auto size = encode_json(out, info_of<Message>, *object, api_version{version});
  CHECK(out.size() == 4 + size.value_or(0));
  if (!size) return size.error();
  return std::string(out.view().substr(4));
}

template <class Message>
std::string refusal_of(std::string_view text, std::int16_t version) {
  return failure(encoded_from<Message>(text, version)).message();
}

template <class Message>
std::string printed(std::string_view bytes, std::int16_t version) {
  byte_buffer out;
  json_writer json(out);
  ok(write_json(json, info_of<Message>, bytes, api_version{version}));
  return std::string(out.view());
}

TEST_CASE("the manual's example") {
  const kwire::metadata_request request{.topics = {{{.name = "orders"}}}};
  const kwire::api_version version{4};
  kwire::result<std::string> text = kwire::to_json(request, version);
  // {"topics":[{"name":"orders"}],"allowAutoTopicCreation":true}

  auto same = kwire::from_json<kwire::metadata_request>(*text, version);

  CHECK(*text == R"({"topics":[{"name":"orders"}],"allowAutoTopicCreation":true})");
  CHECK(ok(same) == request);
  CHECK(failure(to_json(request, api_version{99})).code() == errc::unsupported_version);
}

TEST_CASE("tagged fields stand in the schema's order, and unknown ones last") {
  const std::string text =
      R"({"clusterId":"c","replicaState":{"replicaId":1,"replicaEpoch":9223372036854775807},)"
      R"("maxWaitMs":0,"minBytes":0,"maxBytes":2147483647,"isolationLevel":0,"sessionId":0,)"
      R"("sessionEpoch":-1,"topics":[],"forgottenTopicsData":[],"rackId":{"base64":"/w=="},)"
      R"("_unknownTaggedFields":[{"tag":2,"data":"uw=="},{"tag":4294967295,"data":""}]})";
  const std::string bytes = ok(encoded_from<fetch_request>(text, 15));
  CHECK(bytes.ends_with(
      from_hex("02ff 04 00020263 010d000000017fffffffffffffff00 0201bb ffffffff0f00")));
  CHECK(printed<fetch_request>(bytes, 15) == text);
}

TEST_CASE("fields that are left out, or tags at their default, give the canonical bytes") {
  const std::string usual = ok(encoded_from<fetch_request>("{}", 15));
  CHECK(to_hex(usual, "") == "00000000000000007fffffff0000000000ffffffff01010100");
  CHECK(ok(encoded_from<fetch_request>(
            R"({"clusterId":null,"replicaId":-1,"replicaState":{"replicaEpoch":-1}})", 15)) ==
        usual);
}

TEST_CASE("an internal record is a message like any other") {
  const std::string text = R"({"offset":5,"leaderEpoch":1,"metadata":"m","commitTimestamp":7})";
  const std::string bytes = from_hex("0000000000000005 00000001 026d 0000000000000007 00");
  CHECK(ok(encoded_from<offset_commit_value>(text, 4)) == bytes);
  CHECK(printed<offset_commit_value>(bytes, 4) == text);
}

TEST_CASE("every double comes back with its bits") {
  for (const std::string value :
       {"-0.0", "5e-324", "1.7976931348623157e+308", "123456789012345680.0", R"("NaN")",
        R"("Infinity")", R"("-Infinity")", R"({"base64":"//gAAAAAAAE="})"}) {
    const std::string text = R"({"entries":[{"entity":[],"ops":[{"key":"k","value":)" + value +
                             R"(,"remove":false}]}],"validateOnly":false})";
    const std::string bytes = ok(encoded_from<alter_client_quotas_request>(text, 1));
    CHECK(printed<alter_client_quotas_request>(bytes, 1) == text);
  }
}

TEST_CASE("a mistake names its field") {
  const auto refusal = refusal_of<fetch_request>;
  CHECK(refusal(R"({"topics":[{},{"partitions":[{"partition":2147483648}]}]})", 12) ==
        "topics[1].partitions[0].partition: must be an integer from -2147483648 to 2147483647");
  CHECK(refusal(R"({"isolationLevel":1.0})", 12) ==
        "isolationLevel: must be an integer from -128 to 127");
  CHECK(refusal(R"({"replicaState":{"replicaEpoch":9223372036854775808}})", 15)
            .starts_with("replicaState.replicaEpoch: must be an integer"));
  CHECK(refusal(R"({"topics":[{"nmae\u001b":1}]})", 12) ==
        R"(topics[0]: has no such field: "nmae\x1b")");
  CHECK(refusal(R"({"topics":{}})", 12) == "topics: must be an array");
  CHECK(refusal(R"({"topics":[null]})", 12) == "topics[0]: must be an object");
  CHECK(refusal(R"({"rackId":null})", 12) == "rackId: cannot be null in version 12");
  CHECK(refusal(R"({"rackId":{"base64":"a*"}})", 12) == "rackId: is not base64 at character 1");
  CHECK(refusal(R"({"replicaId":3})", 15) == "replicaId: is set, but version 15 cannot carry it");
  CHECK(refusal(R"({"topics":[{"topic":"t"}]})", 13) ==
        "topics[0].topic: version 13 names topics by id, and the id is zero");
  CHECK(refusal(R"({"topics":[{"topicId":"short"}]})", 13).starts_with("topics[0].topicId: must"));
  CHECK(refusal(R"({"rackId":")" + std::string(32768, 'x') + R"("})", 12) ==
        "rackId: a string of 32768 bytes is over the limit of 32767");
  CHECK(refusal("[]", 12) == "must be an object");
}

TEST_CASE("an expansion is skipped only beside the bytes that it spells out") {
  const auto fetched = [](const std::string& partition) {
    return encoded_from<fetch_response>(R"({"responses":[{"partitions":[{)" + partition + "}]}]}",
                                        12);
  };
  CHECK(ok(fetched(R"("records":"qg==","recordsExpanded":[{}])")) ==
        ok(fetched(R"("records":"qg==")")));
  CHECK(ok(fetched(R"("records":"","recordsExpanded":[])")) == ok(fetched(R"("records":"")")));
  for (const std::string bytes : {"", R"("records":null,)", R"("records":"",)"}) {
    CHECK(failure(fetched(bytes + R"("recordsExpanded":[{}])")).message() ==
          "responses[0].partitions[0].records: has no bytes, and none are built from: "
          R"("recordsExpanded")");
  }
  CHECK(!fetched(R"("currentLeader":{"leaderIdExpanded":[1]})"));
}

TEST_CASE("unknown tags are checked") {
  const auto refusal = [](const std::string& tags, std::int16_t version) {
    return refusal_of<fetch_request>(R"({"_unknownTaggedFields":[)" + tags + "]}", version);
  };
  CHECK(refusal(R"({"tag":1,"data":""})", 12).ends_with("tag 1 belongs to a member of its own"));
  CHECK(refusal(R"({"tag":7,"data":""},{"tag":7,"data":""})", 12).ends_with("tag 7 is repeated"));
  CHECK(refusal(R"({"tag":7,"data":""})", 11).ends_with("version 11 cannot carry it"));
  CHECK(refusal(R"({"tag":7})", 12).ends_with("just the keys tag and data"));
}

TEST_CASE("the parser refuses what would lose data or take the machine") {
  CHECK(failure(parse_json(R"({"a":1,"a":2})")).message() == R"(a key is repeated: "a")");
  CHECK(failure(parse_json(R"({"a":tru})")).message() == "not JSON, at byte 8: invalid literal");
  CHECK(failure(parse_json("1e999")).code() == errc::bad_syntax);
  CHECK(failure(parse_json("")).offset() == 0);
  CHECK(failure(parse_json({"{}\0x", 4})).offset() == 2);
  CHECK(failure(parse_json(std::string(100'000, '['))).code() == errc::limit_exceeded);
  CHECK(parse_json("[[]]", {.max_depth = 2}));
  CHECK(failure(parse_json("[[]]", {.max_depth = 1})).code() == errc::limit_exceeded);
  CHECK(failure(parse_json("[1]", {.max_size = 2})).code() == errc::limit_exceeded);
  CHECK(failure(parse_json("[{},{},{}]", {.max_memory = 300})).code() == errc::limit_exceeded);
}

TEST_CASE("damaged bytes print nothing, or JSON whose bytes are stable") {
  const std::string whole = ok(encoded_from<fetch_response>(
      R"({"responses":[{"partitions":[{"currentLeader":{"leaderId":1},"records":"AAEC",)"
      R"("abortedTransactions":[{}],"_unknownTaggedFields":[{"tag":9,"data":"AA=="}]}]}],)"
      R"("nodeEndpoints":[{"host":"h","rack":"r"}]})",
      16));
  std::mt19937 random(5);
  int accepted = 0;
  for (int round = 0; round < 600; ++round) {
    std::string bytes = whole;
    bytes[random() % bytes.size()] = static_cast<char>(round % 2 == 0 ? random() : random() % 4);
    byte_buffer text;
    json_writer json(text);
    if (!write_json(json, info_of<fetch_response>, bytes, api_version{16})) {
      CHECK(text.empty());
      continue;
    }
    ++accepted;
    const std::string canonical = ok(encoded_from<fetch_response>(text.view(), 16));
    CHECK(ok(encoded_from<fetch_response>(printed<fetch_response>(canonical, 16), 16)) ==
          canonical);
  }
  CHECK(accepted > 100);
}

}  // namespace
}  // namespace kwire::test
