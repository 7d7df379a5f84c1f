// The arithmetic and the paths of a digest.
#include "messages/digest.hpp"

#include <bit>

#include "support/hex.hpp"

namespace kwire::test {
namespace {

std::uint64_t fnv(std::string_view bytes, std::uint64_t hash = 0xcbf29ce484222325) {
  for (const char next : bytes) hash = (hash ^ static_cast<unsigned char>(next)) * 0x100000001b3;
  return hash;
}

std::uint64_t mix(std::uint64_t hash) {
  hash = (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 29);
}

std::string last_digits(std::uint64_t hash, std::size_t count) {
  std::string text(count, '0');
  for (; count > 0; hash /= 16) text[--count] = hex_digits[hash % 16];
  return text;
}

void extend(std::string& path, std::string_view name) {
  if (!path.empty()) path += '.';
  path += name;
}

}  // namespace

std::string short_hash(std::string_view bytes) {
  return last_digits(mix(fnv(bytes)), 5);
}

std::string digester::digest() const {
  return last_digits(sum_, 12);
}

digester::place digester::enter(const field_info& field) {
  const place outer{path_.size(), field_.size()};
  extend(path_, field.json_name);
  extend(field_, field.json_name);
  return outer;
}

digester::place digester::enter(std::size_t index) {
  const place outer{path_.size(), field_.size()};
  path_ += '[';
  path_ += std::to_string(index);
  path_ += ']';
  return outer;
}

void digester::leave(place outer) {
  path_.resize(outer.path_size);
  field_.resize(outer.field_size);
}

void digester::add_text(std::string_view text, std::string_view bytes) {
  sum_ += mix(fnv(bytes, fnv(text, fnv("=", fnv(path_)))));
}

void digester::add_number(const char* label, std::int64_t number) {
  add_text(label, std::to_string(number));
}

void digester::add_fixed(bool flag) {
  add_text(flag ? "true" : "false");
}

void digester::add_fixed(double real) {
  add_number("bits ", std::bit_cast<std::int64_t>(real));
}

void digester::add_fixed(uuid id) {
  add_text(std::to_string(id.high) + " ", std::to_string(id.low));
}

void digester::add_unknown_tag(std::size_t index, std::uint32_t tag, std::string_view data) {
  const place outer{path_.size(), field_.size()};
  extend(path_, "#" + std::to_string(index));
  add_text(std::to_string(tag) + ":", data);
  leave(outer);
}

}  // namespace kwire::test
