// The TLS of one connection, between buffers. A socket's read or write then carries many of TLS's
// records, where Asio's own stream makes a system call for each.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include <openssl/x509v3.h>

#include <kwire/asio/detail/tls_buffers.hpp>
#include <kwire/asio/detail/tls_context.hpp>
#include <kwire/core/byte_buffer.hpp>

namespace KWIRE_NAMESPACE::detail {

class tls_session {
 public:
  result<void, client_error> start(const tls_context& context, const std::string& host,
                                   bool is_address) {
    ERR_clear_error();
    host_ = host;
    ssl_.reset(SSL_new(context.get()));
    BIO* const bio = ssl_ ? buffers_.make_bio() : nullptr;
    if (bio == nullptr) return lost("TLS cannot be set up: " + take_openssl_reason());
    SSL_set_bio(ssl(), bio, bio);
    // So that OpenSSL asks for more input only when it has read all.
    SSL_set_mode(ssl(), SSL_MODE_AUTO_RETRY);
    SSL_set_connect_state(ssl());

    // A certificate has no dot at the end of a name, and SNI may carry no address.
    std::string name = host.ends_with('.') ? host.substr(0, host.size() - 1) : host;
    if (!is_address) {
      SSL_ctrl(ssl(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
    }
    if (!context.checks_host_name()) return {};
    X509_VERIFY_PARAM* const checks = SSL_get0_param(ssl());
    X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    const int is_set = is_address ? X509_VERIFY_PARAM_set1_ip_asc(checks, name.c_str())
                                  : X509_VERIFY_PARAM_set1_host(checks, name.data(), name.size());
    // An empty name would turn the check off.
    if (is_set == 1 && !name.empty()) return {};
    return refusal("no certificate can be for the host \"" + host + '"', local_error::host_name);
  }

  /// Borrows what has come from the socket, until the handshake or `decrypt` needs more.
  void feed(bytes_view encrypted) noexcept { buffers_.input = encrypted; }

  /// Replaces `encrypted` with what has to go to the socket.
  void take_output(byte_buffer& encrypted) noexcept {
    encrypted.clear();
    encrypted.swap(buffers_.output);
  }

  /// Goes as far as the bytes allow, and returns whether the handshake is done.
  result<bool, client_error> shake_hands() {
    ERR_clear_error();
    const int status = SSL_do_handshake(ssl());
    if (status == 1) return true;
    if (SSL_get_error(ssl(), status) == SSL_ERROR_WANT_READ) return false;
    return failure(status);
  }

  result<void, client_error> encrypt(bytes_view bytes) {
    ERR_clear_error();
    std::size_t size = 0;
    const int status = SSL_write_ex(ssl(), bytes.data(), bytes.size(), &size);
    if (status != 1) return failure(status);
    return {};
  }

  /// Returns how much of `room` it filled, which is 0 if it needs more from the socket.
  result<std::size_t, client_error> decrypt(std::span<char> room) {
    ERR_clear_error();
    std::size_t size = 0;
    const int status = SSL_read_ex(ssl(), room.data(), room.size(), &size);
    if (status != 1 && SSL_get_error(ssl(), status) != SSL_ERROR_WANT_READ) return failure(status);
    has_been_served_ = has_been_served_ || size > 0;
    return size;
  }

 private:
  [[nodiscard]] SSL* ssl() const noexcept { return ssl_.get(); }

  static client_error lost(std::string cause) {
    return {error_code::network_exception, std::move(cause), local_error::connection_failed};
  }

  /// Its code is not retriable, so that whoever waits for the connection is told.
  static client_error refusal(std::string cause, local_error origin) {
    return {error_code::invalid_config, std::move(cause), origin};
  }

  client_error failure(int status) {
    const bool is_closed = SSL_get_error(ssl(), status) == SSL_ERROR_ZERO_RETURN;
    const std::string reason = take_openssl_reason();
    const auto verdict = SSL_get_verify_result(ssl());
    if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH) {
      return refusal("its certificate is not for the host " + host_, local_error::host_name);
    }
    if (verdict != X509_V_OK) {
      return refusal(
          std::string("its certificate is not trusted: ") + X509_verify_cert_error_string(verdict),
          local_error::certificate);
    }
    if (is_closed) return lost("the broker closed the connection");
    if (has_been_served_) return lost("TLS failed: " + reason);

    // In TLS 1.3 the verdict on our certificate comes after our side of the handshake is done.
    std::string cause = "the TLS handshake failed: " + reason;
    if (reason.find("alert") != std::string::npos && was_asked_for_certificate()) {
      cause += SSL_get_certificate(ssl()) == nullptr
                   ? "; it asks for a client certificate, and none is set"
                   : "; it may not trust the client's certificate";
    }
    return refusal(std::move(cause), local_error::tls_handshake);
  }

  /// Only a request for a certificate tells a client which signatures its peer takes.
  [[nodiscard]] bool was_asked_for_certificate() const {
    return SSL_get_sigalgs(ssl(), -1, nullptr, nullptr, nullptr, nullptr, nullptr) > 0;
  }

  tls_buffers buffers_;
  openssl_pointer<SSL> ssl_;
  std::string host_;
  bool has_been_served_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
