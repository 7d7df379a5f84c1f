// `kwire-client produce`: sends each line of standard input as a record.
#include <algorithm>
#include <iostream>
#include <string_view>
#include <tuple>
#include <utility>

#include <asio/posix/stream_descriptor.hpp>
#include <unistd.h>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/producer/producer.hpp>

#include "commands.hpp"

namespace client {
namespace {

using std::chrono::steady_clock;

/// Standard input by lines, without blocking the event loop.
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

  [[nodiscard]] bool at_end() const { return has_ended_ && start_ == end_; }

  /// The next line. If there is none yet, it starts to read more.
  std::optional<std::string_view> peek() {
    const std::string_view unread(buffer_.data() + start_, end_ - start_);
    const std::size_t length = unread.find('\n');
    if (length != std::string_view::npos) return unread.substr(0, length);
    if (unread.size() > (has_ended_ ? 0 : longest_)) return unread;
    if (!has_ended_ && !is_reading_) read_more();
    return std::nullopt;
  }

  void pop(std::string_view line) { start_ = std::min(start_ + line.size() + 1, end_); }

 private:
  void read_more() {
    constexpr std::size_t chunk = 256 << 10;
    buffer_.resize(end_);
    buffer_.erase_front(start_);
    end_ -= std::exchange(start_, 0);
    buffer_.resize(end_ + chunk);
    is_reading_ = true;
    input_.async_read_some(asio::buffer(buffer_.data() + end_, chunk),
                           [this](asio::error_code error, std::size_t size) {
                             has_ended_ = error == asio::error::eof;
                             if (error && !has_ended_)
                               throw asio::system_error(error, "standard input");
                             is_reading_ = false;
                             end_ += size;
                           });
  }

  asio::posix::stream_descriptor input_;
  std::size_t longest_;
  kwire::byte_buffer buffer_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  bool is_reading_ = false;
  bool has_ended_ = false;
};

class produce_command {
 public:
  produce_command(const network_options& network, const produce_options& options)
      : options_(options),
        producer_(cache_, options.settings, codecs_),
        pool_(io_, network, cache_, kwire::producer::apis, handlers_for(producer_)) {
    for (const std::string_view header : options.headers) {
      const std::size_t equals = header.find('=');
      headers_.push_back({.key = header.substr(0, equals)});
      if (equals != std::string_view::npos) headers_.back().value = header.substr(equals + 1);
    }
  }

  int run() {
    if (const auto& fault = producer_.fatal_error()) {
      std::cerr << "kwire-client: " << *fault << '\n';
      return 2;
    }
    while (true) {
      const kwire::time_point now = steady_clock::now();
      producer_.take_results(now,
                             [this](const kwire::record_result& result) { on_result(result); });
      std::cout.flush();
      if (!has_stopped_) send_lines(now);
      const bool is_ending = has_stopped_ || lines_.at_end();
      if (is_ending && !std::exchange(has_flushed_, true)) producer_.flush();
      if (is_ending && producer_.pending() == 0 && !pool_.is_writing()) break;

      pool_.serve(producer_, now);
      pool_.refresh_metadata(now);
      const kwire::time_point network_deadline = pool_.flush(now);
      wait_for_events(io_, std::min({network_deadline, producer_.next_deadline(), blocked_until_}));
    }
    if (failed_ > 0)
      std::cerr << "kwire-client: " << failed_ << " of " << line_count_ << " records failed\n";
    return failed_ > 0 || has_stopped_ ? 1 : 0;
  }

 private:
  /// A serializer goes here: from the program's own type to the bytes of a key and a value.
  [[nodiscard]] kwire::producer_record serialize(std::string_view line) const {
    kwire::producer_record record{
        .topic = options_.topic, .partition = options_.partition, .value = line};
    const std::size_t cut = options_.key_separator ? line.find(*options_.key_separator) : line.npos;
    if (cut != line.npos) {
      record.key = line.substr(0, cut);
      record.value = line.substr(cut + 1);
    }
    return record;
  }

  /// An interceptor's first half goes here: it may change a record before it has a partition.
  void before_send(kwire::producer_record& record) const { record.headers = headers_; }

  /// Its second half goes here: it sees each record's result, once.
  void on_result(const kwire::record_result& result) {
    if (result.error == nullptr) {
      if (!options_.prints_offsets) return;
      std::cout << result.token << ' ' << result.partition << ' ' << result.offset << '\n';
      return;
    }
    ++failed_;
    if (std::exchange(last_error_, *result.error) == *result.error) return;
    std::cerr << "kwire-client: line " << result.token << ": " << *result.error << '\n';
  }

  /// Sends until the input runs dry or the producer says to wait.
  void send_lines(kwire::time_point now) {
    const auto wall_clock = std::chrono::system_clock::now().time_since_epoch();
    while (const std::optional<std::string_view> line = lines_.peek()) {
      kwire::producer_record record = serialize(*line);
      record.timestamp = wall_clock / std::chrono::milliseconds(1);
      record.token = line_count_ + 1;
      before_send(record);
      if (const auto sent = producer_.send(record, now); !sent)
        return on_refusal(sent.error(), now);
      lines_.pop(*line);
      ++line_count_;
      blocked_until_ = kwire::never;
    }
  }

  void on_refusal(const kwire::client_error& refusal, kwire::time_point now) {
    blocked_until_ = std::min(blocked_until_, now + options_.max_block_ms);
    if (kwire::is_retriable(refusal.code()) && now < blocked_until_) return;
    std::cerr << "kwire-client: stopped at line " << line_count_ + 1 << ": " << refusal << '\n';
    has_stopped_ = true;
    blocked_until_ = kwire::never;
  }

  const produce_options& options_;
  asio::io_context io_{1};
  kwire::all_codecs codecs_;
  kwire::metadata_cache cache_;
  kwire::producer producer_;
  connection_pool pool_;
  line_reader lines_{io_, options_.settings.max_request_size};
  std::vector<kwire::record_header_view> headers_;

  std::uint64_t line_count_ = 0;
  std::uint64_t failed_ = 0;
  std::optional<kwire::client_error> last_error_;
  kwire::time_point blocked_until_ = kwire::never;
  bool has_stopped_ = false;
  bool has_flushed_ = false;
};

}  // namespace

int produce(const network_options& network, const produce_options& options) {
  return produce_command(network, options).run();
}

}  // namespace client
