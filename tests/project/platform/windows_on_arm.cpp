// The one call of Windows that the checksums make on ARM, answered by Linux.
#include <sys/auxv.h>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int IsProcessorFeaturePresent(unsigned long feature) {
  const unsigned long capabilities = getauxval(AT_HWCAP);
  if (feature == 30) return static_cast<int>((capabilities >> 4) & 1);  // PMULL
  if (feature == 31) return static_cast<int>((capabilities >> 7) & 1);  // CRC32
  return 0;
}
