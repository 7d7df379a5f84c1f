#include <vector>

#include <kwire/producer/partitioners.hpp>

#include "cluster/hashes.hpp"

namespace kwire::test {
namespace {

static_assert(murmur2_partition("foobar", INT32_MAX) == (-790332482 & INT32_MAX));

TEST_CASE("keys go where Java sends them") {
  for (const java_hash& java : java_hashes()) {
    CAPTURE(to_hex(java.bytes));
    CHECK(murmur2_partition(java.bytes, java.partition_count) == java.key_partition);
  }
}

TEST_CASE("crc32 reads its hash as unsigned") {
  CHECK(crc32_partition("123456789", 1000) == 0xcbf43926 % 1000);
}

TEST_CASE("fnv1a reads its hash as signed") {
  CHECK(fnv1a_partition("", INT32_MAX) == 0x100000000 - 0x811c9dc5);
  CHECK(fnv1a_partition("a", INT32_MAX) == 0x100000000 - 0xe40c292c);
  CHECK(fnv1a_partition("ab", INT32_MAX) == 0x4d2505ca);
  CHECK(fnv1a_partition("\xff\x80", INT32_MAX) == 0x11e115b6);
}

TEST_CASE("a record with no key is left to the sticky partitioner") {
  CHECK(murmur2_partition(null, 3) == any_partition);
  CHECK(fnv1a_partition(null, 3) == any_partition);
  CHECK(crc32_partition(null, 3) == any_partition);
  CHECK(crc32_partition("", 3) == any_partition);
}

std::vector<int> count_choices(const std::vector<partition_info>& partitions,
                               const std::vector<std::size_t>& backlogs) {
  sticky_partitioner sticky(100, 1);
  std::vector<int> counts(partitions.size());
  for (int draw = 0; draw < 6000; ++draw) {
    ++counts.at(static_cast<std::size_t>(sticky.choose(partitions, backlogs)));
  }
  for (int& count : counts) count = (count + 250) / 500 * 500;
  return counts;
}

TEST_CASE("the sticky partitioner avoids missing leaders and long queues") {
  const std::vector<partition_info> partitions = {{.leader = 1}, {.leader = -1}, {.leader = 2}};
  CHECK(count_choices(partitions, {}) == std::vector{3000, 0, 3000});
  CHECK(count_choices(partitions, {0, 0, 4}) == std::vector{5000, 0, 1000});
  CHECK(count_choices({{}, {}}, {}) == std::vector{3000, 3000});
}

TEST_CASE("the sticky partitioner moves on at the end of a batch, or else after two") {
  const std::vector<partition_info> partitions = {{.leader = 1}};
  sticky_partitioner sticky(100, 1);
  sticky.choose(partitions);
  sticky.on_append(60);
  sticky.on_batch_end(40);
  CHECK(sticky.current() == 0);
  sticky.on_batch_end(41);
  CHECK(sticky.current() == any_partition);

  sticky.choose(partitions);
  sticky.on_append(199);
  CHECK(sticky.current() == 0);
  sticky.on_append(1);
  CHECK(sticky.current() == any_partition);
}

}  // namespace
}  // namespace kwire::test
