// Changes to a response, made to its JSON so that one piece of code serves every API.
#pragma once

#include <optional>
#include <string>

#include <kwire/testing/request_fault.hpp>

namespace test_server {

/// Adds to the edits of `fault`: puts `value`, which is JSON or an error's name, at `pointer` or,
/// with no value, removes what is there. It throws `std::runtime_error` if either is malformed. A
/// response that the edit does not fit goes out without it, and standard error says why.
void add_edit(kwire::request_fault& fault, const std::string& pointer,
              const std::optional<std::string>& value);

}  // namespace test_server
