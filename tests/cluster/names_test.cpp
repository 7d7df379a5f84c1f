#include <sstream>

#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/coordinator_partition.hpp>
#include <kwire/cluster/topic_name.hpp>
#include <kwire/cluster/topic_partition.hpp>

#include "cluster/hashes.hpp"

namespace kwire::test {
namespace {

static_assert(coordinator_partition("polygenelubricants") == 0);

TEST_CASE("partitions and errors print to a stream") {
  std::ostringstream text;
  text << topic_partition{"orders", 3} << ": " << client_error(error_code::corrupt_message, "bad");
  CHECK(text.str() == "orders-3: bad (CORRUPT_MESSAGE)");
}

TEST_CASE("coordinators and topic names agree with Java") {
  for (const java_hash& java : java_hashes()) {
    CAPTURE(to_hex(java.bytes));
    CHECK(coordinator_partition(java.bytes, java.partition_count) == java.coordinator_partition);
    CHECK(check_topic_name(java.bytes).has_value() == java.is_topic_name);
  }
}

TEST_CASE("a bad topic name is told where it is bad") {
  CHECK(failure(check_topic_name("a/b")).offset() == 1);
  CHECK(failure(check_topic_name("")).code() == errc::bad_length);
}

TEST_CASE("topic names collide on dots and underscores alone") {
  CHECK(topic_names_collide("a.b_c", "a_b.c"));
  CHECK_FALSE(topic_names_collide("a.b", "a-b"));
  CHECK_FALSE(topic_names_collide("a.", "a"));
}

TEST_CASE("a client error prints its cause and its code") {
  const result<int, client_error> outcome = client_error(error_code::not_coordinator, "it moved");
  CHECK(failure(outcome).message() == "it moved (NOT_COORDINATOR)");
}

}  // namespace
}  // namespace kwire::test
