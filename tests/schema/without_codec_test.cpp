// A file that has a message's structs and not the codec. It has to be compiled by itself.
#include <cstdint>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <kwire/messages/structs/fetch.hpp>

// These would clash with the codec's functions.
namespace KWIRE_NAMESPACE {
[[maybe_unused]] constexpr int encode = 0;
[[maybe_unused]] constexpr int decode = 0;
}  // namespace KWIRE_NAMESPACE

namespace {

template <class Struct>
concept has_decoder = requires { sizeof(kwire::detail::reader_from_codec_hpp<Struct>); };
static_assert(!has_decoder<kwire::fetch_request_topic_view>);

static_assert(kwire::key_of<kwire::fetch_request> == kwire::api_key::fetch);

TEST_CASE("without the codec, messages are built, copied and compared") {
  const kwire::fetch_request request{.topics = {{.topic = "orders", .partitions = {{}}}}};
  kwire::fetch_request copy = request;
  CHECK(copy == request);
  copy.topics.front().partitions.front().fetch_offset = 7;
  CHECK(copy != request);
}

TEST_CASE("without the codec, a view's numbers and strings are read") {
  const std::vector<std::int32_t> partitions = {3, 5};
  const kwire::fetch_request_forgotten_topic_view topic{.topic = "orders",
                                                        .partitions = partitions};
  CHECK(std::vector<std::int32_t>(topic.partitions.begin(), topic.partitions.end()) == partitions);

  const std::vector<std::string> names = {"orders"};
  CHECK(kwire::array_view<kwire::bytes_view>(names).front() == "orders");
}

}  // namespace
