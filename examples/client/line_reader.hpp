// Standard input by lines, without blocking the event loop.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/redirect_error.hpp>
#include <asio/use_awaitable.hpp>
#include <unistd.h>

#include <kwire/core/byte_buffer.hpp>

namespace client {

class line_reader {
 public:
  /// It does not wait for the end of a line that is past `longest` already.
  line_reader(asio::io_context& io, std::size_t longest)
      : input_(io, ::dup(STDIN_FILENO)), longest_(longest) {}
  line_reader(const line_reader&) = delete;
  line_reader& operator=(const line_reader&) = delete;
  ~line_reader() {
    asio::error_code ignored;  // The shell shares this descriptor, and expects it to block.
    std::ignore = input_.native_non_blocking(false, ignored);
  }

  [[nodiscard]] bool has_more() const { return !has_ended_; }

  /// The next line that has arrived. It lasts until `read_more`.
  std::optional<std::string_view> next() {
    const std::string_view unread = buffer_.view().substr(start_);
    const std::size_t length = unread.find('\n');
    const bool is_whole = length != std::string_view::npos;
    if (!is_whole && unread.size() <= (has_ended_ ? 0 : longest_)) return std::nullopt;
    start_ += is_whole ? length + 1 : unread.size();
    return unread.substr(0, length);
  }

  asio::awaitable<void> read_more() {
    constexpr std::size_t chunk = 256 << 10;
    buffer_.erase_front(std::exchange(start_, 0));
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + chunk);
    asio::error_code error;
    const std::size_t size =
        co_await input_.async_read_some(asio::buffer(buffer_.data() + kept, chunk),
                                        asio::redirect_error(asio::use_awaitable, error));
    buffer_.resize(kept + size);
    has_ended_ = error == asio::error::eof;
    if (error && !has_ended_) throw asio::system_error(error, "standard input");
  }

 private:
  asio::posix::stream_descriptor input_;
  std::size_t longest_;
  kwire::byte_buffer buffer_;
  std::size_t start_ = 0;
  bool has_ended_ = false;
};

}  // namespace client
