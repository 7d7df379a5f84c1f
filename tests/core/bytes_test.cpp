#include <array>
#include <optional>
#include <string>
#include <vector>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/gather_list.hpp>
#include <kwire/core/nullable.hpp>
#include <kwire/core/output.hpp>
#include <kwire/core/uuid.hpp>

#include "support/check.hpp"

namespace {

using namespace kwire;
using namespace kwire::test;

template <class View, class Owner>
constexpr bool borrows_only_from_a_named =
    std::is_convertible_v<Owner&, View> && std::is_convertible_v<const Owner&, View> &&
    !std::is_constructible_v<View, Owner> && !std::is_constructible_v<View, const Owner> &&
    !std::is_assignable_v<View&, Owner>;

static_assert(borrows_only_from_a_named<bytes_view, std::string>);
static_assert(borrows_only_from_a_named<bytes_view, std::vector<std::byte>>);
static_assert(borrows_only_from_a_named<bytes_view, std::array<unsigned char, 4>>);
static_assert(borrows_only_from_a_named<bytes_view, byte_buffer>);
static_assert(borrows_only_from_a_named<payload_view, std::string>);
static_assert(borrows_only_from_a_named<nullable<bytes_view>, std::string>);
static_assert(borrows_only_from_a_named<nullable<bytes_view>, std::optional<std::string>>);
static_assert(borrows_only_from_a_named<nullable<payload_view>, std::optional<std::string>>);
static_assert(std::is_convertible_v<std::string_view, bytes_view>);
static_assert(std::is_convertible_v<std::span<const std::byte>, bytes_view>);
static_assert(std::is_convertible_v<std::string, any_bytes>);
static_assert(!std::is_convertible_v<std::nullptr_t, nullable<bytes_view>>);

static_assert(byte_output<std::string&> && byte_output<std::vector<std::byte>&>);
static_assert(byte_output<std::span<char>> && byte_output<std::array<char, 4>&>);
static_assert(!byte_output<std::string> && !byte_output<const std::string&>);
static_assert(!byte_output<std::span<const char>>);

static_assert([] {
  byte_buffer bytes("abc");
  bytes.append(bytes);
  bytes.erase_front(1);
  const byte_buffer copy = bytes;
  return copy.view() == "bcabc";
}());

TEST_CASE("null, empty and a value are three different things") {
  const nullable<bytes_view> nothing = null;
  const nullable<bytes_view> blank = empty;
  const nullable<bytes_view> word = "word";
  CHECK(nothing == null);
  CHECK(nothing != blank);
  CHECK(nothing != "");
  CHECK(blank == "");
  CHECK(word == std::optional<std::string>("word"));
  CHECK(nothing == std::optional<std::string>());
  CHECK(nothing.value_or("else") == "else");
  const std::optional<std::vector<int>> no_elements = empty;
  CHECK(no_elements == std::vector<int>());
}

TEST_CASE("a nullable view is copied into an optional") {
  std::string bytes = "word";
  std::optional<std::string> kept = nullable<bytes_view>(bytes);
  bytes = "gone";
  CHECK(kept == "word");
  kept = nullable<bytes_view>(empty);
  CHECK(kept == "");
  kept = nullable<bytes_view>(null);
  CHECK_FALSE(kept.has_value());
}

TEST_CASE("a uuid has Kafka's text and Kafka's order") {
  const uuid id{-0x0401000000000000, 1};
  CHECK(to_string(id) == "-_8AAAAAAAAAAAAAAAAAAQ");
  CHECK(ok(parse_uuid("-_8AAAAAAAAAAAAAAAAAAQ")) == id);
  CHECK(ok(parse_uuid("-_8AAAAAAAAAAAAAAAAAAQ==")) == id);
  CHECK(id < uuid{});
  CHECK(uuid{0, -1} < uuid{0, 0});
  CHECK(failure(parse_uuid("short")).cause() ==
        "a uuid is 22 base64 digits, but this has 5 characters");
  CHECK(failure(parse_uuid("AAAAA!AAAAAAAAAAAAAAAA")).offset() == 5);
}

/// Stands for a file whose every byte is `#`.
std::string contents(const payload_view& piece) {
  return piece.in_file() ? std::string(piece.size(), '#') : std::string(piece.bytes());
}

void refer(gather_list& list, payload_view payload) {
  detail::gather_access::refer(list, detail::gather_access::copied(list).end(), payload);
}

TEST_CASE("a gather list gives the same bytes however they are consumed") {
  const std::string whole = "headBORROWED###tail";
  for (std::size_t step = 1; step <= whole.size(); ++step) {
    gather_list list;
    list.append("head");
    refer(list, "BORROWED");
    refer(list, file_range{.file = 3, .offset = 10, .size = 3});
    list.append("tail");
    for (std::size_t sent = 0; sent < whole.size(); sent += step) {
      std::string rest;
      list.for_each_piece([&](const payload_view& piece) { rest += contents(piece); });
      REQUIRE(rest == whole.substr(sent));
      CHECK(list.size() == rest.size());
      CHECK(rest.starts_with(contents(list.front())));
      if (list.front().in_file()) CHECK(list.front().file().offset == sent - 2);
      list.consume(std::min(step, list.size()));
    }
    CHECK(list.empty());
  }
}

TEST_CASE("a gather list that was moved from is empty, and can be filled again") {
  gather_list queue;
  gather_list sending;
  for (int round = 0; round < 2; ++round) {
    queue.append("head");
    refer(queue, "BORROWED");
    queue.consume(1);
    sending = std::move(queue);
    CHECK(sending.size() == 11);
    CHECK(sending.front().bytes() == "ead");
    REQUIRE(queue.empty());  // NOLINT(bugprone-use-after-move): that is what is tested.
  }
}

TEST_CASE("a gather list that is never drained stays small") {
  gather_list list;
  list.append("x");
  for (int round = 0; round < 5000; ++round) {
    refer(list, "ab");
    list.append("cd");
    list.consume(4);
  }
  CHECK(list.front().bytes() == "d");
  CHECK(detail::gather_access::copied(list).capacity() < 100);
}

}  // namespace
