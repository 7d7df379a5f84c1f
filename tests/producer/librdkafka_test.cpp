// The partitioners that librdkafka has too, against its own.
#include <librdkafka/rdkafka.h>

#include <kwire/producer/partitioners.hpp>

#include "cluster/hashes.hpp"

namespace kwire::test {
namespace {

TEST_CASE("keys go where librdkafka sends them") {
  for (const java_hash& java : java_hashes()) {
    const std::string& key = java.bytes;
    const std::int32_t count = java.partition_count;
    CAPTURE(to_hex(key));
    // librdkafka's fnv1a is its own copy of Sarama's rule.
    CHECK(fnv1a_partition(key, count) ==
          rd_kafka_msg_partitioner_fnv1a(nullptr, key.data(), key.size(), count, nullptr, nullptr));
    if (key.empty()) continue;
    CHECK(crc32_partition(key, count) == rd_kafka_msg_partitioner_consistent(nullptr, key.data(),
                                                                             key.size(), count,
                                                                             nullptr, nullptr));
  }
}

}  // namespace
}  // namespace kwire::test
