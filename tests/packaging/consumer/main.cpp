// A program that gets kwire from its package and links nothing.
#include <string>

#include <kwire/checksum/crc32c.hpp>

int main() {
  return kwire::crc32c(std::string("123456789")) == 0xe3069283 ? 0 : 1;
}
