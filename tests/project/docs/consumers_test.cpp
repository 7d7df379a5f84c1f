// The code in docs/consumers.md.
#include <kwire/consumer/consumer.hpp>
#include <kwire/group/member.hpp>

#include "support/broker_releases.hpp"

namespace {

TEST_CASE("docs: a consumer of chosen partitions") {
  std::vector<std::string> values;

  kwire::metadata_cache cache;
  kwire::consumer reader(cache, {.auto_offset_reset = kwire::offset_reset::earliest},
                         [&](kwire::fetched_records& records) {
                           for (const kwire::record_view& record : records) {
                             values.emplace_back(record.value.value_or({}));
                           }
                         });
  reader.assign({{.partition = {"orders", 0}}, {.partition = {"orders", 1}, .offset = 42}});

  CHECK(reader.positions() == std::vector<kwire::partition_offset>{{{"orders", 1}, 42}});
  CHECK(cache.find_topic("orders") != nullptr);
}

TEST_CASE("docs: a member that commits by hand") {
  kwire::metadata_cache cache;
  kwire::consumer reader(cache, {}, [](kwire::fetched_records& /*records*/) {});
  const kwire::time_point now{};
  std::vector<std::string> log;

  kwire::consumer_group_member member(
      cache,
      {.group_id = "billing",
       .partition_assignment_strategy = {kwire::cooperative_sticky_assignor()},
       .enable_auto_commit = false},
      kwire::listener_for(reader));
  const auto subscribed = member.subscribe({"orders"});

  const auto accepted = member.commit(reader.positions(), now, [&](const auto& outcome) {
    log.push_back(outcome ? "stored" : outcome.error().message());
  });

  member.poll(now);
  member.take_errors(now, [&](const kwire::client_error& each) { log.push_back(each.message()); });
  reader.take_errors(now, [&](const auto& each) { log.push_back(each.error.message()); });

  CHECK((subscribed && accepted));
  CHECK(log == std::vector<std::string>{"stored"});
  const auto next = member.next_request(1, versions_with(kwire::test::release::v4_4), now);
  CHECK(std::holds_alternative<kwire::outgoing<kwire::find_coordinator_request>>(next.value()));
}

TEST_CASE("docs: an assignor on its own") {
  const std::vector<kwire::assignor_topic> topics{{.name = "orders", .partition_count = 3}};
  const std::vector<kwire::assignor_member> members{{.member_id = "a", .topics = {"orders"}},
                                                    {.member_id = "b", .topics = {"orders"}}};
  const kwire::group_assignment shares = kwire::range_assignor().assign(members, topics);

  CHECK(shares == kwire::group_assignment{{{"orders", 0}, {"orders", 1}}, {{"orders", 2}}});
}

}  // namespace
