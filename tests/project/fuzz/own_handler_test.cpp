// Runs the sample fuzzer of docs/untrusted-input.md, which aborts if its property does not hold.
#include <cstdint>
#include <vector>

#include <kwire/messages/heartbeat.hpp>
#include <kwire/protocol/encode_frames.hpp>

#include "support/check.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

TEST_CASE("the sample fuzzer takes a request, whole and cut anywhere") {
  std::vector<std::uint8_t> bytes;
  kwire::test::ok(kwire::encode_request(bytes, {.version = kwire::api_version{4}},
                                        kwire::heartbeat_request_view{.group_id = "billing"}));
  for (std::size_t size = 0; size + kwire::frame_prefix_size <= bytes.size(); ++size) {
    CHECK(LLVMFuzzerTestOneInput(bytes.data() + kwire::frame_prefix_size, size) == 0);
  }
}
