// Faults that other codecs have shipped.
#include <kwire/messages/create_topics.hpp>
#include <kwire/messages/fetch.hpp>
#include <kwire/messages/metadata.hpp>

#include "schema/helpers.hpp"

// No request or response has a nullable struct in a tag, so this one is made for the test.
namespace kwire::detail {

template <class Form>
struct sample_inner {
  form::bytes<Form> filler = {};
  form::tags<Form> unknown_tags = {};
};

template <class Form>
struct sample_outer {
  form::optional<Form, sample_inner<Form>> inner{std::in_place};
  form::tags<Form> unknown_tags = {};
};

template <>
struct schema<sample_inner> {
  static constexpr field_info fields[] = {{.name = "filler", .type = field_type::bytes}};
  static constexpr struct_info info{"Inner", fields, {0, 0}, {0}};
  template <class T>
  using members = member_list<&T::filler>;
};

template <>
struct schema<sample_outer> {
  static constexpr field_info fields[] = {{.name = "inner",
                                           .type = field_type::structure,
                                           .nested = &schema<sample_inner>::info,
                                           .nullable_versions = {0},
                                           .tag = 3}};
  static constexpr struct_info info{"Outer", fields, {0, 0}, {0}};
  template <class T>
  using members = member_list<&T::inner>;
};

}  // namespace kwire::detail

namespace {

using namespace kwire;
using namespace kwire::test;

TEST_CASE("unset records are written as empty, and null ones are read") {
  fetch_response response{.responses = {{.topic = "t", .partitions = {{}}}}};
  const std::string hex = hex_of(response, 11);
  CHECK(hex.ends_with("ff ff ff ff 00 00 00 00"));
  response.responses[0].partitions[0].records = null;
  CHECK(ok(from_wire<fetch_response>(hex.substr(0, hex.size() - 11) + "ff ff ff ff", 11)) ==
        response);
}

TEST_CASE("null and empty topic lists stay apart") {
  CHECK(ok(from_wire<metadata_request>("ff ff ff ff", 1)).topics == null);
  CHECK(ok(from_wire<metadata_request>("00 00 00 00", 1)).topics->empty());
  CHECK(hex_of(metadata_request{.topics = null}, 1) == "ff ff ff ff");
  CHECK(hex_of(metadata_request_view{.topics = null}, 1) == "ff ff ff ff");
  CHECK(hex_of(metadata_request{.topics = empty}, 1) == "00 00 00 00");
  CHECK(hex_of(metadata_request_view{.topics = empty}, 1) == "00 00 00 00");
  CHECK(refusal(metadata_request{.topics = null}, 0).message() ==
        "topics: cannot be null in version 0");
  CHECK(failure(from_wire<metadata_request>("ff ff ff ff", 0)).code() == errc::unexpected_null);
}

TEST_CASE("a 4-byte null in a flexible version leaves spare bytes, and is not fatal") {
  const auto request = from_wire<metadata_request>("00 00 00 00 01 00 00", 12);
  CHECK(ok(request) == metadata_request{.topics = null, .allow_auto_topic_creation = false});
  CHECK(request.spare_bytes() == 3);
}

TEST_CASE("a tag at its default is left out, even if that default is not zero") {
  fetch_request request{.topics = {{.topic_id = {1, 1}, .partitions = {{}}}}};
  CHECK(hex_of(request, 17) == hex_of(request, 16));
  CHECK(hex_of(request, 17).ends_with("01 01 00"));
  request.replica_state.replica_id = 0;
  CHECK(hex_of(request, 17).ends_with("01 01 0d 00 00 00 00 ff ff ff ff ff ff ff ff 00"));
}

TEST_CASE("a known tag below its first version is refused") {
  std::string hex = hex_of(fetch_request{}, 12);
  hex.replace(hex.size() - 2, 2, "01 01 0d 00 00 00 00 00 00 00 00 00 00 00 00 00");
  CHECK(failure(from_wire<fetch_request>(hex, 12)).message() ==
        "replica_state: tag 1 is not valid in version 12, at byte 29");
}

TEST_CASE("the size of a nullable tagged struct counts its marker") {
  using sample = detail::sample_outer<owning_form>;
  sample outer;
  CHECK(hex_of(outer, 0) == "00");
  outer.inner->filler.assign(125, 'x');
  CHECK(hex_of(*outer.inner, 0).size() == 127 * 3 - 1);
  CHECK(hex_of(outer, 0).starts_with("01 03 80 01 01 7e 78"));
  CHECK(ok(from_wire<sample>(hex_of(outer, 0), 0)) == outer);
  CHECK(hex_of(sample{.inner = null}, 0) == "01 03 01 00");
  CHECK(ok(from_wire<sample>("01 03 01 00", 0)).inner == null);
}

TEST_CASE("tags are written in ascending order, around the known ones") {
  const metadata_request request{.unknown_tags = {{5, "\xaa"}, {2, "\xbb"}}};
  CHECK(hex_of(request, 12).ends_with("02 02 01 bb 05 01 aa"));
  CHECK(ok(from_wire<metadata_request>(hex_of(request, 12), 12)) == request);

  const detail::sample_outer<owning_form> outer{
      .inner = null, .unknown_tags = {{9, "a"}, {0, "b"}, {4, ""}, {2, ""}}};
  CHECK(hex_of(outer, 0) == "05 00 01 62 02 00 03 01 00 04 00 09 01 61");
}

TEST_CASE("a keyed array keeps its duplicates") {
  const create_topics_request request{
      .topics = {{.name = "t", .num_partitions = 1}, {.name = "t", .num_partitions = 2}}};
  CHECK(ok(from_wire<create_topics_request>(hex_of(request, 7), 7)) == request);
}

}  // namespace
