// Which open transactions a coordinator will end.
#include <kwire/state/transaction_replayer.hpp>

#include "written_log.hpp"

namespace kwire::test {
namespace {

/// Producer 7 has a transaction open in orders-0. Its coordinator knows of orders-`index`.
std::vector<open_transaction> match(std::int8_t status, std::int32_t index) {
  written_log log;
  log.put(transaction_log_key{"payments"},
          transaction_log_value{
              .producer_id = 7,
              .transaction_status = status,
              .transaction_partitions =
                  std::vector<transaction_log_value_transaction_partition>{{"orders", {index}}}});
  log.put(transaction_log_key{"expired"}, transaction_log_value{.producer_id = 7});
  log.tombstone(transaction_log_key{"expired"});
  transaction_replayer replayer;
  ok(log.replay(replayer));
  CHECK(replayer.image().size() == 1);
  return match_transactions(replayer.image(), {{"orders", 0, 7, 0, 42}});
}

TEST_CASE("a transaction hangs unless its coordinator has its partition in an unfinished one") {
  for (std::int8_t status = 0; status < 8; ++status) {
    const bool is_unfinished = (status >= 1 && status <= 3) || status == 7;
    const std::vector<open_transaction> open = match(status, 0);
    REQUIRE(open.size() == 1);
    CHECK(open[0].is_hanging == !is_unfinished);
    CHECK((open[0].transactional_id == "payments" && open[0].first_offset == 42));
    CHECK(match(status, 1).at(0).is_hanging);
  }
  const open_transaction unknown = match_transactions({}, {{"orders", 0, 7}}).at(0);
  CHECK((unknown.is_hanging && !unknown.transactional_id));
}

TEST_CASE("a partition with no records yet counts only while the transaction is ongoing") {
  const open_transaction added = match(1, 1).at(1);
  CHECK((added.partition == 1 && !added.first_offset && !added.is_hanging));
  CHECK(added.transactional_id == "payments");
  CHECK(match(2, 1).size() == 1);
  CHECK(transaction_status_name(-1) == "Unknown");
}

}  // namespace
}  // namespace kwire::test
