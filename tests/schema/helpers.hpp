// Messages to and from hex.
#pragma once

#include <string>

#include <kwire/schema/codec.hpp>

#include "support/check.hpp"
#include "support/hex.hpp"

namespace kwire::test {

constexpr api_version v(int number) {
  return api_version{static_cast<std::int16_t>(number)};
}

template <class Message>
std::string hex_of(const Message& message, int version) {
  std::string bytes;
  const std::size_t size = ok(encode(bytes, message, v(version)));
  CHECK(size == bytes.size());
  CHECK(ok(encoded_size(message, v(version))) == size);
  return to_hex(bytes);
}

/// Decodes in both forms, which must agree on the value or on the error.
template <class Message>
decoded<Message> from_wire(std::string_view hex, int version) {
  const std::string bytes = from_hex(hex);
  const auto view = decode<view_of<Message>>(bytes, v(version));
  auto owning = decode<Message>(bytes, v(version));
  REQUIRE(view.has_value() == owning.has_value());
  if (view) {
    CHECK(*view == *owning);
  } else {
    CHECK(view.error().message() == owning.error().message());
  }
  return owning;
}

template <class Message>
error refusal(const Message& message, int version) {
  std::string out = "kept";
  const error why = failure(encode(out, message, v(version)));
  CHECK(out == "kept");
  return why;
}

}  // namespace kwire::test
