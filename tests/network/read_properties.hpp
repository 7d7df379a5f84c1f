// Short ways to read properties in a test.
#pragma once

#include <string>

#include <kwire/network/client_properties.hpp>

#include "support/check.hpp"

namespace kwire::test {

inline client_settings settings_in(any_bytes text) {
  return ok(read_client_properties(client_properties(text), {}));
}

inline std::string faults_in(any_bytes text) {
  const client_error refusal = failure(read_client_properties(client_properties(text), {}));
  CHECK(refusal.local() == local_error::bad_settings);
  return refusal.cause();
}

}  // namespace kwire::test
