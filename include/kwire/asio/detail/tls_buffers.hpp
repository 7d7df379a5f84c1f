// Where OpenSSL reads and writes the encrypted bytes of one connection.
#pragma once

#include <cstddef>
#include <memory>

#include <openssl/bio.h>

#include <kwire/core/byte_buffer.hpp>

namespace KWIRE_NAMESPACE::detail {

/// With OpenSSL's own memory BIO, each byte would be cleared once and copied once more.
class tls_buffers {
 public:
  tls_buffers() = default;
  tls_buffers(const tls_buffers&) = delete;
  tls_buffers& operator=(const tls_buffers&) = delete;
  ~tls_buffers() = default;

  /// A BIO that borrows this, or null if OpenSSL has no memory.
  [[nodiscard]] BIO* make_bio() {
    if (!method_) return nullptr;
    BIO_meth_set_read(method_.get(), read);
    BIO_meth_set_write(method_.get(), write);
    BIO_meth_set_ctrl(method_.get(), control);
    BIO* const bio = BIO_new(method_.get());
    if (bio == nullptr) return nullptr;
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    return bio;
  }

  bytes_view input;    ///< What has come from the socket, and has not been read.
  byte_buffer output;  ///< What has to go to the socket.

 private:
  static tls_buffers& of(BIO* bio) { return *static_cast<tls_buffers*>(BIO_get_data(bio)); }

  static int read(BIO* bio, char* to, int room) {
    bytes_view& unread = of(bio).input;
    BIO_clear_retry_flags(bio);
    if (unread.empty()) {
      BIO_set_retry_read(bio);
      return -1;
    }
    const std::size_t size = unread.copy(to, static_cast<std::size_t>(room));
    unread = unread.substr(size);
    return static_cast<int>(size);
  }

  static int write(BIO* bio, const char* from, int size) {
    BIO_clear_retry_flags(bio);
    of(bio).output.append(bytes_view(from, static_cast<std::size_t>(size)));
    return size;
  }

  static long control(BIO* /*bio*/, int command, long /*number*/, void* /*pointer*/) {
    return command == BIO_CTRL_FLUSH ? 1 : 0;
  }

  std::unique_ptr<BIO_METHOD, decltype(&BIO_meth_free)> method_{
      BIO_meth_new(BIO_TYPE_SOURCE_SINK, "kwire"), BIO_meth_free};
};

}  // namespace KWIRE_NAMESPACE::detail
