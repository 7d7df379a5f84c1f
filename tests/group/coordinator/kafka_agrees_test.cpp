// Writes the histories that Judge.java printed to a log, and loads it after each step.
#include <fstream>

#include <kwire/record/control.hpp>
#include <kwire/state/group_replayer.hpp>

#include "rig.hpp"

namespace kwire::test {
namespace {

struct history {
  rig group;
  std::int64_t step = 0;

  void act(const std::string& action, std::int64_t producer, std::int32_t partition) {
    const offset_commit_key offset_key{.group = "g", .topic = "t", .partition = partition};
    const group_metadata_key group_key{.group = "g"};
    if (action == "offset") group.add(offset_key, offset_commit_value{.offset = step}, producer);
    if (action == "tombstone") group.add_tombstone(offset_key, producer);
    if (action == "commit" || action == "abort") {
      group.end_transaction((std::max)(producer, std::int64_t{0}), action == "commit");
    }
    if (action == "group") {
      group.add(group_key, group_metadata_value{.protocol_type = "consumer", .generation = 1});
    }
    if (action == "group-tombstone" || action == "upgrade") group.add_tombstone(group_key);
    if (action == "upgrade") {
      group.add(consumer_group_metadata_key{.group_id = "g"}, consumer_group_metadata_value{});
    }
    if (action == "delete-topic") group.delete_topic("t", {0, 1});
    if (action == "delete-group") group.send_delete();
    group.restart();
    ++step;
  }

  [[nodiscard]] std::int64_t replayed(std::int32_t partition) const {
    group_replayer replayer;
    for (const batch_view& batch : batch_reader(group.log)) ok(replayer.add(batch));
    for (const group_image& image : replayer.groups()) {
      for (const offset_image& each : image.offsets) {
        if (each.partition == partition) return each.offset;
      }
    }
    return -1;
  }
};

TEST_CASE("a loaded log gives the offsets that Kafka gives") {
  std::ifstream in(KWIRE_SOURCE_DIR "/tests/group/coordinator/cases.txt");
  std::optional<history> current;
  std::string action;
  std::int64_t producer = 0;
  std::int32_t partition = 0;
  std::int64_t offsets[2] = {};
  int lines = 0;
  while (in >> action >> producer >> partition >> offsets[0] >> offsets[1]) {
    ++lines;
    INFO("line ", lines);
    if (action == "start") current.emplace();
    if (action != "start") current->act(action, producer, partition);
    CHECK(current->group.committed("t", 0) == offsets[0]);
    CHECK(current->group.committed("t", 1) == offsets[1]);
    CHECK(current->replayed(0) == offsets[0]);
    CHECK(current->replayed(1) == offsets[1]);
  }
  CHECK(lines == 840);
}

}  // namespace
}  // namespace kwire::test
