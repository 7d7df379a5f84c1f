// `security.protocol`, and the properties of SASL.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <kwire/network/detail/properties/jaas.hpp>
#include <kwire/network/detail/properties/property_reader.hpp>
#include <kwire/network/sasl_login.hpp>
#include <kwire/network/sasl_plain.hpp>

namespace KWIRE_NAMESPACE::detail {

struct security_protocol {
  bool has_tls = false;
  bool has_sasl = false;
};

inline security_protocol read_security_protocol(property_reader& reader) {
  if (reader.find("security.protocol") == nullptr) return {};
  // It stays so after a bad value, or the properties that need it would be refused too.
  security_protocol protocol{.has_tls = true,
                             .has_sasl = reader.find_filled("sasl.mechanism") != nullptr};
  reader.choice<security_protocol>("security.protocol",
                                   {{"PLAINTEXT", {}},
                                    {"SSL", {.has_tls = true}},
                                    {"SASL_PLAINTEXT", {.has_sasl = true}},
                                    {"SASL_SSL", {.has_tls = true, .has_sasl = true}}},
                                   protocol);
  return protocol;
}

inline bool is_scram(const sasl_login& login) noexcept {
  return login.mechanism == "SCRAM-SHA-256" || login.mechanism == "SCRAM-SHA-512";
}

/// Returns what is wrong with it, if anything.
inline std::optional<std::string> read_jaas(std::string_view text, sasl_login& login) {
  const result<jaas_entry, client_error> entry = jaas_parser(text).parse();
  if (!entry) return entry.error().cause();
  const bool is_for_password = entry->module_class.ends_with(".PlainLoginModule") ||
                               entry->module_class.ends_with(".ScramLoginModule");
  if ((login.mechanism == "PLAIN" || is_scram(login)) && !is_for_password) {
    return "expected Kafka's PlainLoginModule or ScramLoginModule, with its package";
  }
  for (const auto& [name, value] : entry->options) {
    if (name == "username") {
      login.user = value;
    } else if (name == "password") {
      login.password = value;
    } else if (name == "tokenauth" && is_scram(login)) {
      login.is_delegation_token = in_capitals(value) == "TRUE";
      if (!login.is_delegation_token && in_capitals(value) != "FALSE") {
        return "expected tokenauth to be true or false";
      }
    } else {
      return "the option \"" + printable(name, 40) +
             "\" is not supported; there are username, password and, for SCRAM, tokenauth";
    }
  }
  return std::nullopt;
}

inline std::string_view explain_lacking(const sasl_login& login) noexcept {
  if (is_scram(login)) return "SCRAM needs the reader in <kwire/sasl/client_properties.hpp>";
  if (login.mechanism == "OAUTHBEARER") {
    return "OAUTHBEARER needs a token callback, which only the program can give";
  }
  if (login.mechanism == "GSSAPI") return "Kafka has GSSAPI, but kwire does not support it";
  return {};
}

/// The properties that say who the client is. Each is null if it is not given.
struct login_properties {
  const client_property* jaas;
  const client_property* user;
  const client_property* password;
};

/// Nothing if they are refused.
inline std::optional<sasl_login> read_login(property_reader& reader,
                                            const client_property& mechanism,
                                            const login_properties& given) {
  const auto refuse = [&](const client_property& property, std::string_view cause) {
    reader.refuse(property, cause);
    return std::nullopt;
  };
  if (reader.refuse_both(given.user, given.jaas) ||
      reader.refuse_both(given.password, given.jaas)) {
    return std::nullopt;
  }
  sasl_login login{.mechanism = in_capitals(trimmed(mechanism.value))};
  if (given.user != nullptr) login.user = given.user->value;
  if (given.password != nullptr) login.password = given.password->value;
  if (given.jaas != nullptr) {
    if (const auto fault = read_jaas(given.jaas->value, login)) return refuse(*given.jaas, *fault);
  }
  if (login.mechanism != "PLAIN" && !is_scram(login)) return login;

  if (given.jaas == nullptr && (given.user == nullptr || given.password == nullptr)) {
    return refuse(mechanism, "needs sasl.jaas.config, or sasl.username and sasl.password");
  }
  const auto fault_in = is_scram(login) ? find_scram_fault : find_plain_fault;
  const std::optional<client_error> fault = fault_in(login.user, login.password);
  if (!fault) return login;
  if (given.jaas != nullptr) return refuse(*given.jaas, fault->cause());
  const bool is_in_user = fault_in(login.user, "a sound password").has_value();
  return refuse(is_in_user ? *given.user : *given.password, fault->cause());
}

inline sasl_mechanism read_sasl_properties(property_reader& reader, bool is_wanted,
                                           const sasl_factory& make_mechanism) {
  const client_property* mechanism = reader.find_filled("sasl.mechanism");
  const login_properties given{reader.find_filled("sasl.jaas.config"),
                               reader.find_text("sasl.username"),
                               reader.find_text("sasl.password")};
  if (!is_wanted) {
    reader.refuse_first({given.jaas, given.user, given.password, mechanism},
                        "has no effect unless security.protocol is SASL_SSL or SASL_PLAINTEXT");
    return {};
  }
  if (mechanism == nullptr) {
    reader.refuse_first({reader.find("security.protocol")}, "SASL needs sasl.mechanism");
    return {};
  }
  const std::optional<sasl_login> login = read_login(reader, *mechanism, given);
  if (!login) return {};
  if (login->mechanism == "PLAIN") return sasl_plain(login->user, login->password);

  sasl_mechanism made = make_mechanism ? make_mechanism(*login) : sasl_mechanism();
  if (!made.name.empty()) return made;
  if (const std::string_view why = explain_lacking(*login); !why.empty()) {
    reader.refuse(*mechanism, why);
  } else {
    reader.refuse_value(*mechanism, "one of PLAIN, SCRAM-SHA-256, SCRAM-SHA-512");
  }
  return {};
}

}  // namespace KWIRE_NAMESPACE::detail
