// A small request makes only so much work.
#include <string>

#include "rig.hpp"

namespace kwire::test {
namespace {

TEST_CASE("a long name lowers the number of values that a request may hold") {
  orders_rig rig({.max_request_values = 1000});
  const auto list_offsets = [&rig](std::size_t name_size, std::size_t partitions) {
    const json topic = {{"name", std::string(name_size, 'n')},
                        {"partitions", json(partitions, json::object())}};
    return rig.answer_to(rig.ask(api_key::list_offsets, 1, {{"topics", list_of(topic)}}));
  };
  CHECK(list_offsets(249, 100).is_object());
  CHECK(list_offsets(249, 500) == "a request has over 1000 values");
  CHECK(list_offsets(2400, 1).is_object());
  CHECK(list_offsets(2400, 100) == "a request has over 100 values");
}

TEST_CASE("no request makes over 10,000 partitions") {
  orders_rig rig({.num_partitions = 5'001});
  const auto both = [](const json& fields, const char* first, const char* second) {
    json topics = json::array({fields, fields});
    topics[0]["name"] = first;
    topics[1]["name"] = second;
    return json{{"topics", topics}};
  };
  const json defaults = {{"numPartitions", -1}, {"replicationFactor", -1}};
  CHECK(rig.code_of(rig.ask(api_key::create_topics, 4, both(defaults, "a", "b"))) ==
        error_code::policy_violation);
  rig.create("more");
  const json growth = {{"count", 5'002}, {"assignments", nullptr}};
  CHECK(rig.code_of(rig.ask(api_key::create_partitions, 3, both(growth, "orders", "more"))) ==
        error_code::policy_violation);
  CHECK(rig.host.logs.size() == 2);

  rig.ask(api_key::metadata, 1, both(json::object(), "a", "b"));
  CHECK(rig.host.logs.size() == 2 + 5'001);
}

}  // namespace
}  // namespace kwire::test
