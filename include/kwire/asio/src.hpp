// Compiles the Asio client once. Include it in one file of a program whose other files define
// KWIRE_COMPILED_ONCE.
#pragma once

#include <kwire/asio/detail/client_calls_impl.hpp>
#include <kwire/sasl/client_properties.hpp>

namespace KWIRE_NAMESPACE {

/// @cond
template class detail::basic_client_calls<detail::client_core>;
template result<client_settings, client_error> read_client_properties<void>(any_bytes);
/// @endcond

}  // namespace KWIRE_NAMESPACE
