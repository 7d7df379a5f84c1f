// The properties of TLS, under Java's names and librdkafka's.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/network/client_settings.hpp>
#include <kwire/network/detail/properties/property_reader.hpp>

namespace KWIRE_NAMESPACE::detail {

/// One line of at most 64 digits after another.
inline std::string rewrap_base64(std::string_view body) {
  constexpr std::size_t line_size = 64;
  static constexpr std::string_view white_space = " \t\r\n\f\v";
  std::string digits(body);
  std::erase_if(digits, [](char each) { return white_space.find(each) != std::string_view::npos; });
  std::string lines;
  for (std::size_t at = 0; at < digits.size(); at += line_size) {
    lines.append(digits, at, line_size).append("\n");
  }
  return lines;
}

/// A properties file joins the lines of a PEM text. Java does not mind, but OpenSSL needs them
/// back. Nothing if there is no block, or one has no end.
inline std::optional<std::string> restore_pem_lines(std::string_view text) {
  constexpr std::string_view dashes = "-----";
  constexpr std::size_t none = std::string_view::npos;
  std::string pem;
  for (std::size_t begin = text.find("-----BEGIN "); begin != none;
       begin = text.find("-----BEGIN ")) {
    text.remove_prefix(begin + std::string_view("-----BEGIN ").size());
    const std::string label(text.substr(0, text.find(dashes)));
    const std::string last_line = "-----END " + label + "-----";
    const std::size_t body_start = label.size() + dashes.size();
    const std::size_t body_end = text.find("-----END ", body_start);
    if (body_end == none || !text.substr(body_end).starts_with(last_line)) return std::nullopt;

    const std::string_view body = text.substr(body_start, body_end - body_start);
    const bool has_headers = body.find(':') != none;  // As in OpenSSL's older encrypted keys.
    pem.append("-----BEGIN ").append(label).append("-----\n");
    pem.append(has_headers ? std::string(trimmed(body)) + '\n' : rewrap_base64(body));
    pem.append(last_line).append("\n");
    text.remove_prefix(body_end + last_line.size());
  }
  if (pem.empty()) return std::nullopt;
  return pem;
}

inline bool has_extension(std::string_view path, std::initializer_list<std::string_view> endings) {
  const std::string capitals = in_capitals(trimmed(path));
  return any_of(endings, [&](std::string_view each) { return capitals.ends_with(each); });
}

/// The properties of Java's trust store or key store. Each is null if it is not given.
struct java_store {
  const client_property* location;
  const client_property* type;
  const client_property* password;
  std::string_view conversion;  ///< How to get PEM from a binary store.
};

inline void refuse_java_store(property_reader& reader, const client_property& location,
                              std::string_view conversion) {
  reader.refuse(location,
                std::string("kwire reads PEM, and not Java's key stores. ").append(conversion));
}

inline bool is_named_as_java_store(const client_property& location) {
  return has_extension(location.value, {".JKS", ".P12", ".PFX", ".PKCS12"});
}

/// Java takes a store of no type for JKS. A name such as `ca.pem` shows that it is not.
inline void check_java_store(property_reader& reader, const java_store& store) {
  const std::string type = store.type == nullptr ? "" : in_capitals(trimmed(store.type->value));
  if (store.location != nullptr) {
    const bool is_pem = type.empty()
                            ? has_extension(store.location->value, {".PEM", ".CRT", ".CER"})
                            : type == "PEM";
    if (!is_pem || is_named_as_java_store(*store.location)) {
      return refuse_java_store(reader, *store.location, store.conversion);
    }
  } else if (!type.empty() && type != "PEM" && type != "JKS" && type != "PKCS12") {
    reader.refuse_value(*store.type, "PEM");
  }
  reader.refuse_first({store.password}, "a PEM store has no password; a key's is ssl.key.password");
}

/// The properties that can give one thing, such as the key. Each is null if it is not given.
struct pem_sources {
  const client_property* java_file;
  const client_property* java_text;
  const client_property* librdkafka_file;
  const client_property* librdkafka_text;
};

/// Returns the one that is given, if any.
inline const client_property* read_pem(property_reader& reader, const pem_sources& sources,
                                       std::string& file, std::string& text) {
  const client_property* given = nullptr;
  for (const client_property* each :
       {sources.java_file, sources.java_text, sources.librdkafka_file, sources.librdkafka_text}) {
    if (each != nullptr && !reader.refuse_both(each, given)) given = each;
  }
  if (given == nullptr) return nullptr;
  if (given == sources.java_file || given == sources.librdkafka_file) {
    file = trimmed(given->value);
    if (file.find("-----BEGIN ") != std::string::npos) {
      reader.refuse(*given, "expected the path of a file, but found PEM text");
    }
  } else if (const std::optional<std::string> pem = restore_pem_lines(given->value)) {
    text = *pem;
  } else {
    reader.refuse(*given,
                  "expected PEM text from -----BEGIN to -----END; in a file, each of its "
                  "lines but the last ends in a backslash");
  }
  return given;
}

/// Returns the property that names the certificates to trust, if one does.
inline const client_property* read_trust(property_reader& reader, tls_settings& tls) {
  const java_store store{reader.find_text("ssl.truststore.location"),
                         reader.find_filled("ssl.truststore.type"),
                         reader.find_filled("ssl.truststore.password"),
                         "Convert it with `keytool -list -rfc -keystore STORE > ca.pem`, set "
                         "ssl.truststore.type=PEM, and remove ssl.truststore.password"};
  check_java_store(reader, store);
  const client_property* file = reader.find_text("ssl.ca.location");
  if (file != nullptr && is_named_as_java_store(*file)) {
    refuse_java_store(reader, *file, store.conversion);
  }
  const client_property* given =
      read_pem(reader,
               {store.location, reader.find_filled("ssl.truststore.certificates"), file,
                reader.find_filled("ssl.ca.pem")},
               tls.ca_file, tls.ca_pem);
  if (given == file && tls.ca_file == "probe")
    tls.ca_file.clear();  // librdkafka's word for the system's.
  return given;
}

/// Returns the property that gives the client's certificate, if one does.
inline const client_property* read_identity(property_reader& reader, tls_settings& tls) {
  const java_store store{
      reader.find_text("ssl.keystore.location"), reader.find_filled("ssl.keystore.type"),
      reader.find_filled("ssl.keystore.password"),
      "Convert it with `keytool -importkeystore -srckeystore STORE -destkeystore client.p12 "
      "-deststoretype PKCS12` and `openssl pkcs12 -in client.p12 -out client.pem`, set "
      "ssl.keystore.type=PEM, and remove ssl.keystore.password"};
  check_java_store(reader, store);
  const client_property* certificate = read_pem(
      reader,
      {store.location, reader.find_filled("ssl.keystore.certificate.chain"),
       reader.find_text("ssl.certificate.location"), reader.find_filled("ssl.certificate.pem")},
      tls.certificate_file, tls.certificate_pem);
  const client_property* key =
      read_pem(reader,
               {store.location, reader.find_filled("ssl.keystore.key"),
                reader.find_text("ssl.key.location"), reader.find_filled("ssl.key.pem")},
               tls.key_file, tls.key_pem);
  const client_property* password = reader.find_text("ssl.key.password");
  if (password != nullptr) tls.key_password = password->value;

  if (key == nullptr) {
    reader.refuse_first({certificate, password},
                        "needs a key, in ssl.keystore.key or ssl.key.location");
  } else if (certificate == nullptr) {
    reader.refuse(
        *key, "needs a certificate, in ssl.keystore.certificate.chain or ssl.certificate.location");
  }
  return certificate;
}

/// Versions before 1.2 may be listed, as old files do, but are never used.
inline void read_tls_versions(property_reader& reader, tls_settings& tls) {
  reader.choice<tls_version>(
      "ssl.protocol",
      {{"TLS", tls_version::v1_3}, {"TLSv1.2", tls_version::v1_2}, {"TLSv1.3", tls_version::v1_3}},
      tls.max_version);
  const client_property* property = reader.find_filled("ssl.enabled.protocols");
  if (property == nullptr) return;
  bool has_1_2 = false;
  bool has_1_3 = false;
  bool has_unknown = false;
  for (const std::string_view entry : entries_of(property->value)) {
    const std::string name = in_capitals(entry);
    if (name == "TLSV1.2") {
      has_1_2 = true;
    } else if (name == "TLSV1.3") {
      has_1_3 = true;
    } else if (name != "TLSV1" && name != "TLSV1.1") {
      has_unknown = true;
    }
  }
  if (has_unknown || (!has_1_2 && !has_1_3)) {
    return reader.refuse_value(*property, "TLSv1.2, TLSv1.3 or both");
  }
  if (!has_1_2) tls.min_version = tls_version::v1_3;
  if (!has_1_3) tls.max_version = tls_version::v1_2;
  if (tls.min_version > tls.max_version) {
    reader.refuse(*property, "has no version that ssl.protocol allows");
  }
}

inline tls_settings read_tls_properties(property_reader& reader, bool is_wanted) {
  tls_settings tls{.enabled = is_wanted};
  const client_property* trust = read_trust(reader, tls);
  const client_property* identity = read_identity(reader, tls);
  read_tls_versions(reader, tls);

  // Java turns the check off with an empty value, and librdkafka with `none`.
  const std::string_view algorithm = "ssl.endpoint.identification.algorithm";
  if (reader.find(algorithm) != nullptr && reader.find_filled(algorithm) == nullptr) {
    tls.check_host_name = false;
  } else {
    reader.choice<bool>(algorithm, {{"https", true}, {"none", false}}, tls.check_host_name);
  }
  if (!is_wanted) {
    reader.refuse_first({trust, identity},
                        "has no effect unless security.protocol is SSL or SASL_SSL");
  }
  return tls;
}

}  // namespace KWIRE_NAMESPACE::detail
