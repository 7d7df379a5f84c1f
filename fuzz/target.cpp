// The list of targets, and how a broken property is reported.
#include "target.hpp"

#include <cstdio>
#include <cstdlib>
#include <random>

namespace kwire::fuzz {
namespace {

std::vector<target>& registered_targets() {
  static std::vector<target> targets;
  return targets;
}

}  // namespace

registration::registration(const target& added) {
  registered_targets().push_back(added);
}

const std::vector<target>& all_targets() {
  return registered_targets();
}

void fail(std::string_view property, std::string_view detail) {
  const std::string line = "does not hold: " + std::string(property) + "\n" + std::string(detail);
  std::fprintf(stderr, "%s\n", line.c_str());
  std::abort();
}

std::string noise(std::size_t size, std::uint32_t seed) {
  std::mt19937 random(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

}  // namespace kwire::fuzz
