#include <algorithm>
#include <array>
#include <deque>
#include <ranges>

#include <kwire/messages/fetch.hpp>
#include <kwire/messages/metadata.hpp>
#include <kwire/schema/pmr.hpp>

#include "schema/helpers.hpp"
#include "support/allocations.hpp"

namespace {

using namespace kwire;
using namespace kwire::test;

template <class Message>
constexpr bool survives(const Message& message, int version) {
  byte_buffer bytes;
  const auto size = encode(bytes, message, v(version));
  const auto again = decode<Message>(bytes, v(version));
  const auto cut_off = decode<Message>(bytes.view().substr(0, bytes.size() - 1), v(version));
  return *size == *encoded_size(message, v(version)) && *again == message &&
         cut_off.error().offset().has_value();
}

static_assert([] {
  const unknown_tag_view tags[] = {{9, "x"}};
  const fetch_response_aborted_transaction_view aborted[] = {{.producer_id = 4, .first_offset = 5}};
  const fetch_response_partition_view partitions[] = {{.current_leader = {.leader_id = 2},
                                                       .aborted_transactions = aborted,
                                                       .records = "batch",
                                                       .unknown_tags = tags}};
  const fetch_response_topic_view topics[] = {{.topic = "orders", .partitions = partitions}};
  const std::int32_t numbers[] = {1, 2};
  const fetch_request_forgotten_topic_view forgotten[] = {{.topic = "old", .partitions = numbers}};
  return survives(fetch_response_view{.responses = topics}, 12) &&
         survives(fetch_request_view{.forgotten_topics_data = forgotten}, 7);
}());

// Clang cannot evaluate libstdc++ 12's std::string.
#if !defined(__clang__) || defined(_LIBCPP_VERSION)
static_assert([] {
  const metadata_request request{.topics = {{{.name = "orders"}}}};
  return survives(request, 1) && survives(request, 12);
}());
#endif

template <class Message, class Bytes>
concept decodes_from = requires { decode<Message>(std::declval<Bytes>(), v(0)); };
template <class Name>
concept names_a_view = requires { metadata_request_topic_view{.name = std::declval<Name>()}; };
template <class Message>
concept is_viewable = requires { to_view(std::declval<Message>()); };
template <class Pointer>
concept has_arrow = requires { std::declval<Pointer>()->unknown_tags; };
template <class Message>
concept is_gatherable =
    requires(gather_list& list) { encode(list, std::declval<Message>(), v(0)); };

static_assert(decodes_from<metadata_request_view, std::string&> &&
              !decodes_from<metadata_request_view, std::string>);
static_assert(decodes_from<metadata_request, std::string> &&
              decodes_from<metadata_request, std::vector<std::byte>>);
static_assert(names_a_view<std::string&> && !names_a_view<std::string> &&
              !names_a_view<std::optional<std::string>>);
static_assert(is_viewable<metadata_request&> && !is_viewable<metadata_request>);
static_assert(!has_arrow<array_view<metadata_request_topic_view>::iterator&>);
static_assert(has_arrow<nullable<metadata_request_topic_view>&> &&
              !has_arrow<nullable<metadata_request_topic_view>>);
static_assert(is_gatherable<fetch_response&> && is_gatherable<fetch_response_view> &&
              !is_gatherable<fetch_response>);
static_assert(std::is_convertible_v<std::vector<int>&, array_view<int>> &&
              std::is_convertible_v<std::span<int>, array_view<int>>);
static_assert(!std::is_convertible_v<std::vector<int>, array_view<int>>);
static_assert(!std::is_convertible_v<std::initializer_list<int>, array_view<int>>);
static_assert(!std::is_convertible_v<std::vector<std::string>, array_view<bytes_view>>);
static_assert(std::ranges::forward_range<array_view<metadata_response_topic_view>>);
static_assert(std::is_trivially_copyable_v<fetch_response_view>);

metadata_response two_topics() {
  const std::string long_name(100, 'n');
  return {.brokers = {{.node_id = 1, .host = long_name, .port = 9092}},
          .topics = {{.name = long_name,
                      .partitions = {{.replica_nodes = {1, 2, 3}}, {.partition_index = 1}}},
                     {.name = "second", .unknown_tags = {{4, long_name}}}}};
}

TEST_CASE("each form converts to the others") {
  const metadata_response owning = two_topics();
  const std::size_t before = allocation_count();
  const metadata_response_view view = to_view(owning);
  const bool is_equal = view == owning;
  CHECK(allocation_count() == before);
  CHECK(is_equal);
  CHECK(hex_of(view, 12) == hex_of(owning, 12));
  CHECK(to_owning(view) == owning);
  CHECK(to_owning<pmr_form>(view) == owning);

  metadata_response other = owning;
  other.topics[0].partitions[0].replica_nodes[2] = 4;
  CHECK(other != view);
}

TEST_CASE("a decoded view can be walked in any way, edited and encoded") {
  const std::string bytes = from_hex(hex_of(two_topics(), 12));
  auto view = ok(decode<metadata_response_view>(bytes, v(12)));
  CHECK((*std::next(view.topics.begin())).name == "second");
  const auto replicas = view.topics.front().partitions.front().replica_nodes;
  CHECK(replicas[2] == 3);
  CHECK(std::vector<int>(replicas.begin(), replicas.end()) == std::vector{1, 2, 3});
  CHECK(std::ranges::find(replicas, 2) == std::next(replicas.begin()));

  const metadata_response_broker_view brokers[] = {{.host = "proxy"}};
  view.brokers = brokers;
  metadata_response expected = two_topics();
  expected.brokers = {{.host = "proxy"}};
  CHECK(hex_of(view, 9) == hex_of(expected, 9));
}

TEST_CASE("an array of strings borrows from the caller's strings") {
  const std::vector<std::string> names{"a", "b"};
  const array_view<bytes_view> view = names;
  CHECK(std::ranges::equal(
      view, names, [](bytes_view left, bytes_view right) { return left.data() == right.data(); }));
}

TEST_CASE("decoding the same shape again allocates nothing") {
  const std::string bytes = from_hex(hex_of(two_topics(), 12));
  metadata_response reused;
  ok(decode_into(reused, bytes, v(12)));
  const std::size_t before = allocation_count();
  const bool accepted = decode_into(reused, bytes, v(12)).has_value();
  CHECK(allocation_count() == before);
  CHECK(accepted);
}

TEST_CASE("an arena gives all the memory of its message") {
  const std::string bytes = from_hex(hex_of(two_topics(), 12));
  std::array<std::byte, 4096> memory{};
  std::pmr::monotonic_buffer_resource arena(memory.data(), memory.size(),
                                            std::pmr::null_memory_resource());
  std::pmr::memory_resource* usual =
      std::pmr::set_default_resource(std::pmr::null_memory_resource());
  const auto message = decode<pmr_of<metadata_response>>(bytes, v(12), arena);
  std::pmr::set_default_resource(usual);
  REQUIRE(message.has_value());
  CHECK(*message == two_topics());
}

TEST_CASE("what is added to an empty field of a message comes from its arena too") {
  const std::string bytes = from_hex(hex_of(two_topics(), 12));
  std::pmr::monotonic_buffer_resource arena;
  const auto message = ok(decode<pmr_of<metadata_response>>(bytes, v(12), arena));
  CHECK(message.unknown_tags.get_allocator().resource() == &arena);
  CHECK(message.topics.at(0).unknown_tags.get_allocator().resource() == &arena);
}

TEST_CASE("arrays and strings that grow and shrink are decoded whole, in new memory or in old") {
  metadata_response reused;
  pmr_of<metadata_response> reused_pmr;
  std::pmr::monotonic_buffer_resource arena;
  for (const int size : {0, 1, 15, 16, 3, 4, 16, 40, 0, 2}) {
    const auto count = static_cast<std::size_t>(size);
    metadata_response_partition partition{.partition_index = size};
    for (int node = 0; node < size; ++node) partition.replica_nodes.push_back(size * 100 + node);
    metadata_response sent{.topics = {{.name = std::string(count, static_cast<char>('A' + size))}}};
    sent.topics[0].partitions.assign(count / 8 + 1, partition);

    const std::string bytes = from_hex(hex_of(sent, 12));
    ok(decode_into(reused, bytes, v(12)));
    ok(decode_into(reused_pmr, bytes, v(12)));
    CHECK(reused == sent);
    CHECK(reused_pmr == sent);
    CHECK(ok(decode<metadata_response>(bytes, v(12))) == sent);
    CHECK(ok(decode<pmr_of<metadata_response>>(bytes, v(12), arena)) == sent);
  }
}

struct deque_form : owning_form {
  using string = bytes_view;
  template <class T>
  using array = std::deque<T>;
};

TEST_CASE("a form can bring its own containers") {
  using message = in_form<metadata_response, deque_form>;
  static_assert(!decodes_from<message, std::string>);
  const std::string bytes = from_hex(hex_of(two_topics(), 12));
  const message decoded = ok(decode<message>(bytes, v(12)));
  CHECK(decoded == two_topics());
  CHECK(hex_of(decoded, 12) == to_hex(bytes));
}

TEST_CASE("a nullable field is compared with null and empty, in either form") {
  const metadata_request none{.topics = empty};
  const metadata_request every{.topics = null};
  const metadata_request one{.topics = {{{.name = "orders"}}}};
  CHECK((none.topics == empty && every.topics != empty && one.topics != empty));
  CHECK((to_view(none).topics == empty && to_view(every).topics != empty));
  CHECK((to_view(one).topics != empty && to_view(every).topics == null));
}

}  // namespace
