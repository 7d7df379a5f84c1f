// Compiles the request handler once. Include it in one file of a program whose other files define
// KWIRE_COMPILED_ONCE.
#pragma once

#include <memory>

#include <kwire/broker/detail/broker_parts.hpp>

namespace KWIRE_NAMESPACE::detail {

/// @cond
template std::unique_ptr<broker_core> make_broker_core<void>(broker_host&, broker_settings);
/// @endcond

}  // namespace KWIRE_NAMESPACE::detail
