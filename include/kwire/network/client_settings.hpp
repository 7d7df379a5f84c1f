// The settings of a whole client: its connections, its parts and its TLS.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include <kwire/consumer/settings.hpp>
#include <kwire/group/member_settings.hpp>
#include <kwire/network/settings.hpp>
#include <kwire/producer/settings.hpp>

namespace KWIRE_NAMESPACE {

/// A version of TLS. Later releases may add values.
enum class tls_version : std::uint8_t {
  v1_2,  ///< `TLSv1.2`
  v1_3,  ///< `TLSv1.3`
};

/// Plain data, for whoever owns the sockets. All files and texts are PEM. Of each `_file` and its
/// `_pem`, set at most one. The certificate and the key may be in the same file or text.
struct tls_settings {
  bool enabled = false;  ///< The other members count only if this is set.

  /// A file of the certificates to trust. With neither this nor `ca_pem`, the system's are trusted.
  std::string ca_file = {};
  std::string ca_pem = {};  ///< The certificates to trust, as text.

  /// A file with the client's certificate and then its chain, for a broker that asks for one.
  std::string certificate_file = {};
  std::string certificate_pem = {};  ///< The client's certificate and then its chain, as text.
  std::string key_file = {};         ///< A file with the certificate's private key.
  std::string key_pem = {};          ///< The certificate's private key, as text.
  std::string key_password = {};     ///< For a private key that is encrypted.

  /// Whether the broker's certificate must name the host. It must be trusted in either case.
  bool check_host_name = true;
  tls_version min_version = tls_version::v1_2;  ///< The oldest version to accept.
  tls_version max_version = tls_version::v1_3;  ///< The newest version to offer.
};

/// All that a `client.properties` can say. Fill it in by hand, or with `read_client_properties`.
struct client_settings {
  network_settings network = {};    ///< The servers, SASL, and the timeouts of connections.
  producer_settings producer = {};  ///< For producing.
  consumer_settings consumer = {};  ///< For fetching.
  member_settings member = {};      ///< For a consumer in a group.
  tls_settings tls = {};            ///< Off by default.
  /// How long a record may wait for its topic's metadata, or for room in the producer's buffer.
  std::chrono::milliseconds max_block_ms{60'000};
};

}  // namespace KWIRE_NAMESPACE
