// A transaction costs the same, however many others the coordinator has.
#include "rig.hpp"
#include "support/steps.hpp"

namespace kwire::test {
namespace {

std::uint64_t cost_of_transaction_among(int others) {
  transaction_rig rig;
  for (int other = 0; other < others; ++other) rig.open(std::to_string(other), {{"t", 0}});
  return steps_of([&] {
    rig.send_end(rig.open("a", {{"t", 0}}), true);
    rig.store_all();
    rig.wait(std::chrono::seconds(1));
    static_cast<void>(rig.coordinator.next_deadline());
  });
}

TEST_CASE("a transaction and a turn of the clock do not visit other transactions") {
  CHECK(cost_of_transaction_among(1000) < cost_of_transaction_among(20) * 3 / 2);
}

}  // namespace
}  // namespace kwire::test
