// How the reader of a `client.properties` comes by a SASL mechanism.
#pragma once

#include <functional>
#include <string>

#include <kwire/network/sasl_mechanism.hpp>

namespace KWIRE_NAMESPACE {

/// What a client's properties say about SASL.
struct sasl_login {
  std::string mechanism = {};        ///< `sasl.mechanism`, in capitals.
  std::string user = {};             ///< Empty if none is given.
  std::string password = {};         ///< Empty if none is given.
  bool is_delegation_token = false;  ///< `tokenauth` in `sasl.jaas.config`.
};

/// Makes the mechanism for a login, or gives the default one if it has no such mechanism.
using sasl_factory = std::function<sasl_mechanism(const sasl_login&)>;

}  // namespace KWIRE_NAMESPACE
