// One socket, with or without TLS, that does what a network client asks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include <asio/any_io_executor.hpp>
#include <asio/connect.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/write.hpp>

#include <kwire/asio/detail/tls_session.hpp>
#include <kwire/network/network_action.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Each call means what the one of that name does for a `network_client`.
class socket_owner {
 public:
  virtual void on_connected(connection_id id) = 0;
  virtual void on_written(connection_id id) = 0;
  virtual std::span<char> prepare_input(connection_id id) = 0;
  virtual std::size_t missing_input(connection_id id) = 0;
  virtual void on_received(connection_id id, std::size_t size) = 0;
  virtual void on_closed(connection_id id, const client_error& reason) = 0;

 protected:
  ~socket_owner() = default;
};

/// Its handlers keep it alive. It is used on the executor alone.
class broker_socket : public std::enable_shared_from_this<broker_socket> {
 public:
  broker_socket(const asio::any_io_executor& executor, std::shared_ptr<socket_owner> owner,
                const network_action& action)
      : owner_(std::move(owner)),
        id_(action.connection),
        buffers_(action.buffers),
        resolver_(executor),
        socket_(executor) {}

  void connect(const std::string& host, std::uint16_t port, const tls_context& security) {
    asio::error_code is_name;
    const asio::ip::address address = asio::ip::make_address(host, is_name);
    if (security.get() != nullptr) {
      const auto started = tls_.emplace().start(security, host, !is_name);
      if (!started) return fail(started.error());
    }
    // Resolving starts a thread inside Asio, which an address can do without.
    if (!is_name) return connect_to(endpoints::create({address, port}, host, {}));
    resolver_.async_resolve(
        host, std::to_string(port), tcp::resolver::numeric_service,
        [self = shared_from_this()](const asio::error_code& error, const endpoints& found) {
          if (self->goes_on(error)) self->connect_to(found);
        });
  }

  /// `bytes` stay in place until the owner is told that they are written.
  void write(bytes_view bytes) {
    if (is_closed_) return;
    owes_report_ = true;
    if (!tls_) return write_to_socket(bytes);
    if (const auto encrypted = tls_->encrypt(bytes); !encrypted) return fail(encrypted.error());
    write_encrypted();
  }

  /// The owner hears no more of it.
  void close() {
    is_closed_ = true;
    resolver_.cancel();
    asio::error_code ignored;
    std::ignore = socket_.close(ignored);
  }

 private:
  using tcp = asio::ip::tcp;
  using endpoints = tcp::resolver::results_type;

  static constexpr std::size_t encrypted_read_size = std::size_t{128} << 10;
  static constexpr std::size_t top_watermark = std::size_t{256} << 10;
  /// More than TLS can hold back, which is one of its records.
  static constexpr std::size_t watermark_margin = std::size_t{20} << 10;
#ifdef __linux__
  static constexpr bool has_low_watermark = true;
#else
  static constexpr bool has_low_watermark = false;
#endif

  void fail(const client_error& reason) {
    close();
    owner_->on_closed(id_, reason);
  }

  bool goes_on(const asio::error_code& error) {
    if (is_closed_ || !error) return !is_closed_;
    std::string cause =
        error == asio::error::eof ? "the broker closed the connection" : error.message();
    // A broker that is stopping does that too, so this is no refusal.
    if (is_shaking_hands_) cause += " during the TLS handshake, so the listener may have no TLS";
    fail({error_code::network_exception, std::move(cause),
          is_shaking_hands_ ? local_error::tls_handshake : local_error::connection_failed});
    return false;
  }

  void connect_to(const endpoints& found) {
    asio::async_connect(
        socket_, found,
        [self = shared_from_this()](const asio::error_code& error, const tcp::endpoint& /*peer*/) {
          if (self->goes_on(error)) self->on_connected();
        });
  }

  void on_connected() {
    asio::error_code ignored;  // If the socket is broken already, the read will say so.
    std::ignore = socket_.set_option(tcp::no_delay(true), ignored);
    std::ignore = socket_.set_option(tcp::socket::keep_alive(true), ignored);
    if (tls_) {
      is_shaking_hands_ = true;
      encrypted_input_.resize(encrypted_read_size);
      advance_tls();
    } else {
      owner_->on_connected(id_);
    }
    read();
  }

  void read() {
    if (is_closed_) return;
    const std::span<char> room = tls_ ? encrypted_input_ : owner_->prepare_input(id_);
    if (room.empty()) return close();
    wake_for_many_bytes();
    socket_.async_read_some(
        asio::buffer(room.data(), room.size()),
        [self = shared_from_this()](const asio::error_code& error, std::size_t size) {
          if (self->goes_on(error)) self->on_read(size);
        });
  }

  /// A large response comes in many pieces, and to wake for each costs more than to read it. The
  /// mark is never above what the broker has yet to send, so it delays no response.
  void wake_for_many_bytes() {
    if (!has_low_watermark) return;
    const std::size_t missing = owner_->missing_input(id_);
    asio::error_code ignored;  // If the socket is broken, the read will say so.
    int mark = 1;
    if (missing > watermark_margin) {
      // A mark that the socket's buffer cannot hold would never be reached.
      tcp::socket::receive_buffer_size room;
      std::ignore = socket_.get_option(room, ignored);
      const auto wanted = static_cast<int>((std::min)(missing - watermark_margin, top_watermark));
      mark = (std::max)((std::min)(wanted, room.value() / 2), 1);
    }
    if (std::exchange(low_watermark_, mark) == mark) return;
    std::ignore = socket_.set_option(tcp::socket::receive_low_watermark(mark), ignored);
  }

  void on_read(std::size_t size) {
    if (tls_) {
      tls_->feed({encrypted_input_.data(), size});
      advance_tls();
    } else {
      owner_->on_received(id_, size);
    }
    read();
  }

  void advance_tls() {
    if (is_shaking_hands_) {
      const auto is_done = tls_->shake_hands();
      write_encrypted();  // After a failure, that is the alert which tells the broker why.
      if (!is_done) return fail(is_done.error());
      if (!*is_done) return;
      is_shaking_hands_ = false;
      owner_->on_connected(id_);
    }
    while (true) {
      const std::span<char> room = owner_->prepare_input(id_);
      if (room.empty()) return close();
      const auto size = tls_->decrypt(room);
      if (!size) return fail(size.error());
      if (*size == 0) return write_encrypted();  // Reading can call for an answer, as to a new key.
      owner_->on_received(id_, *size);
    }
  }

  void write_encrypted() {
    if (is_writing_) return;
    tls_->take_output(encrypted_output_);
    if (!encrypted_output_.empty()) write_to_socket(encrypted_output_.view());
  }

  void write_to_socket(bytes_view bytes) {
    is_writing_ = true;
    const auto all_at_once = [](const asio::error_code& error, std::size_t /*written*/) {
      return error ? 0 : SIZE_MAX;  // By default, Asio writes 64 KiB at a time.
    };
    asio::async_write(
        socket_, asio::buffer(bytes.data(), bytes.size()), all_at_once,
        [self = shared_from_this()](const asio::error_code& error, std::size_t /*size*/) {
          // After an error the read fails too, but first it gets any last words of the broker.
          if (!error && !self->is_closed_) self->on_written();
        });
  }

  void on_written() {
    is_writing_ = false;
    if (tls_) write_encrypted();
    if (!is_writing_ && std::exchange(owes_report_, false)) owner_->on_written(id_);
  }

  std::shared_ptr<socket_owner> owner_;
  connection_id id_;
  std::shared_ptr<const void> buffers_;
  tcp::resolver resolver_;
  tcp::socket socket_;
  std::optional<tls_session> tls_;
  byte_buffer encrypted_input_;
  byte_buffer encrypted_output_;
  int low_watermark_ = 1;
  bool is_shaking_hands_ = false;
  bool is_writing_ = false;
  bool owes_report_ = false;
  bool is_closed_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
