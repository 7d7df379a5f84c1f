// Declares the reader of a `client.properties`, for a program that compiles it once.
#pragma once

#include <kwire/cluster/client_error.hpp>
#include <kwire/core/bytes.hpp>
#include <kwire/core/result.hpp>
#include <kwire/network/client_settings.hpp>

namespace KWIRE_NAMESPACE {

template <class = void>
[[nodiscard]] result<client_settings, client_error> read_client_properties(any_bytes text);

}  // namespace KWIRE_NAMESPACE
