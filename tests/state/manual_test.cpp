// The code of docs/state.md. It is here so that the replayer is compiled once.
#include <ostream>
#include <sstream>

#include <kwire/record/batch_reader.hpp>
#include <kwire/state/group_replayer.hpp>

#include "written_log.hpp"

namespace {

kwire::result<> print_offsets(kwire::bytes_view segment, std::ostream& out) {
  kwire::group_replayer replayer;
  kwire::batch_reader batches(segment);
  for (const kwire::batch_view& batch : batches) {
    if (const auto added = replayer.add(batch); !added) return added;
  }
  for (const kwire::group_image& group : replayer.groups()) {
    for (const kwire::offset_image& each : group.offsets) {
      out << group.id << ' ' << each.topic << '-' << each.partition << ' ' << each.offset << '\n';
    }
  }
  return batches.status();
}

TEST_CASE("the offsets in a segment are printed") {
  kwire::test::written_log log;
  log.put(kwire::offset_commit_key{"billing", "orders", 3}, kwire::offset_commit_value{100});
  std::ostringstream out;
  kwire::test::ok(print_offsets(log.bytes, out));
  CHECK(out.str() == "billing orders-3 100\n");
}

}  // namespace
