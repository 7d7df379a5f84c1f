// The choice of values for a filled message.
#include "messages/filler.hpp"

#include <bit>
#include <string_view>

namespace kwire::test {

filler::filler(const struct_info& message, api_version version, std::uint64_t seed)
    : version_(version), flexible_(message.flexible_versions.contains(version)), random_(seed) {}

bool filler::keeps_default(const field_info& field) {
  if (!field.versions.contains(version_)) return true;
  if (field.null_by_default && !field.nullable_versions.contains(version_)) return false;
  return below(field.is_tagged() ? 3 : 12) == 0;
}

bool filler::wants_null(const field_info& field) {
  return field.nullable_versions.contains(version_) && below(4) == 0;
}

std::size_t filler::count(const field_info& field) {
  if (field.type != field_type::structure) return length();
  return below(8) == 0 ? 0 : 1 + below(2);
}

/// A compact length is stored plus one, so its varint grows at 127.
std::size_t filler::length() {
  return below(24) == 0 ? 126 + below(3) : below(5);
}

std::int64_t filler::integer(std::size_t bytes) {
  const std::int64_t highest = INT64_MAX >> (64 - 8 * bytes);
  const std::int64_t extremes[] = {highest, ~highest, -1, 0, 1};
  return below(3) == 0 ? extremes[below(std::size(extremes))]
                       : static_cast<std::int64_t>(random_());
}

std::string filler::random_bytes() {
  std::string bytes(length(), '\0');
  for (char& byte : bytes) byte = static_cast<char>(random_());
  return bytes;
}

void filler::fill_single(const field_info& /*field*/, bool& flag) {
  flag = below(2) == 0;
}

void filler::fill_single(const field_info& /*field*/, double& real) {
  real = std::bit_cast<double>(integer(sizeof real));
}

void filler::fill_single(const field_info& /*field*/, uuid& id) {
  id = {integer(sizeof id.high), integer(sizeof id.low)};
}

void filler::fill_single(const field_info& field, std::string& bytes) {
  if (field.type != field_type::string) {
    bytes = random_bytes();
    return;
  }
  // Kafka would replace what is not UTF-8.
  constexpr std::string_view letters[] = {"a", "Z", "7", "-", {"\0", 1}, "é", "語", "😀"};
  bytes.clear();
  for (const std::size_t size = length(); bytes.size() < size;) {
    const std::string_view letter = letters[below(std::size(letters))];
    if (bytes.size() + letter.size() <= size) bytes += letter;
  }
}

void filler::fill_unknown_tags(std::vector<unknown_tag>& tags) {
  if (!flexible_) return;
  for (const std::uint32_t tag : {32U, 127U, 128U, 16384U, 0x7ffffffeU}) {
    if (below(12) == 0) tags.push_back({tag, random_bytes()});
  }
}

}  // namespace kwire::test
