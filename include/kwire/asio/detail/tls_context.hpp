// Turns `tls_settings` into OpenSSL's context: whom to trust, and who we are.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <kwire/core/result.hpp>
#include <kwire/network/client_settings.hpp>

namespace KWIRE_NAMESPACE::detail {

struct openssl_deleter {
  void operator()(BIO* object) const noexcept { BIO_free(object); }
  void operator()(EVP_PKEY* object) const noexcept { EVP_PKEY_free(object); }
  void operator()(SSL* object) const noexcept { SSL_free(object); }
  void operator()(SSL_CTX* object) const noexcept { SSL_CTX_free(object); }
  void operator()(X509* object) const noexcept { X509_free(object); }
};

template <class Object>
using openssl_pointer = std::unique_ptr<Object, openssl_deleter>;

/// Words for the first error in this thread's queue, which it empties.
inline std::string take_openssl_reason() {
  const unsigned long first = ERR_get_error();  // NOLINT(google-runtime-int)
  ERR_clear_error();
  if (ERR_GET_LIB(first) == ERR_LIB_SYS) {
    return std::generic_category().message(ERR_GET_REASON(first));
  }
  const char* const reason = ERR_reason_error_string(first);
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

class tls_context {
 public:
  using outcome = result<void, client_error>;

  /// Reads the files. The error names the one at fault, and shows none of its contents.
  outcome load(const tls_settings& settings) {
    ERR_clear_error();
    context_.reset(SSL_CTX_new(TLS_client_method()));
    if (!context_) return fault("TLS cannot be set up: " + take_openssl_reason());
    if (settings.min_version > settings.max_version) {
      return fault("the min_version of TLS is above its max_version");
    }
    SSL_CTX_set_min_proto_version(get(), number_of(settings.min_version));
    SSL_CTX_set_max_proto_version(get(), number_of(settings.max_version));
    SSL_CTX_set_options(get(), SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_verify(get(), SSL_VERIFY_PEER, nullptr);
    // As in Java, any certificate in the trust store is enough, though it be no root.
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(get()), X509_V_FLAG_PARTIAL_CHAIN);
    checks_host_name_ = settings.check_host_name;

    const pem_source authorities{"the certificates to trust", settings.ca_file, settings.ca_pem};
    if (outcome trusted = trust(authorities); !trusted) return trusted;
    return identify(
        {"the client's certificate", settings.certificate_file, settings.certificate_pem},
        {"the client's key", settings.key_file, settings.key_pem}, settings.key_password);
  }

  /// Null until `load` is called.
  [[nodiscard]] SSL_CTX* get() const noexcept { return context_.get(); }
  [[nodiscard]] bool checks_host_name() const noexcept { return checks_host_name_; }

 private:
  struct pem_source {
    const char* what;
    const std::string& file;
    const std::string& text;

    [[nodiscard]] bool is_given() const noexcept { return !file.empty() || !text.empty(); }

    [[nodiscard]] client_error unusable(const std::string& why) const {
      return fault(what + (file.empty() ? "" : " in " + file) + " cannot be used: " + why);
    }

    [[nodiscard]] result<openssl_pointer<BIO>, client_error> open() const {
      if (!file.empty() && !text.empty()) return unusable("a PEM text is given too");
      openssl_pointer<BIO> input(file.empty()
                                     ? BIO_new_mem_buf(text.data(), static_cast<int>(text.size()))
                                     : BIO_new_file(file.c_str(), "rb"));
      if (!input) return unusable(take_openssl_reason());
      return input;
    }
  };

  static client_error fault(std::string cause) {
    ERR_clear_error();
    return {error_code::invalid_config, std::move(cause), local_error::bad_settings};
  }

  static int number_of(tls_version version) noexcept {
    return version == tls_version::v1_2 ? TLS1_2_VERSION : TLS1_3_VERSION;
  }

  struct password_query {
    const std::string& password;
    bool was_asked = false;
  };

  /// Without this, OpenSSL would ask at the terminal.
  static int give_password(char* to, int room, int /*is_writing*/, void* query) {
    if (query == nullptr) return -1;
    password_query& asked = *static_cast<password_query*>(query);
    asked.was_asked = true;
    return static_cast<int>(asked.password.copy(to, static_cast<std::size_t>(room)));
  }

  /// `use` takes each certificate and its index, and returns whether it could be used.
  template <class Use>
  static outcome for_each_certificate(const pem_source& source, const Use& use) {
    const auto input = source.open();
    if (!input) return input.error();
    std::size_t count = 0;
    while (const openssl_pointer<X509> next{
        PEM_read_bio_X509_AUX(input->get(), nullptr, give_password, nullptr)}) {
      if (!use(next.get(), count++)) return source.unusable(take_openssl_reason());
    }
    if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
      return source.unusable("certificate " + std::to_string(count + 1) + " is damaged");
    }
    ERR_clear_error();
    if (count == 0) return source.unusable("there is no certificate in PEM form");
    return {};
  }

  outcome trust(const pem_source& authorities) const {
    if (!authorities.is_given()) {
      SSL_CTX_set_default_verify_paths(get());
      return {};
    }
    if (std::error_code ignored; std::filesystem::is_directory(authorities.file, ignored)) {
      if (SSL_CTX_load_verify_locations(get(), nullptr, authorities.file.c_str()) == 1) return {};
      return authorities.unusable(take_openssl_reason());
    }
    return for_each_certificate(authorities, [&](X509* certificate, std::size_t /*index*/) {
      return X509_STORE_add_cert(SSL_CTX_get_cert_store(get()), certificate) == 1;
    });
  }

  outcome identify(const pem_source& chain, const pem_source& key,
                   const std::string& password) const {
    if (!chain.is_given())
      return key.is_given() ? key.unusable("it has no certificate") : outcome();
    outcome added = for_each_certificate(chain, [&](X509* certificate, std::size_t index) {
      if (index == 0) return SSL_CTX_use_certificate(get(), certificate) == 1;
      return SSL_CTX_add1_chain_cert(get(), certificate) == 1;
    });
    if (!added) return added;
    return use_key(key.is_given() ? key : pem_source{key.what, chain.file, chain.text}, password);
  }

  outcome use_key(const pem_source& source, const std::string& password) const {
    const auto input = source.open();
    if (!input) return input.error();
    password_query query{password};
    const openssl_pointer<EVP_PKEY> key(
        PEM_read_bio_PrivateKey(input->get(), nullptr, give_password, &query));
    if (!key && !query.was_asked) return source.unusable("there is no private key in PEM form");
    if (!key) {
      return source.unusable(password.empty() ? "it is encrypted, and no key password is given"
                                              : "the key password is wrong");
    }
    if (SSL_CTX_use_PrivateKey(get(), key.get()) != 1 || SSL_CTX_check_private_key(get()) != 1) {
      return source.unusable("it is not the key of the client's certificate");
    }
    return {};
  }

  openssl_pointer<SSL_CTX> context_;
  bool checks_host_name_ = true;
};

}  // namespace KWIRE_NAMESPACE::detail
