// Functions of a few bytes: checksums, hashes, names and ids.
#include <algorithm>

#include <kwire/checksum/crc32.hpp>
#include <kwire/checksum/crc32c.hpp>
#include <kwire/cluster/coordinator_partition.hpp>
#include <kwire/cluster/topic_name.hpp>
#include <kwire/core/uuid.hpp>
#include <kwire/messages/api_key.hpp>

#include "target.hpp"

namespace kwire::fuzz {
namespace {

template <std::uint32_t Polynomial>
void check_checksum(bytes_view input, std::uint32_t checksum) {
  namespace crc = detail::crc;
  const bytes_view first = input.substr(0, input.empty() ? 0 : static_cast<std::uint8_t>(input[0]));
  const bytes_view rest = input.substr(first.size());
  const std::uint32_t defined = crc::bitwise(UINT32_MAX, input, Polynomial);
  for (const crc::path& path : crc::paths_for<Polynomial>) {
    if (!path.runs_here()) continue;
    const std::uint32_t so_far = path.update(UINT32_MAX, first.data(), first.size());
    require(path.update(so_far, rest.data(), rest.size()) == defined, path.name);
  }
  require(checksum == ~defined, "a CRC follows its definition");
}

void check_checksums(bytes_view input) {
  check_checksum<detail::crc::castagnoli>(input, crc32c(input));
  check_checksum<detail::crc::ieee>(input, crc32(input));
}

void check_names(bytes_view name) {
  const std::int32_t partition = coordinator_partition(name, 50);
  require(partition >= 0 && partition < 50, "any id has a coordinator");
  if (const auto id = parse_uuid(name); accepted(id, name)) {
    require(parse_uuid(to_string(*id)).value() == *id, "an id stays the same");
  }
  if (const api_info* api = find_api(name))
    require(to_string(api->key) == name, "an API is itself");
  if (!accepted(check_topic_name(name), name)) return;
  require(name.find('/') == bytes_view::npos && name != "..", "a topic stays in its directory");
  std::string twin(name);
  std::replace(twin.begin(), twin.end(), '.', '_');
  require(topic_names_collide(name, twin), "a dot collides with an underscore");
}

seed_list name_seeds() {
  return {"orders.eu", "Fetch", to_string(uuid{1, 2}), "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"};
}

const registration checksums_target({"checksums", check_checksums,
                                     [] { return seed_list{noise(9, 1), noise(3000, 2)}; }});
const registration names_target({"names", check_names, name_seeds});

}  // namespace
}  // namespace kwire::fuzz
