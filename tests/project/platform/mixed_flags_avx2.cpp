// The file that is built for AVX2. It has no test, because registering one runs code before main.
#include "project/platform/mixed_flags.hpp"

std::string kwire::test::copy_of_batch_with_avx2(bytes_view bytes) {
  return copy_of_batch(bytes);
}
