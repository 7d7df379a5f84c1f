// The file that is built for any x86-64. It calls the other only where the processor allows.
#include "project/platform/mixed_flags.hpp"

#include "record/vectors.hpp"

namespace kwire::test {

TEST_CASE("files built with different flags make Kafka's bytes") {
  const std::string kafka = committed_vectors().bytes("v2-none-0/bytes");
  CHECK(to_hex(copy_of_batch(kafka)) == to_hex(kafka));
  if (__builtin_cpu_supports("avx2")) {
    CHECK(to_hex(copy_of_batch_with_avx2(kafka)) == to_hex(kafka));
  }
}

}  // namespace kwire::test
