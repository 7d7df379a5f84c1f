// The released names of checksum. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/checksum/crc32.hpp>
#include <kwire/checksum/crc32c.hpp>

namespace released_checksum {

using kwire::crc32;
using kwire::crc32c;

}
