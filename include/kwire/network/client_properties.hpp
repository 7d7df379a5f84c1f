// A client's settings under Kafka's names, from the text of a file or one at a time.
#pragma once

#include <string>
#include <string_view>

#include <kwire/network/client_settings.hpp>
#include <kwire/network/detail/properties/part_properties.hpp>
#include <kwire/network/detail/properties/sasl_properties.hpp>
#include <kwire/network/detail/properties/tls_properties.hpp>
#include <kwire/network/sasl_login.hpp>

namespace KWIRE_NAMESPACE {

/// Names and values, as yet unchecked: `read_client_properties` reports all that is wrong with
/// them. It copies what it is given. The last value of a name counts, as in Java.
class client_properties {
 public:
  /// None, which stands for the default settings.
  client_properties() = default;

  /// Those in the text of a properties file.
  explicit client_properties(any_bytes text) { list_.add_file(text); }

  /// Sets one. The value has no escapes.
  void set(std::string_view name, std::string_view value) { list_.add_pair(name, value); }

  /// Sets one from `NAME=VALUE`, as on a command line. The value has no escapes.
  void set(std::string_view name_and_value) { list_.add_argument(name_and_value); }

  /// Whether this name has been given, in just this spelling.
  [[nodiscard]] bool contains(std::string_view name) const {
    return list_.properties().contains(name);
  }

 private:
  friend result<client_settings, client_error> read_client_properties(const client_properties&,
                                                                      const sasl_factory&);
  detail::property_list list_;
};

/// The settings that the properties stand for. It knows PLAIN, and asks `make_mechanism`, which may
/// be empty, for any other; `<kwire/sasl/client_properties.hpp>` has the calls that know SCRAM.
/// The error has `local_error::bad_settings`, names each fault on a line of its own, and shows no
/// secret.
[[nodiscard]] inline result<client_settings, client_error> read_client_properties(
    const client_properties& properties, const sasl_factory& make_mechanism) {
  detail::property_reader reader(properties.list_);
  client_settings settings;
  detail::read_network_properties(reader, settings);
  detail::read_shared_properties(reader, settings);
  detail::read_producer_properties(reader, settings);
  detail::read_consumer_properties(reader, settings);
  detail::read_member_properties(reader, settings.member);
  detail::read_fixed_properties(reader);

  const detail::security_protocol protocol = detail::read_security_protocol(reader);
  settings.tls = detail::read_tls_properties(reader, protocol.has_tls);
  settings.network.sasl = detail::read_sasl_properties(reader, protocol.has_sasl, make_mechanism);
  if (const auto fault = reader.finish()) return *fault;
  return settings;
}

}  // namespace KWIRE_NAMESPACE
