// Which stored replica is believed, and how far.
#include <kwire/replication/detail/replica_choice.hpp>

#include "support/check.hpp"

namespace kwire::test {
namespace {

using detail::choose_replica;
using detail::commit_rule;
using detail::replica_choice;
using detail::stored_replica;

using source_list = std::vector<std::size_t>;

stored_replica on_disk(std::int32_t node, std::int64_t end, std::int64_t checkpoint,
                       const std::vector<leader_epoch_entry>& epochs = {{0, 0}}) {
  return {node, end, checkpoint, leader_epoch_cache(epochs)};
}

TEST_CASE("the only replica's old checkpoint holds nothing back") {
  const std::vector replicas{on_disk(1, 100, 40)};
  const replica_choice choice = choose_replica(replicas, {.all_of = {1}});
  CHECK((choice.high_watermark == 100 && choice.least_high_watermark == 100 && choice.is_in_sync));
}

TEST_CASE("the high watermark is the least end in the ISR") {
  const std::vector replicas{on_disk(3, 10, 10), on_disk(2, 90, 40), on_disk(1, 100, 50)};
  const replica_choice choice = choose_replica(replicas, {.all_of = {1, 2}});
  CHECK(choice.sources == source_list{2, 1});
  CHECK((choice.high_watermark == 90 && choice.least_high_watermark == 90));

  const replica_choice unseen = choose_replica(replicas, {.all_of = {1, 4}});
  CHECK((unseen.high_watermark == 100 && unseen.least_high_watermark == 50));
  CHECK_FALSE(choose_replica(replicas, {.all_of = {4}}).is_in_sync);
}

TEST_CASE("an old or damaged copy does not pull the high watermark down") {
  std::vector replicas{on_disk(1, 100, 50), on_disk(2, 20, 20)};
  CHECK(choose_replica(replicas, {.all_of = {1, 2}}).high_watermark == 100);
  replicas[1] = on_disk(2, 70, 50);
  replicas[1].is_damaged = true;
  CHECK(choose_replica(replicas, {.all_of = {1, 2}}).high_watermark == 100);
}

TEST_CASE("a deposed leader's longer log does not count") {
  const std::vector replicas{on_disk(1, 100, 40), on_disk(2, 70, 40, {{0, 0}, {1, 60}})};
  CHECK(choose_replica(replicas).sources == source_list{1});
  CHECK(choose_replica(replicas, {.all_of = {1, 2}}).high_watermark == 60);
}

TEST_CASE("after an unclean election, only the new leader counts") {
  const std::vector replicas{on_disk(1, 100, 100, {{0, 0}, {4, 40}}), on_disk(2, 50, 30)};
  const replica_choice choice = choose_replica(replicas, {.all_of = {2}});
  CHECK((choice.sources == source_list{1} && choice.high_watermark == 50));
}

TEST_CASE("a quorum has committed what a majority holds") {
  const std::vector replicas{on_disk(1, 100, 20), on_disk(2, 90, 0), on_disk(3, 10, 0)};
  const commit_rule majority{.at_least = 2, .of = {1, 2, 3}};
  CHECK(choose_replica(replicas, majority).high_watermark == 90);
  const replica_choice alone = choose_replica(std::span(replicas).first(1), majority);
  CHECK((alone.high_watermark == 100 && alone.least_high_watermark == 20));
}

}  // namespace
}  // namespace kwire::test
