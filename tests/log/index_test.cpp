// The three indexes: their bytes, their lookups, and what is wrong with a bad one.
#include <array>
#include <string>
#include <vector>

#include <kwire/log/index.hpp>
#include <kwire/log/index_checker.hpp>

#include "log/batches.hpp"
#include "support/check.hpp"
#include "support/hex.hpp"

namespace kwire::test {
namespace {

template <class Entry>
std::string index_of(const std::vector<Entry>& entries, std::int64_t base_offset = 100) {
  std::string bytes;
  for (const Entry& entry : entries) ok(write_index_entry(bytes, entry, base_offset));
  return bytes;
}

static_assert([] {
  std::array<char, 8> bytes{};
  write_index_entry(bytes, offset_index_entry{107, 4100}, 100).value();
  return offset_index_view(bytes, 100).lookup(200) == offset_index_entry{107, 4100};
}());

TEST_CASE("entries have Kafka's bytes") {
  CHECK(index_of<offset_index_entry>({{107, 4100}}) == from_hex("00000007 00001004"));
  CHECK(index_of<time_index_entry>({{258, 107}}) == from_hex("0000000000000102 00000007"));
  CHECK(index_of<transaction_index_entry>({{1, 2, 103, 4}}) ==
        from_hex("0000 0000000000000001 0000000000000002 0000000000000067 0000000000000004"));
  std::string out;
  CHECK_FALSE(write_index_entry(out, offset_index_entry{99, 0}, 100));
  CHECK_FALSE(write_index_entry(out, time_index_entry{0, std::int64_t{100} + INT32_MAX + 1}, 100));
  CHECK(out.empty());
}

TEST_CASE("an index whose only entry is at its base offset is sound") {
  const std::string offsets = index_of<offset_index_entry>({{100, 0}});
  const offset_index_view index(offsets, 100);
  CHECK(index.size() == 1);
  CHECK(index.check().has_value());
  const std::string times = index_of<time_index_entry>({{5, 100}}) + std::string(120, '\0');
  CHECK(time_index_view(times, 100).lookup(5) == time_index_entry{5, 100});
  CHECK(time_index_view(times, 100).check().has_value());
}

TEST_CASE("a lookup gives the last entry at or below its key, at any size and padding") {
  std::vector<offset_index_entry> entries;
  for (std::int32_t count = 0; count < 40; ++count) {
    for (const std::size_t padding : {0U, 16U, 800U}) {
      const std::string bytes = index_of(entries) + std::string(padding, '\0');
      const offset_index_view index(bytes, 100);
      REQUIRE(entries.size() == index.size());
      REQUIRE(index.check().has_value());
      std::optional<offset_index_entry> floor;
      auto next = index.begin();
      for (std::int64_t key = 99; key < 230; ++key) {
        if (next != index.end() && (*next).offset == key) floor = *next++;
        REQUIRE(index.lookup(key) == floor);
      }
    }
    entries.push_back({103 + count * 3, 50 + count * 50});
  }
}

TEST_CASE("a lookup is right however unevenly the keys rise") {
  std::vector<time_index_entry> entries = {{INT64_MIN, 100}};
  for (std::int64_t i = 1; i < 300; ++i) entries.push_back({i < 200 ? i * 2 : i * i * i, 100 + i});
  for (const std::int64_t last : {std::int64_t{27'000'000}, INT64_MAX}) {
    entries.push_back({last, 500});
    const std::string bytes = index_of(entries);
    const time_index_view index(bytes, 100);
    for (std::size_t slot = 1; slot < entries.size(); ++slot) {
      REQUIRE(index.lookup(entries[slot].timestamp) == entries[slot]);
      REQUIRE(index.lookup(entries[slot].timestamp - 1) == entries[slot - 1]);
    }
  }
}

TEST_CASE("a bad index names its byte") {
  const auto fault = [](const std::string& bytes) {
    return failure(offset_index_view(bytes, 100).check()).message();
  };
  const std::string two = index_of<offset_index_entry>({{105, 70}, {109, 140}});
  CHECK(fault(two + "abc") == "the last entry has 3 of its 8 bytes, at byte 16");
  CHECK(fault(two + two) == "entries[2]: it does not come after the entry before it, at byte 16");
  CHECK(fault(two + std::string(79, '\0') + "x") == "the padding is not all zeros, at byte 95");
  std::string aborts = index_of<transaction_index_entry>({{1, 2, 103, 4}});
  aborts[1] = 1;
  CHECK(failure(transaction_index_view(aborts, 100).check()).code() == errc::unsupported_version);
}

TEST_CASE("entries are checked against the batches") {
  const std::vector<std::string> batches = {make_batch({.base_offset = 100}, {{"k", "v", 5}}),
                                            make_batch(in_transaction(101, 7), {{"k", "v", 9}}),
                                            make_marker(102, 7, false)};
  const auto judge = [&](const std::vector<offset_index_entry>& offsets,
                         const std::vector<time_index_entry>& times,
                         const std::vector<transaction_index_entry>& aborts) {
    const std::array files = {index_of(offsets), index_of(times), index_of(aborts)};
    index_checker checker({files[0], 100}, {files[1], 100}, {files[2], 100});
    for (const std::string& batch : batches) checker.add(*read_batch(batch));
    return checker.finish();
  };

  const index_verdicts sound = judge({{101, 70}}, {{9, 101}, {1000, 102}}, {{7, 101, 102, 103}});
  CHECK((sound.offset_index && sound.time_index && sound.transaction_index));
  CHECK(judge({{102, 70}}, {}, {}).offset_index.has_value());  // One append of two batches.
  CHECK_FALSE(judge({{101, 71}}, {}, {}).offset_index);
  CHECK_FALSE(judge({{100, 70}}, {}, {}).offset_index);
  CHECK_FALSE(judge({{103, 140}}, {}, {}).offset_index);
  CHECK_FALSE(judge({}, {{8, 101}}, {}).time_index);
  CHECK_FALSE(judge({}, {{1000, 103}}, {}).time_index);
  CHECK_FALSE(judge({}, {}, {}).transaction_index);
  CHECK_FALSE(judge({}, {}, {{8, 101, 102, 103}}).transaction_index);

  index_checker behind({}, {}, {});
  for (const std::string& batch : batches) behind.add_unindexed(*read_batch(batch));
  CHECK(behind.finish().transaction_index.has_value());
}

}  // namespace
}  // namespace kwire::test
